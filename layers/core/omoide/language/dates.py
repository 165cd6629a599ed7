"""The days that a question points to, in English or Japanese."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta

from omoide.language.lexicon import STOP_WORDS
from omoide.language.terms import content_words, simplified

_MONTH = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sept?(?:ember)?"
    "|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)
_MONTHS = [name[:3] for name in _MONTH.split("|")]
_WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}  # by their first month
_UNIT = "day|week|month|year"

_RELATIVE = {
    "the day before yesterday|一昨日|おととい": "2 day ago",
    "yesterday|last night|昨[日夜晩]|きのう|ゆうべ": "1 day ago",
    "today|tonight|this (?:morning|afternoon|evening)|今[日朝夜晩]|けさ": "0 day ago",
    "先々週": "2 week ago",
    "last weekend|先週末": "last saturday last sunday",
    r"last week\b|先週": "1 week ago",
    r"this week\b|今週": "0 week ago",
    "先々月": "2 month ago",
    r"last month\b|先月": "1 month ago",
    r"this month\b|今月": "0 month ago",
    "一昨年|おととし": "2 year ago",
    r"last year\b|[去昨]年": "1 year ago",
    r"this year\b|今年": "0 year ago",
    "半年前": "6 month ago",
}
# A season's kanji beside another is part of a name or a thing: 秋葉原, 春巻き, 青春.
_SEASON_ALONE = "(?<![一-鿿](?<![年今昨])){}(?![一-鿿](?<![休頃以]))"
_SAME = _RELATIVE | {
    "正月": "in january",
    "年末": "in december",
    **{
        _SEASON_ALONE.format(kanji): f"in {season}"
        for kanji, season in zip("春夏秋冬", ["spring", "summer", "autumn", "winter"], strict=True)
    },
    **{f"{kanji}曜日?": f"on {day}" for kanji, day in zip("月火水木金土日", _WEEKDAYS, strict=True)},
}
_NUMBERS = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"]
_COUNTS = {word: n for n, word in enumerate(_NUMBERS, 1)} | {"couple of": 2, "few": 3, "several": 5, "a": 1}
_JAPANESE_UNIT = "日間?|週間|年間?|[かヶカケヵ]月間?"
_UNITS = {"日": "day", "週": "week", "年": "year"}

Period = tuple[date, date]  # the first day, and the day after the last
YEARS_BACK = 8  # how far "in March" reaches
MAX_PERIODS = 16

_NAME = "|".join([_MONTH, *_SEASONS])
_WEEKDAY = "|".join(_WEEKDAYS)
_LEADS_TO_A_TIME = "last|this|in|of|during|since|early|late|mid|from|around|between|until|before|after|over"
_DAY = rf"(\d\d?)(?:st|nd|rd|th)?\b(?! (?:{_UNIT})s?\b)"
_DAYS_IN = {"day": 1, "week": 7, "month": 31, "year": 366}
_MEASURE = r"yen|usd|eur|gbp|jpy|euro|dollar|pound|quid|won|people|k?m|[km]?g|ml|k?cal|ft|[kmg]b|px|rpm|\w+s"
# What may stand between "since" and the time that it is about, and the forms in which a time starts.
_SINCE = (
    rf"\bsince (?:the |last |this |early |late |mid.|in |on )*(?:\d|(?:{_NAME}|{_WEEKDAY})\b)|\bonwards\b"
)
_RANGE = r"\b(?:between|from) (.{3,24}?) (?:and|to|until|through) (.{3,24})|(.{3,24}) onwards (.{3,24}?)まで"


def periods(text: str, today: date) -> list[Period]:
    """Return the past periods that the text names, the likeliest first."""
    text = _in_plain_english(simplified(text))
    found: list[Period] = []
    with suppress(ValueError, OverflowError):  # such as the year 0000
        found = _range(text, today) or _named(text, today)
    return found[:MAX_PERIODS]


def without_relative_days(text: str) -> str:
    """Return the text less words like "yesterday", which meant another day in an old message."""
    return re.sub("|".join(_RELATIVE), "_", text, flags=re.IGNORECASE)


def terms_besides_dates(text: str) -> set[str]:
    """Return the terms of the text, less those that name a time."""
    names = rf"{_NAME}|{_WEEKDAY}|{_LEADS_TO_A_TIME}|ago|past|onwards|(?:{_UNIT})s?|\d+(?:st|nd|rd|th)?"
    return content_words(re.sub(rf"\b(?:{names})\b", " ", _in_plain_english(simplified(text))))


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
    ago = [(int(count), unit) for count, unit in re.findall(rf"\b(\d{{1,3}}) ({_UNIT})s? ago", text)]
    years = _years(text) + [today.year - count for count, unit in ago if unit == "year"]
    found = list(_within_a_year(text, years, today)) or [_months(year, 1, 12) for year in years]
    weekdays = [_WEEKDAYS.index(day) for day in re.findall(rf"\b(?:last|on|since) ({_WEEKDAY})\b", text)]
    for count, unit in ago:
        found += _ago(count, unit, weekdays, today)
    if not ago:
        found += [_days(today - timedelta((today.weekday() - day) % 7 or 7), 1) for day in weekdays]
    for count, unit in re.findall(rf"\bpast (\d{{1,3}}) ({_UNIT})\b", text):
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
        month = _SEASONS.get(name) or _MONTHS.index(name[:3]) + 1
        length = 3 if name in _SEASONS else 1
        for year in [int(its_year)] if its_year else years or _likely_years(word, month, length, today):
            if day and name not in _SEASONS:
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


def _in_plain_english(text: str) -> str:
    """Return a simplified text with its times as "2 day ago", "past 2 week", "in 2025", "in mar 4"."""
    text = re.sub(r"\b(\d{4})[-/](\d\d?)[-/](\d\d?)(?!\d)", r"\1年\2月\3日", text, flags=re.ASCII)
    text = re.sub(rf"\b(?:a )?({'|'.join(_COUNTS)}) (?=(?:{_UNIT})s?\b)", lambda m: f"{_COUNTS[m[1]]} ", text)
    text = re.sub(rf"\b(?:past|last) (\d{{1,3}}) ({_UNIT})s?\b", r"past \1 \2", text)
    text = re.sub(rf"\b(?:past|(?:in|over|during) the last) ({_UNIT})\b(?! of)", r"past 1 \1", text)
    same = _RELATIVE if text.isascii() else _SAME  # the rest is Japanese, and slow to compile
    meanings, any_of_them = list(same.values()), "|".join(f"({pattern})" for pattern in same)
    text = re.sub(any_of_them, lambda m: f" {meanings[(m.lastindex or 0) - 1]} ", text)
    return " ".join((text if text.isascii() else _from_japanese(text)).split())


def _from_japanese(text: str) -> str:
    def span(count: str, unit: str) -> str:
        return f"{count} {_UNITS.get(unit[0], 'month')}"

    text = re.sub("[一二三四五六七八九十]{1,3}(?=[日週月年かヶカケ])", lambda m: _kanji_number(m[0]), text)
    text = re.sub(f"数(?={_JAPANESE_UNIT})", "3", text).replace("半年", "6か月")
    text = re.sub(rf"(?<!\d)(\d{{1,3}})({_JAPANESE_UNIT})前", lambda m: f" {span(m[1], m[2])} ago ", text)
    lately = rf"(?:過去|ここ|この|直近|最近)の?(\d{{1,3}})({_JAPANESE_UNIT})"
    text = re.sub(lately, lambda m: f" past {span(m[1], m[2])} ", text)
    text = re.sub(r"(?<!\d)(\d{4})年(?![前間])", r" in \1 , ", text)
    month_and_day = r"(?<!\d)(1[0-2]|0?[1-9])月(?:(\d\d?)日)?"
    text = re.sub(month_and_day, lambda m: f" in {_MONTHS[int(m[1]) - 1]} {m[2] or ''} ", text)
    return re.sub("(?<= )(?:から|以[降来])", " onwards ", text)


def _kanji_number(text: str) -> str:
    def digit(kanji: str) -> int:
        return " 一二三四五六七八九".find(kanji[-1:])

    tens, ten, ones = text.rpartition("十")
    return str(10 * (digit(tens) or 1) + digit(ones) if ten else digit(ones))
