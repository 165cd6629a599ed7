"""A database as the bytes that are stored."""

import zlib
from collections.abc import Iterable
from contextlib import closing

import apsw


def image_of(db: apsw.Connection, name: str, word_tables: Iterable[str]) -> bytes:
    """Return one of the connection's databases with no remnant of a deleted row."""
    # With contentless_delete, even a lone part of an FTS5 table is rewritten once a row has been deleted.
    for table in word_tables:
        db.execute(f"insert into {name}.{table}({table}) values ('optimize')")
    db.execute(f"vacuum {name}")
    return db.serialize(name)


def opened(image: bytes) -> apsw.Connection:
    """Return a connection to a copy of the image, so that the image itself can be freed."""
    db = apsw.Connection(":memory:")
    db.deserialize("main", image)
    return db


def move(source: apsw.Connection, db: apsw.Connection, name: str) -> None:
    """Fill one of a connection's databases from an opened image, and close that.

    It is copied page by page. Left as one block, it would double in size whenever it had to grow.
    """
    with closing(source), db.backup(name, source, "main") as copying:
        copying.step()


def compressed(image: bytes) -> bytes:
    return zlib.compress(image)


def uncompressed(stored: bytes | None, size: int = zlib.DEF_BUF_SIZE) -> bytes | None:
    """Return None for what is missing or fails its checksum. The size, if known, saves a copy."""
    try:
        return zlib.decompress(stored or b"", bufsize=size)
    except zlib.error:
        return None
