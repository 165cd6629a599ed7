"""One save of one file, and the lines that it was made from."""

from collections import Counter
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

from omoide.gist.changes import Changes, is_typed, with_ids
from omoide.gist.files import FileLine
from omoide.gist.reading import File
from omoide.index.store import Index
from omoide.journal.entries import Memory
from omoide.notes.rows import marks_in, sets_the_order


@dataclass(frozen=True)
class Save:
    memory: Memory
    file: File
    previous: File  # in the revision before
    revision: str
    now: datetime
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


class Comparison:
    """A save beside its base, for one state of the index."""

    def __init__(self, save: Save, index: Index) -> None:
        self._save, self._index = save, index
        self.written = self._as_written()
        marks = {*save.written_marks, *(line.mark for line in self.written)}
        self._previous = save.previous.lines(marks)
        self._saved = save.file.lines(marks)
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
        """Whether it was made from the revision before, and not in another tab from the same written file."""
        if not self._save.file.header or self._save.file.header != self._save.previous.header:
            return False
        own, removed = self._since_written(self._saved)
        earlier, removed_earlier = self._since_written(self._previous)
        if not earlier.typed and not removed_earlier:
            return True
        if not own.typed and not removed:  # it takes all back, unless its tab edited only the other file
            return self._save.is_alone
        return own.types_again(earlier) or not removed.isdisjoint(removed_earlier)

    def _since_written(self, lines: list[FileLine]) -> tuple[Changes, set[str]]:
        """Return the changes to the written file, and the marks of the lines that they remove."""
        changes = Changes.between(self.written, [line for line in lines if not self.gone_marks[line.mark]])
        gone_and_removed = self.gone_marks.keys() - {line.mark for line in lines}
        return changes, gone_and_removed | {line.mark for line in changes.removed}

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
