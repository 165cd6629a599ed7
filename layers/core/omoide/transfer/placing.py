"""Giving a message from elsewhere its place: an id, a conversation, and the question that it answers."""

from collections import Counter
from dataclasses import replace
from datetime import datetime, timedelta

from omoide.base.text import digest
from omoide.journal.messages import message_id
from omoide.transfer.readers.items import Said

MAX_MESSAGE_BYTES = 100_000
MESSAGE_ID = "m[0-9a-f]{16}"
_PAUSE = timedelta(hours=1)


class Placing:
    """Places the messages of one file or request, in their order there."""

    def __init__(self) -> None:
        self._taken: set[int] = set()  # ids as numbers, which take half the memory
        self._repeats: Counter[datetime] = Counter()
        self._questions: dict[str, str] = {}  # the latest one of each conversation
        self._unnamed: Said | None = None  # the latest message that came with no conversation

    def place(self, said: Said) -> Said:
        """Return the message with whatever it lacks of the three."""
        said = replace(said, id=said.id or self.new_id(said))
        if not said.conversation:
            said = self._unnamed = replace(said, conversation=self._by_pauses(said))
        if said.role == "user":
            self._questions[said.conversation] = said.id
            return said
        return replace(said, reply_to=said.reply_to or self._questions.get(said.conversation, ""))

    def new_id(self, said: Said) -> str:
        """Return an id made from all that a message is, so that a second import finds it there or erased.

        The same words twice at one time are two messages: from the repeat on, each counts as a moment later.
        """
        while True:
            at = said.at + timedelta(microseconds=self._repeats[said.at])
            id = message_id(said.role, said.name, said.text, str(at.timestamp()))
            if (number := int(id[1:], 16)) not in self._taken:
                self._taken.add(number)
                return id
            self._repeats[said.at] += 1

    def _by_pauses(self, said: Said) -> str:
        if self._unnamed and abs(said.at - self._unnamed.at) <= _PAUSE:
            return self._unnamed.conversation
        return f"import-{digest(said.id)}"
