"""A message is found and shown in passages, so that a long one does not crowd out the rest."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from omoide.language.terms import start_of, terms

MAX_BYTES = 600
_BREAKS = [
    [mark.encode() for mark in marks] for marks in (["\n"], [". ", "? ", "! ", *"。？！"], [" ", "、"])
]

# The bits of a passage's `cues`. They only weigh in ranking.
ASKS = 1  # it ends in a question
ABOUT_SELF = 2  # it speaks in the first person
LASTING = 4  # it tells of a taste, a habit or a rule
_ABOUT_SELF = re.compile(r"\b(?:i|my|me|we|our)\b|私|僕|俺|うち|自分")
_LASTING = re.compile(
    r"\b(?:always|never|prefer|favou?rite|rather|allerg|from now on|can.t stand"
    r"|i (?:really |don.t |do not )?(?:like|love|hate|dislike)\b)|好き|嫌い|苦手|いつも|必ず|アレルギー"
)


class Passage(NamedTuple):
    start: int  # in bytes of UTF-8, as is the size
    size: int
    terms: set[str]
    cues: int


def passages_of(text: str, *, by_person: bool) -> Iterator[Passage]:
    """Yield a message's passages, with all that the index keeps of each."""
    encoded = text.encode()
    # Long replies are most of a memory. Cues and the starts of words would add much there, and help little.
    is_long_reply = not by_person and len(encoded) > MAX_BYTES
    for start, end in spans(encoded):
        part = encoded[start:end].decode()
        found = terms(part)
        if is_long_reply:
            yield Passage(start, end - start, found, 0)
        else:
            yield Passage(
                start, end - start, found.union(filter(None, map(start_of, found))), _cues(part.lower())
            )


def _cues(text: str) -> int:
    cues = 0
    if text.rstrip().endswith(("?", "？")):
        cues |= ASKS
    if _ABOUT_SELF.search(text):
        cues |= ABOUT_SELF
    if _LASTING.search(text):
        cues |= LASTING
    return cues


def spans(text: bytes) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each passage of UTF-8 text, cut at a line, a sentence or a word."""
    start = 0
    while len(text) - start > MAX_BYTES:
        end = _cut(text, start + MAX_BYTES // 3, start + MAX_BYTES * 5 // 6)
        yield start, end
        start = end
    yield start, len(text)


def _cut(text: bytes, low: int, high: int) -> int:
    for marks in _BREAKS:
        if ends := [at + len(mark) for mark in marks if (at := text.rfind(mark, low, high)) >= 0]:
            return max(ends)
    return next(at for at in range(high, low, -1) if text[at] & 0xC0 != 0x80)  # between characters
