"""The agenda, and reminders that reach the page's worker."""

import json

import pytest
from playwright.sync_api import expect

from tests.agenda.conftest import app, push  # noqa: F401
from tests.browser import quiet
from tests.page.steps import button, card, dialog, go, press, row, submit

# Chromium would subscribe at Google. All else here is its own: the worker, its scope, and the notification.
SUBSCRIBING = """subscription => {
  PushManager.prototype.getSubscription = async () => null;
  PushManager.prototype.subscribe = async (options) => {
    window.serverKey = options.applicationServerKey;
    return { toJSON: () => subscription };
  };
}"""
SHOWN = """async () => {
  const shown = await (await navigator.serviceWorker.ready).getNotifications();
  return shown.map(({ title, body, data }) => [title, body, data]);
}"""


@pytest.fixture
def page(visit):
    return visit("agenda", timezone_id="Europe/London", permissions=["notifications"])


def times(app, **period):  # noqa: F811
    return [item["at"][:16] for item in app.get("/agenda", **period)["items"]]


def test_a_plan_is_added_moved_snoozed_and_cancelled(app, page):  # noqa: F811
    press(page, "Add")
    dialog(page).get_by_label("Repeats").select_option("monthly")
    submit(page, {"Text": "Pay <b>rent</b>", "Date": "2027-01-31", "Time": "08:00"})
    expect(row(card(page, "Later"), "Pay <b>rent</b>")).to_contain_text("Every month")
    assert times(app, to="2027-03-31") == ["2027-01-31T08:00", "2027-02-28T08:00", "2027-03-31T08:00"]

    press(page, "Change the plan")
    submit(page, {"Date": "2027-01-04", "Time": "09:30"})
    press(row(card(page, "The week ahead"), "Mon, Jan 4, 9:30"), "Snooze")
    press(page, "An hour")
    expect(row(page, "Jan 4, 11:00")).to_be_visible()
    expect(page.get_by_role("dialog")).to_have_count(0)

    press(row(page, "9:30"), "Take off the agenda")
    expect(row(page, "rent")).to_have_count(0)
    assert times(app) == []
    press(page, "Undo")
    expect(row(page, "9:30")).to_contain_text("Reminder")


def test_a_reminder_goes_from_the_timer_to_a_notification(app, push, page):  # noqa: F811
    app.put("/personas/coach", prompt="You coach.")
    browser = push.new_browser(app.get("/push")["public_key"])
    devtools, registrations = page.context.new_cdp_session(page), []
    devtools.on("ServiceWorker.workerRegistrationUpdated", lambda e: registrations.extend(e["registrations"]))
    devtools.send("ServiceWorker.enable")
    page.evaluate(SUBSCRIBING, browser.subscription)
    expect(card(page, "Notifications")).to_contain_text("No device will be notified")

    press(page, "Turn on")
    expect(card(page, "Notifications")).to_contain_text("Reminders come to this device.")
    app.post("/facts", text="ゴミ出し", on="2027-01-04T10:03", notify=True, secret=False, persona="coach")
    app.settle()
    app.sweep()
    [message] = browser.messages
    delivery = {"origin": app.url.removesuffix("/v1"), "registrationId": registrations[0]["registrationId"]}
    devtools.send("ServiceWorker.deliverPushMessage", delivery | {"data": json.dumps(message)})

    assert page.evaluate("serverKey") == browser.server_key
    assert registrations[0]["scopeURL"] == f"{app.url}/app"
    shown = next(filter(None, (page.wait_for_timeout(50) or page.evaluate(SHOWN) for _ in range(600))))
    assert shown == [["リマインダー", "ゴミ出し", f"{app.url}/app#agenda/coach"]]
    expect(row(go(page, "agenda/coach"), "ゴミ出し")).to_be_visible()

    press(page, "Turn off")
    expect(button(quiet(page), "Turn on")).to_be_visible()
    assert app.get("/push")["devices"] == 0
