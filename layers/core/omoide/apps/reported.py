"""Storing an exchange that happened elsewhere, as in a coding tool. No model is called."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Self

from omoide.accounts.users import Account
from omoide.base.errors import ConflictError
from omoide.base.fields import Fields
from omoide.base.text import one_line
from omoide.chat.attempts import question_id
from omoide.chat.conversations import MAX_TITLE_BYTES, conversation_for
from omoide.chat.exchange import gone_error, reused_error
from omoide.index.store import Index
from omoide.journal import operations as op
from omoide.journal.entries import Memory
from omoide.journal.messages import (
    MAX_MESSAGE_BYTES,
    MAX_NAME_BYTES,
    Message,
    Title,
    answer_id,
    message_id,
    title_id,
)
from omoide.memory.commits import cached, commit, current, publish
from omoide.memory.services import Services


@dataclass(frozen=True)
class Report:
    question: str  # blank if the answer is to the question that `request_id` stored before
    answer: str  # blank if there is none yet
    conversation: str
    request_id: str
    title: str  # for a conversation that this starts
    at: datetime

    @classmethod
    def parse(cls, given: Fields, now: datetime) -> Self:
        is_later_answer = given.has("answer") and given.has("request_id")
        return cls(
            given.text("question", MAX_MESSAGE_BYTES, required=not is_later_answer),
            given.text("answer", MAX_MESSAGE_BYTES),
            given.text("conversation", MAX_NAME_BYTES),
            given.text("request_id", MAX_NAME_BYTES),
            one_line(given.text("title", MAX_TITLE_BYTES)),
            min(now, given.time("at", now.tzinfo)) if given.has("at") else now,
        )


def store_report(
    account: Account, memory: Memory, report: Report, services: Services
) -> dict[str, str | None]:
    """Store what the memory lacks of it, and return the ids."""
    id = question_id(memory, report.request_id) if report.request_id else message_id()
    asked = Message(
        id, "user", report.question, report.at, conversation=report.conversation, key=account.key_id
    )
    ids: dict[str, str | None] = {}

    def decide(index: Index) -> list[op.Operation]:
        question = _question(index, asked)
        answer = _answer(index, question, report) if report.answer.strip() else None
        ids.update(
            conversation=question.conversation, question_id=id, answer_id=answer.id if answer else None
        )
        new = tuple(message for message in (question, answer) if message and not index.knows(message.id))
        operations: list[op.Operation] = [op.AddMessages(new)] if new else []
        if report.title and not index.messages.ends_of(question.conversation):
            operations.append(op.PutTitles((Title(title_id(), question.conversation, report.title),)))
        return operations

    with current(memory, services):
        entry = commit(memory, decide, services)
    with cached(memory, services) as index:
        if entry and index.messages.completes_batch():
            publish("TurnsRecorded", memory, entry.number, services)
    return ids


def _question(index: Index, asked: Message) -> Message:
    """Return the question as it is stored, or is to be."""
    if not index.knows(asked.id):
        if not asked.content.strip():
            message = 'No question is stored under this "request_id". Send "question" too.'
            raise ConflictError(message, field="question", reason="no_question")
        return replace(asked, conversation=conversation_for(index, asked))
    stored = index.messages.get(asked.id) if index.visible([asked.id]) else None
    if not stored:
        raise gone_error()
    if stored.key != asked.key or asked.content not in ("", stored.content):
        raise reused_error()
    return stored


def _answer(index: Index, question: Message, report: Report) -> Message:
    """Return the answer. A tool may answer one prompt several times, and then each is kept."""
    id = answer_id(question.id)
    if index.knows(id) and not any(first.content == report.answer for first in index.messages.many([id])):
        if not index.visible([id]):
            raise gone_error()
        id = message_id(id, report.answer)
    at = max(report.at, question.at)
    answer = Message(id, "assistant", report.answer, at, reply_to=question.id)
    return replace(answer, conversation=question.conversation, screened=index.is_for_a_confined_key)
