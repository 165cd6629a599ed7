"""An import can be taken back whole, and then made again."""

import json
import re

import pytest

from omoide.base.errors import StoreUnavailableError
from tests.harness import fact, notes
from tests.transfer.samples import MESSAGES, START, chatgpt, exchange, export_pages, said, titles

CHATS = [
    chatgpt("Apiary", said("user", "I keep bees."), said("assistant", "Hive count: 4471.", recipient="bio")),
    exchange("Debts", "I owe Tom money.", time=START + 60),
]


def take_back(app):
    return app.delete(f"/imports/{app.get('/imports')['imports'][0]['id']}", confirm=True)


def test_all_that_it_brought_goes_and_nothing_else(omoide, load, server, model):
    server.learn("My locker is 4471.")
    before = export_pages(server)
    undo = re.search(r"`omoide (imports undo .*)`", load("conversations.json", CHATS).err)[1].split()
    model.note(notes("- user: keeps bees", fact("Keeps bees.", "I keep bees.")))
    server.post("/summarize/imports", confirm=True)
    server.sweep()
    assert "Keeps bees." in server.facts()
    assert omoide("imports").out.splitlines()[1].split()[-3:] == ["default", "3", "1"]
    assert "--yes" in omoide(*undo, status=1).err

    omoide(*undo, "--yes")

    assert export_pages(server) == before
    assert not any(word in server.stored_bytes() for word in (b"bees", b"Hive", b"Apiary", b"owe Tom"))
    assert server.get("/imports") == {"imports": []}
    assert "Imported 4 " in load("conversations.json", CHATS).out
    assert titles(server) == ["Apiary", "Debts"]


@pytest.mark.parametrize("route", ["/hide", "/forget"])
def test_what_was_forgotten_in_between_does_not_come_back(load, server, route):
    load("conversations.json", CHATS)
    server.post(route, text="Tom", confirm=True)

    take_back(server)
    load("conversations.json", CHATS)

    assert (server.said(), titles(server)) == (["I keep bees."], ["Apiary"])


def test_a_conversation_that_went_on_keeps_what_was_said_here(load, server):
    load("conversations.json", CHATS[:1])
    server.ask("And wasps?", conversation=server.history()[0]["conversation"])
    server.put(f"/facts/{server.get('/memory')['facts'][0]['id']}", text="I have five hives.")

    take_back(server)

    assert (server.said(), server.facts()) == (["And wasps?", "I have five hives."], ["I have five hives."])


def test_a_summary_is_taken_back(load, server):
    server.put("/summary", summary="Never suggest alcohol")
    load("notes.txt", "# Home\nLives in Sendai", "--summary")

    take_back(server)

    assert server.summary() == "Never suggest alcohol"
    load("notes.txt", "# Home\nLives in Sendai", "--summary")
    assert server.summary() == "Never suggest alcohol\n# Home\nLives in Sendai"


def test_an_export_of_several_personas_is_taken_back_and_made_again(omoide, load, server, start_app, shell):
    server.put("/personas/tutor", prompt="You teach.")
    server.learn("I study Greek.", persona="tutor")
    server.learn("I smoke.")
    server.post("/hide", text="smoke")
    exported, other = omoide("export").out, start_app()
    shell.setenv("OMOIDE_URL", other.url)
    shell.setenv("OMOIDE_KEY", other.key)
    load("all.jsonl", exported)
    assert other.get("/imports")["imports"][0]["personas"] == ["default", "tutor"]

    take_back(other)

    assert not any(word in other.stored_bytes() for word in (b"Greek", b"smoke"))
    load("all.jsonl", exported)
    assert omoide("export").out == exported


def test_an_import_larger_than_one_entry_goes_whole(load, server):
    load("many.json", [MESSAGES[0] | {"content": f"Note {n}"} for n in range(2300)])

    assert take_back(server)["done"]
    assert server.history() == []


def test_an_import_is_only_its_own_users_to_see_or_take_back(app):
    app.post("/import", messages=MESSAGES, batch="mine")
    other = app.user("mika")

    assert other.get("/imports") == {"imports": []}
    assert other.call("DELETE", "/imports/mine?confirm=true").status_code == 404
    assert app.delete("/imports/mine")["count"] == {"messages": 2, "facts": 0}
    assert len(app.history()) == 2


@pytest.mark.parametrize("repeated", [False, True])
def test_an_interrupted_import_is_taken_back_whole(load, server, monkeypatch, repeated):
    many = [MESSAGES[0] | {"content": f"Note {n}"} for n in range(300)]
    journal = server.laptop.services.journal

    def append(memory, entry, original=journal.append):
        if entry.number > 2:
            raise StoreUnavailableError("The disk has gone.")
        original(memory, entry)

    with monkeypatch.context() as broken:
        broken.setattr(journal, "append", append)
        load("many.json", many, status=1)
    assert 0 < len(server.history()) < 300
    if repeated:
        load("renamed.json", many)

    [listed] = server.get("/imports")["imports"]
    assert (listed["messages"], listed["partial"]) == (len(server.history()), not repeated)
    take_back(server)
    assert server.history() == []


def test_the_same_file_in_another_persona_is_another_import(load, server):
    server.put("/personas/tutor", prompt="You teach.")
    load("conversations.json", CHATS)
    load("conversations.json", CHATS, "--persona", "tutor")

    take_back(server)

    assert (len(server.said()), server.said(persona="tutor")) == (2, [])


def test_the_preview_shows_the_notes_drawn_since_and_holds_the_erase_to_them(load, server, model):
    load("conversations.json", CHATS)
    path = f"/imports/{server.get('/imports')['imports'][0]['id']}"
    early = server.delete(path)
    model.note(notes("- user: keeps bees", fact("Keeps bees.", "I keep bees.")))
    server.post("/summarize/imports", confirm=True)
    server.sweep()

    stale = server.call("DELETE", path, {"confirm": True, "preview": early["preview"]})
    preview = server.delete(path)

    assert stale.json()["error"]["reason"] == "stale_preview"
    assert preview["count"] == {"messages": 3, "facts": 2}
    assert {each["text"] for each in preview["facts"]} == {"Keeps bees.", "Hive count: 4471."}
    assert [each["text"] for each in preview["lines"]] == ["- user: keeps bees"]
    assert server.delete(path, confirm=True, preview=preview["preview"])["count"] == preview["count"]
    assert (server.facts(), server.summary()) == ([], "")


def test_repeating_an_import_does_not_bring_back_the_lines_dropped_since(load, server, start_app):
    first = start_app()
    first.learn("I keep bees.")
    head = {"omoide_export": 2, "personas": first.get("/personas")["personas"]}
    exported = "\n".join(map(json.dumps, [head, *export_pages(first)]))
    load("all.jsonl", exported)
    server.ask("Hello")
    server.model.note(notes("- user: says hello") | {"drop_lines": [1]})
    server.post("/summarize")
    server.wait(days=31)
    server.night()

    load("all.jsonl", exported)

    assert server.summary() == "- user: says hello"
