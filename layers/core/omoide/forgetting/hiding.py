"""Hiding and restoring. A hide only filters, so undoing it brings back exactly what was there."""

import secrets
from collections.abc import Collection
from typing import Any

from omoide.base.errors import NotFoundError
from omoide.forgetting.selection import Selection, Target, named, select, with_dependants
from omoide.forgetting.views import selection_json
from omoide.index.hides import Act
from omoide.index.store import Index
from omoide.journal.entries import Memory
from omoide.journal.operations import Hide, Operation, Replace, Restore
from omoide.memory.commits import change_notes, current
from omoide.memory.services import Services


def hide_id() -> str:
    return "h" + secrets.token_hex(8)


def hiding(index: Index, found: Selection, id: str, request: Collection[str] = ()) -> list[Operation]:
    """Return the operations that hide a selection, or none if all of it is out of sight already.

    The act lists what other acts hide too, so that undoing one of those does not undo part of this one.
    """
    ids = tuple(each for each in found.ids if each not in request)
    return [Hide(id, ids, tuple(request))] if index.visible(ids) else []


def undoing(act: Act) -> list[Operation]:
    """Return the operations that take a hide back. The request for it stays out, since it no longer holds."""
    return [Restore(act.id, act.ids + act.request), *([Replace(act.request)] if act.request else [])]


def hide(memory: Memory, target: Target, services: Services, *, confirm: bool = True) -> dict[str, Any]:
    reply: dict[str, Any] = {}
    id = hide_id()

    def decide(index: Index) -> list[Operation]:
        found = select(index, target)
        operations = hiding(index, found, id) if confirm else []
        reply.update(
            selection_json(index, found.only(index.visible(found.ids))), hide=id if operations else None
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
        restored[:] = [id for each in operations if isinstance(each, Restore) for id in each.ids]
        return operations

    change_notes(memory, decide, services)
    with current(memory, services) as index:
        return selection_json(index, Selection.of(index, index.visible(restored)))


def _undoing_by_id(index: Index, id: str) -> list[Operation]:
    if not (act := index.hides.act(id)):
        raise NotFoundError("There is no hide with that id.", field="hide")
    return undoing(act) if act.ids or act.request else []


def _restoring(index: Index, target: Target) -> list[Operation]:
    wanted = named(index, target)
    wanted = wanted.only(index.hides.hidden(wanted.ids))
    together = set(with_dependants(index, wanted, by_text=bool(target.text)).ids)
    operations: list[Operation] = []
    for act in index.hides.acts_hiding(wanted.ids):
        # What would give away a fact that stays hidden stays hidden too, unless it was named by its id.
        staying = Selection.of(index, [id for id in act.ids if id not in together])
        telling = with_dependants(index, Selection(facts=staying.facts))
        ids = together.intersection(act.ids).difference(telling.messages, telling.lines).union(target.ids)
        operations += undoing(act) if ids.issuperset(act.ids) else [Restore(act.id, tuple(sorted(ids)))]
    return operations
