"""Saving a memory's index."""

from omoide.journal.entries import Memory
from omoide.memory.commits import current
from omoide.memory.services import Services
from omoide.ports import Deadline

_UNSAVED = 5000


def keep_up(memory: Memory, deadline: Deadline, services: Services) -> None:
    """Save the index if it has fallen far behind. Call it between the entries of an import."""
    with current(memory, services) as index:
        if deadline.left and index.unsaved >= _UNSAVED:
            services.snapshots.put(memory.key, index.snapshot())
