"""The nightly tidying of a memory that has changed."""

from dataclasses import replace
from datetime import timedelta

from omoide.accounts.usage import call_model
from omoide.accounts.users import Account
from omoide.base.text import size
from omoide.index import search
from omoide.index.rows import IN, json_list
from omoide.index.store import SUMMARY, Index
from omoide.journal.entries import Change, Fact, Memory
from omoide.journal.summary import SUMMARY_BYTES
from omoide.memory.commits import current, finish, revise, revise_unless_stale
from omoide.memory.services import Services
from omoide.notes.duplicates import Compaction, alike
from omoide.ports import Deadline

OLD_SUMMARIES = timedelta(days=30)
_FACTS_PER_CALL = 40


def compact(account: Account, memory: Memory, deadline: Deadline, services: Services) -> bool:
    """Return whether it is finished. If not, the memory stays due and the next run goes on from here."""
    now = account.now(services)

    def by_date(index: Index) -> Change:
        passed = index.facts("where not ended and record ->> 'until' < ? limit 200", f"{now:%Y-%m-%d}")
        # Each summary before one that is itself 30 days old was superseded at least that long ago.
        sql = "select entry from held where id = ? and time < ? order by entry desc limit 2"
        old = index.column(sql, SUMMARY, (now - OLD_SUMMARIES).timestamp())
        return Change(facts=tuple(replace(f, ended=now) for f in passed), prune=old[0] if old[1:] else 0)

    while revise(memory, by_date, services):
        pass
    while deadline.left:
        with current(memory, services) as index:
            seen = index.number
            facts, checked = _possible_duplicates(index)
            work = Compaction(index.summary if size(index.summary) > SUMMARY_BYTES else "", facts)
        if not work.summary and not work.facts:
            finish("compact", memory, seen, None, services)
            return True
        reply = call_model(account, memory.persona, "compact", work.request(), deadline, services)
        revise_unless_stale(memory, replace(work.change(reply, now), compacted=checked), seen, services)
    return False


def _possible_duplicates(index: Index) -> tuple[list[Fact], int]:
    """Return facts listed since the last compaction beside their look-alikes, and how far that got."""
    found: dict[str, Fact] = {}
    checked = index.last("compaction")
    for id, since in index.rows(
        "select id, since from listed where until is null and since > ? order by 2", checked
    ):
        if len(found) >= _FACTS_PER_CALL and since > checked:
            break
        checked = since
        if len(found) < 2 * _FACTS_PER_CALL:
            [fact] = index.facts("where id = ?", id)
            related = index.facts(f"where id {IN}", json_list(search.related_facts(index.db, fact.text, 4)))
            if twins := {other.id: other for other in related if other.id != id and alike(fact, other)}:
                found |= twins | {id: fact}
    return list(found.values()), checked
