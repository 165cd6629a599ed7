"""The summary's lines that a model adds and drops."""

import random

import pytest

from tests.notes.scripting import (
    adding,
    line,
    summarize,
)


def hide_message(app, text):
    [id] = [message["id"] for message in app.history() if message["content"] == text]
    app.post("/hide", ids=[id])
    return app.summary().splitlines()


@pytest.mark.parametrize("sources", [[], [99], "one", None])
def test_a_line_is_drawn_from_its_sources_or_else_from_the_whole_batch(app, sources):
    app.ask("I keep bees.")
    app.ask("I ski.")
    summarize(app, adding(line("Bees", 1), line("Snow", 3), {"text": "Hobbies", "sources": sources}))

    assert hide_message(app, "I ski.") == ["Bees"]


@pytest.mark.parametrize(
    "reply",
    [
        adding(line("- user: apiary, two hives", 1, replaces=[1]), line("- user: skis", 1)),
        adding(line("- user: bees, two hives", 1), line("- user: skis", 1), drop=[1]),
        adding(line("- user: apiary, two hives"), line("- user: skis", 1), drop=[1]),
    ],
)
def test_a_line_that_takes_the_place_of_another_goes_with_that_ones_sources(app, reply):
    app.learn("I keep bees.", summary="- user: keeps bees")
    app.ask("Two hives now, and I ski.")
    assert len(summarize(app, reply)) == 2
    app.restart()

    assert hide_message(app, "I keep bees.") == ["- user: skis"]


def test_a_reworded_secret_line_stays_secret(app):
    app.ask("The PIN is 4821.")
    summarize(app, adding(line("PIN 4821", 1, secret=True)))
    app.ask("For the bank.")

    summarize(app, adding(line("Bank PIN 4821", 1, replaces=[1])))

    assert [(each["text"], each["secret"]) for each in app.get("/memory")["lines"]] == [
        ("Bank PIN 4821", True)
    ]


def test_the_persons_lines_stay_and_a_model_that_only_appends_is_bounded(app):
    typed = ["Never suggest alcohol", *(f"- Plant {n} stands on shelf {n % 7}" for n in range(300))]
    app.put("/summary", summary="\n".join(typed))
    for round in range(8):
        app.ask(f"Round {round}")
        added = [
            line(f"- user: topic {round}.{n} was talked over at some length", replaces=[1]) for n in range(20)
        ]
        summary = summarize(app, adding(*added, drop=[1, 2, 3]))

    assert summary[: len(typed)] == typed
    assert len("\n".join(summary[len(typed) :])) < 5000 and "topic 7.19" in summary[-1]


def test_twenty_long_japanese_lines_fit_and_survive_the_night(app, model):
    kana = [chr(code) for code in range(ord("ぁ"), ord("ん"))]
    lines = ["- " + "".join(random.Random(n).sample(kana, 52)) for n in range(20)]

    app.learn("こんにちは", summary="\n".join(lines))
    app.post("/compact")

    assert app.summary().splitlines() == lines


def test_a_line_is_not_added_twice_unless_under_another_heading(app):
    app.learn("One.", summary="Mum:\n- allergic to nuts\n- user: skis")

    app.learn("Two.", summary="- user: skis\nN/A\nDad:\n- allergic to nuts")

    assert app.summary().splitlines()[2:] == ["- user: skis", "Dad:", "- allergic to nuts"]
