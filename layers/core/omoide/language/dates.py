"""The days that a question points to, in English or Japanese."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta

from omoide.language.terms import fold, words

Period = tuple[date, date]  # the first day, and the day after the last
YEARS_BACK = 8  # how far "in March" reaches
MAX_PERIODS = 16

_MONTH = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sept?(?:ember)?"
    "|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)
_MONTHS = [name[:3] for name in _MONTH.split("|")]
_WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
_COUNTS = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
_UNITS = {"日": "day", "週間": "week", "年": "year"}
# Every other way to say it is first put in the few English forms that _periods reads.
_RELATIVE = {
    "the day before yesterday|一昨日|おととい": "2 day ago",
    "yesterday|last night|昨[日夜晩]|きのう|ゆうべ": "1 day ago",
    "today|tonight|this (?:morning|afternoon|evening)|今[日朝夜晩]|けさ": "0 day ago",
    "先々週": "2 week ago",
    "last weekend|先週末": "last saturday last sunday",
    "last week|先週": "1 week ago",
    "this week|今週": "0 week ago",
    "先々月": "2 month ago",
    "last month|先月": "1 month ago",
    "this month|今月": "0 month ago",
    "一昨年|おととし": "2 year ago",
    "last year|[去昨]年": "1 year ago",
    "this year|今年": "0 year ago",
    "半年前": "6 month ago",
}
_SAME = _RELATIVE | {
    "正月": "in january",
    "年末": "in december",
    "春": "in spring",
    "夏": "in summer",
    "秋": "in autumn",
    "冬": "in winter",
    **{f"{ja}曜": f"on {en}" for ja, en in zip("月火水木金土日", _WEEKDAYS, strict=True)},
}
_ANY_SAME = "|".join(f"({pattern})" for pattern in _SAME)


def periods(text: str, today: date) -> list[Period]:
    """Return the past periods that the text names, the likeliest first."""
    found: list[Period] = []
    with suppress(ValueError, OverflowError):  # such as the year 0000
        found.extend(_periods(_in_english(fold(text)), today))
    return [period for period in dict.fromkeys(found) if period[0] <= today][:MAX_PERIODS]


def without_relative_days(text: str) -> str:
    """The word "yesterday" in an old message meant another day, so it is not worth searching for."""
    return re.sub("|".join(_RELATIVE), "_", fold(text))


def is_only_a_date(text: str) -> bool:
    names = "|".join(
        [_MONTH, *_SEASONS, *_WEEKDAYS, *_COUNTS, "last|early|late|mid|ago|(?:day|week|month|year)s?"]
    )
    return not words(re.sub(rf"\b(?:{names}|\d+(?:st|nd|rd|th)?)\b", " ", _in_english(fold(text))))


def _in_english(text: str) -> str:
    text = re.sub(_ANY_SAME, lambda m: f" {list(_SAME.values())[(m.lastindex or 0) - 1]} ", text)
    text = re.sub(r"\b(\d{4})[-/](\d\d?)[-/](\d\d?)(?!\d)", r"\1年\2月\3日", text, flags=re.ASCII)
    if text.isascii():
        return text
    text = re.sub("[一二三四五六七八九十]{1,3}(?=[日週月年かヶカケ])", lambda m: _kanji_number(m[0]), text)
    text = re.sub(
        r"(\d{1,3})(日|週間|年|[かヶカケヵ]月)前", lambda m: f" {m[1]} {_UNITS.get(m[2], 'month')} ago ", text
    )
    text = re.sub(r"(\d{4})年", r" in \1 ", text)
    return re.sub(
        r"(1[0-2]|0?[1-9])月(?:(\d\d?)日)?", lambda m: f" in {_MONTHS[int(m[1]) - 1]} {m[2] or ''} ", text
    )


def _kanji_number(text: str) -> str:
    tens, ten, ones = text.rpartition("十")
    tens_digit, ones_digit = (" 一二三四五六七八九".find(part[-1:]) for part in (tens, ones))
    return str(10 * (tens_digit or len(ten)) + ones_digit)


def _periods(text: str, today: date) -> Iterator[Period]:
    ago = [
        (int(count) if count.isdigit() else _COUNTS.index(count) + 1 if count in _COUNTS else 1, unit)
        for count, unit in re.findall(
            rf"\b(\d{{1,3}}|a|{'|'.join(_COUNTS)}) (day|week|month|year)s? ago", text
        )
    ]
    years = [int(year) for year in re.findall(r"\b(?:19|20)\d\d\b", text)]
    years += [today.year - count for count, unit in ago if unit == "year"]
    in_year = list(_in_a_year(text, years, today))
    yield from in_year or (_months(year, 1, 12) for year in years)

    monday = today - timedelta(today.weekday())
    weekdays = [_WEEKDAYS.index(day) for day in re.findall(f"(?:last|on) ({'|'.join(_WEEKDAYS)})\\b", text)]
    for count, unit in ago:
        if unit == "day":
            yield _days(today - timedelta(count), 1)
        elif unit == "week":
            yield from (_days(monday + timedelta(day - 7 * count), 1) for day in weekdays)
            yield _days(monday - timedelta(7 * count), 7)
        elif unit == "month":
            yield _months(today.year, today.month - count, 1)
    if not ago:
        yield from (_days(today - timedelta((today.weekday() - day) % 7 or 7), 1) for day in weekdays)


def _in_a_year(text: str, years: list[int], today: date) -> Iterator[Period]:
    """Yield the months, days of a month and seasons. "May" or "fall" alone is too often another word."""
    day = r"(\d\d?)(?:st|nd|rd|th)?\b"
    before = "(last|this|in|of|during|since|early|late|mid|from|around|the)"
    names = "|".join([_MONTH, *_SEASONS])
    pattern = rf"\b(?:{before}[ -])?(?:{day} (?:of )?)?({names})\b\.?(?: {day})?(,? \d{{4}})?"
    for word, day_before, name, day_after, year_after in re.findall(pattern, text):
        if not (word or day_before or day_after or year_after):
            continue
        month = _SEASONS.get(name) or _MONTHS.index(name[:3]) + 1
        length = 3 if name in _SEASONS else 1
        latest = today.year - (month > today.month)
        if word == "last" and _months(latest, month, length)[1] > today:
            latest -= 1
        reach = 1 if word in ("last", "this") else YEARS_BACK
        for year in [int(year_after[-4:])] if year_after else years or range(latest, latest - reach, -1):
            if length == 1 and (number := day_before or day_after):
                yield _days(date(year, month, 1) + timedelta(int(number) - 1), 1)
            else:
                yield _months(year, month, length)
                if years and name == "winter":  # a year has one at each end
                    yield _months(year - 1, month, length)


def _days(first: date, count: int) -> Period:
    return first, first + timedelta(count)


def _months(year: int, month: int, count: int) -> Period:
    start, end = (date(year + (m - 1) // 12, (m - 1) % 12 + 1, 1) for m in (month, month + count))
    return start, end
