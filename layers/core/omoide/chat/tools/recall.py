"""The `recall` tool: searching the facts and past messages."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, tzinfo
from typing import TYPE_CHECKING, Self

from omoide.base.fields import Fields
from omoide.base.text import clip, size
from omoide.chat.tools.definition import OverMcp, OwnTool, Result, ToolWork, extended, schema, text, texts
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
_MAX_QUERIES, _QUERY_BYTES = 8, 2000
_HIT_BYTES = 800  # the most that an excerpt takes, as a rule
# Only the best hits come with their neighbours, and those too short to be understood alone.
_HITS_WITH_NEIGHBOURS, _TOO_SHORT_BYTES = 3, 30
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
        "that their likes, needs or circumstances could change. People seldom name the topic, so give "
        "several wordings at once: the words that they would have used in passing, in each language.",
        queries=texts(f"Up to {_MAX_QUERIES}, each a few keywords. Leave out to sample a period."),
        query=text("In place of one of those."),
        speaker=text('Only what "user", "assistant" or somebody of this name said. To count, give "user".'),
        after=text('The "next" of the last page.'),
        **{"from": text("First day said or planned, YYYY-MM-DD."), "to": text("Last day.")},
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

    def may_follow_the_web(self, given: Fields) -> bool:
        return True

    def run(self, given: Fields, room: int) -> Result:
        return _recall(Reader.during(self.work, room), given)


def _recall(reader: Reader, given: Fields) -> Result:
    """Return a page of the messages that match; with nothing to match, of the latest ones."""
    from omoide.recall.search import Search, search  # here, since most cold starts never search

    most = max(2, min(_MAX_HITS, reader.room // _HIT_BYTES))
    limit = min(most, given.integer("limit", 1, _MAX_HITS, most))
    wanted = Search.parse(given, "query", reader.zone, given.texts("queries", _MAX_QUERIES, _QUERY_BYTES))
    wanted = replace(wanted, limit=limit, for_model=True, without=reader.without)
    found = search(reader.memory, wanted, reader.services)
    return {
        "facts": [fact_for_model(fact) for fact in found.facts[:most]],
        **({"more_facts": "Narrower words or days reach them."} if found.facts[most:] else {}),
        "messages": list(_hits(found.results, reader)),
        "total": found.total - found.near,
        **({} if found.total_is_exact else {"note": "There are more. A shorter period reaches them."}),
        "next": found.next,
    }


def _hits(found: Sequence["results.Result"], reader: Reader) -> Iterator[Result]:
    listed = {result.message.id for result in found}
    for place, result in enumerate(found):
        whole = result.message.content
        fits = size(whole) <= reader.room // len(found)
        hit = message_for_model(result.message, whole if fits else result.excerpt, reader.zone)
        remarks = {
            "shortened": hit["content"] != whole,
            "near_in_meaning": result.is_only_near,
            "status": result.outdated,
        }
        hit |= {name: remark for name, remark in remarks.items() if remark}
        # An answer often names a subject that the person only described; a short reply says little.
        needs_what_it_answers = result.message.role == "assistant" or size(whole) < _TOO_SHORT_BYTES
        for side, neighbour in (("before", result.before), ("after", result.after)):
            is_needed = place < _HITS_WITH_NEIGHBOURS or (side == "before" and needs_what_it_answers)
            if neighbour and is_needed and neighbour.id not in listed:
                hit[side] = neighbour_for_model(neighbour, neighbour.content)
                listed.add(neighbour.id)
        yield hit


def message_for_model(message: Message, content: str, zone: tzinfo) -> Result:
    speaker = {"name": message.name} if message.name else {}
    if message.app:
        speaker = {"kind": "app", "app": message.app}
    at = message.at.astimezone(zone).isoformat(timespec="minutes")
    return {"id": message.id, "kind": message.role, **speaker, "at": at, "content": content}


def neighbour_for_model(message: Message, content: str) -> Result:
    return {"id": message.id, "kind": message.role, "content": content}


def fact_for_model(fact: Fact) -> Result:
    dates = {"at": fact.at, "until": fact.until, "ended": fact.ended}
    marks = {"instruction": fact.instruction, "secret": fact.secret, "unconfirmed_note_by_app": fact.app}
    marks |= {"on": fact.on, "repeat": fact.repeat, "reminder": fact.notify}
    return (
        {"id": fact.id, "text": masked(fact.text)}
        | {name: mark for name, mark in marks.items() if mark}
        | {name: date.isoformat() for name, date in dates.items() if date}
    )
