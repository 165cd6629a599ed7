"""Taking an import back: erasing all that it brought, in such a way that it can be made again."""

from collections import Counter
from functools import partial
from typing import Any

from omoide.accounts.users import Account
from omoide.base.errors import NotFoundError
from omoide.forgetting.erasing import check_preview, erasing, preview_of
from omoide.forgetting.naming import Selection
from omoide.forgetting.previews import selection_json
from omoide.index.headers import Header
from omoide.index.store import Index
from omoide.jobs.erase import before_erasing, destroy
from omoide.journal.operations import Erase, Operation
from omoide.journal.parts import message_of
from omoide.memory.commits import change_notes, current
from omoide.memory.services import Services
from omoide.notes.sources import left_without_source, lines_drawn_from
from omoide.ports import Deadline
from omoide.transfer import uploads
from omoide.transfer.import_list import Import, drop_import, facts_of_import, find_imports, notes_of_import

_AT_ONCE = 2000  # messages in one entry, with room for what was drawn from them


def preview_take_back(account: Account, import_id: str, services: Services) -> dict[str, Any]:
    """Describe all that would go, in every memory that the import filled."""
    reply, notes = _described(_parts_of(account, import_id, services), services)
    return reply | {"preview": preview_of(notes)} | before_erasing(account.user, services)


def take_back(
    account: Account, import_id: str, preview: str, deadline: Deadline, services: Services
) -> dict[str, Any]:
    """Erase as much of an import as there is time for. `done` says whether none of it is left.

    Given a `preview`, nothing goes if that did not show every note that would.
    """
    parts = _parts_of(account, import_id, services)
    described, notes = _described(parts, services)
    if preview:
        check_preview(preview, notes)
    reply = {"count": described["count"], "erased": True, "done": False}
    uploads.stop_for_erase(account.user, services)
    time_to_erase = deadline.within(deadline.left / 2)
    for part in parts:
        while change_notes(part.memory, partial(_erasing_next, part), services):
            if not time_to_erase.left and any(find_imports(account, services, import_id)):
                return reply
        drop_import(part, services)
    outcomes = [destroy(part.memory, deadline, services) for part in parts]
    return outcomes[-1] | reply | {"done": True, "destroyed": all(outcome["done"] for outcome in outcomes)}


def _parts_of(account: Account, import_id: str, services: Services) -> list[Import]:
    if not (parts := list(find_imports(account, services, import_id))):
        raise NotFoundError("There is no such import. It may have been taken back or erased.")
    return parts


def _described(parts: list[Import], services: Services) -> tuple[dict[str, Any], list[str]]:
    """Return what would go as a client sees it, and the ids of the notes among that."""
    listed: dict[str, list[Any]] = {"messages": [], "facts": [], "lines": [], "titles": []}
    count, notes = Counter(messages=0, facts=0), list[str]()
    for part in parts:
        with current(part.memory, services) as index:
            messages = index.messages.of_import(part.id, -1)
            going = _with_dependants(index, messages)
            own_facts = left_without_source(index, facts_of_import(index, part.id), going)
            going |= {*notes_of_import(index, part.id), *(fact.id for fact in own_facts)}
            found = Selection.of(index, going)
            described = selection_json(index, found)
        for kind, items in listed.items():
            items += described[kind]
        count.update(described["count"])
        notes += sorted(found.facts | found.lines)
    return {**listed, "count": dict(count), "summary": bool(listed["lines"])}, notes


def _erasing_next(part: Import, index: Index) -> list[Operation]:
    messages = index.messages.of_import(part.id, _AT_ONCE)
    ids = _with_dependants(index, messages) or set(notes_of_import(index, part.id)[:_AT_ONCE])
    if not ids:
        return []
    # What the person has hidden since the import must not come back with the next one.
    hidden_parts = (each.id for parts in index.hides.hidden_parts(ids).values() for each in parts)
    acts = filter(part.came_before, index.hides.acts_hiding([*ids, *hidden_parts]))
    for_good = ids.intersection(message_of(id) for act in acts for id in act.ids)
    for_good.update(index.hides.erased_parts(ids))
    return [*erasing(index, ids, may_return=True), *([Erase(tuple(for_good))] if for_good else [])]


def _with_dependants(index: Index, messages: list[Header]) -> set[str]:
    """Return the ids of the messages, and of the notes and titles that rest on them."""
    going = {message.id for message in messages}
    facts = {fact.id for fact in left_without_source(index, index.facts.drawn_from(going), going)}
    lines = {line.id for line in lines_drawn_from(index, going)}
    titles = {
        title.id
        for title in index.titles.of({message.conversation for message in messages})
        if going.issuperset(turn.id for turn in index.messages.in_conversation(title.conversation))
    }
    return going | facts | lines | titles
