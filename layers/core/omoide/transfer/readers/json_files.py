"""A JSON file's records: an assistant's export, omoide's own, or a list of messages.

An assistant's export cannot be mended by hand, so a damaged conversation is named and passed over.
A list can be, so its first bad record refuses it.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from omoide.base.errors import InvalidInputError
from omoide.base.text import digest
from omoide.transfer.readers import chatgpt, claude, gemini
from omoide.transfer.readers.items import (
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
from omoide.transfer.readers.json_records import Record
from omoide.transfer.readers.lists import (
    CONVERSATION_FIELDS,
    ROLE_FIELDS,
    TEXT_FIELDS,
    MessageList,
    fields_of,
    stated_time,
)
from omoide.transfer.readers.times import Times

EXPORT_MARK = "omoide_export"
_FIELDS_OF_OUR_PAGE = {"format", "persona", "messages"}
_Reader = Callable[[dict[str, Any], Times, str], Items]
# The field by which each kind of record in an assistant's export is known.
_READERS: dict[str, tuple[Source, _Reader]] = {
    "mapping": ("chatgpt", chatgpt.read_conversation),
    "chat_messages": ("claude", claude.read_conversation),
    "conversations_memory": ("claude", claude.read_memories),
    "project_memories": ("claude", claude.read_memories),
    "memory_files": ("claude", claude.read_memories),
    "prompt_template": ("claude", claude.read_project),
    "header": ("gemini", gemini.read_activity),
    "conversation_turns": ("gemini", gemini.read_conversation),
}
_DAMAGE = (LookupError, TypeError, AttributeError, ValueError, RecursionError, InvalidInputError)
# A small zip can unpack to millions of empty records. No real file has so many for each one with words.
_EMPTY_RECORDS, _EMPTY_RECORDS_PER_FULL = 20_000, 10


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
            if EXPORT_MARK in values or self._source == "omoide":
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
