"""What a save changed in a file, and which earlier version it was made from. GitHub says neither."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice, product
from typing import NamedTuple, Self

from omoide.gist.file_format import File, FileLine, fingerprints_of
from omoide.notes.likeness import Row, is_reordered, pair

_WORD = re.compile(r"\w+")
_SHORTEST_TYPO = 4  # letters; shorter words differ by one too easily
_MOST_COMPARED = 50  # lines on each side, when looking for a fixed typo


@dataclass(frozen=True)
class Changes:
    # Each saved line, after what it was before, if anything.
    lines: Sequence[tuple[FileLine | None, FileLine]]
    removed: Sequence[FileLine]

    @classmethod
    def between(
        cls, base: Sequence[FileLine], saved: Sequence[FileLine], notes: Sequence[FileLine] = ()
    ) -> Self:
        """A line of the base that has become one of the `notes` is given that one's id."""
        pairs = pair(_rows(base), _rows(saved))
        base, kept = with_ids(base, notes), set(pairs.values())
        return cls(
            [(base[pairs[n]] if n in pairs else None, line) for n, line in enumerate(saved)],
            [line for n, line in enumerate(base) if n not in kept],
        )

    def with_typos_fixed(self) -> Self:
        """Return the changes with a line that was typed again, to fix it, as reworded rather than removed."""
        removed, lines = list(self.removed), list(self.lines)
        added = [(position, line) for position, (old, line) in enumerate(lines) if old is None]
        for position, line in added[:_MOST_COMPARED]:
            if fixed := [old for old in removed[:_MOST_COMPARED] if is_fixed_by(old.text, line.text)]:
                removed.remove(fixed[0])
                lines[position] = (fixed[0], line)
        return replace(self, lines=lines, removed=removed)


def is_typed(old: FileLine | None, line: FileLine) -> bool:
    """Say whether the line is new or reworded."""
    return not line.is_placeholder and (old is None or old.fingerprint != line.fingerprint)


def with_ids(lines: Sequence[FileLine], notes: Sequence[FileLine]) -> list[FileLine]:
    """Return the lines, each with the id of the note that it has become."""
    pairs = pair(_rows(notes), _rows(lines))
    return [replace(line, id=notes[pairs[n]].id) if n in pairs else line for n, line in enumerate(lines)]


def _rows(lines: Sequence[FileLine]) -> list[Row]:
    return [Row(line.fingerprint, line.id) for line in lines]


def is_fixed_by(old: str, new: str) -> bool:
    """Say whether the new text has each word of the old one, as it was or with one slip mended."""
    words, new_words = set(_WORD.findall(old.casefold())), set(_WORD.findall(new.casefold()))
    changed = words - new_words
    return bool(words) and all(any(_is_slip_of(word, other) for other in new_words) for word in changed)


def _is_slip_of(word: str, other: str) -> bool:
    both = word + other
    if not (both.isascii() and both.isalpha()) or len(word) < _SHORTEST_TYPO:
        return False
    letters, others = Counter(word), Counter(other)
    return (letters - others).total() + (others - letters).total() <= 1


class Versions:
    """The versions of one written file: what omoide wrote, and each save of that since, oldest first."""

    def __init__(self, files: Sequence[File] = ()) -> None:
        self.files = files
        self.written_lines = files[0].lines() if files else []
        self.written = set(fingerprints_of(self.written_lines))
        # By fingerprint, the lines that the saves have typed, in the order that they first were.
        self.typed = {
            line.fingerprint: line
            for file in files[1:]
            for line in file.lines(self.written)
            if line.fingerprint not in self.written
        }
        self._typed_as = {fingerprint: number for number, fingerprint in enumerate(self.typed)}

    def is_older(self, line: FileLine, old: FileLine | None) -> bool:
        """Say whether the line was there before the one that it takes the place of."""
        if line.fingerprint in self.written:
            return True
        if not old or line.fingerprint not in self.typed or old.fingerprint not in self.typed:
            return False
        return self._typed_as[line.fingerprint] < self._typed_as[old.fingerprint]

    def typed_before(self, lines: Sequence[FileLine]) -> set[str]:
        """Return the fingerprints of those lines that a save has typed, or that fix a typo in such a one."""
        pairs = product(islice(self.typed.values(), _MOST_COMPARED), lines[:_MOST_COMPARED])
        fixes = {new.fingerprint for old, new in pairs if is_fixed_by(old.text, new.text)}
        return fixes | (self.typed.keys() & fingerprints_of(lines))


class _Effort(NamedTuple):
    """What it takes to make the save from one version. Each field counts for more than the next."""

    retyped: int  # lines that the person had typed in another version
    edits: int
    overwrites: bool  # it types one thing in place of another that they had typed


_NONE = _Effort(0, 0, overwrites=False)
_ONE_EDIT = _Effort(0, 1, overwrites=False)


class Origins:
    """Finds the versions that a saved file is likeliest to have been made from."""

    def __init__(self, saved: File, versions: Versions, previous: File) -> None:
        """`previous` is the file in the revision before."""
        self._previous, self._is_unchanged = previous, saved == previous
        lines = saved.lines(versions.written)
        latest_of_each = {tuple(file.lines(versions.written)): file for file in versions.files}
        efforts = {file: _effort(base, lines, versions) for base, file in latest_of_each.items()}
        self._repeated = [file for file, effort in efforts.items() if effort == _NONE]
        # With no version to go by, as in a script's file, it may be one edit away from what a tab showed.
        self._least = min(set(efforts.values()) - {_NONE}, default=None) if efforts else _ONE_EDIT
        self._closest = [file for file, effort in efforts.items() if effort == self._least]

    def likeliest(self, other_files: Iterable["Origins"], *, has_other_edit: bool) -> list[File]:
        """Return the versions that take the least effort to turn into the saved file, oldest first.

        A file that repeats a version was sent along by an old tab. It takes back the last save only if
        nothing else explains why the person saved: no other version, and no edit of another file.
        """
        if not self._repeated:
            return self._closest
        is_taken_back = self._closest == [self._previous] and not has_other_edit
        if is_taken_back and not any(other._explains_the_save_as_well_as(self) for other in other_files):
            return self._closest
        return self._repeated

    def _explains_the_save_as_well_as(self, other: "Origins") -> bool:
        is_surely_edited = not self._repeated and not self._is_unchanged
        if is_surely_edited:
            return True
        return self._least is not None and other._least is not None and self._least <= other._least


def _effort(base: Sequence[FileLine], saved: Sequence[FileLine], versions: Versions) -> _Effort:
    changes = Changes.between(base, saved).with_typos_fixed()
    edited = [(old, line) for old, line in changes.lines if is_typed(old, line)]
    rewritten = [(old, line) for old, line in edited if not (old and is_fixed_by(old.text, line.text))]
    new = [line for _, line in rewritten if line.fingerprint not in versions.written]
    extended = [line for old, line in edited if old and len(line.text.split()) > len(old.text.split())]
    retyped = versions.typed_before(new) | (versions.typed.keys() & fingerprints_of(extended))

    edits = _count_edits(changes, versions)
    if not edits and is_reordered(fingerprints_of(base), fingerprints_of(saved)):
        edits = 1

    gone = [*changes.removed, *(old for old, _ in rewritten if old)]
    drops_a_typed_line = not versions.written.issuperset(fingerprints_of(gone))
    return _Effort(len(retyped), edits, overwrites=bool(new) and drops_a_typed_line)


def _count_edits(changes: Changes, versions: Versions) -> int:
    """Count the lines removed, typed or retagged. Putting one back counts twice, since it takes a copy."""
    count = len(changes.removed)
    for old, line in changes.lines:
        if is_typed(old, line):
            is_put_back = (line.id and not old) or versions.is_older(line, old)
            count += 2 if is_put_back else 1
        elif old and old.fingerprint == line.fingerprint and old.tag != line.tag:
            count += 1
    return count
