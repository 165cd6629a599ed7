"""The journal's records as an export writes them, and reading them back from an untrusted request."""

from collections.abc import Hashable
from dataclasses import MISSING, fields, is_dataclass
from datetime import date, datetime
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, cast, get_args, get_origin, get_type_hints

from omoide.base.fields import MAX_TEXT_BYTES, Fields
from omoide.journal.facts import MAX_FACT_BYTES, Fact
from omoide.journal.messages import Message, Receipt, Title
from omoide.journal.summary import Line

MAX_IDS = 10_000  # in one record's list
MESSAGE_ID, FACT_ID = "m[0-9a-f]{16}", "f[0-9a-f]{10}"
_Record = TypeVar("_Record")
_NOT_EXPORTED = ("key", "unseen", "batch")  # they mean something only in the installation that wrote them
_IDS: dict[type, str] = {Message: MESSAGE_ID, Fact: FACT_ID, Line: r"s\w{1,32}", Title: r"t\w{1,32}"}
_MAX_BYTES = {
    (Message, "content"): 300_000,  # omoide's own answers can be longer than a message from elsewhere
    (Fact, "text"): MAX_FACT_BYTES,
    (Fact, "quote"): MAX_TEXT_BYTES,
    (Line, "text"): MAX_TEXT_BYTES,
}
_SHORT_BYTES = 1000


def as_exported(record: Message | Fact | Line | Title | Receipt) -> dict[str, Any]:
    """Return a record as JSON. A message leaves out its defaults; a fact has null for no successor."""
    values = {
        field.name: _as_json(getattr(record, field.name))
        for field in fields(record)
        if field.name not in _NOT_EXPORTED
        and not (isinstance(record, Message) and getattr(record, field.name) == field.default)
    }
    if isinstance(record, Fact):
        values["replaced_by"] = record.replaced_by or None
    if isinstance(record, Line):
        values["place"] = float(record.place)
    return values


def _as_json(value: Any) -> Any:
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, tuple):
        return [*map(_as_json, value)]
    return as_exported(value) if isinstance(value, Receipt) else value


def parse_exported(kind: type[_Record], given: Fields) -> _Record:
    """Return the record that `as_exported` wrote, checking each field against its declared type."""
    if kind in _IDS and not given.matching("id", _IDS[kind], "an id from an omoide export"):
        raise given.error("id", "is missing", "missing")
    values = {
        name: _parse_field(kind, name, declared, given)
        for name, declared, is_required in _fields_of(cast(Hashable, kind))
        if is_required or given.has(name)
    }
    return kind(**values)


@cache
def _fields_of(kind: Any) -> list[tuple[str, Any, bool]]:
    types = get_type_hints(kind)
    return [
        (f.name, types[f.name], f.default is MISSING) for f in fields(kind) if f.name not in _NOT_EXPORTED
    ]


def _parse_field(kind: type, name: str, declared: Any, given: Fields) -> Any:
    if get_origin(declared) is UnionType:  # with None, which is the default
        [declared] = set(get_args(declared)) - {NoneType}
    if declared is str:
        return given.text(name, _MAX_BYTES.get((kind, name), _SHORT_BYTES), required=name == "text")
    if get_origin(declared) is Literal:
        return given.choice(name, get_args(declared))
    if get_origin(declared) is tuple:
        item = get_args(declared)[0]
        if isinstance(item, type) and is_dataclass(item):
            return tuple(parse_exported(item, each) for each in given.objects(name, 100))
        return given.texts(name, MAX_IDS, 100)
    if declared in (datetime, date):
        return given.time(name) if declared is datetime else given.time(name).date()
    if declared is bool:
        return given.flag(name)
    return given.integer(name, 0, 10**12) if declared is int else given.number(name, -(10**12), 10**12)
