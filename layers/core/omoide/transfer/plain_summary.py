"""Importing plain text. Each line is kept as a note, and joins the summary while there is room."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime

from omoide.base.fields import MAX_TEXT_BYTES
from omoide.base.text import batches, digest, one_line, size
from omoide.index.store import Index
from omoide.journal import operations as op
from omoide.journal.entries import Memory
from omoide.journal.messages import Message, message_id
from omoide.journal.summary import Line, identity, is_heading, wording
from omoide.memory.commits import BATCH_BYTES

# The rest of what a summary may hold stays free, for the person and the model to go on writing in.
ROOM_BYTES = MAX_TEXT_BYTES * 3 // 4
_RECORD_BYTES = 500  # what a line and its note weigh without their text
_Part = Sequence[tuple[Line, Message | None]]  # a heading has no note


def parts_of_summary(text: str, memory: Memory, batch: str, now: datetime) -> Iterator[_Part]:
    """Yield the lines, as many at a time as an entry holds. The same text always gives the same ids."""
    seen: Counter[str] = Counter()
    lines = []
    for line in (one_line(line.strip("\ufeff")) for line in text.splitlines()):
        if key := identity(line):
            # Equal lines in different places are different lines.
            id = message_id(memory.key, "import", key, *([str(seen[key])] if seen[key] else []))
            seen[key] += 1
            note = None if is_heading(line) else Message(id, "user", wording(line), now, "note", batch=batch)
            sources = (id,) if note else ()
            lines.append((Line("s" + digest(id, length=10), line, 0, "person", sources, batch=batch), note))
    return filter(None, batches(lines, lambda pair: 2 * size(pair[0].text) + _RECORD_BYTES, BATCH_BYTES))


def adding_lines(part: _Part, index: Index) -> list[op.Operation]:
    """Return the operations that add the new lines after the summary's own, which all stay."""
    known = index.known(id for line, _ in part for id in (line.id, *line.sources))
    others = [line for line in index.lines.everything() if line.batch != part[0][0].batch]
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
    room = ROOM_BYTES - size(index.lines.text())
    for place, line in enumerate(lines, int(index.lines.last_place()) + 1):
        room -= size(line.text) + 1
        if room < 0:
            return
        yield replace(line, place=place)
