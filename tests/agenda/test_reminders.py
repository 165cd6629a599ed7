"""Reminders: setting them by talk, pushing them, and telling those that no device took."""

import json
import time

import boto3
import pytest

from omoide.base.errors import StoreUnavailableError
from omoide_clients import local
from tests.harness import Client, fact
from tests.standins.model import Calls, Failure

SAID = "Remind me on Friday at 8 to call the vet"
FRIDAY = "2027-01-08T08:00"


def call(app, said=SAID, **arguments):
    """Have the model call `remember`, and return the answer."""
    app.model.answer(Calls(("remember", {"text": "Call the vet", "quote": said, **arguments})), "OK.")
    answer = app.ask(said)["answer"]
    app.settle()
    return answer


def reminder(app, text="Call the vet", on=FRIDAY, **fields):
    id = app.post("/facts", **{"text": text, "on": on, "notify": True, "secret": False, **fields})["id"]
    app.settle()
    return id


def ring(app, at=FRIDAY):
    app.set_clock(f"{at}:01+00:00")
    app.laptop.send({"detail-type": "TimerRang", "detail": {}})
    app.settle()


def agenda(app):
    return [item["at"][:16] for item in app.get("/agenda")["items"]]


def another_device(app):
    made = app.post("/keys")
    return Client(app.url, made["key"]), made["id"]


@pytest.fixture
def phone(app, push):
    return push.subscribe(app)


def test_the_receipt_reads_back_the_time_and_says_if_no_device_will_be_notified(app, push):
    alone = call(app, on=FRIDAY, notify=True)
    push.subscribe(app)
    said = "明日の朝、ゴミ出しって教えて"
    japanese = call(
        app, said, text="ゴミ出し", on="2027-01-05T07:00", repeat="FREQ=WEEKLY;INTERVAL=2", notify=True
    )

    assert "“Call the vet”. Reminder: Friday 8 January 2027 at 08:00. No device will be notified" in alone
    assert (
        "リマインダー：2027年1月5日（火）07:00、次は2027年1月19日（火）07:00" in japanese
        and "端末" not in japanese
    )
    assert "cannot remind" not in app.model.prompt


@pytest.mark.parametrize("dates", [{"on": "2027-01-04T09:00"}, {"on": "Friday"}, {}, {"snooze": 5}])
def test_a_reminder_that_could_never_come_is_an_error_for_the_model(app, dates):
    assert call(app, notify=True, **dates) == "OK."
    assert "error" in json.loads(app.model.tool_results[0]) and app.facts() == []


def test_it_comes_once_to_each_device_however_often_the_timer_rings(app, push, phone, meanwhile):
    tablet = push.subscribe(another_device(app)[0])
    call(app, on=FRIDAY, notify=True)
    app.sweep()

    ring(app, "2027-01-08T07:59")
    assert push.calls == []
    app.set_clock(f"{FRIDAY}:01+00:00")
    due = {"detail-type": "ReminderDue", "detail": {"user": "demo", "persona": "default"}}
    handler, context = local.memory_sync.handler, local.LocalContext(app.laptop.services)
    for event in [meanwhile(handler, due, context) for _ in range(4)]:
        event.result()
    ring(app)
    app.sweep()

    assert phone.bodies == tablet.bodies == ["Call the vet"]
    assert app.ask("Hello")["answer"] == "Noted."


def test_a_daily_one_keeps_its_hour_when_summer_time_begins(app, phone):
    app.set_clock("2027-03-27T07:00:00+00:00")
    reminder(app, on="2027-03-27T08:00", repeat="FREQ=DAILY")

    counts = [
        ring(app, f"2027-03-{at}") or len(phone.bodies)
        for at in ("27T08:00", "28T06:59", "28T07:00", "28T08:00")
    ]

    assert counts == [1, 1, 2, 2]


def test_one_for_the_months_end_comes_on_each(app, phone):
    reminder(app, on="2027-01-31", repeat="FREQ=MONTHLY;BYMONTHDAY=-1")

    counts = [
        ring(app, f"2027-{at}:00") or len(phone.bodies)
        for at in ("01-31T09", "02-28T09", "03-28T08", "03-31T08")
    ]

    assert counts == [1, 2, 2, 3]


def test_the_sweep_makes_up_for_every_lost_event(app, phone):
    app.post("/facts", text="Call the vet", on="2027-01-04T10:08", notify=True, secret=False)

    for _ in range(2):
        app.restart()
        app.sweep()

    assert phone.bodies == ["Call the vet"]


def test_a_crash_after_one_push_loses_none_and_the_repeat_has_the_same_tag(app, push, phone, monkeypatch):
    tablet = push.subscribe(another_device(app)[0])
    reminder(app)
    update = app.laptop.services.records.update

    def dying(group, name, *more, **options):
        if name.startswith("reminded"):
            raise SystemExit
        return update(group, name, *more, **options)

    monkeypatch.setattr(app.laptop.services.records, "update", dying)
    with pytest.raises(SystemExit):
        ring(app)
    app.restart()
    app.sweep()

    assert phone.messages and tablet.messages and len(push.calls) == 3
    assert len({each["notification"]["tag"] for each in phone.messages + tablet.messages}) == 1


@pytest.mark.parametrize("status", [429, 503, 307])
def test_a_service_that_fails_is_tried_again_and_other_devices_are_not(app, push, phone, status):
    tablet = push.subscribe(another_device(app)[0])
    reminder(app)
    phone.status = status
    ring(app)

    phone.status = 201
    ring(app, "2027-01-08T08:02")

    assert phone.bodies == tablet.bodies == ["Call the vet"] and len(push.calls) == 3


@pytest.mark.parametrize("status", [404, 410])
def test_a_dead_subscription_is_dropped_and_the_next_answer_tells(app, phone, status):
    reminder(app)
    phone.status = status

    ring(app)

    assert app.get("/push")["devices"] == 0
    told = "Reminder, due Friday 8 January 2027 at 08:00: “Call the vet”.\n\n"
    assert [app.ask("Hello")["answer"] for _ in range(2)] == [f"{told}Noted.", "Noted."]


def test_one_missed_while_the_laptop_was_off_opens_the_next_stream_that_succeeds(app, model, phone):
    reminder(app, "薬を飲む", repeat="FREQ=DAILY")
    app.set_clock("2027-01-20T12:00:00+00:00")
    app.restart()
    app.sweep()
    assert app.ask("In private", record=False)["answer"] == "Noted."
    model.answer(Failure(401))
    assert "薬" not in app.call("POST", "/ask/stream", {"text": "おはよう"}).content.decode()

    events = app.call("POST", "/ask/stream", {"text": "おはよう"}).content.decode()

    pieces = [json.loads(line[6:]) for line in events.splitlines() if line.startswith("data: ")]
    expected = "リマインダー（2027年1月20日（水）08:00）：「薬を飲む」。\n\nNoted."
    assert "".join(piece.get("text", "") for piece in pieces) == pieces[-1]["answer"] == expected
    assert phone.bodies == []


def test_an_app_is_told_of_one_unless_a_program_will_read_the_answer(app):
    def complete(*turns, **options):
        messages = [{"role": "assistant" if n % 2 else "user", "content": t} for n, t in enumerate(turns)]
        reply = app.post("/chat/completions", model="default", messages=messages, **options)
        return reply["choices"][0]["message"]["content"]

    reminder(app)
    ring(app)
    app.model.answer("{}")

    assert complete("Give me JSON", response_format={"type": "json_object"}) == "{}"
    assert (told := complete("Hello")).startswith("Reminder, due Friday")
    assert complete("Hello", told, "Thanks") == "Noted."
    assert app.said()[-2:] == ["Hello", "Thanks"]


@pytest.mark.parametrize("path", ["/hide", "/forget"])
def test_one_that_is_hidden_or_erased_is_neither_pushed_nor_told(app, phone, path):
    app.post(path, ids=[reminder(app)], confirm=True)
    app.restart()  # so that the timer is still set

    ring(app)

    assert (phone.bodies, app.ask("Hello")["answer"], agenda(app)) == ([], "Noted.", [])
    assert list(app.laptop.services.records.find("timers")) == []


def test_one_that_is_restored_comes(app, phone):
    hide = app.post("/hide", ids=[reminder(app)])["hide"]
    app.settle()
    app.post("/restore", hide=hide)
    app.settle()

    ring(app)

    assert phone.bodies == ["Call the vet"]


def test_erasing_one_erases_its_words_from_the_answer_that_told_it(app):
    id = reminder(app, "Collect the kazoo from Zbigniew")
    ring(app)
    assert "Zbigniew" in app.ask("Hello")["answer"]

    app.post("/forget", ids=[id], confirm=True)
    app.settle()

    assert b"Zbigniew" not in app.stored_bytes()


def test_an_erased_user_leaves_no_timer_and_no_subscription(app, push):
    hana = app.user("hana")
    browser = push.subscribe(hana)
    hana.post("/facts", text="Call the vet", on=FRIDAY, notify=True)
    app.settle()

    app.delete("/users/hana", confirm=True)
    app.settle()
    ring(app)

    assert push.calls == [] and list(app.laptop.services.records.find("timers")) == []
    assert browser.endpoint.encode() not in app.stored_bytes()


def test_a_secret_is_in_no_notification_nor_what_may_yet_prove_one(app, model, phone):
    reminder(app, "The door code is 4821", secret=True)
    model.note(*[Failure(400)] * 9)
    reminder(app, "The safe opens with walrus", secret=None)

    ring(app)

    assert phone.bodies == ["Open omoide to read it."] * 2


def test_one_for_two_minutes_from_now_is_judged_in_time_to_show_its_text(app, phone):
    call(app, on="2027-01-04T10:02", notify=True)

    ring(app, "2027-01-04T10:02")

    assert phone.bodies == ["Call the vet"]


def test_it_is_moved_snoozed_and_cancelled_by_talk_and_each_can_be_undone(app, phone):
    def current():
        return app.get("/memory")["facts"][0]["id"]

    call(app, on=FRIDAY, notify=True)
    assert "Reminder: Tuesday 5 January" in call(
        app, "Make it Tuesday", on="2027-01-05T08:00", replaces=current()
    )
    assert agenda(app) == ["2027-01-05T08:00"]
    app.ask("undo that")
    assert agenda(app) == [FRIDAY]

    app.sweep()
    ring(app)
    assert "Reminder: Friday 8 January 2027 at 08:10" in call(
        app, "In ten minutes", snooze=10, replaces=current()
    )
    ring(app, "2027-01-08T08:11")
    assert phone.bodies == ["Call the vet"] * 2

    assert "The reminder is cancelled" in call(app, "Cancel it", notify=False, replaces=current())
    assert agenda(app) == []
    app.ask("undo that")
    assert agenda(app) == [FRIDAY, "2027-01-08T08:10"]


def test_a_call_that_would_drop_its_time_or_its_rule_by_omission_is_refused(app):
    id = reminder(app, repeat="FREQ=WEEKLY")

    for arguments in ({}, {"on": "2027-01-09T08:00"}):
        assert call(app, "I meant the doctor", text="Call the doctor", replaces=id, **arguments) == "OK."
    assert agenda(app) == [FRIDAY]


def test_the_summarizer_neither_ends_nor_doubles_it(app):
    call(app, f"I have a dog. {SAID}", on=FRIDAY, notify=True)
    again, dog = fact("Will phone the vet on Friday", "call the vet", on=FRIDAY), fact("I have a dog.")

    app.learn("The vet is called Ito.", again, dog, fact("The vet is called Ito.", replaces=[1]))

    assert "Call the vet" in app.model.note_requests[-1]["messages"][-1]["content"]
    assert app.facts() == ["Call the vet", "I have a dog.", "The vet is called Ito."]
    assert agenda(app) == [FRIDAY]


def test_only_a_known_push_service_is_accepted(app, push):
    sound = push.new_browser("").subscription
    refused = [
        "https://example.com/push",
        "http://fcm.googleapis.com/send",
        "https://fcm.googleapis.com.example.com/send",
        "https://fcm.googleapis.com@example.com/send",
        "https://example.com/.push.apple.com/",
        "https://example.com\\.push.apple.com/",
        "https://notpush.apple.com/send",
        "https://web.push.apple.com:8443/send",
        f"{app.url}/ask",
    ]

    for endpoint in refused:
        assert app.call("PUT", "/push", sound | {"endpoint": endpoint}).status_code == 400, endpoint
    for keys in ({"auth": "AAAA"}, {"p256dh": "A" * 87}, {"p256dh": "鍵"}):
        assert app.call("PUT", "/push", sound | {"keys": sound["keys"] | keys}).status_code == 400
    assert app.get("/push")["devices"] == 0
    for host in ("web.push.apple.com", "fcm.googleapis.com", "wns2-par02p.notify.windows.com"):
        assert app.put("/push", **sound | {"endpoint": f"https://{host}/send/1"})["subscribed"]


def test_a_subscription_dies_with_its_key_and_a_chat_key_gets_none(app, push):
    device, id = another_device(app)
    browser = push.subscribe(device)
    reminder(app)

    app.delete(f"/keys/{id}")
    ring(app)

    assert push.calls == [] and browser.endpoint.encode() not in app.stored_bytes()
    chat = Client(app.url, app.post("/keys", scope="chat")["key"])
    assert chat.call("PUT", "/push", browser.subscription).status_code == 403


def test_a_browser_that_signs_in_again_is_still_one_device(app, phone):
    another_device(app)[0].put("/push", **phone.subscription)
    reminder(app)

    ring(app)

    assert phone.bodies == ["Call the vet"]


def test_a_timer_that_could_not_be_set_is_set_by_a_sweep(app):
    rings = []

    def refusing(_time):
        app.laptop.services.ring_at = rings.append
        raise StoreUnavailableError("Scheduler is down.")

    app.laptop.services.ring_at = refusing
    reminder(app)
    app.sweep()

    assert [f"{at:%Y-%m-%dT%H:%M}" for at in rings] == [FRIDAY]


def test_on_aws_one_schedule_rings_for_the_next_time_and_names_nobody(app, push, monkeypatch, request):
    bus = "arn:aws:events:us-east-1:123456789012:event-bus/omoide-sandbox"
    monkeypatch.setenv("OMOIDE_EVENT_BUS_ARN", bus)
    monkeypatch.setenv("OMOIDE_TIMER_ROLE", "arn:aws:iam::123456789012:role/timer")
    now = app.laptop.services.now
    services = request.getfixturevalue("aws")
    services.now, services.events = now, app.laptop
    scheduler = boto3.client("scheduler")
    scheduler.create_schedule_group(Name="omoide-sandbox")
    made = app.laptop.request({"httpMethod": "POST", "path": "/v1/keys", "headers": {}}, user="demo")
    app.key = json.loads(made["body"])["key"]
    phone = push.subscribe(app)

    reminder(app, on="2027-07-01T08:00")
    app.set_clock("2027-07-01T06:50:00+00:00")
    app.sweep()  # which sets it again

    [listed] = scheduler.list_schedules(GroupName="omoide-sandbox")["Schedules"]
    schedule = scheduler.get_schedule(GroupName="omoide-sandbox", Name=listed["Name"])
    assert (schedule["ScheduleExpression"], schedule["Target"]["Arn"]) == ("at(2027-07-01T07:00:00)", bus)
    assert "demo" not in str(schedule)
    app.set_clock("2027-07-01T07:00:01+00:00")
    event = schedule["Target"]["EventBridgeParameters"]["DetailType"]
    app.laptop.send({"detail-type": event, "detail": json.loads(schedule["Target"]["Input"])})
    app.settle()
    assert phone.bodies == ["Call the vet"]


def test_a_laptop_that_is_serving_pushes_by_itself(app, phone, monkeypatch):
    reminder(app)
    monkeypatch.setattr(local, "_TIMER_SECONDS", 0.05)
    app.laptop.start()
    app.laptop.finish()

    app.set_clock(f"{FRIDAY}:01+00:00")

    assert any(time.sleep(0.05) or phone.bodies for _ in range(600))
