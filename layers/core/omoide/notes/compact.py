"""The nightly tidying of a memory that has changed."""

from dataclasses import replace
from datetime import timedelta

from omoide.accounts.usage import call_model
from omoide.accounts.users import Account
from omoide.index.store import Index
from omoide.journal import operations as op
from omoide.journal.entries import Memory
from omoide.journal.facts import Fact
from omoide.language.terms import words
from omoide.memory.commits import change_notes, change_notes_unless_stale, current, finish
from omoide.memory.services import Services
from omoide.notes.duplicates import Compaction, alike
from omoide.ports import Deadline
from omoide.recall.query import weights

OLD_SUMMARIES = timedelta(days=30)
_FACTS_PER_CALL = 40


def compact(account: Account, memory: Memory, deadline: Deadline, services: Services) -> bool:
    """Return whether it is finished. If not, the memory stays due and the next run goes on from here."""
    now = account.now(services)

    def by_date(index: Index) -> list[op.Operation]:
        passed = tuple(replace(fact, ended=now) for fact in index.facts.past_their_day(now.date(), 200))
        old = index.erasures.last_drop_before(now - OLD_SUMMARIES)
        return [*([op.PutFacts(passed)] if passed else []), *([op.Prune(old)] if old else [])]

    while change_notes(memory, by_date, services):
        pass
    while deadline.left:
        with current(memory, services) as index:
            seen = index.number
            facts, checked = _possible_duplicates(index)
            work = Compaction(facts)
        if not work.facts:
            finish("compact", memory, seen, None, services)
            return True
        reply = call_model(account, memory.persona, "compact", work.request(), deadline, services)
        change_notes_unless_stale(memory, [work.operation(reply, now), op.Compacted(checked)], seen, services)
    return False


def _possible_duplicates(index: Index) -> tuple[list[Fact], int]:
    """Return facts listed since the last compaction beside their look-alikes, and how far that got."""
    found: dict[str, Fact] = {}
    checked = index.last.compaction
    for id, since in index.listings.since(checked).items():
        if len(found) >= _FACTS_PER_CALL and since > checked:
            break
        checked = since
        if len(found) < 2 * _FACTS_PER_CALL and (fact := index.facts.get(id)):
            related = index.facts.matching(weights(words(fact.text)), 4, ended=False)
            if twins := {other.id: other for other in related if other.id != id and alike(fact, other)}:
                found |= twins | {id: fact}
    return list(found.values()), checked
