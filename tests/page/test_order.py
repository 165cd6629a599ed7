"""The page shows the same, in whatever order requests and replies arrive."""

import pytest
from playwright.sync_api import expect

from tests.browser import quiet, sign_in_link
from tests.harness import Gate
from tests.page.held import Held, HeldReply, TimedOut
from tests.page.steps import (
    box,
    button,
    come_back,
    content,
    dialog,
    go,
    press,
    said,
    say,
    search,
    settled,
)
from tests.standins.model import Failure, Stall

MOVED = "I moved to Sendai."


@pytest.fixture
def answering(app, model, meanwhile):
    """Return the steps in which the server takes a request that the page hears nothing of."""

    def steps(request):
        writing = Gate("Noted.")
        model.answer(writing)
        yield "nothing"
        asking = meanwhile(app.post, "/ask", **request.fields)
        with writing:
            yield "the question"
        asking.result()
        yield "both"

    return steps


def test_a_question_that_waits_shows_once_whatever_the_history_has_of_it(app, visit, answering):
    page, request = visit(), TimedOut(app, "/ask/stream")
    say(page, MOVED)

    with request:
        for _ in answering(request):
            expect(said(come_back(page))).to_have_text([MOVED])

    expect(said(settled(page))).to_have_text([MOVED, "Noted."])
    expect(button(page, "Try again")).to_have_count(0)


def test_a_question_that_seemed_to_fail_shows_once_whatever_the_history_has_of_it(app, visit, answering):
    page, request = visit(), TimedOut(app, "/ask/stream")
    say(page, MOVED)
    with request:
        pass
    shown = {
        "nothing": ([MOVED], ["Not sent"]),
        "the question": ([MOVED], ["Not answered"]),
        "both": ([MOVED, "Noted."], []),
    }

    for stored in answering(request):
        texts, badges = shown[stored]
        expect(said(come_back(settled(page)))).to_have_text(texts)
        expect(page.locator(".failure .badge")).to_have_text(badges)

    assert MOVED not in str(page.context.storage_state())


@pytest.mark.parametrize("last_read", ["nothing", "the question"])
def test_trying_again_gets_the_answer_that_was_written_meanwhile(app, model, visit, answering, last_read):
    page, request = visit(), TimedOut(app, "/ask/stream")
    say(page, MOVED)
    steps = answering(request)
    with request:
        assert last_read in steps
    settled(page)
    assert "both" in steps

    press(page, "Try again")

    expect(said(settled(page))).to_have_text([MOVED, "Noted."])
    assert (app.said(), len(model.asks)) == ([MOVED], 1)


def test_a_question_that_overtakes_a_read_of_the_history_shows_once(app, visit, answering):
    page, reading, request = visit(), Held(app, "/history"), TimedOut(app, "/ask/stream")
    go(page, "chat/c")
    with reading:
        box(page).fill(MOVED)
        box(page).press("Enter")
        assert request.reached.wait(30)
        assert "both" in answering(request)

    with request:
        expect(said(quiet(page))).to_have_text([MOVED])


def test_an_unsent_question_is_not_taken_for_a_stored_one_with_the_same_words(app, model, visit):
    model.answer(Failure(401))
    app.call("POST", "/ask", {"text": "Yes.", "conversation": "c"})
    page, request = visit("chat/c"), TimedOut(app, "/ask/stream")
    say(page, "Yes.")
    with request:
        expect(said(page)).to_have_text(["Yes.", "Yes."])

    expect(settled(page).locator(".failure .badge")).to_have_text(["Not answered", "Not sent"])


def test_a_question_that_seemed_to_fail_leaves_the_device_when_it_is_erased(app, visit):
    page, request = visit(), TimedOut(app, "/ask/stream")
    say(page, "My PIN is 4455.")
    with request:
        pass
    go(settled(page), "memory")

    app.post("/ask", **request.fields)
    app.post("/forget", text="4455", confirm=True)

    assert "4455" not in content(come_back(page)) + str(page.context.storage_state())


def test_a_stop_that_overtakes_its_question_still_stops_it(app, model, visit):
    page, request = visit(), Held(app, "/ask/stream")
    model.answer(Stall("Once upon"))
    say(page, "A story")
    with request:
        press(page, "Stop")
        quiet(page)

    expect(button(page, "Stop")).to_have_count(0)
    assert app.said() == ["A story"]


def test_a_late_reply_does_not_make_an_old_hide_close_a_dialog(app, visit):
    fact = app.post("/facts", text="Owns a kayak")
    page, look = visit("settings"), HeldReply(app, "/changes")
    page.evaluate("dispatchEvent(new Event('online'))")
    with look:
        app.post("/hide", ids=[fact["id"]])
        with page.expect_response("**/changes?*") as later:
            page.evaluate("dispatchEvent(new Event('online'))")
        later.value.finished()

    press(page, "Add")

    expect(dialog(come_back(page))).to_be_visible()


def test_what_is_erased_between_a_read_and_the_first_look_for_changes_leaves_the_page(app, browse):
    app.ask("My PIN is 9071.")
    page, look = browse("about:blank"), Held(app, "/changes")
    page.clock.install()
    page.goto(sign_in_link(app))
    with look:
        expect(said(page)).to_have_count(2)
        app.post("/forget", text="9071", confirm=True)

    quiet(page).clock.fast_forward(30_000)

    expect(said(page)).to_have_count(0)


def test_an_erase_clears_the_search_box_although_the_first_look_for_changes_failed(app, visit):
    app.ask("My PIN is 9071.")
    page, look = visit(), TimedOut(app, "/changes")
    page.reload()
    with look:
        pass
    search(page, "9071")
    expect(page.locator("mark")).to_be_visible()

    app.post("/forget", text="9071", confirm=True)

    expect(come_back(page).get_by_label("Words to find")).to_be_empty()


def test_words_typed_while_the_old_ones_are_checked_stay_in_the_search_box(app, visit):
    app.ask("My PIN is 9071.")
    page = visit("memory/search")
    words, check = page.get_by_label("Words to find"), Held(app, "/search")
    words.fill("9071")
    app.post("/forget", text="9071", confirm=True)

    page.evaluate("dispatchEvent(new Event('online'))")
    with check:
        words.fill("tea")

    quiet(page)
    expect(words).to_have_value("tea")


def test_a_hide_leaves_a_draft_although_the_first_try_to_list_it_failed(app, visit):
    pin = app.ask("My PIN is 9071.")["question_id"]
    page, listing = visit(), TimedOut(app, "/hidden")
    box(page).fill("I said: My PIN is 9071.")
    app.post("/hide", ids=[pin])
    page.reload()
    with listing:
        pass

    expect(box(come_back(page))).to_have_value("I said: ")
