"""The rule by which a plan repeats: an RRULE of RFC 5545, less the parts that could make it slow."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta, tzinfo

_DAY = "(?:MO|TU|WE|TH|FR|SA|SU)"
_HOUR, _MONTH = "(?:[01]?[0-9]|2[0-3])", "(?:0?[1-9]|1[0-2])"
_DAY_OF_MONTH = "[+-]?(?:0?[1-9]|[12][0-9]|3[01])"
_STEPS = {"HOURLY": timedelta(hours=1), "DAILY": timedelta(days=1), "WEEKLY": timedelta(weeks=1)}
_CALENDAR_YEARS = 400  # after which dates fall on the same weekdays again
_FIRST_WITHIN = timedelta(days=10 * 366)


def _several(pattern: str) -> str:
    return f"{pattern}(?:,{pattern})*"


_IN_ANY = {
    "FREQ": "HOURLY|DAILY|WEEKLY|MONTHLY|YEARLY",
    "INTERVAL": "[1-9][0-9]{0,2}",
    "COUNT": "[1-9][0-9]{0,2}",
    "UNTIL": "[12][0-9]{7}(?:T[0-9]{6}Z?)?",
    "WKST": _DAY,
    "BYMONTH": _several(_MONTH),
    "BYMINUTE": "[0-5]?[0-9]",
    "BYSECOND": "0?0",
}
_IN_SHORT_RULES = _IN_ANY | {"BYDAY": _several(_DAY), "BYHOUR": _several(_HOUR)}
_IN_LONG_RULES = _IN_ANY | {
    "BYDAY": _several(f"(?:[+-]?[1-5])?{_DAY}"),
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
