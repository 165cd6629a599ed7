"""Comparing notes: how alike two are, and which rows of an edited list stand for which rows of its base."""

import base64
import hashlib
import re
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from functools import cache
from typing import NamedTuple

from omoide.language.terms import content_words

_FINGERPRINT = 6  # characters


@cache
def _speakers() -> set[str]:
    return content_words("user assistant person ユーザー アシスタント")


def subject_words(text: str) -> set[str]:
    """Return the words that tell one note from another. Nearly every note names who said it."""
    return content_words(text) - _speakers()


def are_alike(words: set[str], others: set[str]) -> bool:
    """Say whether two notes may say the same: most words of the shorter one are in the other."""
    return 3 * len(words & others) >= 2 * max(1, min(len(words), len(others)))


def retells(words: set[str], told: set[str]) -> bool:
    """Say whether a text with these words holds all the words of a note."""
    return bool(told) and told <= words


class Row(NamedTuple):
    fingerprint: str  # of its text
    id: str = ""  # where the list shows one


def fingerprint_of(text: str, length: int = _FINGERPRINT) -> str:
    """Return a short hash, by which a text is known after it has been erased."""
    return base64.urlsafe_b64encode(hashlib.sha256(text.encode()).digest()).decode()[:length]


def fingerprints_in(joined: str) -> list[str]:
    return re.findall("." * _FINGERPRINT, joined)


# The surest sign first. Equal rows are told apart by the row above; one with the same id has been reworded.
_SIGNS: tuple[Callable[[Sequence[Row], int], Hashable], ...] = (
    lambda rows, n: rows[n] if rows[n].id else None,
    lambda rows, n: (rows[n - 1].fingerprint if n else "", rows[n].fingerprint),
    lambda rows, n: rows[n].fingerprint,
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
    """Say whether the edit's order counts. It does, unless someone else has changed that and it has not."""
    return is_reordered(base, edited) or not is_reordered(base, now)


def is_reordered(base: Sequence[str], fingerprints: Sequence[str]) -> bool:
    known, remaining = set(base), iter(base)
    return not all(fingerprint in remaining for fingerprint in fingerprints if fingerprint in known)
