"""The sweeps, which publish one event for each piece of work that is due, and what each event leads to.

A sweep does none of the work, so no memory's slowness or failure holds up another's. Work that fails stays
due, and a lost event costs only the wait for the next sweep.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from omoide.accounts.users import Account, begin_closing, closing_users, find_account
from omoide.agenda.reminders import look_at_timers, remind
from omoide.base.errors import OmoideError
from omoide.chat.attempts import drop_old_attempts
from omoide.files.keeping import delete_old_sent_pieces
from omoide.files.transcribing import memories_with_unread_files, transcribe
from omoide.forgetting.erasing import wipe_leftovers
from omoide.gist.remote import needs_sync
from omoide.gist.state import LINKS, Link
from omoide.jobs.embed import embed, memories_to_embed, set_embedding_due
from omoide.jobs.sync import sync
from omoide.jobs.waking import memories_to_keep_open, record_talk
from omoide.journal.entries import Memory, Step
from omoide.memory.commits import finish, lease, publish
from omoide.memory.services import Services
from omoide.notes.compact import compact
from omoide.notes.summarize import summarize
from omoide.ports import Deadline
from omoide.transfer.uploads import uploads_due

SWEEP_EVERY = timedelta(minutes=5)


def sweep_summaries(services: Services, *, leave_recent: bool = False) -> None:
    """Publish an event for each memory that is to be summarized, embedded or kept open, or has files to read.

    With `leave_recent`, talk that began since the last sweep was due may still wait to fill a batch.
    """
    due = _first_due(Step.SUMMARIZE, services)
    if leave_recent:
        since = services.now() - SWEEP_EVERY
        recent = [memory for memory, first in due.items() if services.journal.get(memory, first).at > since]
        services.events.publish_all("TurnsRecorded", recent)
        due = {memory: first for memory, first in due.items() if memory not in recent}
    services.events.publish_all("SummaryDue", [*due])
    services.events.publish_all("EmbeddingDue", memories_to_embed(services))
    services.events.publish_all("FilesDue", memories_with_unread_files(services))
    services.events.publish_all("Wake", memories_to_keep_open(services))


def sweep_syncs(services: Services) -> None:
    linked = set()
    for user, record in services.records.find(LINKS):
        if record.get("closing"):  # where format 1 kept that flag
            begin_closing(user, services)
        elif Link.of(user, record).may_call(services):
            linked.add(user)
    changed = [*_first_due(Step.SYNC, services), *map(Memory, closing_users(services))]
    services.events.publish_all("MemoryChanged", changed)
    unchanged = linked - {memory.user for memory in changed}
    services.events.publish_all("SyncDue", [Memory(user) for user in sorted(unchanged)])
    services.events.publish_all("UploadDue", uploads_due(services))
    look_at_timers(services, set_again=True)


def sweep_compactions(services: Services) -> None:
    services.events.publish_all("CompactionDue", [*_first_due(Step.COMPACT, services)])
    delete_old_sent_pieces(services)


def _first_due(step: Step, services: Services) -> dict[Memory, int]:
    """Return each memory that is due for the step, with the first of its entries that is."""
    first: dict[Memory, int] = {}
    for memory, number in services.journal.due(step):
        first.setdefault(memory, number)
    return first


def summarize_due(memory: Memory, deadline: Deadline, services: Services, *, whole_batches: bool) -> None:
    """Summarize what is new, and hand it to the job that embeds it."""
    with _failure_logged(services):
        if account := _owner(memory, Step.SUMMARIZE, services):
            record_talk(memory, services)
            if set_embedding_due(memory, services):
                publish("EmbeddingDue", memory, 0, services)
            summarize(account, memory, deadline, services, asked=False, whole_batches=whole_batches)


def embed_due(memory: Memory, deadline: Deadline, services: Services) -> None:
    with _failure_logged(services):
        embed(memory, deadline, services, asked=False)


def files_due(memory: Memory, deadline: Deadline, services: Services) -> None:
    with _failure_logged(services):
        if (account := find_account(memory.user, services)) and memory.persona in account.personas:
            transcribe(account, memory, deadline, services)


def compact_due(memory: Memory, deadline: Deadline, services: Services) -> None:
    """Compact a memory. If time runs out, another event goes on from there."""
    with _failure_logged(services):
        with lease(f"compact {memory.key}", deadline, services, wait=False) as is_ours:
            account = _owner(memory, Step.COMPACT, services) if is_ours else None
            unfinished = account and not compact(account, memory, deadline, services)
        if unfinished:
            publish("CompactionDue", memory, 0, services)
        drop_old_attempts(memory.user, services)


def sync_due(user: str, deadline: Deadline, services: Services) -> None:
    """Take in edits to the user's Gist."""
    with _failure_logged(services):
        if needs_sync(Link.load(user, services), deadline, services):
            sync(user, [], deadline, services, asked=False)


def reminder_due(memory: Memory, deadline: Deadline, services: Services) -> None:
    with _failure_logged(services):
        remind(memory, deadline, services)


def _owner(memory: Memory, step: Step, services: Services) -> Account | None:
    """Return the memory's account. A memory that has none is wiped, and is no longer due."""
    account = find_account(memory.user, services)
    if account and memory.persona in account.personas:
        return account
    # A request that was in flight can write to a memory after its persona or user was erased.
    numbers = [number for _, number in services.journal.due(step, memory)]
    wipe_leftovers(memory, services)
    finish(step, memory, max(numbers, default=0), None, services)
    return None


@contextmanager
def _failure_logged(services: Services) -> Iterator[None]:
    """Keep Lambda from retrying at once what the next sweep will. A bug still fails its own invocation."""
    try:
        yield
    except OmoideError as error:
        services.warn(error)
