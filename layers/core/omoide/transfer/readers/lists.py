"""A list of messages, from JSON or from a CSV or TSV table, under the field names that are common."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from itertools import islice, zip_longest
from typing import Any, TextIO

from omoide.base.text import clip, digest, one_line, plain
from omoide.journal.messages import MAX_NAME_BYTES, Role
from omoide.transfer.readers.items import FENCE, MAX_RECORD_CHARACTERS, Item, Said, Skipped, as_title, refusal
from omoide.transfer.readers.times import Times
from omoide.transfer.spreadsheet import FIRST_COLUMNS, continues, unguarded

# The first name that a record has is the one that counts.
ROLE_FIELDS = ("role", "sender", "author", "speaker", "from", "役割", "話者", "送信者", "発言者")
TEXT_FIELDS = ("content", "text", "message", "body", "本文", "内容", "メッセージ", "発言")
_TIME_FIELDS = ("at", "timestamp", "datetime", "date_time", "created_at", "create_time", "日時")
_DAY_FIELDS, _CLOCK_FIELDS = ("date", "日付"), ("time", "時刻", "時間")
CONVERSATION_FIELDS = ("conversation_id", "conversation", "chat_id", "thread_id", "session_id", "会話")
_TITLE_FIELDS = ("title", "conversation_title", "タイトル")
_ROLES: dict[str, Role] = dict.fromkeys(("user", "human", "me", "ユーザー", "自分"), "user")
_ROLES |= dict.fromkeys(("assistant", "ai", "bot", "model", "アシスタント"), "assistant")
_ROLES |= dict.fromkeys(("chatgpt", "claude", "gemini"), "assistant")
_UNSEEN_ROLES = {"system": Skipped("system"), "developer": Skipped("system")}
_UNSEEN_ROLES |= {"tool": Skipped("tools"), "function": Skipped("tools")}
_LOOKS_LIKE_AN_ID = re.compile(r"(?=.*\d)[!-~]+")
DELIMITERS = ",\t;|"
_LINES_ABOVE_HEADING = 20
_MAX_EMPTY_ROWS = 2**20  # as many as a spreadsheet has
_Row = tuple[str, dict[str, str]]


@lru_cache(maxsize=256)
def field_name(written: str) -> str:
    """Return a field's name in the form that is compared: "Created At" and "createdAt" are "created_at"."""
    return re.sub("[ -]", "_", plain(re.sub("(?<=[a-z])(?=[A-Z])", " ", written.strip("\ufeff"))))


def fields_of(record: Any, where: str) -> dict[str, Any]:
    if not isinstance(record, dict):
        raise refusal("bad_record", f"{where} must be a JSON object.")
    return {field_name(name): value for name, value in record.items()}


def stated_time(fields: Mapping[str, Any]) -> Any:
    """Return the time as the record has it: in one field, or as a date and a time of day."""
    day, clock = _first(fields, _DAY_FIELDS), _first(fields, _CLOCK_FIELDS)
    if day and clock and len(str(clock)) <= len("12:00:00.000 pm +09:00") and ":" not in str(day):
        return _first(fields, _TIME_FIELDS) or f"{day} {clock}"
    return _first(fields, _TIME_FIELDS) or day or clock


class MessageList:
    """Reads a file's messages in order. One without a time takes that of the one before it."""

    def __init__(self, times: Times) -> None:
        self._times = times
        self._latest: datetime | None = None

    def read(self, fields: Mapping[str, Any], where: str, around: Mapping[str, Any]) -> Item:
        """Return one message. `around` holds the fields of the conversation whose list it is in."""
        role = plain(str(_first(fields, ROLE_FIELDS) or ""))
        if stated := stated_time(fields):
            self._latest = self._times.read(stated, where)
        if role in _UNSEEN_ROLES:
            return _UNSEEN_ROLES[role]
        if role not in _ROLES:
            raise refusal("bad_record", f'{where}: "role" must be user or assistant. A name goes in "name".')
        if not (text := _text_of(fields, where)).strip():
            return Skipped("tools" if fields.get("tool_calls") else "empty")
        at = self._latest or self._times.undated(where)
        name = clip(one_line(str(fields.get("name") or "")), MAX_NAME_BYTES)
        return Said(_ROLES[role], text, at, *_conversation_of({**around, **fields}), name)

    def begin(self, conversation: Mapping[str, Any], where: str) -> None:
        """Start on a conversation's list. Its own time serves for messages that have none."""
        if stated := stated_time(conversation):
            self._latest = self._times.read(stated, where)


def _first(fields: Mapping[str, Any], names: tuple[str, ...]) -> Any:
    return next((fields[name] for name in names if fields.get(name) not in (None, "")), None)


def _text_of(fields: Mapping[str, Any], where: str) -> str:
    content = _first(fields, TEXT_FIELDS)
    if isinstance(content, list):  # of parts, some of them images
        parts = (part.get("text") if isinstance(part, dict) else part for part in content)
        return "\n".join(part for part in parts if isinstance(part, str))
    if isinstance(content, str | None) and not fields.keys().isdisjoint(TEXT_FIELDS):
        return content or ""
    raise refusal("bad_record", f'{where}: "content" is missing or is not text.')


def _conversation_of(fields: Mapping[str, Any]) -> tuple[str, str]:
    """Return a conversation's name and title. No erase reaches a name, so a title never serves as one."""
    name = one_line(str(_first(fields, CONVERSATION_FIELDS) or ""))
    title = as_title(_first(fields, _TITLE_FIELDS))
    if fields.keys().isdisjoint(_TITLE_FIELDS) and not _LOOKS_LIKE_AN_ID.fullmatch(name):
        name, title = "", as_title(name)
    if title and not name:
        name = f"import-{digest(title)}"
    return clip(name, MAX_NAME_BYTES), title


@dataclass(frozen=True)
class Heading:
    line: int
    delimiter: str
    names: list[str]

    @property
    def is_ours(self) -> bool:
        return set(FIRST_COLUMNS.split(",")) <= set(self.names)

    def is_repeated_in(self, cells: list[str]) -> bool:
        """Return whether a row is the heading again, as where two files were joined."""
        return all(field_name(cell[:100]) == name for cell, name in zip(cells, self.names, strict=False))


def find_heading(start: str) -> Heading | None:
    """Return the line near the start of a file that names a column of roles and one of texts."""
    for number, line in enumerate(islice(io.StringIO(start, newline=""), _LINES_ABOVE_HEADING), 1):
        for delimiter in DELIMITERS:
            names = [field_name(cell.strip().strip('"')) for cell in line[:2000].split(delimiter)]
            if set(names) & set(ROLE_FIELDS) and set(names) & set(TEXT_FIELDS):
                return Heading(number, delimiter, names)
    return None


def rows_of(text: TextIO, name: str, heading: Heading) -> Iterator[_Row]:
    """Yield the position and the cells of each message."""
    rows = _rows(text, name, heading)
    return _as_exported(rows) if heading.is_ours else rows


def _rows(text: TextIO, name: str, heading: Heading) -> Iterator[_Row]:
    csv.field_size_limit(MAX_RECORD_CHARACTERS)
    lines = islice(iter(lambda: text.readline(MAX_RECORD_CHARACTERS), ""), heading.line, None)
    reader = csv.reader(lines, delimiter=heading.delimiter, strict=True, skipinitialspace=True)
    empty_rows = 0
    while empty_rows <= _MAX_EMPTY_ROWS:
        where = f"{name}, line {heading.line + reader.line_num + 1}"
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            raise refusal("bad_record", f"{where}: a cell's quotation marks do not match.") from None
        if not any(map(str.strip, cells)) or (len(cells) == 1 and FENCE.fullmatch(cells[0])):
            empty_rows += 1
            continue
        if any(cell.strip() for cell in cells[len(heading.names) :]):
            raise refusal("bad_record", f"{where} has more cells than the heading. Put its text in quotes.")
        if not heading.is_repeated_in(cells):
            yield where, dict(zip_longest(heading.names, cells[: len(heading.names)], fillvalue=""))
    raise refusal("empty", f"{name} has over {_MAX_EMPTY_ROWS:,} empty rows.")


def _as_exported(rows: Iterable[_Row]) -> Iterator[_Row]:
    """Undo what the export does for a spreadsheet: it guards formulas, and splits a long text over rows."""
    message: _Row | None = None
    previous: dict[str, str] = {}
    for where, guarded in rows:
        row = {name: unguarded(cell) for name, cell in guarded.items()}
        if message and continues(previous, row):
            message[1]["text"] += row["text"]
        else:
            if message:
                yield message
            message = where, dict(row)
        previous = row
    if message:
        yield message
