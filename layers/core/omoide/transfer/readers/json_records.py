"""Reading JSON and JSON Lines one record at a time, so that memory does not grow with the file."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TextIO

import ijson

from omoide.base.errors import TooLargeError
from omoide.transfer.readers.items import refusal

MAX_RECORD_CHARACTERS = 40_000_000
_MAX_RECORD_EVENTS = 2_000_000  # values and lines
_MAX_DEPTH = 200
_PIECE_CHARACTERS = 2**18
_PART_ITEMS, _PART_CHARACTERS = 2000, 4_000_000
_ENDS_OF_VALUES = ',"[]{}'  # no escape goes on past one of these
_LIST_NAMES = ("messages", "conversations")
FENCE = re.compile(r"```\w*\s*")  # around a file that was copied from an assistant's reply
_ESCAPE = re.compile(r"(\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w)|\\ud[89a-f]\w\w", re.IGNORECASE)


@dataclass(frozen=True)
class Record:
    """An item of the file's list, or one of its lines.

    An object with a long list of messages or conversations comes in parts: records with the same `where`,
    each with a piece of the list. `first` is the number of the first item in that piece.
    """

    where: str
    value: Any
    first: int = 1

    def inner_list(self) -> Iterator["Record"] | None:
        """Return the messages or conversations that this record holds, if it is such an object."""
        members = self.value.items() if isinstance(self.value, dict) else ()
        for name, items in members:
            if name.lower() in _LIST_NAMES and isinstance(items, list):
                return (Record(f"{self.where}, record {n}", item) for n, item in enumerate(items, self.first))
        return None


class JsonRecords:
    def __init__(self, text: TextIO, name: str) -> None:
        self._text, self._name = text, name
        self._line = 1
        self._characters = self._event_count = 0  # since the last record
        pieces = ijson.from_iter(self._pieces())
        self._events: Iterator[tuple[str, Any]] = ijson.basic_parse(
            pieces, multiple_values=True, use_float=True, buf_size=_PIECE_CHARACTERS
        )

    def __iter__(self) -> Iterator[Record]:
        try:
            for record in self._records():
                self._characters = self._event_count = 0
                yield record
        except ijson.JSONError:  # its message quotes the file
            raise refusal(
                "not_json", f"{self._name}, line {self._line}: this is not JSON, or the file is cut short."
            ) from None

    def _records(self) -> Iterator[Record]:
        for event, value in self._events:
            where = f"{self._name}, line {self._line}"
            if event == "start_array":
                self._count_event()  # it may be empty, and one of millions
                where = self._name if self._line == 1 else where
                for n, (event, value) in enumerate(self._until("end_array"), 1):
                    yield from self._record(f"{where}, record {n}", event, value)
            else:
                yield from self._record(where, event, value)

    def _record(self, where: str, event: str, value: Any) -> Iterator[Record]:
        if event != "start_map":
            yield Record(where, self._value(event, value))
            return
        members: dict[str, Any] = {}
        first = 1
        for _, name in self._until("end_map"):
            event, value = next(self._events)
            # A page of an omoide export has a "format", and must stay whole.
            if event != "start_array" or name.lower() not in _LIST_NAMES or "format" in members:
                members[name] = self._value(event, value)
                continue
            members[name] = []
            for event, value in self._until("end_array"):
                if len(members[name]) >= _PART_ITEMS or self._characters > _PART_CHARACTERS:
                    yield Record(where, dict(members), first)
                    first += len(members[name])
                    members[name] = []
                members[name].append(self._value(event, value))
        yield Record(where, members, first)

    def _value(self, event: str, value: Any, depth: int = 0) -> Any:
        """Return the whole value that starts with this event."""
        self._count_event()
        if depth > _MAX_DEPTH:
            raise self._too_large("it nests too deeply")
        if event == "start_array":
            return [self._value(*start, depth + 1) for start in self._until("end_array")]
        if event == "start_map":
            return {name: self._value(*next(self._events), depth + 1) for _, name in self._until("end_map")}
        return value

    def _count_event(self) -> None:
        self._event_count += 1
        if self._event_count > _MAX_RECORD_EVENTS:
            raise self._too_large(f"one record holds over {_MAX_RECORD_EVENTS:,} values and lines")

    def _until(self, end: str) -> Iterator[tuple[str, Any]]:
        return iter(self._events.__next__, (end, None))

    def _pieces(self) -> Iterator[bytes]:
        """Yield the text a line at a time, for an error's position; a long line in pieces.

        The parser holds every value in a piece at once, so no long piece may have many.
        """
        rest = ""
        while piece := self._text.readline(_PIECE_CHARACTERS):
            self._characters += len(piece)
            if self._characters > MAX_RECORD_CHARACTERS:
                raise self._too_large(f"one record is over {MAX_RECORD_CHARACTERS:,} characters long")
            self._count_event()
            ends_line = piece.endswith(("\n", "\r"))
            if not rest and FENCE.fullmatch(piece):
                piece = "\n"
            if cut := len(piece) if ends_line else max(map(piece.rfind, _ENDS_OF_VALUES)) + 1:
                yield from _encoded(rest + piece[:cut])
                rest = ""
            rest += piece[cut:]
            if ends_line:
                self._line += 1
        yield from _encoded(rest)

    def _too_large(self, cause: str) -> TooLargeError:
        return TooLargeError(f"{self._name}, line {self._line}: {cause}.", reason="too_large")


def _encoded(text: str) -> Iterator[bytes]:
    """Yield JSON as bytes, with U+FFFD for half an emoji: a cut text has one, and ijson fails on it.

    A long piece is one string, or else a run of bare values, which its start is enough to refuse.
    """
    data = _ESCAPE.sub(lambda escape: escape[1] or "\ufffd", text).encode()
    return filter(None, (data[:_PIECE_CHARACTERS], data[_PIECE_CHARACTERS:]))
