"""Embeddings, made small enough to keep in the journal and quick enough to compare without numpy."""

import base64
import heapq
import math
import struct
from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from operator import mul
from typing import NamedTuple

from omoide.base.text import clip

MAX_DIMENSIONS = 384  # OpenAI's models are trained to be cut short; others lose a little
_EMBEDDED_BYTES = 1500  # about the 512 tokens that small models read
SHORTLIST = 200
_ROUGH_DIMENSIONS = 64
_ROWS_AT_ONCE = 1024
_SUM_OF_FACTORS = 224  # rounding takes it to 256 at most, and a lane holds 256 times any byte
_USUAL_MAGNITUDE = 24  # of one dimension, which leaves room in a byte for one five times as large
_ROUNDING = 1  # a smaller difference between two codes means nothing
# From a signed byte to its rank among them.
_RISING = bytes(byte ^ 0x80 for byte in range(256))
_FALLING = bytes(byte ^ 0x7F for byte in range(256))

Row = tuple[int, bytes]  # a number, and the code of a vector


def text_to_embed(text: str, role: str, model: str) -> str:
    """Return the start of a text, for e5 models after its role: "query" or "passage"."""
    return (f"{role}: " if "e5-" in model.lower() else "") + clip(text, _EMBEDDED_BYTES)


class Meaning(NamedTuple):
    """A question's embedding."""

    model: str
    code: bytes


def pack(vector: Sequence[float]) -> str:
    """Return a vector as the journal keeps it."""
    return base64.b64encode(encode(vector)).decode()


def unpack(packed: str) -> bytes:
    return base64.b64decode(packed)


def encode(vector: Sequence[float]) -> bytes:
    """Return a vector's code: a signed byte for each dimension."""
    kept = vector[:MAX_DIMENSIONS]
    scale = _USUAL_MAGNITUDE * math.sqrt(len(kept)) / (math.hypot(*kept) or 1)
    return array("b", [max(-127, min(127, round(value * scale))) for value in kept]).tobytes()


def nearest(question: bytes, sample: Sequence[bytes], rows: Iterator[Row]) -> dict[int, float]:
    """Score the nearest rows: 1 for the best, down to 0 for one that is no nearer than usual.

    Some models point all their vectors nearly one way, so what counts is the direction in which the
    question differs from a `sample` of the rows.
    """
    dimensions = zip(*(array("b", code) for code in sample), strict=True)
    centre = [sum(values) / len(sample) for values in dimensions]
    direction = [value - usual for value, usual in zip(array("b", question), centre, strict=True)]

    def how_far_along(vector: Iterable[float]) -> float:
        return float(sum(map(mul, direction, vector)))

    usual = how_far_along(centre)
    shortlist = heapq.nlargest(SHORTLIST, _with_rough_scores(direction, rows))
    beyond_usual = {number: how_far_along(array("b", code)) - usual for _, (number, code) in shortlist}
    best = max(beyond_usual.values(), default=0)
    return {number: distance / best for number, distance in beyond_usual.items() if distance > _ROUNDING}


def _with_rough_scores(direction: Sequence[float], rows: Iterator[Row]) -> Iterator[tuple[int, Row]]:
    """Yield each row with how far it lies along the direction, in the dimensions that matter most."""
    chosen = heapq.nlargest(_ROUGH_DIMENSIONS, range(len(direction)), key=lambda n: abs(direction[n]))
    total = sum(abs(direction[n]) for n in chosen) or 1
    factors = {n: round(_SUM_OF_FACTORS * direction[n] / total) for n in chosen}
    while batch := list(islice(rows, _ROWS_AT_ONCE)):
        yield from zip(_weighted_sums([code for _, code in batch], factors), batch, strict=True)


def _weighted_sums(codes: Sequence[bytes], factors: Mapping[int, int]) -> tuple[int, ...]:
    """Return the sum of each code's dimensions times their factors, plus a constant.

    One big integer holds a 16-bit lane for each code, so that one multiplication serves them all.
    """
    matrix, lanes, sums = b"".join(codes), bytearray(2 * len(codes)), 0
    for dimension, factor in factors.items():
        column = matrix[dimension :: len(codes[0])]
        lanes[::2] = column.translate(_RISING if factor > 0 else _FALLING)
        sums += int.from_bytes(lanes, "little") * abs(factor)
    return struct.unpack(f"<{len(codes)}H", sums.to_bytes(len(lanes), "little"))
