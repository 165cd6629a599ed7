"""A model and an effort for one question, and how much of a conversation the model sees."""

import pytest


def test_one_question_goes_to_another_model_on_the_same_memory(start_app, model):
    app = start_app(OMOIDE_MODELS="gpt-6.3-astra, gpt-5.5")
    app.ask("I keep bees.")

    answer = app.ask("Why do they swarm?", model="gpt-6.2-sol", effort="high")
    assert "I keep bees." in model.prompt
    app.ask("Thanks.")

    sent = [(body["model"], body["reasoning_effort"]) for body in model.asks]
    assert sent == [("gpt-6-luna", "none"), ("gpt-6.2-sol", "high"), ("gpt-6-luna", "none")]
    assert answer["usage"]["model"] == app.history()[3]["model"] == "gpt-6.2-sol"
    assert app.get("/account")["models"] == ["gpt-6-luna", "gpt-6.2-sol", "gpt-6.3-astra", "gpt-5.5"]


@pytest.mark.parametrize("choice", [{"model": "gpt-6.3-astra"}, {"effort": "utmost"}])
def test_other_choices_are_refused_before_anything_is_stored(app, model, choice):
    reply = app.call("POST", "/ask", {"text": "Hello", **choice})

    assert (reply.status_code, reply.json()["error"]["field"]) == (400, *choice)
    assert (app.history(), model.requests) == ([], [])


@pytest.mark.parametrize(("context", "holds_both"), [("", True), ("32000", False)])
def test_two_long_specifications_are_seen_whole_if_the_model_holds_them(
    start_app, model, context, holds_both
):
    app = start_app(OMOIDE_CONTEXT_TOKENS=context)
    first, second = (
        "".join(f"{name} clause {n} must hold. " for n in range(2900)) for name in ("Red", "Tan")
    )
    app.ask(first)
    app.ask(second)

    app.ask("Compare them")

    assert len(first) > 74_000 and second.strip() in model.prompt
    assert (first.strip() in model.prompt) == holds_both


def test_list_of_ids_that_a_model_sends_as_text_is_taken(app, model):
    id = app.ask("My bike lock is 4711.")["question_id"]
    model.answer(f'{{"name": "hide", "arguments": {{"ids": "[\\"{id}\\"]"}}}}', "Done.")

    answer = app.ask("Please drop my bike lock.")

    assert answer["answer"].startswith("Done.") and "My bike lock is 4711." not in app.said()
