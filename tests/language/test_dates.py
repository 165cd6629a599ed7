"""The periods that a question names."""

from datetime import date, timedelta

import pytest

from omoide.language.dates import periods, terms_besides_dates

TODAY = date(2026, 5, 20)  # a Wednesday


def likeliest(text):
    first, after = periods(text, TODAY)[0]
    return f"{first} {after - timedelta(1)}"


@pytest.mark.parametrize(
    ("days", "texts"),
    [
        ("2026-05-19 2026-05-19", ["yesterday", "昨日の話", "last Tuesday", "a day ago"]),
        ("2026-05-18 2026-05-18", ["two days ago", "a couple of days ago", "一昨日", "2日前", "月曜日に"]),
        ("2026-05-11 2026-05-17", ["last week", "a week ago", "先週"]),
        (
            "2026-03-01 2026-03-31",
            ["in March", "in March this year", "last March", "二か月前", "3月に", "March 2026"],
        ),
        (
            "2025-03-04 2025-03-04",
            ["2025-03-04", "on 4th March, 2025", "March 4, 2025", "２０２５年３月４日"],
        ),
        ("2025-06-01 2025-08-31", ["last summer", "去年の夏", "去年夏", "夏休みに", "in the summer of 2025"]),
        ("2025-09-01 2025-11-30", ["秋に何を買った？", "in the fall"]),
        (
            "2023-01-01 2023-12-31",
            ["What did I do in 2023?", "2023", "2023年", "my 2023 trip", "in 2023 was"],
        ),
        ("2026-03-01 2026-05-20", ["since March", "since early March", "3月から", "3月以降に走った回数"]),
        ("2026-05-18 2026-05-20", ["since Monday", "月曜日から"]),
        ("2026-05-11 2026-05-20", ["since last week", "先週から"]),
        ("2024-01-01 2026-05-20", ["since 2024", "2024年以来"]),
        ("2026-05-06 2026-05-20", ["the past two weeks", "in the last 14 days", "ここ2週間", "過去二週間で"]),
        ("2026-05-13 2026-05-20", ["the past week", "over the last week", "この1週間"]),
        ("2026-05-17 2026-05-20", ["the last few days", "ここ数日"]),
        ("2026-01-01 2026-03-31", ["between January and March", "from Jan to March", "1月から3月まで"]),
        ("2025-11-01 2026-02-28", ["from November to February"]),
        ("2023-08-01 2023-09-30", ["between August and September 2023"]),
        ("2023-08-11 2023-08-15", ["between August 11 and August 15 2023"]),
        (
            "2026-05-19 2026-05-19",
            ["Since I was ill, what did I skip yesterday?", "from Rome to Pisa yesterday"],
        ),
    ],
)
def test_ways_to_name_a_period_agree(days, texts):
    assert {text: likeliest(text) for text in texts} == dict.fromkeys(texts, days)


@pytest.mark.parametrize(
    "text",
    [
        "秋葉原で何を買った？",
        "春巻きのレシピ",
        "青春18きっぷ",
        "千秋さんの電話番号",
        "2000 yen",
        "a budget of 2000 dollars",
        "say it in 2000 words",
        "It cost $1999",
        "room 2014",
        "2000円のランチ",
        "2000年前の遺跡",
        "this may help",
        "May I ask about the fall I had?",
        "I waited two weeks",
        "in 0000",
    ],
)
def test_look_alike_names_no_period(text):
    assert periods(text, TODAY) == []


def test_month_without_a_year_may_be_any_recent_one():
    assert [first.year for first, _ in periods("in June", TODAY)][:3] == [2025, 2024, 2023]


def test_date_alone_is_told_from_a_date_with_words():
    assert not any(map(terms_besides_dates, ["since March", "the past two weeks", "3月9日", "先週から"]))
    assert all(map(terms_besides_dates, ["yacht last March", "先週の会議"]))
