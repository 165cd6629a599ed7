"""Editing the summary by hand. An edit is compared with the version that it began from."""

from collections import Counter, defaultdict, deque
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, Self

from omoide.base.errors import ConflictError, InvalidInputError, NotFoundError
from omoide.base.fields import MAX_TEXT_BYTES, Fields
from omoide.base.text import digest, size
from omoide.index.store import Index
from omoide.journal import operations as op
from omoide.journal.entries import Memory
from omoide.journal.messages import message_id
from omoide.journal.summary import Line, lines_of
from omoide.language.credentials import masked
from omoide.memory.commits import change_notes, current
from omoide.memory.services import Services
from omoide.memory.views import line_json
from omoide.notes.line_changes import LineChanges, Typed
from omoide.notes.rows import Row, mark_of, marks_in, pair, sets_the_order
from omoide.notes.secrecy import lines_sharing_a_source, secret_ids

_MAX_VERSION_BYTES = 1_000_000


@dataclass(frozen=True)
class Version:
    """The summary as a client read it. The marks tell a line that has been erased since from a new one."""

    entry: int
    marks: list[str]
    secret_marks: list[str]

    @classmethod
    def of(cls, index: Index) -> Self:
        lines = _as_shown(index)
        secret_marks = [mark_of(line.text) for line in lines if line.secret]
        return cls(index.last.notes, [mark_of(line.text) for line in lines], secret_marks)

    @classmethod
    def parse(cls, token: str, memory: Memory) -> Self:
        entry, marks, secret_marks, *_ = f"{token}..".split(".")
        if entry.isdecimal() and len(entry) < 16:
            version = cls(int(entry), marks_in(marks), marks_in(secret_marks))
            if version.token(memory) == token:
                return version
        raise InvalidInputError('"base" is not a version of this summary.', field="base", reason="bad_format")

    def token(self, memory: Memory) -> str:
        fields = f"{self.entry}.{''.join(self.marks)}.{''.join(self.secret_marks)}"
        return f"{fields}.{digest(memory.key, fields, length=6)}"


def summary_json(memory: Memory, index: Index) -> dict[str, Any]:
    return {
        "summary": index.lines.text(),
        "lines": [line_json(line) for line in _as_shown(index)],
        "version": Version.of(index).token(memory),
    }


def _as_shown(index: Index) -> list[Line]:
    """Return the visible lines. One that is secret by its source reads as if it were marked."""
    secrets = secret_ids(index)
    return [replace(line, secret=line.id in secrets) for line in index.lines.visible()]


def edit_summary(memory: Memory, given: Fields, now: datetime, services: Services) -> dict[str, Any]:
    """Make the changes between `base` and the given summary. Without a base, replace the summary."""
    token = given.text("base", _MAX_VERSION_BYTES)
    with current(memory, services) as index:
        # Imports and the Gist can make a summary longer than the limit, and it must still be editable.
        limit = max(MAX_TEXT_BYTES, size(index.lines.text()) + MAX_TEXT_BYTES // 4)
        # Only a client that has read the summary can mean to empty it.
        texts = lines_of(given.text("summary", limit, required=not token))
    changes: LineChanges

    def begin(index: Index) -> list[op.Operation]:
        nonlocal changes
        changes = _changes(index, Version.parse(token, memory) if token else Version.of(index), texts, now)
        return changes.operations(index)

    if first := change_notes(memory, begin, services):

        def go_on(index: Index) -> list[op.Operation]:
            """A wipe lets go of the ids, so the lines that it has erased would count as still to add."""
            return [] if index.last.wipe > first.number else changes.operations(index)

        while change_notes(memory, go_on, services):
            pass
    with current(memory, services) as index:
        return summary_json(memory, index)


def _changes(index: Index, base: Version, texts: list[str], now: datetime) -> LineChanges:
    still_there = index.lines.many(index.listings.at(base.entry))
    marks, marks_now = [mark_of(text) for text in texts], [mark_of(line.text) for line in still_there]
    pairs = pair([Row(mark) for mark in marks_now], [Row(mark) for mark in marks])
    gone_since = Counter(base.marks) - Counter(marks_now)
    wanted: list[str | Typed] = []
    for position, (text, mark) in enumerate(zip(texts, marks, strict=True)):
        if position in pairs:
            wanted.append(still_there[pairs[position]].id)
        elif gone_since[mark]:
            gone_since[mark] -= 1
        else:
            wanted.append(Typed(text, message_id()))
    wanted = _without_repeats(index, base, wanted)
    removed = {line.id for line in still_there}.difference(wanted)

    took_out_a_forgotten_line = index.hides.hidden(removed) or gone_since.total()
    has_new_lines = any(isinstance(each, Typed) for each in wanted)
    if index.last.forgetting > base.entry and took_out_a_forgotten_line and has_new_lines:
        raise ConflictError(  # a new line may be the forgotten one, reworded
            "A line that you changed has been hidden or erased since. Read the summary again, and edit that.",
            field="base",
            reason="summary_changed",
        )
    if any(gone_since[mark] for mark in base.secret_marks):  # its words are gone, so any line may reword it
        wanted = [replace(each, secret=True) if isinstance(each, Typed) else each for each in wanted]
    kept = [marks[position] for position in sorted(pairs)]
    return LineChanges(wanted, removed, sets_the_order(base.marks, kept, marks_now), now)


def _without_repeats(index: Index, base: Version, wanted: list[str | Typed]) -> list[str | Typed]:
    """Keep, and do not add again, a line that has been typed in the same place since the base.

    A save whose reply was lost is sent twice. A place is known by the nearest kept line above it.
    """
    kept = set(index.lines.visible_among(each for each in wanted if isinstance(each, str)))
    newer = index.listings.since(base.entry)
    typed_since: dict[tuple[str, str], deque[str]] = defaultdict(deque)
    above = ""
    for line in index.lines.visible():
        if line.id in kept:
            above = line.id
        elif line.id in newer and line.author == "person":
            typed_since[above, line.text].append(line.id)
    lines: list[str | Typed] = []
    above = ""
    for each in wanted:
        if isinstance(each, str) and each in kept:
            above = each
        same = typed_since[above, masked(each.text)] if isinstance(each, Typed) else None
        lines.append(same.popleft() if same else each)
    return lines


def mark_line(memory: Memory, id: str, given: Fields, services: Services) -> Line:
    """Say whether a line is secret."""
    if not given.has("secret"):
        raise given.error("secret", "is missing", "missing")
    secret = given.flag("secret")

    def find(index: Index) -> Line:
        if not (found := index.lines.many(index.lines.visible_among([id]))):
            raise NotFoundError("The summary has no line with that id.", reason="no_line")
        return found[0]

    def decide(index: Index) -> list[op.Operation]:
        line = find(index)
        if not secret and id in lines_sharing_a_source(index, index.facts.secret()):
            raise ConflictError(
                "That line was drawn from a message that holds a secret fact. "
                "Clear that fact's mark, or delete the line and then type a new one.",
                reason="secret_source",
            )
        return [] if line.secret is secret else [op.EditSummary((replace(line, secret=secret),))]

    change_notes(memory, decide, services)
    with current(memory, services) as index:
        return find(index)
