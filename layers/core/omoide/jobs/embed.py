"""Embedding new messages, as a job of its own: when it fails it waits, and nothing else does.

A record marks a memory as due. It holds no name, so that erasing a user leaves none behind.
"""

from omoide.accounts.users import find_account_by_id, user_id
from omoide.base.errors import ModelError
from omoide.journal.entries import Memory
from omoide.memory.commits import lease
from omoide.memory.services import Services
from omoide.ports import Deadline, Record
from omoide.recall.embedding import embed_pending

_DUE = "embeddings due"
_FIRST_WAIT_SECONDS, _LONGEST_WAIT_SECONDS = 120, 3600


def mark_for_embedding(memory: Memory, services: Services) -> bool:
    """Mark the memory as due if embeddings are on, and return whether they are."""
    if services.embedder:
        services.records.update(_DUE, memory.key, {"owner": user_id(memory.user)})
    return bool(services.embedder)


def memories_to_embed(services: Services) -> list[Memory]:
    """Return the memories that are due and have waited long enough. Erased ones lose their mark."""
    ready: list[Memory] = []
    for key, mark in services.records.find(_DUE) if services.embedder else ():
        if _is_waiting(mark, services):
            continue
        account = find_account_by_id(mark["owner"], services)
        memories = account.memories if account else []
        if marked := [memory for memory in memories if memory.key == key]:
            ready += marked
        else:
            services.records.delete(_DUE, key)
    return ready


def embed(memory: Memory, deadline: Deadline, services: Services, *, asked: bool) -> None:
    """Embed what is due. After a failure, only a run that was `asked` for does not wait."""
    with lease(f"embed {memory.key}", deadline, services, wait=asked) as is_ours:
        mark = services.records.get(_DUE, memory.key) if is_ours else {}
        if not mark or (_is_waiting(mark, services) and not asked):
            return
        try:
            if embed_pending(memory, services, deadline):
                services.records.delete(_DUE, memory.key)
        except ModelError as error:  # search by words answers alone meanwhile
            wait = min(2 * mark.get("wait", 0) or _FIRST_WAIT_SECONDS, _LONGEST_WAIT_SECONDS)
            later = {"wait": wait, "retry_at": services.now().timestamp() + wait}
            services.records.update(_DUE, memory.key, later, require="owner")
            services.warn(error)


def _is_waiting(mark: Record, services: Services) -> bool:
    return bool(mark.get("retry_at", 0) > services.now().timestamp())
