"""Conversations, and answers as they arrive."""

import threading

from playwright.sync_api import expect

from tests.harness import Gate
from tests.page.steps import (
    PHONE,
    box,
    button,
    content,
    dialog,
    erase_for_good,
    follow,
    go,
    press,
    row,
    said,
    say,
    settled,
    submit,
)
from tests.standins.model import Calls, Failure, Slow, Stall


def test_an_answer_is_formatted_while_it_arrives_and_loads_nothing(model, visit):
    page, urls, go_on = visit(permissions=["clipboard-read", "clipboard-write"]), [], threading.Event()
    page.on("request", lambda request: urls.append(request.url))
    rest = " day**\n\n| a |\n|---|\n| <b>1</b> |\n\n![cat](http://127.0.0.1:9/cat.png)"
    rest += "\n\n$\\frac12$\n\n```sh\nls  'a'\n```"
    model.answer(Slow("## Plan\n\nA **fine", go_on, rest))

    say(page, "**Plan** it")
    answer = page.get_by_role("article", name="Assistant")
    expect(answer.locator("strong")).to_have_text("fine")
    go_on.set()

    expect(said(settled(page)).first).to_have_text("**Plan** it")
    expect(answer.get_by_role("heading")).to_have_text("Plan")
    expect(answer.get_by_role("cell")).to_have_text("<b>1</b>")
    expect(answer.get_by_role("link", name="cat")).to_have_attribute("rel", "noreferrer")
    assert not [url for url in urls if "cat.png" in url]
    above, below = (digit.bounding_box() for digit in answer.locator("mfrac mn").all())
    assert above["y"] + above["height"] <= below["y"]
    expect(answer.locator("pre .string")).to_have_css("color", "rgb(34, 106, 110)")
    press(page, "Copy code")
    expect(page.get_by_text("Copied.")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == "ls  'a'"


def test_stop_keeps_what_was_written_and_continue_goes_on(app, model, visit):
    page = visit()
    model.answer(Stall("Once upon"), "a time.")
    say(page, "A story")
    expect(said(page).last).to_have_text("Once upon")

    press(page, "Stop")
    press(page, "Continue")

    expect(said(settled(page))).to_have_text(["A story", "Once upon", "Please continue.", "a time."])
    assert app.history()[1]["cut"]


def test_regenerating_and_editing_replace_the_exchange(app, model, visit):
    page = visit()
    model.answer("Mochi.", "Kinako.", "Small.", "Pochi.")
    say(page, "Name my cat")
    press(page, "Regenerate")
    expect(said(page)).to_have_text(["Name my cat", "Kinako."])
    say(page, "How big?")
    expect(said(page)).to_have_count(4)

    press(page.get_by_role("article").first, "Edit")
    submit(page, {"Message": "Name my dog"}, "Send")

    expect(said(settled(page))).to_have_text(["Name my dog", "Pochi."])
    assert [message["content"] for message in app.history()] == ["Name my dog", "Pochi."]

    press(row(go(page, "memory/hidden"), "Kinako.").filter(has_text="Replaced"), "Restore")
    expect(page.get_by_text("Restored.")).to_be_visible()
    assert app.said() == ["Name my cat", "How big?", "Name my dog"]


def test_regenerating_or_editing_loses_no_turn_from_elsewhere_and_no_answer_to_a_failure(app, model, visit):
    app.ask("Name my cat", conversation="c")
    page = visit("chat/c")
    model.answer(Failure(401))
    press(page, "Regenerate")
    expect(page.get_by_role("status")).to_contain_text("provider refused")
    expect(said(settled(page))).to_have_text(["Name my cat", "Noted."])

    app.ask("From the phone", conversation="c")
    press(page, "Regenerate")
    expect(page.get_by_role("status")).to_contain_text("nothing was replaced")
    expect(said(settled(page))).to_have_text(["Name my cat", "Noted.", "From the phone", "Noted."])

    app.ask("From the watch", conversation="c")
    press(page.get_by_role("article").first, "Edit")
    submit(page, {"Message": "Name my dog"}, "Send")
    expect(page.get_by_role("article").last).to_contain_text("nothing was replaced")
    expect(page.get_by_role("log")).to_contain_text("From the watch")
    assert len(app.said()) == 3
    press(page, "Replace those too")
    expect(said(settled(page))).to_have_text(["Name my dog", "Noted."])


def test_conversations_are_listed_renamed_hidden_and_erased(app, visit):
    app.ask("A recipe", conversation="kitchen / 1%")
    page = visit()
    listed = page.get_by_role("navigation", name="Conversations")
    follow(page.get_by_role("link", name="New chat"))
    say(page, "A letter")
    expect(listed.get_by_role("link")).to_have_text(["A letter", "A recipe"])

    follow(listed.get_by_role("link", name="A recipe"))
    expect(said(page)).to_have_text(["A recipe", "Noted."])
    press(listed, "Options for “A recipe”")
    press(page, "Rename")
    submit(page, {"Title": "Dinner"})
    expect(page.get_by_role("heading", level=1)).to_have_text("Dinner")

    press(listed, "Options for “Dinner”")
    press(dialog(page), "Hide")
    expect(listed.get_by_role("link")).to_have_text(["A letter"])
    press(page, "Undo")
    press(listed, "Options for “A letter”")
    press(dialog(page), "Erase")
    erase_for_good(page)

    expect(listed.get_by_role("link")).to_have_text(["Dinner"])
    assert app.said() == ["A recipe"]


def test_a_private_chat_has_its_own_turns_and_is_stored_nowhere(app, model, visit):
    page = visit("private")
    expect(page.get_by_text("nothing said here is stored")).to_be_visible()
    say(page, "I have a lump on my neck.")
    expect(said(page)).to_have_count(2)
    say(page, "Is that serious?")
    expect(said(settled(page))).to_have_count(4)
    box(page).fill("And the lump")

    assert "lump on my neck" in model.prompt
    assert b"lump" not in app.stored_bytes()
    assert "lump" not in str(page.context.storage_state())
    press(page, "End")
    submit(page, label="End")
    assert "lump" not in content(page)


def test_a_request_to_forget_leaves_its_receipt_whose_undo_restores(app, model, visit):
    pin = app.ask("My PIN is 4455.", conversation="bank")["question_id"]
    page = visit("chat")
    model.answer(Calls(("hide", {"ids": [pin]})), "Done.")
    expect(page.get_by_text("What shall I remember?")).to_be_visible()

    say(page, "Please drop what I said about the bank")
    expect(settled(page).locator(".receipt")).to_have_count(1)
    expect(page.locator(".receipt")).to_contain_text("My PIN")
    assert "My PIN is 4455." not in app.said()
    page.reload()
    expect(button(page, "Undo")).to_be_visible()
    assert "4455" not in content(page)
    press(page, "Undo")

    expect(button(page, "Undo")).to_have_count(0)
    assert "My PIN is 4455." in app.said()


def test_a_late_answer_lands_with_its_own_persona(app, model, visit):
    app.put("/personas/tutor", prompt="You teach.")
    page, slow = visit(), Gate("At last.")
    model.answer(slow)
    say(page, "Take your time.")
    with slow:
        page.get_by_label("Persona").select_option("tutor")
        say(page, "Teach me.")
        expect(said(page)).to_have_text(["Teach me.", "Noted."])
        page.get_by_label("Persona").select_option("default")
        expect(said(page)).to_have_text(["Take your time."])

    expect(said(page)).to_have_text(["Take your time.", "At last."])
    assert app.said(persona="tutor") == ["Teach me."]


def test_enter_sends_but_not_during_conversion_or_with_shift(app, visit):
    page = visit(locale="ja-JP")
    ime = page.context.new_cdp_session(page)
    enter = {"type": "rawKeyDown", "key": "Enter", "code": "Enter"}
    expect(page.get_by_role("textbox", name="メッセージ")).to_be_focused()
    ime.send("Input.imeSetComposition", {"text": "せんだい", "selectionStart": 4, "selectionEnd": 4})
    ime.send("Input.dispatchKeyEvent", enter | {"windowsVirtualKeyCode": 13})
    ime.send("Input.insertText", {"text": "仙台"})
    ime.send("Input.dispatchKeyEvent", enter | {"windowsVirtualKeyCode": 229})  # Safari's order
    page.keyboard.press("Shift+Enter")
    page.keyboard.insert_text("に住む")
    page.keyboard.press("Enter")

    expect(said(page)).to_have_count(2)
    assert app.said() == ["仙台\nに住む"]


def test_on_a_touch_screen_return_makes_a_new_line(app, visit):
    page = visit(**PHONE)
    box(page).tap()
    page.keyboard.type("Eggs\nMilk")
    button(page, "Send").tap()
    expect(said(settled(page))).to_have_count(2)
    assert app.said() == ["Eggs\nMilk"]

    button(go(page, "memory"), "Menu").tap()
    page.get_by_role("link", name="Eggs").tap()
    expect(said(page).first).to_be_in_viewport()
    expect(page.get_by_role("link", name="Settings")).to_be_hidden()


def test_stop_works_before_the_first_word_and_in_a_private_chat(app, model, visit):
    page = visit()
    thinking = Gate()
    model.answer(Slow(lambda: thinking(None)), Stall("Once upon"))
    say(page, "A story")
    with thinking:
        press(page, "Stop")
        expect(page.get_by_role("alert")).to_have_text("Not answered You stopped it.")

    follow(page.get_by_role("link", name="Private chat"))
    expect(page.get_by_text("nothing said here is stored")).to_be_visible()
    say(page, "A secret story")
    expect(said(page).last).to_have_text("Once upon")
    press(page, "Stop")

    expect(button(page, "Continue")).to_be_visible()
    assert [message["content"] for message in app.history()] == ["A story"]
