"""`make deploy` over a stack that the last release deployed and filled."""

import io
import subprocess
import tarfile

import pytest

from tests.harness import Client
from tests.stack.ministack import MODEL_KEY, Stack, eventually
from tests.stack.tools import ROOT
from tests.standins.github import SUMMARY

RELEASE = "f746e13"  # the last commit of format 1
SHRIMP = "I am allergic to shrimp."
NOTES_OF_FORMAT_1 = {
    "summary": "- user: allergic to shrimp",
    "facts": [
        {"text": SHRIMP, "quote": SHRIMP, "keywords": [], "standing": True, "until": None, "replaces": []}
    ],
}


@pytest.fixture
def release(tmp_path):
    """A checkout of the release."""
    archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip("This checkout lacks the history that holds the release.")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(tmp_path, filter="data")
    return tmp_path


def diary(pages):
    return [
        {"role": "user", "content": f"Diary page {n}.", "at": "2025-03-10T12:00:00Z"} for n in range(pages)
    ]


def test_data_keys_gist_and_parameters_outlive_an_upgrade(stack, release, model, github):
    model.key = MODEL_KEY
    upgraded = Stack(stack.cloud, model, github, "upgraded", release, Model="gpt-6-sol")
    me = upgraded.operator
    siri = Client(me.url, me.post("/keys", label="siri")["key"])
    me.put("/personas/tutor", prompt="You teach French.")
    me.ask(SHRIMP)
    model.note(NOTES_OF_FORMAT_1)
    me.post("/summarize")
    me.ask("My passport is X77120034.")
    me.post("/import", messages=diary(250))  # enough for a snapshot
    me.link()
    me.sync()
    eventually(upgraded.snapshots)
    siri.ask("My locker is 42.", persona="tutor")  # which stays due for a summary
    history = me.history()

    printed = upgraded.deploy("RequireRecord=true")

    me.url = siri.url = upgraded.url  # ministack, unlike AWS, replaces an API whose routes change
    assert "OMOIDE_KEY" not in printed
    assert me.call("POST", "/ask", {"text": "Psst.", "record": False}).status_code == 403
    assert siri.ask("Which is my locker?", persona="tutor")["usage"]["model"] == "gpt-6-sol"
    assert "My locker is 42." in model.prompt
    assert [key["scope"] for key in siri.get("/keys")["keys"]] == ["full", "full"]
    assert "event: done" in me.call("POST", "/ask/stream", {"text": "What may I not eat?"}).text
    assert "allergic to shrimp" in model.prompt
    assert [each["content"] for each in me.history()[:-2]] == [each["content"] for each in history]

    github.save({SUMMARY: github.gist.files[SUMMARY] + "Call me Hana\n"})
    upgraded.run_schedules_until(lambda: "Call me Hana" in me.summary(), "sync")
    upgraded.run_schedules_until(lambda: me.get("/memory", persona="tutor")["pending"] == 0, "fold")

    assert me.post("/forget", text="X77120034", confirm=True)["erased"]
    eventually(lambda: "X77120034" not in upgraded.table_text())
    eventually(lambda: b"77120034" not in b"".join(upgraded.snapshots().values()))
