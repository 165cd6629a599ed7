"""An import can be taken back whole, and then made again."""

import pytest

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
    undo = load("conversations.json", CHATS).err.split("`omoide ")[-1].split("`")[0].split()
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
    load("notes.txt", "# Home\nLives in Sendai")

    take_back(server)

    assert server.summary() == "Never suggest alcohol"
    load("notes.txt", "# Home\nLives in Sendai")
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
    assert app.delete("/imports/mine") == {
        "count": {"messages": 2, "facts": 0},
        "erased": False,
        "done": False,
    }
    assert len(app.history()) == 2
