"""The days that a question points to, in English or Japanese."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta

from omoide.language.date_words import MONTH, MONTHS, RELATIVE, SEASONS, UNIT, WEEKDAYS, in_plain_english
from omoide.language.lexicon import STOP_WORDS
from omoide.language.terms import content_words, simplified

Period = tuple[date, date]  # the first day, and the day after the last
YEARS_BACK = 8  # how far "in March" reaches
MAX_PERIODS = 16

_NAME = "|".join([MONTH, *SEASONS])
_WEEKDAY = "|".join(WEEKDAYS)
_LEADS_TO_A_TIME = "last|this|in|of|during|since|early|late|mid|from|around|between|until|before|after|over"
_DAY = rf"(\d\d?)(?:st|nd|rd|th)?\b(?! (?:{UNIT})s?\b)"
_DAYS_IN = {"day": 1, "week": 7, "month": 31, "year": 366}
_MEASURE = r"yen|usd|eur|gbp|jpy|euro|dollar|pound|quid|won|people|k?m|[km]?g|ml|k?cal|ft|[kmg]b|px|rpm|\w+s"
# What may stand between "since" and the time that it is about, and the forms in which a time starts.
_SINCE = (
    rf"\bsince (?:the |last |this |early |late |mid.|in |on )*(?:\d|(?:{_NAME}|{_WEEKDAY})\b)|\bonwards\b"
)
_RANGE = r"\b(?:between|from) (.{3,24}?) (?:and|to|until|through) (.{3,24})|(.{3,24}) onwards (.{3,24}?)まで"


def periods(text: str, today: date) -> list[Period]:
    """Return the past periods that the text names, the likeliest first."""
    text = in_plain_english(simplified(text))
    found: list[Period] = []
    with suppress(ValueError, OverflowError):  # such as the year 0000
        found = _range(text, today) or _named(text, today)
    return found[:MAX_PERIODS]


def without_relative_days(text: str) -> str:
    """Return the text less words like "yesterday", which meant another day in an old message."""
    return re.sub("|".join(RELATIVE), "_", text, flags=re.IGNORECASE)


def terms_besides_dates(text: str) -> set[str]:
    """Return the terms of the text, less those that name a time."""
    names = rf"{_NAME}|{_WEEKDAY}|{_LEADS_TO_A_TIME}|ago|past|onwards|(?:{UNIT})s?|\d+(?:st|nd|rd|th)?"
    return content_words(re.sub(rf"\b(?:{names})\b", " ", in_plain_english(simplified(text))))


def _range(text: str, today: date) -> list[Period]:
    """Return the one period of "from March to May" or "since March", or none."""
    if between := re.search(_RANGE, text):
        first, last = filter(None, between.groups())
        starts, ends = _named(f"in {first}", today), _named(f"in {last}", today)
        if starts and ends:
            end = ends[0][1]
            return [(start, end) for start, _ in starts if start < end][:1]
    if re.search(_SINCE, text):
        return [(start, today + timedelta(1)) for start, _ in _named(text, today)[:1]]
    return []


def _named(text: str, today: date) -> list[Period]:
    ago = [(int(count), unit) for count, unit in re.findall(rf"\b(\d{{1,3}}) ({UNIT})s? ago", text)]
    years = _years(text) + [today.year - count for count, unit in ago if unit == "year"]
    found = list(_within_a_year(text, years, today)) or [_months(year, 1, 12) for year in years]
    weekdays = [WEEKDAYS.index(day) for day in re.findall(rf"\b(?:last|on|since) ({_WEEKDAY})\b", text)]
    for count, unit in ago:
        found += _ago(count, unit, weekdays, today)
    if not ago:
        found += [_days(today - timedelta((today.weekday() - day) % 7 or 7), 1) for day in weekdays]
    for count, unit in re.findall(rf"\bpast (\d{{1,3}}) ({UNIT})\b", text):
        found.append((today - timedelta(int(count) * _DAYS_IN[unit]), today + timedelta(1)))
    return [period for period in dict.fromkeys(found) if period[0] <= today]


def _years(text: str) -> list[int]:
    """Return the numbers that stand where a year does, and measure nothing: not "2000 yen"."""
    lead = rf"^|\b(?:{_LEADS_TO_A_TIME}|{_NAME}|year|my|our|about|\d\d?(?:st|nd|rd|th)?),?[ -]"
    found = re.findall(rf"(?:{lead})((?:19|20)\d\d)(?![\w%])(?= (\w+)|)", text)
    return [int(year) for year, after in found if after in STOP_WORDS or not re.fullmatch(_MEASURE, after)]


def _ago(count: int, unit: str, weekdays: list[int], today: date) -> list[Period]:
    if unit == "day":
        return [_days(today - timedelta(count), 1)]
    if unit == "week":
        monday = today - timedelta(today.weekday() + 7 * count)
        return [*(_days(monday + timedelta(day), 1) for day in weekdays), _days(monday, 7)]
    return [_months(today.year, today.month - count, 1)] if unit == "month" else []


def _within_a_year(text: str, years: list[int], today: date) -> Iterator[Period]:
    """Yield the months, days of a month and seasons. "May" or "fall" alone is too often another word."""
    lead = rf"(?!this may \w)({_LEADS_TO_A_TIME})(?: the)?[ -]"
    pattern = rf"\b(?:{lead})?(?:{_DAY} (?:of )?)?({_NAME})\b\.?(?: {_DAY})?(?:,? ((?:19|20)\d\d)\b)?"
    for word, day_before, name, day_after, its_year in re.findall(pattern, text):
        day = day_before or day_after
        if not (word or day or its_year):
            continue
        month = SEASONS.get(name) or MONTHS.index(name[:3]) + 1
        length = 3 if name in SEASONS else 1
        for year in [int(its_year)] if its_year else years or _likely_years(word, month, length, today):
            if day and name not in SEASONS:
                yield _days(date(year, month, 1) + timedelta(int(day) - 1), 1)
            else:
                yield _months(year, month, length)
            if years and name == "winter":  # a year has one at each end
                yield _months(year - 1, month, length)


def _likely_years(word: str, month: int, length: int, today: date) -> range:
    """Return the years that a month or season may be in, given the word before it, latest first."""
    latest = today.year if month <= today.month else today.year - 1
    if word == "last" and _months(latest, month, length)[1] > today:
        latest -= 1
    return range(latest, latest - (1 if word in ("last", "this") else YEARS_BACK), -1)


def _days(first: date, count: int) -> Period:
    return first, first + timedelta(count)


def _months(year: int, month: int, count: int) -> Period:
    start, end = (date(year + (m - 1) // 12, (m - 1) % 12 + 1, 1) for m in (month, month + count))
    return start, end
