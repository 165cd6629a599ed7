"""Editing the summary by hand, from tabs that may be out of date."""

import random
from dataclasses import replace

import pytest

from omoide.forgetting.hiding import hide
from omoide.forgetting.naming import Target
from omoide.journal.operations import Wipe
from omoide.memory.commits import commit
from omoide.memory.opening import IndexCache
from tests.notes.scripting import (
    adding,
    line,
    summarize,
)


def save(app, tab, summary):
    return app.call("PUT", "/summary", {"summary": summary, "base": tab["version"]})


def test_equal_lines_in_different_places_are_different_lines(app):
    lines = app.put("/summary", summary="Mum:\n- allergic to nuts\nDad:\n- allergic to nuts")["lines"]
    assert len(lines) == 4

    assert app.put("/summary", summary="Mum:\nDad:\n- allergic to nuts")["lines"] == [lines[0], *lines[2:]]


def test_two_tabs_each_add_a_line_and_the_models_changes_stay(app):
    app.learn("I ski.", summary="- user: skis\n- user: swims")
    tab = app.get("/memory")
    app.ask("No more swimming.")
    summarize(app, adding(line("- user: rests", 1), drop=[2]))

    save(app, tab, tab["summary"] + "\nFirst tab")
    saved = save(app, tab, "Second tab\n" + tab["summary"]).json()

    assert saved["summary"] == "Second tab\n- user: skis\n- user: rests\nFirst tab"
    assert saved["version"] == app.get("/memory")["version"]


@pytest.mark.parametrize("route", ["/forget", "/hide"])
def test_a_stale_tab_brings_back_nothing_forgotten_as_it_was_or_reworded(app, route):
    tab = app.put("/summary", summary="Sees Dr Quillon\nSkis")
    app.post(route, text="Quillon", confirm=True)
    app.restart()

    reworded = save(app, tab, "Sees Dr Quillon weekly\nSkis")
    added = save(app, tab, tab["summary"] + "\nSwims")

    assert (reworded.status_code, reworded.json()["error"]["reason"]) == (409, "summary_changed")
    assert (added.json()["summary"], app.said()) == ("Skis\nSwims", ["Skis", "Swims"])
    assert route == "/hide" or b"Quillon" not in app.stored_bytes()


def test_a_save_that_is_sent_again_adds_its_lines_once(app):
    tab = app.put("/summary", summary="Mum:\n- skis\nDad:")
    edited = "Mum:\n- skis daily\nDad:\n- nuts\n- nuts"
    first = save(app, tab, edited).json()

    assert save(app, tab, edited).json() == first and first["summary"] == edited
    assert app.said() == ["Mum:", "Dad:", "skis daily", "nuts", "nuts"]


def test_two_tabs_may_add_the_same_line_in_different_places(app):
    tab = app.put("/summary", summary="Mum:\nDad:")
    save(app, tab, "Mum:\n- nuts\nDad:")

    assert save(app, tab, "Mum:\nDad:\n- nuts").json()["summary"] == "Mum:\n- nuts\nDad:\n- nuts"


@pytest.mark.parametrize("edited", ["Ann\nVarnok\nBob", "Ann\nBob\nMy doctor is now Dr Quillon's son"])
def test_the_old_wording_of_a_typed_line_is_not_recalled(app, edited):
    app.put("/summary", summary="Ann\nMy doctor is Dr Quillon\nBob")

    app.put("/summary", summary=edited)

    assert "is Dr Quillon" not in app.prompt_for("Who is my doctor?") + str(app.said())


def test_a_typed_line_that_is_only_deleted_can_still_be_found(app):
    app.put("/summary", summary="Ann\nMy doctor is Dr Quillon\nBob")

    app.put("/summary", summary="Ann\nBob\nLikes tea")

    assert app.get("/search", q="Quillon")["total"] == 1


def test_a_stale_tab_does_not_undo_a_reordering(app):
    tab = app.put("/summary", summary="One\nTwo\nThree")
    save(app, tab, "Two\nOne\nThree")

    assert save(app, tab, "One\nTwo\nThree\nFour").json()["summary"] == "Two\nOne\nThree\nFour"


def test_a_reworded_line_keeps_its_secret_mark_and_its_sources_and_another_does_not(app):
    app.learn("The bank PIN is 4821.", summary="- user: bank PIN 4821")
    [old] = app.get("/memory")["lines"]
    assert app.put(f"/lines/{old['id']}", secret=True) == old | {"secret": True}

    lines = app.put("/summary", summary="- user: old bank PIN 4821\n- user: skis")["lines"]

    assert [(each["author"], each["secret"]) for each in lines] == [("person", True), ("person", False)]
    app.post("/hide", ids=[app.history()[0]["id"]])
    assert app.summary() == "- user: skis"


def test_any_run_of_edits_leaves_the_summary_as_typed(app):
    chance = random.Random(1)
    for _ in range(40):
        summary = "\n".join(chance.choices(["a", "b", "- b", "c:", "# d", "e"], k=chance.randint(1, 8)))
        assert app.put("/summary", summary=summary)["summary"] == summary


def test_a_summary_of_many_short_lines_is_stored_whole(app):
    summary = "\n".join(f"Item {n}" for n in range(2500))

    assert app.put("/summary", summary=summary)["summary"] == summary


def test_only_a_client_that_read_this_summary_can_empty_it(app):
    app.put("/personas/tutor", prompt="A tutor.")
    tab = app.put("/summary", summary="Skis")
    for other in ({"version": ""}, {"version": "junk"}, app.get("/memory", persona="tutor")):
        assert save(app, other, "").status_code == 400

    assert save(app, tab, "").json()["summary"] == ""


def test_a_hide_that_comes_just_before_an_edit_of_its_line_is_stored_is_a_conflict(app, monkeypatch):
    app.learn("I am coeliac.", summary="- user: is coeliac")
    services = app.laptop.services

    def hide_first(memory, entry):
        monkeypatch.undo()
        hide(memory, Target("coeliac"), replace(services, indexes=IndexCache()))
        services.journal.append(memory, entry)

    body = {"summary": "- user: is coeliac, mildly", "base": app.get("/memory")["version"]}
    monkeypatch.setattr(services.journal, "append", hide_first)

    assert (app.call("PUT", "/summary", body).status_code, app.summary()) == (409, "")


def test_a_wipe_just_after_an_edit_is_stored_leaves_nothing_of_it(app, monkeypatch):
    services = app.laptop.services

    def wipe(_name, memory, _number):
        monkeypatch.undo()
        commit(memory, lambda _: [Wipe()], services)

    monkeypatch.setattr(services.events, "publish", wipe)

    assert app.put("/summary", summary="I am coeliac.")["summary"] == ""


def test_an_old_tabs_edit_of_a_secret_line_is_secret_though_that_line_has_gone(app):
    [line] = app.put("/summary", summary="The safe word is marmot.")["lines"]
    app.put(f"/lines/{line['id']}", secret=True)
    tab = app.get("/memory")
    app.put("/summary", summary="Likes hills.")

    saved = app.put("/summary", summary="The safe word is marmot, still.", base=tab["version"])

    assert [each["text"] for each in saved["lines"] if each["secret"]] == ["The safe word is marmot, still."]
