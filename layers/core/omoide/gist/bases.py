"""Telling which earlier version of a file a save was made from. GitHub does not say."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from omoide.gist.changes import Changes, is_fixed_by, is_typed, typed_again
from omoide.gist.files import FileLine
from omoide.gist.parsing import File
from omoide.notes.rows import is_reordered


class _Effort(NamedTuple):
    """What it takes to make the save from one version. Each field counts for more than the next."""

    retyped: int  # lines that the person had typed in another version
    edits: int
    overwrites: bool  # it types one thing in place of another that they had typed


_NONE = _Effort(0, 0, overwrites=False)
_ONE_EDIT = _Effort(0, 1, overwrites=False)


class Origins:
    """The versions that a file may have been made from: what omoide wrote, and each save of that since."""

    def __init__(self, saved: File, versions: Sequence[File], previous: File) -> None:
        """The versions are those with the same header, oldest first. `previous` is in the revision before."""
        self._previous, self._is_unchanged = previous, saved == previous
        marks = {line.mark for line in versions[0].lines()} if versions else set()
        lines = saved.lines(marks)
        latest_of_each = {tuple(version.lines(marks)): version for version in versions}
        typed = {line.mark: line for each in latest_of_each for line in each if line.mark not in marks}
        efforts = {
            version: _effort(each, lines, marks, [*typed.values()])
            for each, version in latest_of_each.items()
        }
        self._repeated = [version for version, effort in efforts.items() if effort == _NONE]
        # With no version to go by, as in a script's file, it may be one edit away from what a tab showed.
        self._least = min(set(efforts.values()) - {_NONE}, default=None if versions else _ONE_EDIT)
        self._closest = [version for version, effort in efforts.items() if effort == self._least]

    def likeliest(self, other_files: Iterable["Origins"], *, has_other_edit: bool) -> list[File]:
        """Return the versions that take the least effort to turn into the saved file, oldest first.

        A file that repeats a version was sent along by an old tab. It takes back the last save only if
        nothing else explains why the person saved: no other version, and no edit of another file.
        """
        if not self._repeated:
            return self._closest
        is_taken_back = self._closest == [self._previous] and not has_other_edit
        if is_taken_back and not any(other._is_as_likely_edited_as(self) for other in other_files):
            return self._closest
        return self._repeated

    def _is_as_likely_edited_as(self, other: "Origins") -> bool:
        if not (self._repeated or self._is_unchanged):
            return True
        return bool(self._least and other._least and self._least <= other._least)


def _effort(
    base: Sequence[FileLine], saved: Sequence[FileLine], written: set[str], typed: Sequence[FileLine]
) -> _Effort:
    """`typed` has the lines that were typed in any version, in the order that they first were."""
    changes = Changes.between(base, saved).with_typos_fixed()
    edited = [(old, line) for old, line in changes.lines if is_typed(old, line)]
    rewritten = [(old, line) for old, line in edited if not (old and is_fixed_by(old.text, line.text))]
    new = [line for _, line in rewritten if line.mark not in written]
    # To put a line back, or its tag, or its earlier wording, one must have kept a copy.
    put_back = [line for old, line in edited if (line.id and not old) or _is_older(line, old, written, typed)]
    retagged = [line for old, line in changes.lines if old and old.mark == line.mark and old.tag != line.tag]
    extended = {line.mark for old, line in edited if old and len(line.text.split()) > len(old.text.split())}
    gone = [*changes.removed, *(old for old, _ in rewritten if old)]
    is_moved = is_reordered([line.mark for line in base], [line.mark for line in saved])
    return _Effort(
        retyped=len(typed_again(new, typed) | extended.intersection(line.mark for line in typed)),
        edits=len([*edited, *changes.removed, *put_back, *retagged]) or int(is_moved),
        overwrites=bool(new) and any(line.mark not in written for line in gone),
    )


def _is_older(line: FileLine, old: FileLine | None, written: set[str], typed: Sequence[FileLine]) -> bool:
    """Say whether the line was there before the one that it takes the place of."""
    order = [each.mark for each in typed if each.mark in (line.mark, old and old.mark)]
    return line.mark in written or bool(old and order == [line.mark, old.mark])
