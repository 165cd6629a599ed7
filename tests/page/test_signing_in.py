"""Who a tab is signed in as, and which persona it talks to."""

import subprocess
import sys

from playwright.sync_api import expect

from tests.browser import quiet, sign_in_link
from tests.page.held import intercept_once
from tests.page.steps import (
    box,
    come_back,
    content,
    dialog,
    go,
    new_tab,
    press,
    row,
    said,
    say,
    settled,
    submit,
)


def test_a_link_signs_one_browser_in_until_it_signs_out(app, browse):
    app.ask("The operator's secret")
    aki = app.user("aki")
    aki.ask("Said on another device")
    link = sign_in_link(aki)

    page = browse(link)
    expect(said(page)).to_have_text(["Said on another device", "Noted."])
    visited = page.context.new_cdp_session(page).send("Page.getNavigationHistory")["entries"]
    assert not [entry for entry in visited if "code_" in entry["url"] or "Said" in entry["title"]]
    [cookie] = page.context.cookies()
    assert (cookie["httpOnly"], cookie["sameSite"], cookie["path"]) == (True, "Strict", "/v1")
    expect(browse(link).get_by_role("alert")).to_contain_text("expired or has been used")

    tab = new_tab(page)
    box(tab).fill("Half a thought")
    expect(box(page)).to_have_value("Half a thought")
    press(go(page, "settings"), "Sign out")
    expect(dialog(page)).to_contain_text("you will need a new link")
    assert page.context.cookies()
    press(dialog(page), "Sign out")

    expect(tab.get_by_text("Sign in with a link")).to_be_visible()
    assert "Said on another" not in content(tab)
    assert "Half a thought" not in str(page.context.storage_state())
    assert page.context.cookies() == []
    assert [key["label"] for key in aki.get("/keys")["keys"]] == [""]


def test_a_tab_changes_user_when_another_signs_in(app, visit):
    aki = app.user("aki")
    app.ask("The operator's secret")
    page = visit()
    box(page).fill("Meant for my own memory")

    page.context.new_page().goto(sign_in_link(aki))

    expect(page.get_by_text("Signed in as aki")).to_be_visible()
    expect(box(page)).to_be_empty()
    assert "secret" not in content(page)


def test_a_tab_that_missed_the_change_of_user_sends_nothing_to_the_other(app, visit):
    aki = app.user("aki")
    page = visit()
    page.request.post(f"{app.url}/session", data=aki.post("/signin"), headers={"X-Omoide": "1"})

    say(page, "Meant for my own memory")

    expect(page.get_by_text("Signed in as aki")).to_be_visible()
    assert aki.said() == []
    assert "Meant for" not in content(page)


def test_a_draft_outlasts_a_reload_and_signing_in_again(app, visit):
    page = visit()
    box(page).fill("Half a thought")
    page.reload()
    expect(box(page)).to_have_value("Half a thought")

    [browser] = [key["id"] for key in app.get("/keys")["keys"] if not key["current"]]
    app.delete(f"/keys/{browser}")
    come_back(page)
    page.get_by_label("Or paste the link here").fill(sign_in_link(app))
    assert "Half a thought" not in content(page)
    press(page, "Sign in")

    expect(box(page)).to_have_value("Half a thought")


def test_an_outage_while_loading_is_an_error_that_can_be_retried(app, browse):
    page = browse("about:blank")
    for path in ("session", "account?*"):
        intercept_once(page, f"**/{path}", lambda route: route.fulfill(status=503, body="<html>"))
    page.goto(sign_in_link(app))

    with page.expect_response("**/account?*"):
        expect(page.get_by_role("alert")).to_contain_text("busy or down")
        press(page, "Try again")
    expect(page.locator("[aria-busy]")).to_have_count(0)
    expect(page.get_by_text("Sign in with a link")).to_have_count(0)
    press(page, "Try again")

    expect(box(page)).to_be_visible()


def test_each_tab_keeps_its_own_persona(app, visit):
    app.put("/personas/tutor", prompt="You teach.")
    page = visit()

    new_tab(page).get_by_label("Persona").select_option("tutor")
    go(page, "memory").reload()
    say(go(page, "chat"), "Still me.")

    expect(said(settled(page))).to_have_text(["Still me.", "Noted."])
    assert (app.said(), app.said(persona="tutor")) == (["Still me."], [])


def test_a_persona_that_is_made_again_inherits_no_text(app, visit):
    app.put("/personas/tutor", prompt="You teach.")
    app.ask("An old lesson", persona="tutor")
    page = visit()
    page.get_by_label("Persona").select_option("tutor")
    expect(said(page)).to_have_count(2)
    box(page).fill("An old draft")

    app.delete("/personas/tutor", confirm=True)
    app.put("/personas/tutor", prompt="You teach anew.")
    come_back(page)

    expect(page.get_by_text("What shall I remember?")).to_be_visible()
    assert "An old" not in content(page) + str(page.context.storage_state())


def test_another_device_is_signed_in_by_a_code_and_its_key_revoked(app, browse, visit):
    page = visit("settings/devices")
    press(page, "Show QR code")
    expect(page.get_by_role("img", name="QR code")).to_be_visible()
    phone = browse(
        dialog(page).locator("code").inner_text(), user_agent="Mozilla/5.0 (iPhone; like Mac OS X)"
    )
    expect(box(phone)).to_be_visible()

    submit(page, label="Close")
    come_back(page)
    press(row(page, "Browser (iPhone)"), "Revoke")
    submit(page, label="Revoke")

    come_back(phone)
    expect(phone.get_by_text("Sign in with a link")).to_be_visible()


def test_the_terminals_link_leads_to_the_port_that_is_served(omoide, browse):
    command = [sys.executable, "-m", "omoide_clients", "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().split()[-1]
            link = omoide("signin").out.strip()
            assert link.startswith(f"{url}/app#")
            expect(box(browse(link))).to_be_visible()
        finally:
            server.terminate()


def test_a_used_link_gives_a_notice_that_closes(app, browse):
    link = sign_in_link(app)
    page = browse(link)
    expect(box(page)).to_be_visible()

    page.goto(link)
    expect(page.get_by_role("alert")).to_contain_text("has been used")
    press(page, "Close")

    expect(page.get_by_role("alert")).to_have_count(0)


def test_keys_and_personas_made_elsewhere_appear_and_like_browsers_can_be_told_apart(app, browse):
    page = browse("about:blank", user_agent="Mozilla/5.0 (X11; Linux x86_64)")
    page.clock.install()
    page.goto(sign_in_link(app))
    expect(box(page)).to_be_visible()
    quiet(go(page, "settings/devices")).clock.fast_forward(30_000)

    quiet(page)
    app.call("POST", "/session", app.post("/signin") | {"device": "Linux"}, headers={"X-Omoide": "1"})
    page.clock.fast_forward(30_000)
    press(row(page, "Browser (Linux) 2"), "Rename")
    submit(page, {"Name": "Kitchen"})
    assert {key["label"] for key in app.get("/keys")["keys"]} == {"", "browser (Linux)", "Kitchen"}

    quiet(page).clock.fast_forward(30_000)
    quiet(page)
    app.put("/personas/tutor", prompt="You teach.")
    page.clock.fast_forward(30_000)
    expect(page.get_by_role("option")).to_have_text(["default", "tutor"])


def test_a_draft_outlasts_a_turn_to_another_persona(app, visit):
    app.put("/personas/tutor", prompt="You teach.")
    page = visit()
    box(page).fill("Half a thought")

    page.get_by_label("Persona").select_option("tutor")
    expect(box(quiet(page))).to_be_empty()
    page.get_by_label("Persona").select_option("default")

    expect(box(page)).to_have_value("Half a thought")
