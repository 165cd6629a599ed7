"""A database as the bytes that are stored."""

import zlib
from collections.abc import Iterable

import apsw


def image_of(db: apsw.Connection, name: str, word_tables: Iterable[str]) -> bytes:
    """Return one of the connection's databases with no remnant of a deleted row."""
    # With contentless_delete, even a lone part of an FTS5 table is rewritten once a row has been deleted.
    for table in word_tables:
        db.execute(f"insert into {name}.{table}({table}) values ('optimize')")
    db.execute(f"vacuum {name}")
    return db.serialize(name)


def compressed(image: bytes) -> bytes:
    return zlib.compress(image)


def uncompressed(stored: bytes | None, size: int = zlib.DEF_BUF_SIZE) -> bytes | None:
    """Return None for what is missing or fails its checksum. The size, if known, saves a copy."""
    try:
        return zlib.decompress(stored or b"", bufsize=size)
    except zlib.error:
        return None
