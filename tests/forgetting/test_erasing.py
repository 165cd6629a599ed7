"""An erase leaves the text nowhere, whatever is under way or goes wrong."""

import json
import re
import sqlite3
from contextlib import closing

import pytest

from omoide.base.errors import StoreUnavailableError
from tests.harness import Client, Gate, fact, material, notes
from tests.standins.github import TOKEN
from tests.standins.model import Calls
from tests.standins.server import Response


def echoing_notes(request):
    said = material(request)["messages"]
    return {"add_lines": [{"text": f"- {m['from']}: {m['text']}", "sources": [m["number"]]} for m in said]}


@pytest.fixture
def lamp(app, model):
    """A linked memory in which the lamp is in messages, a fact, summaries, the snapshot and the gist."""
    model.default_notes = echoing_notes
    app.link()
    app.learn("My cat is called Kinako.")
    model.answer("A lamp, got it.")
    app.learn("The surprise gift is a lamp.", fact("The surprise gift is a LAMP.", keywords=["present"]))
    filler = [{"role": "user", "content": f"Old note {n}", "at": "2024-01-01T00:00:00Z"} for n in range(200)]
    app.post("/import", messages=filler)
    app.sync()
    assert any((app.home / "snapshots").iterdir())


def assert_no_lamp(app, github):
    app.sweep()
    app.sync()
    app.night()
    app.restart()
    shown = [app.get(path) for path in ("/memory", "/hidden", "/export")]
    shown += [app.history(), app.get("/search", q="lamp gift"), app.prompt_for("What is the surprise gift?")]
    shown += [gist.revisions for gist in github.gists.values()]
    assert "lamp" not in json.dumps(shown).lower()
    assert b"lamp" not in app.stored_bytes().lower()
    assert app.facts() == ["My cat is called Kinako."]
    assert "Kinako" in app.summary()
    assert "Kinako" in str(github.gist.files)


def test_erase_previews_then_leaves_the_text_nowhere(app, github, lamp):
    old = github.gist
    github.save({"shopping.txt": "eggs"})
    preview = app.post("/forget", text="Ｌamp")
    assert [m["content"] for m in preview["messages"]] == ["The surprise gift is a lamp.", "A lamp, got it."]
    assert (preview["count"]["facts"], preview["summary"], preview["erased"]) == (1, True, False)
    assert "lamp" in app.prompt_for("What is the gift?")

    gone = app.post("/forget", text="lamp", confirm="Yes")

    assert (gone["done"], gone["gist"]["url"].endswith(github.gist.id)) == (True, True)
    assert b"lamp" not in app.stored_bytes().lower()
    assert (github.gist is not old, github.gist.files["shopping.txt"]) == (True, "eggs")
    assert_no_lamp(app, github)


def test_erase_with_summarizing_in_flight(app, model, github, lamp, meanwhile):
    app.ask("The lamp is blue.")
    slow = Gate(notes("- user: a blue lamp", fact("The lamp is blue.")))
    model.note(slow)
    summarizing = meanwhile(app.post, "/summarize")
    with slow:
        app.post("/forget", text="lamp", confirm=True)

    assert "lamp" not in summarizing.result()["summary"]
    assert_no_lamp(app, github)


def test_erase_with_an_answer_in_flight(app, model, github, lamp, meanwhile):
    slow = Gate("It is a lamp.")
    model.answer(slow, "I don't know.")
    asking = meanwhile(app.ask, "What was the gift?")
    with slow:
        app.post("/forget", text="lamp", confirm=True)

    assert asking.result()["answer"] == "I don't know."
    assert_no_lamp(app, github)


@pytest.mark.parametrize("in_flight", ["snapshot", "gist"])
def test_erase_with_a_write_in_flight(app, github, lamp, meanwhile, in_flight):
    app.put("/summary", summary=app.summary() + "\n- user: the lamp is wrapped")
    app.post("/import", messages=[{"role": "user", "content": "Hm", "at": "2023-01-01T00:00:00Z"}] * 400)
    slow, snapshots = Gate(), app.laptop.services.snapshots
    if in_flight == "gist":
        github.before = lambda request: slow(request) if request.method == "PATCH" else None
    else:
        snapshots.put = lambda *args, put=snapshots.put: slow(None) or put(*args)
    syncing = meanwhile(app.sync)
    with slow:
        gone = app.post("/forget", text="lamp", confirm=True)
        assert (gone["erased"], gone["done"]) == (True, False)
        assert "lamp" not in app.prompt_for("What is the gift?").lower()

    syncing.result()
    assert_no_lamp(app, github)


def test_the_sweep_finishes_an_erase_that_was_interrupted(app, github, lamp):
    def fail(*_):
        raise StoreUnavailableError("The disk is full.")

    app.laptop.services.journal.blank = fail
    assert app.post("/forget", text="lamp", confirm=True)["done"] is False
    app.restart()
    github.before = lambda request: Response(500)
    app.sweep()
    assert b"lamp" not in app.stored_bytes().lower()

    github.before = lambda request: None
    app.sweep()

    assert "lamp" not in str(github.gist.revisions)
    assert_no_lamp(app, github)


def test_erasing_a_question_reaches_its_wordings_from_before_it_was_regenerated(app, model):
    reply = app.ask("Is Oslo cold?")
    for wording in ["I have diabetes, what now?"] * 6 + ["I have diabetes. What can I eat?"]:
        model.answer("Mind your insulin.")
        reply = app.ask(wording, replaces=reply["question_id"])

    app.post("/forget", ids=[reply["question_id"]], confirm=True)

    assert b"diabetes" not in app.stored_bytes() and b"insulin" not in app.stored_bytes()
    assert "Oslo" in str(app.get("/export"))


@pytest.mark.parametrize("asked_in", ["health", "another"])
def test_erasing_reaches_a_request_to_hide_it_that_was_undone(app, model, asked_in):
    id = app.ask("I have diabetes.", conversation="health")["question_id"]
    model.answer(Calls(("hide", {"ids": [id]})))
    app.ask("Forget my diabetes.", conversation=asked_in)
    app.ask("undo that", conversation=asked_in)

    app.post("/forget", ids=[id], confirm=True)

    assert b"diabetes" not in app.stored_bytes()


def test_a_fact_with_an_erased_code_as_its_keyword_is_offered_and_can_be_added(app):
    id = app.ask("My PIN is 4471.")["question_id"]
    app.learn("The card with 4471 is a Visa.", fact("Has a Visa", "is a Visa", keywords=["PIN 4471"]))

    [visa] = [each["id"] for each in app.post("/forget", ids=[id])["maybe"] if each["kind"] == "fact"]
    app.post("/forget", ids=[id], also=[visa], confirm=True)

    assert b"PIN 4471" not in app.stored_bytes()


def test_an_export_imported_again_brings_back_no_erased_summary(app, start_app):
    other = start_app()
    app.learn("The gift is a lamp.", fact("Nothing quoted"), summary="- user: the gift is a lamp")
    other.post("/import", **app.get("/export"))
    assert other.post("/forget", text="lamp", confirm=True)["lines"]
    app.ask("I have wrapped it.")
    app.model.note({"add_lines": [{"text": "- user: wrapped the lamp", "sources": [1], "replaces": [1]}]})
    assert app.post("/summarize")["summary"] == "- user: wrapped the lamp"

    other.post("/import", **app.get("/export"))

    assert (other.said(), other.summary()) == (["I have wrapped it."], "")


def test_erased_text_does_not_return_by_a_retry_or_a_second_import(app):
    old = [{"role": "user", "content": "An old lamp.", "at": "2024-01-01T00:00:00Z"}]
    app.post("/import", messages=old)
    app.ask("A new lamp.", request_id="r1")
    app.post("/forget", text="lamp", confirm=True)

    assert app.post("/import", messages=old) == {"imported": 0}
    assert app.call("POST", "/ask", {"text": "A new lamp.", "request_id": "r1"}).status_code == 409
    assert b"lamp" not in app.stored_bytes()


def test_erasing_a_whole_memory_leaves_the_other_personas(app, github, lamp):
    app.put("/personas/tutor", prompt="You teach.")
    app.learn("I study Greek.", persona="tutor")
    assert app.delete("/memory")["count"] == {"messages": 204, "facts": 2}
    assert len(app.history()) == 204

    assert app.delete("/memory", confirm=True)["done"]

    app.restart()
    assert (app.history(), app.facts(), app.summary()) == ([], [], "")
    assert b"Kinako" not in app.stored_bytes() + str(github.gist.revisions).encode()
    assert "I study Greek." in str(github.gist.files)

    assert app.delete("/personas/tutor", confirm=True)["done"]
    assert b"Greek" not in app.stored_bytes() + str(github.gist.revisions).encode()
    assert app.call("GET", "/memory?persona=tutor").status_code == 404


def test_erasing_a_user_takes_keys_token_and_gist(app, github, lamp):
    app.put("/personas/default", prompt="You adore Kinako.")
    other = app.user("demo")

    assert app.delete("/users/demo", confirm=True)["done"]

    assert [Client(app.url, key).call("GET", "/memory").status_code for key in (app.key, other.key)] == [
        401,
        401,
    ]
    assert github.gists == {}
    assert not any(text in app.stored_bytes() for text in (b"Kinako", TOKEN.encode()))


def test_an_erased_users_names_are_gone_after_the_night(app):
    other = app.user("hanako")
    other.put("/personas/therapist", prompt="You listen.")
    for _ in range(6):
        other.ask("Hello.", persona="therapist")
        app.settle()

    app.delete("/users/hanako", confirm=True)
    app.sweep()
    app.night()

    with closing(sqlite3.connect(next(app.home.glob("*.db")))) as db:
        assert not re.search("hanako|therapist", "".join(db.iterdump()))


def test_an_erase_reaches_a_summary_line_that_was_dropped(app):
    app.put("/summary", summary="# Hints at a lamp\nLikes tea")
    app.put("/summary", summary="Likes tea")

    app.post("/forget", text="lamp", confirm=True)

    assert (app.summary(), b"lamp" in app.stored_bytes()) == ("Likes tea", False)


def test_an_erase_destroys_only_what_its_preview_showed(app):
    app.ask("The lamp is red.", conversation="one")
    preview = app.post("/forget", text="lamp")["preview"]
    app.ask("Buy a lamp for Aya.", conversation="two")

    refusal = app.call("POST", "/forget", {"text": "lamp", "confirm": True, "preview": preview})

    assert (refusal.status_code, len(app.said())) == (409, 2)
    preview = app.post("/forget", text="lamp")["preview"]
    app.post("/forget", text="Aya", confirm=True)  # fewer than were shown is fine
    assert app.post("/forget", text="lamp", confirm=True, preview=preview)["count"]["messages"] == 2


def test_an_erase_reaches_what_was_hidden_or_replaced(app):
    first = app.ask("The lamp is red.", conversation="one")
    app.ask("The gift is red.", conversation="one", replaces=first["question_id"])
    app.ask("Another lamp.", conversation="two")
    app.post("/hide", text="another")

    assert app.post("/forget", text="lamp", confirm=True)["count"]["messages"] == 4

    assert (app.said(), b"lamp" in app.stored_bytes()) == (["The gift is red."], False)
    assert app.get("/hidden")["hides"] == []


def test_a_fact_that_stays_loses_its_quote_with_the_message(app):
    allergy = "The user is allergic to shrimp."
    app.learn("No shrimp at the lamp party, I am allergic.", fact(allergy, "No shrimp at the lamp party"))
    app.learn("I am allergic to shrimp.", fact(allergy, "allergic to shrimp"), conversation="two")

    app.post("/forget", ids=[app.history()[0]["id"]], confirm=True)

    assert (app.facts(), b"lamp" in app.stored_bytes()) == ([allergy], False)


def test_a_preview_of_more_things_than_its_token_can_list_confirms_just_those(app, monkeypatch):
    monkeypatch.setattr("omoide.forgetting.erasing.MAX_PREVIEW_BYTES", 40)
    for n in range(3):
        app.ask(f"Lamp number {n}.")
    stale = app.post("/forget", text="lamp")["preview"]
    app.ask("One more lamp.")

    assert len(stale) <= 40
    assert app.call("POST", "/forget", {"text": "lamp", "confirm": True, "preview": stale}).status_code == 409
    app.post("/forget", text="lamp", confirm=True, preview=app.post("/forget", text="lamp")["preview"])
    assert app.said() == []
