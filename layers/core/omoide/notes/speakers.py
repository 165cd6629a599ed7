"""Telling the person's messages from those of other speakers in an import."""

from collections import defaultdict
from collections.abc import Sequence

from omoide.base.text import plain
from omoide.journal.messages import Message

_ONESELF = {"", "user", "human", "me", "you", "ユーザー", "私", "自分", "あなた"}


def the_persons(messages: Sequence[Message], user: str) -> set[str]:
    """Return the ids of the messages that the person wrote.

    A named speaker is the person if that is their user name, or if they alone talk with the assistant.
    """
    conversations = defaultdict(list)
    for message in messages:
        conversations[message.conversation].append(message)
    ids = set()
    for conversation in conversations.values():
        names = {*_ONESELF, plain(user), _sole_speaker(conversation)}
        ids |= {each.id for each in conversation if each.role == "user" and plain(each.name) in names}
    return ids


def _sole_speaker(conversation: Sequence[Message]) -> str:
    """Return the name on all that the assistant was told, if it was told enough to go by, and answered."""
    names = [plain(message.name) for message in conversation if message.role == "user"]
    is_dialogue = 1 < len(names) < len(conversation)
    return names[0] if is_dialogue and len(set(names)) == 1 else ""
