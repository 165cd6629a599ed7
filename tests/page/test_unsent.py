"""What becomes of a question that fails, or whose page is reloaded."""

import pytest
from playwright.sync_api import expect

from tests.browser import quiet
from tests.harness import Gate
from tests.page.held import BrokenOff, intercept_once
from tests.page.steps import (
    box,
    button,
    come_back,
    content,
    follow,
    new_tab,
    press,
    said,
    say,
    settled,
    submit,
)
from tests.standins.model import Failure, Stall


def fail_to_send(page, text):
    intercept_once(page, "**/ask/stream", lambda route: route.abort())
    say(page, text)
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")


def test_an_unsent_question_is_kept_through_the_next_one_and_a_reload(app, visit):
    page = visit()
    fail_to_send(page, "First.")
    say(page, "Second.")
    expect(said(settled(page))).to_have_text(["Second.", "Noted.", "First."])
    page.reload()
    box(page).fill("Third")

    expect(page.get_by_role("article").filter(has_text="First.")).to_contain_text("Not sent")
    press(page, "Try again")

    expect(said(page)).to_have_text(["Second.", "Noted.", "First.", "Noted."])
    expect(box(page)).to_have_value("Third")
    assert app.said() == ["Second.", "First."]


def test_an_unsent_question_that_is_edited_is_sent_as_edited(app, visit):
    page = visit()
    fail_to_send(page, "I moved to Sendia.")
    expect(page.get_by_role("navigation", name="Conversations")).to_contain_text("Not sent")

    press(page, "Edit")
    submit(page, {"Message": "I moved to Sendai."}, "Send")

    expect(said(page)).to_have_text(["I moved to Sendai.", "Noted."])
    assert app.said() == ["I moved to Sendai."]


def test_a_question_whose_reply_was_lost_is_stored_once(app, model, visit):
    def lose_the_reply(route):
        route.fetch()
        route.abort()

    page = visit()
    intercept_once(page, "**/ask/stream", lose_the_reply)
    say(page, "I moved to Sendai.")

    expect(button(page, "Regenerate")).to_be_visible()
    expect(said(page)).to_have_text(["I moved to Sendai.", "Noted."])
    assert (app.said(), len(model.asks)) == (["I moved to Sendai."], 1)


def test_a_failed_answer_says_why_in_japanese_and_can_be_retried_after_a_reload(app, model, visit):
    page = visit(locale="ja-JP")
    model.answer(Failure(401, "invalid_api_key"), "はい。")
    say(page, "仙台に引っ越した")
    expect(page.get_by_role("alert")).to_contain_text("モデルの提供元にキーかモデル名を拒否された")
    assert "OPENAI" not in content(page)

    page.reload()
    press(page, "再試行")

    expect(said(page)).to_have_text(["仙台に引っ越した", "はい。"])
    assert app.said() == ["仙台に引っ越した"]


def test_a_reload_during_a_slow_answer_goes_on_waiting_for_it(app, model, visit):
    page, slow = visit(), Gate("At last.")
    model.answer(slow)
    model.default_answer = "At last."
    say(page, "Take your time.")

    with slow:
        page.reload()
        expect(page.get_by_role("img", name="Thinking")).to_be_visible()
        expect(said(page).first).to_have_text("Take your time.")

    expect(said(settled(page))).to_have_text(["Take your time.", "At last."])
    assert app.said() == ["Take your time."]


def test_an_unanswered_question_that_is_erased_elsewhere_does_not_linger(app, model, visit):
    page = visit()
    model.answer(Failure(401))
    say(page, "My PIN is 4455.")
    expect(page.get_by_text("Not answered")).to_be_visible()

    app.post("/forget", text="4455", confirm=True)
    page.reload()

    expect(page.get_by_text("Nothing here")).to_be_visible()
    assert "4455" not in content(page) + str(page.context.storage_state())


@pytest.mark.parametrize(
    ("crashes", "in_the_end"),
    [
        (False, ["A story", "Once upon", "Please continue.", "The rest."]),
        (True, ["A story", "The rest."]),  # the server has none of it, and starts over
    ],
)
def test_an_answer_whose_connection_breaks_stays_and_can_be_continued(app, model, visit, crashes, in_the_end):
    page, connection = visit(), BrokenOff(app, crashes=crashes)
    model.answer(Stall("Once upon"), "The rest.")
    say(page, "A story")
    expect(said(page).last).to_have_text("Once upon")

    page.route("**/history?*", lambda route: route.abort())
    connection.goes.set()
    assert connection.has_gone.wait(30)
    expect(page.get_by_text("Connection lost")).to_be_visible()
    expect(said(settled(page))).to_have_text(["A story", "Once upon"])
    page.unroute("**/history?*")
    if crashes:
        expect(said(come_back(page))).to_have_text(["A story", "Once upon"])
    press(page, "Continue")

    expect(said(page)).to_have_text(in_the_end)
    settled(page)
    assert [message["content"] for message in app.history()] == in_the_end


def test_a_message_to_a_persona_that_was_deleted_elsewhere_is_kept(app, visit):
    app.put("/personas/tutor", prompt="You teach.")
    page = visit()
    page.get_by_label("Persona").select_option("tutor")
    box(page).fill("A long essay")
    quiet(page)
    app.delete("/personas/tutor", confirm=True)

    box(page).press("Enter")

    expect(page.get_by_role("alert")).to_contain_text("deleted, so your message was not sent")
    expect(box(page)).to_have_value("A long essay")
    assert app.said() == []


def test_a_chat_that_is_started_shows_in_a_second_tab(visit):
    page = visit()
    tab = new_tab(page)

    say(page, "A letter")

    settled(page)
    follow(tab.get_by_role("link", name="A letter"))
    expect(said(tab)).to_have_text(["A letter", "Noted."])
