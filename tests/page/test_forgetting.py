"""Hiding and erasing, and that what went also leaves the screen."""

import re

from playwright.sync_api import expect

from tests.browser import quiet, sign_in_link
from tests.harness import fact, notes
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


def test_hide_all_takes_what_the_search_listed_as_one_act(app, visit):
    for text in ("My card is 4111-2222-3333-4444.", "I like tea."):
        app.ask(text)
    imported(app, [f"Card {n} is 4111 2222 3333 4444." for n in range(60)])
    page = visit()
    search(page, "4111 2222 3333 4444")

    press(page, "Hide all")
    expect(dialog(page)).to_contain_text("Messages: 62")
    assert len(app.said()) == 32
    submit(page, label="Hide")
    assert app.said() == ["I like tea."]

    press(row(card(go(page, "memory/hidden"), "Hidden"), "Messages: 62"), "Restore")
    expect(page.get_by_text("Nothing is hidden.")).to_be_visible()
    assert len(app.said()) == 32


def test_a_preview_says_why_and_takes_only_what_stays_ticked(app, visit):
    app.learn("My plumber is on 090-1234-9999.", conversation="house")
    app.learn("For the SIM it is 1234.", conversation="note")
    app.learn("My SIM PIN is 1234.", fact("The SIM PIN is 1234", "My SIM PIN is 1234"), conversation="sim")
    page = visit("chat/sim")
    press(page.get_by_role("article").first, "More")
    press(dialog(page), "Erase")
    maybe = card(page, "May also tell of it")

    expect(row(dialog(page), "The SIM PIN is 1234")).to_contain_text("Learned from it")
    expect(row(maybe, "For the SIM").first).to_contain_text(re.compile("Also says: .*1234"))
    row(dialog(page), "Its reply").get_by_role("checkbox").uncheck()
    row(maybe, "For the SIM").filter(has_text="You").get_by_role("checkbox").check()
    expect(quiet(page).get_by_role("checkbox", name="Its reply").first).not_to_be_checked()
    erase_for_good(page)

    assert app.said() == ["My plumber is on 090-1234-9999."] == app.facts()
    assert [message["content"] for message in app.history(conversation="sim")] == ["Noted."]


def test_hiding_asks_first_if_more_would_go_and_some_words_can_do_instead(app, visit):
    told = "We moved to Sendai. My PIN is 907146. Aya is allergic to eggs."
    app.learn(
        told, fact("PIN is 907146", "My PIN is 907146"), fact("Aya: egg allergy", "Aya is allergic to eggs")
    )
    page = visit()
    press(page.get_by_role("article").first, "More")
    press(dialog(page), "Hide")
    expect(row(dialog(page), "egg allergy")).to_be_visible()
    assert app.said() == [told]

    press(page, "Just some words…")
    dialog(page).get_by_label("Words").fill("my password")
    press(page, "Next")
    expect(dialog(page).get_by_role("alert")).to_have_text("Those words are not in this message.")
    select = "node => getSelection().setBaseAndExtent(node.firstChild, 20, node.firstChild, 37)"
    dialog(page).get_by_text("We moved").evaluate(select)
    expect(dialog(page).get_by_label("Words")).to_have_value("My PIN is 907146.")
    press(page, "Next")
    expect(row(dialog(page), "Part of a message")).to_contain_text("My PIN is 907146")
    submit(page, label="Hide")

    expect(said(page).first).to_have_text(re.compile(r"We moved to Sendai\. \[…\]\.? Aya is"))
    assert app.facts() == ["Aya: egg allergy"]
    press(row(go(page, "memory/hidden"), "Parts of messages: 1"), "Erase")
    erase_for_good(page)
    assert b"907146" not in app.stored_bytes() and app.facts() == ["Aya: egg allergy"]


def test_an_exchange_alone_is_hidden_at_once_and_what_is_like_it_is_offered(app, visit):
    app.ask("The shed code is 7781.", conversation="shed")
    app.ask("I told Ken 7781.", conversation="ken")
    page = visit("chat/shed")
    press(page.get_by_role("article").first, "More")
    press(dialog(page), "Hide")

    press(page, "Similar (1)")
    dialog(page).get_by_role("checkbox", name="I told Ken").check()
    submit(page, label="Hide")

    assert app.said() == []


def test_erase_all_offers_what_is_hidden_and_has_the_words(app, visit):
    app.post("/hide", ids=[app.ask("It was 907146 once.", conversation="old")["question_id"]])
    app.ask("My PIN is 907146.", conversation="new")
    page = visit()
    search(page, "907146")
    press(page, "Erase all")

    card(page, "May also tell of it").get_by_role("checkbox", name="It was 907146").check()
    erase_for_good(page)

    assert b"907146" not in app.stored_bytes()


def test_an_erase_takes_only_what_its_preview_showed_and_says_what_is_left(app, github, visit):
    app.ask("My PIN is 907146.")
    old = app.link()["url"]
    page = visit()
    search(page, "907146")
    press(page, "Erase all")
    expect(dialog(page)).to_contain_text("Messages: 2 · Facts: 0")

    app.model.note(notes("", fact("Has the PIN 907146", "My PIN is 907146")))
    app.post("/summarize")
    press(page, "Erase for good")
    expect(dialog(page).get_by_role("alert")).to_contain_text("More would be erased")
    expect(dialog(page)).to_contain_text("Has the PIN 907146")
    assert len(app.said()) == 1
    press(page, "Erase for good")

    outcome = page.get_by_role("dialog", name="Erased")
    expect(outcome).to_contain_text("It has been destroyed.")
    expect(outcome).to_contain_text("Whatever the model provider keeps")
    expect(outcome.get_by_role("link")).to_have_attribute("href", re.compile(f"^(?!{old})https://gist"))
    expect(page.get_by_label("Words to find")).to_be_empty()
    assert "907146" not in content(page)

    press(outcome, "Close")
    github.before = lambda request: Response(503)
    press(go(page, "settings/data"), "Erase this memory")
    press(page, "Erase for good")
    expect(outcome).to_contain_text("still being destroyed")


def test_what_is_erased_leaves_another_tab_its_search_box_and_its_draft(app, visit):
    app.ask("My PIN is 907146.")
    page = visit()
    chat, searching = new_tab(page), new_tab(page)
    box(chat).fill("Is 907146 safe?")
    expect(box(page)).to_have_value("Is 907146 safe?")
    search(searching, "907146")
    expect(searching.locator("mark")).to_be_visible()

    search(page, "907146")
    press(page, "Erase all")
    erase_for_good(page)

    expect(box(chat)).to_have_value("Is  safe?")
    expect(chat.get_by_text("Nothing here")).to_be_visible()
    expect(searching.get_by_label("Words to find")).to_be_empty()
    assert "907146" not in content(chat) + content(searching) + str(page.context.storage_state())


def test_what_another_device_hides_or_erases_leaves_a_page_that_nobody_touches(app, browse):
    pin = app.ask("My PIN is 907146.")["question_id"]
    app.ask("I like tea.")
    page = browse("about:blank")
    page.clock.install()
    page.goto(sign_in_link(app))
    expect(said(page)).to_have_count(4)
    box(quiet(page)).fill("I said: My PIN is 907146.")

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
