"""Importing and exporting, with nothing but the page."""

import csv
import io
import json

from playwright.sync_api import expect

from tests.page.held import intercept_once
from tests.page.steps import button, card, press, row, submit


def choose(app, page, name, data):
    with page.expect_response("**/uploads/*/read"):
        page.locator("input[type=file]").set_input_files({"name": name, "mimeType": "", "buffer": data})
    app.settle()


def start_import(app, page):
    with page.expect_response("**/uploads/*/import"):
        press(page, "Import")
    expect(page.get_by_role("progressbar")).to_be_visible()
    app.settle()
    expect(page.get_by_text("Imported:")).to_be_visible()


def test_a_large_file_is_sent_in_pieces_previewed_imported_and_taken_back(app, visit):
    messages = [{"role": "user", "content": f"Day {n}.", "at": f"2025-03-0{n}T12:00:00Z"} for n in (1, 2, 3)]
    page, pieces = visit("settings/data"), []
    page.on("request", lambda request: "/pieces/" in request.url and pieces.append(request.url))
    choose(app, page, "chat.json", b"[{]")
    expect(page.get_by_role("alert")).to_contain_text("JSON is damaged")

    intercept_once(page, "**/pieces/1", lambda route: route.abort())
    choose(
        app, page, "days.json", json.dumps(messages).replace("}, {", "}," + " " * 2_000_000 + "{").encode()
    )
    expect(card(page, "Import")).to_contain_text("Mar 1, 2025 – Mar 3, 2025")
    assert ([url[-1] for url in pieces], app.said()) == (["0", "0", "1", "1"], [])
    start_import(app, page)
    assert app.said() == ["Day 1.", "Day 2.", "Day 3."]

    press(page, "Draw facts from imports")
    submit(page, label="Start")
    assert app.get("/memory")["pending"] == 3

    press(row(page, "Messages: 3"), "Take back")
    submit(page, label="Erase for good")
    assert app.said() == []


def test_an_export_of_everything_imports_into_another_account(app, visit):
    app.put("/personas/English Tutor", prompt="You teach.")
    app.ask("A lesson", persona="English Tutor")
    app.learn("I like tea.")
    page, aki = visit("settings/data"), app.user("aki")
    with page.expect_download() as download:
        press(page, "Export everything")

    other = visit("settings/data", client=aki)
    choose(app, other, "omoide.jsonl", download.value.path().read_bytes())
    start_import(app, other)

    assert (aki.facts(), aki.said(persona="english tutor")) == (["I like tea."], ["A lesson"])
    expect(other.get_by_role("option")).to_have_text(["default", "English Tutor"])


def test_the_csv_holds_every_page_after_one_byte_order_mark(app, visit):
    said = [f"{n} 思い出" for n in range(5)]
    for text in said:
        app.ask(text)
    page = visit("settings/data")
    page.route("**/history?*csv*", lambda route: route.continue_(url=f"{route.request.url}&limit=4"))

    with page.expect_download() as download:
        press(page, "Download CSV")

    text = download.value.path().read_bytes().decode()
    assert text.startswith("\ufefftime,")
    assert [line["text"] for line in csv.DictReader(io.StringIO(text))][::2] == said


def test_enter_imports_a_file_that_was_chosen_by_keyboard(app, visit):
    messages = [{"role": "user", "content": "Hello.", "at": "2025-03-01T12:00:00Z"}]
    page = visit("settings/data")
    button(page, "Choose a file").focus()
    choose(app, page, "chat.json", json.dumps(messages).encode())

    expect(button(page, "Import")).to_be_focused()
