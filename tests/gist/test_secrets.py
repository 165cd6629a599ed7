"""Secrets stay out of the Gist, and its owner is told when one is in its history."""

import re

import pytest

from omoide.base.text import digest
from tests.gist.editing import (
    CAT,
    TEA,
    TOWN,
    append,
    assert_in_step,
    everything_at,
    line_with,
    untagged,
    without,
)
from tests.harness import fact, material, notes
from tests.notes.scripting import replacing, summarize
from tests.standins.github import FACTS, SUMMARY
from tests.standins.model import Calls, Failure
from tests.standins.server import Response

PIN, KEY = "My bank PIN is 4821.", "sk-proj-" + "Ab3" * 12


@pytest.fixture
def with_pin(app, linked):
    app.learn(PIN, fact(PIN, secret=True), summary="- user: bank PIN is 4821")
    app.sync()


def test_a_secret_and_the_line_that_repeats_it_show_only_as_placeholders(app, github, with_pin):
    app.post("/facts", text=f"My key is {KEY}")
    app.post("/compact")

    assert (app.sync()["state"], app.sync()["exposed"]) == ("synced", False)
    assert "4821" not in re.sub("<!--.*?-->|'[0-9a-f]{40}'", "", everything_at(github))
    assert KEY not in everything_at(github)
    assert [text.count("(secret)") for text in github.gist.files.values()] == [1, 1]
    assert "4821" in app.prompt_for("What is my bank PIN?")


def test_a_line_drawn_from_a_secrets_message_is_secret_and_a_note_that_shares_its_words_is_not(app, github):
    said = "The wifi password is falcon2024."
    app.learn(said, fact(said, secret=True), summary="- user: logs in with FALCON twenty-four")
    app.learn("I saw a falcon2024 sticker by the wifi password sign.")
    app.link()

    assert "FALCON" not in everything_at(github)
    assert all("sticker" in text for text in github.gist.files.values())
    drawn, other = app.get("/memory")["lines"]
    assert (drawn["secret"], other["secret"]) == (True, False)
    refused = app.call("PUT", f"/lines/{drawn['id']}", {"secret": False})
    assert (refused.status_code, refused.json()["error"]["reason"]) == (409, "secret_source")


def remember(app, said, **fields):
    app.model.answer(Calls(("remember", {"text": said, "quote": said, **fields})), "Done.")
    return app.ask(said)


def find_pins(request):
    """Reply as a summarizer that notes nothing, and as a judge that knows a PIN."""
    shown = material(request)
    return notes("") | {
        f"secret_{name}": [each["number"] for each in shown[part] if "PIN" in each["text"]]
        for name, part in (("facts", "facts"), ("lines", "summary"))
    }


def import_export_of(app, text):
    exported = {"id": "f" + digest(text, length=10), "text": text, "at": "2025-01-01T00:00:00Z"}
    app.post("/import", format=1, facts=[exported])


@pytest.mark.parametrize(
    "add",
    [
        lambda app, text: app.post("/facts", text=text),
        lambda app, text: app.put(f"/facts/{app.post('/facts', text='x', secret=False)['id']}", text=text),
        lambda app, text: app.put("/summary", summary=f"{app.summary()}\n{text}"),
        lambda app, text: app.post("/import", summary=text),
        lambda app, text: app.post("/import", facts=[{"text": text}]),
        import_export_of,
        remember,
        lambda app, text: remember(app, text, secret=False),
    ],
    ids=["fact", "correction", "line", "text", "saved memory", "export", "remember", "remember, not secret"],
)
def test_a_note_reaches_the_gist_only_once_the_next_summarizing_has_judged_it(
    app, model, github, linked, add
):
    model.default_notes = find_pins
    add(app, PIN)
    add(app, TEA)
    app.settle()
    app.sync()
    assert "barley" not in everything_at(github)

    app.sweep()

    assert "barley" in str(github.gist.files) and "PIN" not in everything_at(github)
    assert app.sync()["exposed"] is False
    calls = len(model.requests)
    app.sweep()
    assert len(model.requests) == calls


def test_a_line_waits_with_the_fact_from_its_message(app, model, github, linked):
    remember(app, PIN)
    model.note(notes("- user: gave their digits, 4821"), Failure(401, "invalid_api_key"))
    app.call("POST", "/summarize")

    app.sync()

    assert "digits" in app.summary() and "digits" not in everything_at(github)


def test_a_note_that_the_provider_refuses_to_judge_is_secret_and_holds_up_no_other(app, model, linked):
    model.default_notes = lambda body: Failure(400, "invalid_prompt") if "Poison" in str(body) else notes("")
    for text in ("I ski.", "Poison pill.", TEA):
        app.post("/facts", text=text)

    app.post("/summarize")

    assert [each["secret"] for each in app.get("/memory")["facts"][2:]] == [False, True, False]


def test_what_is_typed_in_the_gist_stays_there(app, github, linked):
    github.save({FACTS: github.gist.files[FACTS].replace("Sendai", "Kobe") + TEA})
    append(github, SUMMARY, "Skis.")

    app.sync()

    assert all(word in str(github.gist.files) for word in ("Kobe", "barley", "Skis"))


def test_text_typed_over_a_placeholder_overwrites_nothing_though_that_has_been_judged(app, github, linked):
    app.post("/facts", text=TEA)
    app.sync()
    tab = github.gist.files[FACTS]
    app.sweep()

    github.save({FACTS: tab.replace("(secret)", "I ski.")})
    app.sync()

    assert app.facts() == [CAT, TOWN, TEA, "I ski."]


def test_a_fact_that_replaces_a_secret_one_is_secret(app, github, with_pin):
    remember(app, "Make that 9930 now.", replaces=app.get("/memory")["facts"][-1]["id"])
    app.sweep()
    app.ask("Make that 7157 now.")
    summarize(app, replacing("Make that 9930 now.", "Make that 7157 now."))
    app.sync()

    memory = app.get("/memory")
    assert [each["secret"] for each in [memory["facts"][-1], *memory["ended"]]] == [True] * 3
    assert " now" not in everything_at(github)


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: text + "Skis.",
        lambda text: text.replace("(secret)", "(secret) for the bank"),
        lambda text: text.replace("(secret)", "something else"),
        lambda text: text.replace(" secret -->", " -->"),
        lambda text: text + line_with(text, "(secret)").replace("(secret)", "(secret) again"),
        untagged,
        lambda text: text.split("\n", 1)[1],
    ],
    ids=["kept", "added to", "overwritten", "unmarked", "copied", "untagged", "headerless"],
)
def test_no_edit_of_a_placeholder_loses_or_shows_the_secret(app, github, with_pin, edit):
    github.save({name: edit(text) for name, text in github.gist.files.items()})

    assert app.sync()["state"] == "synced"
    assert PIN in app.facts() and "PIN is 4821" in app.summary()
    assert "(secret)" not in str([app.facts(), app.summary()]) and "PIN" not in everything_at(github)


def test_a_line_typed_above_a_placeholder_is_a_line_of_its_own(app, github, with_pin):
    github.save({SUMMARY: github.gist.files[SUMMARY].replace("(secret)", "- skis\n(secret)")})

    app.sync()

    assert app.summary().splitlines()[2:] == ["- skis", "- user: bank PIN is 4821"]


@pytest.mark.parametrize("name", [FACTS, SUMMARY])
def test_deleting_a_placeholder_can_be_undone(app, github, with_pin, name):
    before = app.facts(), app.summary()
    github.save({name: without(github.gist.files[name], "(secret)")})
    app.sync()
    assert "4821" not in app.summary()

    app.post("/restore", hide=app.get("/hidden")["hides"][0]["id"])

    assert (app.facts(), app.summary()) == before


def mark_in_the_gist(name, word):
    def mark(app, github):
        line = line_with(github.gist.files[name], word)
        github.save({name: github.gist.files[name].replace(line, line.replace(" -->", " secret -->"))})

    return mark


@pytest.mark.parametrize(
    ("expose", "words"),
    [
        (lambda app, _: app.put(f"/facts/{app.get('/memory')['facts'][0]['id']}", secret=True), "Kinako"),
        (lambda app, _: app.put(f"/lines/{app.get('/memory')['lines'][1]['id']}", secret=True), "up north"),
        (lambda app, _: app.post("/hide", text="Kinako"), "Kinako"),
        (lambda _, github: append(github, FACTS, f"My key is {KEY}"), KEY),
        (lambda _, github: append(github, FACTS, "Safe: left, right <!-- secret -->"), "left, right"),
        (mark_in_the_gist(FACTS, "Kinako"), "Kinako"),
        (mark_in_the_gist(SUMMARY, "up north"), "up north"),
    ],
    ids=["fact", "line", "hidden", "typed key", "typed secret", "fact's tag", "line's tag"],
)
def test_what_is_in_the_history_is_reported_until_the_gist_is_replaced(app, github, linked, expose, words):
    github.save({"shopping.txt": "eggs"})
    expose(app, github)
    old = app.sync()
    assert words not in str(github.gist.files)
    assert (old["exposed"], app.sync()["exposed"], app.get("/memory")["gist"]["exposed"]) == (
        True,
        True,
        True,
    )

    new = app.post("/gist/replace")["gist"]

    assert (new["state"], new["exposed"], new["url"] != old["url"]) == ("synced", False, True)
    assert words not in everything_at(github) and github.gist.files["shopping.txt"] == "eggs"


def test_a_line_that_was_typed_and_deleted_between_two_syncs_is_reported(app, github, linked):
    base = github.gist.files
    append(github, FACTS, TEA)
    github.save(base)

    assert (app.sync()["exposed"], app.facts()) == (True, [CAT, TOWN])


def test_what_was_hidden_before_it_was_written_or_has_been_restored_is_not_reported(app, github, linked):
    app.post("/hide", ids=[app.post("/facts", text=TEA)["id"]])
    app.post("/restore", hide=app.post("/hide", text="Kinako")["hide"])

    assert app.sync()["exposed"] is False


def test_a_replacement_that_github_fails_is_finished_by_the_sweep(app, github, linked):
    old, github.before = github.gist, lambda request: Response(500)
    assert app.post("/gist/replace")["gist"]["code"] == "github_unavailable"
    github.before = lambda request: None

    app.sweep()

    assert github.gist is not old
    assert_in_step(app, github)


def test_there_is_nothing_to_replace_without_a_link(app):
    assert app.call("POST", "/gist/replace").json()["error"]["reason"] == "unlinked"


def test_a_line_stays_secret_when_only_the_fact_that_made_it_so_is_erased(app, github, linked):
    app.learn("The word is plover.", fact("Vault password: plover", "The word is plover", secret=True))

    app.post("/forget", text="vault", confirm=True)
    app.sweep()
    app.sync()

    assert "plover" in app.summary() and "plover" not in everything_at(github)


def test_the_summarizer_does_not_publish_a_remembered_secret_in_other_words(app, model, github, linked):
    secret = {"text": "Vault: plover", "quote": "The word is plover", "secret": True}
    model.answer(Calls(("remember", secret)), "Saved.")

    app.learn("The word is plover. I row.", fact("The code is plover", "word is plover"), fact("I row"))
    app.sync()

    assert "The code is plover" in app.facts()
    assert "plover" not in everything_at(github) and "I row" in github.gist.files[FACTS]


@pytest.mark.parametrize(
    ("secret", "question", "word"),
    [
        ("The bank PIN is 482193.", "Which bank PIN?", "482193"),
        ("合言葉はマジパン。", "合言葉は？", "マジパン"),
    ],
)
def test_a_line_about_an_answer_that_told_a_secret_is_secret(
    app, model, github, linked, secret, question, word
):
    app.post("/facts", text=secret, secret=True, standing=True)
    model.answer(word)
    app.ask(question)
    model.note(notes(f"- assistant: {word}\n- user: {question}"))

    app.post("/summarize")
    app.sync()

    assert word not in everything_at(github)
    assert [line["secret"] for line in app.get("/memory")["lines"][-2:]] == [True, False]
