"""Hiding and restoring. A hide only filters, so undoing it brings back exactly what was there."""

import secrets
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from omoide.base.errors import NotFoundError
from omoide.forgetting.naming import Selection, Target, named
from omoide.forgetting.previews import preview_json, selection_json
from omoide.forgetting.selection import select
from omoide.index.hides import Act
from omoide.index.store import Index
from omoide.journal.entries import Memory
from omoide.journal.operations import EditSummary, Hide, Operation, Replace, Restore, SetStage
from omoide.journal.parts import parts_among
from omoide.memory.commits import change_notes, current
from omoide.memory.services import Services
from omoide.notes.sources import lines_drawn_from


def hide_id() -> str:
    return "h" + secrets.token_hex(8)


def hiding(index: Index, found: Selection, id: str, request: Collection[str] = ()) -> list[Operation]:
    """Return the operations that hide a selection, or none if all of it is out of sight already.

    The act lists what other acts hide too, so that undoing one of those does not undo part of this one.
    """
    ids = tuple(each for each in found.ids if each not in request)
    return [Hide(id, ids, tuple(request)), *summarizing_again(index, ids)] if index.visible(ids) else []


def summarizing_again(index: Index, ids: Iterable[str]) -> Iterator[Operation]:
    """Yield the operations that have the person's messages summarized anew, if these ids name their parts."""
    headers = [header for header in index.messages.headers(parts_among(ids)) if header.role == "user"]
    stages = index.messages.stages(header.id for header in headers)
    done = [header for header in headers if stages[header.id] == "done"]
    if in_chat := tuple(header.id for header in done if header.origin == "chat"):
        yield SetStage("new", in_chat)
    if imported := tuple(header.id for header in done if header.origin == "import"):
        yield SetStage("backlog", imported)


def undoing(index: Index, act: Act) -> list[Operation]:
    """Return the operations that take a hide back. The request for it stays out, since it no longer holds."""
    restoring = [Restore(act.id, act.ids + act.request), *_summarizing_restored(index, act.ids)]
    return [*restoring, Replace(act.request)] if act.request else restoring


def _summarizing_restored(index: Index, ids: Collection[str]) -> Iterator[Operation]:
    """Yield the operations that keep the summary true of the messages whose parts are among these ids.

    A message that is whole again, and whose old lines are back, needs none of those written of its rest.
    """
    parts = parts_among(ids)
    gaps = index.hides.parts(parts)
    whole = {id for id in parts if gaps.get(id) == parts[id]}
    lines = [line for line in lines_drawn_from(index, whole) if line.author == "model"] if whole else []
    back = [line for line in lines if line.id in ids]
    as_before = whole.intersection(source for line in back for source in line.sources)
    yield from summarizing_again(index, (part.id for id in parts.keys() - as_before for part in parts[id]))
    if as_before:
        yield SetStage("done", tuple(sorted(as_before)))
        hidden_at = max((until or 0 for _, until in index.listings.spans(n.id for n in back)), default=0)
        since = index.listings.since(hidden_at)
        if later := tuple(n.id for n in lines if n.id in since and as_before.issuperset(n.sources)):
            yield EditSummary(drop=later)


def hide(memory: Memory, target: Target, services: Services, *, confirm: bool = True) -> dict[str, Any]:
    reply: dict[str, Any] = {}
    id = hide_id()

    def decide(index: Index) -> list[Operation]:
        found = select(index, target)
        operations = hiding(index, found, id) if confirm else []
        reply.update(
            preview_json(index, found.only(index.visible(found.ids))), hide=id if operations else None
        )
        return operations

    if confirm:
        change_notes(memory, decide, services)
    else:
        with current(memory, services) as index:
            decide(index)
    return reply


def restore(memory: Memory, target: Target | str, services: Services) -> dict[str, Any]:
    """Restore what a target names with what was hidden along with it; or, given a hide's id, undo that."""
    restored: list[str] = []

    def decide(index: Index) -> list[Operation]:
        operations = _undoing_by_id(index, target) if isinstance(target, str) else _restoring(index, target)
        if isinstance(target, Target):  # a replacement comes back whole, or its turns would not make sense
            acts = index.hides.acts_replacing(set(target.ids) - index.hides.hidden(target.ids))
            operations += [operation for act in acts for operation in undoing(index, act)]
        restored[:] = [id for each in operations if isinstance(each, Restore) for id in each.ids]
        return operations

    change_notes(memory, decide, services)
    with current(memory, services) as index:
        return selection_json(index, Selection.of(index, index.visible(restored)))


def _undoing_by_id(index: Index, id: str) -> list[Operation]:
    if not (act := index.hides.act(id)):
        raise NotFoundError("There is no hide with that id.", field="hide")
    return undoing(index, act) if act.ids or act.request else []


def _restoring(index: Index, target: Target) -> list[Operation]:
    wanted = named(index, target)
    # To name a message is to ask for its hidden parts too.
    by_id = [id for id in wanted.messages if wanted.why[id] == "named"]
    parts = [part.id for parts in index.hides.hidden_parts(by_id).values() for part in parts]
    hidden = index.hides.hidden([*wanted.ids, *parts])
    if not hidden:
        return []
    together = hidden.union(select(index, target if target.text else Target(ids=tuple(hidden))).ids)
    operations: list[Operation] = []
    for act in index.hides.acts_hiding(hidden):
        # What would give away a fact that stays hidden stays hidden too, unless it was named by its id.
        staying = Selection.of(index, [id for id in act.ids if id not in together])
        kept = select(index, Target(ids=tuple(staying.facts)))
        ids = together.difference(kept.messages, kept.parts, kept.lines).union(target.ids, parts)
        if ids.issuperset(act.ids):
            operations += undoing(index, act)
        elif some := tuple(sorted(ids.intersection(act.ids))):
            operations += [Restore(act.id, some), *_summarizing_restored(index, some)]
    return operations
