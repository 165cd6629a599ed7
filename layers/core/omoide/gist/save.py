"""One save of one file, and the lines that it was made from."""

from collections import Counter
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from omoide.gist.changes import Changes, is_typed, types_again, with_ids
from omoide.gist.files import FileLine
from omoide.gist.reading import File
from omoide.index.store import Index
from omoide.journal.entries import Memory
from omoide.notes.rows import is_reordered, marks_in, sets_the_order


@dataclass(frozen=True)
class Save:
    memory: Memory
    file: File
    previous: File  # in the revision before
    revision: str
    now: datetime
    before_previous: File | None = None  # in the revision before that, if it has been read
    is_alone: bool = True  # the persona's other file is as it was
    born: int | None = None  # the last entry when our gist was made; None for a file from elsewhere

    @property
    def seed(self) -> str:
        """What all saves of the same written file have in common."""
        return self.file.header.write if self.file.header else self.revision

    @property
    def written_marks(self) -> list[str]:
        """The marks of the summary's lines as omoide wrote them."""
        return marks_in(self.file.header.marks) if self.file.header and self.file.kind == "summary" else []

    def predates(self, entry: int) -> bool:
        """Say whether its author may not have known of that entry."""
        return entry > (self.file.header.entry if self.file.header else 0)


class _Work(NamedTuple):
    """What has been done to a written file."""

    typed: list[FileLine]
    removed: set[str]  # marks

    @property
    def is_empty(self) -> bool:
        return not self.typed and not self.removed

    def beyond(self, done: "_Work") -> "_Work":
        typed_already = {line.mark for line in done.typed}
        return _Work(
            [line for line in self.typed if line.mark not in typed_already], self.removed - done.removed
        )


class Comparison:
    """A save beside its base, for one state of the index."""

    def __init__(self, save: Save, index: Index) -> None:
        self._save, self._index = save, index
        self.written = self._as_written()
        self._marks = {*save.written_marks, *(line.mark for line in self.written)}
        self._previous = save.previous.lines(self._marks)
        self._saved = save.file.lines(self._marks)
        if save.born is None:
            self._saved = [replace(line, id="", instruction=False) for line in self._saved]
        self.gone_marks = Counter(save.written_marks) - Counter(line.mark for line in self.written)

    @cached_property
    def changes(self) -> Changes:
        if not self._save.file.header:  # a script's file only adds
            seen = with_ids(self._previous, self.written)
            seen_ids = {line.id for line in seen}
            base = [*seen, *(line for line in self.written if line.id not in seen_ids)]
            return replace(Changes.between(base, self._saved), removed=[])
        if self.is_continued:
            base = with_ids(self._previous, self.current_lines)
            return Changes.between(base, self._saved).with_typos_fixed()
        return Changes.between(self.written, self._saved)

    @property
    def sets_the_order(self) -> bool:
        base = [line.mark for line in self._previous] if self.is_continued else self._save.written_marks
        kept = [line.mark for old, line in self.changes.lines if not is_typed(old, line)]
        now = self.current_lines if self.is_continued else self.written
        return sets_the_order(base, kept, [line.mark for line in now])

    @cached_property
    def is_continued(self) -> bool:
        """Whether it was made from the revision before, and not in another tab that began where that did.

        GitHub does not say. In doubt it was not, since then nothing that was typed is taken back.
        """
        if not self._save.file.header or self._save.file.header != self._save.previous.header:
            return False
        own, earlier = self._since_written(self._saved), self._since_written(self._previous)
        if earlier.is_empty:
            return True
        done = self._done_before_previous()
        if not earlier.beyond(done).is_empty:
            own, earlier = own.beyond(done), earlier.beyond(done)
        if own.is_empty:  # it takes all back, unless its tab did something else
            order, earlier_order = ([line.mark for line in lines] for lines in (self._saved, self._previous))
            return self._save.is_alone and not is_reordered(earlier_order, order)
        if earlier.typed:
            return types_again(own.typed, earlier.typed)
        return not own.removed.isdisjoint(earlier.removed)

    def _done_before_previous(self) -> _Work:
        """Return the work that both tabs may have begun from, which tells nothing."""
        first = self._save.before_previous
        if first and first.header == self._save.file.header:
            return self._since_written(first.lines(self._marks))
        return _Work([], set())

    def _since_written(self, lines: list[FileLine]) -> _Work:
        changes = Changes.between(self.written, [line for line in lines if not self.gone_marks[line.mark]])
        gone_and_removed = self.gone_marks.keys() - {line.mark for line in lines}
        return _Work(changes.typed, gone_and_removed | {line.mark for line in changes.removed})

    @cached_property
    def current_lines(self) -> list[FileLine]:
        if self._save.file.kind == "facts":
            return list(map(FileLine.of, self._index.facts.current()))
        return list(map(FileLine.of, self._index.lines.visible()))

    def _as_written(self) -> list[FileLine]:
        """Return the written file's lines that are still stored; with no header to tell, the current ones."""
        index, header = self._index, self._save.file.header
        if not header:
            return self.current_lines
        listed = index.listings.at(header.entry)
        if self._save.file.kind == "facts":
            versions = (index.facts.version_at(fact.id, header.entry) for fact in index.facts.many(listed))
            return [FileLine.of(fact) for fact in versions if fact]
        # Format 1 made every line anew each time, so there only its mark tells that a line was written.
        marks = set(self._save.written_marks)
        lines = ((line, FileLine.of(line)) for line in index.lines.everything())
        return [
            shown for line, shown in lines if line.id in listed or (line.untraced and shown.mark in marks)
        ]
