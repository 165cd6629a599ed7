"""Reading an entry of format 1, which was one record with a field for each kind of change.

Two things need the entries before it, so the index does them: its messages fall into conversations by
their pauses, and a summary line is the person's if they had typed it.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from omoide.base.text import digest
from omoide.journal import operations as op
from omoide.journal.facts import Fact
from omoide.journal.messages import Message, Stage
from omoide.journal.records import load
from omoide.journal.summary import Line


def operations_of(change: Mapping[str, Any], write_id: str) -> Iterator[op.Operation]:
    """Yield the operations that do what the change did, in the order that format 1 did it."""
    messages = tuple(load(Message, each) for each in change.get("messages", ()))
    facts = [load(Fact, each) for each in change.get("facts", ())]
    if change.get("wipe"):
        yield op.Wipe()
    if messages:
        yield op.AddMessages(messages)
    if facts:
        yield op.PutFacts(tuple(with_duplicates_marked(facts, messages)))
    if "vectors" in change:
        yield op.AddVectors(change["embedding_model"], change["vectors"])
    yield from _stages(change.get("stages", {}))
    if change.get("enroll"):
        yield op.QueueImports()
    if "hide" in change:
        yield op.Hide("h" + write_id, tuple(change["hide"]))
    if "restore" in change:
        yield op.Restore("", tuple(change["restore"]))
    if "summary" in change:  # before the erase, which destroys the lines that this drops
        yield op.RewriteSummary(_lines(change["summary"], write_id))
    if "erase" in change:
        yield op.Erase(tuple(change["erase"]))
    if "prune" in change:
        yield op.Prune(change["prune"])
    if "compacted" in change:
        yield op.Compacted(change["compacted"])
    if "scrubbed" in change:
        yield op.Scrubbed(change["scrubbed"], change.get("blanked", 0))


def with_duplicates_marked(facts: Sequence[Fact], messages: Sequence[Message]) -> Iterator[Fact]:
    """Yield the facts, marking those that ended by a correction by hand or by a merge of duplicates."""
    by_id = {fact.id: fact for fact in facts}
    typed = {message.id for message in messages if message.origin == "note"}
    for fact in facts:
        successor = by_id.get(fact.replaced_by)
        is_same = successor is not None and not typed.union(fact.sources).isdisjoint(successor.sources)
        yield replace(fact, duplicate=is_same)


def stage_of(stage: str) -> Stage:
    """Return today's stage. "again" meant that a voided summary was to be rebuilt, which is never done."""
    stages: dict[str, Stage] = {"new": "new", "held": "held", "backlog": "backlog"}
    return stages.get(stage, "done")


def _stages(stages: Mapping[str, str]) -> Iterator[op.SetStage]:
    for stage in dict.fromkeys(stages.values()):
        yield op.SetStage(stage_of(stage), tuple(id for id in stages if stages[id] == stage))


def _lines(summary: str, write_id: str) -> tuple[Line, ...]:
    return tuple(
        Line("s" + digest(write_id, str(place), length=10), text, place, untraced=True)
        for place, text in enumerate(summary.splitlines(), 1)
    )
