"""Putting the many ways to name a time, in English and Japanese, into the few forms that dates.py reads."""

import re

MONTH = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sept?(?:ember)?"
    "|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)
MONTHS = [name[:3] for name in MONTH.split("|")]
WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}  # by their first month
UNIT = "day|week|month|year"

RELATIVE = {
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
_SAME = RELATIVE | {
    "正月": "in january",
    "年末": "in december",
    **{
        _SEASON_ALONE.format(kanji): f"in {season}"
        for kanji, season in zip("春夏秋冬", ["spring", "summer", "autumn", "winter"], strict=True)
    },
    **{f"{kanji}曜日?": f"on {day}" for kanji, day in zip("月火水木金土日", WEEKDAYS, strict=True)},
}
_NUMBERS = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"]
_COUNTS = {word: n for n, word in enumerate(_NUMBERS, 1)} | {"couple of": 2, "few": 3, "several": 5, "a": 1}
_JAPANESE_UNIT = "日間?|週間|年間?|[かヶカケヵ]月間?"
_UNITS = {"日": "day", "週": "week", "年": "year"}


def in_plain_english(text: str) -> str:
    """Return a simplified text with its times as "2 day ago", "past 2 week", "in 2025", "in mar 4"."""
    text = re.sub(r"\b(\d{4})[-/](\d\d?)[-/](\d\d?)(?!\d)", r"\1年\2月\3日", text, flags=re.ASCII)
    text = re.sub(rf"\b(?:a )?({'|'.join(_COUNTS)}) (?=(?:{UNIT})s?\b)", lambda m: f"{_COUNTS[m[1]]} ", text)
    text = re.sub(rf"\b(?:past|last) (\d{{1,3}}) ({UNIT})s?\b", r"past \1 \2", text)
    text = re.sub(rf"\b(?:past|(?:in|over|during) the last) ({UNIT})\b(?! of)", r"past 1 \1", text)
    same = RELATIVE if text.isascii() else _SAME  # the rest is Japanese, and slow to compile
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
    text = re.sub(month_and_day, lambda m: f" in {MONTHS[int(m[1]) - 1]} {m[2] or ''} ", text)
    return re.sub("(?<= )(?:から|以[降来])", " onwards ", text)


def _kanji_number(text: str) -> str:
    def digit(kanji: str) -> int:
        return " 一二三四五六七八九".find(kanji[-1:])

    tens, ten, ones = text.rpartition("十")
    return str(10 * (digit(tens) or 1) + digit(ones) if ten else digit(ones))
