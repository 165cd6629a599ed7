"""A gist that a release of format 1 wrote, whose summary has no tags."""

import pytest

from tests.gist.editing import assert_in_step, without
from tests.harness import material
from tests.journal import format1
from tests.standins.github import FACTS, SUMMARY


@pytest.fixture
def old_files(app, github):
    format1.install(app, github)
    return github.gist.files


def test_a_tab_from_before_the_upgrade_changes_only_what_was_edited_in_it(app, github, old_files):
    before = app.summary(), app.facts()
    assert_in_step(app, github)
    assert (app.summary(), app.facts()) == before

    summary = without(old_files[SUMMARY], "Brompton") + "Call me Hana"
    github.save({SUMMARY: summary, FACTS: old_files[FACTS].replace("Sendai", "Kobe")})

    assert_in_step(app, github)
    assert app.summary() == without(before[0], "Brompton") + "\nCall me Hana"
    assert app.facts() == [text.replace("Sendai", "Kobe") for text in before[1]]


def test_its_secrets_are_found_by_the_next_compaction_and_reported(app, model, github, old_files):
    def find_the_bike(request):
        shown = material(request)
        return {
            f"secret_{name}": [each["number"] for each in shown[part] if "Brompton" in each["text"]]
            for name, part in (("facts", "facts"), ("lines", "summary"))
        }

    model.default_notes = find_the_bike
    assert not app.post("/gist/replace")["gist"]["exposed"]

    app.post("/compact")

    assert app.sync()["exposed"] and "Brompton" not in str(github.gist.files)
