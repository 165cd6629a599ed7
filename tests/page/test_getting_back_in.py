from playwright.sync_api import expect

from tests.browser import sign_in_link
from tests.page.steps import dialog, press


def test_the_first_sign_in_offers_a_recovery_key_that_opens_another_browser(app, browse):
    page = browse(sign_in_link(app))
    press(page, "Make one")
    key = dialog(page).locator("code").inner_text()

    other = browse(f"{app.url}/app")
    other.get_by_label("Or paste the link").fill(key)
    press(other, "Sign in")

    other.locator(".composer").wait_for()
    expect(other.get_by_text("A recovery key lets you")).to_have_count(0)


def test_the_operator_invites_a_user_who_cannot_invite(visit, browse):
    page = visit("settings/devices")
    press(page, "Invite")
    dialog(page).get_by_label("Name").fill("mika")
    page.keyboard.press("Enter")

    hers = browse(dialog(page).locator("code").inner_text())

    expect(hers.get_by_text("Signed in as mika")).to_be_visible()
    hers.get_by_role("link", name="Settings").click()
    hers.get_by_role("link", name="Devices").click()
    expect(hers.get_by_role("heading", name="Recovery key")).to_be_visible()
    expect(hers.get_by_role("button", name="Invite")).to_have_count(0)
