"""The operations that give the summary the lines which the person wants, in their order."""

from bisect import bisect
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import groupby

from omoide.base.text import batches, size
from omoide.index.store import Index
from omoide.journal import operations as op
from omoide.journal.summary import Line, is_heading, typed_line_id, wording
from omoide.language.credentials import masked
from omoide.memory.commits import BATCH_BYTES
from omoide.notes.fact_changes import typed_note
from omoide.notes.likeness import are_alike, subject_words
from omoide.notes.secrecy import secret_ids

_RECORD_BYTES = 300  # what a line and its note weigh without their text


@dataclass(frozen=True)
class Typed:
    """A new line. Its ids come from where it was typed, so that storing it twice adds it once."""

    text: str
    note: str  # the id of the message that keeps it
    secret: bool | None = None
    in_gist: bool = False  # it is there already, so it need not wait to be judged

    @property
    def id(self) -> str:
        return typed_line_id(self.note)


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
        merged_before = index.known(id for each in typed for id in (each.id, each.note))
        waiting = [each for each in typed if merged_before.isdisjoint((each.id, each.note))]
        adding = next(batches(waiting, lambda each: 2 * size(each.text) + _RECORD_BYTES, BATCH_BYTES))
        vacated = [line.place for line in removed]
        places |= _between(ids, places, vacated, index.lines.last_place())

        added = list(_as_lines(adding, places, removed, secret_ids(index) if removed else ()))
        dropped = tuple(line.id for line in removed) if adding == waiting else ()
        notes = tuple(typed_note(n.note, wording(n.text), self.now) for n in adding if not is_heading(n.text))
        edit = op.EditSummary((*moved, *added), dropped)
        if not edit.lines and not edit.drop:
            return []
        operations: list[op.Operation] = [op.AddMessages(notes), edit] if notes else [edit]
        if dropped and (old_wordings := _notes_of(index, self._changed_among(removed, stored))):
            operations.append(op.Replace(old_wordings))
        return operations

    def _changed_among(self, removed: Sequence[Line], stored: Mapping[str, Line]) -> list[Line]:
        """Return the removed lines that were changed, not deleted: a new one is like it, or in its place."""
        kept = sorted(stored[each].place for each in self.wanted if isinstance(each, str) and each in stored)
        gap, gaps_typed_in, typed_words = 0, set(), []
        for each in self.wanted:
            if isinstance(each, Typed):
                gaps_typed_in.add(gap)
                typed_words.append(subject_words(each.text))
            elif each in stored:
                gap += 1

        def is_changed(line: Line) -> bool:
            if bisect(kept, line.place) in gaps_typed_in:
                return True
            words = subject_words(line.text)
            return any(are_alike(words, others) for others in typed_words)

        return [line for line in removed if line.author == "person" and is_changed(line)]

    def _places_of(self, kept: Sequence[Line]) -> dict[str, float]:
        """Return the places of the kept lines. To change their order, they trade places."""
        places = [line.place for line in kept]
        return dict(
            zip((line.id for line in kept), sorted(places) if self.sets_order else places, strict=True)
        )


def _notes_of(index: Index, lines: Sequence[Line]) -> tuple[str, ...]:
    """Return the ids of the visible messages that keep what was typed as these lines, and state no fact."""
    sources = index.messages.heads(source for line in lines for source in line.sources)
    notes = index.visible(source.id for source in sources if source.origin == "note")
    return tuple(
        sorted(notes.difference(id for fact in index.facts.drawn_from(notes) for id in fact.sources))
    )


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
            sources.append(each.note)
        secret = True if any(line.id in secrets for line, _ in related) else each.secret
        line = Line(each.id, masked(each.text), places[each.id], "person", tuple(sources))
        yield replace(line, secret=secret, unseen=not each.in_gist)
