"""How a memory's parts look to a client, and reading its history in pages."""

from collections.abc import Sequence
from datetime import date, datetime
from typing import Any

from omoide.base.text import chunks, size
from omoide.index.headers import Header
from omoide.journal.entries import Memory
from omoide.journal.facts import Fact
from omoide.journal.messages import Message
from omoide.journal.records import as_plain, dumps
from omoide.journal.summary import Line
from omoide.memory.commits import current
from omoide.memory.services import Services

PAGE_BYTES = 2_000_000  # Lambda returns at most 6 MB, and escapes the page once more
LATEST = 500  # how many ended or hidden things a listing shows at once
_RECORD_BYTES = 250  # what a message weighs without its text
_INTERNAL = (
    "key",
    "shown",
    "screened",
    "receipts",
    "quoted",
    "duplicate",
    "unseen",
    "import_id",
    "batch",  # the same, as it is stored
    "files",
    "sha256",
    "text_parts",
    "file_bytes",
)


def message_json(message: Message) -> dict[str, Any]:
    fields = {name: value for name, value in as_plain(message).items() if name not in _INTERNAL}
    return fields | {"at": message.at.isoformat()} | _file_of(message)


def file_json(file: Message) -> dict[str, Any]:
    return {"id": file.id, "name": file.content, "type": file.media_type, "size": file.file_bytes}


def _file_of(message: Message) -> dict[str, Any]:
    """Return what opens the file that a message is, or is the text of."""
    return (
        {"file": {"id": message.file_id, "name": message.name or message.content}} if message.file_id else {}
    )


def fact_json(fact: Fact) -> dict[str, Any]:
    fields = {name: value for name, value in vars(fact).items() if name not in _INTERNAL}
    dates = {name: value.isoformat() for name, value in fields.items() if isinstance(value, date)}
    derived = {"replaced_by": fact.replaced_by or None, "secret": bool(fact.secret), "version": fact.version}
    return fields | dates | derived


def line_json(line: Line) -> dict[str, Any]:
    return {"id": line.id, "text": line.text, "author": line.author, "secret": bool(line.secret)}


def source_json(source: Message | Fact) -> dict[str, Any]:
    about: dict[str, Any]
    if isinstance(source, Fact):
        about = {"kind": "fact", "content": source.text}
    else:
        about = {"kind": source.role, "content": source.content, "conversation": source.conversation}
        about |= _file_of(source)
    return {
        "id": source.id,
        **about,
        **({"app": source.app} if source.app else {}),
        "at": source.at.isoformat(),
    }


def page_of_facts(facts: Sequence[Fact]) -> list[Fact]:
    """Return as many of the first facts as fit in a reply."""
    return next(chunks(facts, lambda fact: size(dumps(fact)) + _RECORD_BYTES, PAGE_BYTES))


def page_of_messages(headers: Sequence[Header]) -> list[str]:
    """Return the ids of as many of the first messages as fit in a reply."""
    return [
        header.id for header in next(chunks(headers, lambda header: header.size + _RECORD_BYTES, PAGE_BYTES))
    ]


def last_changes(memory: Memory, services: Services) -> dict[str, Any]:
    """Return numbers that rise when the memory changes, when it loses something, and when it is erased."""
    with current(memory, services) as index:
        return {"changed": index.last.entry, "forgotten": index.last.forgetting, "wiped": index.last.wipe}


def page_of_history(
    memory: Memory,
    after: str,
    limit: int,
    services: Services,
    *,
    newest_first: bool = False,
    conversation: str = "",
    start: datetime | None = None,
) -> tuple[list[Message], str | None]:
    """Return a page of the visible messages, by time, and the `after` of the next page."""
    with current(memory, services) as index:
        found = index.messages.page(
            after, limit + 1, newest_first=newest_first, conversation=conversation, start=start
        )
        page = index.messages.many(page_of_messages(found[:limit]))
    if newest_first:
        page.reverse()
    return page, page[-1].id if len(found) > len(page) else None
