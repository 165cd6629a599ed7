"""Importing and exporting, with nothing but the page."""

import csv
import io
import json
import re

from playwright.sync_api import expect

from tests.browser import quiet
from tests.page.held import intercept_once
from tests.page.steps import button, card, come_back, dialog, press, row, submit


def choose(app, page, name, data):
    with page.expect_response("**/uploads/*/read"):
        page.locator("input[type=file]").set_input_files({"name": name, "mimeType": "", "buffer": data})
    app.settle()


def start_import(app, page, outcome="Imported:"):
    with page.expect_response("**/uploads/*/import"):
        press(page, "Import")
    expect(page.get_by_role("progressbar")).to_be_visible()
    app.settle()
    expect(page.get_by_text(outcome)).to_be_visible()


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

    old = app.link()["url"]
    press(row(page, "Messages: 3"), "Take back")
    expect(dialog(page)).to_contain_text("Your gist is replaced")
    press(page, "Erase for good")
    outcome = page.get_by_role("dialog", name="Erased")
    expect(outcome.get_by_role("link")).to_have_attribute("href", re.compile(f"^(?!{old})https://gist"))
    expect(outcome).to_contain_text("An erase cannot reach")
    expect(page.get_by_text("Imported:")).to_have_count(0)
    assert app.said() == []


def test_an_import_says_its_persona_and_that_it_was_known_or_stopped(app, visit):
    def file_of(count):
        at = "2025-03-01T12:00:00Z"
        return json.dumps([{"role": "user", "content": f"Day {n}.", "at": at} for n in range(count)]).encode()

    app.put("/personas/Tutor", prompt="You teach.")
    page = visit("settings/data")
    choose(app, page, "a.json", file_of(2))
    start_import(app, page)
    choose(app, page, "a.json", file_of(2))
    start_import(app, page, "All of this file had been imported before.")

    page.get_by_label("Persona").select_option("tutor")
    choose(app, quiet(page), "b.json", file_of(1200))
    with page.expect_response("**/uploads/*/import"):
        press(page, "Import")
    journal, [upload] = app.laptop.services.journal, app.get("/uploads")["uploads"]

    def append_and_cancel(*given, **named):
        del journal.append
        journal.append(*given, **named)
        app.delete(f"/uploads/{upload['id']}")

    journal.append = append_and_cancel
    app.settle()

    expect(row(come_back(page), "Into: Tutor")).to_contain_text("Stopped partway")
    expect(row(page, "Into: default")).not_to_contain_text("Stopped partway")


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


def test_a_text_can_be_imported_as_a_summary(app, visit):
    page = visit("settings/data")
    choose(app, page, "me.md", b"- Keeps bees in Sendai.\n")

    with page.expect_response("**/uploads/*/read"):
        press(page, "It is a summary of me")
    app.settle()
    expect(card(page, "Import")).to_contain_text("Summary lines")
    start_import(app, page, "Take back")

    assert "Keeps bees in Sendai." in app.summary()
