"""Facts with dates: where they come from, and where they are shown."""

import json
from datetime import datetime

import pytest
from dateutil.rrule import rrulestr

from tests.gist.editing import append, line_with
from tests.harness import Client, fact
from tests.standins.github import FACTS
from tests.standins.model import Calls
from tests.transfer.test_export import move


def agenda(client, **query):
    return [(item["at"][:16], item["text"]) for item in client.get("/agenda", **query)["items"]]


def times(app, first, last, **plan):
    app.post("/facts", text="Plan", **plan)
    return [item["at"] for item in app.get("/agenda", **{"from": first, "to": last})["items"]]


def test_plans_from_last_month_are_in_the_prompt_and_in_recall_in_order(app, model):
    app.set_clock("2026-12-01T10:00:00+00:00")
    app.learn("The essay is due on the 6th.", fact("Essay due", "The essay is due", until="2027-01-06"))
    app.learn("Dentist on 4 January at three.", fact("Dentist", "Dentist", on="2027-01-04T15:00"))
    app.learn("Mum arrives on the 5th.", fact("Mum arrives", on="2027-01-05", until="2027-01-20"))
    app.learn("Skiing in March.", fact("Skiing", on="2027-03-01"))
    app.set_clock("2027-01-04T10:00:00+00:00")

    model.answer(Calls(("recall", {"from": "2027-01-04", "to": "2027-01-06"})), "Three things.")
    week = app.prompt_for("What's on this week?").split("# Today and the next seven days\n")[1]

    assert [line[12:] for line in week.split("\n\n")[0].splitlines()[:3]] == [
        "Mon 2027-01-04 15:00] Dentist",
        "Tue 2027-01-05, until Wed 2027-01-20] Mum arrives",
        "Wed 2027-01-06, its last day] Essay due",
    ]
    found = json.loads(model.tool_results[0])["facts"]
    assert [each["text"] for each in found] == ["Dentist", "Mum arrives", "Essay due"]


def test_a_stay_is_shown_while_it_lasts_and_afterwards_on_its_days(app):
    app.post("/facts", text="In Kyoto", on="2027-01-02", until="2027-01-05")
    assert agenda(app) == [("2027-01-02T00:00", "In Kyoto")]

    app.wait(days=3)
    app.settle()
    app.sweep()
    app.night()

    assert (app.facts(), agenda(app)) == ([], [])
    assert agenda(app, **{"from": "2027-01-03", "to": "2027-01-03"}) == [("2027-01-02T00:00", "In Kyoto")]


def test_a_crowded_week_keeps_the_soonest_and_says_that_there_is_more(app):
    for n in range(14):
        app.post("/facts", text=f"Meeting {n}. " + "About the budget. " * 25, on=f"2027-01-05T{n + 8:02}:00")

    prompt = app.prompt_for("Hello")

    assert "Meeting 0." in prompt and "Meeting 13." not in prompt and "There are more" in prompt


def test_a_key_without_secrets_is_shown_no_secret_plan(app):
    app.post("/facts", text="Clinic appointment", on="2027-01-05", secret=True)
    app.post("/facts", text="Buy stamps", on="2027-01-05")
    confined = Client(app.url, app.post("/keys", persona="default")["key"])

    confined.ask("Hello")

    assert "Buy stamps" in app.model.prompt and "Clinic" not in app.model.prompt
    assert [text for _, text in agenda(confined)] == ["Buy stamps"]


def test_dates_that_the_summarizer_garbles_do_not_spoil_the_fact(app):
    app.learn(
        "Yoga on Tuesdays. Tea soon.",
        fact("Yoga", on="2027-01-05T18:00", repeat="every Tuesday", notify=True),
        fact("Tea", on="soon"),
    )

    stored = {f["text"]: (f["on"], f["repeat"], f["notify"]) for f in app.get("/memory")["facts"]}
    assert stored == {"Yoga": ("2027-01-05T18:00", "", False), "Tea": ("", "", False)}


def test_the_same_words_on_another_day_are_another_plan_and_a_retry_is_not(app):
    app.post("/facts", text="Haircut", until="2027-01-04")
    for on in ("2027-01-05", "2027-01-06", "2027-01-06"):
        app.post("/facts", text="Haircut", on=on)

    assert agenda(app) == [(f"2027-01-0{day}T00:00", "Haircut") for day in "456"]


def test_a_change_keeps_what_it_omits_and_a_stale_one_is_refused(app):
    plan = app.post("/facts", text="Gym", on="2027-01-05T07:00", repeat="rrule:freq=weekly", notify=True)
    path = f"/facts/{plan['id']}"

    moved = app.put(path, on="2027-01-06T07:00", base=plan["version"])

    assert (moved["repeat"], moved["notify"], agenda(app)) == (
        "FREQ=WEEKLY",
        True,
        [("2027-01-06T07:00", "Gym")],
    )
    assert app.call("PUT", path, {"on": "2027-01-07", "base": plan["version"]}).status_code == 409
    assert app.put(path, **moved | {"timezone": "Asia/Tokyo", "repeat": None})["version"] == moved["version"]
    snoozed = app.put(path, snooze=5)
    cleared = app.put(path, on="none", base=snoozed["version"])
    assert (cleared["repeat"], cleared["notify"], agenda(app)) == ("", False, [])


def test_a_time_stays_with_its_zone_through_summer_time_and_a_day_with_its_reader(app):
    plan = {"on": "2027-03-13T08:00", "repeat": "FREQ=DAILY", "timezone": "America/New_York"}
    assert times(app, "2027-03-13", "2027-03-14", **plan) == [
        "2027-03-13T13:00:00+00:00",
        "2027-03-14T12:00:00+00:00",
    ]
    app.post("/facts", text="Birthday", on="2027-01-05", timezone="Asia/Tokyo")
    assert agenda(app, timezone="America/Los_Angeles") == [("2027-01-05T00:00", "Birthday")]


@pytest.mark.parametrize(
    ("day", "expected"), [("2027-03-28", "T02:30:00+01:00"), ("2027-10-31", "T01:30:00+01:00")]
)
def test_a_time_that_is_skipped_or_doubled_comes_once(app, day, expected):
    assert times(app, day, day, on="2027-01-01T01:30", repeat="FREQ=DAILY") == [day + expected]


@pytest.mark.parametrize(
    ("first", "rule", "days"),
    [
        ("2027-01-31", "FREQ=MONTHLY", "01-31 03-31"),
        ("2027-01-31", "FREQ=MONTHLY;BYMONTHDAY=-1", "01-31 02-28 03-31 04-30"),
        ("2027-01-01", "FREQ=MONTHLY;BYDAY=2TU", "01-12 02-09 03-09 04-13"),
        ("1901-01-08", "FREQ=WEEKLY;INTERVAL=2;BYDAY=TU;UNTIL=20270131", None),
        ("2027-01-05", "FREQ=WEEKLY;INTERVAL=2;COUNT=3", "01-05 01-19 02-02"),
        ("2027-01-05", "FREQ=DAILY;UNTIL=20270106T120000Z", "01-05 01-06"),
        ("1960-02-14", "FREQ=YEARLY", "02-14"),
    ],
)
def test_a_rule_means_what_it_does_in_a_calendar(app, first, rule, days):
    if not days:  # the library's own answer, for which it goes through every year
        every = rrulestr(rule, dtstart=datetime.fromisoformat(first))
        days = " ".join(f"{day:%m-%d}" for day in every if day.year == 2027)
    found = times(app, "2027-01-01", "2027-04-30", on=first, repeat=rule)
    assert [at[5:10] for at in found] == days.split() != []


def test_bad_dates_and_hostile_rules_are_refused_and_nothing_is_stored(app):
    rules = [
        "FREQ=SECONDLY",
        "FREQ=MINUTELY;BYMONTH=2",
        "FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=30",
        "FREQ=DAILY;INTERVAL=7;BYDAY=MO",
        "FREQ=HOURLY;INTERVAL=168;BYDAY=MO",
        "FREQ=HOURLY;INTERVAL=2;BYHOUR=9",
        "FREQ=HOURLY;BYSETPOS=9",
        "FREQ=MONTHLY;BYDAY=MO;BYSETPOS=9",
        "FREQ=DAILY;INTERVAL=0",
        "FREQ=DAILY;UNTIL=20279999",
        "FREQ=DAILY\nRRULE:FREQ=SECONDLY",
    ]
    bad = [("repeat", {"on": "2027-01-05T08:00", "repeat": rule}) for rule in rules] + [
        ("on", {"on": "Friday"}),
        ("on", {"on": "2027-02-30"}),
        ("on", {"notify": True}),
        ("on", {"repeat": "FREQ=DAILY"}),
        ("until", {"on": "2027-01-05", "until": "2027-01-04"}),
        ("snooze", {"on": "2027-01-05", "snooze": 5}),
    ]

    for field, dates in bad:
        saved = {"id": "f0123456789", "text": "Plan", "at": "2026-01-01T00:00:00Z", **dates}
        reply = app.call("POST", "/facts", saved)
        assert (reply.status_code, reply.json()["error"]["field"]) == (400, field), dates
        if field != "snooze":
            assert app.call("POST", "/import", {"format": 3, "facts": [saved]}).status_code == 400, dates
    assert app.facts() == []


def test_an_endless_period_is_cut_at_a_thousand_times(app):
    app.post("/facts", text="Stretch", on="1900-01-01T00:00", repeat="FREQ=HOURLY")

    found = app.get("/agenda", to="2999-12-31")

    assert (len(found["items"]), found["more"]) == (1000, True)
    assert len(app.get("/agenda", to="2999-12-31", once=True)["items"]) == 1


def test_dates_move_with_an_export_and_its_past_reminders_stay_quiet(app, start_app):
    app.post("/facts", text="Bins", on="2026-12-01T07:00", repeat="FREQ=WEEKLY", notify=True)
    app.post("/facts", text="Call Ken", on="2027-01-03T07:00", notify=True, timezone="Asia/Tokyo")
    other = start_app(OMOIDE_TIMEZONE="Europe/London")
    other.set_clock("2027-01-04T10:00:00+00:00")

    move(app, other)

    period = {"from": "2027-01-01"}
    assert other.get("/agenda", **period) == app.get("/agenda", **period)
    assert len(agenda(other, **period)) == 2
    assert other.ask("Hello")["answer"] == "Noted."


def test_dates_are_typed_moved_and_removed_in_the_gist(app, github, push):
    phone = push.subscribe(app)
    app.link()

    def edit(old, new):
        github.save({FACTS: github.gist.files[FACTS].replace(old, new)})
        app.sync()
        app.settle()

    append(
        github, FACTS, "- Pay rent <!-- on 2027-01-04 11:00 repeat FREQ=MONTHLY;BYMONTHDAY=4,-1 notify -->\n"
    )
    edit("", "")
    tag = "on 2027-01-04T11:00 repeat FREQ=MONTHLY;BYMONTHDAY=4,-1 notify -->"
    assert line_with(github.gist.files[FACTS], "Pay rent").endswith(tag)

    edit("T11:00", "T10:03")
    edit("on 2027-01-04", "on 2027-14-04")
    assert agenda(app) == [("2027-01-04T10:03", "Pay rent")]
    assert "on 2027-01-04T10:03" in github.gist.files[FACTS]
    app.sweep()
    assert phone.bodies == ["Pay rent"]

    edit(tag.replace("11:00", "10:03"), "-->")
    assert (app.facts(), agenda(app)) == (["Pay rent"], [])


def test_the_terminal_adds_moves_and_lists_plans(omoide, shell):
    shell.setenv("OMOIDE_TIMEZONE", "Asia/Tokyo")
    added = omoide(
        "facts", "add", "ゴミ出し", "--on", "2040-01-03T07:30", "--repeat", "FREQ=WEEKLY", "--notify"
    ).out
    id = added.split()[0]
    omoide("facts", "correct", id, "--until", "2040-01-10")

    listed = omoide("agenda", "--from", "2040-01-01", "--to", "2040-02-01").out.splitlines()

    assert "(on 2040-01-03T07:30, repeat FREQ=WEEKLY, notify)" in added
    assert [line.split("  (")[0] for line in listed] == [
        f"{id}  Tue 2040-01-{day} 07:30  reminder: ゴミ出し" for day in ("03", "10")
    ]
    assert "Nothing is planned" in omoide("agenda").err
