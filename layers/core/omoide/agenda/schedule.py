"""A fact's dates: reading them, and the times at which they fall."""

import heapq
import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from itertools import groupby
from zoneinfo import ZoneInfo

from omoide.agenda.repeating import checked_rule, has_own_hours, repeats
from omoide.base.fields import Fields
from omoide.journal.facts import NO_DATES, Dates, Fact

MAX_SNOOZE_MINUTES = 7 * 24 * 60
FAR_AHEAD = timedelta(days=50 * 366)
_REMINDER_TIME = time(9)  # of one that has only a day
_RULE_BYTES = 200
_DAY = timedelta(days=1)


def read_dates(given: Fields, zone: tzinfo | None, old: Dates = NO_DATES) -> Dates:
    """Return the old dates with the changes that are given. "none" clears one.

    A time is on the clock of `zone`. With no zone, it is on that of whoever reads it.
    """
    dates = old
    if _clears(given, "on"):
        dates = Dates(until=old.until)
    elif given.has("on") and (on := _on(given, zone)) != old.on:
        dates = old._replace(on=on, zone=_name_of(zone), snoozed=None)
    if given.has("until"):
        dates = dates._replace(until=None if _clears(given, "until") else given.time("until").date())
    if given.has("repeat"):
        dates = dates._replace(repeat="" if _clears(given, "repeat") else given.text("repeat", _RULE_BYTES))
    if given.has("notify"):
        dates = dates._replace(notify=given.flag("notify"))
    if dates.notify and not dates.zone:
        dates = dates._replace(zone=_name_of(zone))
    return _checked(dates, given)


def _clears(given: Fields, name: str) -> bool:
    return given.text(name).strip().lower() == "none"


def _name_of(zone: tzinfo | None) -> str:
    return zone.key if isinstance(zone, ZoneInfo) else ""


def _on(given: Fields, zone: tzinfo | None) -> str:
    """Return a day or a time as it is stored. It keeps an offset only if that is not the zone's."""
    first = given.time("on", None).replace(microsecond=0)
    if not re.search(r"\d[Tt ]\d", given.text("on")):
        return first.date().isoformat()
    if zone and first.utcoffset() == first.replace(tzinfo=zone).utcoffset():
        first = first.replace(tzinfo=None)
    return first.isoformat(timespec="seconds" if first.second else "minutes")


def _checked(dates: Dates, given: Fields) -> Dates:
    if not dates.on:
        if dates.repeat or dates.notify:
            raise given.error("on", 'is needed with "repeat" or "notify"', "missing")
        return Dates(until=dates.until)
    first = _first(dates, UTC)
    if dates.until and dates.until < first.date():
        raise given.error("until", 'must not be before "on"', "ends_before_it_begins")
    try:
        rule = checked_rule(dates.repeat, first) if dates.repeat else ""
    except ValueError as error:
        raise given.error("repeat", str(error), "bad_rule") from None
    return dates._replace(repeat=rule, snoozed=dates.snoozed if dates.notify else None)


def snoozed(dates: Dates, given: Fields, now: datetime) -> Dates:
    """Return a reminder's dates with one more time, `snooze` minutes from now."""
    if not dates.notify:
        raise given.error("snooze", "is only for a reminder", "not_a_reminder")
    minutes = timedelta(minutes=given.integer("snooze", 1, MAX_SNOOZE_MINUTES))
    return dates._replace(snoozed=(now.astimezone(UTC) + minutes).replace(microsecond=0))


def with_checked_dates(fact: Fact, given: Fields) -> Fact:
    """Return an imported fact, unless its dates are ones that could not have been set here."""
    dates = read_dates(given, given.zone("zone"))
    return replace(fact, on=dates.on, zone=dates.zone, repeat=dates.repeat, notify=dates.notify)


def is_all_day(dates: Dates) -> bool:
    return "T" not in dates.on and not dates.notify and not has_own_hours(dates.repeat)


def _first(dates: Dates, reader: tzinfo) -> datetime:
    """Return the first time. A whole day is that day wherever the reader is."""
    first = datetime.fromisoformat(dates.on or str(dates.until))
    if "T" not in dates.on and dates.notify:
        first = datetime.combine(first, _REMINDER_TIME)
    own = ZoneInfo(dates.zone) if dates.zone and not is_all_day(dates) else reader
    return first if first.tzinfo else first.replace(tzinfo=own)


def zone_of(dates: Dates, now: datetime) -> tzinfo | None:
    return _first(dates, now.tzinfo or UTC).tzinfo


def start_of(day: date, zone: tzinfo | None) -> datetime:
    return datetime.combine(day, time(), zone)


def times_of(dates: Dates, start: datetime, end: datetime) -> Iterator[datetime]:
    """Yield the times from `start` to just before `end`, in order, in UTC. A day is that of start's zone.

    A time that summer time skips comes an hour later, and one that it doubles comes once.
    """
    first = _first(dates, start.tzinfo or UTC)
    last = min(end, start_of(dates.until + _DAY, first.tzinfo)) if dates.until else end
    own = repeats(dates.repeat, first, start - _DAY, last + _DAY) if dates.repeat else iter([first])
    in_utc = (each.astimezone(UTC) for each in own)
    again = [dates.snoozed.astimezone(UTC)] if dates.snoozed and dates.snoozed < end else []
    for each, _ in groupby(heapq.merge((each for each in in_utc if each < last), again)):
        if each >= start:
            yield each


def under_way_since(dates: Dates, start: datetime) -> datetime | None:
    """Return when a plan began, if that was before `start` and it still goes on then, as a trip does."""
    first = _first(dates, start.tzinfo or UTC)
    if dates.repeat or first >= start:
        return None
    last_day = dates.until or first.date()
    lasts = is_all_day(dates) or last_day > first.date()
    return first if lasts and last_day >= start.date() else None
