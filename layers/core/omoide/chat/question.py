"""A question, and how its asker wants it answered."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Self
from zoneinfo import ZoneInfo

from omoide.accounts.personas import Tuning
from omoide.base.fields import Fields
from omoide.base.model_calls import EFFORTS, SentFile, Tool, Turn
from omoide.chat.receipts import without_receipts
from omoide.journal.messages import MAX_FILES, MAX_MESSAGE_BYTES, MAX_NAME_BYTES

MAX_HISTORY_TURNS = 10_000
ONLY_FILES = "📎"  # the text of a question that has none, in any language


@dataclass(frozen=True)
class GivenTurn:
    """An earlier turn that the caller sent. If it is a stored message too, it has that id and time."""

    turn: Turn
    id: str = ""
    at: datetime | None = None


@dataclass(frozen=True)
class AppCall:
    """What an app asks of its model, besides the earlier turns. It is passed on as it is."""

    turns: tuple[Turn, ...]  # the question as the app sent it, and the rounds of the app's tools since
    tools: tuple[Tool, ...] = ()
    tool_choice: str | Mapping[str, Any] | None = None
    one_call_at_a_time: bool = False
    stop: tuple[str, ...] = ()
    response_format: Mapping[str, Any] | None = None  # None for plain text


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
    through: str = ""  # with `replaces`, the id of the last message that its asker has seen
    history: tuple[GivenTurn, ...] | None = None  # the earlier turns, where the caller keeps them
    streamed: bool = False  # its pieces are sent on as they come, so none can be taken back
    instructions: str = ""  # added to the persona for this question only
    model: str = ""  # blank for the persona's
    effort: str = ""
    tuning: Tuning = field(default_factory=Tuning)
    app: AppCall | None = None
    files: tuple[SentFile, ...] | None = None  # None for those of the question that it replaces, if any

    @property
    def call(self) -> AppCall:
        """What the model is asked. With no app, that is just the text."""
        return self.app or AppCall((Turn("user", self.text),))

    @classmethod
    def parse(cls, given: Fields) -> Self:
        files = _files(given) if given.has("files") else None
        text = given.text("text", MAX_MESSAGE_BYTES, required=not files)
        question = cls(
            text=text if text.strip() else ONLY_FILES,
            files=files,
            persona=given.text("persona"),
            request_id=given.text("request_id", MAX_NAME_BYTES),
            zone=given.zone("timezone"),
            voice=given.flag("voice"),
            record=given.flag("record", default=True),
            conversation=given.text("conversation", MAX_NAME_BYTES),
            replaces=given.text("replaces", MAX_NAME_BYTES),
            through=given.text("through", MAX_NAME_BYTES),
            model=given.text("model", MAX_NAME_BYTES),
            effort=given.choice("effort", EFFORTS) if given.has("effort") else "",
            history=_history(given) if given.has("history") else None,
        )
        if question.history and question.record:
            raise given.error(
                "history", 'needs "record": false. To go on with a stored conversation, name it'
            )
        if question.replaces and not question.record:
            raise given.error("replaces", 'changes what is stored, so "record" cannot be false')
        if question.through and not question.replaces:
            raise given.error("through", 'needs "replaces"')
        return question


def _files(given: Fields) -> tuple[SentFile, ...]:
    if not (files := given.objects("files", MAX_FILES)):
        return ()
    from omoide.files.attaching import sent_file  # here, so that an ask with no file loads none of this

    return tuple(map(sent_file, files))


def _history(given: Fields) -> tuple[GivenTurn, ...] | None:
    turns = tuple(GivenTurn(_turn(each)) for each in given.objects("history", MAX_HISTORY_TURNS))
    return turns if turns or not given.flag("record", default=True) else None


def _turn(given: Fields) -> Turn:
    content = given.text("content", 2 * MAX_MESSAGE_BYTES)  # an answer comes back with its receipts
    if given.choice("role", ("user", "assistant")) == "user":
        return Turn("user", content)
    return Turn("assistant", without_receipts(content))
