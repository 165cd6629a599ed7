"""An embedding's forms: a byte for each dimension in the journal and the head, and 256 bits once sealed."""

import base64
import hashlib
import math
from array import array
from collections.abc import Sequence
from itertools import cycle, islice
from operator import add, mul, sub
from typing import NamedTuple

from omoide.base.text import clip

DIMENSIONS = 384  # OpenAI's and Google's models are trained to be cut short; others lose a little
BITS = 256
EMBEDDED_BYTES = 1500  # about the 512 tokens that small models read
_USUAL_MAGNITUDE = 24  # of one dimension, which leaves room in a byte for one five times as large
_HALVED = array("b", [round(value / 2.02) for value in array("b", bytes(range(256)))]).tobytes()
_SIGNS = [byte % 2 * 2 - 1 for byte in hashlib.shake_128().digest(DIMENSIONS)]  # at random, but always these
_MIXING_ROUNDS = 9  # after which each dimension holds some of every other
LEVELS = (0, 0.6, -0.6, 1.2, -1.2, 1.8, -1.8)  # in standard deviations


class Meaning(NamedTuple):
    """A question's embedding."""

    model: str
    code: bytes


def text_to_embed(text: str, role: str, model: str) -> str:
    """Return the start of a text, for e5 models after its role: "query" or "passage"."""
    return (f"{role}: " if "e5-" in model.lower() else "") + clip(text, EMBEDDED_BYTES)


def pack(vector: Sequence[float]) -> str:
    """Return a vector as the journal keeps it."""
    return base64.b64encode(_in_bytes(vector)).decode()


def unpack(packed: str) -> bytes:
    return _as_code(base64.b64decode(packed))


def encode(vector: Sequence[float]) -> bytes:
    return _as_code(_in_bytes(vector))


def _in_bytes(vector: Sequence[float]) -> bytes:
    kept = vector[:DIMENSIONS]
    scale = _USUAL_MAGNITUDE * math.sqrt(len(kept)) / (math.hypot(*kept) or 1)
    return array("b", [max(-127, min(127, round(value * scale))) for value in kept]).tobytes()


def _as_code(values: bytes) -> bytes:
    """Return them as the head keeps them: repeated if few, and halved so that a difference fits a byte."""
    return bytes(islice(cycle(values), DIMENSIONS)).translate(_HALVED)


def centre_of(codes: Sequence[bytes]) -> bytes:
    """Return their mean. Some models point all vectors nearly one way: what counts is how one differs."""
    values = array("b", b"".join(codes))
    means = [round(sum(values[n::DIMENSIONS]) / len(codes)) for n in range(DIMENSIONS if codes else 0)]
    return array("b", means).tobytes()


def way_from(centre: bytes, code: bytes) -> bytes:
    differences = map(sub, array("b", code), array("b", centre))
    return array("b", [max(-127, min(127, each)) for each in differences]).tobytes()


def bits_of(code: bytes, centre: bytes) -> bytes:
    """Return, for each of BITS directions, on which side of the centre a code lies."""
    return _above(_turned(code, centre), 0)


def bits_at_levels(code: bytes, centre: bytes) -> list[bytes]:
    """Return a question's bits at each of the LEVELS. Together they also tell how far it lies to a side."""
    values = _turned(code, centre)
    deviation = math.hypot(*values) / math.sqrt(BITS)
    return [_above(values, level * deviation) for level in LEVELS]


def code_from(bits: bytes, centre: bytes) -> bytes:
    """Return a code that lies roughly the way from the centre that these bits came from."""
    values = [int(bit) * 2 - 1 for bit in f"{int.from_bytes(bits):0{BITS}b}"] + [0] * (DIMENSIONS - BITS)
    for _ in range(_MIXING_ROUNDS):
        sums, differences = values[: DIMENSIONS // 2], values[DIMENSIONS // 2 :]
        values[::2], values[1::2] = map(add, sums, differences), map(sub, sums, differences)
    way = array("b", encode(list(map(mul, values, _SIGNS))))
    return array("b", map(add, way, array("b", centre))).tobytes()


def _turned(code: bytes, centre: bytes) -> list[int]:
    """Return the way from the centre, rotated so that every bit says as much, whatever the model."""
    values = list(map(mul, map(sub, array("b", code), array("b", centre)), _SIGNS))
    for _ in range(_MIXING_ROUNDS):
        even, odd = values[::2], values[1::2]
        values = [*map(add, even, odd), *map(sub, even, odd)]
    return values[:BITS]


def _above(values: Sequence[int], level: float) -> bytes:
    return int("".join(["1" if value > level else "0" for value in values]), 2).to_bytes(BITS // 8)
