"""What a new process loads and fetches for its first question."""

import json
import subprocess
import sys
import threading

import pytest

from omoide.accounts.keys import add_key
from omoide.accounts.users import open_account
from omoide.adapters.aws import Aws
from omoide_clients.server import gateway_event
from omoide_functions import ask, function

LOADING = """
import sys
import omoide_functions.ask
from omoide_functions.telemetry import deployed_services
deployed_services()
print(*sys.modules)
"""
NOT_NEEDED_YET = {"requests", "boto3", "markdown_it", "omoide.notes.summarize", "omoide.recall.search"}


@pytest.fixture
def first_question(aws, monkeypatch):
    """Return a function that sends a question with a key, as Lambda would to a new process."""
    monkeypatch.setattr(function, "deployed_services", lambda: aws)
    function._start_preparing.cache_clear()
    body = json.dumps({"text": "Hello"}).encode()
    return lambda key: ask.handler(
        gateway_event("POST", "/ask", {"Authorization": f"Bearer {key}"}, body), None
    )


def test_only_what_signing_in_and_reading_need_is_loaded_at_the_start(aws):
    done = subprocess.run([sys.executable, "-c", LOADING], capture_output=True, text=True, check=True)
    loaded = set(done.stdout.split())

    assert "botocore" in loaded
    assert loaded & NOT_NEEDED_YET == set()


def test_the_models_key_is_fetched_while_the_index_is_read(aws, first_question, monkeypatch):
    key, call, key_asked_for = add_key(open_account("demo", aws), "", aws)["key"], Aws.call, threading.Event()

    def slow_bucket(cloud, service, operation, **arguments):
        if service == "ssm":
            key_asked_for.set()
        assert service != "s3" or key_asked_for.wait(60)
        return call(cloud, service, operation, **arguments)

    monkeypatch.setattr(Aws, "call", slow_bucket)

    assert json.loads(first_question(key)["body"])["answer"] == "Noted."
