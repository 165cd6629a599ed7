"""Moving about a long history, without the view jumping."""

import threading
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from tests.harness import fact
from tests.page.steps import (
    button,
    card,
    dialog,
    follow,
    go,
    go_back,
    imported,
    press,
    said,
    say,
    search,
    settled,
    top_of,
)
from tests.standins.model import Slow

LINES = [f"Line {n}." for n in range(200)]


def line(page, n):
    return page.get_by_role("log").get_by_text(f"Line {n}.", exact=True)


def test_the_view_stays_when_earlier_messages_load_or_an_answer_arrives(app, model, visit):
    imported(app, LINES[:70])
    page, go_on = visit("chat/old"), threading.Event()
    expect(line(page, 69)).to_be_in_viewport()

    button(page, "Earlier messages").scroll_into_view_if_needed()
    before = top_of(line(page, 40))
    press(page, "Earlier messages")
    expect(said(page)).to_have_count(60)
    assert top_of(line(page, 40)) == pytest.approx(before, abs=1)

    model.answer(Slow("Well.\n\n" * 30 + "Wait.", go_on, "\n\nMore." * 30 + " Done."))
    say(page, "Go on")
    expect(page.get_by_text("Wait.")).to_be_in_viewport()
    line(page, 10).scroll_into_view_if_needed()
    before = top_of(line(page, 10))
    go_on.set()
    expect(said(settled(page)).last).to_contain_text("Done.")
    assert top_of(line(page, 10)) == pytest.approx(before, abs=1)

    press(page, "Go to the end")
    expect(page.get_by_text("Done.")).to_be_in_viewport()


def test_a_source_opens_in_place_and_leads_to_where_it_was_said(app, visit):
    imported(app, [*LINES[:100], "My locker is 42.", *LINES[101:]])
    imported(app, ["Hello."] * 40, conversation="new")
    page = visit("chat/new")
    expect(said(page)).to_have_count(30)
    say(page, "Which locker is mine?")
    expect(said(settled(page)).last).to_have_text("Noted.")
    page.reload()

    sources = page.get_by_text("Sources (")
    before = top_of(sources)
    sources.click()
    page.get_by_role("textbox").press("a")
    assert top_of(sources) == pytest.approx(before, abs=1)

    follow(page.get_by_role("link", name="My locker is 42."))
    expect(page.locator("article[aria-current]")).to_have_text("My locker is 42.")
    expect(page.locator("article[aria-current]")).to_be_in_viewport()
    for label in ("Earlier messages", "Later messages"):
        while button(page, label).count():
            count = said(page).count()
            press(page, label)
            expect(said(page)).not_to_have_count(count)
    expect(said(page)).to_have_text([*LINES[:100], "My locker is 42.", *LINES[101:]])


def test_a_date_leads_to_what_was_said_from_that_day(app, visit):
    imported(app, LINES[:20], hours_apart=24)
    page = visit("memory/search")

    page.get_by_label("Jump to a date").fill("2025-03-11")
    page.locator(".row a").first.click()

    expect(page.locator("article[aria-current]")).to_have_text("Line 10.")


def test_a_fact_shows_its_quote_and_versions_and_leads_to_its_message(app, visit):
    app.learn("These days I live in Osaka.", fact("Lives in Osaka", "I live in Osaka"))
    app.put(f"/facts/{app.get('/memory')['facts'][0]['id']}", text="Lives in north Osaka", secret=True)
    page = go(visit(), "memory")

    page.get_by_role("button", name="Lives in north Osaka").click()

    expect(dialog(page).locator("q")).to_have_text("I live in Osaka")
    expect(dialog(page)).to_contain_text("Secret")
    expect(dialog(page).locator(".row", has_text="Lives in Osaka")).to_be_visible()
    dialog(page).get_by_role("button", name="These days").click()
    expect(page.locator("article[aria-current]")).to_have_text("These days I live in Osaka.")


def test_every_conversation_can_be_reached_and_an_old_one_has_its_title(app, visit):
    for n in range(60):
        imported(app, [f"Topic {n}"], f"c{n}", start=datetime(2025, 3, 1, tzinfo=UTC) + timedelta(days=n))
    page = visit("chat/c0")
    listed = page.get_by_role("navigation", name="Conversations")

    expect(page.get_by_role("heading", level=1)).to_have_text("Topic 0")
    press(listed, "Show more")

    expect(listed.get_by_role("link")).to_have_text([f"Topic {n}" for n in reversed(range(60))])


def test_a_date_takes_over_from_a_search_and_then_limits_one_openly(app, visit):
    imported(app, LINES[:20], hours_apart=24)
    page = visit()
    first, found = page.locator(".row .hit").first, card(page, "Messages").get_by_role("status")
    search(page, "3")
    expect(first).to_have_text("Line 3.")

    page.get_by_label("Jump to a date").fill("2025-03-11")
    expect(first).to_have_text("Line 10.")
    search(page, "line")
    expect(found).to_have_text("Found: 10")
    expect(page.get_by_text("Only messages from Mar 11, 2025 on.")).to_be_visible()
    page.get_by_label("Words to find").clear()
    expect(found).to_have_count(0)
    search(page, "line")
    press(page, "Any date")
    expect(found).to_have_text("Found: 20")


def test_a_hit_that_was_typed_into_the_notes_opens_its_note(app, visit):
    app.post("/facts", text="Owns a kayak")
    app.put("/summary", summary="- rows a canoe")
    page = visit()

    search(page, "kayak")
    card(page, "Messages").get_by_text("Owns a kayak").click()
    expect(page.get_by_role("dialog", name="Fact")).to_contain_text("Owns a kayak")
    press(dialog(page), "Close")

    search(page, "canoe")
    card(page, "Messages").get_by_text("rows a canoe").click()
    expect(card(page, "Summary")).to_contain_text("rows a canoe")


def test_back_leads_to_the_same_place_in_a_search_and_in_a_chat(app, visit):
    imported(app, ["My locker is 42."], conversation="gym")
    app.ask("Which locker is mine?", conversation="old")
    imported(app, LINES[:100], start=datetime.now(UTC) + timedelta(minutes=1), hours_apart=0.0001)
    page = visit()
    search(page, "line")
    press(page, "Show more")
    hit = card(page, "Messages").get_by_role("link").nth(70)

    def there_and_back(link):
        link.scroll_into_view_if_needed()
        before = top_of(link)
        follow(link)
        go_back(page)
        expect(link).to_be_in_viewport()
        assert top_of(link) == pytest.approx(before, abs=1)

    there_and_back(hit)

    go(page, "chat/old")
    for _ in range(3):
        press(page, "Earlier messages")
    page.get_by_text("Sources (").click()
    there_and_back(page.get_by_role("log").get_by_role("link", name="My locker is 42."))


def test_a_long_hit_opens_at_its_start_and_hiding_it_keeps_the_place(app, visit):
    imported(app, [*LINES[:40], "Start.\n" + "And so on.\n" * 80, *LINES[41:100]])
    page = visit(f"chat/old/{app.history()[40]['id']}")
    hit = page.locator("article[aria-current]")
    assert 0 < top_of(hit) < 200

    press(hit, "More")
    press(dialog(page), "Hide")

    expect(hit).to_have_text("Line 39.")
    expect(line(page, 42)).to_be_in_viewport()
