"""Hiding and erasing, and that what went also leaves the screen."""

import re

from playwright.sync_api import expect

from tests.browser import quiet, sign_in_link
from tests.page.steps import (
    PHONE,
    box,
    button,
    card,
    come_back,
    content,
    dialog,
    erase_for_good,
    go,
    imported,
    new_tab,
    press,
    row,
    said,
    search,
    submit,
)
from tests.standins.server import Response


def middle_of(element):
    element.wait_for()
    edges = element.bounding_box()
    return edges["x"] + edges["width"] / 2, edges["y"] + edges["height"] / 2


def test_hide_all_previews_whole_words_and_is_one_act(app, visit):
    for text in ("My cat is ill.", "Take the medication.", "What a location!"):
        app.ask(text)
    page = visit()
    search(page, "cat")

    press(page, "Hide all")
    expect(dialog(page).locator(".said")).to_have_text(["My cat is ill.", "Noted."])
    expect(dialog(page)).to_contain_text("only part of a word: 2")
    assert len(app.said()) == 3
    submit(page, label="Hide")
    assert app.said() == ["Take the medication.", "What a location!"]

    press(row(card(go(page, "memory/hidden"), "Hidden"), "Messages: 2"), "Restore")
    expect(page.get_by_text("Nothing is hidden.")).to_be_visible()
    assert len(app.said()) == 3


def test_an_erase_takes_only_what_its_preview_showed_and_says_what_is_left(app, github, visit):
    app.learn("My PIN is 9071.")
    old = app.link()["url"]
    page = visit()
    search(page, "9071")
    press(page, "Erase all")
    expect(dialog(page)).to_contain_text("Messages: 2 · Facts: 1")

    app.ask("Again, it is 9071.")
    press(page, "Erase for good")
    expect(dialog(page).get_by_role("alert")).to_contain_text("More would be erased")
    expect(dialog(page)).to_contain_text("Again, it is 9071.")
    assert len(app.said()) == 2
    press(page, "Erase for good")

    outcome = page.get_by_role("dialog", name="Erased")
    expect(outcome).to_contain_text("It has been destroyed.")
    expect(outcome).to_contain_text("Whatever the model provider keeps")
    expect(outcome.get_by_role("link")).to_have_attribute("href", re.compile(f"^(?!{old})https://gist"))
    expect(page.get_by_label("Words to find")).to_be_empty()
    assert "9071" not in content(page)

    press(outcome, "Close")
    github.before = lambda request: Response(503)
    press(go(page, "settings/data"), "Erase this memory")
    press(page, "Erase for good")
    expect(outcome).to_contain_text("still being destroyed")


def test_what_is_erased_leaves_another_tab_its_search_box_and_its_draft(app, visit):
    app.ask("My PIN is 9071.")
    page = visit()
    chat, searching = new_tab(page), new_tab(page)
    box(chat).fill("Is 9071 safe?")
    expect(box(page)).to_have_value("Is 9071 safe?")
    search(searching, "9071")
    expect(searching.locator("mark")).to_be_visible()

    search(page, "9071")
    press(page, "Erase all")
    erase_for_good(page)

    expect(box(chat)).to_have_value("Is  safe?")
    expect(chat.get_by_text("Nothing here")).to_be_visible()
    expect(searching.get_by_label("Words to find")).to_be_empty()
    assert "9071" not in content(chat) + content(searching) + str(page.context.storage_state())


def test_what_another_device_hides_or_erases_leaves_a_page_that_nobody_touches(app, browse):
    pin = app.ask("My PIN is 9071.")["question_id"]
    app.ask("I like tea.")
    page = browse("about:blank")
    page.clock.install()
    page.goto(sign_in_link(app))
    expect(said(page)).to_have_count(4)
    box(quiet(page)).fill("I said: My PIN is 9071.")

    app.post("/hide", ids=[pin])
    page.clock.fast_forward(30_000)
    expect(said(page)).to_have_text(["I like tea.", "Noted."])
    expect(box(page)).to_have_value("I said: ")

    app.delete("/memory", confirm=True)
    come_back(page)
    expect(said(page)).to_have_count(0)
    expect(box(page)).to_be_empty()


def test_a_double_tap_hides_one_fact_and_erases_none(app, visit):
    for n in range(12):
        app.post("/facts", text=f"Owns book {n}.")
    page = visit("memory", **PHONE)
    page.evaluate(
        "Object.defineProperty(Event.prototype, 'timeStamp', {get: () => 0})"
    )  # however slow the test
    rows = card(page, "Facts").get_by_role("listitem")

    place = middle_of(button(rows.first, "Hide"))
    page.touchscreen.tap(*place)
    expect(rows).to_have_count(11)
    quiet(page).touchscreen.tap(*place)

    press(rows.first, "Erase")
    place = middle_of(button(page, "Erase for good"))
    submit(page, label="Cancel")
    button(rows.first, "Erase").dispatch_event(
        "click", {"detail": 1, "clientX": place[0], "clientY": place[1]}
    )
    button(page, "Erase for good").tap()

    submit(page, label="Cancel")
    assert len(app.facts()) == 11


def test_all_of_a_large_hide_can_be_reached_and_erased(app, visit):
    imported(app, [f"Item {n}." for n in range(500)])
    imported(app, [f"Item {n}." for n in range(500, 520)], conversation="older")
    app.post("/hide", text="Item")
    page = visit("memory/hidden")

    press(row(page, "Messages: 520"), "Show all")
    press(dialog(page), "Show more")
    expect(dialog(page).locator(".row")).to_have_count(520)
    page.keyboard.press("Escape")
    press(page, "Erase")
    erase_for_good(page)

    assert app.get("/hidden")["hides"] == []
    assert b"Item 519" not in app.stored_bytes()
