"""Opening a memory's index: its saved head and segments, and then the entries that came after them.

If those are too many to replay in a request, the index is partial, and memory_sync is asked to build it.
"""

import hashlib
import secrets
import threading
import weakref
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from functools import partial
from itertools import chain
from typing import Protocol

from omoide.base.errors import IndexBuildingError, StoreUnavailableError
from omoide.base.text import chunks
from omoide.index import sizes
from omoide.index.layout import Sources
from omoide.index.segments import SegmentLostError
from omoide.index.store import Index, SavedHead
from omoide.journal import operations as op
from omoide.journal.entries import Entry, Memory, weight_of
from omoide.ports import Events, Journal, Records, Snapshots

HEAD_NAME = "head"
# Records, by memory, of the head that a reader could not use. Only memory_sync can replace it.
UNUSABLE = "unusable heads"
_ASK_AGAIN_AFTER = timedelta(minutes=1)
_SAVED_PER_BYTE = 3  # the bytes of head that may be uploaded for each byte of entries
_CACHED_BYTES = 140_000_000  # so that a lifetime's index can stay while a small one is used
_CACHED_INDEXES = 64
Screen = Callable[[Index], set[str]]  # returns the ids of what is to be left out


class Stores(Protocol):
    """The part of the services that an index reaches."""

    journal: Journal
    records: Records
    snapshots: Snapshots
    events: Events

    def now(self) -> datetime: ...


def blob_name(memory: Memory, name: str) -> str:
    return f"{memory.key}.{name}"


def id_of(stored: bytes | None) -> str:
    return hashlib.sha256(stored).hexdigest() if stored is not None else ""


class StoredIndex(Index):
    """An index that knows where it is stored. Call its methods only under its lock."""

    def __init__(self, memory: Memory, stores: Stores) -> None:
        me = weakref.proxy(self)  # so that one that leaves the cache is freed at once
        super().__init__(
            Sources(
                fetch_segments=partial(_fetch, memory, stores),
                read_messages=lambda entries, ids: stores.journal.messages(memory, entries, ids),
                reopen=lambda: me.reopen_whole(),
            )
        )
        self._memory, self._stores = memory, stores
        self.is_open = False
        self._asked: datetime | None = None
        self.record_saved(None, 0)

    def record_saved(self, head: bytes | None, replayed: int) -> None:
        """Record that this stored head holds all that had been replayed."""
        self.head_id, self._head_size = id_of(head), len(head or b"")
        self._saved = self._looked = replayed

    @property
    def unsaved(self) -> int:
        """The weight of the entries that a cold start would replay."""
        return self.replayed - self._saved

    @property
    def worth_saving(self) -> int:
        """The `unsaved` at which to save. A large head is saved less often, so uploads stay level."""
        return min(max(self._head_size // _SAVED_PER_BYTE, sizes.LEAST_WORTH_SAVING), sizes.MOST_UNSAVED)

    def refresh(self) -> bool:
        """Open it, or move on to a newer head if it is partial or has grown large. Return whether it did."""
        if self.is_open and self.is_whole and self.replayed - self._looked < sizes.MOST_UNSAVED:
            return False
        stored = self._stored_head()
        if not self.is_open or id_of(stored) != self.head_id:
            self._open(stored)
            return True
        if self.is_whole:
            self._looked = self.replayed
            self.ask_for_saving()
        return False

    def make_ready(self, *, partial: bool) -> None:
        """Raise unless it may be read. That takes a whole index, unless a `partial` one will do."""
        if not self.is_whole and not partial:
            self.ask_for_saving()  # in case a step of the build has failed
            raise IndexBuildingError

    def catch_up(self) -> Entry | None:
        """Apply the entries that the index lacks, and return the first."""
        entries = self._stores.journal.read(self._memory, self.number)
        if first := next(entries, None):
            following = _at_most(sizes.MOST_REPLAYED, chain([first], entries))
            if following is None:
                self._open(self._stored_head())
            else:
                self.apply(following)
        return first

    def apply(self, entries: Sequence[Entry]) -> None:
        with self.changing():
            super().apply(entries)

    @contextmanager
    def changing(self) -> Iterator[None]:
        """Have it opened afresh if the block fails, and so may have left it half changed."""
        try:
            yield
        except BaseException:
            self.is_open = False
            raise

    def reopen_whole(self) -> None:
        """Open it again, since one of its segments is not to be had."""
        stored = self._stored_head()
        self._open(stored, is_usable=id_of(stored) != self.head_id)
        if not self.is_whole:
            raise IndexBuildingError

    def resume_building(self) -> None:
        """Load the stored head, however far behind it is, or else an empty one."""
        stored = self._stored_head()
        try:
            self.load(SavedHead.unpack(stored) or SavedHead.empty())
        except SegmentLostError:
            self.load(SavedHead.empty())
        self.record_saved(stored, 0)
        self.is_open = True

    def ask_for_saving(self) -> None:
        """Tell memory_sync, unless that has just been done."""
        now = self._stores.now()
        if not self._asked or now - self._asked > _ASK_AGAIN_AFTER:
            with suppress(StoreUnavailableError):  # the next reader asks again
                self._stores.events.publish("MemoryChanged", self._memory, self.number)
                self._asked = now

    def _open(self, stored: bytes | None, *, is_usable: bool = True) -> None:
        self.is_open = False
        head = SavedHead.unpack(stored) if is_usable else None
        try:
            self._replay_onto(head or SavedHead.empty())
        except SegmentLostError:
            latest = self._stored_head()
            self._open(latest, is_usable=latest != stored)
            return
        self.record_saved(stored, 0)
        self.is_open, self._asked = True, None
        is_unusable = stored is not None and head is None
        if is_unusable:
            self._stores.records.update(UNUSABLE, self._memory.key, {"head": self.head_id})
        if is_unusable or not self.is_whole or self.unsaved >= 2 * self.worth_saving:
            self.ask_for_saving()

    def _replay_onto(self, head: SavedHead) -> None:
        journal, memory = self._stores.journal, self._memory
        following = None
        if not head.is_building:
            following = _at_most(sizes.MOST_REPLAYED, journal.read(memory, head.last.entry))
        if following is not None:
            self.load(head)
            self.apply(following)
        else:
            # What the head holds may have been hidden since, by an entry that has not been read.
            self.load(SavedHead.empty(), is_whole=False)
            latest = chunks(journal.read_backwards(memory), weight_of, sizes.REPLAYED_IF_PARTIAL)
            self.apply(next(latest)[::-1])

    def _stored_head(self) -> bytes | None:
        return self._stores.snapshots.get(blob_name(self._memory, HEAD_NAME))


class ScreenedIndex(StoredIndex):
    """A second copy of an index, for keys that must not see some things. It is never saved.

    It has one hide that the journal lacks. So every route and tool leaves those things out as it does any
    hidden thing, and none has to know about keys.
    """

    is_for_a_confined_key = True

    def __init__(self, memory: Memory, stores: Stores, screen: Screen) -> None:
        super().__init__(memory, stores)
        self._screen, self._hide_id = screen, secrets.token_hex(8)
        self._is_screened = False

    def apply(self, entries: Sequence[Entry]) -> None:
        self._is_screened = False
        super().apply(entries)

    def reopen_whole(self) -> None:
        super().reopen_whole()
        self.make_ready(partial=False)

    def make_ready(self, *, partial: bool) -> None:
        super().make_ready(partial=False)  # a partial index cannot tell what is to be left out
        if self._is_screened:
            return
        wanted, act = self._screen(self), self.hides.act(self._hide_id)
        hidden = set(act.ids if act else ())
        changes = (
            op.Restore(self._hide_id, tuple(hidden - wanted)),
            op.Hide(self._hide_id, tuple(wanted - hidden)),
        )
        last, replayed = self.last, self.replayed
        self.apply([Entry(self.number, "", self._stores.now(), changes)])
        self.last, self.replayed, self._is_screened = last, replayed, True


def _fetch(memory: Memory, stores: Stores, names: Sequence[str]) -> Iterator[bytes | None]:
    return stores.snapshots.get_all([blob_name(memory, name) for name in names])


def _at_most(weight: int, entries: Iterable[Entry]) -> list[Entry] | None:
    """Return all the entries, or None as soon as they are found to weigh more."""
    found = []
    for entry in entries:
        weight -= weight_of(entry)
        if weight < 0:
            return None
        found.append(entry)
    return found


class IndexCache:
    """The indexes that a warm process keeps."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._indexes: OrderedDict[str, StoredIndex] = OrderedDict()

    def get(self, key: str, make: Callable[[], StoredIndex]) -> StoredIndex:
        """Return the index, or a new one that is not yet open. Others make room, longest unused first."""
        with self._lock:
            if key not in self._indexes:
                while len(self._indexes) >= _CACHED_INDEXES or self._bytes() > _CACHED_BYTES:
                    self._indexes.popitem(last=False)
                self._indexes[key] = make()
            self._indexes.move_to_end(key)
            return self._indexes[key]

    def put(self, key: str, index: StoredIndex) -> None:
        with self._lock:
            self._indexes[key] = index

    def _bytes(self) -> int:
        return sum(index.size for index in self._indexes.values())
