"""Reading and writing a memory. A write that succeeds has seen everything before it."""

import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress

from omoide.base.errors import NumberTakenError, StoreUnavailableError, TooLargeError
from omoide.base.text import size
from omoide.index.store import Index
from omoide.journal.entries import Entry, Memory, Step
from omoide.journal.operations import Operation
from omoide.memory.opening import ScreenedIndex, StoredIndex
from omoide.memory.services import Services
from omoide.ports import Deadline, EventName, Record

MAX_ENTRY_BYTES = 380_000  # DynamoDB takes 400 KB an item
BULK_BYTES = 200_000  # of messages or facts, leaving room in an entry for a summary and ids
MESSAGE_BYTES = 16_000  # of messages in one entry, which is read whole to get any of them
_FINISHED_AT_LEAST = 100  # entries in one run, however little time is left
_FIRST_RETRY_SECONDS = 120
_POLL_SECONDS = 0.2
_LEASE_MARGIN = 45  # so that a lease outlasts any call that its holder began before the deadline
_ATTEMPTS = 200  # each lost race is another writer's success, so all get through
Decision = Callable[[Index], Sequence[Operation]]


@contextmanager
def opened(
    memory: Memory, services: Services, *, partial: bool = False, latest: bool = False
) -> Iterator[StoredIndex]:
    if screen := services.screen:
        index = services.indexes.get(
            f"{memory.key} screened", lambda: ScreenedIndex(memory, services, screen)
        )
    else:
        index = services.indexes.get(memory.key, lambda: StoredIndex(memory, services))
    with index.lock:
        was_read = index.refresh()
        if latest and not was_read:
            index.catch_up()
        index.make_ready(partial=partial)
        yield index


def cached(memory: Memory, services: Services, *, partial: bool = False) -> AbstractContextManager[Index]:
    """Yield the index as this process last saw it: current only just after a read or a commit.

    While the index is being built, this raises IndexBuildingError, unless a `partial` one will do.
    """
    return opened(memory, services, partial=partial)


def current(memory: Memory, services: Services, *, partial: bool = False) -> AbstractContextManager[Index]:
    return opened(memory, services, partial=partial, latest=True)


def commit(memory: Memory, decide: Decision, services: Services, *, partial: bool = False) -> Entry | None:
    """Store the operations that `decide` chooses for the latest state; it is asked again if that moves on.

    A put that succeeds proves the index current, so the usual case is one round trip. A decision to
    do nothing proves nothing, so it stands only once it has been made on a fresh read.
    """
    write_id = secrets.token_hex(8)
    with opened(memory, services, partial=partial) as index:
        for _ in range(_ATTEMPTS):
            index.make_ready(partial=partial)
            seen = index.number
            operations = tuple(decide(index))
            if index.number != seen:  # it was opened again, to find a segment
                continue
            if not operations:
                if index.catch_up():
                    continue
                return None
            entry = Entry(seen + 1, write_id, services.now(), operations)
            if size(entry.dumps()) > MAX_ENTRY_BYTES:
                raise TooLargeError("That is too much to change at once. Do it in smaller parts.")
            try:
                services.journal.append(memory, entry)
            except NumberTakenError:
                # The SDK retries a put whose answer was lost, so the winner can be this very write.
                winner = index.catch_up()
                if not winner or winner.write_id != write_id:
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


def publish(name: EventName, memory: Memory, number: int, services: Services) -> None:
    with suppress(StoreUnavailableError):  # the entry is due, so the sweep will find it
        services.events.publish(name, memory, number)


def finish(
    step: Step,
    memory: Memory,
    through: int,
    then: Step | None,
    services: Services,
    deadline: Deadline | None = None,
) -> bool:
    """Record that a step is done for the entries up to a number, leaving the last due for the next step.

    Return whether there was time for them all: a large import leaves thousands.
    """
    numbers = [number for _, number in services.journal.due(step, memory) if number <= through]
    for count, number in enumerate(numbers):
        if deadline and count >= _FINISHED_AT_LEAST and not deadline.left:
            return False
        services.journal.set_due(memory, number, then if number == numbers[-1] else None)
    return True


def postpone(group: str, name: str, record: Record, longest_seconds: int, services: Services) -> None:
    """Put off the work that a record stands for, since it failed: twice as long each time."""
    wait = min(2 * record.get("wait", 0) or _FIRST_RETRY_SECONDS, longest_seconds)
    later = {"wait": wait, "retry_at": services.now().timestamp() + wait}
    services.records.update(group, name, later, require="owner")


def is_postponed(record: Record, services: Services) -> bool:
    return bool(record.get("retry_at", 0) > services.now().timestamp())


@contextmanager
def lease(name: str, deadline: Deadline, services: Services, *, wait: bool) -> Iterator[bool]:
    """Yield whether we hold the lease, if need be after waiting for half of the time left."""
    for _ in range(int(deadline.left / 2 / _POLL_SECONDS) if wait else 0):
        with services.leases.hold(name, deadline.left + _LEASE_MARGIN) as is_ours:
            if is_ours:
                yield True
                return
        services.sleep(_POLL_SECONDS)
    with services.leases.hold(name, deadline.left + _LEASE_MARGIN) as is_ours:
        yield is_ours


def user_lease(
    user: str, deadline: Deadline, services: Services, *, wait: bool
) -> AbstractContextManager[bool]:
    """Yield whether we hold the lease that guards a user's saved indexes, their Gist, and erasing."""
    return lease(f"sync {Memory(user).key}", deadline, services, wait=wait)
