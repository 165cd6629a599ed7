"""Which conversation a question belongs to, and listing and naming conversations."""

from typing import Any

from omoide.base.errors import NotFoundError
from omoide.base.text import clip, one_line
from omoide.index.headers import Header
from omoide.index.store import Index
from omoide.journal import operations as op
from omoide.journal.entries import Memory
from omoide.journal.messages import PAUSE, Message, Title, conversation_id, title_id
from omoide.memory.commits import change_notes, current
from omoide.memory.services import Services

MAX_TITLE_BYTES = 500
_FIRST_WORDS_BYTES = 80


def conversation_for(index: Index, asked: Message) -> str:
    """Return the conversation that it names; else its key's latest, unless that paused; else a new one."""
    if asked.conversation:
        return asked.conversation
    latest = index.messages.latest_question(asked.key)
    if latest and asked.at.timestamp() - latest.time <= PAUSE.total_seconds():
        return latest.conversation
    return conversation_id(asked.id)


def list_conversations(memory: Memory, after: str, limit: int, services: Services) -> dict[str, Any]:
    """Return a page of the conversations, the latest to be used first."""
    with current(memory, services) as index:
        found = index.messages.conversations(after, limit + 1)
        page = _conversations_json(index, found[:limit])
    return {"conversations": page, "next": page[-1]["id"] if found[limit:] else None}


def show_conversation(memory: Memory, conversation: str, services: Services) -> dict[str, Any]:
    """Return a page that holds just that conversation, or none."""
    with current(memory, services) as index:
        ends = index.messages.ends_of(conversation)
        return {"conversations": _conversations_json(index, [ends] if ends else []), "next": None}


def rename(memory: Memory, conversation: str, title: str, services: Services) -> dict[str, Any]:
    renamed: dict[str, Any] = {}

    def decide(index: Index) -> list[op.Operation]:
        if not (ends := index.messages.ends_of(conversation)):
            raise NotFoundError("There is no such conversation.", field="conversation")
        renamed.update(_conversations_json(index, [ends])[0], title=one_line(title))
        return [op.PutTitles((Title(title_id(), conversation, one_line(title)),))]

    change_notes(memory, decide, services)
    return renamed


def titles(index: Index, conversations: set[str]) -> dict[str, str]:
    """Return each conversation's title: the one that it was given, or else its first words."""
    given = index.titles.visible(conversations)
    untitled = conversations - given.keys() - {""}
    firsts = (header.id for each in untitled for header in index.messages.page("", 1, conversation=each))
    return given | {first.conversation: first_words(first.content) for first in index.messages.many(firsts)}


def first_words(text: str, max_bytes: int = _FIRST_WORDS_BYTES) -> str:
    return clip(one_line(text.lstrip()[: 10 * max_bytes]), max_bytes)


def _conversations_json(index: Index, ends: list[tuple[Header, Header]]) -> list[dict[str, Any]]:
    named = titles(index, {first.conversation for first, _ in ends})
    times = {message.id: message.at for message in index.messages.many(last.id for _, last in ends)}
    return [
        {"id": last.conversation, "title": named[last.conversation], "at": times[last.id].isoformat()}
        for _, last in ends
    ]
