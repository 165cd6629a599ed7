"""Erasing on request: some things, a whole memory, or a user."""

from collections import Counter
from contextlib import suppress
from typing import Any

from omoide.accounts.users import Account, begin_closing, is_closing, revoke_all
from omoide.base.errors import StoreUnavailableError, TooLargeError
from omoide.forgetting.erasing import check_preview, erasing, preview_of
from omoide.forgetting.naming import Selection, Target, named
from omoide.forgetting.previews import preview_json
from omoide.forgetting.selection import select
from omoide.gist.erased_texts import record_erased_texts
from omoide.gist.state import Link, gist_json
from omoide.index.headers import count_messages
from omoide.index.store import Index
from omoide.jobs.sync import sync
from omoide.journal import operations as op
from omoide.journal.entries import Memory
from omoide.journal.parts import parts_among
from omoide.journal.summary import wording
from omoide.memory.commits import change_notes, commit, current
from omoide.memory.services import Services
from omoide.notes.sources import wordings_left_without_source
from omoide.ports import Deadline
from omoide.transfer.uploads import stop_for_erase


def preview_erase(memory: Memory, target: Target, services: Services) -> dict[str, Any]:
    with current(memory, services) as index:
        found = select(index, target)
        described = preview_json(index, found)
    return described | {"preview": preview_of(found.ids)} | before_erasing(memory.user, services)


def erase(
    memory: Memory, target: Target, preview: str, deadline: Deadline, services: Services
) -> dict[str, Any]:
    """Erase what the target selects; given a `preview`, only if that showed all of it."""
    described: dict[str, Any] = {}

    def decide(index: Index) -> list[op.Operation]:
        found = select(index, target)
        if preview:
            check_preview(preview, found.ids)
        described.update(preview_json(index, found), erased=bool(found.ids))
        stop_for_erase(memory.user, services)
        by_id = found.only([id for id in target.also if id in found.why]) if target.text else found
        texts = [*filter(None, [target.text]), *_statements(index, by_id)]
        record_erased_texts(memory, index.number, texts, services, partial=target.partial)
        return erasing(index, found.ids)

    change_notes(memory, decide, services)
    return destroy(memory, deadline, services) | described


def other_personas_holding(account: Account, memory: Memory, target: Target, services: Services) -> list[str]:
    """Return the titles of the user's other personas that hold the text. An erase leaves them alone."""

    def may_hold(other: Memory) -> bool:
        try:
            with current(other, services) as index:
                return bool(named(index, Target(target.text, partial=target.partial)).ids)
        except (TooLargeError, StoreUnavailableError):  # neither is a reason to stop this erase
            return True

    others = [each for each in account.personas.values() if target.text and each.name != memory.persona]
    return [each.title or each.name for each in others if may_hold(account.memory(each.name))]


def _statements(index: Index, found: Selection) -> list[str]:
    """Return the texts that an edit of the Gist could bring back."""
    theirs = (header.id for header in index.messages.headers(found.messages) if header.role == "user")
    said = [message.content for message in index.messages.as_stored(theirs)]
    parts = parts_among(found.parts)
    cut = (message for message in index.messages.as_stored(parts) if message.role == "user")
    said += [part.words_in(message.content) for message in cut for part in parts[message.id]]
    earlier_wordings = [
        each.text
        for fact in index.facts.drawn_from(found.messages)
        if fact.id not in found.facts
        for each in wordings_left_without_source(index, fact, found.messages, going=found.messages)
    ]
    return [
        *said,
        *earlier_wordings,
        *(fact.text for fact in index.facts.many(found.facts)),
        *(wording(n.text) for n in index.lines.many(found.lines)),
    ]


def erase_memory(
    account: Account, memory: Memory, confirm: bool, deadline: Deadline, services: Services, *, persona: bool
) -> dict[str, Any]:
    """Erase a whole memory, or preview that.

    With `persona`, that goes too. The default one cannot, so it returns to its first prompt.
    """
    gone = _totals([memory], services)
    if not confirm:
        return gone | before_erasing(memory.user, services)
    stop_for_erase(memory.user, services)
    commit(memory, lambda _: [op.Wipe()], services)  # even if empty: the Gist may hold an edit
    if persona:
        account.update(services, remove=[f"persona:{memory.persona}"])
    return gone | destroy(memory, deadline, services)


def erase_user(account: Account, confirm: bool, deadline: Deadline, services: Services) -> dict[str, Any]:
    gone = _totals(account.memories, services)
    if not confirm:
        return gone | before_erasing(account.user, services)
    begin_closing(account.user, services)
    revoke_all(account, services)
    link = sync(account.user, [Memory(account.user)], deadline, services, asked=True)
    return gone | _outcome(link, services, erased=True, done=not is_closing(account.user, services))


def destroy(memory: Memory, deadline: Deadline, services: Services) -> dict[str, Any]:
    """Destroy what has just been erased, and say how far that got. The sweep finishes the rest."""
    with suppress(StoreUnavailableError):
        sync(memory.user, [memory], deadline, services, asked=True)
    link = Link.load(memory.user, services)
    with current(memory, services) as index:
        in_gist = link.predates_erase(memory.persona, index)
        link.behind |= in_gist
        return _outcome(link, services, erased=True, done=index.is_scrubbed and not in_gist)


def before_erasing(user: str, services: Services) -> dict[str, Any]:
    return _outcome(Link.load(user, services), services, erased=False, done=False)


def _outcome(link: Link, services: Services, *, erased: bool, done: bool) -> dict[str, Any]:
    elsewhere = ["Exports and backups that you made", "Whatever the model provider keeps"]
    return {
        "erased": erased,
        "done": done,
        "gist": gist_json(link),
        "out_of_reach": [*link.copies, *services.host.backups, *elsewhere],
    }


def _totals(memories: list[Memory], services: Services) -> dict[str, Any]:
    count = Counter(messages=0, facts=0)
    for memory in memories:
        with current(memory, services) as index:
            of_files = index.messages.of_files()
            count.update(count_messages(of_files))
            count.update(messages=index.messages.count() - len(of_files), facts=index.facts.count())
    return {"messages": [], "facts": [], "lines": [], "count": dict(count), "summary": True}
