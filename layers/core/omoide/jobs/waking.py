"""Keeping the functions that answer awake, with the latest memory open, so that nobody waits for them.

One record says which memory that is. It holds no name, so that erasing a user leaves none behind.
"""

from datetime import timedelta

from omoide.accounts.users import find_account_by_id, user_id
from omoide.journal.entries import Memory
from omoide.journal.messages import Message, message_id
from omoide.memory.commits import current
from omoide.memory.services import Services
from omoide.recall.remembered import Occasion, lasting, related

AWAKE_FOR = timedelta(days=7)
_LATEST_TALK = ("jobs", "latest talk")
_REHEARSAL = "What did I say about my work last week? 先週、仕事について何と言った?"


def wake(memory: Memory, services: Services) -> None:
    """Open the memory and search it once, which loads all that a first question would. Nothing is stored."""
    question = Message(message_id(), "user", _REHEARSAL, services.now())
    room = 4 * services.settings.prompt_tokens
    with current(memory, services, partial=True) as index:
        lasting(index, question.at.date(), room, ())
        related(index, Occasion(question, (), (), None), room, ())


def record_talk(memory: Memory, services: Services) -> None:
    """Make this the memory that is kept open, if its last message is the latest. An old import's is not."""
    if not services.host.has_cold_starts:
        return
    with current(memory, services, partial=True) as index:
        last = index.messages.many(each.id for each in index.messages.page("", 1, newest_first=True))
    at = min(last[0].at, services.now()).timestamp() if last else 0
    if at > services.records.get(*_LATEST_TALK).get("at", 0):
        services.records.update(*_LATEST_TALK, {"owner": user_id(memory.user), "key": memory.key, "at": at})


def memories_to_keep_open(services: Services) -> list[Memory]:
    """Return the memory that was last talked to, unless that is long ago or it has been erased."""
    latest = services.records.get(*_LATEST_TALK) if services.host.has_cold_starts else {}
    if latest.get("at", 0) < (services.now() - AWAKE_FOR).timestamp():
        return []
    account = find_account_by_id(latest["owner"], services)
    return [memory for memory in account.memories if memory.key == latest["key"]] if account else []
