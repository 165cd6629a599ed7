"""What the use cases need from outside. Adapters raise our errors, never a vendor's."""

import time
from collections.abc import Collection, Container, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import date
from typing import Any, Literal, NamedTuple, Protocol, runtime_checkable

from omoide.base.model_calls import ModelReply, ModelRequest
from omoide.journal.entries import Entry, Memory, Step
from omoide.journal.messages import Message

Record = dict[str, Any]
EventName = Literal[
    "TurnsRecorded",
    "AnswerDue",
    "MemoryChanged",
    "SummaryDue",
    "EmbeddingDue",
    "CompactionDue",
    "SyncDue",
    "UploadDue",
    "FilesDue",
    "ReminderDue",
    "Wake",
]


class Deadline:
    def __init__(self, seconds: float) -> None:
        self._start = time.monotonic()
        self._end = self._start + seconds

    def within(self, seconds: float) -> "Deadline":
        """Return this deadline, brought forward to no later than `seconds` from its start."""
        return Deadline(min(self._end, self._start + seconds) - time.monotonic())

    @property
    def left(self) -> float:
        return max(0.0, self._end - time.monotonic())


class Journal(Protocol):
    def read(self, memory: Memory, after: int) -> Iterator[Entry]:
        """Yield every entry stored after that number, in order; nothing for a new memory."""

    def read_backwards(self, memory: Memory) -> Iterator[Entry]:
        """Yield every entry, the latest first."""

    def get(self, memory: Memory, number: int) -> Entry: ...

    def get_all(self, memory: Memory, numbers: Collection[int]) -> Iterator[Entry]:
        """Yield these entries, in no order."""

    def messages(self, memory: Memory, numbers: Collection[int], ids: Container[str]) -> Iterator[Message]:
        """Yield, in no order, those messages of these entries."""

    def append(self, memory: Memory, entry: Entry) -> None:
        """Store it, due for its first step. Raise NumberTakenError if the place is taken."""

    def blank(self, memory: Memory, entries: Iterable[Entry]) -> None:
        """Overwrite these entries, leaving no trace of their old text. Those that are due stay so."""

    def due(self, step: Step, memory: Memory | None = None) -> Iterator[tuple[Memory, int]]:
        """Yield the entries that are due, by memory key and number. The very latest may be missing."""

    def set_due(self, memory: Memory, number: int, step: Step | None) -> None:
        """Make an entry due for a step, or for none.

        Only an entry that is due holds the names of its user and persona, so that an erase leaves none.
        """


class Records(Protocol):
    """Small flat JSON objects, by group and name: accounts, usage and the state of background work."""

    def get(self, group: str, name: str) -> Record:
        """Return an empty record for one that does not exist."""

    def find(self, group: str, prefix: str = "") -> Iterator[tuple[str, Record]]:
        """Yield names and records, sorted by name."""

    def update(
        self,
        group: str,
        name: str,
        put: Mapping[str, Any] | None = None,
        *,
        add: Mapping[str, int] | None = None,
        remove: Collection[str] = (),
        require: str = "",
        expect: Mapping[str, Any] | None = None,
    ) -> Record:
        """Change fields atomically, and return the record.

        If it lacks the field `require`, or a field differs from `expect` (where None means that it is
        absent), change nothing and return an empty record.
        """

    def delete(self, group: str, name: str) -> None: ...


class Leases(Protocol):
    def hold(self, name: str, seconds: float) -> AbstractContextManager[bool]:
        """Yield whether we got it. A holder that dies loses it within `seconds`."""


class Blobs(Protocol):
    """Bytes by name. GitHub tokens have such a store."""

    def get(self, name: str) -> bytes | None: ...

    def put(self, name: str, value: bytes) -> None: ...

    def delete(self, name: str) -> None: ...


class Snapshots(Blobs, Protocol):
    """The heads and segments of indexes, and uploads. A put that fails leaves what was there."""

    def get_all(self, names: Sequence[str]) -> Iterator[bytes | None]:
        """Yield each one's bytes in turn, having asked for all at once."""

    def names(self, prefix: str) -> list[str]:
        """Return the names that start so, even of blobs that a crash left half written."""


class Events(Protocol):
    def publish(self, name: EventName, memory: Memory, number: int) -> None:
        """Publish an event. It may arrive twice, late or never."""

    def publish_all(self, name: EventName, memories: Sequence[Memory]) -> None:
        """Publish an event for each memory. If some are not taken, the rest still are, and then it raises."""


class Model(Protocol):
    def stream(self, request: ModelRequest, deadline: Deadline) -> Generator[str | ModelReply, None, None]:
        """Yield pieces of text as they come, then one reply whose text is the pieces joined.

        While nothing comes, yield "" about once a second. Before the first piece, a failure is retried
        or raised; after it, the reply is cut, unless the model refuses to go on.
        Closing the generator drops the connection.
        """

    def complete(self, request: ModelRequest, deadline: Deadline) -> ModelReply:
        """Retry what can succeed before the deadline; otherwise raise a ModelError."""

    def retirement(self, deadline: Deadline) -> date | None:
        """Return the day that the configured model shuts down, where its provider says."""


@runtime_checkable
class NoteTaker(Protocol):
    """A model too small for the summarizer's instructions, which takes notes in a way of its own."""

    def take_notes(self, said: Mapping[int, str], facts: Mapping[int, str], deadline: Deadline) -> Record:
        """Return the summarizer's `add_lines` and `facts`, given the person's messages and known facts.

        Both come by their numbers. A failure is a ModelError.
        """

    def is_secret(self, note: str) -> bool:
        """Say whether a note that the person typed should stay out of the Gist."""


class Embedder(Protocol):
    def embed(self, texts: Sequence[str], deadline: Deadline) -> list[list[float]]:
        """Return one vector for each text, or raise a ModelError."""


class Subscription(NamedTuple):
    """Where a browser takes pushes, and the keys that they are encrypted to."""

    endpoint: str
    p256dh: str
    auth: str


PushOutcome = Literal["taken", "gone", "failed"]


class Push(Protocol):
    """Web Push. A `key` is the private one that signs every push."""

    def new_key(self) -> str: ...

    def public_key(self, key: str) -> str: ...

    def check(self, subscription: Subscription) -> None:
        """Raise InvalidInputError unless it is sound, and at a known push service."""

    def send(self, subscription: Subscription, payload: bytes, key: str, deadline: Deadline) -> PushOutcome:
        """A subscription that is "gone" will never take another; after "failed", it may."""


@dataclass(frozen=True)
class Gist:
    id: str
    url: str
    public: bool
    files: Mapping[str, str]  # whole, never truncated
    etag: str = ""


class GitHub(Protocol):
    """One token's view of GitHub. Failures are GistErrors."""

    def get(self, gist: str, revision: str = "") -> Gist: ...

    def changed(self, gist: str, etag: str) -> bool: ...

    def revisions(self, gist: str) -> Iterator[str]:
        """Yield them newest first."""

    def create(self, description: str, files: Mapping[str, str]) -> Gist: ...

    def find(self, description: str) -> list[str]:
        """Return the ids of the account's recent gists with exactly that description."""

    def write(self, gist: str, files: Mapping[str, str]) -> None: ...

    def delete(self, gist: str) -> None: ...
