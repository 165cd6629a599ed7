"""The history as a chat shows it: with titles, and with each answer's sources and receipts."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, tzinfo
from typing import Any, Self

from omoide.base.errors import NotFoundError
from omoide.base.fields import Fields
from omoide.base.text import chunks, is_japanese, size
from omoide.chat.answers import SOURCE_BYTES, visible_sources
from omoide.chat.attempts import question_id
from omoide.chat.conversations import titles
from omoide.chat.receipts import notices_json, receipt_json
from omoide.index.headers import Header
from omoide.index.store import Index
from omoide.journal.entries import Memory
from omoide.journal.messages import Message
from omoide.memory.commits import current
from omoide.memory.services import Services
from omoide.memory.views import PAGE_BYTES, file_json, message_json, page_of_messages, source_json
from omoide.web.links import split_answer


@dataclass(frozen=True)
class Page:
    limit: int
    after: str = ""
    newest_first: bool = False
    conversation: str = ""
    around: str = ""  # the id of a message to have in the middle
    start: datetime | None = None
    request_ids: tuple[str, ...] = ()  # of asks whose caller does not know whether they arrived

    @classmethod
    def parse(cls, given: Fields, zone: tzinfo | None, default_limit: int) -> Self:
        return cls(
            given.integer("limit", 1, 10_000, default_limit),
            given.text("after"),
            given.choice("order", ("oldest", "newest"), "oldest") == "newest",
            given.text("conversation"),
            given.text("around"),
            given.time("from", zone) if given.has("from") else None,
            tuple(filter(None, given.text("request_ids").split(","))),
        )


def history(memory: Memory, page: Page, services: Services) -> dict[str, Any]:
    """Return a page of the visible messages, with the `after` of the next page.

    A page that starts in the middle runs oldest first, and `previous` is the `after` for what is older.
    """
    is_in_middle = bool(page.around or page.start) and not page.after
    newest_first = page.newest_first and not is_in_middle
    with current(memory, services) as index:
        found = _around(index, page) if page.around and is_in_middle else _headers(index, page, newest_first)
        messages = index.messages.many(page_of_messages(found[: page.limit]))
        messages = next(chunks(messages[::-1] if newest_first else messages, _weight, PAGE_BYTES))
        reply: dict[str, Any] = {
            "messages": _messages_json(index, messages),
            "next": messages[-1].id if len(found) > len(messages) else None,
        }
        if is_in_middle:
            first = messages[0].id if messages else ""
            earlier = index.messages.page(first, 1, newest_first=True, conversation=page.conversation)
            reply["previous"] = first if earlier else None
        if page.conversation and not page.after:
            reply["notices"] = notices_json(index, page.conversation)
        if page.request_ids:
            reply["question_ids"] = _stored_questions(index, memory, page.request_ids)
    return reply


def _stored_questions(index: Index, memory: Memory, request_ids: Sequence[str]) -> dict[str, str]:
    """Return the question's id for each of the requests that stored one, even if it has since gone."""
    ids = {request_id: question_id(memory, request_id) for request_id in request_ids}
    stored = index.known(ids.values())
    return {request_id: id for request_id, id in ids.items() if id in stored}


def _headers(index: Index, page: Page, newest_first: bool) -> list[Header]:
    start = None if page.after else page.start
    return index.messages.page(
        page.after, page.limit + 1, newest_first=newest_first, conversation=page.conversation, start=start
    )


def _around(index: Index, page: Page) -> list[Header]:
    middle = index.messages.headers(index.visible([page.around]))
    if not middle or page.conversation not in ("", middle[0].conversation):
        raise NotFoundError('"around" names no message here.', field="around")
    within = page.conversation
    before = index.messages.page(page.around, (page.limit - 1) // 2, newest_first=True, conversation=within)
    # Long messages before it must not push it off the page.
    before = next(chunks(before, lambda header: header.size + 40 * SOURCE_BYTES, PAGE_BYTES // 2))
    after = index.messages.page(page.around, page.limit - len(before), conversation=within)
    return [*reversed(before), *middle, *after]


def _weight(message: Message) -> int:
    return size(message.content) + SOURCE_BYTES * len(message.shown)


def _messages_json(index: Index, messages: Sequence[Message]) -> list[dict[str, Any]]:
    named = titles(index, {message.conversation for message in messages})
    sources = visible_sources(index, (id for message in messages for id in message.shown))
    questions = index.messages.many(message.reply_to for message in messages if message.receipts)
    in_japanese = {question.id for question in questions if is_japanese(question.content)}
    files = index.messages.many(index.visible(id for message in messages for id in message.files))

    def as_json(message: Message) -> dict[str, Any]:
        fields = message_json(message) | {"title": named.get(message.conversation, "")}
        if own := [file_json(file) for file in files if file.reply_to == message.id]:
            fields["files"] = own
        if message.role == "user":
            return fields
        japanese = message.reply_to in in_japanese
        words, looked_up = split_answer(message)
        return fields | {
            "content": words,
            **looked_up.as_json(),
            "cut": message.cut,
            "sources": [source_json(sources[id]) for id in message.shown if id in sources],
            "receipts": [receipt_json(index, receipt, japanese) for receipt in message.receipts],
        }

    return list(map(as_json, messages))
