"""Dialogs, the keyboard's place, and the size of things on a phone."""

import pytest
from playwright.sync_api import expect

from tests.browser import quiet
from tests.page.held import Held
from tests.page.steps import (
    PHONE,
    box,
    button,
    card,
    dialog,
    erase_for_good,
    go,
    go_back,
    press,
    row,
    search,
    submit,
)

VIEWS = ("chat/c", "memory/facts", "memory/summary", "memory/search", "memory/hidden")
VIEWS += ("settings/general", "settings/devices", "settings/data", "settings/usage")


@pytest.mark.parametrize("leave", ["Escape", "Back", "Cancel"])
def test_leaving_a_dialog_with_typed_text_asks_first(visit, leave):
    page = visit("memory")
    press(card(page, "Facts"), "Add")
    page.keyboard.type("Plays the cello")

    def try_to_leave():
        if leave == "Cancel":
            press(page, "Cancel")
        else:
            go_back(page) if leave == "Back" else page.keyboard.press("Escape")
        expect(dialog(page)).to_contain_text("Discard what you typed?")

    try_to_leave()
    page.keyboard.press("Escape")
    expect(page.get_by_label("Text")).to_have_value("Plays the cello")
    try_to_leave()
    submit(page, label="Discard")
    expect(page.get_by_role("heading", level=1)).to_have_text("Memory")


def test_a_busy_dialog_cannot_be_closed(app, visit):
    app.link()
    app.ask("I like tea.")
    page = visit("settings/data")
    for opener, label, path in [
        ("Unlink", "Unlink", "gist"),
        ("Erase this memory", "Erase for good", "memory"),
    ]:
        press(page, opener)
        asking = page.get_by_role("dialog").filter(has=button(page, label))
        asking.wait_for()
        request = Held(app, f"/{path}", method="DELETE")
        press(asking, label)

        with request:
            expect(button(asking, "Cancel")).to_be_disabled()
            for _ in range(3):
                page.keyboard.press("Escape")
            go_back(page)
            expect(asking).to_be_visible()

        expect(asking).to_have_count(0)
    assert (app.said(), app.get("/memory")["gist"]["state"]) == ([], "unlinked")


def test_the_focus_stays_near_after_save_erase_and_unlink(app, visit):
    app.link()
    for text in ("Owns a kayak", "Plays the cello"):
        app.post("/facts", text=text)
    page = visit("memory")

    press(row(page, "cello"), "Correct")
    submit(page, {"Text": "Plays the viola"})
    expect(button(row(page, "viola"), "Correct")).to_be_focused()

    press(row(page, "viola"), "Erase")
    expect(button(page, "Cancel")).to_be_focused()
    erase_for_good(page)
    expect(row(page, "kayak")).to_be_focused()

    press(go(page, "settings/data"), "Unlink")
    submit(page, label="Unlink")
    expect(card(page, "Gist").locator(":scope:focus, :focus")).to_have_count(1)


def test_on_a_small_phone_markup_stays_text_all_fits_and_targets_are_44_pixels(app, model, visit):
    markup = f'<img src=x onerror="alert(1)"> {"".join(map(str, range(99)))}'
    model.default_answer = markup
    app.learn(markup, conversation="c")
    app.put("/personas/tutor", prompt=markup)
    app.post("/hide", ids=[app.post("/facts", text="Owns a kayak")["id"]])
    app.link()
    page = visit(**PHONE | {"viewport": {"width": 320, "height": 600}})
    search(page, "onerror")
    faults = """all => all.filter(node => node.checkVisibility()).filter(node => {
        const {right, width, height} = node.getBoundingClientRect();
        const isTarget = node.matches("button, summary, select, textarea, input, nav a, a.button, a.source");
        return right > innerWidth || (isTarget && Math.min(width, height) < 43.9);
    }).map(node => node.outerHTML.slice(0, 100))"""

    for view in VIEWS:
        go(page, view).locator(f'a[aria-current][href="#{view}"]').first.wait_for(state="attached")
        expect(quiet(page).locator("main .dots")).to_have_count(0)
        assert page.locator("main *").evaluate_all(faults) == [], view
        assert page.locator("img").count() == 0

    go(page, "chat/c").set_viewport_size({"width": 844, "height": 300})
    expect(box(page)).to_be_in_viewport(ratio=1)
