"""The sweeps publish one event for each piece of work that is due, and do none of it.

So no memory's slowness or failure holds up another's, and a lost event costs only the wait for the next.
"""

from datetime import timedelta

from omoide.accounts.closing import begin_closing, closing_users
from omoide.gist.state import LINKS, Link
from omoide.jobs.embedding import memories_to_embed
from omoide.journal.entries import Memory, Step
from omoide.memory.services import Services
from omoide.transfer.uploads import uploads_due

SWEEP_EVERY = timedelta(minutes=5)


def sweep_summaries(services: Services, *, leave_recent: bool = False) -> None:
    """Publish an event for each memory that is to be summarized or embedded.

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


def sweep_syncs(services: Services) -> None:
    linked = set()
    for user, record in services.records.find(LINKS):
        if record.get("closing"):  # where format 1 kept that mark
            begin_closing(user, services)
        elif Link.of(user, record).may_call(services):
            linked.add(user)
    changed = [*_first_due(Step.SYNC, services), *map(Memory, closing_users(services))]
    services.events.publish_all("MemoryChanged", changed)
    unchanged = linked - {memory.user for memory in changed}
    services.events.publish_all("SyncDue", [Memory(user) for user in sorted(unchanged)])
    services.events.publish_all("UploadDue", uploads_due(services))


def sweep_compactions(services: Services) -> None:
    services.events.publish_all("CompactionDue", [*_first_due(Step.COMPACT, services)])


def _first_due(step: Step, services: Services) -> dict[Memory, int]:
    """Return each memory that is due for the step, with the first of its entries that is."""
    first: dict[Memory, int] = {}
    for memory, number in services.journal.due(step):
        first.setdefault(memory, number)
    return first
