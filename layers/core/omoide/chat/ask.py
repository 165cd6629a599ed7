"""Answering: store the question, build the prompt, call the model once, store the answer."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Self
from zoneinfo import ZoneInfo

from omoide.accounts.personas import Tuning
from omoide.accounts.usage import call_model, reserve
from omoide.accounts.users import Account
from omoide.base.errors import (
    ConflictError,
    ContextTooLongError,
    DailyLimitError,
    ForbiddenError,
    ModelTimeoutError,
    StoreUnavailableError,
)
from omoide.base.fields import Fields
from omoide.base.model_calls import ModelReply, ModelRequest
from omoide.base.text import clip, tokens
from omoide.index.store import Index
from omoide.journal import operations as op
from omoide.journal.entries import Memory
from omoide.journal.facts import Fact
from omoide.journal.messages import Message, message_id
from omoide.language.speech import spoken_answer, whole_sentences
from omoide.memory.commits import BATCH_BYTES, cached, commit, current, publish
from omoide.memory.services import Services
from omoide.memory.views import source_json
from omoide.notes.summarize import completes_batch
from omoide.ports import Deadline
from omoide.recall.embedding import meaning_of
from omoide.recall.remembered import prompt_for

VOICE_SECONDS = 6.5  # of Siri's 8; the rest is for a cold start, the store and the network
REPLY_TOKENS = 2000


@dataclass(frozen=True)
class Question:
    text: str
    persona: str = ""
    request_id: str = ""
    zone: ZoneInfo | None = None
    voice: bool = False
    record: bool = True
    instructions: str = ""  # added to the persona for this question only
    tuning: Tuning = field(default_factory=Tuning)

    @classmethod
    def parse(cls, given: Fields) -> Self:
        return cls(
            given.text("text", required=True),
            given.text("persona"),
            given.text("request_id", 200),
            given.zone("timezone"),
            given.flag("voice"),
            given.flag("record", default=True),
        )


@dataclass(frozen=True)
class Answer:
    message: Message
    sources: tuple[Message | Fact, ...] = ()

    def as_json(self, question: Question) -> dict[str, Any]:
        said = self.message
        return {
            "answer": said.content,
            "speech": spoken_answer(said.content, question.text),
            "more": said.cut,
            "sources": [source_json(source) for source in self.sources],
            "usage": {
                "model": said.model,
                "input_tokens": said.input_tokens,
                "output_tokens": said.output_tokens,
            },
        }


def ask(account: Account, question: Question, deadline: Deadline, services: Services) -> Answer:
    if not question.record and services.settings.require_record:
        raise ForbiddenError('The operator keeps a record of every exchange, so "record" cannot be false.')
    exchange = _Exchange(account, account.memory(question.persona), question, services)
    try:
        return exchange.answer(deadline.within(VOICE_SECONDS) if question.voice else deadline)
    finally:
        if question.record and question.zone and question.zone.key != account.record.get("zone"):
            with suppress(StoreUnavailableError):
                account.update(services, {"zone": question.zone.key})


class _Exchange:
    def __init__(self, account: Account, memory: Memory, question: Question, services: Services) -> None:
        self.account, self.memory, self.question, self.services = account, memory, question, services
        now = account.now(services)
        cause = (memory.key, question.request_id) if question.request_id and question.record else ()
        self.asked = Message(
            message_id(*cause), "user", question.text, now.astimezone(question.zone or now.tzinfo)
        )
        self.answer_id = message_id(self.asked.id, "answer")

    def answer(self, deadline: Deadline) -> Answer:
        try:
            reserve(self.account, "ask", self.services)
        except DailyLimitError:
            with current(self.memory, self.services) as index:
                if stored := self._stored(index):
                    return stored
            raise
        if self.question.record:
            commit(self.memory, self._store_question, self.services)
        meaning = meaning_of(self.question.text, self.services, deadline.left / 4)
        persona = self.account.personas[self.memory.persona]
        tuning = self.question.tuning.over(persona.tuning)
        context = self.services.settings.context
        reply_tokens = min(tuning.max_tokens or REPLY_TOKENS, context // 4)
        room = context - reply_tokens - tokens(self.question.text)
        budget, shrunk = max(300, min(self.services.settings.prompt_tokens, room)), False
        character = f"{persona.prompt}\n{self.question.instructions}".strip()
        while True:
            # Storing the question has just proved the index current.
            opened = cached if self.question.record and not shrunk else current
            with opened(self.memory, self.services) as index:
                if stored := self._stored(index):
                    return stored
                if self.question.record and not index.knows(self.asked.id):
                    raise ConflictError("This memory has just been erased, and the question with it.")
                seen = index.number
                prompt = prompt_for(
                    index,
                    character,
                    self.asked,
                    budget_tokens=budget,
                    voice=self.question.voice,
                    meaning=meaning,
                )
            request = ModelRequest(
                prompt.turns, reply_tokens, persona.model, tuning.sampling, partial=self.question.voice
            )
            try:
                reply = call_model(self.account, persona.name, "ask", request, deadline, self.services)
            except ContextTooLongError:
                if shrunk:
                    raise
                budget, shrunk = sum(tokens(turn.content) for turn in prompt.turns[:-1]) // 2, True
                continue
            answer = Answer(
                replace(self._message(reply), shown=tuple(s.id for s in prompt.sources)), prompt.sources
            )
            if not self.question.record or self._store_answer(answer.message, seen):
                return answer

    def _stored(self, index: Index) -> Answer | None:
        """Return the answer that this request has already had, if any."""
        earlier = index.messages.get(self.asked.id)
        if earlier and earlier.content != self.asked.content:
            raise ConflictError('This "request_id" was already used for another question.')
        if (answer := index.messages.get(self.answer_id)) and not index.forgotten([answer.id]):
            return Answer(answer)
        if index.forgotten([self.asked.id, self.answer_id]):
            raise ConflictError("This exchange has been hidden or erased.")
        return None

    def _store_question(self, index: Index) -> list[op.Operation]:
        return [] if index.knows(self.asked.id) else [op.AddMessages((self.asked,))]

    def _store_answer(self, answer: Message, seen: int) -> bool:
        """Refuse an answer that may repeat what was withdrawn while the model wrote it."""

        def decide(index: Index) -> list[op.Operation]:
            stale = index.knows(answer.id) or index.last.forgetting > seen
            return [] if stale else [op.AddMessages((answer,))]

        with cached(self.memory, self.services) as index:
            entry = commit(self.memory, decide, self.services)
            ready = completes_batch(index)
        if entry and ready:
            publish("TurnsRecorded", self.memory, entry.number, self.services)
        return entry is not None

    def _message(self, reply: ModelReply) -> Message:
        text = clip(reply.text, BATCH_BYTES // 2)
        if reply.cut and self.question.voice and not (text := whole_sentences(text)):
            raise ModelTimeoutError("The model did not finish a sentence in time.")
        now = max(self.services.now().astimezone(self.asked.at.tzinfo), self.asked.at)
        return Message(
            self.answer_id,
            "assistant",
            text,
            now,
            reply_to=self.asked.id,
            model=reply.model,
            input_tokens=reply.input_tokens,
            output_tokens=reply.output_tokens,
            latency_ms=int(1000 * (now - self.asked.at).total_seconds()),
            cut=reply.cut,
        )
