"""An app's side jobs, such as titles and search queries, which quote a chat rather than continue it.

They get no memory, and are not the person's words.
"""

from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import replace

from omoide.accounts.usage import stream_model
from omoide.accounts.users import Account
from omoide.apps.marks import Hasher
from omoide.apps.quoting import (
    QuotedChat,
    QuotedTurn,
    quoted_chat,
    quotes_exchange,
    quotes_question,
    readings,
)
from omoide.apps.recognition import recognise, shown_turns
from omoide.apps.request import AppRequest
from omoide.apps.sent import SentExchange
from omoide.base.model_calls import ModelReply, Turn
from omoide.base.text import clip
from omoide.chat.answers import Answer
from omoide.chat.ask import Event
from omoide.chat.prompt import NO_ANSWER
from omoide.chat.question import Question
from omoide.chat.receipts import without_receipts
from omoide.chat.writing import bare_request
from omoide.index.store import Index
from omoide.journal import operations as op
from omoide.journal.messages import MAX_MESSAGE_BYTES, PAUSE, Message, answer_id, conversation_id, message_id
from omoide.memory.commits import commit, current
from omoide.memory.services import Services
from omoide.ports import Deadline

_RECENT_QUESTIONS = 3
_NO_SYSTEM_PROMPT = "Do what the message asks."


def side_job_in(account: Account, request: AppRequest, services: Services) -> Question | None:
    """Return the side job that the request is, without what it quotes of forgotten turns; or else None."""
    question, [sent, *others] = request.question, request.exchanges
    if others or not sent.is_lone_turn or not _may_quote(question):
        return None
    memory = account.memory(question.persona)
    hasher = Hasher(request.key, memory)
    with current(memory, services, partial=True) as index:
        since = (services.now() - PAUSE).timestamp()
        if not (
            _quotes_marked_question(index, question, hasher)
            or (_is_unattended(question) and _has_its_layout(question))
            or (_is_unattended(question) and _quotes_recent(index, question.text, account.key_id, since))
        ):
            return None
        text, system = (
            _without_forgotten(index, each, hasher) for each in (question.text, question.instructions)
        )
    call = replace(question.call, turns=(replace(sent.turns[0], content=text),))
    return replace(question, text=text, instructions=system, app=call)


def _may_quote(question: Question) -> bool:
    return "\n" in question.text or '"role"' in question.text


def _is_unattended(question: Question) -> bool:
    """Return whether it neither streams nor leaves a choice of tools, as chat apps do for a person."""
    call = question.call
    return not question.streamed and (not call.tools or call.tool_choice not in (None, "auto"))


def _has_its_layout(question: Question) -> bool:
    """A title or a search query can be asked for before the question is, so there is nothing to match yet."""
    chat = quoted_chat(question.text)
    return chat.is_enclosed or chat.awaits_first_answer


def _quotes_marked_question(index: Index, question: Question, hasher: Hasher) -> bool:
    """Return whether it holds, under a speaker's label, a question that this key has asked."""
    chat = quoted_chat(question.text)
    if not (chat.is_enclosed or _is_unattended(question)):
        return False
    asked = (text for turn in chat.turns if turn.role == "user" for text in _texts(chat, turn))
    return bool(index.marks.of_questions(map(hasher.text, asked)))


def _quotes_recent(index: Index, text: str, key: str, since: float) -> bool:
    ids = [head.id for head in index.messages.latest_questions(key, _RECENT_QUESTIONS) if head.time >= since]
    said = {each.id: each.content for each in index.messages.many([*ids, *map(answer_id, ids)])}
    recent = [(said[id], said.get(answer_id(id))) for id in ids if id in said]
    return any(
        quotes_question(text, question) or (answer and quotes_exchange(text, question, answer))
        for question, answer in recent
    )


def _texts(chat: QuotedChat, turn: QuotedTurn) -> list[str]:
    return readings(turn) if turn is chat.turns[-1] and not chat.is_enclosed else [turn.text]


def _without_forgotten(index: Index, message: str, hasher: Hasher) -> str:
    chat = quoted_chat(message)
    runs = [*_in_exchanges(chat)]
    exchanges = [SentExchange(tuple(_as_turn(index, chat, turn, hasher) for turn in run)) for run in runs]
    history = recognise(index, exchanges, [*hasher.exchanges(exchanges)])
    left_out: list[QuotedTurn] = []
    for run, shown in zip(runs, shown_turns(index, history, ()), strict=True):
        if not shown:
            left_out += run
        elif shown[-1].turn is NO_ANSWER:
            left_out += run[1:]
    starts, ends = [0, *(turn.end for turn in left_out)], [*(turn.start for turn in left_out), len(message)]
    return without_receipts("".join(message[start:end] for start, end in zip(starts, ends, strict=True)))


def _in_exchanges(chat: QuotedChat) -> Iterator[list[QuotedTurn]]:
    run: list[QuotedTurn] = []
    for turn in chat.turns:
        if run and turn.role == "user":
            yield run
            run = []
        run.append(turn)
    if run:
        yield run


def _as_turn(index: Index, chat: QuotedChat, turn: QuotedTurn, hasher: Hasher) -> Turn:
    if turn.role == "assistant":
        return Turn("assistant", without_receipts(turn.text))
    marked = (text for text in _texts(chat, turn) if index.marks.of_questions([hasher.text(text)]))
    return Turn("user", next(marked, turn.text))


def doing(account: Account, job: Question, deadline: Deadline, services: Services) -> Generator[Event]:
    """Yield the pieces of the model's reply, and then all of it as an `Answer`."""
    persona = account.persona(job.persona)
    request = bare_request(job, persona, services.settings)
    request = replace(request, turns=(Turn("system", job.instructions or _NO_SYSTEM_PROMPT), *request.turns))
    with closing(stream_model(account, persona.name, "ask", request, deadline, services)) as stream:
        while isinstance(reply := next(stream), str):
            yield reply
    asked, answer = _messages(job, reply, account, services)
    if services.settings.require_record:  # or anyone could talk off the record, by laying it out like this
        kept = [op.AddMessages((asked, answer)), op.Replace((asked.id, answer.id))]
        commit(account.memory(job.persona), lambda _: kept, services, partial=True)
    yield Answer(asked, answer, recorded=False, app_calls=reply.calls)


def _messages(
    job: Question, reply: ModelReply, account: Account, services: Services
) -> tuple[Message, Message]:
    id, now = message_id(), account.now(services)
    asked = Message(id, "user", clip(job.text, MAX_MESSAGE_BYTES), now, conversation=conversation_id(id))
    answer = replace(
        asked,
        id=answer_id(id),
        role="assistant",
        content=clip(reply.text, MAX_MESSAGE_BYTES),
        reply_to=id,
        model=reply.model,
        input_tokens=reply.input_tokens,
        output_tokens=reply.output_tokens,
        cut=reply.cut,
    )
    return asked, answer
