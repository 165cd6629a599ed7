"""Taking an import back: erasing all that it brought, in such a way that it can be made again."""

from functools import partial
from typing import Any

from omoide.accounts.users import Account
from omoide.base.errors import NotFoundError
from omoide.forgetting.erasing import erasing
from omoide.index.store import Index
from omoide.jobs.erase import destroy
from omoide.journal.operations import Erase, Operation
from omoide.memory.commits import change_notes
from omoide.memory.services import Services
from omoide.notes.sources import left_without_source, lines_drawn_from
from omoide.ports import Deadline
from omoide.transfer import uploads
from omoide.transfer.import_list import Import, drop_import, find_imports, notes_in_batch, totals

_AT_ONCE = 2000  # messages in one entry, with room for what was drawn from them


def take_back(
    account: Account, batch: str, confirm: bool, deadline: Deadline, services: Services
) -> dict[str, Any]:
    """Erase as much of an import as there is time for. `done` says whether none of it is left."""
    parts = list(find_imports(account, services, batch))
    if not parts:
        raise NotFoundError("There is no such import. It may have been taken back or erased.")
    reply = {"count": totals(parts), "erased": confirm, "done": False}
    if not confirm:
        return reply
    uploads.stop_for_erase(account.user, services)
    time_to_erase = deadline.within(deadline.left / 2)
    for part in parts:
        while change_notes(part.memory, partial(_erasing_next, part), services):
            if not time_to_erase.left and any(find_imports(account, services, batch)):
                return reply
        drop_import(part, services)
    outcomes = [destroy(part.memory, deadline, services) for part in parts]
    return outcomes[-1] | reply | {"done": True, "destroyed": all(outcome["done"] for outcome in outcomes)}


def _erasing_next(part: Import, index: Index) -> list[Operation]:
    ids = _next_messages(index, part.batch) or set(notes_in_batch(index, part.batch)[:_AT_ONCE])
    if not ids:
        return []
    # What the person has hidden since the import must not come back with the next one.
    acts = filter(part.came_before, index.hides.acts_hiding(ids))
    for_good = ids.intersection(id for act in acts for id in act.ids)
    return [*erasing(index, ids, may_return=True), *([Erase(tuple(for_good))] if for_good else [])]


def _next_messages(index: Index, batch: str) -> set[str]:
    """Return some of the import's messages, with the notes and titles that rest on them."""
    heads = index.messages.in_batch(batch, _AT_ONCE)
    going = {head.id for head in heads}
    facts = {fact.id for fact in left_without_source(index, index.facts.drawn_from(going), going)}
    lines = {line.id for line in lines_drawn_from(index, going)}
    titles = {
        title.id
        for title in index.titles.of({head.conversation for head in heads})
        if going.issuperset(head.id for head in index.messages.in_conversation(title.conversation))
    }
    return going | facts | lines | titles
