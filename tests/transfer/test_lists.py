"""Importing a list of messages, as JSON or as a table."""

import csv
import io
import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.transfer.samples import MESSAGES, conversations, stored, titles, zipped

LINES = "\n".join(json.dumps(message, ensure_ascii=False) for message in MESSAGES)
TABLE = "role,text,time\nuser,猫の名前はきなこです。,2025-03-13 09:30\nassistant,Lovely.,2025-03-13 09:30\n"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("list.json", json.dumps(MESSAGES)),
        ("wrapped.JSON", json.dumps({"title": "Chat", "Messages": MESSAGES}, indent=2).encode("utf-16")),
        ("lines.jsonl", "\ufeff\r\n" + LINES.replace("\n", "\r\n\r\n")),
        ("lines.txt", LINES.replace('"role": "user"', '"Role": "User"').replace('"at"', '"Timestamp"')),
        ("system.jsonl", '{"role": "system", "content": "Be nice."}\n' + LINES),
        ("one.zip", zipped({"chat.jsonl": LINES, "__MACOSX/._chat.jsonl": b"\0"})),
        ("chat.csv", TABLE),
        ("pasted.txt", f"```json\n{LINES}\n```"),
        ("pasted.md", f"```csv\n{TABLE}```\n"),
        ("chat.txt", "sep=;\r\nMy chats\r\n\r\n" + TABLE.replace(",", ";").replace("\n", "\r\n") + ";;\r\n"),
        ("chat", TABLE.replace(",", "\t").replace("role", "Sender").encode("utf-16")),
        ("serial.csv", TABLE.replace("2025-03-13 09:30", "45729.3958333")),
        ("ja.csv", "\ufeff" + TABLE.replace("role,text,time", "話者,本文,日付,時刻").replace(" 09", ",09")),
        *(
            ("dates.jsonl", LINES.replace('"2025-03-13T09:30:00+09:00"', spelling))
            for spelling in (
                '"2025/3/13 9:30"',
                '"2025年3月13日 09:30"',
                '"March 13, 2025 9:30 AM"',
                "1741825800000",
                '"13/03/2025 09:30"',
                '"3/13/2025 9:30 AM"',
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
        (json.dumps([{"text": "Who said it?"}, *MESSAGES]), "record 1"),
        (TABLE + 'user,"cut', "line 4"),
        (TABLE + "user,Tea, please,2025-03-13", "line 4 has more cells"),
        (TABLE + "Ken,Hello,2025-03-13", 'line 4: "role"'),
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


def test_messages_keep_their_order_when_times_repeat(load, server):
    texts = ["Hi", "ok", "Tea?", "ok", "\ude00, a\\ud83d", "Bye \ud83d"]

    load("same.json", [{"role": "user", "content": text} for text in texts], "--date", "2025-03-10")

    assert server.said() == [*texts[:-2], "\ufffd, a\\ud83d", "Bye \ufffd"]


def test_emoji_stay_whole_in_a_line_that_is_read_in_pieces(load, server):
    texts = [f"{n}, " + "😀" * 5000 for n in range(12)]

    load("long.json", [{"role": "user", "content": text} for text in texts], "--date", "2025-03-10")

    assert server.said() == texts


@pytest.mark.parametrize(
    ("dates", "options", "days"),
    [
        (["02/04/2025", "14/03/2025"], [], ["2025-03-14", "2025-04-02"]),
        (["02/04/2025", "03/14/2025"], [], ["2025-02-04", "2025-03-14"]),
        (["02.04.25"], ["--date-order", "day-first"], ["2025-04-02"]),
    ],
)
@pytest.mark.parametrize("kind", ["json", "csv"])
def test_one_clear_date_tells_the_order_of_the_rest(load, server, kind, dates, options, days):
    rows = [{"role": "user", "content": "Hi", "at": date} for date in dates]
    table = "role,content,at\n" + "".join(f"user,Hi,{date}\n" for date in dates)

    load("dates", table if kind == "csv" else rows, *options)

    assert [message["at"][:10] for message in server.history()] == days


def test_dates_in_both_orders_are_refused(load):
    rows = [{"role": "user", "content": "Hi", "at": at} for at in ("14/03/2025", "03/14/2025", "02/04/2025")]

    assert "record 3: its date can be read in two ways" in load("mixed.json", rows, status=1).err


def test_a_table_on_standard_input_is_read_as_messages(omoide, server):
    omoide("import", "-", stdin=TABLE)

    assert (stored(server), server.summary()) == (MESSAGES, "")


def test_a_list_keeps_its_conversations_and_titles(load, server):
    question, answer = MESSAGES
    chats = [{"title": "Chat", "messages": [question, answer]}, {"messages": [answer | {"content": "Hm."}]}]
    load("chats.json", {"conversations": chats})
    load("chats.csv", "conversation,role,text,date\nOur trip,user,Nara?,2025-04-01\n42,user,Tea?,2025-04-01")

    assert conversations(server) == [[question["content"], "Lovely."], ["Hm."], ["Nara?"], ["Tea?"]]
    assert titles(server) == ["Chat", "Our trip"]
    assert [message["content"] for message in server.history(conversation="42")] == ["Tea?"]


def test_a_long_list_inside_an_object_is_one_conversation(load, server):
    messages = [{"role": "user", "content": str(n)} for n in range(2100)]

    load("long.json", {"title": "Counting", "date": "2025-03-10", "messages": messages})

    assert conversations(server) == [[message["content"] for message in messages]]


def test_a_list_with_the_newest_first_falls_into_conversations_and_pairs(load, server):
    rows = [
        ("assistant", "D", "15:01"),
        ("user", "C", "15:00"),
        ("assistant", "B", "09:01"),
        ("user", "A", "09:00"),
    ]
    load("rows.csv", "role,text,time\n" + "".join(f"{r},{text},2025-03-10 {at}\n" for r, text, at in rows))
    assert conversations(server) == [["A", "B"], ["C", "D"]]

    server.post("/hide", ids=[server.history()[2]["id"]])

    assert conversations(server) == [["A", "B"]]


def test_our_own_csv_comes_back_as_it_was_and_only_once(load, server, start_app, shell):
    texts = ["=1+1", "'=quoted", ' "Two"\r\nlines ', "長" * 33_000]
    messages = [MESSAGES[0] | {"content": text, "name": "秋"} for text in texts]
    server.post("/import", messages=messages, conversation="trip", title="-Trip")
    server.ask("My PIN is 4455.")
    table, before = server.call("GET", "/history?format=csv").content, server.history()
    assert next(csv.DictReader(io.StringIO(table.decode("utf-8-sig"))))["title"] == "'-Trip"
    server.post("/forget", text="4455", confirm=True)
    assert "Imported 0 " in load("saved.txt", table).out
    elsewhere = start_app()
    shell.setenv("OMOIDE_URL", elsewhere.url)
    shell.setenv("OMOIDE_KEY", elsewhere.key)

    load("saved.txt", table)

    def kept(history):
        return [[m.get(name) for name in ("role", "content", "name", "conversation")] for m in history]

    assert (kept(elsewhere.history()), titles(elsewhere)) == (kept(before), ["-Trip"])


def test_another_speaker_keeps_their_name(load, server):
    load("group.csv", "role,name,text,time\nuser,Ken,I am allergic to peanuts,2025-03-10")

    assert server.history()[0]["name"] == "Ken"


def test_the_api_refuses_a_bad_import_whole(app):
    bad = app.call("POST", "/import", {"messages": [*MESSAGES, {**MESSAGES[0], "at": "soon"}]})
    many = app.call("POST", "/import", {"messages": MESSAGES * 251})

    assert (bad.status_code, 'messages[2]: "at"' in bad.json()["error"]["message"]) == (400, True)
    assert (many.status_code, app.history()) == (413, [])


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow])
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
