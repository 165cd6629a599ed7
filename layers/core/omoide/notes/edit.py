"""The person's own changes to the notes. Each line that they write is journaled as their message."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from omoide.base.errors import ConflictError, NotFoundError
from omoide.base.fields import Fields
from omoide.base.text import clip, one_line
from omoide.index.store import Index
from omoide.journal.entries import Change, Fact, Memory, Message, fact_id, message_id
from omoide.journal.facts import MAX_FACT_BYTES, letters
from omoide.journal.summary import fitted, identity, is_heading, lines_of, wording
from omoide.memory.commits import cached, revise
from omoide.memory.services import Services


def note(id: str, text: str, at: datetime) -> Message:
    return Message(id, "user", text, at, origin="note")


def typed_fact(source: Message, replaces: Fact | None = None) -> Fact:
    text = clip(one_line(source.content), MAX_FACT_BYTES)
    return Fact(fact_id(), text, source.at, (source.id,), standing=bool(replaces and replaces.standing))


def stating(index: Index, statements: Sequence[tuple[Message, Fact, Fact | None]]) -> Change:
    """Add each fact with its source, in place of the one that it corrects. None is added twice."""
    current = {letters(fact.text): fact for fact in index.current_facts()}
    messages, facts, corrections = [], [], []
    for source, fact, old in statements:
        twin = current.get(letters(fact.text))
        if twin and not (old and twin.id == old.id and _differ(old, fact)):
            if fact.standing and not twin.standing:
                facts.append(replace(twin, standing=True))
            fact = twin
        else:
            current[letters(fact.text)] = fact
            facts.append(fact)
        if not index.knows(source.id) and fact is not twin:
            messages.append(source)
        if old and not old.ended and old.id != fact.id:
            facts.append(replace(old, ended=source.at, replaced_by=fact.id))
            corrections.append(source.id)
    # The summary may still say the old thing, so the fold is shown the correction.
    return Change(messages=tuple(messages), facts=tuple(facts), stages=dict.fromkeys(corrections, "again"))


def _differ(old: Fact, new: Fact) -> bool:
    return (old.text, old.standing) != (new.text, new.standing)


def state_fact(memory: Memory, given: Fields, corrects: str, now: datetime, services: Services) -> Fact:
    """Add a fact, or correct the one with the id `corrects`."""
    source = note(message_id(), given.text("text", MAX_FACT_BYTES, required=True), now)

    def decide(index: Index) -> Change:
        old = next(iter(index.facts("where id = ? and not hidden", corrects)), None)
        if corrects and not old:
            raise NotFoundError("There is no fact with that id.")
        if old and old.ended:
            raise ConflictError("That fact has already ended. Correct the current one, or add a new one.")
        fact = typed_fact(source, old)
        return stating(index, [(source, replace(fact, standing=given.flag("standing", fact.standing)), old)])

    with cached(memory, services) as index:
        revise(memory, decide, services)
        words = letters(source.content)
        return next(fact for fact in reversed(index.current_facts()) if letters(fact.text) == words)


def replace_summary(memory: Memory, text: str, now: datetime, services: Services) -> str:
    lines = lines_of(text)

    def notes(index: Index) -> list[Message]:
        known = set(map(identity, lines_of(index.summary)))
        new = [line for line in lines if identity(line) not in known and not is_heading(line)]
        return [note(message_id(), wording(line), now) for line in new]

    revise(memory, lambda index: Change(messages=tuple(notes(index)), summary=fitted(lines)), services)
    return fitted(lines)
