"""Adding, correcting and marking a fact by hand, and showing it with its versions."""

from datetime import datetime
from typing import Any

from omoide.agenda.schedule import read_dates, snoozed
from omoide.base.errors import ConflictError, NotFoundError
from omoide.base.fields import Fields
from omoide.index.store import Index
from omoide.journal.entries import Memory
from omoide.journal.facts import MAX_FACT_BYTES, NO_DATES, Dates, Fact
from omoide.journal.messages import Message, message_id
from omoide.journal.operations import Operation
from omoide.language.credentials import masked
from omoide.memory.commits import change_notes, current
from omoide.memory.services import Services
from omoide.memory.views import fact_json, source_json
from omoide.notes.fact_changes import FactChanges, Marks, date_marks, typed_message
from omoide.notes.sources import is_typed

_SOURCES_SHOWN = 10


def state_fact(memory: Memory, given: Fields, id: str, now: datetime, services: Services) -> Fact:
    """Add a fact; or, given its id, make a new version of one, in which omitted fields stay."""
    text = given.text("text", MAX_FACT_BYTES, required=not id or given.has("text"))
    typed, base = typed_message(message_id(), text, now), given.text("base", 100)
    stated = id

    def decide(index: Index) -> list[Operation]:
        nonlocal stated
        changes, old = FactChanges(index), _visible_fact(index, id) if id else None
        marks = _marks(given, old.dates if old else NO_DATES, now)
        if old:
            _correct(old, typed, marks, base, changes)
        elif (known := changes.known_as(typed, marks)) and is_typed(index, known):  # a retry adds nothing
            stated = changes.add_marks(known.id, marks).id
        else:
            stated = changes.state(typed, marks).id
        return changes.operations()

    change_notes(memory, decide, services)
    with current(memory, services) as index:
        return _visible_fact(index, stated)


def _correct(fact: Fact, typed: Message, marks: Marks, base: str, changes: FactChanges) -> None:
    if fact.ended and (typed.content or marks.keys() & {"on", "until", "repeat"}):
        raise ConflictError(
            "That fact has already ended. Correct the current one, or add a new one.", reason="fact_ended"
        )
    changed = changes.reword(fact.id, typed, marks) if typed.content else changes.mark(fact.id, marks)
    is_stale, is_repeat = base not in ("", fact.version), changed.version == fact.version
    if is_stale and not is_repeat:
        raise ConflictError(
            "That fact has changed since you read it. Read it again, and change that.",
            field="base",
            reason="fact_changed",
        )


def copy_lasting_facts(source: Memory, memory: Memory, now: datetime, services: Services) -> int:
    """Copy the standing facts and instructions that are neither secret nor up for review, and count them.

    Each copy is a typed fact of its own: what is done to one later is not done to the other.
    """
    with current(source, services) as index:
        facts = [fact for fact in index.facts.always_shown(now.date()) if not (fact.secret or fact.review)]
    copies = [(typed_message(message_id(), fact.text, now), fact) for fact in facts]
    copied = 0

    def decide(index: Index) -> list[Operation]:
        nonlocal copied
        changes, copied = FactChanges(index), 0
        for typed, fact in copies:
            marks = date_marks(fact.dates._replace(notify=False, snoozed=None))  # or it would come twice
            marks |= Marks(standing=fact.standing, instruction=fact.instruction)
            if not changes.known_as(typed, marks):
                changes.state(typed, marks)
                copied += 1
        return changes.operations()

    change_notes(memory, decide, services)
    return copied


def show_fact(memory: Memory, id: str, services: Services) -> dict[str, Any]:
    """Return a fact with its `versions`: each wording that it has had, and from when, oldest first.

    `said` has the latest messages that it was drawn from.
    """
    with current(memory, services) as index:
        fact, earlier = _visible_fact(index, id), _visible_versions(index, id)
        headers = index.messages.headers(index.visible(fact.sources))[-_SOURCES_SHOWN:]
        said = [
            message
            for message in index.messages.many(header.id for header in headers)
            if message.conversation
        ]
    texts = [*(version.text for version, _ in earlier), fact.text]
    times = [fact.at, *(changed.astimezone(fact.at.tzinfo) for _, changed in earlier)]
    versions: list[dict[str, str]] = []
    for text, at in zip(map(masked, texts), times, strict=True):
        if not versions or versions[-1]["text"] != text:
            versions.append({"text": text, "at": at.isoformat()})
    return fact_json(fact) | {"versions": versions, "said": [source_json(message) for message in said]}


def _visible_versions(index: Index, id: str) -> list[tuple[Fact, datetime]]:
    """Return the earlier versions, but for the wordings that only hidden messages, or parts, said."""
    [stored], [shown] = index.facts.as_stored([id]), index.facts.many([id])
    cut = set() if shown.quote else {stored.quoted}
    earlier = index.facts.wordings(id)[:-1]
    unsaid = [each for each in earlier if each.sources <= index.hides.hidden(each.sources) | cut]
    left_out = [version for each in unsaid if each.sources for version in each.versions]
    return [each for each in index.facts.earlier_versions(id) if each[0] not in left_out]


def _marks(given: Fields, old: Dates, now: datetime) -> Marks:
    dates = read_dates(given, now.tzinfo, old)
    marks = date_marks(snoozed(dates, given, now) if given.has("snooze") else dates, old)
    for name in ("standing", "instruction", "secret"):
        if given.has(name):
            marks[name] = given.flag(name)
    return marks


def _visible_fact(index: Index, id: str) -> Fact:
    if not (found := index.facts.many(index.visible([id]))):
        raise NotFoundError("There is no fact with that id.", reason="no_fact")
    return found[0]
