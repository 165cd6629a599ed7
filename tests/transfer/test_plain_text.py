"""Plain text joins the summary, unless it is a chat log or a table."""

import pytest

CHAT_LOGS = {
    "LINE": "[LINE] 花子とのトーク履歴\n\n09:30\t花子\tピーナッツが苦手",
    "LINE, cut": "2025/03/14(金)\n9:30\tHanako\tI am allergic\n9:31\tKen\tOh",
    "LINE on a computer": "2025.03.14 Friday\n09:30 Hanako Hi\n09:31 Ken Hello\n09:32 Hanako Tea?",
    "WhatsApp": "14/03/2025, 09:30 - Hanako: I am allergic\n14/03/2025, 09:31 - +44 7700 900123: Oh",
    "WhatsApp, iPhone": "[3/14/25, 9:30:00\u202fAM] Hanako: Hi\n\u200e[3/14/25, 9:31:00\u202fAM] Ken: Oh",
    "Telegram": "Hanako, [14.03.2025 09:30]\nI am allergic\n\nKen, [14.03.2025 09:31]\nOh",
    "Slack": "Hanako  9:30 AM\nI am allergic\nKen  9:31 AM\nOh\nHanako  9:32 AM\nYes",
    "printed by Python": "[{'role': 'user', 'content': 'I am allergic'}]",
    "a meeting": "WEBVTT\n\n00:00:01.000 --> 00:00:03.000\n<v Hanako>I am allergic",
    "IRC": "<hanako> I am allergic\n<ken> oh",
    "a script": "Hanako: I am allergic\nKen: To what?\nHanako: Peanuts",
    "a script in Japanese": "花子「ピーナッツが苦手」\n健「そうなの」\n花子「うん」",
    "copied from ChatGPT": "You said:\nHi\nChatGPT said:\nHello",
    "Markdown": "## User\nHi\n## Assistant\nHello",
    "bold names": "**User:** Hi\n\n**Claude:** Hello",
}
TABLES = {
    "commas": "name,allergy\nKen,peanuts",
    "titled": "Guests\nname;allergy\nKen;peanuts\nHanako;shrimp",
    "spaced": "day, name, allergy\nMonday, Ken, peanuts\nTuesday, Hanako, shrimp",
    "tabs": "Ken\tpeanuts\nHanako\tshrimp",
    "Markdown": "| name | allergy |\n|---|---|\n| Ken | peanuts |",
}
SUMMARIES = [
    "[] buy milk\n[x] call Mum",
    "{not JSON}",
    "Mum:\n- allergic to nuts\nDad:\n- allergic to nuts",
    "Name: Hana\nHome: Sendai, Japan\nWork: nurse, nights",
    "- user: has a cat\n- assistant: promised a recipe\n- user: lives in Sendai",
    "Work: nurse\nAI: uses Claude",
    "## Mum\n### Likes\nTea\n### Dislikes\nRain\n## Dad\n### Likes\nRain\n### Dislikes\nTea",
    "Rent is 85,000 yen\nEarns 300,000 yen",
    "07:00 Run\n09:00 Work until five\n19:00 Dinner with Ken",
]


@pytest.mark.parametrize("name", CHAT_LOGS)
def test_a_chat_log_is_refused(load, server, name):
    assert "is a chat log" in load("talk.txt", CHAT_LOGS[name], "--summary", status=1).err
    assert (
        server.call("POST", "/import", {"summary": CHAT_LOGS[name]}).json()["error"]["reason"] == "chat_log"
    )
    assert (server.summary(), server.history()) == ("", [])


@pytest.mark.parametrize("name", TABLES)
def test_a_table_that_is_not_of_messages_is_refused(omoide, server, name):
    assert "is a table" in omoide("import", "-", "--summary", stdin=TABLES[name], status=1).err
    assert server.summary() == ""


@pytest.mark.parametrize("text", SUMMARIES)
def test_notes_that_only_resemble_another_kind_of_file_are_a_summary(load, server, text):
    load("notes.txt", text, "--summary")

    assert server.summary() == text


def test_a_plain_summary_joins_the_summary_once(load, server):
    server.put("/summary", summary="- user: has a cat")

    load(
        "memory.txt",
        "# Memory\r\n\r\n* Lives in Sendai\r\n[2024] Ran a marathon\r\nuser: has a cat",
        "--summary",
    )
    assert server.summary() == "- user: has a cat\n# Memory\n* Lives in Sendai\n[2024] Ran a marathon"
    server.put("/summary", summary="- user: reworded")

    assert "Imported 0 " in load("memory.txt", "# Memory\n- Lives in Sendai\n", "--summary").out
    assert server.summary() == "- user: reworded"
    assert server.get("/search", q="Sendai")["results"][0]["content"] == "Lives in Sendai"


def test_a_long_text_pushes_nothing_out_and_all_of_it_can_be_recalled(load, server):
    server.put("/summary", summary="Never suggest alcohol")

    load("diary.txt", "\n".join(f"Walked to landmark{n} in the rain" for n in range(2000)), "--summary")

    assert server.summary().startswith("Never suggest alcohol\nWalked to landmark0 ")
    assert "Never suggest alcohol" in server.prompt_for("What shall I drink?")
    assert "landmark1999 " in server.get("/search", q="landmark1999")["results"][0]["content"]
    server.put("/summary", summary=server.summary() + "\nThere is still room to write")
