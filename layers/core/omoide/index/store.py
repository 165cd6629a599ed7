"""The index of one memory: loading it, applying entries to it, and the stored form of its head."""

import json
import threading
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from functools import cache
from typing import NamedTuple, Self

import apsw

from omoide.base.text import digest
from omoide.index.layout import HEAD_SCHEMA, HEAD_WORD_TABLES, Contents, Sources
from omoide.index.replay import Clocks, replay
from omoide.index.segments import HEAD, compressed, dump_of, loaded, move, uncompressed
from omoide.journal.entries import Entry, weight_of
from omoide.journal.parts import parts_among

# A head of another version is ignored. Raise it whenever the same journal would give other rows.
VERSION = 7
_LAYOUT = digest(str(VERSION), HEAD_SCHEMA)  # a change of the tables needs no new version


class SavedHead(NamedTuple):
    """It is stored as one line of JSON and then its database, compressed together."""

    db: apsw.Connection  # which loading it closes
    last: Clocks
    is_building: bool = False  # it was saved part of the way through a long journal

    @classmethod
    def empty(cls) -> Self:
        return cls(loaded(_empty_dump()), Clocks())

    @classmethod
    def unpack(cls, stored: bytes | None) -> Self | None:
        """Return None for a head that is missing, damaged, or of another version."""
        line, _, dump = (uncompressed(stored) or b"{}").partition(b"\n")
        about = json.loads(line)
        if about.get("layout") != _LAYOUT:
            return None
        return cls(loaded(dump), Clocks(**about["last"]), about["is_building"])


def packed_head(dump: bytes, last: Clocks, is_building: bool) -> bytes:
    about = {"layout": _LAYOUT, "last": asdict(last), "is_building": is_building}
    return compressed(json.dumps(about).encode() + b"\n" + dump)


@cache
def _empty_dump() -> bytes:
    db = apsw.Connection(":memory:")
    db.execute(HEAD_SCHEMA)
    return db.serialize("main")


class Index(Contents):
    """What one memory's journal adds up to.

    It lives in memory, so a process that has not yet heard of an erase holds no file with the text.
    """

    is_for_a_confined_key = False

    def __init__(self, sources: Sources | None = None) -> None:
        self._db = apsw.Connection(":memory:", statementcachesize=300)
        # Otherwise SQLite plans a statement again for each new value of a limit, in every segment.
        self._db.config(apsw.SQLITE_DBCONFIG_ENABLE_QPSG, 1)
        self._db.pragma("temp_store", "memory")
        super().__init__(self._db, sources or Sources())
        self.lock = threading.RLock()
        self.load(SavedHead.empty())

    def load(self, head: SavedHead, *, is_whole: bool = True) -> None:
        """Start again from this head, fetching its search segments. A partial index lacks earlier entries."""
        self.segments.close()
        self.texts.empty_cache()
        move(head.db, self._db, HEAD)
        self.last, self.is_whole = head.last, is_whole
        self.replayed = 0  # the weight of the entries applied since
        self.segments.follow_list()
        self._measure()

    def apply(self, entries: Sequence[Entry]) -> None:
        with self._db:
            self.last = replay(self, entries, self.last, is_whole=self.is_whole)
        self.replayed += sum(map(weight_of, entries))
        self.segments.follow_list()
        self._measure()

    def head(self, *, is_building: bool) -> bytes:
        """Return the head as it is to be stored."""
        self.segments.drop_applied_changes()
        return packed_head(dump_of(self._db, HEAD, HEAD_WORD_TABLES), self.last, is_building)

    def _measure(self) -> None:
        """Set `size` to the bytes that it takes in memory, for a cache that cannot wait for the lock."""
        pages = sum(self._db.pragma("page_count", schema=name) for name in self._db.db_names())
        self.size = pages * self._db.pragma("page_size")

    @property
    def number(self) -> int:
        """The last entry applied."""
        return self.last.entry

    @property
    def is_scrubbed(self) -> bool:
        return self.last.scrub >= self.last.erase and not self.erasures.to_blank(1)

    def known(self, ids: Iterable[str]) -> set[str]:
        """Return those of the ids that have been stored, even if they are now hidden or erased."""
        wanted = list(ids)
        stored = (
            self.messages.headers(wanted),
            self.facts.as_stored(wanted),
            self.lines.many(wanted),
            self.titles.many(wanted),
        )
        found = {item.id for items in stored for item in items} | self.erasures.erased(wanted)
        if parts := parts_among(wanted):
            found |= {part.id for message in self.known(parts) for part in parts[message]}
        return found

    def knows(self, id: str) -> bool:
        return bool(self.known([id]))

    def forgotten(self, ids: Iterable[str]) -> set[str]:
        """Return those of the ids that are hidden or erased."""
        wanted = list(ids)
        return self.hides.hidden(wanted) | self.erasures.erased(wanted) | self._parts_out_of_sight(wanted)

    def _parts_out_of_sight(self, ids: Iterable[str]) -> set[str]:
        """Return the ids of the parts among these that lie in a gap, or in a message that is not visible."""
        if not (parts := parts_among(ids)):
            return set()
        visible, gaps = self.visible(parts), self.hides.parts(parts)
        return {
            part.id
            for message in parts
            for part in parts[message]
            if message not in visible or part.lies_in(gaps.get(message, ()))
        }

    def visible(self, ids: Iterable[str]) -> set[str]:
        """Return those of the ids that are stored, and not hidden, replaced or erased."""
        known = self.known(ids)
        return known - self.forgotten(known) - self.hides.replaced(known)
