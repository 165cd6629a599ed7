"""Hiding, restoring and erasing, on request."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Self

from omoide.accounts.closing import begin_closing, is_closing
from omoide.accounts.users import Account, revoke_all
from omoide.base.errors import InvalidInputError, StoreUnavailableError
from omoide.base.fields import Fields
from omoide.base.text import clip, plain
from omoide.forgetting import selection
from omoide.forgetting.selection import Selection
from omoide.gist.barrier import bar
from omoide.gist.state import Link, gist_json
from omoide.index.store import Index
from omoide.jobs.sync import sync
from omoide.journal.entries import Change, Memory
from omoide.memory.commits import commit, current, revise
from omoide.memory.services import Services
from omoide.memory.views import LATEST, fact_json, message_json
from omoide.ports import Deadline


@dataclass(frozen=True)
class Target:
    text: str
    ids: tuple[str, ...]

    @classmethod
    def parse(cls, given: Fields) -> Self:
        target = cls(given.text("text"), given.texts("ids", selection.MAX_AT_ONCE, 100))
        if bool(plain(target.text)) == bool(target.ids):
            raise InvalidInputError('Give either "text", which must not be blank, or "ids".')
        return target

    def select(self, index: Index) -> Selection:
        return selection.named(index, self.ids) if self.ids else selection.containing(index, self.text)


def hide(memory: Memory, target: Target, services: Services) -> dict[str, Any]:
    return _apply(memory, lambda index: target.select(index).visible(index), selection.hiding, services)


def restore(memory: Memory, target: Target, services: Services) -> dict[str, Any]:
    def select(index: Index) -> Selection:
        return selection.restorable(index, target.select(index).ids, target.ids)

    return _apply(memory, select, selection.restoring, services)


def erase(
    memory: Memory, target: Target, confirm: bool, deadline: Deadline, services: Services
) -> dict[str, Any]:
    if not confirm:
        with current(memory, services) as index:
            found = target.select(index)
            return _described(found, selection.erasing(index, found)) | _preview(memory.user, services)

    def erasing(index: Index, found: Selection) -> Change:
        texts = [target.text] if target.text else [statement.text for statement in found.statements]
        bar(memory, index.number, texts, services)
        return selection.erasing(index, found)

    return _apply(memory, target.select, erasing, services) | _destroy(memory, deadline, services)


def erase_memory(
    account: Account, memory: Memory, confirm: bool, deadline: Deadline, services: Services, *, persona: bool
) -> dict[str, Any]:
    """With `persona`, that goes too. The default one cannot, so it returns to its first prompt."""
    gone = _totals([memory], services)
    if not confirm:
        return gone | _preview(memory.user, services)
    commit(memory, lambda _: Change(wipe=True), services)  # even if empty: the Gist may hold an edit
    if persona:
        account.update(services, remove=[f"persona:{memory.persona}"])
    return gone | _destroy(memory, deadline, services)


def erase_user(account: Account, confirm: bool, deadline: Deadline, services: Services) -> dict[str, Any]:
    gone = _totals([Memory(account.user, persona) for persona in account.personas], services)
    if not confirm:
        return gone | _preview(account.user, services)
    begin_closing(account.user, services)
    revoke_all(account, services)
    link = sync(account.user, [Memory(account.user)], deadline, services, asked=True)
    return gone | _outcome(link, services, erased=True, done=not is_closing(account.user, services))


def _apply(
    memory: Memory,
    select: Callable[[Index], Selection],
    change_for: Callable[[Index, Selection], Change],
    services: Services,
) -> dict[str, Any]:
    described: dict[str, Any] = {}

    def decide(index: Index) -> Change:
        found = select(index)
        change = change_for(index, found)
        described.update(_described(found, change))
        return change

    revise(memory, decide, services)
    return described


def _destroy(memory: Memory, deadline: Deadline, services: Services) -> dict[str, Any]:
    """The erase is stored and in force. What cannot be destroyed right now, the sweep finishes."""
    with suppress(StoreUnavailableError):
        sync(memory.user, [memory], deadline, services, asked=True)
    link = Link.load(memory.user, services)
    with current(memory, services) as index:
        in_gist = link.predates_erase(memory.persona, index)
        link.behind |= in_gist
        return _outcome(link, services, erased=True, done=index.is_scrubbed and not in_gist)


def _preview(user: str, services: Services) -> dict[str, Any]:
    return _outcome(Link.load(user, services), services, erased=False, done=False)


def _outcome(link: Link, services: Services, *, erased: bool, done: bool) -> dict[str, Any]:
    elsewhere = ["Exports and backups that you made", "Whatever the model provider keeps"]
    return {
        "erased": erased,
        "done": done,
        "gist": gist_json(link),
        "out_of_reach": [*link.copies, *services.host.backups, *elsewhere],
    }


def _described(found: Selection, change: Change) -> dict[str, Any]:
    return {
        "messages": [
            message_json(replace(m, content=clip(m.content, 2000))) for m in found.messages[:LATEST]
        ],
        "facts": [fact_json(fact) for fact in found.facts[:LATEST]],
        "count": {"messages": len(found.messages), "facts": len(found.facts)},
        "summary": change.summary is not None,
    }


def _totals(memories: list[Memory], services: Services) -> dict[str, Any]:
    count = {"messages": 0, "facts": 0}
    for memory in memories:
        with current(memory, services) as index:
            count = {table: n + index.value(f"select count(*) from {table}") for table, n in count.items()}
    return {"messages": [], "facts": [], "count": count, "summary": True}
