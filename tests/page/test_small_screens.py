"""Nothing is sliced, covered or out of reach on a phone or in a low window."""

import threading

from playwright.sync_api import expect

from tests.browser import quiet
from tests.page.steps import box, button, card, dialog, go, imported, phone, press, row, say, search, settled
from tests.standins.model import Slow


def is_on_top(element):
    """Return whether nothing lies on any of the element's corners, or on its middle."""
    return element.evaluate("""node => {
        const { left, top, width, height } = node.getBoundingClientRect();
        return [0.15, 0.5, 0.85].every(x => [0.15, 0.5, 0.85].every(y =>
            node.contains(document.elementFromPoint(left + x * width, top + y * height))));
    }""")


def test_a_chat_stays_at_its_end_when_a_keyboard_comes_up(app, model, visit):
    imported(app, [f"Line {n}." for n in range(30)])
    page, go_on = visit("chat/old", **phone(375, 667)), threading.Event()

    page.set_viewport_size({"width": 375, "height": 377})
    expect(page.get_by_text("Line 29.")).to_be_in_viewport(ratio=1)

    page.set_viewport_size({"width": 375, "height": 667})
    model.answer(Slow("Well.\n\n" * 20 + "Wait.", go_on, "\n\nMore." * 20 + "\n\nDone."))
    say(page, "Go on")
    expect(page.get_by_text("Wait.")).to_be_in_viewport()
    page.set_viewport_size({"width": 375, "height": 377})
    go_on.set()
    expect(settled(page).get_by_text("Done.")).to_be_in_viewport(ratio=1)
    expect(button(page, "Go to the end")).to_be_hidden()


def test_the_message_box_and_six_digits_are_whole_at_320_pixels(app, visit):
    page = visit(locale="ja-JP", **phone(320, 568))
    for view in ("chat", "private"):
        assert box(go(page, view)).evaluate("node => node.scrollHeight <= node.clientHeight")

    app.ask("Hello")
    usage = app.get("/usage")
    usage["usage"][0] |= {"input_tokens": 888_888, "output_tokens": 888_888, "calls": 1000}
    page.route("**/usage?*", lambda route: route.fulfill(json=usage))
    numbers = go(page, "settings/usage").get_by_text("888,888")
    expect(numbers).to_have_count(4)
    lines = """nodes => nodes.map(node => {
        const range = new Range();
        range.selectNodeContents(node);
        return range.getClientRects().length;
    })"""
    assert numbers.evaluate_all(lines) == [1] * 4
    assert page.locator(".table").evaluate("node => node.scrollWidth <= node.clientWidth")


def test_nothing_is_drawn_over_the_qr_code_in_a_low_window(visit):
    page = visit("settings/devices")
    press(page, "Show QR code")
    code, text = page.get_by_role("img", name="QR code"), dialog(page).get_by_text("Scan this")

    for width, height in ((1366, 600), (667, 375)):
        page.set_viewport_size({"width": width, "height": height})
        expect(code).to_be_in_viewport(ratio=1)
        edges = code.bounding_box()
        assert edges["y"] + edges["height"] <= text.bounding_box()["y"] and edges["height"] > 180


def test_a_toast_lies_on_no_tab(app, visit):
    app.post("/facts", text="Owns a kayak")
    page = visit("memory", **phone(375, 667))

    press(row(page, "kayak"), "Hide")

    expect(button(page, "Undo")).to_be_in_viewport(ratio=1)
    assert all(map(is_on_top, quiet(page).locator(".tabs a").all()))


def test_all_facts_that_match_can_be_reached_and_the_actions_stay_in_sight(app, visit):
    for n in range(40):
        app.post("/facts", text=f"Saw a heron at pond {n}.")
    page = visit(**phone(375, 667))
    search(page, "heron")

    press(card(page, "Facts"), "Show more (10 left)")
    expect(card(page, "Facts").get_by_role("listitem")).to_have_count(40)
    card(page, "Messages").get_by_role("listitem").last.scroll_into_view_if_needed()
    assert is_on_top(button(page, "Hide all")) and is_on_top(button(page, "Erase all"))


def test_ten_files_leave_room_to_write_and_to_send_above_a_keyboard(visit):
    page = visit("chat", **phone(320, 320))
    files = [{"name": f"A letter from school {n}.txt", "mimeType": "", "buffer": b"Hi"} for n in range(10)]
    page.locator("input[multiple]").set_input_files(files)

    expect(page.get_by_role("button", name="Remove")).to_have_count(10)
    expect(button(page, "Send")).to_be_in_viewport(ratio=1)
    assert box(page).bounding_box()["width"] > 240
