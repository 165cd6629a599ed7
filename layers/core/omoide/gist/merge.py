"""Taking a person's edit of the Gist into the journal. Merging the same revision twice changes nothing.

A typed line becomes a message whose id comes from the line and the file that it was typed into. So a
line that was merged and then hidden or erased is known when an old copy of that file shows it again.
"""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, time
from functools import cached_property, partial

from omoide.base.text import batches, size
from omoide.forgetting import selection
from omoide.gist.files import FactLine, File, fact_lines, line_mark
from omoide.index.rows import IN, json_list
from omoide.index.store import Index
from omoide.journal.entries import Change, Fact, Memory, Message, message_id
from omoide.journal.summary import fitted, identity, is_heading, lines_of, unique, wording
from omoide.memory.commits import BATCH_BYTES, commit
from omoide.memory.services import Services
from omoide.notes.edit import note, stating, typed_fact

_RECORD_BYTES = 400  # what a message and a fact weigh without their text
_HIDES_AT_ONCE = 200


@dataclass(frozen=True)
class Edit:
    memory: Memory
    file: File
    parent: File  # the file in the revision before
    origin: str  # what tells this file from any other, if it has no header
    now: datetime
    # Only for a file in a gist of ours: the last entry when that was made, and what was erased since.
    born: int = sys.maxsize
    barrier: Callable[[], Callable[[str], bool]] | None = None

    def merge_summary(self, services: Services) -> None:
        if self.file.lines or self.file.header:  # a blank file is an accident, not an empty summary
            for lines in batches(self.file.lines, lambda line: size(line) + _RECORD_BYTES, BATCH_BYTES):
                self._commit(partial(self._summary_change, lines), services)

    def merge_facts(self, services: Services) -> None:
        while self.file.header and self._commit(self._removals, services):
            pass
        if self._continued:
            self._commit(self._retractions, services)
        seen = set(fact_lines(self.parent) if self._continued or not self.file.header else ())
        fresh = [line if self.barrier else replace(line, id="") for line in self._facts if line not in seen]
        for batch in batches(fresh, lambda line: 3 * (size(line.text) + _RECORD_BYTES), BATCH_BYTES):
            self._commit(partial(self._additions, batch), services)

    def _commit(self, decide: Callable[[Index], Change], services: Services) -> bool:
        """Once a whole memory is erased, so is all that an older gist holds of it."""
        return bool(
            commit(self.memory, lambda i: None if i.last("wipe") > self.born else decide(i), services)
        )

    @property
    def _continued(self) -> bool:
        """Whether it was saved over the file that it was made from, or over an earlier edit of that."""
        return self.file.header is not None and self.file.header == self.parent.header

    @cached_property
    def _facts(self) -> list[FactLine]:
        return fact_lines(self.file)

    def _id(self, text: str) -> str:
        return message_id(self.memory.key, self.file.header.write if self.file.header else self.origin, text)

    def _withdrew_since(self, index: Index) -> bool:
        return not self.file.header or index.last("withdrawal") > self.file.header.entry

    def _new(self, index: Index, typed: dict[str, str]) -> dict[str, str]:
        """Of these lines by message id, return those that bring back nothing hidden or erased."""
        is_old = index.is_withdrawn if self._continued else index.knows
        typed = {id: line for id, line in typed.items() if not is_old(id)}
        if typed and self.barrier and index.last("erase") > self.born:
            stops = self.barrier()
            typed = {id: line for id, line in typed.items() if not stops(line)}
        if typed and not self.file.header:  # a script's own words, which may be made from ours before a hide
            is_discreet = selection.discreet(index)
            typed = {id: line for id, line in typed.items() if is_discreet(line)}
        return typed

    def _summary_change(self, batch: Sequence[str], index: Index) -> Change:
        header, theirs, ours = self.file.header, self.file.lines, lines_of(index.summary)
        before, written = [*map(line_mark, self.parent.lines)], header.base if header else []
        base = before if self._continued else written
        if header and [*map(line_mark, theirs)] == base:
            return Change()
        known = {*map(line_mark, ours), *written, *(base if header else before)}
        typed = self._new(index, {self._id(identity(n)): n for n in batch if line_mark(n) not in known})
        put_back = set() if self._withdrew_since(index) else set(written) - set(base)
        wanted = {*map(line_mark, [*ours, *typed.values()]), *put_back}
        kept, old = [line for line in theirs if line_mark(line) in wanted], set(base)
        newer = [line for line in ours if line_mark(line) not in old]
        summary = fitted(unique([*kept, *newer] if header else [*ours, *kept]))
        notes = [note(id, wording(line), self.now) for id, line in typed.items() if not is_heading(line)]
        return Change(
            messages=tuple(message for message in notes if not index.knows(message.id)),
            summary=summary if summary != index.summary else None,
        )

    def _removals(self, index: Index) -> Change:
        """Hide the facts that the file had when we wrote it and now lacks, unless since restored."""
        assert self.file.header
        sql = """select id, text from facts where not hidden and restored <= ?1
                 and id in (select id from listed where since <= ?1 and coalesce(until > ?1, true))"""
        ids, texts = {line.id for line in self._facts}, {line.text for line in self._facts}
        base = index.rows(sql, self.file.header.entry)
        gone = [id for id, text in base if id not in ids and text not in texts][:_HIDES_AT_ONCE]
        return selection.hiding(index, selection.named(index, gone)) if gone else Change()

    def _retractions(self, index: Index) -> Change:
        """End the facts that the last edit typed and this one took out; undo the corrections among them."""
        texts = {line.text for line in self._facts}
        sources = json_list(self._source(line) for line in fact_lines(self.parent) if line.text not in texts)
        facts = index.facts(f"where not ended and record ->> '$.sources[0]' {IN}", sources)
        corrected = index.facts(f"where record ->> 'replaced_by' {IN}", json_list(fact.id for fact in facts))
        revived = [replace(fact, ended=None, replaced_by="") for fact in corrected if fact.text in texts]
        return Change(facts=(*(replace(fact, ended=self.now) for fact in facts), *revived))

    def _source(self, line: FactLine) -> str:
        return self._id(f"fact {line.text}")

    def _additions(self, batch: Sequence[FactLine], index: Index) -> Change:
        ids = json_list(line.id for line in batch)
        if not self._withdrew_since(index):  # so we wrote it without these, and the person pasted them back
            pasted = index.column(f"select id from facts where hidden and id {IN}", ids)
            batch = [replace(line, id="") if line.id in pasted else line for line in batch]
        elif not self.file.header:  # it may be an old tab's, with corrections that were since corrected
            ended = set(index.column("select text from facts where ended"))
            batch = [line for line in batch if not (line.id and line.text in ended)]
        tagged = {fact.id: fact for fact in index.facts(f"where id {IN}", ids)}
        unchanged = {n.id: n for n in batch if n.id in tagged and tagged[n.id].text == n.text}
        hidden = set(
            index.column("select text from facts where hidden") if self._withdrew_since(index) else ()
        )
        lines = {
            self._source(line): line
            for line in batch
            if line != unchanged.get(line.id)
            and line.text not in hidden
            and (line.id in tagged or not index.knows(line.id))  # an erased fact takes its correction along
        }
        present = {(line.id, line.text) for line in self._facts}
        statements: list[tuple[Message, Fact, Fact | None]] = []
        for id in self._new(index, {id: line.text for id, line in lines.items()}):
            line = lines[id]
            old, day = tagged.get(line.id), None if line.id else line.day
            if old and (old.id, old.text) in present:
                old = None  # a copy of a line, made into a new one
            at = min(self.now, datetime.combine(day, time(), self.now.tzinfo)) if day else self.now
            source = note(id, line.text, at)
            statements.append(
                (source, replace(typed_fact(source), standing=line.standing, until=line.until), old)
            )
        return stating(index, statements) if statements else Change()
