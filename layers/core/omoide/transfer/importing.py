"""Storing what one request of an import brings. No model is called."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial
from itertools import groupby, islice
from typing import TypeVar

from omoide.accounts.users import Account
from omoide.base.errors import InvalidInputError
from omoide.base.fields import MAX_TEXT_BYTES, Fields
from omoide.base.text import chunks, digest, one_line, size
from omoide.files import keeping
from omoide.files.transcribing import set_unread, unread_places
from omoide.index.store import Index
from omoide.journal import operations as op
from omoide.journal.entries import Entry, Memory
from omoide.journal.facts import Fact
from omoide.journal.format1 import with_duplicates_marked
from omoide.journal.messages import FIRST_STAGE, Message, Stage, Title, message_id
from omoide.journal.records import dumps
from omoide.journal.summary import Line, identity, is_heading, wording
from omoide.memory.commits import BULK_BYTES, MESSAGE_BYTES, Decision, commit, current, publish
from omoide.memory.saving import keep_up
from omoide.memory.services import Services
from omoide.transfer.admission import Admission
from omoide.transfer.arrivals import Arrival, Body, Piece, parse_body
from omoide.transfer.import_list import (
    IMPORT_ID,
    Import,
    daily_import_id,
    finish_import,
    open_import,
    record_lines,
)

_OPERATION_BYTES = 200
_Item = TypeVar("_Item")
# The rest of what a summary may hold stays free, for the person and the model to go on writing in.
_SUMMARY_ROOM_BYTES = MAX_TEXT_BYTES * 3 // 4
_RECORD_BYTES = 500  # what a line and its note weigh without their text
_Part = Sequence[tuple[Line, Message | None]]  # a heading has no note


def import_records(
    account: Account,
    memory: Memory,
    given: Fields,
    now: datetime,
    services: Services,
    check: Callable[[], object] = lambda: None,
) -> int:
    """Check the whole body, store what is new, and return how many messages and facts that was.

    `check` runs just before each entry is stored, and may raise to stop the import.
    """
    body, zone = parse_body(given, now), given.zone("last_timezone")
    import_id = given.matching("batch", IMPORT_ID, "up to 64 letters, digits and hyphens") or daily_import_id(
        now
    )
    this = open_import(memory, import_id, services)
    lines = [each.item for each in body.arrivals if isinstance(each.item, Line)]
    if this.has_stored(lines):
        body = replace(body, arrivals=[each for each in body.arrivals if not isinstance(each.item, Line)])

    def checked(decide: Decision, index: Index) -> Sequence[op.Operation]:
        check()
        return decide(index)

    entries = []
    for decide in _decisions(body, this, now):
        if entry := commit(memory, partial(checked, decide), services):
            entries.append(entry)
            keep_up(memory, services)
    for piece in body.pieces:
        check()
        _store_piece(piece, memory, services)
    if entries and body.format == 1:
        commit(memory, partial(_marking_duplicates, body.arrivals, import_id), services)
    counts = _counts(entries)
    if lines and not this.has_stored(lines):
        record_lines(this, lines, services)
    if not given.flag("more"):
        finish_import(memory.user, import_id, services)
    if counts["facts"] or counts["lines"]:
        publish("MemoryChanged", memory, entries[-1].number, services)
    if zone and not account.record.get("zone"):
        account.update(services, {"zone": zone.key})
    return counts["messages"] + counts["facts"]


def _store_piece(piece: Piece, memory: Memory, services: Services) -> None:
    """Store some of a file's bytes, unless its message was kept out. With the last, have the rest read."""
    with current(memory, services) as index:
        file = index.messages.get(piece.file)
        is_unread = file and unread_places(index, file)
    if not file:
        return
    sizes = keeping.piece_sizes(file)
    if sizes[piece.number : piece.number + 1] != [len(piece.data)]:
        raise InvalidInputError("A piece does not fit its file.", field="files", reason="bad_record")
    keeping.keep(memory, file.id, {piece.number: piece.data}, services)
    if is_unread and piece.number == len(sizes) - 1:
        set_unread(memory, file.id, services)
        publish("FilesDue", memory, 0, services)


def _decisions(body: Body, this: Import, now: datetime) -> Iterator[Decision]:
    """Yield a decision for each entry: one kind of record, and as many as an entry holds."""
    if body.hides:
        yield lambda index: [hide for hide in body.hides if not index.hides.act(hide.id)]
    for kind, of_a_kind in groupby(body.arrivals, lambda arrival: type(arrival.item)):
        for part in chunks(of_a_kind, _weight, MESSAGE_BYTES if kind is Message else BULK_BYTES):
            yield partial(_storing, part, this)
    for lines in _parts_of_summary(body.summary, this.memory, this.id, now):
        yield partial(_adding_lines, lines)


def _weight(arrival: Arrival) -> int:
    """Return about how many bytes of an entry it takes."""
    operations = 1 + len(arrival.versions) + len(arrival.hidden_by) + len(arrival.request_for)
    return size(dumps([arrival.item, arrival.versions, arrival.hidden_parts])) + _OPERATION_BYTES * operations


def _storing(arrivals: Sequence[Arrival], this: Import, index: Index) -> list[op.Operation]:
    new = list(Admission(index, this).admitted(arrivals))
    return [*_adding(new), *_staging(new), *_leaving_out(new)]


def _adding(arrivals: Sequence[Arrival]) -> Iterator[op.Operation]:
    def items(kind: type[_Item]) -> tuple[_Item, ...]:
        return tuple(arrival.item for arrival in arrivals if isinstance(arrival.item, kind))

    if messages := items(Message):
        yield op.AddMessages(messages)
    if titles := items(Title):
        yield op.PutTitles(titles)
    if lines := items(Line):
        yield op.EditSummary(lines)
    for has_versions, run in groupby(arrivals, lambda arrival: bool(arrival.versions)):
        if has_versions:
            yield from (operation for arrival in run for operation in _with_versions(arrival))
        elif facts := tuple(arrival.item for arrival in run if isinstance(arrival.item, Fact)):
            yield op.PutFacts(facts)


def _with_versions(arrival: Arrival) -> Iterator[op.Operation]:
    """Yield a fact's wordings in turn, each at the time that it took the place of the one before."""
    if isinstance(fact := arrival.item, Fact):
        at, known = None, set(fact.sources)
        for text, changed, sources in arrival.versions:
            own = tuple(source for source in sources if source in known)
            yield op.PutFacts((Fact(fact.id, text, fact.at, own, secret=fact.secret),), at)
            at = changed
        yield op.PutFacts((fact,), at)


def _marking_duplicates(arrivals: Sequence[Arrival], import_id: str, index: Index) -> list[op.Operation]:
    """Link the wordings of a fact, which format 1 kept as separate facts. Their sources tell."""
    messages = [each.item for each in arrivals if isinstance(each.item, Message)]
    later = index.facts.drawn_from(message.id for message in messages)
    ended = index.facts.ended_by(fact.id for fact in later)
    earlier = {fact.id: fact for fact in ended if fact.import_id == import_id and not fact.duplicate}
    marked = islice(with_duplicates_marked([*earlier.values(), *later], messages), len(earlier))
    duplicates = tuple(fact for fact in marked if fact.duplicate)
    return [op.PutFacts(duplicates)] if duplicates else []


def _staging(arrivals: Sequence[Arrival]) -> Iterator[op.Operation]:
    ids: dict[Stage, list[str]] = defaultdict(list)
    for each in arrivals:
        if isinstance(each.item, Message) and each.stage and each.stage != FIRST_STAGE[each.item.origin]:
            ids[each.stage].append(each.item.id)
    return (op.SetStage(stage, tuple(staged)) for stage, staged in ids.items())


def _leaving_out(arrivals: Sequence[Arrival]) -> Iterator[op.Operation]:
    for hide in dict.fromkeys(id for each in arrivals for id in each.hidden_by + each.request_for):
        hidden = tuple(each.item.id for each in arrivals if hide in each.hidden_by)
        yield op.Hide(hide, hidden, tuple(each.item.id for each in arrivals if hide in each.request_for))
    parts = defaultdict(list)
    for part, hide in (pair for each in arrivals for pair in each.hidden_parts):
        parts[hide].append(part)
    yield from (op.Hide(hide, tuple(ids)) for hide, ids in parts.items())
    if replaced := tuple(each.item.id for each in arrivals if each.replaced and not _has_replacement(each)):
        yield op.Replace(replaced)
    if refused := tuple(each.item.id for each in arrivals if each.refused):
        yield op.Refuse(refused)


def _has_replacement(arrival: Arrival) -> bool:
    return any(id.startswith(op.REPLACEMENT) for id in arrival.hidden_by)


def _counts(entries: Sequence[Entry]) -> Counter[str]:
    added = {
        (kind, item.id)
        for entry in entries
        for operation in entry.operations
        for kind in ("messages", "facts", "lines")
        for item in getattr(operation, kind, ())
    }
    return Counter(kind for kind, _ in added)


def _parts_of_summary(text: str, memory: Memory, import_id: str, now: datetime) -> Iterator[_Part]:
    """Yield the lines of a plain text, as many at a time as an entry holds.

    Each is kept as a message, and joins the summary while there is room. A text always gives the same ids.
    """
    seen: Counter[str] = Counter()
    lines = []
    for line in (one_line(line.strip("\ufeff")) for line in text.splitlines()):
        if key := identity(line):
            # Equal lines in different places are different lines.
            id = message_id(memory.key, "import", key, *([str(seen[key])] if seen[key] else []))
            seen[key] += 1
            placed = Line("s" + digest(id, length=10), line, 0, "person", (), import_id=import_id)
            typed = None
            if not is_heading(line):
                typed = Message(id, "user", wording(line), now, "note", import_id=import_id)
                placed = replace(placed, sources=(id,))
            lines.append((placed, typed))
    return filter(None, chunks(lines, lambda pair: 2 * size(pair[0].text) + _RECORD_BYTES, BULK_BYTES))


def _adding_lines(part: _Part, index: Index) -> list[op.Operation]:
    """Return the operations that add the new lines after the summary's own, which all stay."""
    known = index.known(id for line, _ in part for id in (line.id, *line.sources))
    others = [line for line in index.lines.everything() if line.import_id != part[0][0].import_id]
    written = {identity(line.text) for line in others}
    new = [
        (line, note)
        for line, note in part
        if known.isdisjoint((line.id, *line.sources)) and identity(line.text) not in written
    ]
    notes = tuple(note for _, note in new if note)
    if not notes:
        return []
    lines = tuple(_that_fit([line for line, _ in new], index))
    return [op.AddMessages(notes), *([op.EditSummary(lines)] if lines else [])]


def _that_fit(lines: Sequence[Line], index: Index) -> Iterator[Line]:
    room = _SUMMARY_ROOM_BYTES - size(index.lines.text())
    for place, line in enumerate(lines, int(index.lines.last_place()) + 1):
        room -= size(line.text) + 1
        if room < 0:
            return
        yield replace(line, place=place)
