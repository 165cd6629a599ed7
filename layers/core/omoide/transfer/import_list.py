"""A user's imports. Each record that one brought carries its id, the batch, so it can be taken back."""

import secrets
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from omoide.accounts.users import Account, user_id
from omoide.index.hides import Act
from omoide.index.store import Index
from omoide.journal.entries import Memory
from omoide.memory.commits import current
from omoide.memory.services import Services
from omoide.notes.sources import left_without_source
from omoide.ports import Record
from omoide.transfer.arrivals import UNRECORDED_HIDE

BATCH = "[A-Za-z0-9-]{1,64}"
_PREFIX = "import "


@dataclass(frozen=True)
class Import:
    """What one import brought into one memory. An omoide export fills several."""

    batch: str
    memory: Memory
    at: datetime
    messages: int = 0
    facts: int = 0

    def came_before(self, act: Act) -> bool:
        """Return whether the person hid this after the import began, so that the import did not bring it."""
        return act.at >= self.at and act.id != UNRECORDED_HIDE


def new_batch(source: str) -> str:
    return f"{source}-{secrets.token_hex(4)}"


def daily_batch(now: datetime) -> str:
    """Return the batch of requests that name none: a day's count as one import."""
    return f"api-{now:%Y%m%d}"


def open_import(memory: Memory, batch: str, services: Services) -> Import:
    """Return an import as far as it has come. A new one begins now."""
    record = services.records.get(user_id(memory.user), _name(batch, memory))
    return _import_of(record, batch, memory) if record else Import(batch, memory, services.now())


def record_import(part: Import, counts: Mapping[str, int], services: Services) -> None:
    added = {kind: counts[kind] for kind in ("messages", "facts")}
    group, name = user_id(part.memory.user), _name(part.batch, part.memory)
    services.records.update(group, name, {"at": part.at.isoformat()}, add=added)


def drop_import(done: Import, services: Services) -> None:
    services.records.delete(user_id(done.memory.user), _name(done.batch, done.memory))


def find_imports(account: Account, services: Services, batch: str = "") -> Iterator[Import]:
    """Yield the imports, or the parts of one, of which anything is still stored."""
    memories = {memory.key: memory for memory in account.memories}
    prefix = f"{_PREFIX}{batch} " if batch else _PREFIX
    for name, record in list(services.records.find(user_id(account.user), prefix)):
        _, found, key = name.split()
        if memory := memories.get(key):
            with current(memory, services) as index:
                is_stored = index.messages.in_batch(found, 1) or notes_in_batch(index, found)
            if is_stored:
                yield _import_of(record, found, memory)


def notes_in_batch(index: Index, batch: str) -> list[str]:
    """Return the ids of an import's summary lines, and of its facts that have no visible source."""
    facts = [fact for fact in index.facts.page_as_stored("", -1) if fact.batch == batch]
    lines = (line.id for line in index.lines.everything() if line.batch == batch)
    return [*(fact.id for fact in left_without_source(index, facts)), *lines]


def list_imports(account: Account, services: Services) -> list[dict[str, Any]]:
    """Return the imports, newest first, with how much each brought."""
    by_batch: dict[str, list[Import]] = {}
    for each in sorted(find_imports(account, services), key=lambda each: each.at, reverse=True):
        by_batch.setdefault(each.batch, []).append(each)
    return [
        {
            "id": batch,
            "source": batch.partition("-")[0],
            "at": parts[-1].at.astimezone(account.now(services).tzinfo).isoformat("T", "seconds"),
            "personas": sorted(part.memory.persona for part in parts),
            **totals(parts),
        }
        for batch, parts in by_batch.items()
    ]


def totals(parts: list[Import]) -> dict[str, int]:
    return {"messages": sum(part.messages for part in parts), "facts": sum(part.facts for part in parts)}


def _name(batch: str, memory: Memory) -> str:
    return f"{_PREFIX}{batch} {memory.key}"


def _import_of(record: Record, batch: str, memory: Memory) -> Import:
    return Import(batch, memory, datetime.fromisoformat(record["at"]), record["messages"], record["facts"])
