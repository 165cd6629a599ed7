"""A journal and its entries. Changing how a released one is stored means a new FORMAT and a migration."""

import json
from collections.abc import Collection, Container, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum
from typing import Any, Self

from omoide.base.errors import SettingsError
from omoide.base.text import digest, size
from omoide.journal import format1
from omoide.journal import operations as op
from omoide.journal.messages import Message
from omoide.journal.operations import Operation
from omoide.journal.records import as_plain, dumps, load

FORMAT = 3
DEFAULT_PERSONA = "default"
_OVERHEAD = 200  # the bytes of an entry, or of a message, that holds nothing
_ID_BYTES = 16
_RENAMED = {"Mark": "Fingerprint"}  # operations of format 2


class Step(StrEnum):
    """The work that an entry can be due for, in the order that it is done. The values are stored."""

    SYNC = "sync"
    SUMMARIZE = "fold"
    COMPACT = "compact"


@dataclass(frozen=True)
class Memory:
    user: str
    persona: str = DEFAULT_PERSONA

    @property
    def key(self) -> str:
        return digest(self.user, self.persona, length=32)


@dataclass(frozen=True)
class Entry:
    """One atomic step of a memory. Its operations apply in order."""

    number: int
    write_id: str
    at: datetime
    operations: tuple[Operation, ...]

    @property
    def first_step(self) -> Step | None:
        """The first work that the entry leaves to do."""
        if all(isinstance(operation, op.Scrubbed | op.Compacted) for operation in self.operations):
            return None
        return Step.SUMMARIZE if all(map(_is_only_talk, self.operations)) else Step.SYNC

    def without(self, ids: Collection[str]) -> Self:
        return replace(self, operations=tuple(operation.without(ids) for operation in self.operations))

    def dumps(self) -> str:
        operations = [{"do": type(each).__name__, **as_plain(each)} for each in self.operations]
        return dumps({"format": FORMAT, **vars(self), "operations": operations})

    @classmethod
    def loads(cls, text: str) -> Self:
        data = _parsed(text)
        if data["format"] == 1:
            operations = tuple(format1.operations_of(data["change"], data["write_id"]))
        else:
            operations = tuple(map(_operation, data["operations"]))
        return cls(data["number"], data["write_id"], datetime.fromisoformat(data["at"]), operations)


def messages_among(text: str, ids: Container[str]) -> list[Message]:
    """Return these messages of a stored entry, without the cost of loading the rest of it."""
    data = _parsed(text)
    parts = [data["change"]] if data["format"] == 1 else data["operations"]
    return [load(Message, each) for part in parts for each in part.get("messages", ()) if each["id"] in ids]


def _parsed(text: str) -> dict[str, Any]:
    data: dict[str, Any] = json.loads(text)
    if data["format"] > FORMAT:
        raise SettingsError("This memory was written by a newer omoide. Upgrade to open it.")
    return data


def weight_of(entry: Entry) -> int:
    """Return how much work an entry is to replay: about its bytes, and more for an erase."""
    return _OVERHEAD + sum(map(_weight, entry.operations))


def _weight(operation: Operation) -> int:
    match operation:
        case op.AddMessages(messages):
            return sum(_OVERHEAD + size(each.content) + _ID_BYTES * len(each.shown) for each in messages)
        case op.Erase(ids):
            return _OVERHEAD * len(ids)
        case _:
            return len(dumps(operation))


def _is_only_talk(operation: Operation) -> bool:
    if isinstance(operation, op.AddMessages):
        return all(message.origin == "chat" for message in operation.messages)
    return isinstance(operation, op.Fingerprint | op.QueueImports | op.Refuse | op.SetStage)


def _operation(data: Mapping[str, Any]) -> Operation:
    kind: type[Operation] = getattr(op, _RENAMED.get(data["do"], data["do"]))
    return load(kind, {name: value for name, value in data.items() if name != "do"})
