"""Editing, hiding, restoring and erasing."""

import json
import re
import sqlite3
from contextlib import closing

import pytest

from omoide.base.errors import StoreUnavailableError
from tests.harness import Client, Gate, fact, material, notes
from tests.standins.github import TOKEN
from tests.standins.server import Response


def echoing_fold(request):
    given = material(request)
    return notes("\n".join([given["summary"], *(f"- {m['from']}: {m['text']}" for m in given["messages"])]))


@pytest.fixture
def lamp(app, model):
    """A linked memory in which the lamp is in messages, a fact, summaries, the snapshot and the gist."""
    model.default_fold = echoing_fold
    app.link()
    app.learn("My cat is called Kinako.")
    model.answer("A lamp, got it.")
    app.learn("The surprise gift is a lamp.", fact("The surprise gift is a LAMP.", keywords=["present"]))
    filler = [{"role": "user", "content": f"Old note {n}", "at": "2024-01-01T00:00:00Z"} for n in range(200)]
    app.post("/import", messages=filler)
    app.sync()
    assert b"lamp" in b"".join(path.read_bytes() for path in (app.home / "snapshots").iterdir())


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


def test_erase_with_a_fold_in_flight(app, model, github, lamp, meanwhile):
    app.ask("The lamp is blue.")
    slow = Gate(notes("- user: a blue lamp", fact("The lamp is blue.")))
    model.fold(slow)
    folding = meanwhile(app.post, "/summarize")
    with slow:
        app.post("/forget", text="lamp", confirm=True)

    assert "lamp" not in folding.result()["summary"]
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
    app.put("/summary", summary="- user: the lamp is wrapped")
    app.post("/import", messages=[{"role": "user", "content": "Hm", "at": "2023-01-01T00:00:00Z"}] * 200)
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


def test_erasing_a_fact_takes_its_source_and_echoes_but_not_its_siblings(app, model):
    pin, town = fact("The user's PIN is 7391", "my PIN is 7391"), fact("Lives in Sendai", "I live in Sendai")
    app.learn("I live in Sendai and my PIN is 7391.", pin, town)
    model.answer("Your PIN is 7391.")
    app.ask("Remind me of my code")
    model.answer("It is 7391.")
    app.ask("What is my PIN?")

    app.post("/forget", ids=[app.get("/memory")["facts"][0]["id"]], confirm=True)

    assert (app.facts(), app.said()) == (["Lives in Sendai"], ["Remind me of my code", "What is my PIN?"])
    assert b"is 7391" not in app.stored_bytes()


def test_erasing_a_fact_takes_its_value_wherever_a_reply_or_a_typed_line_gives_it(app, model):
    kept = "# Family\n- My sister earns 70000 dollars."
    app.put("/summary", summary=f"# Salary\n- My salary is 90000 dollars.\n{kept}")
    facts = [
        app.post("/facts", text=text)["id"]
        for text in ("The user earns a salary of 90000 dollars.", "The locker code is 7391.")
    ]
    model.answer("It is 7391.", "The stadium holds 90000.")
    app.ask("And the number again")
    app.ask("How big is Wembley?")

    app.post("/forget", ids=facts, confirm=True)

    assert app.summary() == kept
    assert [m["content"] for m in app.history() if m["role"] == "assistant"] == ["The stadium holds 90000."]
    assert b"salary" not in app.stored_bytes().lower()


@pytest.mark.parametrize(
    ("erased", "goes", "stays"),
    [
        ("The user is pregnant.", "Since you are pregnant, rest.", "A pregnant cat sleeps a lot."),
        ("The user likes coffee.", "You like coffee.", "Hot drinks like coffee or tea."),
        ("The PIN is 1987.", "Type 1987.", "A PIN has four digits."),
        ("The monitor is 1080p.", "Your 1080p monitor will do.", "Encode it at 1080p."),
        ("電話番号は090-1234-5678。", "090-1234-5678です。", "市役所は03-1234-1111です。"),
    ],
)
def test_erasing_a_fact_tells_a_repetition_from_a_chance_likeness(app, model, erased, goes, stays):
    id = app.post("/facts", text=erased)["id"]
    for answer in (goes, stays):
        model.answer(answer)
        app.ask("Well?")

    app.post("/forget", ids=[id], confirm=True)

    assert [m["content"] for m in app.history() if m["role"] == "assistant"] == [stays]


def test_erase_by_text_takes_either_apostrophe_and_no_part_of_the_stored_form(app):
    app.learn("I like tea.", fact("I like tea.", keywords=["drink", "cup"]))
    app.ask("Aya’s ring is in the drawer.")

    counts = [app.post("/forget", text=text)["count"] for text in ("aya's ring", '","', "[", "cup")]

    assert [(count["messages"], count["facts"]) for count in counts] == [(2, 0), (0, 0), (0, 0), (2, 1)]


def test_one_of_two_hidden_copies_can_be_restored(app):
    for _ in range(2):
        app.ask("I smoke cigars.")
    first = app.history()[0]["id"]
    app.post("/hide", text="cigars")

    app.post("/restore", ids=[first])

    assert [m["content"] for m in app.history()] == ["I smoke cigars.", "Noted."]


def test_erasing_a_fact_takes_the_duplicate_that_was_merged_into_it(app, model):
    app.learn("PIN 4821.", fact("The PIN is 4821", "PIN 4821"))
    app.learn("Card PIN 4821.", fact("The bank card PIN is 4821", "Card PIN 4821"))
    model.fold({"summary": "", "duplicates": [{"keep": 1, "same": [2]}]})
    app.post("/compact")
    [kept] = app.get("/memory")["facts"]

    app.post("/forget", ids=[kept["id"]], confirm=True)

    assert b"is 4821" not in app.stored_bytes()


def test_a_typed_line_that_the_fold_reworded_returns_to_a_rebuilt_summary(app, model):
    app.put("/summary", summary="- My sister is Aya\n- Deleted by hand")
    app.learn("I like jam.", summary="- user: sister is Aya, likes jam")
    model.default_fold = echoing_fold

    app.post("/hide", text="jam")
    app.settle()

    assert app.summary() == "- user: My sister is Aya"


def test_an_export_imported_again_brings_back_no_erased_summary(app, start_app):
    other = start_app()
    for said in ("The gift is a lamp.", "One more thing."):
        app.learn(said, fact("Nothing quoted"), summary="- user: the gift is a lamp")
        other.post("/import", **app.get("/export"))
        assert ("lamp" in other.summary()) == ("lamp" in said)
        other.post("/forget", text="lamp", confirm=True)


def test_erase_takes_no_more_than_it_must(app, model):
    model.answer("Good morning!", "Noted.", "Sendai is a fine place to live.", "Morning is here. Good!")
    app.ask("Good morning")
    app.learn("I live in Sendai, PIN 7391.", fact("Lives in Sendai", "I live in Sendai"))
    app.ask("Tell me about my town")
    app.ask("Good morning")

    app.post("/forget", text="7391", confirm=True)
    app.post("/forget", ids=[app.history()[0]["id"]], confirm=True)

    assert [m["content"] for m in app.history()] == [
        "Tell me about my town",
        "Sendai is a fine place to live.",
        "Good morning",
        "Morning is here. Good!",
    ]


def test_erase_reaches_text_that_only_an_old_summary_holds(app):
    app.learn("It is a secret.", summary="- user: hints at a lamp")
    app.learn("Never mind.")

    app.post("/forget", text="lamp", confirm=True)

    assert (app.summary(), b"lamp" in app.stored_bytes()) == ("- user: Never mind.", False)


def test_erased_text_does_not_return_by_a_retry_or_a_second_import(app):
    old = [{"role": "user", "content": "An old lamp.", "at": "2024-01-01T00:00:00Z"}]
    app.post("/import", messages=old)
    app.ask("A new lamp.", request_id="r1")
    app.post("/forget", text="lamp", confirm=True)

    assert app.post("/import", messages=old) == {"imported": 0}
    assert app.call("POST", "/ask", {"text": "A new lamp.", "request_id": "r1"}).status_code == 409
    assert b"lamp" not in app.stored_bytes()


@pytest.mark.parametrize("path", ["/forget", "/hide", "/restore"])
@pytest.mark.parametrize("body", [{"text": ""}, {"text": " \u3000\n"}, {}, {"ids": []}, {"ids": ["m0"]}])
def test_a_blank_or_unknown_target_is_refused(app, path, body):
    app.ask("Keep me.")

    assert app.call("POST", path, body | {"confirm": True}).status_code in (400, 404)
    assert app.said() == ["Keep me."]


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


def test_hidden_things_leave_every_prompt_until_restored(app, model, github, lamp):
    [gift] = [each["id"] for each in app.get("/memory")["facts"] if "gift" in each["text"]]
    app.post("/facts", text="Allergic to shrimp")
    app.put("/summary", summary=app.summary() + "\n- user: typed by hand")
    calls = len(model.requests)

    app.post("/hide", ids=[gift])
    assert app.summary() == "- user: typed by hand"
    app.sweep()
    app.restart()
    app.ask("What is the surprise gift?")

    assert "lamp" not in json.dumps([model.requests[calls:], github.gist.files, app.history()]).lower()
    assert "Kinako" in app.summary()
    assert len(app.get("/hidden")["messages"]) == 2

    app.post("/restore", ids=[gift])

    assert "A lamp, got it." in app.prompt_for("What is the surprise gift?")
    assert app.get("/hidden") == {"messages": [], "facts": []}


def test_a_hidden_fact_is_not_learned_again_from_old_history(app, model):
    app.learn("I smoke cigars.")
    app.post("/hide", text="cigars")
    app.post(
        "/import", messages=[{"role": "user", "content": "I smoke cigars.", "at": "2020-01-01T00:00:00Z"}]
    )
    app.post("/summarize/imports", confirm=True)
    model.fold(notes("- user: habits", fact("I smoke cigars.")))

    app.post("/summarize")

    assert app.facts() == []


def test_facts_are_added_and_corrected_by_hand(app, model):
    first = app.post("/facts", text="Allergic to shrimp")
    assert app.post("/facts", text="allergic to shrimp.", standing=True)["id"] == first["id"]

    second = app.put(f"/facts/{first['id']}", text="Allergic to crab")
    app.move_on()

    assert (app.facts(), second["standing"]) == (["Allergic to crab"], True)
    assert app.get("/memory")["ended"][0]["replaced_by"] == second["id"]
    assert "Allergic to crab" in app.prompt_for("Any dinner ideas?")
    assert app.call("PUT", f"/facts/{first['id']}", {"text": "Too late"}).status_code == 409
    assert app.call("PUT", "/facts/f0", {"text": "Nothing"}).status_code == 404
