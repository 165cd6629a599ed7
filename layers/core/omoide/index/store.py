"""The index of one memory: loading it and applying entries to it."""

import threading
from collections.abc import Iterable, Sequence

import apsw

from omoide.index import images
from omoide.index.parts import HEAD_WORD_TABLES, Parts, Sources
from omoide.index.replay import replay
from omoide.index.saved_head import SavedHead, packed_head
from omoide.index.segments import HEAD
from omoide.journal.entries import Entry, weight_of
from omoide.journal.parts import parts_among


class Index(Parts):
    """What one memory's journal adds up to.

    It lives in memory, so a process that has not yet heard of an erase holds no file with the text.
    """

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
        images.move(head.db, self._db, HEAD)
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
        return packed_head(images.image_of(self._db, HEAD, HEAD_WORD_TABLES), self.last, is_building)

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
            self.messages.heads(wanted),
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
