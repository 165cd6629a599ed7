"""Questions and searches that name a time."""

import re

import pytest

from tests.recall.history import given, later, quoted, recalled, talk


@pytest.mark.parametrize(
    ("question", "day"),
    [
        ("What did I say yesterday?", "2026-05-19"),
        ("What was it last night?", "2026-05-19"),
        ("一昨日は何を話した？", "2026-05-18"),
        ("What did we discuss two days ago?", "2026-05-18"),
        ("先週何を話したっけ", "2026-05-12"),
        ("What did I tell you last Tuesday?", "2026-05-19"),
        ("What happened last March?", "2026-03-09"),
        ("二か月前の話", "2026-03-09"),
        ("去年の夏は何をした？", "2025-07-30"),
        ("What happened on July 30th, 2025?", "2025-07-30"),
        ("２０２５年３月４日の話", "2025-03-04"),
        ("What about 2025-03-04?", "2025-03-04"),
        ("What did I do in March last year?", "2025-03-04"),
        ("What did I do in 2023?", "2023-11-02"),
    ],
)
def test_date_in_the_question_recalls_that_time(app, question, day):
    days = ["2023-11-02", "2025-03-04", "2025-07-30", "2026-03-09", "2026-05-12", "2026-05-18"]
    for n, each in enumerate([*days, "2026-05-19"]):
        given(app, f"Entry {chr(ord('k') + n) * 3}.", at=f"{each}T12:00:00+00:00")
    later(app)

    assert re.findall(r"(?m)^\[(\S+) \w+\]$", quoted(app, question)) == [day]


@pytest.mark.parametrize(
    ("query", "days"),
    [
        ("一昨日", ["2026-05-18"]),
        ("3月9日", ["2026-03-09"]),
        ("last March", ["2026-03-09"]),
        ("2026-03-09", ["2026-03-09"]),
        ("yacht last March", []),
    ],
)
def test_search_for_a_date_alone_gives_what_was_said_then(app, query, days):
    for day in ("2026-03-09", "2026-05-18", "2026-05-19"):
        given(app, "Entry.", at=f"{day}T12:00:00+00:00")

    assert [result["at"][:10] for result in app.get("/search", q=query)["results"]] == days


def test_yesterday_is_the_persons_own(app):
    given(app, "Late swim.", at="2026-05-19T23:30:00+09:00")
    given(app, "Early run.", at="2026-05-20T06:30:00+09:00")
    later(app)

    assert recalled(app, "What did I say yesterday?", timezone="Asia/Tokyo") == ["Late swim."]


def test_date_and_words_each_keep_their_place(app):
    given(app, "I am allergic to shrimp.", *(f"I eat toast, variation {n}, at home." for n in range(400)))
    given(app, "Noodles at the station.", at="2026-05-19T12:00:00+00:00")
    talk(app, *(f"Chatter {n} about the garden." for n in range(400)), at="2026-05-18T08:00:00+00:00")
    later(app)

    assert "Noodles at the station." in recalled(app, "What did I eat yesterday?")
    assert "I am allergic to shrimp." in recalled(app, "Is the shrimp from two days ago safe?")


def test_what_happened_on_a_day_is_found_in_the_next_days_talk(app):
    given(app, "Went bowling last night.", "Quiet day.", at="2026-03-17T09:00:00+00:00")
    later(app)

    assert recalled(app, "Which activity did I try on March 16?") == ["Went bowling last night."]


def test_question_about_this_morning_is_no_greeting(app):
    given(app, "A bit dizzy.", at="2026-05-20T00:30:00+00:00")
    later(app)

    assert "A bit dizzy." in recalled(app, "How did I feel this morning?")
