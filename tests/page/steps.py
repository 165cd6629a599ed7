"""What a person does on the page, and where they look.

A step first lets the page become quiet. So must a test, before an `assert` or anything else that does not
wait. A test of what happens while a request is under way forces that order, as those in test_order.py do.
"""

from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

from playwright.sync_api import expect

from tests.browser import quiet


def phone(width, height):
    return {"viewport": {"width": width, "height": height}, "has_touch": True, "is_mobile": True}


PHONE = phone(390, 780)


@contextmanager
def changing_address(page):
    """Wait, after the block, until the page has heard of it. A browser tells it a moment later."""
    heard = page.evaluate_handle("[new Promise(heard => addEventListener('hashchange', () => heard()))]")
    yield
    heard.evaluate("([promise]) => promise")


def go(page, view):
    if quiet(page).evaluate("location.hash") != f"#{view}":
        with changing_address(page):
            page.evaluate("view => location.hash = view", view)
    return page


def follow(link):
    """Click a link to another view."""
    with changing_address(quiet(link.page)):
        link.click()
    quiet(link.page)


def go_back(page):
    with changing_address(page):
        page.go_back()


def new_tab(page):
    tab = page.context.new_page()
    tab.goto(page.url)
    tab.get_by_role("heading", level=1).wait_for()
    return quiet(tab)


def come_back(page):
    """Look at the page again, as after using another app."""
    quiet(page).evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    return quiet(page)


def content(page):
    return quiet(page).content()


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def press(within, name):
    """Press a button. A test is quick enough for a double tap, so it uses no pointer."""
    target = button(within, name)
    quiet(target.page)
    target.press("Enter")


def box(page):
    return page.locator(".composer textarea")


def say(page, text):
    expect(page.locator(".icon-stop")).to_have_count(0)
    box(quiet(page)).fill(text)
    box(page).press("Control+Enter")


def said(page):
    """Return the texts of the conversation on screen."""
    return page.locator("article > :is(.bubble, .markdown):not(:empty)")


def settled(page):
    """Wait until no answer is on its way."""
    expect(page.get_by_role("log")).not_to_have_attribute("aria-busy", "true")
    return quiet(page)


def card(page, title):
    return page.get_by_role("region", name=title, exact=True)


def row(within, text):
    return within.get_by_role("listitem").filter(has_text=text)


def dialog(page):
    return page.get_by_role("dialog").last


def submit(page, fields=None, label="Save"):
    quiet(page)
    for name, text in (fields or {}).items():
        dialog(page).get_by_label(name).first.fill(text)
    press(dialog(page), label)
    expect(page.get_by_role("dialog")).to_have_count(0)


def erase_for_good(page):
    press(page, "Erase for good")
    press(page.get_by_role("dialog", name="Erased"), "Close")


def search(page, words):
    go(page, "memory/search").get_by_label("Words to find").fill(words)
    page.keyboard.press("Enter")


def top_of(element):
    quiet(element.page)
    return element.evaluate("node => node.getBoundingClientRect().top")


def imported(app, texts, conversation="old", start=datetime(2025, 3, 1, tzinfo=UTC), hours_apart=0.01):
    """Store the texts as a conversation in which the person and the assistant take turns."""
    messages = [
        {
            "role": "assistant" if n % 2 else "user",
            "content": text,
            "at": (start + timedelta(hours=n * hours_apart)).isoformat(),
        }
        for n, text in enumerate(texts)
    ]
    app.post("/import", messages=messages, conversation=conversation)
