"""What a new process loads and fetches for its first question."""

import json
import shutil
import subprocess
import sys
import threading
from pathlib import Path
from types import SimpleNamespace
from typing import get_args

import aws_lambda_powertools
import botocore
import pytest
from botocore import xform_name

import build_layer
from omoide.accounts.keys import add_key
from omoide.accounts.users import open_account
from omoide.adapters.aws import Aws, Operation
from omoide_clients.server import gateway_event
from omoide_functions import ask, function

LOADING = """
import sys
import omoide_functions.ask
from omoide_functions.telemetry import deployed_services
deployed_services()
print(*sys.modules)
import omoide_clients.local  # every function
"""
NOT_NEEDED_YET = {"requests", "boto3", "markdown_it", "omoide.notes.summarize", "omoide.recall.search"}
NOT_NEEDED_YET |= {"omoide.agenda", "cryptography"}


CONTEXT = SimpleNamespace(
    aws_request_id="request-1", invoked_function_arn="arn", function_name="Ask", memory_limit_in_mb="1024"
)


@pytest.fixture
def first_question(aws, monkeypatch):
    """Return a function that sends a question with a key, as Lambda would to a new process."""
    monkeypatch.setattr(function, "deployed_services", lambda: aws)
    body = json.dumps({"text": "Hello"}).encode()
    return lambda key: ask.handler(
        gateway_event("POST", "/ask", {"Authorization": f"Bearer {key}"}, body), CONTEXT
    )


@pytest.fixture(scope="module")
def pruned(tmp_path_factory):
    """Powertools and botocore's models, as the layer has them."""
    layer, models = tmp_path_factory.mktemp("layer"), Path(botocore.__file__).with_name("data")
    shutil.copytree(Path(aws_lambda_powertools.__file__).parent, layer / "aws_lambda_powertools")
    for service in build_layer.SERVICES:
        shutil.copytree(models / service, layer / "botocore/data" / service)
    shutil.copy(models / "endpoints.json", layer / "botocore/data")
    build_layer.prune(layer)
    return layer


def test_the_layer_keeps_just_the_operations_that_the_adapters_may_call(pruned):
    models = [
        json.loads(path.read_bytes())
        for service in build_layer.OPERATIONS
        for path in pruned.glob(f"botocore/data/{service}/*/service-2.json")
    ]

    assert {xform_name(name) for model in models for name in model["operations"]} == {*get_args(Operation)}


def test_only_what_signing_in_and_reading_need_is_loaded_at_the_start(aws, pruned):
    done = subprocess.run([sys.executable, "-c", LOADING], cwd=pruned, capture_output=True, text=True)
    loaded = set(done.stdout.split())

    assert "botocore" in loaded, done.stderr
    assert loaded & NOT_NEEDED_YET == set()


def test_the_log_has_lambdas_context_and_no_word_name_or_key(aws, first_question, monkeypatch, capfd):
    monkeypatch.setenv("POWERTOOLS_LOGGER_LOG_EVENT", "true")
    key = add_key(open_account("mariko", aws), "", aws)["key"]

    first_question(key)

    logged = "".join(capfd.readouterr())
    line = json.loads(logged)
    assert (line["message"], line["status"], line["function_request_id"]) == ("POST /ask", 200, "request-1")
    assert [private for private in ("Hello", "mariko", key) if private in logged] == []


def test_the_models_key_is_fetched_while_the_index_is_read(aws, first_question, monkeypatch):
    key, call, key_asked_for = add_key(open_account("demo", aws), "", aws)["key"], Aws.call, threading.Event()

    def slow_bucket(cloud, service, operation, **arguments):
        if service == "ssm":
            key_asked_for.set()
        assert service != "s3" or key_asked_for.wait(60)
        return call(cloud, service, operation, **arguments)

    monkeypatch.setattr(Aws, "call", slow_bucket)

    assert json.loads(first_question(key)["body"])["answer"] == "Noted."
