"""Secrets stay out of the Gist, and its owner is told when one is in its history."""

import re

import pytest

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
from tests.harness import fact
from tests.standins.github import FACTS, SUMMARY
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


def test_a_line_that_tells_a_secret_in_other_words_is_withheld_too(app, github, linked):
    said = "The wifi password is bluefalcon."
    app.learn(said, fact(said, secret=True), summary="- user: logs in at home with bluefalcon\n- user: skis")
    app.sync()

    assert "bluefalcon" not in everything_at(github) and "skis" in github.gist.files[SUMMARY]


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
