"""One attempt at a time answers a `request_id`, in whatever process; and any process can stop it.

Storing the question makes the first attempt, so an answer that takes under a second writes nothing here.
A longer one signs a record about once a second. Another attempt takes over once the signing ends.
"""

from contextlib import suppress
from datetime import datetime

from omoide.accounts.users import user_id
from omoide.base.errors import StoreUnavailableError
from omoide.journal.entries import Memory
from omoide.journal.messages import message_id
from omoide.memory.services import Services

_PREFIX = "answering "
_SILENT_SECONDS = 5  # after which an attempt counts as crashed
_KEPT_SECONDS = 3600


def question_id(memory: Memory, request_id: str) -> str:
    return message_id(memory.key, request_id)


class Attempt:
    """One request's try at answering.

    With no `request_id`, nobody can repeat or stop the request, so this does nothing.
    """

    def __init__(self, memory: Memory, request_id: str, services: Services) -> None:
        self._services, self._group = services, user_id(memory.user)
        self._name = _PREFIX + question_id(memory, request_id) if request_id else ""
        self._began = self._now()
        self._has_signed = False

    def take_over(self, asked_at: datetime) -> bool:
        """Return whether this is now the attempt that answers, the last having failed or fallen silent."""
        records = self._services.records
        record = records.get(self._group, self._name)
        signed = float(record["signed"]) if "signed" in record else asked_at.timestamp()
        if "failed" not in record and abs(self._now() - signed) < _SILENT_SECONDS:
            return False
        self._has_signed = bool(
            records.update(
                self._group,
                self._name,
                {"signed": str(self._now())},
                remove=["failed"],
                expect={name: record.get(name) for name in ("signed", "failed")},
            )
        )
        return self._has_signed

    def should_stop(self) -> bool:
        """Show that this attempt goes on, and return whether it has been asked to stop."""
        if not self._name:
            return False
        record = self._services.records.update(self._group, self._name, {"signed": str(self._now())})
        self._has_signed = True
        return float(record.get("stopped", 0)) >= self._began

    def stop(self) -> None:
        self._services.records.update(self._group, self._name, {"stopped": str(self._now())})
        self._drop_old_records()

    def succeeded(self) -> None:
        if self._has_signed:
            with suppress(StoreUnavailableError):
                self._services.records.delete(self._group, self._name)

    def failed(self) -> None:
        """Let another attempt take over at once."""
        if self._name:
            with suppress(StoreUnavailableError):
                self._services.records.update(self._group, self._name, {"failed": str(self._now())})
                self._drop_old_records()

    def _drop_old_records(self) -> None:
        for name, times in list(self._services.records.find(self._group, _PREFIX)):
            if max(map(float, times.values()), default=0) < self._now() - _KEPT_SECONDS:
                self._services.records.delete(self._group, name)

    def _now(self) -> float:
        return self._services.now().timestamp()
