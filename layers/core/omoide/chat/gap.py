"""Keeping an answer when a large import pushes its question out of a partial index."""

from omoide.base.errors import IndexBuildingError
from omoide.journal import operations as op
from omoide.journal.entries import Memory
from omoide.memory.services import Services


class Gap:
    """The entries that have been written since a question was last seen to stand."""

    def __init__(self, memory: Memory, services: Services) -> None:
        self._memory, self._journal = memory, services.journal
        self.begins_after = 0  # an entry's number, or 0 if the question has not been seen

    def check(self, answer_id: str) -> None:
        """Read them from the journal, and raise if any may have forgotten or answered the question."""
        if not self.begins_after:
            raise IndexBuildingError
        for entry in self._journal.read(self._memory, self.begins_after):
            if any(_may_bear_on(answer_id, operation) for operation in entry.operations):
                raise IndexBuildingError
            self.begins_after = entry.number


def _may_bear_on(answer_id: str, operation: op.Operation) -> bool:
    if isinstance(operation, op.AddMessages):
        return any(message.id == answer_id for message in operation.messages)
    return isinstance(operation, op.Hide | op.Erase | op.Wipe | op.Replace)
