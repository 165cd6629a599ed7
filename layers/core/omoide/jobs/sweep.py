"""Work that nobody waits for. Events hurry it along; the sweeps make sure that it happens."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from omoide.accounts.closing import begin_closing, closing_users
from omoide.accounts.users import Account, find_account
from omoide.base.errors import OmoideError
from omoide.forgetting.scrub import wipe_leftovers
from omoide.gist.poll import needs_sync
from omoide.gist.state import LINKS, Link
from omoide.jobs.sync import sync
from omoide.journal.entries import Memory, Step
from omoide.memory.commits import finish
from omoide.memory.services import Services
from omoide.notes.compact import compact
from omoide.notes.summarize import summarize
from omoide.ports import Deadline

SWEEP_EVERY = timedelta(minutes=5)
_COMPACTION = ("jobs", "compaction")


def fold_memory(memory: Memory, deadline: Deadline, services: Services, *, eager: bool) -> None:
    with _kept_due(services):
        if account := _owner(memory, "fold", services):
            summarize(account, memory, deadline, services, asked=False, eager=eager)


def sweep_folds(deadline: Deadline, services: Services, *, patient: bool = False) -> None:
    """Fold all that is due. A `patient` sweep leaves a part batch that is newer than a sweep's interval."""
    reserve = deadline.left / 4
    for memory, first in _shuffled("fold", services):
        if deadline.left < reserve:
            return
        fresh = patient and services.now() - services.journal.get(memory, first).at < SWEEP_EVERY
        fold_memory(memory, deadline, services, eager=not fresh)
    if not patient and services.records.get(*_COMPACTION):
        compact_all(deadline, services)


def sweep_syncs(deadline: Deadline, services: Services) -> None:
    reserve = deadline.left / 4
    for memory, _ in _shuffled("sync", services):
        if deadline.left > reserve:
            with _kept_due(services):
                sync(memory.user, [memory], deadline, services, asked=False)
    links = dict(services.records.find(LINKS))
    for user, record in links.items():
        if record.get("closing"):  # where format 1 kept that mark
            begin_closing(user, services)
    closing = closing_users(services)
    users = sorted({*links, *closing})
    for user in random.sample(users, len(users)):
        if deadline.left > reserve:
            with _kept_due(services):
                if user in closing or needs_sync(Link.of(user, links[user]), deadline, services):
                    sync(user, [], deadline, services, asked=False)


def compact_all(deadline: Deadline, services: Services) -> None:
    """Visit the memories that changed. If time runs out, the place is kept and the sweep goes on from it."""
    reserve = deadline.left / 4
    done = services.records.update(*_COMPACTION, {"running": True}).get("after", "")
    for memory in _due("compact", services):
        if memory.key > done:
            if deadline.left < reserve:
                return
            with _kept_due(services):
                account = _owner(memory, "compact", services)
                if account and not compact(account, memory, deadline, services):
                    return
            services.records.update(*_COMPACTION, {"after": memory.key})
    services.records.delete(*_COMPACTION)


def _due(step: Step, services: Services) -> dict[Memory, int]:
    first: dict[Memory, int] = {}
    for memory, number in services.journal.due(step):
        first.setdefault(memory, number)
    return first


def _shuffled(step: Step, services: Services) -> list[tuple[Memory, int]]:
    """In a fixed order, a sweep that runs out of time would starve the same memories each time."""
    due = list(_due(step, services).items())
    return random.sample(due, len(due))


def _owner(memory: Memory, step: Step, services: Services) -> Account | None:
    account = find_account(memory.user, services)
    if account and memory.persona in account.personas:
        return account
    # A request that was in flight can write to a memory after its persona or user was erased.
    marked = [number for _, number in services.journal.due(step, memory)]
    wipe_leftovers(memory, services)
    finish(step, memory, max(marked, default=0), None, services)
    return None


@contextmanager
def _kept_due(services: Services) -> Iterator[None]:
    """One memory's failure leaves its work marked due, and holds up no other."""
    try:
        yield
    except OmoideError as error:
        services.warn(error)
