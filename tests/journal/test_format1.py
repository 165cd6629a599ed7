"""What a release of format 1 stored opens whole, through both journals."""

import pytest

from tests.journal import format1
from tests.journal.released import assert_holds_all_of
from tests.standins.github import FACTS, SUMMARY

SUMMARY_TEXT = """\
- user: moved from Osaka to Sendai
- user: allergic to shrimp
- user: rides a Brompton
Never suggest alcohol"""
CURRENT = ["The user is allergic to shrimp.", "The user lives in Sendai.", "My bike is a Brompton."]


@pytest.fixture
def upgraded(app, services, github):
    format1.install(app, github)
    return app


def test_every_record_is_there(upgraded):
    assert_holds_all_of(format1.EXPORT, upgraded)
    assert upgraded.summary() == SUMMARY_TEXT
    assert upgraded.facts() == CURRENT
    assert upgraded.facts(persona="tutor") == ["The user's exam is on 12 June."]
    assert "The user lives in Osaka." in [fact["text"] for fact in upgraded.get("/memory")["ended"]]
    assert upgraded.get("/personas")["personas"][1]["prompt"] == "You teach French."


def test_it_is_recalled_and_what_was_forgotten_is_not(upgraded):
    assert "I started pottery classes." in upgraded.prompt_for("When did I start pottery?")
    prompt = upgraded.prompt_for("What are my locker code and passport number, and do I owe Tom?")
    assert "allergic to shrimp" in prompt
    assert not any(secret in prompt for secret in ("7391", "X77120034", "lunch"))

    upgraded.post("/restore", text="7391")

    assert "My locker code is 7391." in upgraded.said()


def test_its_gist_is_still_linked_and_an_edit_of_the_old_files_is_merged(upgraded, github):
    files = github.gist.files
    shrimp = next(line for line in files[FACTS].splitlines(keepends=True) if "shrimp" in line)
    github.save({SUMMARY: files[SUMMARY] + "Call me Hana\n", FACTS: files[FACTS].replace(shrimp, "")})

    assert upgraded.sync()["state"] == "synced"

    assert upgraded.facts() == CURRENT[1:]
    assert upgraded.summary().endswith("Never suggest alcohol\nCall me Hana")


def test_its_export_imports(omoide, shell, start_app):
    elsewhere = start_app()
    shell.setenv("OMOIDE_URL", elsewhere.url)
    shell.setenv("OMOIDE_KEY", elsewhere.key)

    omoide("import", format1.EXPORT)

    assert_holds_all_of(format1.EXPORT, elsewhere)
    assert elsewhere.facts() == CURRENT
