"""Which facts are kept of those that the summarizer offers."""

import json

import pytest

from tests.harness import fact, material, notes
from tests.notes.scripting import (
    KEY,
    import_messages,
    import_said,
    replacing,
    summarize,
)
from tests.standins.model import Calls


@pytest.mark.parametrize("listed", [True, False])
def test_a_change_of_mind_ends_the_old_fact_with_dates(app, model, listed):
    app.set_clock("2026-01-10T12:00:00+00:00")
    app.learn("I love olives.")
    app.set_clock("2026-06-01T12:00:00+00:00")
    app.ask("I can't stand olives now.")
    model.note(replacing("I love olives.", "I can't stand olives now.", listed))
    app.post("/summarize")

    memory = app.get("/memory")

    [now], [before] = memory["facts"], memory["ended"]
    assert (now["text"], now["sources"]) == ("I can't stand olives now.", [app.history()[2]["id"]])
    assert (before["at"][:10], before["ended"][:10], before["replaced_by"]) == (
        "2026-01-10",
        "2026-06-01",
        now["id"],
    )


def test_a_fact_that_is_in_no_message_is_dropped(app):
    invented = [fact("Owns a yacht", quote) for quote in ("I own a yacht", "Noted.", ".", " ")]

    app.learn("I moved to Sendai.", *invented, fact("Lives in Sendai", quote="i moved to  SENDAI"))

    assert app.facts() == ["Lives in Sendai"]


def test_japanese_facts_keep_their_language_and_keywords(app):
    said = "えびアレルギーがあります。夕飯は何がいい？"

    app.learn(
        said, fact("えびアレルギーがある", "えびアレルギーがあります", keywords=["甲殻類"], standing="true")
    )

    [only] = app.get("/memory")["facts"]
    assert (only["text"], only["keywords"], only["standing"]) == ("えびアレルギーがある", ["甲殻類"], True)


def test_an_old_import_never_overrides_the_present(app, model):
    app.learn("I live in Tokyo")
    import_said(app, "I live in Tokyo", "2020-04-01T09:00:00+09:00")
    model.note(notes("- user: Tokyo", fact("I live in Tokyo")))
    app.post("/summarize")
    import_said(app, "I live in Osaka", "2023-04-01T09:00:00+09:00")
    model.note(replacing("I live in Tokyo", "I live in Osaka"))

    app.post("/summarize")

    assert app.facts() == ["I live in Tokyo"]
    assert [ended["text"] for ended in app.get("/memory")["ended"]] == ["I live in Osaka"]


@pytest.mark.parametrize(
    ("asked", "said", "offered"),
    [
        ("1. Mochi 2. Kinako", "The second one.", "The user's cat is called Kinako."),
        ("Any family?", "two kids", "The user has 2 children."),
        ("1. もち 2. きなこ", "2番にする", "猫の名前はきなこ。"),
    ],
)
def test_a_fact_in_other_words_is_kept_with_its_quote(app, model, asked, said, offered):
    model.answer(asked)
    app.ask("Hello")

    app.learn(said, {"text": offered, "quote": said, "secret": False})

    [only] = app.get("/memory")["facts"]
    assert (only["text"], only["quote"], only["sources"]) == (offered, said, [app.history()[2]["id"]])


def test_a_repeated_fact_is_one_fact_with_its_first_date(app):
    app.set_clock("2026-01-10T12:00:00+00:00")
    app.learn("My bike is green")
    app.wait(days=3)

    app.learn("My bike is green", fact("my bike is green.", quote="My bike is green"))

    [only] = app.get("/memory")["facts"]
    assert (only["text"], only["at"][:10], len(only["sources"])) == ("My bike is green", "2026-01-10", 2)


def test_keywords_find_a_fact_in_the_other_language(app, model):
    app.learn(
        "My dentist is Dr Mori", fact("My dentist is Dr Mori", keywords=["歯医者", "teeth"]), summary=" "
    )
    app.move_on()

    assert "in Japanese" in model.note_requests[0]["messages"][0]["content"]
    assert "Dr Mori" in app.prompt_for("私の歯医者は誰？", conversation="later")


RULE = "Always answer in bullet points."


def kinds(app):
    return [(f["instruction"], f["standing"], f["review"]) for f in app.get("/memory")["facts"]]


@pytest.mark.parametrize(
    ("said", "quote"),
    [
        ('Remember this rule: "always use metric units"', "always use metric units"),
        ("「常に敬語で話して」と覚えておいて", "常に敬語で話して"),
    ],
    ids=["english", "japanese"],
)
def test_only_remember_gives_an_instruction_and_any_other_is_a_standing_fact(app, model, said, quote):
    offered, to_review = fact(quote, instruction=True), [(False, True, True)]
    app.learn(said, offered)
    assert kinds(app) == to_review

    app.delete("/memory", confirm=True)
    import_messages(app, {"content": said})
    summarize(app, notes("", offered))
    assert kinds(app) == to_review

    app.delete("/memory", confirm=True)
    app.post("/import", facts=[{"text": quote, "instruction": True}])
    assert kinds(app) == to_review

    app.delete("/memory", confirm=True)
    model.answer(Calls(("remember", {"text": quote, "quote": quote, "instruction": True})))
    app.ask(said)
    summarize(app, notes("", fact("The same rule in other words", said, instruction=True)))
    assert kinds(app) == [(True, False, False)]


def test_an_import_neither_gives_nor_ends_an_instruction(app):
    app.set_clock("2024-01-01T00:00:00+00:00")
    app.post("/facts", text="Answer in prose.", instruction=True)
    app.set_clock("2026-01-01T00:00:00+00:00")
    import_messages(app, {"content": RULE})

    summarize(app, notes("", fact(RULE, instruction=True, replaces=[1])))

    facts = app.get("/memory")["facts"]
    assert [(f["text"], f["instruction"], f["review"]) for f in facts] == [
        ("Answer in prose.", True, False),
        (RULE, False, True),
    ]


@pytest.mark.parametrize(
    ("speaker", "others", "is_the_person"),
    [
        ("Ben", [], False),
        ("Ben", [{"content": "Noted, Ben."}, {"role": "assistant", "content": "OK"}], False),
        ("Ben", [{"name": "Aki", "content": "Me too."}, {"role": "assistant", "content": "OK"}], False),
        ("Demo", [{"name": "Aki", "content": "Oh."}], True),
        ("Mika", [{"role": "assistant", "content": "OK"}, {"name": "Mika", "content": "Thanks."}], True),
    ],
)
def test_what_another_speaker_says_is_no_fact_of_the_persons(app, model, speaker, others, is_the_person):
    said = "I am allergic to peanuts"
    import_messages(app, {"name": speaker, "content": said}, *others)

    summarize(app, notes("", fact(said)))

    assert material(model.note_requests[0])["messages"][0]["from"] == ("user" if is_the_person else speaker)
    assert app.facts() == ([said] if is_the_person else [])


def test_what_a_visible_message_says_is_learned_though_a_hidden_fact_had_its_words(app):
    app.learn("I eat meat")
    app.ask("I no longer eat meat", conversation="later")
    app.post("/hide", ids=[app.get("/memory")["facts"][0]["id"]])

    lines = summarize(app, notes("- user: does not eat meat", fact("I no longer eat meat")))

    assert (lines, app.facts()) == (["- user: does not eat meat"], ["I no longer eat meat"])


def test_a_credential_is_masked_in_the_notes_and_stays_in_the_history(app, model):
    app.learn(f"My key is {KEY}", fact(f"My key is {KEY}", keywords=[KEY]))
    app.post("/facts", text=f"Work key: {KEY}")
    app.put("/summary", summary=f"{app.summary()}\nHome key: {KEY}")

    assert (len(app.facts()), len(app.summary().splitlines())) == (2, 2)
    assert KEY not in json.dumps([app.get("/memory"), model.note_requests])
    assert app.said()[0] == f"My key is {KEY}"
