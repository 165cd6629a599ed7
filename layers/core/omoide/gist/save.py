"""One save of one file, and the lines that it was made from."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property

from omoide.gist.changes import Changes, Versions, is_typed, with_ids
from omoide.gist.file_format import File, FileLine, fingerprints_of
from omoide.index.store import Index
from omoide.journal.entries import Memory
from omoide.notes.likeness import fingerprints_in, sets_the_order
from omoide.notes.secrecy import withheld


@dataclass(frozen=True)
class Save:
    memory: Memory
    file: File
    previous: File  # in the revision before
    revision: str
    now: datetime
    versions: Versions = field(default_factory=Versions)  # with the same header, as far as they are known
    bases: Sequence[File] = ()  # those that it is likeliest to have been made from
    born: int | None = None  # the last entry when our gist was made; None for a file that we did not write
    is_in_our_gist: bool = True  # not if it is copied from another

    @property
    def seed(self) -> str:
        """What all saves of the same written file have in common."""
        return self.file.header.write if self.file.header else self.revision

    @property
    def base(self) -> File | None:
        """The version that it is compared with, unless that is a written file which is out of date."""
        if not self.bases:
            return None
        base = self.bases[-1]
        is_out_of_date = base is self.versions.files[0] and base != self.previous
        return None if is_out_of_date else base

    @property
    def header_fingerprints(self) -> list[str]:
        """The fingerprints of the summary's lines as omoide wrote them."""
        if not self.file.header or self.file.kind == "facts":
            return []
        return fingerprints_in(self.file.header.fingerprints)

    def predates(self, entry: int) -> bool:
        """Say whether its author may not have known of that entry."""
        return entry > (self.file.header.entry if self.file.header else 0)


class Comparison:
    """A save beside its base, for one state of the index."""

    def __init__(self, save: Save, index: Index) -> None:
        self._save, self._index, self._number = save, index, index.number
        self.has_base = save.base is not None  # if not, it is compared with what the index says was written
        self._written = self._as_written()
        still_stored = fingerprints_of(self._written)
        known = {*save.header_fingerprints, *still_stored}
        self._before = (save.base or save.previous).lines(known)
        self._other_bases = [base.lines(known) for base in save.bases[:-1]]
        self._saved = save.file.lines(known)
        if save.born is None:
            self._saved = [replace(line, id="") for line in self._saved]
        # The fingerprints of the summary's lines that were written, and have been dropped since.
        self.dropped = Counter(save.header_fingerprints) - Counter(still_stored)

    def is_for(self, index: Index) -> bool:
        return index is self._index and index.number == self._number

    @cached_property
    def changes(self) -> Changes:
        if not self._save.file.header:  # a script's file only adds
            seen = with_ids(self._before, self._written)
            seen_ids = {line.id for line in seen}
            base = [*seen, *(line for line in self._written if line.id not in seen_ids)]
            return replace(Changes.between(base, self._saved), removed=[])
        if not self.has_base:
            return Changes.between(self._written, self._saved)
        changes = Changes.between(self._before, self._saved, self._notes_for_the_base()).with_typos_fixed()
        unseen = self._missing_from_another_base()
        return replace(changes, removed=[line for line in changes.removed if line.fingerprint not in unseen])

    def _notes_for_the_base(self) -> list[FileLine]:
        """Return the current notes that the base's lines may stand for.

        Where a written note is still current, a newer one with the same words is not among them.
        """
        current_ids = {line.id for line in self.current_lines}
        still_current = [line for line in self._written if line.id in current_ids]
        ids, taken = {line.id for line in still_current}, set(fingerprints_of(still_current))
        return [line for line in self.current_lines if line.id in ids or line.fingerprint not in taken]

    def _missing_from_another_base(self) -> set[str]:
        """Return the fingerprints of the lines that the person may never have seen, so did not delete."""
        missing = set()
        for base in self._other_bases:
            fingerprints, ids = set(fingerprints_of(base)), {line.id for line in base if line.id}
            for line in self._before:
                if line.fingerprint not in fingerprints and line.id not in ids:
                    missing.add(line.fingerprint)
        return missing

    @cached_property
    def placeholders(self) -> set[str]:
        """The ids of the notes that show as placeholders now, or did in the written file."""
        written = self._save.versions.written_lines
        return withheld(self._index) | {line.id for line in written if line.is_placeholder}

    @cached_property
    def unreadable(self) -> set[str]:
        """The ids of the notes that the save's author could not read."""
        written = self._save.versions.written_lines
        return self.placeholders - {line.id for line in written if not line.is_placeholder}

    @property
    def lacked(self) -> set[str]:
        """The ids of the notes that an earlier save typed, and that stay though this one lacks them."""
        missing = self._save.versions.typed.keys() - fingerprints_of(self._saved)
        return {line.id for line in self.current_lines if line.fingerprint in missing}

    @property
    def sets_the_order(self) -> bool:
        kept = fingerprints_of(line for old, line in self.changes.lines if not is_typed(old, line))
        if self.has_base:
            return sets_the_order(fingerprints_of(self._before), kept, fingerprints_of(self.current_lines))
        return sets_the_order(self._save.header_fingerprints, kept, fingerprints_of(self._written))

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
        # Format 1 made every line anew each time, so there only the header tells that a line was written.
        in_header = set(self._save.header_fingerprints)
        return [
            FileLine.of(line)
            for line in index.lines.everything()
            if line.id in listed or (line.untraced and FileLine.of(line).fingerprint in in_header)
        ]
