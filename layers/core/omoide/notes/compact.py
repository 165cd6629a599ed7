"""The nightly tidying of a memory that has changed."""

from collections.abc import Collection
from dataclasses import replace
from datetime import datetime, time, timedelta
from functools import partial

from omoide.accounts.usage import call_model
from omoide.accounts.users import Account
from omoide.base.errors import ModelRefusedError
from omoide.base.fields import Fields
from omoide.index.store import Index
from omoide.journal import operations as op
from omoide.journal.entries import Memory, Step
from omoide.journal.facts import Fact
from omoide.journal.summary import Line
from omoide.language.terms import words
from omoide.memory.commits import change_notes, current, finish
from omoide.memory.services import Services
from omoide.notes import model_lines
from omoide.notes.reply import notes_request, read_reply
from omoide.notes.storing import store_unless_stale
from omoide.notes.tidying import (
    INSTRUCTIONS,
    SCHEMA,
    Tidying,
    first_to_judge,
    may_be_duplicates,
    room_to_judge,
)
from omoide.ports import Deadline
from omoide.recall.query import weights

KEEP_DROPPED_LINES = timedelta(days=30)
_FACTS_PER_ENTRY = 100
_DUPLICATES_PER_CALL = 40
_CALLS_TO_JUDGE = 10  # in one night, so that a large import leaves the day's calls for talking


def compact(account: Account, memory: Memory, deadline: Deadline, services: Services) -> bool:
    """Return whether it is finished. If not, the memory stays due and the next run goes on from here."""
    now = account.now(services)
    while change_notes(memory, lambda index: [*_ending(index, now), *_pruning(index, now)], services):
        pass
    room = room_to_judge(services.settings)
    shown: set[str] = set()  # so that what a model refuses or fails to shorten is not sent again tonight
    calls = 0
    while deadline.left:
        with current(memory, services) as index:
            seen = index.number
            duplicates, checked = _possible_duplicates(index)
            tidying = _next_tidying(index, duplicates, shown, room if calls < _CALLS_TO_JUDGE else 0)
        if services.note_taker or not (tidying.facts or tidying.summary):  # a note taker can do none of it
            finish(Step.COMPACT, memory, seen, None, services)
            return True
        notes = _tidy(account, memory, tidying, deadline, services)
        decide = partial(_operations, tidying, notes, checked, account.now(services))
        if store_unless_stale(memory, decide, seen, services):
            shown |= {fact.id for fact in tidying.facts} | {line.id for line in tidying.summary}
        calls += 1
    return False


def _tidy(
    account: Account, memory: Memory, tidying: Tidying, deadline: Deadline, services: Services
) -> Fields | None:
    """Return the model's reply, or None if the provider refuses these notes."""
    request = notes_request(INSTRUCTIONS, tidying.material(), SCHEMA, services.settings)
    try:
        return read_reply(call_model(account, memory.persona, "compact", request, deadline, services), SCHEMA)
    except ModelRefusedError:
        return None


def _operations(
    tidying: Tidying, notes: Fields | None, checked: int, now: datetime, index: Index
) -> list[op.Operation]:
    return [*(tidying.operations(notes, index, now) if notes else []), op.Compacted(checked)]


def _ending(index: Index, now: datetime) -> list[op.Operation]:
    """End each fact whose last day has passed, as of the end of that day."""
    passed = index.facts.past_their_day(now.date(), _FACTS_PER_ENTRY)
    ended = tuple(
        replace(fact, ended=datetime.combine(fact.until, time(23, 59, 59), now.tzinfo), replaced_by="")
        for fact in index.facts.as_stored(fact.id for fact in passed)
        if fact.until
    )
    return [op.PutFacts(ended)] if ended else []


def _pruning(index: Index, now: datetime) -> list[op.Operation]:
    through = index.erasures.last_drop_before(now - KEEP_DROPPED_LINES)
    return [op.Prune(through)] if through else []


def _possible_duplicates(index: Index) -> tuple[list[Fact], int]:
    """Return facts listed since the last compaction beside their look-alikes, and how far that got."""
    found: dict[str, Fact] = {}
    checked = index.last.compaction
    for id, since in index.listings.since(checked).items():
        if len(found) >= _DUPLICATES_PER_CALL and since > checked:
            break
        checked = since
        if len(found) < 2 * _DUPLICATES_PER_CALL and (fact := index.facts.get(id)):
            related = index.facts.matching(weights(words(fact.text)), 4, ended=False)
            if twins := {
                each.id: each for each in related if each.id != id and may_be_duplicates(fact, each)
            }:
                found |= twins | {id: fact}
    return list(found.values()), checked


def _not_judged(index: Index, shown: Collection[str], room: int) -> list[Fact | Line]:
    """Return the next notes of which nobody has said whether they are secret."""
    notes: list[Fact | Line] = [*index.lines.visible(), *index.facts.not_judged()]
    waiting = [note for note in notes if note.secret is None and note.id not in shown]
    return first_to_judge(waiting, room)


def _next_tidying(index: Index, duplicates: list[Fact], shown: Collection[str], room: int) -> Tidying:
    """Return the work for one call: look-alikes, notes to judge, and a model's lines if they are long."""
    to_judge = _not_judged(index, shown, room) if room else []
    lines = index.lines.visible()
    by_model = model_lines.by_model(lines)
    shorten = not shown and model_lines.weight_of(by_model) > model_lines.TIDY_BYTES
    wanted = {*to_judge, *by_model} if shorten else set(to_judge)
    facts = dict.fromkeys([*duplicates, *(note for note in to_judge if isinstance(note, Fact))])
    return Tidying(list(facts), [line for line in lines if line in wanted], shorten)
