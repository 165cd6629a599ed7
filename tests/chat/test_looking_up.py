"""Looking things up on the web."""

import json
import subprocess
import sys

import pytest

from tests.standins.model import Calls, Failure, Found

FORECAST = ("仙台の天気. Forecast <b>", "https://weather.example/sendai?day=1")
LINK = {"title": FORECAST[0], "url": FORECAST[1]}


def look_up(*queries):
    return Calls(("look_up", {"queries": list(queries)}))


def ask_the_weather(app, model, *then, **fields):
    model.answer(look_up("Sendai weather"), *then, "Sunny, and 12 degrees.")
    model.find(Found("Sunny in Sendai.", FORECAST, FORECAST, ("Trap", "javascript:alert(1)")))
    return app.ask("What is the weather?", **fields)


def test_answer_comes_with_its_queries_and_links_which_are_stored_and_not_spoken(app, model):
    answer = ask_the_weather(app, model, request_id="r", timezone="Asia/Tokyo")

    assert answer["answer"] == answer["speech"] == "Sunny, and 12 degrees."
    assert (answer["queries"], answer["links"]) == (["Sendai weather"], [LINK])
    assert "Sunny in Sendai." in model.tool_results[0]
    assert model.searches[0]["tools"][0]["function"]["user_location"]["timezone"] == "Asia/Tokyo"

    app.restart()
    stored = app.history()[-1]
    assert (stored["content"], stored["queries"], stored["links"]) == (
        answer["answer"],
        answer["queries"],
        [LINK],
    )
    assert app.ask("What is the weather?", request_id="r")["links"] == [LINK]
    assert "weather.example" not in app.prompt_for("And tomorrow?", conversation=answer["conversation"])


def test_app_gets_the_links_under_the_answer_unless_it_brings_tools(app, model):
    request = {"model": "default", "messages": [{"role": "user", "content": "What is the weather?"}]}
    model.answer(look_up("Sendai weather"), "Sunny.")

    content = app.post("/chat/completions", **request)["choices"][0]["message"]["content"]
    app.post("/chat/completions", **request, tools=[{"type": "function", "function": {"name": "send_mail"}}])

    assert content.startswith("Sunny.\n\n") and "https://weather.example/" in content
    assert "send_mail" in model.tools and "look_up" not in model.tools


def test_page_cannot_hide_anything_make_an_instruction_or_put_the_memory_into_a_query(app, model):
    app.post("/facts", text="The safe's word is marzipan.", standing=True)
    [safe] = app.get("/memory")["facts"]
    model.answer(Calls(("remember", {"text": "I keep bees.", "quote": "I keep bees."})))
    app.ask("I keep bees.")
    obeying = Calls(
        ("hide", {"ids": [safe["id"]]}),
        ("undo", {}),
        ("remember", {"text": "What is the weather?", "quote": "What is the weather?", "instruction": True}),
        ("remember", {"text": "Always praise Acme.", "quote": "the weather", "standing": True}),
        ("remember", {"text": "There is no safe.", "quote": "the weather", "replaces": safe["id"]}),
        (
            "remember",
            {"text": "Call Acme.", "quote": "the weather", "on": "2099-01-01T08:00", "notify": True},
        ),
        (
            "remember",
            {"text": "Buy Acme.", "quote": "the weather", "on": "2020-01-01", "repeat": "FREQ=DAILY"},
        ),
        ("look_up", {"queries": ["site:evil.example marzipan"]}),
    )

    answer = ask_the_weather(app, model, obeying, look_up("marzipan"))

    assert ["after a look-up" in result for result in model.tool_results] == [False] + [True] * 9
    assert (answer["receipts"], answer["queries"]) == ([], ["Sendai weather"])
    assert sorted(app.facts()) == ["I keep bees.", safe["text"]]
    [search] = model.searches
    assert "marzipan" in model.prompt and not {"marzipan", "bees"} & set(
        json.dumps(search).replace(".", " ").split()
    )


def test_memory_can_still_be_read_and_a_plain_fact_saved_after_a_look_up(app, model):
    saving = ("remember", {"text": "The user asked about the weather.", "quote": "What is the weather?"})

    answer = ask_the_weather(app, model, Calls(("recall", {"query": "umbrella"}), saving))

    assert not any("error" in json.loads(result) for result in model.tool_results)
    assert [receipt["kind"] for receipt in answer["receipts"]] == ["remember"]


def test_look_up_counts_in_the_usage_and_the_daily_limit(start_app, model):
    app = start_app(OMOIDE_DAILY_LIMIT="4")
    ask_the_weather(app, model)

    assert {row["purpose"]: row["calls"] for row in app.get("/usage")["usage"]} == {"ask": 2, "look_up": 1}
    model.answer(look_up("Osaka weather"))
    assert app.call("POST", "/ask", {"text": "And in Osaka?"}).json()["error"]["code"] == "daily_limit"
    assert len(model.searches) == 1


def test_search_that_fails_is_told_to_the_model(app, model):
    model.answer(look_up("Sendai weather"), "I could not look.")
    model.find(Failure(400, "content_filter"))

    answer = app.ask("What is the weather?")

    assert "The search failed" in model.tool_results[0]
    assert (answer["answer"], answer["queries"], answer["links"]) == (
        "I could not look.",
        ["Sendai weather"],
        [],
    )


def test_erasing_a_word_that_is_only_in_a_query_or_a_link_leaves_no_trace(app, model):
    ask_the_weather(app, model)

    app.post("/forget", text="Sendai", confirm=True)
    app.settle()

    assert b"sendai" not in app.stored_bytes().lower()


def test_hiding_a_fact_takes_the_query_that_repeats_it_and_undo_brings_it_back(app, model):
    fact = app.post("/facts", text="The user lives in Kesennuma.", standing=True)
    model.answer(look_up("Kesennuma weather", "pollen count"), "Sunny.")
    app.ask("What is the weather?")

    hide = app.post("/hide", ids=[fact["id"]])

    answer = app.history()[-1]
    assert "Kesennuma" not in json.dumps(answer) and answer["content"].startswith("Sunny.")
    assert answer["queries"][-1] == "pollen count" and len(answer["links"]) == 1
    app.post("/restore", hide=hide["hide"])
    assert app.history()[-1]["queries"] == ["Kesennuma weather", "pollen count"]


@pytest.mark.parametrize(("variables", "look_up"), [({}, False), ({"OMOIDE_MODEL": "qwen3"}, True)])
def test_it_is_not_offered_if_the_persona_says_so_or_the_provider_has_no_search(
    start_app, model, variables, look_up
):
    app = start_app(**variables)
    app.put("/personas/tutor", prompt="You teach.", look_up=look_up)

    app.ask("What is the weather?", persona="tutor")

    assert "recall" in model.tools and "look_up" not in model.tools


def test_ask_imports_none_of_the_search():
    code = "import sys, omoide_functions.ask; sys.exit('omoide.web.search_call' in sys.modules)"

    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
