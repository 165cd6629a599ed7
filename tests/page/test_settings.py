"""Personas, keys, the Gist, the language and usage."""

import re

import pytest
from playwright.sync_api import expect

from tests.harness import Client
from tests.page.steps import (
    box,
    button,
    card,
    come_back,
    content,
    dialog,
    erase_for_good,
    go,
    press,
    row,
    submit,
)
from tests.standins.github import FACTS, TOKEN


def personas(app):
    return {persona["title"]: persona for persona in app.get("/personas")["personas"]}


def test_personas_are_made_under_any_name_edited_and_deleted(app, visit):
    app.put("/personas/tutor", prompt="You teach.", top_p=0.5, temperature=0, model="gpt-4o-mini")
    page = visit("settings")

    press(row(page, "tutor"), "Edit")
    submit(page, {"Character": "You teach kindly.", "Model": ""})
    for name in ("English Tutor", "ミク・ちゃん"):
        press(page, "Add")
        submit(page, {"Name": name, "Character": "You sing.", "Temperature": "0,7"})

    made = personas(app)
    assert (made["English Tutor"]["temperature"], made["ミク・ちゃん"]["temperature"]) == (0.7, 0.7)
    assert (made["tutor"]["top_p"], made["tutor"]["temperature"], made["tutor"].get("model")) == (
        0.5,
        0,
        None,
    )

    page.get_by_role("combobox").select_option("ミク・ちゃん")
    press(row(page, "ミク"), "Delete")
    erase_for_good(page)
    expect(page.get_by_role("option")).to_have_text(["default", "English Tutor", "tutor"])


def test_saving_a_persona_that_another_device_added_edited_or_deleted_is_a_conflict(app, visit):
    def save_is_refused(cause):
        page.get_by_label("Character").fill("From this device.")
        press(page, "Save")
        expect(dialog(page).get_by_role("alert")).to_contain_text(cause)
        assert "From this device." not in str(personas(app))
        press(page, "Cancel")
        submit(page, label="Discard")

    page = visit("settings")
    press(page, "Add")
    page.get_by_label("Name").fill("Tutor")
    app.put("/personas/tutor", prompt="You teach.")
    save_is_refused("That name is taken.")

    press(row(page, "tutor"), "Edit")
    app.put("/personas/tutor", prompt="You teach kindly.")
    save_is_refused("changed on another device")

    press(row(page, "You teach kindly."), "Edit")
    app.delete("/personas/tutor", confirm=True)
    save_is_refused("has been deleted")


def test_a_key_for_siri_is_shown_once_can_only_chat_and_shows_its_last_use(app, visit):
    page = visit("settings/devices")
    page.get_by_text("Talk through Siri").click()
    expect(page.get_by_text(f"{app.url}/ask")).to_be_visible()
    press(page, "Add a key for Siri")
    press(dialog(page), "Add")
    siri = Client(app.url, page.get_by_role("dialog", name="Your new key").locator("code").inner_text())
    submit(page, label="Close")
    listed = row(card(page, "Keys"), "Siri")
    expect(listed).to_contain_text(re.compile("Chat only.*Never used"))

    siri.ask("Hello")
    come_back(page)

    expect(listed).to_contain_text("Last used")
    assert siri.call("GET", "/export").status_code == 403
    assert siri.key not in content(page)


def test_a_token_that_cannot_write_links_nothing_and_copies_nothing(app, github, visit):
    source = github.add({"chatgpt-assistant.txt": "- user: likes tea"})
    github.tokens["read_only"] = "owner"
    github.unscoped.add("read_only")
    page = visit("settings/data")
    press(page, "Link a gist")
    page.get_by_label("GitHub token").fill("read_only")
    page.get_by_label("copy from").fill(source.id)

    press(dialog(page), "Link a gist")
    expect(dialog(page).get_by_role("alert")).to_contain_text("GitHub refused the token")
    assert (app.summary(), app.get("/memory")["gist"]["state"]) == ("", "unlinked")

    submit(page, {"GitHub token": TOKEN}, "Link a gist")
    expect(card(page, "Gist").get_by_role("status")).to_have_text("Synced")
    assert "likes tea" in app.summary()


def test_each_state_of_the_gist_is_named_with_its_remedy(app, github, visit):
    def ours():
        return github.gists[app.get("/memory")["gist"]["url"].rpartition("/")[2]]

    app.link()
    page = visit("settings/data")
    status = card(page, "Gist").get_by_role("status")

    for fault, name in [
        (lambda: github.gists.pop(ours().id), "Gist deleted"),
        (lambda: setattr(ours(), "public", True), "Gist is public"),
    ]:
        fault()
        press(page, "Sync now")
        expect(status).to_have_text(name)
        press(page, "Replace the gist")
        submit(page, label="Replace")
        expect(status).to_have_text("Synced")

    github.tokens["new"] = github.tokens.pop(TOKEN)
    press(page, "Sync now")
    expect(status).to_have_text("Token refused")
    press(page, "Enter a new token")
    submit(page, {"GitHub token": "new"}, "Link a gist")

    app.post("/facts", text="Owns a kayak")
    come_back(page)
    expect(status).to_have_text("Waiting to sync")
    app.wait(minutes=5)
    app.settle()
    expect(status).to_have_text("Synced")


def test_the_language_follows_the_browser_until_it_is_switched_and_errors_are_in_it(visit):
    page = visit(locale="ja-JP")
    box(page).fill("書きかけ")
    press(go(page, "settings"), "追加")
    for name, temperature, prompt, cause in [
        ("a/b", "1", "猫", "名前は 32 文字まで"),
        ("ねこ", "9", "猫", "Temperature の値は 2 以下にしてください。"),
        ("ねこ", "1", "猫" * 3000, "性格や話し方が長すぎます。日本語で約 2,000 文字"),
    ]:
        for label, text in {"名前": name, "Temperature": temperature, "性格": prompt}.items():
            page.get_by_label(label).fill(text)
        press(page, "保存")
        expect(page.get_by_role("alert")).to_contain_text(cause)
    press(page, "キャンセル")
    submit(page, label="破棄")

    press(page, "English")
    page.reload()
    expect(button(page, "Sign out")).to_be_visible()
    expect(page.locator("html")).to_have_attribute("lang", "en")
    expect(box(go(page, "chat"))).to_have_value("書きかけ")


def test_usage_is_a_chart_and_a_table_by_the_accounts_days(app, visit):
    app.set_clock("2027-03-10T20:00:00+00:00")
    first = app.ask("Hello", timezone="Asia/Tokyo")["usage"]
    app.wait(days=2)
    last = app.ask("Hello again, at much greater length. " * 20)["usage"]
    page = visit(timezone_id="America/Los_Angeles")
    page.clock.set_fixed_time("2027-03-12T20:00:00Z")

    cells = go(page, "settings/usage").get_by_role("row").filter(has_text="Mar 13").get_by_role("cell")
    expect(cells).to_have_text([f"{last['input_tokens']:,}", str(last["output_tokens"]), "1"])
    low, high = (bar.bounding_box()["height"] for bar in page.locator("svg rect.input").all())
    assert low / high == pytest.approx(first["input_tokens"] / last["input_tokens"], rel=0.02)


def test_a_line_that_was_kept_though_a_save_lacked_it_is_told_of(app, github, visit):
    app.link()
    tab = github.gist.files[FACTS]
    github.save({FACTS: f"{tab}- I ski."})
    github.save({FACTS: f"{tab}- I row."})
    app.sync()

    expect(card(visit("settings/data"), "Gist")).to_contain_text("Delete it again if you meant to")


def test_usage_has_a_row_for_a_day_that_has_only_begun_elsewhere(app, visit):
    app.set_clock("2026-12-31T12:00:00+00:00")
    for zone in ("Pacific/Auckland", "Pacific/Auckland", "Asia/Tokyo", "Asia/Tokyo"):
        app.ask("Hello", timezone=zone)
    page = visit(timezone_id="Asia/Tokyo")
    page.clock.set_fixed_time("2026-12-31T12:00:00Z")

    expect(go(page, "settings/usage").get_by_role("rowheader")).to_have_text(["Jan 1", "Dec 31"])
    assert sum(map(int, page.locator("tbody td:last-child").all_inner_texts())) == 4
