"""Reading and writing a memory. A write that succeeds has seen everything before it."""

import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice

from omoide.base.errors import NumberTakenError, StoreUnavailableError, TooLargeError
from omoide.base.text import size
from omoide.index.store import Index
from omoide.journal.entries import Entry, Memory, Step
from omoide.journal.operations import Operation
from omoide.memory.services import Services
from omoide.ports import Deadline, EventName

MAX_ENTRY_BYTES = 380_000  # DynamoDB takes 400 KB an item
BATCH_BYTES = 200_000  # of messages or facts, leaving room in an entry for a summary and ids
MESSAGE_BYTES = 16_000  # of messages in one entry, which is read whole to get any of them
_POLL_SECONDS = 0.2
_LEASE_MARGIN = 45  # so that a lease outlasts any call that its holder began before the deadline
_ATTEMPTS = 200  # each lost race is another writer's success, so all get through
Decision = Callable[[Index], Sequence[Operation]]


@contextmanager
def cached(memory: Memory, services: Services, *, partial: bool = False) -> Iterator[Index]:
    """Yield the index as this process last saw it: current only just after a read or a commit."""
    index = services.indexes.get(memory.key, lambda: _load(memory, services))
    with index.lock:
        yield index


@contextmanager
def current(memory: Memory, services: Services, *, partial: bool = False) -> Iterator[Index]:
    warm = memory.key in services.indexes
    with cached(memory, services) as index:
        if warm:
            _catch_up(memory, index, services)
        yield index


def commit(memory: Memory, decide: Decision, services: Services, *, partial: bool = False) -> Entry | None:
    """Store the operations that `decide` chooses for the latest state; it is asked again if that moves on.

    A put that succeeds proves the index current, so the usual case is one round trip. A decision to
    do nothing proves nothing, so it stands only once it has been made on a fresh read.
    """
    write_id = secrets.token_hex(8)
    with cached(memory, services) as index:
        for _ in range(_ATTEMPTS):
            if not (operations := tuple(decide(index))):
                if _catch_up(memory, index, services):
                    continue
                return None
            entry = Entry(index.number + 1, write_id, services.now(), operations)
            if size(entry.dumps()) > MAX_ENTRY_BYTES:
                raise TooLargeError("That is too much to change at once. Do it in smaller parts.")
            try:
                services.journal.append(memory, entry)
            except NumberTakenError:
                # The SDK retries a put whose answer was lost, so the winner can be this very write.
                if write_id not in _catch_up(memory, index, services):
                    continue
            else:
                index.apply([entry])
            return entry
    raise StoreUnavailableError("This memory is too busy. Try again.")


def change_notes(memory: Memory, decide: Decision, services: Services) -> Entry | None:
    """Commit a change, and tell memory_sync. `decide` may raise: it never sees a stale index."""
    with current(memory, services):
        entry = commit(memory, decide, services)
    if entry:
        publish("MemoryChanged", memory, entry.number, services)
    return entry


def change_notes_unless_stale(
    memory: Memory, operations: Sequence[Operation], seen: int, services: Services
) -> None:
    """Store a model's notes on the memory as it was at entry `seen`. New messages do not spoil them."""

    def decide(index: Index) -> Sequence[Operation]:
        return [] if max(index.last.notes, index.last.removal) > seen else operations

    change_notes(memory, decide, services)


def publish(name: EventName, memory: Memory, number: int, services: Services) -> None:
    with suppress(StoreUnavailableError):  # the entry is marked due, so the sweep will find it
        services.events.publish(name, memory, number)


def finish(step: Step, memory: Memory, through: int, then: Step | None, services: Services) -> None:
    """Record that a step is done for the entries up to a number, leaving one mark for the next step."""
    marked = [number for _, number in services.journal.due(step, memory) if number <= through]
    for number in marked:
        services.journal.mark(memory, number, then if number == marked[-1] else None)


@contextmanager
def lease(name: str, deadline: Deadline, services: Services, *, wait: bool) -> Iterator[bool]:
    """Yield whether we hold the lease, if need be after waiting for half of the time left."""
    for _ in range(int(deadline.left / 2 / _POLL_SECONDS) if wait else 0):
        with services.leases.hold(name, deadline.left + _LEASE_MARGIN) as held:
            if held:
                yield True
                return
        services.sleep(_POLL_SECONDS)
    with services.leases.hold(name, deadline.left + _LEASE_MARGIN) as held:
        yield held


def _load(memory: Memory, services: Services) -> Index:
    index = Index.restore(services.snapshots.get(memory.key))
    _catch_up(memory, index, services)
    return index


def _catch_up(memory: Memory, index: Index, services: Services) -> set[str]:
    """Apply the entries that the index lacks, and return their write ids."""
    entries, seen = services.journal.read(memory, index.number), set[str]()
    while batch := list(islice(entries, 20)):
        index.apply(batch)
        seen.update(entry.write_id for entry in batch)
    return seen
