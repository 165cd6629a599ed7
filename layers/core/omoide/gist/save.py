"""One save of one file, and the lines that it was made from."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

from omoide.gist.changes import Changes, is_typed, with_ids
from omoide.gist.files import FileLine
from omoide.gist.parsing import File
from omoide.index.store import Index
from omoide.journal.entries import Memory
from omoide.notes.rows import marks_in, sets_the_order
from omoide.notes.secrecy import withheld


@dataclass(frozen=True)
class Save:
    memory: Memory
    file: File
    previous: File  # in the revision before
    revision: str
    now: datetime
    versions: Sequence[File] = ()  # with the same header, as far as known: the written file, and each save
    bases: Sequence[File] = ()  # those that it is likeliest to have been made from
    born: int | None = None  # the last entry when our gist was made; None for a file from elsewhere
    is_in_our_gist: bool = True  # not if it is copied from another

    @property
    def seed(self) -> str:
        """What all saves of the same written file have in common."""
        return self.file.header.write if self.file.header else self.revision

    @property
    def base(self) -> File | None:
        """The version that it is compared with, unless that is a written file which is out of date."""
        if not self.bases or (self.bases[-1] is self.versions[0] and self.bases[-1] != self.previous):
            return None
        return self.bases[-1]

    @cached_property
    def written_lines(self) -> list[FileLine]:
        """The lines as omoide wrote them, if those are still known."""
        return self.versions[0].lines() if self.versions else []

    @cached_property
    def typed_earlier(self) -> set[str]:
        """The marks of the lines that earlier saves of the same written file have typed."""
        written = {line.mark for line in self.written_lines}
        return {line.mark for version in self.versions[1:] for line in version.lines(written)} - written

    @property
    def written_marks(self) -> list[str]:
        """The marks of the summary's lines as omoide wrote them."""
        return marks_in(self.file.header.marks) if self.file.header and self.file.kind == "summary" else []

    @cached_property
    def ids_in_the_open(self) -> set[str]:
        """The ids of the notes that its author could read, though they may have become secret since."""
        return {line.id for line in self.written_lines if not line.is_placeholder}

    def predates(self, entry: int) -> bool:
        """Say whether its author may not have known of that entry."""
        return entry > (self.file.header.entry if self.file.header else 0)


class Comparison:
    """A save beside its base, for one state of the index."""

    def __init__(self, save: Save, index: Index) -> None:
        self._save, self._index = save, index
        self.written = self._as_written()
        self.is_continued = save.base is not None
        marks = {*save.written_marks, *(line.mark for line in self.written)}
        self._before = (save.base or save.previous).lines(marks)
        self._other_bases = [base.lines(marks) for base in save.bases[:-1]]
        self._saved = save.file.lines(marks)
        if save.born is None:
            self._saved = [replace(line, id="") for line in self._saved]
        self.gone_marks = Counter(save.written_marks) - Counter(line.mark for line in self.written)

    @cached_property
    def changes(self) -> Changes:
        if not self._save.file.header:  # a script's file only adds
            seen = with_ids(self._before, self.written)
            seen_ids = {line.id for line in seen}
            base = [*seen, *(line for line in self.written if line.id not in seen_ids)]
            return replace(Changes.between(base, self._saved), removed=[])
        if self.is_continued:
            changes = Changes.between(self._before, self._saved, self._notes_of_lines).with_typos_fixed()
            in_doubt = {line.mark for line in self._before if not self._is_in_every_base(line)}
            return replace(changes, removed=[line for line in changes.removed if line.mark not in in_doubt])
        return Changes.between(self.written, self._saved)

    @property
    def _notes_of_lines(self) -> list[FileLine]:
        """The notes that the base's lines may have become: not a namesake of one that is still its own."""
        current_ids = {line.id for line in self.current_lines}
        still_there = [line for line in self.written if line.id in current_ids]
        ids, marks = {line.id for line in still_there}, {line.mark for line in still_there}
        return [line for line in self.current_lines if line.id in ids or line.mark not in marks]

    def _is_in_every_base(self, line: FileLine) -> bool:
        """If it is not, the person may never have seen it, and so it is not theirs to have deleted."""
        return all(
            any(other.mark == line.mark or (line.id and other.id == line.id) for other in base)
            for base in self._other_bases
        )

    @cached_property
    def placeholders(self) -> set[str]:
        """The ids of the notes that show as placeholders now, or did in the written file."""
        return withheld(self._index) | {line.id for line in self._save.written_lines if line.is_placeholder}

    def was_placeholder(self, id: str) -> bool:
        """Say whether the save's author could not read that note."""
        return id in self.placeholders and id not in self._save.ids_in_the_open

    @property
    def lacked(self) -> set[str]:
        """The ids of the notes that an earlier save typed, and that stay though this one lacks them."""
        marks = self._save.typed_earlier.difference(line.mark for line in self._saved)
        return {line.id for line in self.current_lines if line.mark in marks} if marks else set()

    @property
    def sets_the_order(self) -> bool:
        base = [line.mark for line in self._before] if self.is_continued else self._save.written_marks
        kept = [line.mark for old, line in self.changes.lines if not is_typed(old, line)]
        now = self.current_lines if self.is_continued else self.written
        return sets_the_order(base, kept, [line.mark for line in now])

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
