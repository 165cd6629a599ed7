"""Reading a memory, and how its parts look to a client."""

from collections.abc import Sequence
from datetime import date
from typing import Any, TypeVar

from omoide.base.errors import InvalidInputError
from omoide.base.text import batches, size
from omoide.index.store import Index
from omoide.journal.entries import Fact, Memory, Message, as_plain, dumps
from omoide.memory.commits import current
from omoide.memory.services import Services

PAGE_BYTES = 2_000_000  # Lambda returns at most 6 MB, and escapes the page once more
LATEST = 500  # how many ended or hidden things a listing shows; an export has them all
_Item = TypeVar("_Item", Message, Fact)


def message_json(message: Message) -> dict[str, Any]:
    return {**as_plain(message), "at": message.at.isoformat()}


def fact_json(fact: Fact) -> dict[str, Any]:
    dates = {name: value.isoformat() for name, value in vars(fact).items() if isinstance(value, date)}
    return {**vars(fact), **dates, "replaced_by": fact.replaced_by or None}


def source_json(source: Message | Fact) -> dict[str, Any]:
    kind, content = (source.role, source.content) if isinstance(source, Message) else ("fact", source.text)
    return {"id": source.id, "kind": kind, "content": content, "at": source.at.isoformat()}


def show_hidden(memory: Memory, services: Services) -> dict[str, Any]:
    with current(memory, services) as index:
        clause = f"where hidden order by time desc, seq desc limit {LATEST}"
        messages = first_page(index.messages(clause))
        return {"messages": [*map(message_json, messages)], "facts": [*map(fact_json, index.facts(clause))]}


def first_page(items: Sequence[_Item]) -> list[_Item]:
    return next(batches(items, lambda item: size(dumps(item)), PAGE_BYTES))


def history(
    memory: Memory, after: str, limit: int, services: Services, *, newest_first: bool = False
) -> tuple[list[Message], str | None]:
    """Return a page of the visible messages, by time, and the `after` of the next page."""
    with current(memory, services) as index:
        found = messages_after(index, after, limit + 1, "not hidden", newest_first=newest_first)
    page = first_page(found[:limit])
    return page, page[-1].id if len(found) > len(page) else None


def messages_after(
    index: Index, after: str, limit: int, condition: str, *, newest_first: bool = False
) -> list[Message]:
    clause, *values = beyond(index, "messages", after, condition, newest_first=newest_first)
    return index.messages(f"{clause} limit {limit}", *values)


def beyond(index: Index, table: str, after: str, condition: str, *, newest_first: bool = False) -> list[Any]:
    """Return the clause, and its values, that lists by time what comes after an id."""
    start = index.rows(f"select time, seq from {table} where id = ?", after)
    if after and not start:
        raise InvalidInputError(f'"after" names none of the {table}. Start again without it.')
    beyond, order = ("<", "desc") if newest_first else (">", "asc")
    where = f"{condition} and (time, seq) {beyond} (?, ?)" if after else condition
    return [f"where {where} order by time {order}, seq {order}", *next(iter(start), ())]
