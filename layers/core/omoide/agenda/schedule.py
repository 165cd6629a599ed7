"""A fact's dates: reading them, and the times at which they fall.

A plan repeats by an RRULE of RFC 5545, less the parts that could make it slow.
"""

import heapq
import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from itertools import groupby
from zoneinfo import ZoneInfo

from omoide.base.fields import Fields
from omoide.journal.facts import NO_DATES, Dates, Fact

MAX_SNOOZE_MINUTES = 7 * 24 * 60
FAR_AHEAD = timedelta(days=50 * 366)
_REMINDER_TIME = time(9)  # of one that has only a day
_RULE_BYTES = 200
_DAY = timedelta(days=1)
_WEEKDAY = "(?:MO|TU|WE|TH|FR|SA|SU)"
_HOUR, _MONTH = "(?:[01]?[0-9]|2[0-3])", "(?:0?[1-9]|1[0-2])"
_DAY_OF_MONTH = "[+-]?(?:0?[1-9]|[12][0-9]|3[01])"
_STEPS = {"HOURLY": timedelta(hours=1), "DAILY": timedelta(days=1), "WEEKLY": timedelta(weeks=1)}
_CALENDAR_YEARS = 400  # after which dates fall on the same weekdays again
_FIRST_WITHIN = timedelta(days=10 * 366)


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


def _several(pattern: str) -> str:
    return f"{pattern}(?:,{pattern})*"


_IN_ANY = {
    "FREQ": "HOURLY|DAILY|WEEKLY|MONTHLY|YEARLY",
    "INTERVAL": "[1-9][0-9]{0,2}",
    "COUNT": "[1-9][0-9]{0,2}",
    "UNTIL": "[12][0-9]{7}(?:T[0-9]{6}Z?)?",
    "WKST": _WEEKDAY,
    "BYMONTH": _several(_MONTH),
    "BYMINUTE": "[0-5]?[0-9]",
    "BYSECOND": "0?0",
}
_IN_SHORT_RULES = _IN_ANY | {"BYDAY": _several(_WEEKDAY), "BYHOUR": _several(_HOUR)}
_IN_LONG_RULES = _IN_ANY | {
    "BYDAY": _several(f"(?:[+-]?[1-5])?{_WEEKDAY}"),
    "BYHOUR": _HOUR,
    "BYMONTHDAY": _several(_DAY_OF_MONTH),
    "BYSETPOS": _DAY_OF_MONTH,
}


def checked_rule(typed: str, first: datetime) -> str:
    """Return a rule as it is stored. A ValueError says what is wrong with it, and never quotes it."""
    rule = "".join(typed.upper().split()).removeprefix("RRULE:").strip(";")
    parts = _parts(rule)
    if not re.fullmatch(_IN_ANY["FREQ"], parts.get("FREQ", "")):
        raise ValueError("must be an RRULE that is at most hourly, such as FREQ=WEEKLY;BYDAY=TU")
    allowed = _IN_SHORT_RULES if parts["FREQ"] in _STEPS else _IN_LONG_RULES
    if not all(name in allowed and re.fullmatch(allowed[name], value) for name, value in parts.items()):
        raise ValueError(
            f"has a part that is unknown or out of range. With that FREQ it takes {', '.join(allowed)}"
        )
    try:
        occurs = next(repeats(rule, first, first, first + _FIRST_WITHIN), None)
    except ValueError:  # an UNTIL that is no date, or hours that the interval never reaches
        occurs = None
    if not occurs:
        raise ValueError("matches no day in the ten years from its first")
    return rule


def repeats(rule: str, first: datetime, start: datetime, end: datetime) -> Iterator[datetime]:
    """Yield the rule's times on the clock of `first`, from `start` through `end`."""
    from dateutil.rrule import rrulestr  # here, so that only a memory with a repeating plan loads it

    parts, zone = _parts(rule), first.tzinfo or UTC
    begin, low, high = (each.astimezone(zone).replace(tzinfo=None) for each in (first, start, end))
    if until := parts.pop("UNTIL", ""):
        high = min(high, _last_moment(until, zone))
    if (step := _STEPS.get(parts["FREQ"])) and "COUNT" not in parts:  # skip the years that are long past
        step *= int(parts.get("INTERVAL", 1))
        begin += max(0, (low - begin) // step) * step
    if begin > high:
        return
    # The library looks for a next match as far as the year 9999, so it is given the same calendar near that.
    shift = (9998 - high.year) // _CALENDAR_YEARS * _CALENDAR_YEARS
    text = ";".join(f"{name}={value}" for name, value in parts.items())
    for shifted in rrulestr(text, dtstart=begin.replace(year=begin.year + shift)):
        time = shifted.replace(year=shifted.year - shift)
        if time > high:
            return
        if time >= low:
            yield time.replace(tzinfo=zone)


def has_own_hours(rule: str) -> bool:
    parts = _parts(rule)
    return "BYHOUR" in parts or parts.get("FREQ") == "HOURLY"


def _parts(rule: str) -> dict[str, str]:
    return {name: value for name, _, value in (part.partition("=") for part in rule.split(";"))}


def _last_moment(until: str, zone: tzinfo) -> datetime:
    last = datetime.fromisoformat(until if "T" in until else f"{until}T235959")
    return last.astimezone(zone).replace(tzinfo=None) if last.tzinfo else last
