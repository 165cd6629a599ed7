"""What a journal holds. Changing how any of it is stored means a new FORMAT and a migration."""

import json
import secrets
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from typing import Any, Literal, Self

from omoide.base.errors import SettingsError
from omoide.base.text import digest

FORMAT = 1
DEFAULT_PERSONA = "default"

Role = Literal["user", "assistant"]
# A note is a line that the person wrote into the summary or the facts by hand.
Origin = Literal["chat", "import", "note"]
# Where a message stands with the fold. It takes "new" ones; "held" imports once they are
# "backlog"; and "again" ones for the summary alone, since their facts are already known.
Stage = Literal["new", "held", "backlog", "again", "done"]
FIRST_STAGE: dict[Origin, Stage] = {"chat": "new", "import": "held", "note": "done"}
# The work that an entry can be marked due for, in the order that it is done.
Step = Literal["sync", "fold", "compact"]


@dataclass(frozen=True)
class Memory:
    user: str
    persona: str = DEFAULT_PERSONA

    @property
    def key(self) -> str:
        return digest(self.user, self.persona, length=32)


def message_id(*cause: str) -> str:
    """The same cause gives the same id, which makes a repeat harmless. No cause gives a new id."""
    return "m" + (digest(*cause) if cause else secrets.token_hex(8))


def fact_id() -> str:
    return "f" + secrets.token_hex(5)


@dataclass(frozen=True)
class Message:
    id: str
    role: Role
    content: str
    at: datetime
    origin: Origin = "chat"
    name: str = ""
    reply_to: str = ""
    model: str = ""
    input_tokens: int = 0
    output_tokens: int = 0
    latency_ms: int = 0
    cut: bool = False

    @classmethod
    def load(cls, data: Mapping[str, Any]) -> Self:
        return cls(**{**data, "at": datetime.fromisoformat(data["at"])})


@dataclass(frozen=True)
class Fact:
    """Its text never changes: a correction ends it, and names the fact that replaced it."""

    id: str
    text: str
    at: datetime
    sources: tuple[str, ...] = ()
    keywords: tuple[str, ...] = ()
    standing: bool = False
    until: date | None = None
    ended: datetime | None = None
    replaced_by: str = ""
    restated: datetime | None = None

    @property
    def last_stated(self) -> datetime:
        return self.restated or self.at

    @classmethod
    def load(cls, data: Mapping[str, Any]) -> Self:
        readers: dict[str, Any] = {
            "at": datetime.fromisoformat,
            "ended": datetime.fromisoformat,
            "restated": datetime.fromisoformat,
            "until": date.fromisoformat,
            "sources": tuple,
            "keywords": tuple,
        }
        return cls(**{name: readers[name](v) if name in readers else v for name, v in data.items()})


@dataclass(frozen=True)
class Change:
    """One atomic step of a memory. Its parts apply in this order; most changes use one or two."""

    wipe: bool = False  # erases all that came before
    messages: tuple[Message, ...] = ()
    facts: tuple[Fact, ...] = ()  # added, or replaced by id
    vectors: Mapping[str, str] = field(default_factory=dict)  # packed embeddings by message id
    embedding_model: str = ""
    stages: Mapping[str, Stage] = field(default_factory=dict)
    enroll: bool = False  # all "held" messages become "backlog"
    hide: tuple[str, ...] = ()
    restore: tuple[str, ...] = ()
    erase: tuple[str, ...] | None = None  # even with no ids, it takes superseded summaries with it
    summary: str | None = None
    prune: int = 0  # summaries in entries before this number are to be blanked
    compacted: int = 0  # the facts listed up to this number have been checked for duplicates
    scrubbed: int = 0  # the snapshot is clean of what was erased up to this number...
    blanked: int = 0  # ...and so are the entries up to this one

    def without(self, ids: Collection[str], *, summary: bool) -> Self:
        return replace(
            self,
            messages=tuple(m for m in self.messages if m.id not in ids),
            facts=tuple(f for f in self.facts if f.id not in ids),
            vectors={name: v for name, v in self.vectors.items() if name not in ids},
            summary=None if summary else self.summary,
        )

    @property
    def first_step(self) -> Step | None:
        if self.scrubbed:
            return None
        if self.enroll or replace(self, messages=()) == Change():
            return "fold" if all(m.origin == "chat" for m in self.messages) else "sync"
        return "sync"


@dataclass(frozen=True)
class Entry:
    number: int
    write_id: str
    at: datetime
    change: Change

    def dumps(self) -> str:
        return dumps({"format": FORMAT, **as_plain(self)})

    @classmethod
    def loads(cls, text: str) -> Self:
        data = json.loads(text)
        if data["format"] > FORMAT:
            raise SettingsError("This memory was written by a newer omoide. Upgrade to open it.")
        parts: dict[str, Any] = {k: tuple(v) if isinstance(v, list) else v for k, v in data["change"].items()}
        parts["messages"] = tuple(map(Message.load, parts.get("messages", ())))
        parts["facts"] = tuple(map(Fact.load, parts.get("facts", ())))
        return cls(data["number"], data["write_id"], datetime.fromisoformat(data["at"]), Change(**parts))


def as_plain(value: Any) -> Any:
    """Return a date as text, and one of these records as a dict without its defaults."""
    if isinstance(value, date):
        return value.isoformat()
    fields = value.__dataclass_fields__
    return {name: v for name, v in vars(value).items() if v != fields[name].default and v != {}}


def dumps(value: Any) -> str:
    return json.dumps(value, default=as_plain, ensure_ascii=False, separators=(",", ":"))
