"""Erasing what has been sealed: no byte of any file keeps it, whatever goes wrong on the way."""

import errno
import os

import apsw
import pytest

from omoide.base.errors import StoreUnavailableError
from omoide.forgetting import erasing
from omoide.index import transcript
from omoide.memory import saving
from omoide.memory.opening import IndexCache
from tests.harness import readable
from tests.storage.files import LAMP, day, stored_files


def holders(app, word):
    """Return the kinds of file that hold the word. FTS5 may store it without its first letters."""
    files = [path for path in app.home.rglob("*") if path.is_file()]
    found = [
        path.suffix for path in files if word[-6:].lower().encode() in readable(path.read_bytes()).lower()
    ]
    return {suffix.split("_")[0].split("-")[0] for suffix in found}


def test_a_sealed_message_leaves_the_journal_and_every_segment(app, diary):
    assert holders(app, "Zorvathquik") == {".db", ".search", ".wording"}
    untouched = set(stored_files(app))

    assert app.post("/forget", text="zorvathquik lamp", confirm=True)["done"]

    assert holders(app, "Zorvathquik") == set()
    assert len(untouched - set(stored_files(app))) == 2
    app.restart()
    assert len(app.said()) == 59


def test_segments_hold_no_sentences(app, diary):
    sealed = stored_files(app, "search") + stored_files(app, "wording")

    assert not [file for file in sealed if b"weeded the" in readable(file.read_bytes())]


def test_what_a_crashed_save_left_goes_too(app, diary):
    snapshots = app.laptop.services.snapshots

    def crash_at_the_head(name, value, put=snapshots.put):
        if name.endswith("head"):
            raise StoreUnavailableError("The store did not answer.")
        put(name, value)

    snapshots.put = crash_at_the_head
    app.post("/import", messages=[day(60) | {"content": "Ask Quilvernokt."}, *map(day, range(61, 72))])
    assert app.call("POST", "/sync").status_code == 503
    assert ".search" in holders(app, "Quilvernokt")
    app.restart()

    assert app.post("/forget", text="Quilvernokt", confirm=True)["done"]
    assert holders(app, "Quilvernokt") == set()


def test_a_full_disk_is_left_with_no_draft_and_no_erased_text(app, diary, monkeypatch):
    def no_room(_file):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as disk:
        disk.setattr(os, "fsync", no_room)
        assert app.post("/forget", text="Zorvathquik", confirm=True)["done"]

    assert not list(app.home.rglob("*.draft"))
    assert holders(app, "Zorvathquik") == set()
    assert app.post("/forget", text="Day 7")["count"]["messages"] == 1


def test_the_stored_index_goes_even_if_the_disk_is_too_full_to_vacuum_the_journal(app, diary, monkeypatch):
    database = app.laptop.services.journal._db

    def without_room(sql, *values, run=database.run):
        if sql == "vacuum":
            with database._translated():
                raise apsw.FullError("database or disk is full")
        return run(sql, *values)

    with monkeypatch.context() as disk:
        disk.setattr(database, "run", without_room)
        assert not app.post("/forget", text="Zorvathquik", confirm=True)["done"]

    assert holders(app, "Zorvathquik") == set()
    app.sweep()
    assert app.post("/forget", text="Day 7", confirm=True)["done"]


def test_a_part_of_a_sealed_message_leaves_every_file_and_the_rest_is_still_found(app, diary):
    [id] = [each["id"] for each in app.get("/search", q="lamp")["results"]]
    app.post("/hide", parts=[{"id": id, "quote": "Zorvathquik"}])
    app.sync()
    app.restart()
    assert app.get("/search", q="Zorvathquik")["results"] == []

    assert app.post("/forget", text="Zorvathquik", confirm=True)["done"]

    assert holders(app, "Zorvathquik") == set()
    app.restart()
    [found] = app.get("/search", q="lamp")["results"]
    assert found["content"] == "The gift is a **[…]** lamp."


def test_a_process_goes_on_after_another_has_replaced_its_segments(app, diary):
    services = app.laptop.services
    warm, services.indexes = services.indexes, IndexCache()
    app.post("/forget", text="Zorvathquik", confirm=True)
    services.indexes = warm

    assert "Zorvathquik" not in app.prompt_for("What was the gift?")
    assert app.post("/forget", text="Day 4", confirm=True)["count"]["messages"] == 1
    assert holders(app, "Zorvathquik") == set()
    assert len(app.said()) == 58


def test_an_erase_with_no_time_left_is_finished_in_steps(app, diary, monkeypatch):
    monkeypatch.setattr(saving, "_SECONDS_TO_REWRITE", 10**6)

    assert app.post("/forget", text="garden", confirm=True)["done"] is False
    assert app.said() == [LAMP]
    app.restart()
    app.sweep()

    assert holders(app, "garden") == set()
    assert app.said() == [LAMP]


def test_erasing_everything_is_finished_in_steps(app, diary, monkeypatch):
    monkeypatch.setattr(erasing, "MOST_BLANKED", 2)

    assert app.delete("/memory", confirm=True)["done"] is False
    app.ask("A fresh start.")
    app.laptop.finish()

    assert holders(app, "garden") == set()
    assert [file.suffix for file in stored_files(app)] == [".head"]
    assert app.said() == ["A fresh start."]


@pytest.mark.parametrize(
    ("stored", "sought"),
    [
        ({"content": "I saw The Who live."}, "the who"),
        ({"content": "Ask **José** Var`nok`."}, "Jose Varnok"),
        ({"content": "See [Lake](https://example.com/a) Biwa."}, "lake biwa"),
        ({"content": "Hello.", "name": "Will"}, "will"),
        ({"content": "That was fun :-)"}, ":-)"),
        ({"content": "あ" * 166 + "田中先生" + "あ" * 100}, "田中"),
        ({"content": "word " * 99 + "Ann Lee " + "word " * 50}, "Ann Lee"),
    ],
)
def test_a_text_is_found_in_a_segment_where_search_terms_would_miss_it(app, tiny, stored, sought):
    app.post("/import", messages=[day(0) | stored, *map(day, range(4, 20))])
    app.sync()
    app.restart()

    assert app.post("/forget", text=sought)["count"]["messages"] == 1


def test_partial_matches_in_segments_are_counted_and_can_be_taken(app, diary):
    assert app.post("/forget", text="orvat")["partial"] == 1
    assert app.post("/forget", text="athquik lam", partial=True)["count"]["messages"] == 1


def test_words_too_common_to_check_are_refused_and_nothing_is_missed(app, diary, monkeypatch):
    monkeypatch.setattr(transcript, "MOST_READ", 10)

    refused = app.call("POST", "/forget", {"text": "the garden", "confirm": True})

    assert (refused.status_code, refused.json()["error"]["field"]) == (413, "text")
    assert len(app.said()) == 60
