"""A message: one thing that the person or the assistant said."""

import secrets
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from omoide.base.text import digest

MAX_MESSAGE_BYTES = 100_000
MAX_NAME_BYTES = 200  # of a conversation, a speaker or a request
MAX_FILES, MAX_FILE_BYTES = 10, 25 * 2**20  # with one question, and of each
PAUSE = timedelta(hours=1)  # a longer one ends a conversation that nobody named

Role = Literal["user", "assistant"]
# A file is a message too, in no conversation: its content is its name, and it replies to the question that
# it came with. Each part of its text is another, which replies to the file.
Author = Literal[Role, "file"]
MediaType = Literal["image/jpeg", "image/png", "image/gif", "image/webp", "application/pdf", "text/plain"]
# A note is a line that the person wrote into the summary or the facts by hand.
Origin = Literal["chat", "import", "note", "file"]
# Where a message stands with summarizing: "new" and "backlog" ones wait for it, and an import is
# "held" back until the person agrees to the cost.
Stage = Literal["new", "held", "backlog", "done"]
FIRST_STAGE: dict[Origin, Stage] = {"chat": "new", "import": "held", "note": "done", "file": "done"}


def message_id(*cause: str) -> str:
    """Return the same id for the same cause, which makes a repeat harmless; with no cause, a new id."""
    return "m" + (digest(*cause) if cause else secrets.token_hex(8))


def answer_id(question: str) -> str:
    return message_id(question, "answer")


def file_ids(question: str, count: int) -> tuple[str, ...]:
    return tuple(message_id(question, "file", str(place)) for place in range(count))


def text_part_id(file: str, place: int) -> str:
    return message_id(file, "text", str(place))


def text_ids(file: "Message") -> list[str]:
    """Return the ids of the parts of a file's text, in order. Some may not be stored yet."""
    return [text_part_id(file.id, place) for place in range(file.text_parts)]


def conversation_id(first_message: str) -> str:
    """Return the id of a conversation that nobody named."""
    return "c" + first_message[1:]


def title_id() -> str:
    return "t" + secrets.token_hex(6)


@dataclass(frozen=True)
class Receipt:
    """What a tool changed. It holds ids, never text, so an erase has nothing to find in it."""

    id: str
    kind: str  # the name of the tool
    items: tuple[str, ...] = ()
    more_may_remain: bool = False  # of what a hide was to take
    no_device: bool = False  # to notify of a reminder, when it was set


@dataclass(frozen=True)
class Message:
    id: str
    role: Author
    content: str
    at: datetime
    origin: Origin = "chat"
    name: str = ""  # of the speaker, where an import gives one; or of the file whose text it holds
    reply_to: str = ""
    conversation: str = ""  # if blank, the index finds one by the pauses; a note has none
    key: str = ""  # the id of the key that asked
    app: str = ""  # the label of the app that wrote it into the notes: these are not the person's words
    import_id: str = ""  # of the import that brought it
    with_document: bool = False  # an app sent it in one turn with other text, which it may be a part of
    replaces: str = ""  # the question that it was asked in place of, by an edit or a regeneration
    files: tuple[str, ...] = ()  # the ids of those that came with a question
    # Only for a file:
    media_type: MediaType | None = None
    file_bytes: int = 0
    sha256: str = ""
    pages: int = 0  # of a PDF
    text_parts: int = 0
    # Only for an answer:
    model: str = ""
    input_tokens: int = 0
    output_tokens: int = 0
    latency_ms: int = 0
    cut: bool = False
    screened: bool = False  # it was written for, or by, a key without secrets
    looked_up: bool = False  # its last paragraph lists the queries and links of that
    shown: tuple[str, ...] = ()  # the messages, facts and summary lines shown besides its conversation
    receipts: tuple[Receipt, ...] = ()

    @property
    def speaker(self) -> str:
        return "" if self.role == "file" else self.name

    @property
    def file_id(self) -> str:
        """The file that it is, or whose text it holds; blank for any other message."""
        if self.role != "file":
            return ""
        return self.id if self.media_type else self.reply_to

    @property
    def is_picture(self) -> bool:
        return (self.media_type or "").startswith("image/")


@dataclass(frozen=True)
class Title:
    """A conversation's title, from the person or an import. Without one, it goes by its first words."""

    id: str
    conversation: str
    text: str
