"""All that a use case can reach. `omoide.wiring` fills it in."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import NamedTuple

from omoide.base.errors import OmoideError
from omoide.base.settings import Settings
from omoide.memory.opening import IndexCache, Screen
from omoide.ports import (
    Blobs,
    Deadline,
    Embedder,
    Events,
    GitHub,
    Journal,
    Leases,
    Model,
    NoteTaker,
    Push,
    Records,
    Snapshots,
)


class Host(NamedTuple):
    """What differs between the places where omoide runs. The defaults are a laptop's."""

    serves_https: bool = False
    has_schedules: bool = False  # which an operator can turn off
    has_cold_starts: bool = False
    backups: tuple[str, ...] = ()  # the copies that it keeps, out of an erase's reach


@dataclass
class Services:
    settings: Settings
    journal: Journal
    records: Records
    leases: Leases
    snapshots: Snapshots
    files: Snapshots  # the bytes of pictures and documents, which last as the journal does
    tokens: Blobs
    events: Events
    model: Model
    embedder: Embedder | None
    github: Callable[[str, Deadline], GitHub]  # by token
    push: Callable[[], Push]  # loaded when it is first needed
    note_taker: NoteTaker | None = None  # in place of the model, for summarizing
    host: Host = field(default_factory=Host)
    # Has a TimerRang event sent at that time. A laptop sends one every few seconds instead.
    ring_at: Callable[[datetime], None] = lambda time: None
    now: Callable[[], datetime] = lambda: datetime.now(UTC)
    sleep: Callable[[float], None] = time.sleep
    observe: Callable[[str, float], None] = lambda metric, value: None
    warn: Callable[[OmoideError], None] = lambda error: None
    # Loads what a first answer needs besides the memory. It may run while that is being read.
    prepare: Callable[[], None] = lambda: None
    # By user. Reading one from SSM for every poll would be a tenth of a person's bill.
    polling_tokens: dict[str, str] = field(default_factory=dict, repr=False)
    indexes: IndexCache = field(default_factory=IndexCache)
    screen: Screen | None = None  # set for one request, whose key must not see everything
