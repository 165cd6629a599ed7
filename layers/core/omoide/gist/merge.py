"""Taking a person's edit of the Gist into the journal. Merging the same revision twice changes nothing.

A typed line becomes a message whose id comes from the line and the file that it was typed into. So a
line that was merged and then hidden or erased is known when an old copy of that file shows it again.
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from omoide.forgetting.hiding import hide_id, hiding
from omoide.forgetting.selection import Selection, with_dependants
from omoide.gist.files import File, fact_lines, line_mark
from omoide.index.store import Index
from omoide.journal import operations as op
from omoide.journal.entries import Memory
from omoide.journal.messages import message_id
from omoide.memory.commits import Decision, commit
from omoide.memory.services import Services
from omoide.notes.edit import note, stating, typing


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
        written = self.file.header.base if self.file.header else []
        typed = [line for line in self._allowed(list(self.file.lines)) if line_mark(line) not in written]
        self._commit(lambda index: typing(index, typed, self.now, replacing=False), services)

    def merge_facts(self, services: Services) -> None:
        self._commit(self._removals, services)
        self._commit(self._additions, services)

    def _allowed(self, lines: list[str]) -> list[str]:
        stops = self.barrier() if self.barrier else None
        return [line for line in lines if not (stops and stops(line))]

    def _commit(self, decide: Decision, services: Services) -> None:
        """Once a whole memory is erased, so is all that an older gist holds of it."""
        commit(self.memory, lambda index: [] if index.last.wipe > self.born else decide(index), services)

    def _removals(self, index: Index) -> list[op.Operation]:
        written = index.listings.at(self.file.header.entry) if self.file.header else set()
        gone = Selection.of(index, written - {line.id for line in fact_lines(self.file)}).facts
        return hiding(index, with_dependants(index, Selection(facts=gone)), hide_id())

    def _additions(self, index: Index) -> list[op.Operation]:
        operations: list[op.Operation] = []
        for line in dict.fromkeys(fact_lines(self.file)):
            source = note(message_id(self.memory.key, self.origin, line.text), line.text, self.now)
            if not index.knows(source.id) and not index.forgotten([line.id]) and self._allowed([line.text]):
                operations += stating(source, index.facts.get(line.id), standing=line.standing)[1]
        return operations
