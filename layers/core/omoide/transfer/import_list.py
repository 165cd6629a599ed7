"""A user's imports. All that one brings carries its id, so it can be taken back."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from omoide.accounts.users import Account, user_id
from omoide.base.text import digest
from omoide.index.headers import count_messages
from omoide.index.hides import Act
from omoide.index.store import Index
from omoide.journal.entries import Memory
from omoide.journal.facts import Fact
from omoide.journal.summary import Line
from omoide.memory.commits import current
from omoide.memory.services import Services
from omoide.notes.sources import left_without_source
from omoide.ports import Record
from omoide.transfer.arrivals import UNRECORDED_HIDE

IMPORT_ID = "[A-Za-z0-9-]{1,64}"
_PREFIX = "import "


@dataclass(frozen=True)
class Import:
    """One import into one memory. An omoide export fills several."""

    id: str
    memory: Memory
    at: datetime
    is_partial: bool = False  # its last request has not been stored
    summaries: tuple[str, ...] = ()  # a fingerprint for each page of summary lines that is stored whole

    def came_before(self, act: Act) -> bool:
        """Return whether the person hid this after the import began, so that the import did not bring it."""
        return act.at >= self.at and act.id != UNRECORDED_HIDE

    def has_stored(self, lines: Sequence[Line]) -> bool:
        """Return whether it brought these lines before. The index no longer knows those dropped since."""
        return _fingerprint(lines) in self.summaries


def daily_import_id(now: datetime) -> str:
    """Return the import of requests that name none: a day's count as one."""
    return f"api-{now:%Y%m%d}"


def open_import(memory: Memory, id: str, services: Services) -> Import:
    """Return the import to go on with, or a new one.

    A new one is recorded before it stores anything, so that it can be taken back wherever it stops.
    """
    record = services.records.get(user_id(memory.user), _record_name(id, memory))
    if not (record and _is_stored(memory, id, services)):
        begun = {"at": services.now().isoformat(), "partial": True, "summaries": ""}
        record = services.records.update(user_id(memory.user), _record_name(id, memory), begun)
    return _import_of(record, id, memory)


def record_lines(this: Import, lines: Sequence[Line], services: Services) -> None:
    summaries = " ".join((*this.summaries, _fingerprint(lines)))
    name = _record_name(this.id, this.memory)
    services.records.update(user_id(this.memory.user), name, {"summaries": summaries}, require="at")


def finish_import(user: str, id: str, services: Services) -> None:
    for name, record in list(services.records.find(user_id(user), f"{_PREFIX}{id} ")):
        if record.get("partial"):
            services.records.update(user_id(user), name, {"partial": False}, require="at")


def drop_import(done: Import, services: Services) -> None:
    services.records.delete(user_id(done.memory.user), _record_name(done.id, done.memory))


def find_imports(account: Account, services: Services, id: str = "") -> Iterator[Import]:
    """Yield the imports, or the parts of one, of which anything is still stored."""
    memories = {memory.key: memory for memory in account.memories}
    prefix = f"{_PREFIX}{id} " if id else _PREFIX
    for name, record in list(services.records.find(user_id(account.user), prefix)):
        _, found, key = name.split()
        if (memory := memories.get(key)) and _is_stored(memory, found, services):
            yield _import_of(record, found, memory)


def notes_of_import(index: Index, id: str) -> list[str]:
    """Return the ids of an import's summary lines, and of its facts that have no visible source."""
    lines = (line.id for line in index.lines.everything() if line.import_id == id)
    return [*(fact.id for fact in left_without_source(index, facts_of_import(index, id))), *lines]


def facts_of_import(index: Index, id: str) -> list[Fact]:
    return [fact for fact in index.facts.page_as_stored("", -1) if fact.import_id == id]


def list_imports(account: Account, services: Services) -> list[dict[str, Any]]:
    """Return the imports, newest first, with how much of each is stored."""
    zone = account.now(services).tzinfo
    listed: dict[str, dict[str, Any]] = {}
    for part in sorted(find_imports(account, services), key=lambda part: part.at):
        at = part.at.astimezone(zone).isoformat("T", "seconds")
        about = {"id": part.id, "source": part.id.partition("-")[0], "at": at}
        row = listed.setdefault(part.id, about | {"personas": [], "messages": 0, "facts": 0})
        row["personas"] = sorted([*row["personas"], part.memory.persona])
        row["partial"] = row.get("partial", False) or part.is_partial
        with current(part.memory, services) as index:
            for kind, count in count_messages(index.messages.of_import(part.id, -1)).items():
                row[kind] = row.get(kind, 0) + count
            row["facts"] += len(facts_of_import(index, part.id))
    return list(reversed(listed.values()))


def _is_stored(memory: Memory, id: str, services: Services) -> bool:
    with current(memory, services) as index:
        return bool(index.messages.of_import(id, 1) or notes_of_import(index, id))


def _fingerprint(lines: Sequence[Line]) -> str:
    return digest(*(line.id for line in lines))


def _record_name(id: str, memory: Memory) -> str:
    return f"{_PREFIX}{id} {memory.key}"


def _import_of(record: Record, id: str, memory: Memory) -> Import:
    at = datetime.fromisoformat(record["at"])
    return Import(id, memory, at, record.get("partial", False), tuple(record.get("summaries", "").split()))
