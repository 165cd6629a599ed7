"""Importing other programs' history, and moving a whole memory."""

import json
import zipfile

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.harness import fact

MESSAGES = [
    {"role": "user", "content": "猫の名前はきなこです。", "at": "2025-03-13T09:30:00+09:00"},
    {"role": "assistant", "content": "Lovely.", "at": "2025-03-13T09:30:00+09:00"},
]
LINES = "\n".join(json.dumps(message, ensure_ascii=False) for message in MESSAGES)


def node(parent, role=None, *parts, time=None, content=None, **more):
    content = content or {"content_type": "text", "parts": list(parts)}
    message = {"author": {"role": role}, "create_time": time, "content": content, "recipient": "all", **more}
    return {"parent": parent, "message": role and message}


CHATGPT = [
    {
        "title": "Trip",
        "create_time": 1741825800.5,
        "current_node": "last",
        "mapping": {
            "last": node(
                "tool", "assistant", "Kyoto it is.\ue200cite\ue202turn0search1\ue201", time=1741825900
            ),
            "root": node(None),
            "system": node("root", "system", ""),
            "about": node(
                "system", "user", "Profile", metadata={"is_visually_hidden_from_conversation": True}
            ),
            "abandoned": node("about", "user", "Plan Nara.", time=1741825810),
            "edited": node("about", "user", {"content_type": "image_asset_pointer"}, "Plan Kyoto."),
            "thought": node("edited", "assistant", content={"content_type": "thoughts", "thoughts": []}),
            "call": node("thought", "assistant", "search('Kyoto')", recipient="web"),
            "tool": node("call", "tool", "Results"),
        },
    }
]


@pytest.fixture
def server(app, shell):
    shell.setenv("OMOIDE_URL", app.url)
    shell.setenv("OMOIDE_KEY", app.key)
    return app


@pytest.fixture
def load(omoide, server, tmp_path):
    def run(name, content, *options, status=0):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return omoide("import", tmp_path / name, *options, status=status)

    return run


def stored(app):
    return [{name: message[name] for name in ("role", "content", "at")} for message in app.history()]


def test_chatgpts_export_follows_the_branch_that_was_shown(omoide, load, server, tmp_path, model):
    with zipfile.ZipFile(tmp_path / "export.zip", "w") as archive:
        archive.writestr("export/conversations-000.json", json.dumps(CHATGPT))
        archive.writestr("export/shared_conversations.json", "[1]")

    assert "Imported 2 " in omoide("import", tmp_path / "export.zip").out
    assert "Imported 0 " in load("conversations.json", json.dumps(CHATGPT, indent=2)).out

    assert [(m["content"], m["at"][:19]) for m in stored(server)] == [
        ("Plan Kyoto.", "2025-03-13T09:30:00"),
        ("Kyoto it is.", "2025-03-13T09:31:40"),
    ]
    server.sweep()
    assert (server.get("/search", q="kyoto")["results"] != [], model.requests) == (True, [])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("list.json", json.dumps(MESSAGES)),
        ("wrapped.JSON", json.dumps({"title": "Chat", "Messages": MESSAGES}, indent=2).encode("utf-16")),
        ("lines.jsonl", "\ufeff\r\n" + LINES.replace("\n", "\r\n\r\n")),
        ("lines.txt", LINES.replace('"role": "user"', '"Role": "User"').replace('"at"', '"Timestamp"')),
        ("system.jsonl", '{"role": "system", "content": "Be nice."}\n' + LINES),
        *(
            ("dates.jsonl", LINES.replace('"2025-03-13T09:30:00+09:00"', spelling))
            for spelling in (
                '"2025/3/13 9:30"',
                '"2025年3月13日 09:30"',
                '"March 13, 2025 9:30 AM"',
                "1741825800000",
                '"2025年3月13日 9時30分"',
                '"2025年3月13日（木）午前9時30分"',
                '"2025/03/13(木) 09:30"',
                '"2025-03-13 09:30 GMT+9"',
                '"Thu Mar 13 2025 09:30:00 GMT+0900 (Japan Standard Time)"',
            )
        ),
    ],
    ids=lambda value: str(value)[:14],
)
def test_a_list_of_messages_as_people_save_it(load, server, name, content):
    load(name, content)

    assert stored(server) == MESSAGES


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (LINES + '\n\n{"role": "user", "content": "cut', "line 4"),
        (LINES + '\n{"role": "narrator", "content": "Hm"}', 'line 3: "role"'),
        (json.dumps([*MESSAGES, {"role": "user"}]), 'record 3: "content"'),
        (json.dumps([*MESSAGES, "text"]), "record 3"),
        (
            json.dumps([*MESSAGES, {**MESSAGES[0], "at": "03/04/2025"}]),
            "record 3: its date can be read in two ways",
        ),
        (json.dumps([*MESSAGES, {**MESSAGES[0], "at": "March 3"}]), "record 3"),
        (json.dumps([*MESSAGES, {**MESSAGES[0], "at": "2925-01-01"}]), "future"),
        (json.dumps([{"role": "user", "content": "Hm"}]), "--date"),
        (json.dumps([{**CHATGPT[0], "current_node": "missing"}]), "record 1"),
        (json.dumps([{"current_node": "a", "mapping": {"a": {"parent": "a"}}}]), "record 1"),
        (LINES.encode("shift_jis"), "UTF-8"),
        ("[" * 100_000, "deeply"),
        ("[]", "no messages"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_a_bad_record_is_named_and_nothing_is_imported(load, server, content, cause):
    assert cause in load("bad.json", content, status=1).err
    assert server.history() == []


def test_repeated_words_are_kept_and_an_interrupted_import_goes_on(load, server):
    same = [{"role": "user", "content": "ok"}] * 1200

    load("part.json", json.dumps(same[:700]), "--date", "2025-03-10")
    assert "Imported 500 " in load("whole.json", json.dumps(same), "--date", "2025-03-10").out

    assert len(server.history()) == 1200


def test_messages_keep_their_order_when_times_repeat_or_a_reply_is_stamped_early(load, server):
    texts = ["Hi", "ok", "Tea?", "ok", "Bye \ud83d"]
    mapping = {
        "q": node(None, "user", "Why?", time=1741825805),
        "a": node("q", "assistant", "So.", time=1741825801),
    }

    load(
        "same.json", json.dumps([{"role": "user", "content": text} for text in texts]), "--date", "2025-03-10"
    )
    load("early.json", json.dumps([{"mapping": mapping, "current_node": "a"}]))

    assert [m["content"] for m in server.history()] == [*texts[:-1], "Bye \ufffd", "Why?", "So."]


def test_an_export_keeps_in_its_summary_what_was_hidden_and_then_said_again(app, start_app):
    app.learn("I smoke cigars.")
    app.post("/hide", text="cigars")
    app.learn("I smoke cigars.")
    other, after = start_app(), ""

    while after is not None:
        page = app.get("/export", after=after)
        other.post("/import", **page)
        after = page["next"]

    assert other.summary() == "- user: I smoke cigars."


def test_a_plain_summary_joins_the_summary_once(load, server):
    server.put("/summary", summary="- user: has a cat")

    load("memory.txt", "# Memory\r\n\r\n* Lives in Sendai\r\n[2024] Ran a marathon\r\n")
    assert server.summary() == "- user: has a cat\n# Memory\n* Lives in Sendai\n[2024] Ran a marathon"
    server.put("/summary", summary="- user: reworded")

    assert "Imported 0 " in load("memory.txt", "- Lives in Sendai\n").out
    assert server.get("/search", q="Sendai")["results"][0]["content"] == "Lives in Sendai"


def test_the_api_refuses_a_bad_import_whole(app):
    bad = app.call("POST", "/import", {"messages": [*MESSAGES, {**MESSAGES[0], "at": "soon"}]})
    many = app.call("POST", "/import", {"messages": MESSAGES * 251})

    assert (bad.status_code, 'messages[2]: "at"' in bad.json()["error"]["message"]) == (400, True)
    assert (many.status_code, app.history()) == (413, [])


def test_an_export_imported_elsewhere_is_the_same_memory(omoide, server, shell, tmp_path):
    server.put("/personas/先生", prompt="あなたは先生です。", temperature=0.2)
    server.learn("ギリシャ語を勉強中。", persona="先生")
    server.post(
        "/import",
        messages=[{**MESSAGES[0], "content": f"{n} " + "長" * 3000, "name": "秋"} for n in range(300)],
    )
    server.learn(
        "I love olives.", fact("I love olives.", keywords=["food"], standing=True, until="2999-01-01")
    )
    server.learn("I smoke.")
    server.put(f"/facts/{server.get('/memory')['facts'][0]['id']}", text="I hate olives.")
    server.post("/hide", text="smoke")
    server.post("/summarize")
    server.ask("Not folded yet.")
    omoide("export", tmp_path / "all.jsonl")
    exported = (tmp_path / "all.jsonl").read_text("utf-8")
    shell.delenv("OMOIDE_URL")
    shell.delenv("OMOIDE_KEY")

    omoide("import", tmp_path / "all.jsonl")

    assert "Imported 0 " in omoide("import", tmp_path / "all.jsonl").out
    assert omoide("export").out == exported
    assert ("I smoke." in exported, "smoke" in omoide("history").out) == (True, False)
    assert (tmp_path / "all.jsonl").stat().st_mode & 0o077 == 0
    assert "--persona" in omoide("import", tmp_path / "all.jsonl", "-p", "先生", status=1).err
    (tmp_path / "cut.jsonl").write_text("\n".join(exported.split("\n")[:3]), "utf-8")
    assert "before the end" in omoide("import", tmp_path / "cut.jsonl", status=1).err


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.text(min_size=1).filter(str.strip), min_size=1, max_size=8, unique=True), st.randoms())
def test_any_text_comes_back_once_and_by_time_whatever_the_order(app, texts, random):
    app.delete("/memory", confirm=True)
    messages = [
        {"role": "user", "content": text, "at": f"2024-01-01T00:00:0{n}+00:00"}
        for n, text in enumerate(texts)
    ]

    for count in (random.randint(1, len(texts)), len(texts)):
        app.post("/import", messages=random.sample(messages, count))

    assert stored(app) == messages


def test_facts_that_outgrow_one_reply_come_in_pages(omoide, server):
    texts = [f"Fact {n} " + "長" * 300 for n in range(2500)]
    facts = [{"id": f"f{n:010x}", "text": text, "at": "2025-01-01T00:00:00Z"} for n, text in enumerate(texts)]
    for start in range(0, len(facts), 500):
        server.post("/import", facts=facts[start : start + 500])

    assert 0 < len(server.facts()) < len(texts)
    assert [line[line.index("Fact") :] for line in omoide("facts").out.splitlines()] == texts
