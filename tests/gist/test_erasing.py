"""An erase reaches the Gist, and no edit of the Gist undoes it."""

import json

import pytest

from omoide.gist.erased_texts import record_erased_texts
from omoide.journal.entries import Memory
from tests.gist.editing import LINES, TEA, TOWN, append, assert_in_step, everything_at
from tests.standins.github import FACTS, TOKEN
from tests.standins.server import Response


def test_an_edit_that_could_not_be_read_during_an_erase_does_not_undo_it(app, github, linked):
    append(github, FACTS, f"KINAKO is three.\n{TEA}")
    github.before = lambda request: Response(500)
    assert not app.post("/forget", text="Kinako", confirm=True)["done"]
    github.before = lambda request: None

    app.restart()
    app.sweep()

    assert app.facts() == [TOWN, TEA]
    assert b"kinako" not in (app.stored_bytes() + str(github.gist.revisions).encode()).lower()
    assert not list(app.laptop.services.records.find(app.key.split("_")[1], "barrier"))


def test_other_files_and_late_edits_move_to_the_new_gist_whole(app, github, linked):
    old, github.inline_bytes = github.gist, 2000
    others = {"日記.md": "長い日記\r\n" * 1000, "omoide.nobody.txt": "Not a persona."}
    github.save(others)

    def edit_late(request):
        if request.method == "POST":
            github.save({"late.txt": "Late.", FACTS: old.files[FACTS] + TEA}, old)

    github.before = edit_late
    assert app.post("/forget", text="Kinako", confirm=True)["done"]

    assert github.gist is not old
    assert (others | {"late.txt": "Late."}).items() < github.gist.files.items()
    assert app.facts() == [TOWN, TEA]


def test_an_unmerged_edit_is_checked_against_all_of_thousands_of_erased_texts(app, github, linked):
    texts = [f"Plant {n} is {'very ' * (n % 40)}rare" for n in range(6000)]
    services = app.laptop.services
    append(github, FACTS, "\n".join([*(f"Note: {text}!" for text in texts[::500]), "Plant 0 is rarely dry"]))
    record_erased_texts(Memory("demo"), 1000, texts, services)
    sizes = [len(json.dumps(record)) for _, record in services.records.find(app.key.split("_")[1])]

    app.post("/forget", text="Kinako", confirm=True)

    assert app.facts() == [TOWN, "Plant 0 is rarely dry"]
    assert max(sizes) < 400_000  # what DynamoDB takes


def test_an_old_tab_pasted_into_the_new_gist_brings_back_nothing_erased(app, github, linked):
    tab = github.gist.files
    app.post("/forget", text="Kinako", confirm=True)

    github.save({name: text.replace("cat", "old cat") + "Skis." for name, text in tab.items()})

    assert_in_step(app, github)
    assert (app.facts(), app.summary().splitlines()) == ([TOWN, "Skis."], [LINES[1], "Skis."])


@pytest.mark.parametrize("others", [{}, {"shopping.txt": "eggs"}])
def test_an_erase_is_finished_in_a_gist_that_was_unlinked_meanwhile(app, github, linked, others):
    github.save(others | {FACTS: github.gist.files[FACTS] + TEA})
    github.before = lambda request: Response(500)
    app.post("/forget", text="Kinako", confirm=True)
    gist = app.delete("/gist")["gist"]
    assert (gist["state"], "Erased text" in gist["error"]) == ("unlinked", True)
    app.post("/facts", text="Said after unlinking.")
    github.before = lambda request: None

    app.restart()
    app.sweep()

    assert [gist.files for gist in github.gists.values()] == ([others] if others else [])
    assert "Kinako" not in everything_at(github) and TOKEN.encode() not in app.stored_bytes()
    assert (TEA in app.facts(), app.sync()) == (True, {"state": "unlinked", "url": None, "error": None})


def test_unlinking_with_a_revoked_token_says_where_erased_text_is_left(app, github, linked):
    github.tokens.clear()
    app.post("/forget", text="Kinako", confirm=True)

    gist = app.delete("/gist")["gist"]

    assert (gist["state"], github.gist.id in gist["error"]) == ("unlinked", True)
    assert TOKEN.encode() not in app.stored_bytes()
    assert (app.get("/memory")["gist"], app.delete("/gist")["gist"]["error"]) == (gist, None)
