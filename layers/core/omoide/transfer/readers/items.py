"""What a reader finds in a file, whichever program wrote it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from omoide.base.errors import InvalidInputError
from omoide.base.text import clip, one_line
from omoide.journal.messages import Role

Source = Literal["chatgpt", "claude", "gemini", "list", "csv", "text", "document", "omoide"]
SkipReason = Literal[
    "do_not_remember",
    "unreadable",
    "other_versions",
    "outdated_memories",
    "empty",
    "media",
    "tools",
    "system",
    "other_activity",
    "project_files",
]
MAX_RECORD_CHARACTERS = 40_000_000
FENCE = re.compile(r"```\w*\s*")  # around a file that was copied from an assistant's reply
_TITLE_BYTES = 200


@dataclass(frozen=True)
class Said:
    """A message. One without a `conversation` is given one by the pauses around it."""

    role: Role
    text: str
    at: datetime
    conversation: str = ""
    title: str = ""
    name: str = ""
    id: str = ""  # of all files, only omoide's own CSV has one
    reply_to: str = ""


@dataclass(frozen=True)
class Saved:
    """A saved memory or a custom instruction, to become one fact for each of its lines.

    Some come in a `listing` that the source repeats whole as it changes. Of those, only the latest counts.
    """

    text: str
    at: datetime
    listing: str = ""
    listed_at: datetime | None = None
    is_instruction: bool = False


@dataclass(frozen=True)
class Skipped:
    reason: SkipReason
    count: int = 1
    # Only of what is unreadable:
    where: str = ""
    title: str = ""
    cause: InvalidInputError | None = None


@dataclass(frozen=True)
class Written:
    """A plain summary, or as many of its lines as one request takes."""

    text: str


@dataclass(frozen=True)
class Document:
    """A file that holds no history, and is kept as it is."""

    name: str
    data: bytes


@dataclass(frozen=True)
class WrittenBy:
    source: Source


@dataclass(frozen=True)
class Exported:
    """A line of an omoide export: its first, or one of its pages."""

    where: str
    values: Any


Item = Said | Saved | Skipped | Written | Document | Exported | WrittenBy
Items = Iterator[Item]


def refusal(reason: str, message: str) -> InvalidInputError:
    return InvalidInputError(message, reason=reason)


def as_text(value: Any) -> str:
    """Return a field that should be text, or "" for a null. Anything else is a TypeError."""
    if not isinstance(value, str | None):
        raise TypeError("not text")
    return value or ""


def as_title(value: Any) -> str:
    return clip(one_line(value), _TITLE_BYTES) if isinstance(value, str) else ""


def as_conversation(source: Source, id: Any) -> str:
    """Return the name of a conversation that its source knows by this id."""
    return f"{source}-" + re.sub(r"[^!-~]", "", str(id))[:64]
