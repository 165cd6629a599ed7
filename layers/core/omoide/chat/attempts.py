"""One attempt at a time answers a `request_id`, in whatever process; and any process can stop it.

Storing the question makes the first attempt. It signs a record about once a second, and another takes over
once the signing ends. The record outlasts the answer, to tell a repeat while the index is being built.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime

from omoide.accounts.users import user_id
from omoide.base.errors import StoreUnavailableError
from omoide.journal.entries import Memory
from omoide.journal.messages import message_id
from omoide.memory.services import Services
from omoide.ports import Record

_PREFIX = "answering "
_SILENT_SECONDS = 5  # after which an attempt counts as crashed
_KEPT_SECONDS = 3600  # at least


def question_id(memory: Memory, request_id: str) -> str:
    return message_id(memory.key, request_id)


def stop(memory: Memory, request_id: str, services: Services) -> None:
    """Ask the request's answer to end, as it will within about a second, keeping what was written."""
    Attempt(memory, request_id, services).stop()
    drop_old_attempts(memory.user, services)  # so that requests to stop cannot pile up


def drop_old_attempts(user: str, services: Services) -> None:
    oldest_kept = services.now().timestamp() - _KEPT_SECONDS
    for name, times in list(services.records.find(user_id(user), _PREFIX)):
        if max(map(float, times.values()), default=0) < oldest_kept:
            services.records.delete(user_id(user), name)


class Attempt:
    """One request's try at answering.

    With no `request_id`, nobody can repeat or stop the request, so this does nothing.
    """

    def __init__(self, memory: Memory, request_id: str, services: Services) -> None:
        self._services, self._group = services, user_id(memory.user)
        self._name = _PREFIX + question_id(memory, request_id) if request_id else ""
        self._began = self._now()
        self._has_written = False
        self.may_take_over = True
        self.follows_another = False  # which may have stored the question

    def begin(self) -> None:
        """Call it before storing the question."""
        if self._name and not self._has_written:
            self.follows_another = not self._record("began", expect={"began": None})

    def take_over(self, asked_at: datetime) -> bool:
        """Return whether this is now the attempt that answers, the last having failed or fallen silent."""
        if not self.may_take_over:
            return False
        record = self._services.records.get(self._group, self._name)
        signed = float(record["signed"]) if "signed" in record else asked_at.timestamp()
        if "failed" not in record and abs(self._now() - signed) < _SILENT_SECONDS:
            return False
        as_read = {name: record.get(name) for name in ("signed", "failed")}
        return bool(self._record("signed", remove=["failed"], expect=as_read))

    def should_stop(self) -> bool:
        """Show that this attempt goes on, and return whether it has been asked to stop."""
        return bool(self._name) and float(self._record("signed").get("stopped", 0)) >= self._began

    def stop(self) -> None:
        self._record("stopped")

    def failed(self) -> None:
        """Let another attempt take over at once."""
        if self._name:
            with suppress(StoreUnavailableError):
                self._record("failed")

    def leave_no_record(self) -> None:
        if self._has_written:
            with suppress(StoreUnavailableError):
                self._services.records.delete(self._group, self._name)

    def _record(
        self, event: str, *, remove: Sequence[str] = (), expect: Mapping[str, str | None] | None = None
    ) -> Record:
        """Write the time of an event in the request's record, and return the record."""
        self._has_written = True
        return self._services.records.update(
            self._group, self._name, {event: str(self._now())}, remove=remove, expect=expect
        )

    def _now(self) -> float:
        return self._services.now().timestamp()
