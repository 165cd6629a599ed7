"""Embedding new messages, as a job of its own: when it fails it waits, and nothing else does.

A record says that a memory is due. It holds no name, so that erasing a user leaves none behind.
"""

from omoide.accounts.users import find_memory_by_key, user_id
from omoide.base.errors import ModelError
from omoide.journal.entries import Memory
from omoide.memory.commits import is_postponed, lease, postpone
from omoide.memory.services import Services
from omoide.ports import Deadline
from omoide.recall.embedding import embed_pending

_DUE = "embeddings due"
_LONGEST_WAIT_SECONDS = 3600


def set_embedding_due(memory: Memory, services: Services) -> bool:
    """Make the memory due if embeddings are on, and return whether they are."""
    if services.embedder:
        services.records.update(_DUE, memory.key, {"owner": user_id(memory.user)})
    return bool(services.embedder)


def memories_to_embed(services: Services) -> list[Memory]:
    """Return the memories that are due and have waited long enough. Erased ones lose their record."""
    ready: list[Memory] = []
    for key, record in services.records.find(_DUE) if services.embedder else ():
        if is_postponed(record, services):
            continue
        if memory := find_memory_by_key(record["owner"], key, services):
            ready.append(memory)
        else:
            services.records.delete(_DUE, key)
    return ready


def embed(memory: Memory, deadline: Deadline, services: Services, *, asked: bool) -> None:
    """Embed what is due. After a failure, only a run that was `asked` for does not wait."""
    with lease(f"embed {memory.key}", deadline, services, wait=asked) as is_ours:
        record = services.records.get(_DUE, memory.key) if is_ours else {}
        if not record or (is_postponed(record, services) and not asked):
            return
        try:
            if embed_pending(memory, services, deadline):
                services.records.delete(_DUE, memory.key)
        except ModelError as error:  # search by words answers alone meanwhile
            postpone(_DUE, memory.key, record, _LONGEST_WAIT_SECONDS, services)
            services.warn(error)
