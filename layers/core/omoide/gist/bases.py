"""Telling which earlier version of a file a save was made from. GitHub does not say."""

from collections.abc import Sequence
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


def base_of(saved: File, versions: Sequence[File], previous: File, *, is_alone: bool) -> File | None:
    """Return the version that takes the least effort to turn into the saved file, or the later of two.

    The versions are those with the same header, oldest first: what omoide wrote, and each save since.
    `is_alone` says that nothing else differs from the `previous` revision. None stands for the written
    file once it has been written over.
    """
    if not versions:
        return None
    marks = {line.mark for line in versions[0].lines()}
    lines, earlier = saved.lines(marks), [version.lines(marks) for version in versions]
    typed = list({line.mark: line for each in earlier for line in each if line.mark not in marks}.values())
    efforts = [_effort(each, lines, marks, typed) for each in earlier]
    best = min(reversed(range(len(versions))), key=efforts.__getitem__)

    order, earlier_order = ([line.mark for line in each] for each in (lines, earlier[best]))
    repeats_it = not efforts[best].edits and not is_reordered(earlier_order, order)
    if repeats_it and is_alone and previous.header == saved.header:  # it takes back what was saved since
        return previous
    return versions[best] if best or versions[best] == previous else None


def _effort(
    base: Sequence[FileLine], saved: Sequence[FileLine], written: set[str], typed: Sequence[FileLine]
) -> _Effort:
    changes = Changes.between(base, saved).with_typos_fixed()
    rewritten = [
        (old, line)
        for old, line in changes.lines
        if is_typed(old, line) and not (old and is_fixed_by(old.text, line.text))
    ]
    new = [line for _, line in rewritten if line.mark not in written]
    # To put a line back, or its tag, one must have kept a copy.
    put_back = [line for old, line in rewritten if line.mark in written or (line.id and not old)]
    retagged = [line for old, line in changes.lines if old and old.mark == line.mark and old.tag != line.tag]
    gone = [*changes.removed, *(old for old, _ in rewritten if old)]
    return _Effort(
        retyped=len(typed_again(new, typed)),
        edits=len([*changes.typed, *changes.removed, *put_back, *retagged]),
        overwrites=bool(new) and any(line.mark not in written for line in gone),
    )
