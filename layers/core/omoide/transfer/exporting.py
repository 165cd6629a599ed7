"""Taking a memory away, hidden and replaced things included, in pages that POST /import takes as they are;
and reading their records back from an untrusted request.
"""

from base64 import b64encode
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import MISSING, fields, is_dataclass, replace
from datetime import date, datetime
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, cast, get_args, get_origin, get_type_hints

from omoide.accounts.users import Account
from omoide.agenda.schedule import with_checked_dates
from omoide.base.errors import InvalidInputError
from omoide.base.fields import MAX_TEXT_BYTES, Fields
from omoide.base.text import size
from omoide.files import keeping
from omoide.index.store import Index
from omoide.journal.entries import FORMAT, Memory
from omoide.journal.facts import MAX_FACT_BYTES, Fact
from omoide.journal.messages import Message, Receipt, Title
from omoide.journal.parts import Part, with_gaps
from omoide.journal.records import dumps
from omoide.journal.summary import Line
from omoide.memory.commits import current
from omoide.memory.services import Services
from omoide.memory.views import page_of_messages

MAX_RECORDS = 500  # of each kind, in a page
MAX_VERSIONS = 100  # of a fact
_FILES_AT_ONCE = 50
_PAGE_BYTES = 1_500_000  # a client may send it back with each character escaped, and Lambda takes 6 MB
_Records = list[dict[str, Any]]
MAX_IDS = 10_000  # in one record's list
MESSAGE_ID, FACT_ID = "m[0-9a-f]{16}", "f[0-9a-f]{10}"
_Kind = TypeVar("_Kind")
# They mean something only in the installation that wrote them.
_NOT_EXPORTED = ("key", "unseen", "import_id", "more_may_remain", "no_device")
_IDS: dict[type, str] = {Message: MESSAGE_ID, Fact: FACT_ID, Line: r"s\w{1,32}", Title: r"t\w{1,32}"}
_MAX_BYTES = {
    (Message, "content"): 300_000,  # omoide's own answers can be longer than a message from elsewhere
    (Fact, "text"): MAX_FACT_BYTES,
    (Fact, "quote"): MAX_TEXT_BYTES,
    (Line, "text"): MAX_TEXT_BYTES,
}
_SHORT_BYTES = 1000


def export_page(account: Account, memory: Memory, after: str, services: Services) -> dict[str, Any]:
    """Return the records that follow `after`, which is the name of a section and the id of a record in it."""
    page: dict[str, Any] = {"format": FORMAT, "persona": memory.persona} | {name: [] for name in _SECTIONS}
    weight, last = 0, after
    with current(memory, services) as index:
        for section, record in _records_after(index, after):
            weight += size(dumps(record)) + record.get("size", 0) * 4 // 3
            if last != after and (weight > _PAGE_BYTES or len(page[section]) == MAX_RECORDS):
                return page | {"next": last}
            page[section] += _with_bytes(record, memory, services) if section == "files" else [record]
            last = f"{section}:{record['id']}"
        summary = index.lines.text()  # for a reader; an import takes the lines
    return page | {"summary": summary, "last_timezone": account.record.get("zone"), "next": None}


def _records_after(index: Index, after: str) -> Iterator[tuple[str, dict[str, Any]]]:
    names = list(_SECTIONS)
    start, _, id = (after or names[0]).partition(":")
    if start not in names:
        raise InvalidInputError(
            '"after" must be the "next" of a page. Start again without it.', field="after"
        )
    for section in names[names.index(start) :]:
        while records := _SECTIONS[section](index, id):
            yield from ((section, record) for record in records)
            id = records[-1]["id"]
        id = ""


def _hides(index: Index, after: str) -> _Records:
    """Return the acts of hiding, oldest first. Each record names the acts that hide it."""
    acts = [{"id": act.id, "at": act.at.isoformat()} for act in reversed(index.hides.acts("", -1))]
    return acts[_place_after([act["id"] for act in acts], after) :]


def _messages(index: Index, after: str) -> _Records:
    headers = index.messages.page(after, MAX_RECORDS + 1, only_visible=False)
    messages = index.messages.as_stored(page_of_messages(headers))
    stages = index.messages.stages(message.id for message in messages)
    records = {each["id"]: each | {"stage": stages[each["id"]]} for each in _with_states(index, messages)}
    gaps = index.hides.parts(records)
    for message in messages:
        if message.id in gaps:
            records[message.id] |= _with_parts(index, message)
    return list(records.values())


def _with_parts(index: Index, stored: Message) -> dict[str, Any]:
    """Return a message's text with a gap for each erased part, and where in that its hidden parts are."""
    erased = index.hides.erased_parts([stored.id]).get(stored.id, [])
    hidden = index.hides.hidden_parts([stored.id]).get(stored.id, [])

    def moved(place: int, gaps_before: int) -> int:
        before = Part(stored.id, 0, place).words_in(stored.content)
        return size(with_gaps(before, (part for part in erased if part.start < gaps_before)))

    parts = [
        {"start": moved(part.start, part.start + 1), "end": moved(part.end, part.end), "hidden_by": act.id}
        for part in hidden
        for act in index.hides.acts_hiding([part.id])
    ]
    with_words = [part for part in parts if part["start"] != part["end"]]
    return {"content": with_gaps(stored.content, erased), "hidden_parts": with_words}


def _pieces(index: Index, after: str) -> _Records:
    """Return the next pieces of files, as yet without their bytes."""
    last, _, number = after.partition(".")
    files = sorted(index.messages.many(index.messages.files_from(last, _FILES_AT_ONCE)), key=lambda f: f.id)
    return [
        {"id": f"{file.id}.{place:02}", "size": length}
        for file in files
        for place, length in enumerate(keeping.piece_sizes(file))
        if (file.id, f"{place:02}") > (last, number)
    ]


def _with_bytes(piece: dict[str, Any], memory: Memory, services: Services) -> _Records:
    """Return the piece with its bytes, or nothing if they never arrived."""
    file, _, number = piece["id"].partition(".")
    data = keeping.piece_of(memory, file, int(number), services)
    return [exported_piece(file, int(number), data)] if data else []


def exported_piece(file: str, number: int, data: bytes) -> dict[str, Any]:
    return {"id": f"{file}.{number:02}", "data": b64encode(data).decode()}


def _facts(index: Index, after: str) -> _Records:
    facts = index.facts.page_as_stored(after, MAX_RECORDS + 1)
    records = _with_states(index, [replace(fact, sources=fact.sources[-MAX_IDS:]) for fact in facts])
    return [
        record | {"versions": _wordings(index, fact)} for record, fact in zip(records, facts, strict=True)
    ]


def _wordings(index: Index, fact: Fact) -> _Records:
    """Return a fact's earlier wordings, each with when it was changed."""
    versions = index.facts.earlier_versions(fact.id)
    following = [*(version.text for version, _ in versions), fact.text][1:]
    return [
        {"text": version.text, "changed": changed.isoformat(), "sources": version.sources[-MAX_IDS:]}
        for (version, changed), next_text in zip(versions, following, strict=True)
        if version.text != next_text
    ][-MAX_VERSIONS:]


def _titles(index: Index, after: str) -> _Records:
    titles = sorted((title for title in index.titles.everything() if title.id > after), key=lambda t: t.id)
    return _with_states(index, titles[: MAX_RECORDS + 1])


def _lines(index: Index, after: str) -> _Records:
    lines = index.lines.everything()
    rest = lines[_place_after([line.id for line in lines], after) :]
    return _with_states(index, [*map(_with_sources_that_fit, rest)])


def _with_sources_that_fit(line: Line) -> Line:
    untraced = line.untraced or len(line.sources) > MAX_IDS
    return replace(line, sources=line.sources[-MAX_IDS:], earlier=line.earlier[-MAX_IDS:], untraced=untraced)


def _place_after(ids: list[str], after: str) -> int:
    """Return where to go on. If that record has gone, start again: an import takes each only once."""
    return ids.index(after) + 1 if after in ids else 0


def _with_states(index: Index, items: Sequence[Message | Fact | Line | Title]) -> _Records:
    records: dict[str, dict[str, Any]] = {item.id: as_exported(item) | {"hidden": False} for item in items}
    for act in index.hides.acts_hiding(records):
        for name, ids in (("hidden_by", act.ids), ("request_for", act.request)):
            for id in records.keys() & ids:
                records[id]["hidden"] = True
                records[id].setdefault(name, []).append(act.id)
    for act in index.hides.acts_replacing(records):
        for id in records.keys() & act.ids:
            records[id].setdefault("hidden_by", []).append(act.id)
    for id in index.hides.replaced(records):
        records[id]["replaced"] = True
    for id in index.hides.refused(records):
        records[id]["refused"] = True
    return list(records.values())


# In this order, an import meets nothing before what it was drawn from.
_SECTIONS: dict[str, Callable[[Index, str], _Records]] = {
    "hides": _hides,
    "messages": _messages,
    "files": _pieces,
    "titles": _titles,
    "facts": _facts,
    "lines": _lines,
}


def as_exported(record: Message | Fact | Line | Title | Receipt) -> dict[str, Any]:
    """Return a record as JSON. A message leaves out its defaults; a fact has null for no successor."""
    values = {
        field.name: _as_plain(getattr(record, field.name))
        for field in fields(record)
        if field.name not in _NOT_EXPORTED
        and not (isinstance(record, Message) and getattr(record, field.name) == field.default)
    }
    if isinstance(record, Fact):
        values["replaced_by"] = record.replaced_by or None
    if isinstance(record, Line):
        values["place"] = float(record.place)
    return values


def _as_plain(value: Any) -> Any:
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, tuple):
        return [*map(_as_plain, value)]
    return as_exported(value) if isinstance(value, Receipt) else value


def parse_exported(kind: type[_Kind], given: Fields) -> _Kind:
    """Return the record that `as_exported` wrote, checking each field against its declared type."""
    if kind in _IDS and not given.matching("id", _IDS[kind], "an id from an omoide export"):
        raise given.error("id", "is missing", "missing")
    values = {
        name: _parse_field(kind, name, declared, given)
        for name, declared, is_required in _fields_of(cast(Hashable, kind))
        if is_required or given.has(name)
    }
    record = kind(**values)
    return cast(_Kind, with_checked_dates(record, given)) if isinstance(record, Fact) else record


@cache
def _fields_of(kind: Any) -> list[tuple[str, Any, bool]]:
    types = get_type_hints(kind)
    return [
        (f.name, types[f.name], f.default is MISSING) for f in fields(kind) if f.name not in _NOT_EXPORTED
    ]


def _parse_field(kind: type, name: str, declared: Any, given: Fields) -> Any:
    if get_origin(declared) in (UnionType, Union):  # with None, which is the default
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
