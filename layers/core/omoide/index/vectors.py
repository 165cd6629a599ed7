"""Embeddings, made small enough to keep in the journal and quick enough to compare without numpy."""

import base64
import heapq
import math
import struct
from array import array
from collections.abc import Iterator, Sequence
from itertools import islice
from operator import mul
from typing import NamedTuple

from omoide.base.text import clip

MAX_DIMENSIONS = 384  # OpenAI's models are trained to be cut short; others lose a little
_EMBEDDED_BYTES = 1500  # about the 512 tokens that small models read
SHORTLIST = 200
_ROUGH_DIMENSIONS = 64
# From a signed byte to its rank among them.
_RISING = bytes(byte ^ 0x80 for byte in range(256))
_FALLING = bytes(byte ^ 0x7F for byte in range(256))


def text_to_embed(text: str, role: str, model: str) -> str:
    """The e5 models are trained to be told which side is the "query" and which the "passage"."""
    return (f"{role}: " if "e5-" in model.lower() else "") + clip(text, _EMBEDDED_BYTES)


class Meaning(NamedTuple):
    model: str
    code: bytes


def pack(vector: Sequence[float]) -> str:
    return base64.b64encode(encode(vector)).decode()


def unpack(packed: str) -> bytes:
    return base64.b64decode(packed)


def encode(vector: Sequence[float]) -> bytes:
    """Return a signed byte for each dimension."""
    kept = vector[:MAX_DIMENSIONS]
    scale = 24 * math.sqrt(len(kept)) / (math.hypot(*kept) or 1)
    return array("b", [max(-127, min(127, round(value * scale))) for value in kept]).tobytes()


def nearest(question: bytes, sample: Sequence[bytes], rows: Iterator[tuple[int, bytes]]) -> dict[int, float]:
    """Score the nearest rows: 1 for the best, down to 0 for one that is no nearer than usual.

    Some models point all their vectors nearly one way, so what counts is how the question differs
    from a `sample` of the rows.
    """
    columns = zip(*(array("b", code) for code in (question, *sample)), strict=True)
    way = [value - sum(others) / len(others) for value, *others in columns]

    def along(code: bytes) -> float:
        return float(sum(map(mul, way, array("b", code))))

    usual = sum(map(along, sample)) / len(sample)
    above = {row: along(code) - usual for _, (row, code) in heapq.nlargest(SHORTLIST, _roughly(way, rows))}
    top = max(above.values(), default=0)
    return {row: value / top for row, value in above.items() if value > 1}


def _roughly(
    way: Sequence[float], rows: Iterator[tuple[int, bytes]]
) -> Iterator[tuple[int, tuple[int, bytes]]]:
    """Score each row in the dimensions that matter most. One big integer sums a 16-bit lane for each row."""
    chosen = heapq.nlargest(_ROUGH_DIMENSIONS, range(len(way)), key=lambda n: abs(way[n]))
    total = sum(abs(way[n]) for n in chosen) or 1
    while batch := list(islice(rows, 1024)):
        matrix, lanes, sums = b"".join([code for _, code in batch]), bytearray(2 * len(batch)), 0
        for n in chosen:
            lanes[::2] = matrix[n :: len(way)].translate(_RISING if way[n] > 0 else _FALLING)
            # The factors add up to 256 at most, so no lane overflows.
            sums += int.from_bytes(lanes, "little") * round(224 * abs(way[n]) / total)
        yield from zip(
            struct.unpack(f"<{len(batch)}H", sums.to_bytes(len(lanes), "little")), batch, strict=True
        )
