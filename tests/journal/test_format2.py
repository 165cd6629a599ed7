"""What a release of format 2 stored opens whole, through both journals."""

import re

import pytest

from tests.journal import format2
from tests.journal.released import assert_holds_all_of
from tests.standins.github import FACTS, SUMMARY

CURRENT = [
    "Prefers green tea to coffee.",
    "The user is allergic to shrimp.",
    "The user's shed code is 5528.",
    "The user lives in Sendai.",
    "Always answer in metric units.",
    "The user swims on Tuesdays.",
    "My bike is a Brompton.",
]
HIDDEN = ["I owe Tom for lunch.", "My locker code is 7391.", "My neighbour Ingrid is getting divorced."]
NEVER_SHOWN = ("lunch", "7391", "Ingrid", "X77120034", "60-14-27", "Kinkakuji", "Firday", "Dahon")


@pytest.fixture
def upgraded(app, github):
    format2.install(app, github)
    return app


def assert_is_the_same_memory(app):
    assert_holds_all_of(format2.EXPORT, app)
    assert app.facts() == CURRENT
    assert app.facts(persona="tutor") == ["The user's exam is on 12 June."]
    assert app.said(conversation="trip") == ["Plan a weekend in Kyoto.", "Book the ryokan for Friday."]
    assert app.get("/conversations", conversation="home")["conversations"][0]["title"] == "About home"
    prompt = app.prompt_for("Do I owe Tom? My locker, passport, safe, bike, neighbour, Kyoto and pottery?")
    assert all(text in prompt for text in ("pottery classes", "allergic to shrimp", "metric units"))
    assert [text for text in NEVER_SHOWN if text in prompt] == []

    assert set(HIDDEN).isdisjoint(app.said())
    for hide in app.get("/hidden")["hides"]:
        app.post("/restore", hide=hide["id"])
    assert set(HIDDEN) <= set(app.said())


def test_every_record_is_there_and_its_hides_can_be_undone(services, upgraded):
    assert_is_the_same_memory(upgraded)


def test_its_export_imports(omoide, shell, start_app):
    elsewhere = start_app()
    shell.setenv("OMOIDE_URL", elsewhere.url)
    shell.setenv("OMOIDE_KEY", elsewhere.key)

    omoide("import", format2.EXPORT)

    assert_is_the_same_memory(elsewhere)


def test_an_apps_chat_goes_on_without_what_was_forgotten(upgraded, model):
    messages = [*format2.STORE["app_chat"], {"role": "user", "content": "Which flour?"}]
    key = {"Authorization": f"Bearer {format2.STORE['app_key']}"}

    upgraded.call("POST", "/chat/completions", {"model": "default", "messages": messages}, headers=key)

    assert "Bubbles" in model.prompt and "Ingrid" not in model.prompt and "60-14-27" not in model.prompt
    assert upgraded.said(conversation=upgraded.history()[-1]["conversation"]) == [
        "Help me name a sourdough starter.",
        "How often should I feed it?",
        "Which flour?",
    ]


def test_its_import_can_be_taken_back(upgraded):
    [listed] = upgraded.get("/imports")["imports"]
    assert (listed["messages"], listed["facts"]) == (4, 1)

    upgraded.delete(f"/imports/{listed['id']}", confirm=True)

    assert upgraded.facts() == CURRENT[1:] and b"pottery" not in upgraded.stored_bytes()


def test_its_gist_is_still_linked_and_keeps_its_secrets_out(upgraded, github):
    files = github.gist.files
    swims = next(line for line in files[FACTS].splitlines(keepends=True) if "swims" in line)
    github.save({SUMMARY: files[SUMMARY] + "Call me Hana\n", FACTS: files[FACTS].replace(swims, "")})

    assert upgraded.sync()["state"] == "synced"

    assert upgraded.facts() == [text for text in CURRENT if "swims" not in text]
    assert upgraded.summary().endswith("Never suggest alcohol\nCall me Hana")
    assert "5528" in upgraded.summary() and not re.search(r"\b5528\b", str(github.gist.revisions))
