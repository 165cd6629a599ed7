"""Editing the summary by hand. An edit is compared with the version that it began from."""

from __future__ import annotations

from bisect import bisect
from collections import Counter, defaultdict, deque
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import groupby
from typing import Any, Self

from omoide.base.errors import ConflictError, InvalidInputError, NotFoundError
from omoide.base.fields import MAX_TEXT_BYTES, Fields
from omoide.base.text import chunks, digest, size
from omoide.index.store import Index
from omoide.journal import operations as op
from omoide.journal.entries import Memory
from omoide.journal.messages import message_id
from omoide.journal.summary import Line, is_heading, lines_of, typed_line_id, wording
from omoide.language.credentials import masked
from omoide.memory.commits import BULK_BYTES, change_notes, current
from omoide.memory.services import Services
from omoide.memory.views import line_json
from omoide.notes.fact_changes import typed_message
from omoide.notes.likeness import (
    Row,
    are_alike,
    fingerprint_of,
    fingerprints_in,
    pair,
    sets_the_order,
    subject_words,
)
from omoide.notes.secrecy import lines_sharing_a_source, secret_ids

_MAX_VERSION_BYTES = 1_000_000
_RECORD_BYTES = 300  # what a line and its note weigh without their text


@dataclass(frozen=True)
class Version:
    """The summary as a client read it. Its fingerprints tell a line erased since then from a new one."""

    entry: int
    fingerprints: list[str]
    secret_fingerprints: list[str]

    @classmethod
    def of(cls, index: Index) -> Self:
        lines = _as_shown(index)
        secret_fingerprints = [fingerprint_of(line.text) for line in lines if line.secret]
        return cls(index.last.notes, [fingerprint_of(line.text) for line in lines], secret_fingerprints)

    @classmethod
    def parse(cls, token: str, memory: Memory) -> Self:
        entry, fingerprints, secret_fingerprints, *_ = f"{token}..".split(".")
        if entry.isdecimal() and len(entry) < 16:
            version = cls(int(entry), fingerprints_in(fingerprints), fingerprints_in(secret_fingerprints))
            if version.token(memory) == token:
                return version
        raise InvalidInputError('"base" is not a version of this summary.', field="base", reason="bad_format")

    def token(self, memory: Memory) -> str:
        fields = f"{self.entry}.{''.join(self.fingerprints)}.{''.join(self.secret_fingerprints)}"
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
    edited, stored = list(map(fingerprint_of, texts)), [fingerprint_of(line.text) for line in still_there]
    pairs = pair(list(map(Row, stored)), list(map(Row, edited)))
    gone_since = Counter(base.fingerprints) - Counter(stored)
    wanted: list[str | Typed] = []
    for position, (text, fingerprint) in enumerate(zip(texts, edited, strict=True)):
        if position in pairs:
            wanted.append(still_there[pairs[position]].id)
        elif gone_since[fingerprint]:
            gone_since[fingerprint] -= 1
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
    took_out_a_gone_secret = any(gone_since[each] for each in base.secret_fingerprints)
    if took_out_a_gone_secret:  # its words are no longer stored, so any new line may reword it
        wanted = [replace(each, secret=True) if isinstance(each, Typed) else each for each in wanted]
    kept = [edited[position] for position in sorted(pairs)]
    return LineChanges(wanted, removed, sets_the_order(base.fingerprints, kept, stored), now)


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


@dataclass(frozen=True)
class Typed:
    """A new line. Its ids come from where it was typed, so that storing it twice adds it once."""

    text: str
    message: str  # the id of the message that keeps it
    secret: bool | None = None
    in_gist: bool = False  # it is there already, so it need not wait to be judged

    @property
    def id(self) -> str:
        return typed_line_id(self.message)


@dataclass(frozen=True)
class LineChanges:
    wanted: Sequence[str | Typed]  # the ids of the lines that were kept, and the new lines
    removed: Collection[str]
    sets_order: bool  # if not, the kept lines stay where they are now
    now: datetime

    def operations(self, index: Index) -> list[op.Operation]:
        """Return as many as fit an entry; ask again until there are none. Lines added meanwhile stay."""
        stored = {line.id: line for line in index.lines.everything()}
        removed = index.lines.many(index.lines.visible_among(self.removed))
        ids = [each if isinstance(each, str) else each.id for each in self.wanted]
        places = self._places_of([stored[id] for id in ids if id in stored])
        moved = [
            replace(stored[id], place=place) for id, place in places.items() if place != stored[id].place
        ]

        typed = [each for each in self.wanted if isinstance(each, Typed) and each.id not in stored]
        merged_before = index.known(id for each in typed for id in (each.id, each.message))
        waiting = [each for each in typed if merged_before.isdisjoint((each.id, each.message))]
        adding = next(chunks(waiting, lambda each: 2 * size(each.text) + _RECORD_BYTES, BULK_BYTES))
        vacated = [line.place for line in removed]
        places |= _between(ids, places, vacated, index.lines.last_place())

        added = list(_as_lines(adding, places, removed, secret_ids(index) if removed else ()))
        dropping = removed if adding == waiting else []  # last, so that each new line can take over from one
        if not (moved or added or dropping):
            return []
        said = [each for each in adding if not is_heading(each.text)]
        messages = tuple(typed_message(each.message, wording(each.text), self.now) for each in said)
        old_wordings = _typed_messages_of(index, self._changed_among(dropping, added, stored))
        return [
            *([op.AddMessages(messages)] if messages else []),
            op.EditSummary((*moved, *added), tuple(line.id for line in dropping)),
            *([op.Replace(old_wordings)] if old_wordings else []),
        ]

    def _changed_among(
        self, removed: Sequence[Line], added: Sequence[Line], stored: Mapping[str, Line]
    ) -> list[Line]:
        """Return the person's lines that are changed, and not just deleted.

        A new line rewords such a one; or as many lines were typed in its place as were taken out there.
        """
        reworded = {id for line in added for id in line.sources}
        kept_places: list[float] = []
        typed_in = Counter[int]()  # by gap, which is known by the number of kept lines above it
        for each in self.wanted:
            if isinstance(each, Typed):
                typed_in[len(kept_places)] += 1
                reworded.update(stored[each.id].earlier if each.id in stored else ())
            elif each in stored:
                kept_places.append(stored[each].place)
        kept_places.sort()
        gap_of = {line.id: bisect(kept_places, line.place) for line in removed}
        removed_from = Counter(gap_of.values())
        typed_over = {id for id, gap in gap_of.items() if typed_in[gap] >= removed_from[gap]}
        changed = reworded | typed_over
        return [line for line in removed if line.author == "person" and line.id in changed]

    def _places_of(self, kept: Sequence[Line]) -> dict[str, float]:
        """Return the places of the kept lines. To change their order, they trade places."""
        places = [line.place for line in kept]
        return dict(
            zip((line.id for line in kept), sorted(places) if self.sets_order else places, strict=True)
        )


def _typed_messages_of(index: Index, lines: Sequence[Line]) -> tuple[str, ...]:
    """Return the ids of the visible messages that keep what was typed as these lines, and state no fact."""
    sources = index.messages.headers(source for line in lines for source in line.sources)
    typed = index.visible(source.id for source in sources if source.origin == "note")
    stating_facts = {source for fact in index.facts.drawn_from(typed) for source in fact.sources}
    return tuple(sorted(typed - stating_facts))


def _between(
    ids: Sequence[str], places: dict[str, float], vacated: Sequence[float], last_place: float
) -> Iterator[tuple[str, float]]:
    """Yield a place for each id that has none, between those of its neighbours."""
    runs = [list(run) for _, run in groupby(ids, lambda id: id in places)]
    for number, run in enumerate(runs):
        if run[0] in places:
            continue
        above = places[runs[number - 1][-1]] if number else 0
        if number + 1 < len(runs):
            below = places[runs[number + 1][0]]
        elif max(vacated, default=0) > above:  # the last lines were rewritten, so newer ones stay below
            below = max(vacated)
        else:
            above, below = last_place, last_place + len(run) + 1
        yield from ((id, above + (below - above) * n / (len(run) + 1)) for n, id in enumerate(run, 1))


def _as_lines(
    typed: Sequence[Typed], places: dict[str, float], removed: Sequence[Line], secrets: Collection[str]
) -> Iterator[Line]:
    """Yield the new lines. One that rewords a removed line takes over its sources, and stays secret."""
    words_of_removed = [(line, subject_words(line.text)) for line in removed] if typed else []
    for each in typed:
        words = subject_words(each.text)
        related = [(line, its_words) for line, its_words in words_of_removed if words & its_words]
        closest = sorted(related, key=lambda candidate: len(words ^ candidate[1]))[:1]
        sources = [line.id for line, its_words in closest if are_alike(words, its_words)]
        if not is_heading(each.text):
            sources.append(each.message)
        secret = True if any(line.id in secrets for line, _ in related) else each.secret
        line = Line(each.id, masked(each.text), places[each.id], "person", tuple(sources))
        yield replace(line, secret=secret, unseen=not each.in_gist)
