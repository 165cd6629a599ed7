"""Serve a seeded stand-in for AWS (moto), and write the files that `sam local invoke` needs to use it."""

import argparse
import base64
import json
import logging
import os
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from string import Template
from typing import Any

import boto3
from moto.server import ThreadedMotoServer

from omoide.files.attaching import Attachment, attach
from omoide.journal.entries import Memory
from omoide.journal.messages import Message, file_ids, message_id
from omoide.journal.operations import AddMessages
from omoide.memory.commits import commit
from omoide.memory.services import Services
from omoide.wiring import aws_services
from omoide_clients.server import gateway_event
from omoide_functions import account, memory_sync
from omoide_functions.function import Function, LocalContext
from scripts.template import TEMPLATE

EVENTS = Path(__file__).parents[1] / "events"
NAME = "omoide-sandbox"
DUMMY_AWS = {
    "AWS_ACCESS_KEY_ID": "testing",
    "AWS_SECRET_ACCESS_KEY": "testing",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
}


@contextmanager
def moto_server(address: str = "127.0.0.1", port: int = 0) -> Iterator[dict[str, str]]:
    """Yield the variables that point a function at the template's table, buckets and a bus, all empty."""
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = ThreadedMotoServer(address, port, verbose=False)
    server.start()
    url = f"http://{address}:{server.get_host_and_port()[1]}"
    aws = boto3.Session("testing", "testing", region_name=DUMMY_AWS["AWS_DEFAULT_REGION"])
    table = dict(TEMPLATE["Resources"]["Table"]["Properties"])
    del table["PointInTimeRecoverySpecification"]  # CreateTable does not take it
    try:
        aws.client("dynamodb", endpoint_url=url).create_table(TableName=NAME, **table)
        for bucket in (NAME, f"{NAME}-files"):
            aws.client("s3", endpoint_url=url).create_bucket(Bucket=bucket)
        aws.client("events", endpoint_url=url).create_event_bus(Name=NAME)
        # moto loads a service on first use, which can outlast our timeout; a retried write then lands twice.
        aws.client("ssm", endpoint_url=url).describe_parameters()
        names = dict.fromkeys(("OMOIDE_TABLE", "OMOIDE_BUCKET", "OMOIDE_EVENT_BUS"), NAME)
        names["OMOIDE_FILES_BUCKET"] = f"{NAME}-files"
        yield names | {"OMOIDE_PARAMETERS": f"/{NAME}", "AWS_ENDPOINT_URL": url}
    finally:
        server.stop()


def seed() -> dict[str, str]:
    """Make the user "demo", with a little to remember. Return what fills the samples' blanks."""
    context = LocalContext(aws_services(), "demo")

    call = partial(_call, context)
    said = {"role": "user", "content": "My locker is number 42.", "at": "2026-04-01T09:00:00+09:00"}
    call(memory_sync.handler, "POST", "/import", messages=[said], conversation="lockers", batch="lockers")
    kayak = call(memory_sync.handler, "POST", "/facts", text="Has a kayak.")
    call(account.handler, "PUT", "/personas/coach", prompt="You are a patient running coach.")
    if key := os.environ.get("OPENAI_API_KEY"):
        path = f"{context.services.settings.parameters}/model-key"
        boto3.client("ssm").put_parameter(Name=path, Value=key, Type="SecureString")
    return {
        "KEY": call(account.handler, "POST", "/keys")["key"],
        "BROWSER_KEY": call(account.handler, "POST", "/keys")["key"],
        "SPARE_KEY_ID": call(account.handler, "POST", "/keys")["id"],
        "OTHER_KEY_ID": call(account.handler, "POST", "/keys")["id"],
        "CODE": call(account.handler, "POST", "/signin")["code"],
        "FACT_ID": call(memory_sync.handler, "POST", "/facts", text="Has a green bike.")["id"],
        "LINE_ID": call(memory_sync.handler, "PUT", "/summary", summary="Rides a bike.")["lines"][0]["id"],
        "RECEIPT": call(memory_sync.handler, "POST", "/hide", ids=[kayak["id"]])["hide"],
        "FILE_ID": _seed_file(context.services),
        **_seed_upload("begun", send=False),
        **_seed_upload("sent"),
        **_seed_upload("ready", read=True),
        **_seed_upload("unwanted"),
    }


def _seed_file(services: Services) -> str:
    memory, asked = (
        Memory("demo"),
        Message(message_id(), "user", "My list.", services.now(), conversation="lists"),
    )
    asked = replace(asked, files=file_ids(asked.id, 1))
    commit(memory, lambda _: [AddMessages((asked,))], services)
    attach(memory, asked, [Attachment.checked("list.txt", lambda: b"Tea, milk.")], services)
    return asked.files[0]


def _seed_upload(user: str, *, send: bool = True, read: bool = False) -> dict[str, str]:
    """Make a user with an upload at one of its steps. A user has only one, and each sample needs its own."""
    context = LocalContext(aws_services(), user)
    call = partial(_call, context, memory_sync.handler)
    id = call("POST", "/uploads", name="notes.txt", size=12)["id"]
    if send:
        call("PUT", f"/uploads/{id}/pieces/0", data=base64.b64encode(b"Likes tea.\n\n").decode())
    if read:
        call("POST", f"/uploads/{id}/read")
        memory_sync.handler({"task": "UploadDue", "user": user, "persona": "default"}, context)
    key = _call(context, account.handler, "POST", "/keys")["key"]
    return {f"{user.upper()}_ID": id, f"{user.upper()}_KEY": key}


def _call(context: LocalContext, function: Function, method: str, path: str, **body: Any) -> Any:
    reply = function(gateway_event(method, path, {}, json.dumps(body).encode()), context)
    if reply["statusCode"] != 200:
        raise RuntimeError(reply["body"])
    return json.loads(reply["body"])


def write_files(folder: Path, blanks: Mapping[str, str], variables: Mapping[str, str]) -> None:
    for sample in (path for path in EVENTS.glob("*/*.json") if path.parent.name != "local"):
        filled = folder / "local" / sample.relative_to(EVENTS)
        filled.parent.mkdir(parents=True, exist_ok=True)
        filled.write_text(Template(sample.read_text("utf-8")).substitute(blanks), "utf-8")
    (folder / "env.json").write_text(json.dumps({"Parameters": variables}, indent=2))


def main() -> None:
    parser = argparse.ArgumentParser(prog='make local ARGS="..."', description=__doc__)
    parser.add_argument("--address", default="127.0.0.1", help="on Linux, that of Docker's bridge")
    parser.add_argument("--folder", type=Path, default=EVENTS, help="where to write env.json and local/")
    arguments = parser.parse_args()
    for name in ("AWS_PROFILE", "AWS_SESSION_TOKEN"):
        os.environ.pop(name, None)
    with moto_server(arguments.address) as variables, suppress(KeyboardInterrupt):
        os.environ.update(DUMMY_AWS | variables)
        url = variables["AWS_ENDPOINT_URL"].replace("127.0.0.1", "host.docker.internal")
        write_files(
            arguments.folder,
            seed(),
            variables | {"AWS_ENDPOINT_URL": url, "OMOIDE_PUBLIC_URL": "https://omoide.example"},
        )
        print("Ready. Leave this running, and in another terminal:\n")
        print("  .tools/aws-sam-cli/bin/sam local invoke Ask --region us-east-1 \\")
        print("    -n events/env.json -e events/local/ask/post-ask.json", flush=True)
        threading.Event().wait()


if __name__ == "__main__":
    main()
