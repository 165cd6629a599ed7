"""Choosing a model for one question, and the links of a look-up."""

from playwright.sync_api import expect

from tests.page.steps import dialog, press, say
from tests.standins.model import Calls, Found


def choose(page, opener, label, **choices):
    press(page, opener)
    for name, value in choices.items():
        dialog(page).locator(f"select[name={name}]").select_option(value)
    press(dialog(page), label)


def test_a_model_and_an_effort_hold_for_one_message_or_one_regeneration(model, visit):
    page = visit()
    written_by = page.locator("article .model")

    choose(page, "Model and effort", "Use", model="gpt-6.2-sol", effort="high")
    expect(page.locator(".composer")).to_contain_text("gpt-6.2-sol · Effort: High")
    say(page, "Why do bees swarm?")
    expect(written_by).to_have_text(["gpt-6.2-sol"])
    say(page, "And wasps?")
    expect(written_by).to_have_text(["gpt-6.2-sol", "gpt-6-luna"])
    choose(page, "Try another model", "Regenerate", model="gpt-6.2-sol")
    expect(written_by).to_have_text(["gpt-6.2-sol", "gpt-6.2-sol"])

    assert [body["reasoning_effort"] for body in model.asks] == ["high", "none", "low"]


def test_queries_and_links_show_under_the_answer_as_text(model, visit):
    page = visit()
    model.answer(Calls(("look_up", {"queries": ["Sendai weather"]})), "Sunny.")
    model.find(Found("Sunny.", ("<b>Forecast</b>", "https://weather.example/sendai")))

    say(page, "What is the weather?")
    expect(page.get_by_text("Searched the web for: Sendai weather")).to_be_visible()
    page.reload()

    expect(page.get_by_role("link", name="<b>Forecast</b>")).to_have_attribute(
        "href", "https://weather.example/sendai"
    )
    expect(page.locator(".markdown")).to_have_text("Sunny.")
