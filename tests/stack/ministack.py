"""The unchanged template on ministack, with IAM enforced, deployed by the script behind `make deploy`.

with ministack() as cloud:
    stack = Stack(cloud, model, github)
    stack.operator.ask("Hello")
"""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from functools import cache, partial
from unittest.mock import patch
from urllib.parse import urlsplit

import boto3

from tests.harness import Client, readable
from tests.stack.tools import LOOPBACK_ONLY, ROOT, TOOLS, environment, run

DEPLOY = (sys.executable, "-m", "scripts.deploy")
MODEL_KEY = "sk-standin-model-key"
_STREAMING = "/response-streaming-invocations"
_RAM = "/dev/shm" if os.access("/dev/shm", os.W_OK) and shutil.disk_usage("/dev/shm").free > 2**32 else None
_SECONDS_BETWEEN_SCHEDULES = 5


def eventually(check, seconds=90):
    """Return the first true result."""
    ends = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < ends, "It did not happen."
        time.sleep(0.2)
    return result


def _api_id(url):
    return urlsplit(url).netloc.partition(".")[0]


class Cloud:
    """It speaks TLS, because the bucket refuses anything else."""

    def __init__(self, folder):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url = f"https://127.0.0.1:{self.port}"
        self.certificate, self.private_key = f"{folder}/certificate.pem", f"{folder}/key.pem"
        make = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=ministack"]
        names = ["-addext", "subjectAltName=IP:127.0.0.1,DNS:*.execute-api.localhost"]
        run(*make, *names, "-out", self.certificate, "-keyout", self.private_key)
        self.environment = environment() | {"AWS_ENDPOINT_URL": self.url, "AWS_CA_BUNDLE": self.certificate}
        session = boto3.Session("testing", "testing", region_name="us-east-1")
        self.client = cache(partial(session.client, endpoint_url=self.url, verify=self.certificate))

    def reach(self, url):
        """Return where an API that has this address on AWS answers here."""
        return f"{self.url}/_aws/execute-api/{_api_id(url)}/v1"

    def buffer_streams(self, url):
        """Have the API invoke the streaming function in the ordinary way: ministack knows no other."""
        gateway, api = self.client("apigateway"), _api_id(url)
        for resource in gateway.get_resources(restApiId=api, limit=500)["items"]:
            if "POST" in resource.get("resourceMethods", {}):
                method = {"restApiId": api, "resourceId": resource["id"], "httpMethod": "POST"}
                uri = gateway.get_integration(**method)["uri"]
                if uri.endswith(_STREAMING):
                    change = {
                        "op": "replace",
                        "path": "/uri",
                        "value": uri.replace(_STREAMING, "/invocations"),
                    }
                    gateway.update_integration(**method, patchOperations=[change])
        gateway.create_deployment(restApiId=api, stageName="v1")

    def is_listening(self):
        with socket.socket() as caller:
            return caller.connect_ex(("127.0.0.1", self.port)) == 0


@contextmanager
def ministack():
    """While it runs, `requests` trusts its certificate."""
    # It unpacks the layer anew for each instance of a function, which is slow on a disk.
    with tempfile.TemporaryDirectory(dir=_RAM, ignore_cleanup_errors=True) as folder:
        cloud = Cloud(folder)
        settings = {
            "BIND_HOST": "127.0.0.1",
            "GATEWAY_PORT": str(cloud.port),
            "AUTH": "true",
            "USE_SSL": "1",
            "MINISTACK_SSL_CERT": cloud.certificate,
            "MINISTACK_SSL_KEY": cloud.private_key,
            "SFTP_ENABLED": "0",
            "IOT_MTLS_ENABLED": "0",
            "DOCKER_HOST": f"unix://{folder}/absent",
            "TMPDIR": folder,
        }
        command, variables = [TOOLS / "ministack/bin/ministack"], cloud.environment | LOOPBACK_ONLY | settings
        with (TOOLS / "ministack.log").open("w") as log:
            server = subprocess.Popen(
                command, cwd=folder, env=variables, stdout=log, stderr=log, start_new_session=True
            )
        try:
            eventually(cloud.is_listening)
            with patch.dict(os.environ, REQUESTS_CA_BUNDLE=cloud.certificate):
                yield cloud
        finally:
            os.killpg(server.pid, signal.SIGKILL)  # with the processes of its functions
            server.wait()


class Stack:
    """A first deployment, against these stand-ins, with any more parameters."""

    def __init__(self, cloud, model, github, name="omoide", checkout=ROOT, **parameters):
        self.cloud, self.model, self.github, self.name = cloud, model, github, name
        given = {"BaseUrl": model.url, "GithubUrl": github.url, **parameters}
        arguments = [f"{name}={value}" for name, value in given.items()]
        self.printed = self.deploy(*arguments, typed=MODEL_KEY, checkout=checkout)
        key = re.search(r"OMOIDE_KEY=(\w+)", self.printed)
        self.operator = key and Client(self.url, key[1])

    def deploy(self, *arguments, typed="", checkout=ROOT):
        packages = os.pathsep.join(str(checkout / each) for each in ("layers/core", "functions", "clients"))
        variables = self.cloud.environment | {"PYTHONPATH": packages}
        printed = run(*DEPLOY, "--stack", self.name, *arguments, cwd=checkout, env=variables, input=typed)
        [found] = self.cloud.client("cloudformation").describe_stacks(StackName=self.name)["Stacks"]
        self.outputs = {each["OutputKey"]: each["OutputValue"] for each in found["Outputs"]}
        self.url = self.cloud.reach(self.outputs["Url"])
        self.cloud.buffer_streams(self.outputs["Url"])
        return printed

    def user(self, name):
        return Client(self.url, self.operator.post("/keys", user=name)["key"])

    def run_schedule(self, name):
        """Start now what the schedule "fold", "sync" or "compact" does when its time comes."""
        target = self.cloud.client("scheduler").get_schedule(Name=f"{self.name}-{name}")["Target"]
        reply = self.cloud.client("lambda").invoke(FunctionName=target["Arn"], Payload=target["Input"])
        assert "FunctionError" not in reply, reply["Payload"].read()

    def run_schedules_until(self, check, *names):
        """Run them every few seconds. ministack stalls on a flood of events, as each starts a worker."""
        due = time.monotonic()

        def run_and_check():
            nonlocal due
            if time.monotonic() >= due:
                for name in names:
                    self.run_schedule(name)
                due = time.monotonic() + _SECONDS_BETWEEN_SCHEDULES
            return check()

        eventually(run_and_check)

    def _all(self, service, operation, field, **arguments):
        return [
            *filter(
                None, self.cloud.client(service).get_paginator(operation).paginate(**arguments).search(field)
            )
        ]

    def table_text(self):
        items = self._all("dynamodb", "scan", "Items", TableName=self.outputs["TableName"])
        return json.dumps(items, ensure_ascii=False)

    def snapshots(self):
        bucket = self.outputs["BucketName"]
        keys = self._all("s3", "list_objects_v2", "Contents[].Key", Bucket=bucket)
        get = self.cloud.client("s3").get_object
        return {key: readable(get(Bucket=bucket, Key=key)["Body"].read()) for key in keys}

    def log_text(self):
        groups = self._all("logs", "describe_log_groups", "logGroups[].logGroupName")
        return "\n".join(
            line
            for group in groups
            for line in self._all("logs", "filter_log_events", "events[].message", logGroupName=group)
        )
