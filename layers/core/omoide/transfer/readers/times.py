"""Reading the times in a file, however they are spelled. What could mean two times is refused."""

import re
import unicodedata
import warnings
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from functools import cached_property
from typing import Any, Literal, cast

from omoide.transfer.readers.items import refusal

DateOrder = Literal["day-first", "month-first"]
# A message from the future would stay ahead of all that is said next. This allows for a fast clock.
CLOCK_MARGIN = timedelta(minutes=10)
_JST = timezone(timedelta(hours=9))
_DEFAULTS = (datetime.fromisoformat("2000-01-01"), datetime.fromisoformat("2004-03-03"))
_SPREADSHEET_EPOCH = datetime.fromisoformat("1899-12-30")
_YEAR_LAST = re.compile(r"(?<![\d/.:-])(\d\d?)[/.-](\d\d?)[/.-](\d{4}|\d\d)\b")
_SPELLINGS = {
    r"(\d+)年 ?(\d+)月 ?(\d+)日": r"\1-\2-\3 ",
    r"\(?[月火水木金土日](?:曜日?)?\)?|(?<=[-+]\d{4}) \(.*\)": " ",  # a weekday, or a zone's name
    r"(\d+)[時分](?=\d)": r"\1:",
    "時": ":00",
    "[分秒]": "",
    r"午前 ?([\d:]+)": r" \1 am",
    r"午後 ?([\d:]+)": r" \1 pm",
    r"(?:GMT|UTC) ?(?=[-+])": "",  # dateutil would turn the sign round, as POSIX does
}


@dataclass(frozen=True)
class TimeOptions:
    """What the person says about the times in their file."""

    now: datetime  # in their zone, which is that of a time without an offset
    date: str = ""  # for messages that have no time
    order: DateOrder | None = None


class Times:
    """The times of one file. `all_times` reads it again, which only a date like 02/04/2025 needs."""

    def __init__(self, options: TimeOptions, all_times: Callable[[], Iterable[Any]] = tuple) -> None:
        self.options, self._all_times = options, all_times

    def read(self, value: Any, where: str) -> datetime:
        now = self.options.now
        try:
            at = self._parse(_normalized(value), where)
            at = at if at.tzinfo else at.replace(tzinfo=now.tzinfo)
            is_future = at > now + CLOCK_MARGIN
        except (ValueError, OverflowError, Warning):
            raise refusal("bad_record", f"{where}: write the time like 2025-03-10T09:30:00+09:00.") from None
        if is_future:
            raise refusal("bad_record", f"{where}: its time is in the future, or lacks its UTC offset.")
        if at.year < 1900:
            raise refusal("bad_record", f"{where}: its time is before the year 1900.")
        return at

    def undated(self, where: str) -> datetime:
        """Return the time of a message that has none."""
        if not self.options.date:
            raise refusal("needs_date", f'{where} has no time in "at". Add one, or say when with --date.')
        return self.read(self.options.date, "--date")

    def _parse(self, text: str, where: str) -> datetime:
        zone = self.options.now.tzinfo
        if re.fullmatch(r"\d{9,10}(\.\d*)?", text):  # seconds since 1970
            return datetime.fromtimestamp(float(text), zone)
        if re.fullmatch(r"\d{12,13}(\.\d*)?", text):
            return datetime.fromtimestamp(float(text) / 1000, zone)
        if re.fullmatch(r"\d{5}([.,]\d+)?", text):  # days, as a spreadsheet keeps a time
            return _SPREADSHEET_EPOCH + timedelta(seconds=round(float(text.replace(",", ".")) * 86400))
        with suppress(ValueError):
            return datetime.fromisoformat(text)
        return _spelled_time(_YEAR_LAST.sub(self._year_first, text), where)

    def _year_first(self, date: re.Match[str]) -> str:
        """Return a date such as 02/04/2025 as 2025-04-02, or as it is if its order is not known."""
        first, second, year = date.groups()
        if len(year) == 4:
            order = self.options.order or _order_of(date) or self._order_of_file
        else:  # 14/03/25 may as well be in 2014, so the file cannot tell
            order, year = self.options.order, f"20{year}"
        if not order:
            return date[0]
        return (
            f"{year}-{second:0>2}-{first:0>2}" if order == "day-first" else f"{year}-{first:0>2}-{second:0>2}"
        )

    @cached_property
    def _order_of_file(self) -> DateOrder | None:
        dates = (_YEAR_LAST.search(_normalized(value)) for value in self._all_times())
        orders = {_order_of(date) for date in dates if date and len(date[3]) == 4} - {None}
        return orders.pop() if len(orders) == 1 else None


def _normalized(value: Any) -> str:
    return unicodedata.normalize("NFKC", str(value)[:200]).strip()


def _order_of(date: re.Match[str]) -> DateOrder | None:
    if int(date[1]) > 12:
        return "day-first"
    return "month-first" if int(date[2]) > 12 else None


def _spelled_time(text: str, where: str) -> datetime:
    from dateutil import parser

    for spelling, usual in _SPELLINGS.items():
        text = re.sub(spelling, usual, text)
    with warnings.catch_warnings(action="error"):  # it would only warn of a zone that it does not know
        # Two readings with other defaults agree only if the text leaves nothing to guess.
        one, other = (
            parser.parse(text, default=default, dayfirst=dayfirst, yearfirst=dayfirst, tzinfos={"JST": _JST})
            for default, dayfirst in (
                (_DEFAULTS[0], False),
                (_DEFAULTS[1], not re.search(r"\d{4}[/.-]", text)),
            )
        )
    if one != other:
        raise refusal(
            "ambiguous_date",
            f"{where}: its date can be read in two ways. Write it like 2025-03-10, or give --date-order.",
        )
    return cast(datetime, one)
