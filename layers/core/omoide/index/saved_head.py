"""The stored form of a head: one line of JSON, then its database, compressed together."""

import json
from dataclasses import asdict
from functools import cache
from typing import NamedTuple, Self

import apsw

from omoide.base.text import digest
from omoide.index import images
from omoide.index.clocks import Clocks
from omoide.index.parts import HEAD_SCHEMA

# A head of another version is ignored. Raise it whenever the same journal would give other rows.
VERSION = 7
_LAYOUT = digest(str(VERSION), HEAD_SCHEMA)  # a change of the tables needs no new version


class SavedHead(NamedTuple):
    db: apsw.Connection  # which loading it closes
    last: Clocks
    is_building: bool = False  # it was saved part of the way through a long journal

    @classmethod
    def empty(cls) -> Self:
        return cls(images.opened(_empty_image()), Clocks())

    @classmethod
    def unpack(cls, stored: bytes | None) -> Self | None:
        """Return None for a head that is missing, damaged, or of another version."""
        line, _, image = (images.uncompressed(stored) or b"{}").partition(b"\n")
        about = json.loads(line)
        if about.get("layout") != _LAYOUT:
            return None
        return cls(images.opened(image), Clocks(**about["last"]), about["is_building"])


def packed_head(image: bytes, last: Clocks, is_building: bool) -> bytes:
    about = {"layout": _LAYOUT, "last": asdict(last), "is_building": is_building}
    return images.compressed(json.dumps(about).encode() + b"\n" + image)


@cache
def _empty_image() -> bytes:
    db = apsw.Connection(":memory:")
    db.execute(HEAD_SCHEMA)
    return db.serialize("main")
