"""Telling what an edit did to a list: which of its rows stand for which rows of its base."""

import base64
import hashlib
import re
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

_MARK = 6  # characters


class Row(NamedTuple):
    mark: str  # of its text
    id: str = ""  # where the list shows one


def mark_of(text: str, length: int = _MARK) -> str:
    """Return a short hash, by which a text is known after it has been erased."""
    return base64.urlsafe_b64encode(hashlib.sha256(text.encode()).digest()).decode()[:length]


def marks_in(joined: str) -> list[str]:
    return re.findall("." * _MARK, joined)


# The surest sign first. Equal rows are told apart by the row above; one with the same id has been reworded.
_SIGNS: tuple[Callable[[Sequence[Row], int], Hashable], ...] = (
    lambda rows, n: rows[n] if rows[n].id else None,
    lambda rows, n: (rows[n - 1].mark if n else "", rows[n].mark),
    lambda rows, n: rows[n].mark,
    lambda rows, n: rows[n].id or None,
)


def pair(base: Sequence[Row], edited: Sequence[Row]) -> dict[int, int]:
    """Return, for the position of each edited row that was there before, its position in the base."""
    pairs: dict[int, int] = {}
    for sign_of in _SIGNS:
        taken = set(pairs.values())
        free: dict[Hashable, deque[int]] = defaultdict(deque)
        for position in range(len(base)):
            if position not in taken and (sign := sign_of(base, position)):
                free[sign].append(position)
        for position in range(len(edited)):
            if position not in pairs and (candidates := free.get(sign_of(edited, position))):
                pairs[position] = candidates.popleft()
    return pairs


def sets_the_order(base: Sequence[str], edited: Sequence[str], now: Sequence[str]) -> bool:
    """Say whether the edit's order of marks counts: it does, unless only someone else has changed it."""
    return is_reordered(base, edited) or not is_reordered(base, now)


def is_reordered(base: Sequence[str], marks: Sequence[str]) -> bool:
    known, remaining = set(base), iter(base)
    return not all(mark in remaining for mark in marks if mark in known)
