"""What a save changed in a file, by comparing it with the lines that it was made from."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Self

from omoide.gist.files import FileLine
from omoide.notes.rows import Row, pair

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

    @property
    def typed(self) -> list[FileLine]:
        """The lines that are new or reworded."""
        return [line for old, line in self.lines if is_typed(old, line)]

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
    return not line.is_placeholder and (old is None or old.mark != line.mark)


def typed_again(typed: Sequence[FileLine], earlier: Sequence[FileLine]) -> set[str]:
    """Return the marks of the typed lines that are among the earlier ones, or fix a typo in one."""
    pairs = product(earlier[:_MOST_COMPARED], typed[:_MOST_COMPARED])
    fixes = {new.mark for old, new in pairs if is_fixed_by(old.text, new.text)}
    return fixes | ({line.mark for line in typed} & {line.mark for line in earlier})


def with_ids(lines: Sequence[FileLine], notes: Sequence[FileLine]) -> list[FileLine]:
    """Return the lines, each with the id of the note that it has become."""
    pairs = pair(_rows(notes), _rows(lines))
    return [replace(line, id=notes[pairs[n]].id) if n in pairs else line for n, line in enumerate(lines)]


def _rows(lines: Sequence[FileLine]) -> list[Row]:
    return [Row(line.mark, line.id) for line in lines]


def is_fixed_by(old: str, new: str) -> bool:
    """Say whether the new text has each word of the old one, as it was or with one slip mended."""
    words, new_words = _WORD.findall(old.casefold()), _WORD.findall(new.casefold())
    return bool(words) and all(any(_is_same_word(word, other) for other in new_words) for word in words)


def _is_same_word(word: str, other: str) -> bool:
    both = word + other
    if word == other or not (both.isascii() and both.isalpha()) or len(word) < _SHORTEST_TYPO:
        return word == other
    letters, others = Counter(word), Counter(other)
    return (letters - others).total() + (others - letters).total() <= 1
