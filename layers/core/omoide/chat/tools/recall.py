"""The `recall` tool: searching the facts and past messages."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import UTC, datetime, tzinfo
from typing import TYPE_CHECKING, Self

from omoide.base.fields import Fields
from omoide.base.text import clip, size
from omoide.chat.tools.definition import OverMcp, OwnTool, Result, ToolWork, extended, schema, text
from omoide.journal.entries import Memory
from omoide.journal.facts import Fact
from omoide.journal.messages import Message
from omoide.language.credentials import masked
from omoide.memory.commits import cached
from omoide.memory.services import Services

if TYPE_CHECKING:
    from omoide.recall import results

RESULT_BYTES = 16_000
_MAX_HITS = 20
_HIT_BYTES = 800  # what a hit takes, as a rule, with its neighbours
_SUMMARY_BYTES = 6000
_MOST_STANDING = 50


@dataclass(frozen=True)
class Reader:
    """A model that reads from a memory."""

    memory: Memory
    zone: tzinfo
    services: Services
    room: int = RESULT_BYTES  # about how much a result may take
    without: Collection[str] = ()  # the ids of what it must not find

    @classmethod
    def during(cls, work: ToolWork, room: int) -> Self:
        zone = work.asked.at.tzinfo or UTC
        return cls(work.memory, zone, work.services, room, {work.asked.id, *work.unseen})


def _recall_over_mcp(memory: Memory, given: Fields, now: datetime, services: Services) -> Result:
    """Return what the chat's tool does, and also the notes that omoide's own model has in its prompt."""
    limited = Fields({"limit": 10, **given.values}, "arguments")
    found = _recall(Reader(memory, now.tzinfo or UTC, services), limited)
    if given.has("after"):
        return found
    with cached(memory, services) as index:
        summary, standing = index.lines.text(), index.facts.always_shown(now.date())[-_MOST_STANDING:]
    facts = {fact["id"]: fact for fact in [*map(fact_for_model, standing), *found["facts"]]}
    return {"summary": clip(masked(summary), _SUMMARY_BYTES), **found, "facts": list(facts.values())}


class Recall(OwnTool):
    schema = schema(
        "recall",
        "Search the user's facts and past messages. Use it before saying that you do not know or remember "
        "something about them, and to count or list; and, if your notes are incomplete, before any advice "
        "that their likes, needs or circumstances could change. It matches words, not meanings, and people "
        "seldom name the topic: search for the words that they would have used in passing, one subject a "
        "call. If that misses, search again with other words, or in another language.",
        query=text("A few keywords. Leave out for all of a period."),
        after=text('The "next" of the last page.'),
        **{"from": text("First day, YYYY-MM-DD."), "to": text("Last day.")},
    )
    over_mcp = OverMcp(
        extended(
            schema,
            'It also gives the summary. A fact with "ended" is no longer true.',
            limit={"type": "integer", "minimum": 1, "maximum": _MAX_HITS, "default": 10},
        ),
        _recall_over_mcp,
        {"readOnlyHint": True},
    )

    def run(self, given: Fields, room: int) -> Result:
        return _recall(Reader.during(self.work, room), given)


def _recall(reader: Reader, given: Fields) -> Result:
    """Return a page of the messages that match; with nothing to match, of the latest ones."""
    from omoide.recall.search import Search, search  # here, since most cold starts never search

    most = max(2, min(_MAX_HITS, reader.room // _HIT_BYTES))
    limit = min(most, given.integer("limit", 1, _MAX_HITS, most))
    wanted = Search.parse(given, "query", reader.zone)
    wanted = replace(wanted, limit=limit, for_model=True, without=reader.without)
    found = search(reader.memory, wanted, reader.services)
    return {
        "facts": [fact_for_model(fact) for fact in found.facts[:most]],
        "messages": [_hit(hit, reader.room // len(found.results), reader.zone) for hit in found.results],
        "total": found.total,
        **({} if found.total_is_exact else {"note": "There are more. A shorter period reaches them."}),
        "next": found.next,
    }


def _hit(result: "results.Result", room: int, zone: tzinfo) -> Result:
    whole = result.message.content
    hit = message_for_model(result.message, whole if size(whole) <= room else result.excerpt, zone)
    if hit["content"] != whole:
        hit["shortened"] = True
    for side, neighbour in (("before", result.before), ("after", result.after)):
        if neighbour:
            hit[side] = neighbour_for_model(neighbour, neighbour.content)
    return hit


def message_for_model(message: Message, content: str, zone: tzinfo) -> Result:
    speaker = {"name": message.name} if message.name else {}
    if message.app:
        speaker = {"kind": "app", "app": message.app}
    at = message.at.astimezone(zone).isoformat()
    return {"id": message.id, "kind": message.role, **speaker, "at": at, "content": content}


def neighbour_for_model(message: Message, content: str) -> Result:
    return {"id": message.id, "kind": message.role, "content": content}


def fact_for_model(fact: Fact) -> Result:
    dates = {"at": fact.at, "until": fact.until, "ended": fact.ended}
    marks = {"instruction": fact.instruction, "secret": fact.secret, "unconfirmed_note_by_app": fact.app}
    return (
        {"id": fact.id, "text": masked(fact.text)}
        | {name: mark for name, mark in marks.items() if mark}
        | {name: date.isoformat() for name, date in dates.items() if date}
    )
