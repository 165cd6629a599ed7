"""Destroying erased text where it is stored, and saving the snapshot. Only under the user's lease."""

from collections.abc import Iterator

from omoide.index.store import Index
from omoide.journal import operations as op
from omoide.journal.entries import Entry, Memory
from omoide.memory.commits import commit, current, finish
from omoide.memory.services import Services
from omoide.ports import Deadline

SNAPSHOT_EVERY = 200  # entries and messages


def scrub(memory: Memory, deadline: Deadline, services: Services) -> bool:
    """Return whether the memory is clean. If time ran out, it stays due and the sweep goes on from here."""
    with current(memory, services) as index:
        through, clean = index.number, index.is_scrubbed
        dirty = index.erasures.to_blank()
        outdated = index.last.erase > index.last.scrub or index.unsaved >= SNAPSHOT_EVERY
        snapshot = index.snapshot() if outdated else None
        to_summarize = index.messages.count_waiting() or services.embedder
    if snapshot:
        services.snapshots.put(memory.key, snapshot)
    blanked = 0

    def blanks() -> Iterator[Entry]:
        nonlocal blanked
        for number, ids in dirty.items():
            if blanked and deadline.left < 5:
                return
            yield services.journal.get(memory, number).without(ids)
            blanked = number

    if not clean:
        services.journal.blank(memory, blanks())
        commit(memory, lambda _: [op.Scrubbed(through, blanked)], services)
    if dirty and blanked < max(dirty):
        return False
    finish("sync", memory, through, "fold" if to_summarize else "compact", services)
    return True


def wipe_leftovers(memory: Memory, services: Services) -> None:
    """Erase all of a memory that has no owner any more, unless nothing is left in it."""

    def decide(index: Index) -> list[op.Operation]:
        holds_any = index.messages.count() or index.facts.count() or index.last.notes > index.last.wipe
        return [op.Wipe()] if holds_any else []

    commit(memory, decide, services)
