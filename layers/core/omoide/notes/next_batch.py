"""Choosing the next batch to summarize and what to show with it, and what all of an import would cost."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self, TypeVar

from omoide.base.settings import Settings
from omoide.base.text import BYTES_PER_TOKEN, batches, size, tokens
from omoide.index.heads import Head
from omoide.index.store import Index
from omoide.journal.facts import Fact
from omoide.journal.messages import Message
from omoide.journal.summary import Line
from omoide.language.terms import words
from omoide.notes import model_lines
from omoide.notes.batch import INSTRUCTIONS, REPLY_BYTES, Batch
from omoide.notes.reply import ITEM_BYTES, reply_tokens, room_for_material
from omoide.notes.speakers import the_persons
from omoide.recall.query import weights

BATCH_MESSAGES = 40
_RELATED_FACTS = 25
_Item = TypeVar("_Item")


@dataclass(frozen=True)
class Room:
    """How many bytes each part of a request may take."""

    messages: int = 16_000
    before: int = 4000
    model_lines: int = 2 * model_lines.MAX_BYTES  # with the JSON around them
    persons_lines: int = 2400
    always_shown_facts: int = 40_000
    related_facts: int = 2400

    @classmethod
    def of(cls, settings: Settings) -> Self:
        """Return the usual room; for a model with a small context, shares of what it has."""
        room = room_for_material(INSTRUCTIONS, settings)
        if room >= sum(vars(cls()).values()):
            return cls()
        tenth = max(room // 10, 400)
        return cls(min(3 * tenth, cls.messages), tenth, 3 * tenth, tenth // 2, 3 * tenth // 2, tenth)

    def weight_of(self, head: Head) -> int:
        return min(head.size, self.messages if head.role == "user" else REPLY_BYTES) + ITEM_BYTES


def next_batch(index: Index, user: str, room: Room, most: int, *, with_before: bool) -> Batch | None:
    """Return the oldest messages that wait, today's talk before an imported backlog, or None if none do."""
    waiting = index.messages.waiting("new", most) or index.messages.waiting("backlog", most)
    heads = next(batches(waiting, room.weight_of, room.messages))
    leading_up = _first_that_fit(_exchanges_before(index, heads), _weight_before, room.before)
    read = index.messages.many(head.id for head in [*leading_up, *heads])
    ids = {head.id for head in heads}
    if not (messages := [message for message in read if message.id in ids]):
        return None
    return Batch(
        messages,
        before=[message for message in read if with_before and message.id not in ids],
        by_person=the_persons(read, user),
        summary=_summary(index, room),
        facts=_facts(index, messages, room),
        message_bytes=room.messages,
    )


def _exchanges_before(index: Index, heads: Sequence[Head]) -> Iterator[Head]:
    """Yield the two messages before the batch in each of its conversations, the nearer one first."""
    firsts = {head.conversation: head for head in reversed(heads)}
    for conversation, first in firsts.items():
        earlier = index.messages.page(first.id, 2, newest_first=True, conversation=conversation)
        refused = index.hides.refused(head.id for head in earlier)
        yield from (head for head in earlier if conversation and head.id not in refused)


def _weight_before(head: Head) -> int:
    return min(head.size, REPLY_BYTES) + ITEM_BYTES


def _summary(index: Index, room: Room) -> list[Line]:
    """Return the model's latest lines, and as many of the person's as fit, imported ones last."""
    lines = index.lines.visible()
    persons = sorted((line for line in lines if line.author == "person"), key=lambda line: bool(line.batch))
    shown = {
        *_first_that_fit(model_lines.by_model(reversed(lines)), _weight_of_note, room.model_lines),
        *_first_that_fit(persons, _weight_of_note, room.persons_lines),
    }
    return [line for line in lines if line in shown]


def _facts(index: Index, messages: Sequence[Message], room: Room) -> list[Fact]:
    """Return the standing facts and instructions, those already drawn from the messages, and related ones."""
    always = index.facts.always_shown(messages[-1].at.date())
    always = _first_that_fit(reversed(always), _weight_of_note, room.always_shown_facts)[::-1]
    drawn = index.facts.drawn_from(message.id for message in messages)
    drawn = index.facts.many(index.facts.current_among(fact.id for fact in drawn))
    said = "\n".join(message.content[: room.messages] for message in messages if message.role == "user")
    matching = index.facts.matching(weights(words(said)), _RELATED_FACTS + len(always), ended=False)
    related = [fact for fact in dict.fromkeys([*drawn, *matching]) if fact not in always]
    return [*always, *_first_that_fit(related, _weight_of_note, room.related_facts)]


def _weight_of_note(note: Fact | Line) -> int:
    return size(note.text) + ITEM_BYTES


def _first_that_fit(items: Iterable[_Item], weigh: Callable[[_Item], int], room: int) -> list[_Item]:
    fitting = []
    for item in items:
        if weigh(item) <= room:
            room -= weigh(item)
            fitting.append(item)
    return fitting


def cost_of_imports(index: Index, settings: Settings) -> dict[str, Any]:
    """Return an estimate for summarizing the imported messages that wait for the person to agree."""
    room = Room.of(settings)
    message_weights = [room.weight_of(head) for head in index.messages.waiting("held", -1)]
    least = room.messages // BATCH_MESSAGES
    in_batches = batches(message_weights, lambda weight: max(weight, least), room.messages)
    calls = len([batch for batch in in_batches if batch])
    usual_notes = model_lines.TIDY_BYTES + room.related_facts + REPLY_BYTES
    each_call = tokens(INSTRUCTIONS) + usual_notes // BYTES_PER_TOKEN
    return {
        "messages": len(message_weights),
        "calls": calls,
        "input_tokens": sum(message_weights) // BYTES_PER_TOKEN + calls * each_call,
        "max_output_tokens": calls * reply_tokens(settings),
        "days": math.ceil(calls / max(1, settings.daily_limit // 2)),
    }
