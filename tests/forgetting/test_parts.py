"""A part of a message is hidden, restored and erased by itself, and the rest of the message stays."""

import json
import shutil

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.harness import fact, material, notes
from tests.standins.model import Calls

PIN, REST = "My PIN is Zq447158x.", "We moved to Sendai. […] Mio is allergic to eggs."
SAID = REST.replace("[…]", PIN)
FACTS = [
    fact("Lives in Sendai", "We moved to Sendai"),
    fact("The PIN is Zq447158x", "My PIN is Zq447158x"),
    fact("Mio is allergic to eggs"),
]


def state(app):
    memory = app.get("/memory")
    return app.history(), memory["facts"], memory["lines"]


def everything_shown(app):
    searches = [app.get("/search", q=words) for words in ("Sendai", "PIN")]
    return json.dumps([state(app), searches, app.get("/conversations"), app.prompt_for("Sendai PIN eggs")])


@pytest.fixture
def told(app, model):
    """Tell of three things in one message, take notes on it, and return the target for one of them."""
    model.answer("Welcome to Sendai! I have Zq447158x as your PIN. No eggs, then.")
    app.learn(SAID, *FACTS, conversation="news")
    return {"parts": [{"id": app.history()[0]["id"], "quote": PIN}]}


def test_a_part_takes_its_fact_and_its_repeats_and_the_rest_is_summarized_again(app, model, forget, told):
    forget(**told)

    assert [m["content"] for m in app.history()] == [REST, "Welcome to Sendai! […] No eggs, then."]
    assert (app.facts(), app.summary()) == (["Lives in Sendai", "Mio is allergic to eggs"], "")
    assert app.get("/search", q="Zq447158x")["results"] == [] and "447158" not in everything_shown(app)
    model.note(notes("- user: moved to Sendai"))
    app.settle()
    app.sweep()
    assert [each["text"] for each in material(model.note_requests[-1])["messages"]] == [REST]
    assert app.summary() == "- user: moved to Sendai"


def test_a_part_that_goes_before_summarizing_is_never_shown_to_the_summarizer(app, model, forget):
    forget(parts=[{"id": app.ask(SAID)["question_id"], "quote": PIN}])
    model.note(notes("- user: news", *FACTS))

    app.post("/summarize")

    assert "447158" not in str(model.note_requests)
    assert app.facts() == ["Lives in Sendai", "Mio is allergic to eggs"]


@pytest.mark.parametrize("summarized_between", [False, True])
def test_undoing_it_is_exact(app, model, told, summarized_between):
    before = state(app)
    id = app.post("/hide", **told)["hide"]
    if summarized_between:
        model.note({"add_lines": [{"text": "- user: moved to Sendai", "sources": [1]}], "facts": []})
        app.post("/summarize")
    calls = len(model.note_requests)

    app.post("/restore", hide=id)
    app.post("/summarize")

    assert (state(app), len(model.note_requests)) == (before, calls)
    assert app.get("/search", q="Zq447158x")["total"] == 2


@pytest.mark.parametrize("way", ["part", "fact", "hidden, then by text", "hidden, then by id"])
def test_an_erased_part_is_in_no_byte_and_the_rest_survives_a_rebuild(app, github, told, way):
    app.link()
    if way == "fact":
        told = {"ids": [app.get("/memory")["facts"][1]["id"]]}
    elif way != "part":
        hidden = app.post("/hide", **told)["parts"]
        told = {"text": "zq447158x"} if "text" in way else {"ids": [hidden[0]["id"]]}

    assert app.post("/forget", confirm=True, **told)["done"]

    assert b"447158x" not in app.stored_bytes().lower() + str(github.gist.revisions).encode()
    before = state(app)
    shutil.rmtree(app.home / "snapshots")
    app.restart()
    assert state(app) == before and "allergic to eggs" in app.said()[0]
    assert [each["quote"] for each in before[1]] == ["We moved to Sendai", "Mio is allergic to eggs"]
    assert app.get("/hidden")["hides"] == []


def test_a_fact_about_the_rest_stays_without_a_quote_that_reaches_into_the_part(app, forget):
    app.learn(SAID, *(each | {"quote": SAID} for each in FACTS), summary="- user: news")

    gone = forget(parts=[{"id": app.history()[0]["id"], "quote": PIN}])

    assert app.facts() == ["Lives in Sendai", "Mio is allergic to eggs"]
    assert "447158" not in everything_shown(app)
    assert (b"447158x" in app.stored_bytes()) == ("hide" in gone)


@pytest.mark.parametrize(
    ("said", "quote", "plan", "left"),
    [
        (
            "My knee hurts. Plan me 12 weeks of running.",
            "My knee hurts.",
            "Week 1: run 3 km. Ice your knee after.\nWeek 12: run 10 km.",
            "Week 1: run 3 km. […]\nWeek 12: run 10 km.",
        ),
        (
            "膝が痛いです。12週間のランニング計画を作って。",
            "膝が痛いです",
            "1週目は3km走ります。膝を冷やしてください。12週目は10kmです。",
            "1週目は3km走ります。[…]12週目は10kmです。",
        ),
    ],
)
def test_a_plan_stays_less_its_sentences_about_the_part(app, talk, forget, said, quote, plan, left):
    forget(parts=[{"id": talk(said, plan), "quote": quote}])

    assert app.history()[1]["content"] == left


@pytest.mark.parametrize(
    ("said", "quote", "left"),
    [
        ("Call 090-1234-9999. The PIN is 1234.", "1234", "Call 090-1234-9999. The PIN is […]."),
        ("The **code** is\n４４７１５８, okay?", "the code is 447158", "[…], okay?"),
        ("It is hunter2!! Yes, Hunter2!! Go.", "hunter2!!", "It is […] Yes, […] Go."),
        (f"Use sk-{'aB3' * 10} for now.", "use [credential]", "[…] for now."),
        ("Ann is planning it.", "ann", "[…] is planning it."),
    ],
)
def test_a_quote_is_found_however_it_was_copied(app, talk, said, quote, left):
    app.post("/hide", parts=[{"id": talk(said), "quote": quote}])

    assert app.said() == [left]


def test_a_quote_or_an_id_that_is_no_part_of_the_message_is_refused(app, talk):
    id = talk("猫が好き。")
    targets = [
        {"parts": [{"id": id, "quote": "犬"}]},
        *({"ids": [f"{id}:{at}"]} for at in ("1-3", "0-99", "3-3")),
    ]

    statuses = [app.call("POST", "/forget", each | {"confirm": True}).status_code for each in targets]

    assert (statuses, app.said()) == ([404] * 4, ["猫が好き。"])


def test_a_part_goes_from_the_wording_that_an_edit_replaced(app, model):
    first = app.ask("I live in Sendia. My PIN is Zq447158x.")["question_id"]
    second = app.ask("I live in Sendai. My PIN is Zq447158x.", replaces=first)["question_id"]

    app.post("/forget", parts=[{"id": second, "quote": PIN}], confirm=True)

    assert b"447158x" not in app.stored_bytes() and "Sendia" in str(app.get("/export"))


@settings(max_examples=8, suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow])
@given(
    quotes=st.lists(st.sampled_from(["猫", "猫 is Kinako", "Kinako. I", "I like 茶"]), max_size=3),
    data=st.data(),
)
def test_overlapping_parts_each_hold_until_their_own_undo(app, quotes, data):
    said = "My 猫 is Kinako. I like 茶 a lot."
    id = (app.history() or [{"id": app.ask(said)["question_id"]}])[0]["id"]
    hides = {app.post("/hide", parts=[{"id": id, "quote": quote}])["hide"]: quote for quote in quotes}
    hides.pop(None, None)

    for hide in data.draw(st.permutations(list(hides))):
        assert not any(word in app.said()[0] for quote in hides.values() for word in quote.split())
        app.post("/restore", hide=hide)
        del hides[hide]

    assert app.said() == [said]


def test_an_export_keeps_a_hidden_part_hidden_and_restorable_and_lacks_an_erased_one(app, told):
    id = told["parts"][0]["id"]
    app.post("/forget", parts=[{"id": id, "quote": "Sendai"}], confirm=True)
    before = app.said()
    hide = app.post("/hide", **told)["hide"]
    other, exported = app.user("other"), app.get("/export")

    other.post("/import", **exported)

    assert "Sendai" not in str(exported)
    assert other.said() == app.said() and "447158" not in str(state(other))
    other.post("/restore", hide=hide)
    assert other.said() == before and "The PIN is Zq447158x" in other.facts()


def test_erasing_a_message_reaches_the_request_that_hid_a_part_of_it(app, model):
    id = app.ask(SAID, conversation="news")["question_id"]
    model.answer(Calls(("hide", {"parts": [{"id": id, "quote": PIN}]})), "Done.")
    app.ask("Forget Zq447158x.", conversation="other")

    app.post("/forget", ids=[id], confirm=True)

    assert b"447158x" not in app.stored_bytes() and app.get("/hidden")["hides"] == []


def test_a_fact_that_was_corrected_by_hand_stays_without_the_wording_of_the_part(app, forget):
    app.learn("I drive a Subaru. I have a cat.", fact("Drives a Subaru", "I drive a Subaru"))
    id = app.put(f"/facts/{app.get('/memory')['facts'][0]['id']}", text="Drives a Toyota")["id"]

    gone = forget(parts=[{"id": app.history()[0]["id"], "quote": "I drive a Subaru"}])

    assert id in [each["id"] for each in gone["maybe"]]
    assert (b"subaru" in app.stored_bytes().lower()) == ("hide" in gone)
    for _ in ("as it is", "rebuilt"):
        assert [each["text"] for each in app.get(f"/facts/{id}")["versions"]] == ["Drives a Toyota"]
        shutil.rmtree(app.home / "snapshots", ignore_errors=True)
        app.restart()
