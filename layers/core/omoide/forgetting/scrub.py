"""Destroying erased text where it is stored, and saving the index. Only under the user's lease."""

from collections.abc import Collection, Iterator, Mapping

from omoide.base.errors import DiskFullError, IndexBuildingError
from omoide.files.keeping import delete_erased
from omoide.index.store import Index
from omoide.journal import operations as op
from omoide.journal.entries import Entry, Memory, Step
from omoide.memory.commits import commit, finish, publish
from omoide.memory.opening import StoredIndex
from omoide.memory.saving import discard, save_if_due, whole_index
from omoide.memory.services import Services
from omoide.notes.secrecy import awaiting_judging
from omoide.ports import Deadline

MOST_BLANKED = 50_000  # entries, in one step
_READ_AT_ONCE = 25


def scrub(memory: Memory, deadline: Deadline, services: Services) -> bool:
    """Return whether the memory is clean. If time ran out, it stays due, and another event goes on."""
    try:
        index = whole_index(memory, deadline, services)
        is_done = index is not None and _scrub(memory, index, deadline, services)
    except IndexBuildingError:  # a segment was found to be lost
        is_done = False
    if not is_done:
        publish("MemoryChanged", memory, 0, services)
    return is_done


def _scrub(memory: Memory, index: StoredIndex, deadline: Deadline, services: Services) -> bool:
    with index.lock:
        through, was_clean = index.number, index.is_scrubbed
        dirty = index.erasures.to_blank(MOST_BLANKED)
        to_summarize = index.messages.count_waiting(most=1) or services.embedder or awaiting_judging(index)
    # Files and the journal go first: saving takes room, which a full disk does not have.
    if not was_clean:
        delete_erased(memory, services)
    try:
        blanked = 0 if was_clean else _blank(memory, dirty, Deadline(deadline.left / 2), services)
    except DiskFullError:
        discard(memory, services)  # which holds the text too, and whose room may be enough
        blanked = _blank(memory, dirty, Deadline(deadline.left / 2), services)
    try:
        if not save_if_due(memory, index, deadline, services):
            return False
    except DiskFullError:
        if was_clean:
            raise
        discard(memory, services)
    if not was_clean:
        commit(memory, lambda _: [op.Scrubbed(through, blanked)], services)
    if blanked < max(dirty, default=0) or len(dirty) == MOST_BLANKED:
        return False
    return finish(
        Step.SYNC, memory, through, Step.SUMMARIZE if to_summarize else Step.COMPACT, services, deadline
    )


def _blank(
    memory: Memory, dirty: Mapping[int, Collection[str]], deadline: Deadline, services: Services
) -> int:
    """Blank these ids in these entries, in order and while there is time. Return the last one done."""
    numbers, last = list(dirty), 0

    def blanks() -> Iterator[Entry]:
        nonlocal last
        for start in range(0, len(numbers), _READ_AT_ONCE):
            some = numbers[start : start + _READ_AT_ONCE]
            for entry in services.journal.get_all(memory, some):
                if (blank := entry.without(dirty[entry.number])) != entry:
                    yield blank
            last = some[-1]
            if not deadline.left:
                return

    services.journal.blank(memory, blanks())
    return last


def wipe_leftovers(memory: Memory, services: Services) -> None:
    """Erase all of a memory that has no owner any more, unless nothing is left in it."""

    def decide(index: Index) -> list[op.Operation]:
        holds_any = index.messages.count() or index.facts.count() or index.last.notes > index.last.wipe
        may_hold_more = not index.is_whole and not index.last.wipe
        return [op.Wipe()] if holds_any or may_hold_more else []

    commit(memory, decide, services, partial=True)
