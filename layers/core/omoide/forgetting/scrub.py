"""Destroying erased text where it is stored, and saving the snapshot. Only under the user's lease."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from omoide.index.store import SUMMARY, Index
from omoide.journal.entries import Change, Entry, Memory
from omoide.memory.commits import commit, current, finish
from omoide.memory.services import Services
from omoide.ports import Deadline

SNAPSHOT_EVERY = 200  # entries and messages


def scrub(memory: Memory, deadline: Deadline, services: Services) -> bool:
    """Return whether the memory is clean. If time ran out, it stays due and the sweep goes on from here."""
    with current(memory, services) as index:
        through, clean = index.number, index.is_scrubbed
        dirty = index.rows("select entry, id from dirty order by entry")
        outdated = index.last("erase") > index.last("scrub") or index.unsaved >= SNAPSHOT_EVERY
        snapshot = index.snapshot() if outdated else None
        foldable = index.unfolded() or services.embedder
    if snapshot:
        services.snapshots.put(memory.key, snapshot)
    blanked = 0

    def blanks() -> Iterator[Entry]:
        nonlocal blanked
        for number, rows in groupby(dirty, key=lambda row: row[0]):
            if blanked and deadline.left < 5:
                return
            entry, ids = services.journal.get(memory, number), {id for _, id in rows}
            yield replace(entry, change=entry.change.without(ids, summary=SUMMARY in ids))
            blanked = number

    if not clean:
        services.journal.blank(memory, blanks())
        commit(memory, lambda _: Change(scrubbed=through, blanked=blanked), services)
    if dirty and blanked < dirty[-1][0]:
        return False
    finish("sync", memory, through, "fold" if foldable else "compact", services)
    return True


def wipe_leftovers(memory: Memory, services: Services) -> None:
    """Erase all of a memory that has no owner any more, unless nothing is left in it."""

    def decide(index: Index) -> Change:
        holds_any = index.value("select 1 from messages union all select 1 from facts limit 1")
        return Change(wipe=bool(holds_any) or index.last("notes") > index.last("wipe"))

    commit(memory, decide, services)
