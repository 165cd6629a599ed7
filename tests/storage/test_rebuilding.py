"""A memory whose index is missing or damaged, and too long for a request to replay."""

import shutil

import pytest

from omoide.base.settings import Settings
from omoide.journal.entries import Memory
from omoide.journal.messages import Message
from omoide.journal.operations import AddMessages, Hide, PutFacts
from omoide.memory import saving
from omoide.memory.commits import commit
from omoide_clients import cli
from omoide_clients.local import Laptop
from omoide_functions import function, memory_sync
from tests.standins.model import Calls
from tests.storage.files import LAMP, day, stored_files

QUESTION = "What was the Zorvathquik gift?"


@pytest.fixture
def unindexed(app, diary, long_journal):
    shutil.rmtree(app.home / "snapshots")
    app.restart()


def test_an_ask_answers_at_once_and_says_so_and_the_index_is_built_behind_it(app, model, unindexed):
    assert app.ask(QUESTION)["indexing"] is True
    assert "lamp" not in model.prompt and "out of reach" in model.prompt
    assert "Day 59" in app.prompt_for("What did I do on day 59?")

    app.settle()

    assert app.ask(QUESTION)["indexing"] is False
    assert LAMP in model.prompt
    assert app.said() == [day(n)["content"] for n in range(60)] + [QUESTION] * 2


def test_a_short_journal_is_replayed_at_once(app, diary, model):
    shutil.rmtree(app.home / "snapshots")
    app.restart()

    assert app.ask(QUESTION)["indexing"] is False
    assert LAMP in model.prompt


@pytest.mark.parametrize(
    ("method", "path", "body"),
    [
        ("POST", "/hide", {"text": "garden"}),
        ("POST", "/forget", {"text": "garden", "confirm": True}),
        ("POST", "/summarize", {}),
        ("POST", "/import", {"messages": [day(0)]}),
        ("GET", "/export", None),
        ("GET", "/history", None),
    ],
)
def test_what_needs_the_whole_memory_is_told_to_try_again(app, unindexed, method, path, body):
    refused = app.call(method, path, body)
    assert (refused.status_code, refused.json()["error"]["code"]) == (503, "index_building")

    app.laptop.drain(memory_sync.handler)

    assert len(app.said()) == 60
    assert app.call(method, path, body).ok


def test_a_model_cannot_hide_from_a_partial_index(app, model, unindexed):
    asked = app.ask("My PIN is 4471.")
    model.answer(Calls(("hide", {"ids": [asked["question_id"]]})), "I could not.")

    assert app.ask("Don't keep my PIN.")["receipts"] == []

    app.settle()
    assert "My PIN is 4471." in app.said()


def test_what_was_hidden_long_ago_stays_out_of_a_partial_index(app, diary, long_journal):
    old = app.post("/facts", text="Lives in Osaka", standing=True)
    app.post("/hide", ids=[old["id"]])
    app.post("/import", messages=[day(n) for n in range(60, 90)])
    with_new_version = app.laptop.services.indexes._indexes[Memory("demo").key].facts.as_stored([old["id"]])
    commit(Memory("demo"), lambda _: [PutFacts(tuple(with_new_version))], app.laptop.services)
    app.post("/facts", text="Is allergic to nuts", standing=True)
    shutil.rmtree(app.home / "snapshots")
    app.restart()

    prompt = app.prompt_for("Where do I live?")

    assert ("Osaka" in prompt, "allergic to nuts" in prompt) == (False, True)


def lose_sight_of_earlier_requests(app):
    app.post("/import", messages=[day(n) for n in range(60, 90)])
    shutil.rmtree(app.home / "snapshots")
    app.restart()


def test_a_request_repeated_from_before_the_partial_index_waits_for_its_answer(
    app, model, diary, long_journal
):
    model.answer("The first answer.")
    app.ask("Are you there?", request_id="r1")
    lose_sight_of_earlier_requests(app)

    refused = app.call("POST", "/ask", {"text": "Are you there?", "request_id": "r1"})
    assert (refused.status_code, refused.json()["error"]["code"]) == (503, "index_building")
    assert app.ask("Anyone?", request_id="r2")["indexing"]
    app.laptop.drain(memory_sync.handler)

    assert app.ask("Are you there?", request_id="r1")["answer"] == "The first answer."


def test_a_request_repeated_a_day_later_and_from_before_the_partial_index_is_stored_once(
    app, diary, long_journal
):
    app.ask("My passport is X77120034.", request_id="r1")
    app.sync()
    app.post("/summarize")
    app.wait(days=1)
    app.night()
    lose_sight_of_earlier_requests(app)
    assert app.ask("My passport is X77120034.", request_id="r1")["indexing"]
    app.laptop.drain(memory_sync.handler)

    assert app.said().count("My passport is X77120034.") == 1
    app.post("/forget", text="X77120034", confirm=True)
    assert b"77120034" not in app.stored_bytes()


def test_a_build_that_runs_out_of_time_goes_on_in_another_process(app, unindexed, monkeypatch):
    monkeypatch.setattr(saving, "_SECONDS_TO_SAVE_A_STEP", 10**6)
    steps = 0

    while app.ask(QUESTION, record=False)["indexing"]:
        steps += 1
        assert steps < 20
        app.sync()
        app.restart()

    assert steps > 1
    assert len(app.said()) == 60


@pytest.mark.parametrize("kind", ["head", "search", "wording"])
@pytest.mark.parametrize("harm", ["deleted", "cut short"])
def test_a_lost_or_damaged_file_is_made_again(app, diary, long_journal, kind, harm):
    file = stored_files(app, kind)[0]
    file.unlink() if harm == "deleted" else file.write_bytes(file.read_bytes()[:-9])
    app.restart()

    assert app.call("POST", "/forget", {"text": "Zorvathquik"}).status_code == 503
    app.settle()

    app.restart()
    assert app.post("/forget", text="Zorvathquik")["count"]["messages"] == 1


def test_the_snapshot_of_an_earlier_release_is_deleted(app, unindexed):
    old = app.home / "snapshots" / Memory("demo").key
    old.write_text(LAMP)
    old.with_suffix(".draft").write_text(LAMP)

    app.ask(QUESTION)
    app.settle()

    assert not old.exists()
    assert not old.with_suffix(".draft").exists()


def test_a_command_that_ends_at_once_still_builds_the_index(app, unindexed):
    app.ask(QUESTION)
    app.laptop.finish()
    app.restart()

    assert app.ask(QUESTION)["indexing"] is False


def test_a_request_waits_a_while_for_the_build(app, unindexed):
    app.laptop.services.sleep = lambda _seconds: app.settle()

    assert len(app.said()) == 60


def test_a_command_that_needs_the_whole_memory_builds_it_first(app, unindexed, monkeypatch, capsys):
    for name, value in (app.variables | {"OMOIDE_HOME": str(app.home), "OMOIDE_KEY": app.key}).items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(function, "_INDEX_WAIT_SECONDS", 0)

    assert cli.main(["export"]) == 0

    printed = capsys.readouterr()
    assert (LAMP in printed.out, "Rebuilding" in printed.err) == (True, True)


def test_a_user_can_be_erased_while_the_index_is_built(app, unindexed):
    assert app.call("DELETE", "/users/demo", params={"confirm": True}).status_code == 503
    app.settle()

    assert app.delete("/users/demo", confirm=True)["done"]
    assert b"garden" not in app.stored_bytes()


@pytest.mark.parametrize("hides", [False, True])
def test_an_answer_outlasts_an_import_that_pushes_its_question_out_of_a_partial_index(
    app, model, diary, long_journal, hides
):
    def import_meanwhile(_request):
        other = Laptop(Settings.parse(app.variables), app.home)
        if hides:
            commit(Memory("demo"), lambda _: [Hide("h0", (app.history()[0]["id"],))], other.services)
        for n in range(60, 120):
            message = Message(f"m{n:016x}", "user", day(n)["content"], other.services.now(), origin="import")
            commit(
                Memory("demo"),
                lambda _, message=message: [AddMessages((message,))],
                other.services,
                partial=True,
            )
        return "Here it is."

    model.answer(import_meanwhile)
    reply = app.call("POST", "/ask", {"text": "Are you there?"})
    app.laptop.drain(memory_sync.handler)

    assert reply.status_code == (503 if hides else 200)
    assert ("Here it is." in str(app.history())) != hides
