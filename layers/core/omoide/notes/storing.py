"""Storing what a model wrote, which took it a while."""

from collections.abc import Sequence

from omoide.index.store import Index
from omoide.journal.entries import Memory
from omoide.journal.operations import Operation
from omoide.memory.commits import Decision, change_notes
from omoide.memory.services import Services


def store_unless_stale(memory: Memory, decide: Decision, seen: int, services: Services) -> bool:
    """Store notes on the memory as it was at entry `seen`, and return whether it still was so.

    New messages do not spoil them, but an edit, a hide or an erase does.
    """

    def decide_if_fresh(index: Index) -> Sequence[Operation]:
        return [] if max(index.last.notes, index.last.removal) > seen else decide(index)

    return change_notes(memory, decide_if_fresh, services) is not None
