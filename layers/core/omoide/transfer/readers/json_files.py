"""A JSON file's records: an assistant's export, omoide's own, or a list of messages.

An assistant's export cannot be mended by hand, so a damaged conversation is named and passed over.
A list can be, so its first bad record refuses it.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, TextIO

import ijson

from omoide.base.errors import InvalidInputError, TooLargeError
from omoide.base.text import digest
from omoide.transfer.readers import assistants
from omoide.transfer.readers.items import (
    FENCE,
    MAX_RECORD_CHARACTERS,
    Exported,
    Item,
    Items,
    Said,
    Saved,
    Skipped,
    Source,
    WrittenBy,
    as_title,
    refusal,
)
from omoide.transfer.readers.lists import (
    CONVERSATION_FIELDS,
    ROLE_FIELDS,
    TEXT_FIELDS,
    MessageList,
    fields_of,
    stated_time,
)
from omoide.transfer.readers.times import Times

EXPORT_FIELD = "omoide_export"
_FIELDS_OF_OUR_PAGE = {"format", "persona", "messages"}
_Reader = Callable[[dict[str, Any], Times, str], Items]
# The field by which each kind of record in an assistant's export is known.
_READERS: dict[str, tuple[Source, _Reader]] = {
    "mapping": ("chatgpt", assistants.read_chatgpt),
    "chat_messages": ("claude", assistants.read_claude),
    "conversations_memory": ("claude", assistants.read_claude_memories),
    "project_memories": ("claude", assistants.read_claude_memories),
    "memory_files": ("claude", assistants.read_claude_memories),
    "prompt_template": ("claude", assistants.read_claude_project),
    "header": ("gemini", assistants.read_gemini_activity),
    "conversation_turns": ("gemini", assistants.read_gemini),
}
_DAMAGE = (LookupError, TypeError, AttributeError, ValueError, RecursionError, InvalidInputError)
# A small zip can unpack to millions of empty records. No real file has so many for each one with words.
_EMPTY_RECORDS, _EMPTY_RECORDS_PER_FULL = 20_000, 10
_MAX_RECORD_EVENTS = 2_000_000  # values and lines
_MAX_DEPTH = 200
_PIECE_CHARACTERS = 2**18
_PART_ITEMS, _PART_CHARACTERS = 2000, 4_000_000
_ENDS_OF_VALUES = ',"[]{}'  # no escape goes on past one of these
_LIST_NAMES = ("messages", "conversations")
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


class JsonFile:
    def __init__(self, name: str, times: Times) -> None:
        self._name, self._times, self._messages = name, times, MessageList(times)
        self._source: Source | None = None
        self._first_damage: InvalidInputError | None = None
        self._full = self._empty = 0
        self._conversation: dict[str, Any] = {}  # of the list that is being read, which may come in parts

    def read(self, records: Iterable[Record]) -> Items:
        for record in records:
            values = record.value if isinstance(record.value, dict) else {}
            if EXPORT_FIELD in values or self._source == "omoide":
                yield from self._written_by("omoide")
                yield Exported(record.where, record.value)
            elif values.keys() >= _FIELDS_OF_OUR_PAGE:  # as a list, it would show what is hidden
                raise refusal("cut_export", f"{self._name} lacks the first line of the export. Export again.")
            elif "data_files" in values:
                raise refusal(
                    "claude_manifest",
                    f"{self._name} only has the links to Claude's export. Download the zips of "
                    "conversations, memories and projects that it lists, and import those.",
                )
            else:
                yield from self._read_record(record, {})

    def _read_record(self, record: Record, around: dict[str, Any]) -> Items:
        values = record.value if isinstance(record.value, dict) else {}
        fields = fields_of(values, record.where)
        known = next((_READERS[name] for name in _READERS if name in values), None)
        has_role = not fields.keys().isdisjoint(ROLE_FIELDS)
        is_message = has_role and not fields.keys().isdisjoint(TEXT_FIELDS)
        if known and not is_message:
            yield from self._written_by(known[0])
            yield from self._counted(self._unless_damaged(known[1], record))
        elif (inner := record.inner_list()) is not None and not is_message:
            yield from self._read_inner(record, fields, inner)
        elif self._source == "list" or (has_role and not self._source):
            if self._first_damage:
                raise self._first_damage
            yield from self._written_by("list")
            message = self._messages.read(fields_of(record.value, record.where), record.where, around)
            yield from self._counted([message])
        else:
            problem = 'is neither a conversation nor a message with a "role"'
            yield from self._counted(
                [self._unreadable(record, refusal("bad_record", f"{record.where} {problem}."))]
            )

    def _read_inner(self, record: Record, fields: dict[str, Any], inner: Iterator[Record]) -> Items:
        if record.first == 1:
            self._messages.begin(fields, record.where)
            self._conversation = _conversation_around(fields, is_first=not self._full)
        around = self._conversation
        yield from self._counted([])
        for each in inner:
            yield from self._read_record(each, around)

    def _written_by(self, source: Source) -> Items:
        if not self._source:
            self._source = source
            yield WrittenBy(source)

    def _unless_damaged(self, reader: _Reader, record: Record) -> list[Item]:
        try:
            return list(reader(record.value, self._times, record.where))
        except _DAMAGE as error:
            damaged = refusal("bad_record", f"{record.where}: this conversation is damaged.")
            return [self._unreadable(record, error if isinstance(error, InvalidInputError) else damaged)]

    def _unreadable(self, record: Record, cause: InvalidInputError) -> Skipped:
        self._first_damage = self._first_damage or cause
        values = record.value if isinstance(record.value, dict) else {}
        return Skipped(
            "unreadable", 1, record.where, as_title(values.get("title") or values.get("name")), cause
        )

    def _counted(self, items: list[Item]) -> list[Item]:
        if any(isinstance(item, Said | Saved) and item.text for item in items):
            self._full += 1
        else:
            self._empty += 1
        if self._empty > _EMPTY_RECORDS + _EMPTY_RECORDS_PER_FULL * self._full:
            raise refusal("empty", f"{self._name} has over {_EMPTY_RECORDS:,} records that hold no messages.")
        return items


def _conversation_around(fields: dict[str, Any], *, is_first: bool) -> dict[str, Any]:
    """Return the conversation of an object's messages. A file that is one nameless list has none."""
    named = {name: fields[name] for name in CONVERSATION_FIELDS if name in fields}
    title = as_title(fields.get("title") or fields.get("name"))
    if named:
        return named | ({"title": title} if title else {})
    id = fields.get("id") or fields.get("uuid")
    if "messages" not in fields or (is_first and not id and not title):
        return {}
    return {
        "conversation": f"import-{digest(ascii([id, title, str(fields['messages'])[:1000]]))}",
        "title": title,
    }


def stated_times(records: Iterable[Record]) -> Iterator[Any]:
    for record in records:
        if isinstance(record.value, dict):
            yield stated_time(fields_of(record.value, record.where))
            yield from stated_times(record.inner_list() or ())


class JsonRecords:
    """Reads JSON and JSON Lines one record at a time, so that memory does not grow with the file."""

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
