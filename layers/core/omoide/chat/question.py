"""A question, and how its asker wants it answered."""

from dataclasses import dataclass, field
from typing import Self
from zoneinfo import ZoneInfo

from omoide.accounts.personas import Tuning
from omoide.base.fields import Fields
from omoide.base.model_calls import Turn
from omoide.chat.receipts import without_receipts
from omoide.journal.messages import MAX_MESSAGE_BYTES

MAX_NAME_BYTES = 200  # of a conversation or a request
MAX_HISTORY_TURNS = 10_000


@dataclass(frozen=True)
class Question:
    text: str
    persona: str = ""
    request_id: str = ""
    zone: ZoneInfo | None = None
    voice: bool = False
    record: bool = True
    conversation: str = ""  # if blank, the key's latest
    replaces: str = ""  # the id of a question that this one is asked in place of
    history: tuple[Turn, ...] | None = None  # the earlier turns, where the caller keeps them and we do not
    streamed: bool = False  # its pieces are sent on as they come, so none can be taken back
    instructions: str = ""  # added to the persona for this question only
    tuning: Tuning = field(default_factory=Tuning)

    @classmethod
    def parse(cls, given: Fields) -> Self:
        question = cls(
            text=given.text("text", MAX_MESSAGE_BYTES, required=True),
            persona=given.text("persona"),
            request_id=given.text("request_id", MAX_NAME_BYTES),
            zone=given.zone("timezone"),
            voice=given.flag("voice"),
            record=given.flag("record", default=True),
            conversation=given.text("conversation", MAX_NAME_BYTES),
            replaces=given.text("replaces", MAX_NAME_BYTES),
            history=_history(given) if given.has("history") else None,
        )
        if question.history and question.record:
            raise given.error(
                "history", 'needs "record": false. To go on with a stored conversation, name it'
            )
        if question.replaces and not question.record:
            raise given.error("replaces", 'changes what is stored, so "record" cannot be false')
        return question


def _history(given: Fields) -> tuple[Turn, ...] | None:
    turns = tuple(map(_turn, given.objects("history", MAX_HISTORY_TURNS)))
    return turns if turns or not given.flag("record", default=True) else None


def _turn(given: Fields) -> Turn:
    content = given.text("content", 2 * MAX_MESSAGE_BYTES)  # an answer comes back with its receipts
    if given.choice("role", ("user", "assistant")) == "user":
        return Turn("user", content)
    return Turn("assistant", without_receipts(content))
