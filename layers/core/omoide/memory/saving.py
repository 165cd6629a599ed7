"""Saving a memory's index, and building it where there is none. All but `keep_up` need the user's lease.

Segments are stored before the head that names them, and what no head names is deleted after it.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from omoide.base.errors import IndexBuildingError
from omoide.base.text import chunks
from omoide.index import sizes
from omoide.journal.entries import Memory, weight_of
from omoide.memory.commits import opened, user_lease
from omoide.memory.opening import HEAD_NAME, UNUSABLE, StoredIndex, blob_name, id_of
from omoide.memory.services import Services
from omoide.ports import Deadline

_SECONDS_TO_REWRITE = 8  # a full segment and the head, on a small Lambda function
_SECONDS_TO_SAVE_A_STEP = 20


def keep_up(memory: Memory, services: Services) -> None:
    """Save the index if it has fallen far behind. Call it between the entries of an import."""
    with opened(memory, services) as index:
        if index.unsaved < 2 * sizes.MOST_UNSAVED:
            return
    deadline = Deadline(_SECONDS_TO_REWRITE)
    with user_lease(memory.user, deadline, services, wait=True) as is_ours:
        if is_ours and (whole := whole_index(memory, deadline, services)):
            save_if_due(memory, whole, deadline, services)


def whole_index(memory: Memory, deadline: Deadline, services: Services) -> StoredIndex | None:
    """Return the latest index, built if need be; or None if time ran out, and the next step will go on."""
    _discard_if_unusable(memory, services)
    with opened(memory, services, partial=True, latest=True) as index:
        if index.is_whole:
            return index
    return _build(memory, deadline, services)


def _discard_if_unusable(memory: Memory, services: Services) -> None:
    if reported := services.records.get(UNUSABLE, memory.key):
        if reported["head"] == id_of(services.snapshots.get(blob_name(memory, HEAD_NAME))):
            discard(memory, services)
        services.records.delete(UNUSABLE, memory.key)


def discard(memory: Memory, services: Services) -> None:
    """Delete all that is stored of an index."""
    services.snapshots.delete(blob_name(memory, HEAD_NAME))
    _delete_all_but(set(), memory, services)


def _build(memory: Memory, deadline: Deadline, services: Services) -> StoredIndex | None:
    """Replay the journal in steps, saving each. Requests go on with their partial index meanwhile."""
    index = StoredIndex(memory, services)
    index.resume_building()
    for entries in chunks(services.journal.read(memory, index.number), weight_of, sizes.APPLIED_AT_ONCE):
        index.apply(entries)
        is_late = bool(entries) and deadline.left < _SECONDS_TO_SAVE_A_STEP
        if is_late or index.unsaved >= sizes.SAVED_PER_STEP:
            _save(memory, index, deadline, services, is_building=True)
        if is_late:
            return None
    _save(memory, index, deadline, services)
    services.indexes.put(memory.key, index)
    return index


def save_if_due(memory: Memory, index: StoredIndex, deadline: Deadline, services: Services) -> bool:
    """Save the index if that is due, and return whether nothing erased is left in what is stored."""
    stored = set(services.snapshots.names(memory.key))
    with _whole(index):
        while any(blob_name(memory, name) not in stored for name in index.segments.sent()):
            index.reopen_whole()  # another process has saved since, or a segment has been lost
        has_erased = not index.is_scrubbed  # or a dropped line whose time is up
        is_due = index.unsaved >= index.worth_saving or blob_name(memory, HEAD_NAME) not in stored
    return _save(memory, index, deadline, services) if has_erased or is_due else True


def _save(
    memory: Memory, index: StoredIndex, deadline: Deadline, services: Services, *, is_building: bool = False
) -> bool:
    """Return whether there was time to rewrite every segment that holds something erased."""
    with _whole(index):
        index.segments.retrying(index.sealing.seal)
    has_time = True  # for one at least, so that each step gets further
    while True:
        _send_segments(memory, index, services)
        with _whole(index):
            is_clean = not index.segments.stale()
            if has_time and not is_clean:
                index.segments.retrying(index.sealing.rewrite_one)
            elif not index.segments.unsent:
                packed, replayed = index.head(is_building=is_building), index.replayed
                names = {HEAD_NAME, *index.segments.sent()}
                break
        has_time = deadline.left > _SECONDS_TO_REWRITE
    services.snapshots.put(blob_name(memory, HEAD_NAME), packed)
    with index.lock:
        index.record_saved(packed, replayed)
    _delete_all_but({blob_name(memory, name) for name in names}, memory, services)
    return is_clean


def _send_segments(memory: Memory, index: StoredIndex, services: Services) -> None:
    """Upload without the lock, so that the process can go on answering."""
    with _whole(index):
        unsent = index.sealing.to_send()
    for name, packed in unsent.items():
        services.snapshots.put(blob_name(memory, name), packed)
        with index.lock:
            index.segments.unsent.pop(name, None)


def _delete_all_but(kept: set[str], memory: Memory, services: Services) -> None:
    """Delete replaced segments, what a crashed save left, and the one snapshot of earlier releases."""
    for name in sorted(set(services.snapshots.names(memory.key)) - kept):
        services.snapshots.delete(name)


@contextmanager
def _whole(index: StoredIndex) -> Iterator[None]:
    """Hold the index's lock. While it was free, another thread may have opened the index again."""
    with index.lock:
        if not (index.is_open and index.is_whole):
            raise IndexBuildingError
        with index.changing():
            yield
