"""Taking one save of either file into the journal. Merging the same save twice changes nothing."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, time
from functools import cache
from zoneinfo import ZoneInfo

from omoide.agenda.schedule import read_dates
from omoide.base.errors import InvalidInputError
from omoide.base.fields import Fields
from omoide.base.text import chunks, digest, size
from omoide.forgetting.hiding import hiding, restore
from omoide.forgetting.naming import Target
from omoide.forgetting.selection import select
from omoide.gist.erased_texts import ErasedTexts
from omoide.gist.file_format import PLACEHOLDER, FileLine, line_fingerprint
from omoide.gist.save import Comparison, Save
from omoide.gist.triage import Kept, Outcome, SetAside, Triage, Written
from omoide.index.store import Index
from omoide.journal import operations as op
from omoide.journal.facts import NO_DATES, Dates
from omoide.memory.commits import commit, current, publish
from omoide.memory.opening import IndexCache
from omoide.memory.services import Services
from omoide.notes.edit_summary import LineChanges, Typed
from omoide.notes.fact_changes import FactChanges, Marks, date_marks, typed_message

_HIDES_AT_ONCE = 200
_RECORD_BYTES = 500  # what a fact and its note weigh without their text
_ENTRY_BYTES = 100_000  # of text, which is stored twice
_LONG_FILES = 200_000  # characters in a save and the revision before it: about a thousand facts
Step = Callable[[Index, Comparison], Sequence[op.Operation]]


class Merge:
    def __init__(self, save: Save, services: Services) -> None:
        if len(save.file.text) + len(save.previous.text) > _LONG_FILES:
            # Comparing takes seconds, and holds the index. With one of its own, no ask waits for that.
            services = replace(services, indexes=IndexCache())
        self.save, self.services = save, services
        self._comparison: Comparison | None = None

    def run(self) -> list[int]:
        """Return the numbers of the entries that store what was typed."""
        self._restore_what_was_put_back()
        self._commit_all(self._hiding_what_was_removed)
        numbers = self._commit_all(self._storing_what_was_typed)
        with current(self.save.memory, self.services) as index:
            if index.facts.reminders(self.save.now):
                publish("ReminderDue", self.save.memory, 0, self.services)
        return numbers

    def still_in_doubt(self, asked_about: Collection[str]) -> list[str]:
        """Return the notes to ask about after this save. Its author has answered for those that it showed."""
        answered = {line.id for line in self.save.versions.written_lines if line.lacked}
        if not self.save.versions.typed:
            return sorted(set(asked_about) - answered)
        with current(self.save.memory, self.services) as index:
            return sorted((set(asked_about) - answered) | self._compared(index).lacked)

    def _compared(self, index: Index) -> Comparison:
        if not (self._comparison and self._comparison.is_for(index)):
            self._comparison = Comparison(self.save, index)
        return self._comparison

    def _commit_all(self, step: Step) -> list[int]:
        """Commit a step's operations, an entry at a time, until it has no more. Return their numbers."""

        def decide(index: Index) -> Sequence[op.Operation]:
            # Once a whole memory is erased, so is all that an older gist holds of it.
            is_wiped = self.save.born is not None and index.last.wipe > self.save.born
            return [] if is_wiped else step(index, self._compared(index))

        numbers = []
        while entry := commit(self.save.memory, decide, self.services):
            numbers.append(entry.number)
        return numbers

    @property
    def _hide_id(self) -> str:
        """All that is deleted from one written file is one hide."""
        return "h" + digest(self.save.memory.key, self.save.seed)

    def _restore_what_was_put_back(self) -> None:
        """Restore the notes that the save before this one took out, as when a line is moved in two saves."""
        with current(self.save.memory, self.services) as index:
            if not (hide := index.hides.act(self._hide_id)):
                return
            comparison = self._compared(index)
            if not comparison.has_base:
                return
            added = [line for old, line in comparison.changes.lines if not old]
            fingerprints = {line.fingerprint for line in added}
            facts = [
                fact.id for fact in index.facts.many(hide.ids) if line_fingerprint(fact.text) in fingerprints
            ]
            # A readable summary line was hidden only along with a fact, so it does not come back alone.
            tagged = {line.id for line in added if line.is_placeholder or self.save.file.kind == "facts"}
            ids = (*facts, *tagged.intersection(hide.ids))
        if ids:
            restore(self.save.memory, Target(ids=ids), self.services)

    def _hiding_what_was_removed(self, index: Index, comparison: Comparison) -> list[op.Operation]:
        """Hide each removed fact with all that goes with it; and a secret line, which was removed unseen."""
        removed = _removed(self.save, index, comparison)
        if facts := sorted(fact.id for fact in index.facts.as_stored(removed))[:_HIDES_AT_ONCE]:
            return hiding(index, select(index, Target(ids=tuple(facts))), self._hide_id)
        unread = sorted(removed & comparison.placeholders) if removed else []
        return [op.Hide(self._hide_id, tuple(unread))] if unread else []

    def _storing_what_was_typed(self, index: Index, comparison: Comparison) -> list[op.Operation]:
        erased_texts = cache(lambda: ErasedTexts(self.save.memory, self.save.born or 0, self.services))

        def is_erased(text: str) -> bool:
            born = self.save.born
            return born is not None and index.last.erase > born and erased_texts().are_in(text)

        outcomes = list(Triage(self.save, index, comparison, is_erased).outcomes())
        if operations := self._setting_aside(index, outcomes):
            return operations
        if self.save.file.kind == "facts":
            return self._changing_facts(index, outcomes)
        return self._marking_lines(index, outcomes) or self._changing_lines(index, outcomes, comparison)

    def _setting_aside(self, index: Index, outcomes: Sequence[Outcome]) -> list[op.Operation]:
        for each in outcomes:
            if isinstance(each, SetAside) and not index.knows(each.message):
                message = typed_message(each.message, each.line.text, self.save.now)
                hides = index.hides.acts_hiding([each.hidden_with])
                return [op.AddMessages((message,)), *(op.Hide(hide.id, (message.id,)) for hide in hides)]
        return []

    def _changing_facts(self, index: Index, outcomes: Sequence[Outcome]) -> list[op.Operation]:
        kept = {each.old.id: each for each in outcomes if isinstance(each, Kept)}
        retagged = [each for each in kept.values() if self._is_retagged(each.old, each.line)]
        written = [each for each in outcomes if isinstance(each, Written) and not index.knows(each.message)]
        changed: list[Kept | Written] = [*retagged, *written]
        for part in chunks(changed, lambda each: size(each.line.text) + _RECORD_BYTES, _ENTRY_BYTES):
            changes = FactChanges(index, in_gist=self.save.is_in_our_gist)
            for each in part:
                self._change_fact(index, changes, each)
            if operations := changes.operations():
                return operations
        return []

    def _change_fact(self, index: Index, changes: FactChanges, outcome: Kept | Written) -> None:
        old, line, now = outcome.old, outcome.line, self.save.now
        current_old = old if old and index.facts.current_among([old.id]) else None
        if isinstance(outcome, Kept):
            if current_old:
                changes.mark(current_old.id, self._fact_marks(index, current_old, line))
        elif current_old:
            message = typed_message(outcome.message, line.text, now)
            changes.reword(current_old.id, message, self._fact_marks(index, current_old, line))
        else:
            is_from_elsewhere = self.save.born is None
            day = line.day if is_from_elsewhere else None
            at = min(now, datetime.combine(day, time(), now.tzinfo)) if day else now
            marks = _differing_marks(FileLine(""), line) | _date_marks(FileLine(""), line, NO_DATES, now)
            changes.state(typed_message(outcome.message, line.text, at), marks, review=is_from_elsewhere)

    def _marks(self, old: FileLine, line: FileLine) -> Marks:
        """Return the marks that were changed in a line's tag."""
        return _differing_marks(old, line) if self._has_tag(line) else Marks()

    def _has_tag(self, line: FileLine) -> bool:
        """Without the header, or the tag, there is no telling what was changed."""
        return bool(self.save.file.header) and line != FileLine(line.text)

    def _is_retagged(self, old: FileLine, line: FileLine) -> bool:
        return self._has_tag(line) and bool(_differing_marks(old, line) or _differing_dates(old, line))

    def _fact_marks(self, index: Index, old: FileLine, line: FileLine) -> Marks:
        if not self._has_tag(line):
            return Marks()
        [fact] = index.facts.many([old.id])
        return _differing_marks(old, line) | _date_marks(old, line, fact.dates, self.save.now)

    def _marking_lines(self, index: Index, outcomes: Sequence[Outcome]) -> list[op.Operation]:
        ids = (n.old.id for n in outcomes if isinstance(n, Kept) and "secret" in self._marks(n.old, n.line))
        lines = tuple(replace(line, secret=True) for line in index.lines.many(ids) if not line.secret)
        return [op.EditSummary(lines)] if lines else []

    def _changing_lines(
        self, index: Index, outcomes: Sequence[Outcome], comparison: Comparison
    ) -> list[op.Operation]:
        wanted: list[str | Typed] = []
        removed = _removed(self.save, index, comparison)
        for each in outcomes:
            if isinstance(each, Kept):
                wanted.append(each.old.id)
            elif isinstance(each, Written):
                wanted.append(
                    Typed(each.line.text, each.message, each.line.secret or None, self.save.is_in_our_gist)
                )
                if each.old:
                    removed.add(each.old.id)
        if not self.save.file.header:  # a script's lines go at the end
            wanted = [each for each in wanted if isinstance(each, Typed)]
        changes = LineChanges(list(dict.fromkeys(wanted)), removed, comparison.sets_the_order, self.save.now)
        return changes.operations(index)


def _removed(save: Save, index: Index, comparison: Comparison) -> set[str]:
    """Return the ids of the notes that were taken out of the file, unless they have been restored since."""
    ids = index.visible(line.id for line in comparison.changes.removed)
    if ids and save.file.header and not comparison.has_base:
        ids.difference_update(index.listings.since(save.file.header.entry))
    if any(line.is_placeholder for old, line in comparison.changes.lines if not old):
        ids -= comparison.placeholders  # a placeholder has lost its tag, and could be any of them
    return ids


def _differing_dates(old: FileLine, line: FileLine) -> dict[str, str]:
    def as_fields(each: FileLine) -> dict[str, str]:
        dates = {"on": each.on, "until": each.until, "repeat": each.repeat}
        return {name: str(value or "none") for name, value in dates.items()} | {"notify": str(each.notify)}

    return dict(as_fields(line).items() - as_fields(old).items())


def _date_marks(old: FileLine, line: FileLine, dates: Dates, now: datetime) -> Marks:
    """Return the changes to a fact's dates, by the clock that it has. If they cannot be read, none."""
    zone = ZoneInfo(dates.zone) if dates.zone else now.tzinfo
    with suppress(InvalidInputError):
        return date_marks(read_dates(Fields(_differing_dates(old, line)), zone, dates), dates)
    return Marks()


def _differing_marks(old: FileLine, line: FileLine) -> Marks:
    """Return the marks that differ. The Gist can make a note secret, but cannot bring one into the open."""
    marks = Marks()
    if line.standing != old.standing:
        marks["standing"] = line.standing
    if line.instruction != old.instruction:
        marks["instruction"] = line.instruction
    if line.secret and PLACEHOLDER not in line.text:
        marks["secret"] = True
    return marks
