"""Adding, correcting and marking facts by hand."""

from unittest.mock import ANY

import pytest

from tests.harness import fact, material, notes
from tests.notes.scripting import KEY, adding, line, replacing, summarize
from tests.standins.model import Calls


def only_fact(app):
    [only] = app.get("/memory")["facts"]
    return only


def test_a_correction_keeps_the_id_the_dates_and_the_marks(app):
    app.learn(
        "Away in Olso until the 12th.", fact("Away in Olso", until="2099-01-12", standing=True, secret=True)
    )
    before = only_fact(app)
    app.wait(days=3)

    after = app.put(f"/facts/{before['id']}", text="Away in Oslo")

    assert after == before | {"text": "Away in Oslo", "sources": ANY, "version": ANY} == only_fact(app)
    versions = app.get(f"/facts/{before['id']}")["versions"]
    assert [each["text"] for each in versions] == ["Away in Olso", "Away in Oslo"]
    assert versions[0]["at"] == before["at"] < versions[1]["at"]


def test_the_summarizer_is_shown_a_correction_that_a_line_of_its_own_may_contradict(app, model):
    app.learn("I live in Kyoto", summary="- user: lives in Kyoto")
    app.put(f"/facts/{only_fact(app)['id']}", text="I live in Kobe")
    app.put(f"/facts/{app.post('/facts', text='I sky')['id']}", text="I ski")

    assert summarize(app, adding(line("- user: lives in Kobe", 1, replaces=[1]))) == ["- user: lives in Kobe"]
    [shown] = material(model.note_requests[1])["messages"]
    assert (shown["text"], shown["correction"]) == ("I live in Kobe", True)


def test_an_earlier_wording_leaves_recall_and_an_erase_takes_every_version(app):
    id = app.post("/facts", text="My doctor is Dr Quillon")["id"]
    app.put(f"/facts/{id}", text="My doctor is Dr Varnok")
    app.put(f"/facts/{id}", standing=True)
    assert "Quillon" not in app.prompt_for("Who is my doctor?")

    app.post("/forget", ids=[id], confirm=True)

    assert not any(name in app.stored_bytes().lower() for name in (b"quillon", b"varnok"))


def test_marking_an_imported_fact_ends_its_review_and_can_make_it_an_instruction(app):
    app.post("/import", facts=[{"text": "Use metric units", "at": "2025-01-01T00:00:00Z"}])
    imported = only_fact(app)

    marked = app.put(f"/facts/{imported['id']}", instruction=True)

    assert [(each["review"], each["instruction"]) for each in (imported, marked)] == [
        (True, False),
        (False, True),
    ]
    assert "Use metric units" in app.prompt_for("Hello")


def test_adding_a_known_fact_only_marks_it(app):
    first = app.post("/facts", text="I ski.")

    assert (
        app.post("/facts", text="i ski", secret=True)
        == first | {"secret": True, "version": ANY}
        == only_fact(app)
    )


@pytest.mark.parametrize("marks", [{}, {"secret": False, "standing": False, "instruction": False}])
def test_adding_a_known_fact_clears_no_mark(app, marks):
    first = app.post("/facts", text="My PIN is 4821", secret=True, standing=True)

    assert app.post("/facts", text="My PIN is 4821", **marks) == first == only_fact(app)


def test_a_change_from_a_stale_tab_is_a_conflict_and_a_repeated_one_is_not(app):
    tab = app.post("/facts", text="I drive a Subaru")
    path, base = f"/facts/{tab['id']}", tab["version"]
    app.post("/summarize")  # judging it changes nothing that the tab shows
    first = app.put(path, text="I drive a Toyota", base=base)

    for change in ({"text": "I drive a Honda"}, {"text": "I drive a Subaru", "standing": True}):
        second = app.call("PUT", path, change | {"base": base})
        assert (second.status_code, second.json()["error"]["reason"]) == (409, "fact_changed")

    assert app.put(path, text="I drive a Toyota", base=base) == first == only_fact(app)
    assert app.put(path, standing=True, base=first["version"])["text"] == "I drive a Toyota"


def test_a_correction_drops_the_models_lines_from_its_message_at_once_and_no_others(app):
    app.learn("I drive a Subaru.", summary="- user: has an Outback")
    id = only_fact(app)["id"]
    app.learn("My aunt sells Subarus.")
    app.put("/summary", summary=f"{app.summary()}\nSubaru dealer: Ito")

    app.put(f"/facts/{id}", text="I drive a Toyota.")

    assert app.summary() == "- user: My aunt sells Subarus.\nSubaru dealer: Ito"


def test_a_correction_in_a_chat_takes_the_models_line_until_it_is_undone(app, model):
    app.learn("I drive a Subaru.")
    before, said = app.summary(), "No, I drive a Toyota."
    model.answer(Calls(("remember", {"text": said, "quote": said, "replaces": only_fact(app)["id"]})))
    [receipt] = app.ask(said)["receipts"]
    assert app.summary() == ""

    app.post("/undo", receipt=receipt["id"])

    assert (app.summary(), app.facts()) == (before, ["I drive a Subaru."])


def test_a_remembered_fact_that_is_corrected_before_its_message_is_summarized_stays_corrected(app, model):
    model.answer(Calls(("remember", {"text": "Drives a Subaru", "quote": "I drive a Subaru"})))
    app.ask("Remember that I drive a Subaru. I ski, too.")
    app.put(f"/facts/{only_fact(app)['id']}", text="Drives a Toyota")

    summarize(app, notes("", fact("Has a Subaru", "I drive a Subaru", replaces=[1]), fact("I ski")))

    assert sorted(app.facts()) == ["Drives a Toyota", "I ski"]


def test_a_second_key_is_not_taken_for_the_first_though_both_are_masked_alike(app):
    texts = [f"My key is {KEY}{n}" for n in range(3)]
    app.post("/facts", text=texts[0])
    app.put(f"/facts/{app.post('/facts', text=texts[1])['id']}", text=texts[2])

    assert app.said() == [texts[0], texts[2]]


def test_marking_a_fact_while_its_replacement_is_hidden_does_not_spoil_the_restore(app):
    app.learn("I live in Osaka")
    app.ask("I live in Paris")
    summarize(app, replacing("I live in Osaka", "I live in Paris"))
    hide = app.post("/hide", text="Paris")["hide"]
    app.put(f"/facts/{only_fact(app)['id']}", standing=True)

    app.post("/restore", hide=hide)

    assert app.facts() == ["I live in Paris"]


def test_a_bad_edit_is_refused_with_its_reason(app):
    app.learn("I live in Osaka")
    ended = only_fact(app)["id"]
    app.ask("I live in Paris")
    summarize(app, replacing("I live in Osaka", "I live in Paris"))
    hidden = app.post("/facts", text="I ski.")["id"]
    app.post("/hide", ids=[hidden])

    for method, path, body, reason in [
        ("POST", "/facts", {"standing": True}, "missing"),
        ("PUT", f"/facts/{only_fact(app)['id']}", {"text": "  "}, "missing"),
        ("PUT", f"/facts/{ended}", {"text": "I live in Kobe"}, "fact_ended"),
        ("PUT", f"/facts/{hidden}", {"secret": True}, "no_fact"),
        ("GET", f"/facts/{hidden}", None, "no_fact"),
    ]:
        assert app.call(method, path, body).json()["error"]["reason"] == reason


@pytest.mark.parametrize(("query", "found"), [("dentist tuesday", 0), ("cafe", 1), ("らーめん", 2)])
def test_facts_are_filtered_as_search_finds_them(app, query, found):
    texts = ["On Tuesdays I see my dentist", "Works at a café", "ラーメンが好き"]
    for text in texts:
        app.post("/facts", text=text)

    assert app.facts(q=query) == [texts[found]]
