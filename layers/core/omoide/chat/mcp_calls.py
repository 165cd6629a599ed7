"""The tools as another app's model has them, over MCP. With no conversation, each call stands alone."""

from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from omoide.base.errors import InvalidInputError
from omoide.base.fields import Fields
from omoide.base.text import clip
from omoide.chat.changes import check_named
from omoide.chat.lookups import Lookups, fact_for_model
from omoide.chat.remembering import corrected_fact
from omoide.forgetting.hiding import hide_id, hiding
from omoide.forgetting.selection import Target, named, select
from omoide.index.store import Index
from omoide.journal import operations as op
from omoide.journal.entries import Memory
from omoide.journal.facts import Fact
from omoide.journal.messages import message_id
from omoide.language.credentials import masked
from omoide.language.terms import content_words
from omoide.memory.commits import cached, change_notes
from omoide.memory.services import Services
from omoide.notes.fact_changes import FactChanges, typed_note
from omoide.notes.learning import Offer

_SUMMARY_BYTES = 6000
_MOST_STANDING = 50


def recall(memory: Memory, given: Fields, now: datetime, services: Services) -> dict[str, Any]:
    """Return what the chat's tool does, and also the notes that omoide's own model has in its prompt."""
    limited = Fields({"limit": 10, **given.values}, "arguments")
    found = Lookups(memory, now.tzinfo or UTC, services).recall(limited)
    if given.has("after"):
        return found
    with cached(memory, services) as index:
        summary, standing = index.lines.text(), index.facts.always_shown(now.date())[-_MOST_STANDING:]
    facts = {fact["id"]: fact for fact in [*map(fact_for_model, standing), *found["facts"]]}
    return {"summary": clip(masked(summary), _SUMMARY_BYTES), **found, "facts": list(facts.values())}


def read(memory: Memory, given: Fields, now: datetime, services: Services) -> dict[str, Any]:
    return Lookups(memory, now.tzinfo or UTC, services).read(given)


def remember(memory: Memory, given: Fields, now: datetime, services: Services) -> dict[str, Any]:
    """Keep an ordinary fact, for the person to review. Only they can make or end an instruction."""
    offer = replace(Offer.parse(given), instruction=False, quote="")
    source = typed_note(message_id(), offer.text, now)
    kept: list[Fact] = []

    def decide(index: Index) -> list[op.Operation]:
        old, facts = corrected_fact(index, given), FactChanges(index)
        if old and old.instruction:
            raise given.error("replaces", "is an instruction, which only the user can change, in omoide")
        same = index.facts.current_among(fact.id for fact in index.facts.with_wording(offer.text))
        if same and not old:  # so that a repeat changes nothing
            kept.extend(index.facts.many(same))
            return []
        kept.append(facts.learn(offer.as_fact([source]), [old.id] if old else []))
        return [op.AddMessages((source,)), *facts.operations()]

    change_notes(memory, decide, services)
    return fact_for_model(kept[-1])


def hide(memory: Memory, given: Fields, _now: datetime, services: Services) -> dict[str, Any]:
    """Hide by id or by text, and return only how much: the words themselves must reach no model."""
    target, id = replace(Target.parse(given), partial=False), hide_id()
    if target.conversation:
        raise InvalidInputError('Give either "ids" or "text".')
    if target.text and not _has_a_word(target.text):
        raise given.error("text", "must hold a word that says what to forget")
    count: dict[str, int] = {}

    def decide(index: Index) -> list[op.Operation]:
        check_named(len(index.visible(named(index, target).ids)))
        found = select(index, target)
        going = found.only(index.visible(found.ids))
        count.update(messages=len(going.messages), facts=len(going.facts))
        return hiding(index, found, id)

    change_notes(memory, decide, services)
    return {"hidden": count}


def _has_a_word(text: str) -> bool:
    """Return whether the text names something.

    One kanji can be a word; one letter, or "the", names nothing.
    """
    return any(len(word) > 1 or not word.isascii() for word in content_words(text))
