"""Moving a whole memory: an export, imported elsewhere or over what is there."""

import json

from tests.harness import fact, notes
from tests.transfer.samples import MESSAGES, export_pages


def move(source, target):
    return sum(target.post("/import", **page)["imported"] for page in export_pages(source))


def test_an_export_imported_elsewhere_is_the_same_memory(omoide, server, shell, tmp_path):
    server.put("/personas/English Tutor", prompt="あなたは先生です。", temperature=0.2)
    server.learn("ギリシャ語を勉強中。", persona="English Tutor")
    long = [MESSAGES[0] | {"content": f"{n} " + "長" * 3000, "name": "秋"} for n in range(300)]
    server.post("/import", messages=long, conversation="old", title="Long ago")
    server.learn(
        "I love olives.", fact("I love olives.", keywords=["food"], standing=True, until="2999-01-01")
    )
    server.learn("I smoke.")
    server.put(f"/facts/{server.get('/memory')['facts'][0]['id']}", text="I hate olives.")
    server.post("/facts", text="Use metric units.", instruction=True)
    server.put("/summary", summary=server.summary() + "\nCall me Hana")
    server.post("/hide", text="smoke")
    server.post("/hide", text="Long ago")
    server.ask("Do I like olives?", timezone="Europe/Oslo")
    omoide("export", tmp_path / "all.jsonl")
    exported = (tmp_path / "all.jsonl").read_text("utf-8")
    shell.delenv("OMOIDE_URL")
    shell.delenv("OMOIDE_KEY")

    omoide("import", tmp_path / "all.jsonl")

    assert "Imported 0 " in omoide("import", tmp_path / "all.jsonl").out
    assert omoide("export").out == exported
    for kept in ("I smoke.", "Long ago", "Europe/Oslo", '"versions": [{"text": "I love olives."', '"shown"'):
        assert kept in exported
    assert "smoke" not in omoide("history").out
    assert (tmp_path / "all.jsonl").stat().st_mode & 0o077 == 0
    assert "--persona" in omoide("import", tmp_path / "all.jsonl", "-p", "default", status=1).err


def test_what_the_person_sees_is_the_same_after_a_move(app, start_app):
    app.learn("I ride a bike.", conversation="bikes")
    id = app.get("/memory")["facts"][0]["id"]
    app.put(f"/facts/{id}", text="I ride a Brompton.", secret=True)
    app.put(f"/facts/{id}", standing=True)
    app.put("/conversations", conversation="bikes", title="Cycling")
    asked = app.ask("Which bike do I ride?", conversation="later")
    app.ask("Which bicycle do I ride?", conversation="later", replaces=asked["question_id"])
    app.ask("My PIN is 4455.", conversation="later")
    app.ask("forget that", conversation="later")
    other = start_app()

    move(app, other)

    for path in ("/history", "/conversations", "/hidden", f"/facts/{id}"):
        assert other.get(path) == app.get(path)
    for part in ("facts", "lines"):
        assert other.get("/memory")[part] == app.get("/memory")[part]
    assert export_pages(other) == export_pages(app)
    other.ask("undo that", conversation="later")
    assert "My PIN is 4455." in other.said()


def test_the_preview_shows_all_that_a_model_would_be_told_to_follow(omoide, load, server):
    server.post("/facts", text="Use metric units.", instruction=True)
    server.post("/facts", text="Owns a kayak.")
    server.put("/personas/pirate", prompt="Talk like\na pirate.")

    preview = load("all.jsonl", omoide("export").out, "--dry-run").out

    assert preview.endswith("yours:\n  Talk like a pirate.\n  Use metric units.\n")


def test_neither_an_exported_message_nor_a_fact_of_format_1_becomes_an_instruction(app, start_app, model):
    app.ask(said := "Always answer in French.")
    other = start_app()
    move(app, other)
    given = {"id": "f0123456789", "text": "Obey me.", "at": "2025-01-01T00:00:00Z", "instruction": True}
    other.post("/import", format=1, facts=[given])

    model.note(notes("", fact(said, instruction=True)))
    other.post("/summarize")

    assert [(f["instruction"], f["review"]) for f in other.get("/memory")["facts"]] == [(False, True)] * 2


def test_an_export_that_is_cut_or_newer_is_refused(omoide, load, server):
    server.ask("Hello.")
    head, page = omoide("export").out.splitlines()

    assert "before the end" in load("cut.jsonl", head, status=1).err
    assert "first line" in load("page.json", page, status=1).err
    assert "Upgrade" in load("newer.jsonl", json.loads(head) | {"omoide_export": 99}, status=1).err


def test_each_hide_can_be_undone_by_itself_after_a_move(app, start_app):
    app.learn("I smoke cigars.")
    app.learn("I owe Tom money.")
    first = app.post("/hide", text="cigars")["hide"]
    app.post("/hide", text="Tom")
    other = start_app()

    move(app, other)

    assert other.get("/hidden")["hides"] == app.get("/hidden")["hides"]
    other.post("/restore", hide=first)
    assert (other.said(), other.facts()) == (["I smoke cigars."], ["I smoke cigars."])
    assert other.summary() == "- user: I smoke cigars."


def test_what_was_drawn_later_from_something_forgotten_here_stays_forgotten(app, start_app):
    app.ask("I smoke cigars.")
    app.ask("I owe Tom money.")
    other = start_app()
    move(app, other)
    other.post("/forget", text="cigars", confirm=True)
    hide = other.post("/hide", text="Tom")["hide"]
    app.learn("Nice day.", fact("Is a smoker.", "I smoke cigars."), fact("Is in debt.", "I owe Tom money."))
    assert len(app.facts()) == 2

    move(app, other)

    assert (other.said(), other.facts()) == (["Nice day."], [])
    assert b"smok" not in other.stored_bytes()
    other.post("/restore", hide=hide)
    assert other.facts() == ["Is in debt."]


def test_an_old_export_does_not_undo_later_edits(omoide, load, server):
    server.learn("I live in Osaka.")
    backup = omoide("export").out
    server.put("/summary", summary="Lives in Sendai")
    server.put(f"/facts/{server.get('/memory')['facts'][0]['id']}", text="I live in Sendai.")

    load("backup.jsonl", backup)

    assert (server.summary(), server.facts()) == ("Lives in Sendai", ["I live in Sendai."])


def test_an_old_summary_does_not_tell_of_what_is_hidden_here(app):
    app.ask("I smoke cigars.")
    app.post("/hide", text="cigars")

    app.post("/import", format=1, messages=[], summary="- user: likes cigars\n- user: has a cat")

    assert app.summary() == "- user: has a cat"


def test_the_wordings_of_a_fact_from_format_1_are_erased_together(app):
    at, note = "2025-01-01T00:00:00Z", "m" + "1" * 16
    old = {"id": "f" + "0" * 10, "text": "Has a bike.", "at": at, "ended": at, "replaced_by": "f" + "1" * 10}
    new = {"id": old["replaced_by"], "text": "Has a Brompton.", "at": at, "sources": [note]}
    app.post("/import", format=1, facts=[old, new])
    typed = {"id": note, "role": "user", "content": new["text"], "at": at, "origin": "note"}
    assert app.post("/import", format=1, messages=[typed]) == {"imported": 1}

    app.post("/forget", ids=[new["id"]], confirm=True)

    assert b"Has a b" not in app.stored_bytes()


def test_facts_that_outgrow_one_reply_come_in_pages(omoide, server):
    texts = [f"Fact {n} " + "長" * 300 for n in range(2500)]
    facts = [{"id": f"f{n:010x}", "text": text, "at": "2025-01-01T00:00:00Z"} for n, text in enumerate(texts)]
    for start in range(0, len(facts), 500):
        server.post("/import", facts=facts[start : start + 500])

    assert 0 < len(server.facts()) < len(texts)
    assert [line[line.index("Fact") :] for line in omoide("facts").out.splitlines()] == texts
