"""Making segments: moving the head's older rows into them, and rewriting those that hold something erased."""

import secrets

import apsw

from omoide.index import sizes
from omoide.index.embeddings import Embeddings
from omoide.index.segments import KINDS, SEARCH, VECTORS, WORDING, Kind, Segments, compressed, dump_of
from omoide.index.tables import Tables
from omoide.index.transcript import Texts


class Sealing(Tables):
    """What it makes waits in `segments.unsent`, until the caller has stored it."""

    def __init__(self, db: apsw.Connection, segments: Segments, texts: Texts) -> None:
        super().__init__(db)
        self._segments, self._texts = segments, texts

    def seal(self) -> None:
        """If the head has grown large, move its older messages and its vectors into segments."""
        if last := self._texts.last_to_seal():
            older = f"seq <= {last}"
            self._copy_from_head(WORDING, older)
            self._copy_from_head(SEARCH, older)
            with self._db:
                self._segments.delete_from_head(older, SEARCH)
        if self._value("select total(length(code)) from main.vectors") >= sizes.SEAL_VECTORS_AT:
            Embeddings(self._db, self._segments).prepare_to_seal()
            self._copy_from_head(VECTORS, "true")
            self._segments.delete_from_head("true", VECTORS)

    def rewrite_one(self) -> None:
        """Pack a stale segment again, without what has been erased."""
        for segment in self._segments.stale()[:1]:
            self._segments.attach([segment])
            self._pack(KINDS[segment.kind], segment.name)

    def to_send(self) -> dict[str, bytes]:
        """Return the segments that are not stored yet. Nothing that is known to be erased is in them."""
        segments = self._segments
        for segment in segments.stale():
            if segment.name in segments.unsent:
                segments.attach([segment])
                self._pack(KINDS[segment.kind], segment.name)
        return dict(segments.unsent)

    def _copy_from_head(self, kind: Kind, which: str) -> None:
        """Copy rows into a segment of their kind that has room, or else into a new one."""
        listed = self._segments.listed(kind)
        # Messages must stay in order, so only the newest will do for them.
        candidates = listed if kind is VECTORS else listed[:1]
        if with_room := [each for each in candidates if each.size < sizes.FULL_SEGMENT[kind.name]][:1]:
            self._segments.attach(with_room)
            name = with_room[0].name
        else:
            name = _new_name(kind)
            self._rows(f"attach ':memory:' as {name}; {kind.schema.format(segment=name)}")
            self._rows("insert into segments values (?, ?, 0, 0, 0, false)", name, kind.name)
        with self._db:
            self._rows(kind.copy_from_head.format(segment=name, which=which))
        self._pack(kind, name)

    def _pack(self, kind: Kind, name: str) -> None:
        """List an attached segment under a new name, with no remnant of a deleted row. Drop an empty one."""
        [(first, last)] = self._rows(f"select min(seq), max(seq) from ({kind.seqs.format(segment=name)})")
        for index in self._column(f"select name from {name}.sqlite_schema where type = 'index'"):
            self._rows(f"drop index {name}.{index}")
        self._rows("delete from segments where name = ?", name)
        if first is not None:
            dump, new_name = dump_of(self._db, name, kind.word_tables), _new_name(kind)
            sql = "insert into segments values (?, ?, ?, ?, ?, false)"
            self._rows(sql, new_name, kind.name, first, last, len(dump))
            self._segments.unsent[new_name] = compressed(dump)
            del dump
        self._segments.follow_list()


def _new_name(kind: Kind) -> str:
    return f"{kind.name}_{secrets.token_hex(8)}"
