"""A message is found and shown in passages, so that a long one does not crowd out the rest."""

from collections.abc import Iterator

MAX_BYTES = 600
_BREAKS = [
    [mark.encode() for mark in marks] for marks in (["\n"], [". ", "? ", "! ", *"。？！"], [" ", "、"])
]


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
