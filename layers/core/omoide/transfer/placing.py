"""Giving a message from elsewhere its place: an id, a conversation, and the question that it answers."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime, timedelta

from omoide.journal.messages import PAUSE, conversation_id, message_id
from omoide.transfer.readers.items import Said


class MessageIds:
    """Makes ids from all that each message is, so that a second import finds it there, or erased."""

    def __init__(self) -> None:
        self._taken: set[int] = set()  # as numbers, which take half the memory
        self._repeats: Counter[datetime] = Counter()

    def next(self, role: str, name: str, text: str, at: datetime) -> str:
        """Return a message's id.

        The same words twice at one time are two messages: from the repeat on, each counts as later.
        """
        while True:
            moved = at + timedelta(microseconds=self._repeats[at])
            id = message_id(role, name, text, str(moved.timestamp()))
            if (number := int(id[1:], 16)) not in self._taken:
                self._taken.add(number)
                return id
            self._repeats[at] += 1


class Placing:
    """Places a file's messages a page at a time. The index could too, but only if they came oldest first."""

    def __init__(self) -> None:
        self._questions: dict[str, tuple[str, datetime]] = {}  # the latest one of each conversation
        self._unnamed: Said | None = None  # the latest message that came with no conversation

    def placed(self, page: Iterable[Said]) -> Iterator[Said]:
        for said in sorted(page, key=lambda said: said.at):
            if not said.conversation:
                said = self._unnamed = replace(said, conversation=self._by_pauses(said))
            if said.role == "user":
                self._questions[said.conversation] = said.id, said.at
                yield said
            else:
                question, asked_at = self._questions.get(said.conversation, ("", said.at))
                yield replace(said, reply_to=question if asked_at <= said.at else "")

    def _by_pauses(self, said: Said) -> str:
        if self._unnamed and abs(said.at - self._unnamed.at) <= PAUSE:
            return self._unnamed.conversation
        return conversation_id(said.id)
