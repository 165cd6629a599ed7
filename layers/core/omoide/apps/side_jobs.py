"""An app's side jobs, such as titles and search queries, which work on a chat rather than continue it.

They get no memory, and are not the person's words. So a request is one only if it opens with a known app's
prompt, or quotes a stored exchange of its key: its layout alone is no proof.
"""

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from datetime import datetime
from itertools import zip_longest
from typing import NamedTuple

from omoide.accounts.usage import stream_model
from omoide.accounts.users import Account
from omoide.apps.quoting import (
    QuotedChat,
    QuotedTurn,
    is_known_job,
    is_shortened,
    may_quote,
    quoted_chat,
    quotes_exchange,
)
from omoide.apps.recognition import gone, recognise, shown_turns
from omoide.apps.sent import Hasher, SentExchange
from omoide.base.model_calls import ModelReply, Turn
from omoide.base.text import clip
from omoide.chat.answers import Answer
from omoide.chat.ask import Event
from omoide.chat.prompt import NO_ANSWER
from omoide.chat.question import GivenTurn, Question
from omoide.chat.receipts import without_receipts
from omoide.chat.writing import bare_request
from omoide.index.store import Index
from omoide.journal import operations as op
from omoide.journal.messages import MAX_MESSAGE_BYTES, PAUSE, Message, answer_id, conversation_id, message_id
from omoide.journal.operations import Fingerprint
from omoide.memory.commits import commit, current
from omoide.memory.services import Services
from omoide.ports import Deadline

_NO_SYSTEM_PROMPT = "Do what the message asks."
_RECENT_QUESTIONS = 3
_LEAST_EXCHANGE = 20  # characters; a person may type a shorter one again by chance
_MOST_REJOINED = 200  # labelled lines; every run of them is hashed


class _StoredExchange(NamedTuple):
    question: Message
    answer: Message | None

    @property
    def answer_text(self) -> str:
        return self.answer.content.strip() if self.answer else ""


def side_job_in(
    account: Account, question: Question, exchanges: Sequence[SentExchange], key: str, services: Services
) -> Question | None:
    """Return the side job that a request is, without the forgotten turns in it; or else None."""
    *earlier, sent = exchanges
    is_known = is_known_job(question.text)
    if not is_known and (earlier or not sent.is_lone_turn or not may_quote(question.text)):
        return None
    memory = account.memory(question.persona)
    hasher = Hasher(key, memory)
    with current(memory, services, partial=True) as index:
        recent = _recent_exchanges(index, account.key_id, services.now())
        if not is_known and not _quotes_stored_exchange(index, question, recent, hasher):
            return None
        history = recognise(index, earlier, [*hasher.exchanges(earlier)])
        shown = [given.turn for turns in shown_turns(index, history, ()) for given in turns]
        text = _without_forgotten(index, question.text, recent, hasher)
        instructions = _without_forgotten(index, question.instructions, recent, hasher)
    call = replace(question.call, turns=(*shown, replace(sent.turns[0], content=text), *sent.turns[1:]))
    return replace(question, text=text, instructions=instructions, app=call)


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


def _quotes_stored_exchange(
    index: Index, question: Question, recent: Sequence[_StoredExchange], hasher: Hasher
) -> bool:
    """Return whether a message quotes a chat that this key has had, even if that has since been erased.

    A job quotes a chat up to its latest turn. A pasted chat ends otherwise, whatever greeting it shares.
    """
    chat = _chat_in(index, question.text, hasher)
    least = 0 if _is_unattended(question) else _LEAST_EXCHANGE
    texts = [(each.question.content.strip(), each.answer_text) for each in recent]
    if last := chat.last_exchange:
        asked = index.fingerprints.of_questions([hasher.text(last[0].text)])
        answers = {hasher.text(without_receipts(text)) for text in chat.readings(last[1])}
        if any(fingerprint.answer in answers for fingerprint in asked):
            return True
        if any(is_shortened(last, *each) for each in texts):
            return True
        # An app may alter an answer. So a long question will do, and one that must not be stored again.
        ids, is_long = [each.id for each in asked], len(last[0].text.strip()) >= _LEAST_EXCHANGE
        if ids and (is_long or gone(index, ids) or index.hides.parts(ids)):
            return True
        texts = [(said, answer) for said, answer in texts if said in last[0].text]
    elif chat.turns and (_is_unattended(question) or chat.is_enclosed or len(chat.turns) > 1):
        # A title may be asked for while the first answer is still being written.
        readings = (text for turn in chat.turns if turn.role == "user" for text in chat.readings(turn))
        if index.fingerprints.of_questions(map(hasher.text, readings)):
            return True
    return any(quotes_exchange(question.text, *each) and len("".join(each)) >= least for each in texts)


def _is_unattended(question: Question) -> bool:
    """Return whether it neither streams nor leaves a choice of tools, as chat apps do for a person."""
    call = question.call
    return not question.streamed and (not call.tools or call.tool_choice not in (None, "auto"))


def _recent_exchanges(index: Index, key_id: str, now: datetime) -> list[_StoredExchange]:
    """Return the key's last exchanges as the app has them, with their hidden parts."""
    latest = index.messages.latest_questions(key_id, _RECENT_QUESTIONS)
    ids = [header.id for header in latest if header.time >= (now - PAUSE).timestamp()]
    said = {each.id: each for each in index.messages.as_stored([*ids, *map(answer_id, ids)])}
    return [_StoredExchange(said[id], said.get(answer_id(id))) for id in ids if id in said]


def _without_forgotten(index: Index, message: str, recent: Sequence[_StoredExchange], hasher: Hasher) -> str:
    """Return a message without the receipts, and the hidden or erased words, that it quotes."""
    chat = _chat_in(index, message, hasher)
    runs = [*_in_exchanges(chat)]
    exchanges = [SentExchange(tuple(_as_turn(index, chat, turn, hasher) for turn in run)) for run in runs]
    shown = shown_turns(index, recognise(index, exchanges, [*hasher.exchanges(exchanges)]), ())
    pieces, position = [], 0
    for run, sent, kept in zip(runs, exchanges, shown, strict=True):
        for turn, before, after in zip_longest(run, sent.turns, kept[: len(run)]):
            pieces += [
                message[position : turn.start],
                _as_shown(message[turn.start : turn.end], before, after),
            ]
            position = turn.end
    message = "".join(pieces) + message[position:]
    for each in recent:  # which it may quote with no labels
        if quotes_exchange(message, each.question.content.strip(), each.answer_text):
            for stored in filter(None, each):
                now = index.messages.get(stored.id) if not index.forgotten([stored.id]) else None
                message = message.replace(stored.content.strip(), now.content.strip() if now else "")
    return without_receipts(message)


def _as_shown(quote: str, sent: Turn, shown: GivenTurn | None) -> str:
    """Return a quoted turn, with its label, as a model may be shown it."""
    if not shown or shown.turn is NO_ANSWER:
        return ""
    if shown.turn.content == sent.content:
        return quote
    is_verbatim = sent.content.strip() in quote  # in JSON it may not be
    return quote.replace(sent.content.strip(), shown.turn.content.strip()) if is_verbatim else ""


def _chat_in(index: Index, message: str, hasher: Hasher) -> QuotedChat:
    chat = quoted_chat(message)
    return replace(chat, turns=[*_rejoined(index, message, chat.turns, hasher)])


def _rejoined(
    index: Index, message: str, turns: Sequence[QuotedTurn], hasher: Hasher
) -> Iterator[QuotedTurn]:
    """Yield the turns, with each stored one whole, although it holds lines such as "User: …" itself."""
    asked: Sequence[Fingerprint] = ()
    end = 0
    for place, turn in enumerate(turns):
        if turn.start < end:
            continue
        longer = (
            replace(turn, text=turn.text + message[turn.end : later.end], end=later.end)
            for later in turns[place + 1 : _MOST_REJOINED]
            if later.end - turn.end <= MAX_MESSAGE_BYTES
        )
        if turn.role == "user":
            readings = {hasher.text(each.text): each for each in (turn, *longer)}
            asked = index.fingerprints.of_questions(readings)
            stored = {fingerprint.question for fingerprint in asked}
        else:
            readings = {hasher.text(without_receipts(each.text)): each for each in (turn, *longer)}
            if place == 0:  # the app has trimmed its question away
                asked = [
                    fingerprint for hashed in readings for fingerprint in index.fingerprints.of_answer(hashed)
                ]
            stored = {fingerprint.answer for fingerprint in asked}
        whole = next((each for hashed, each in reversed(readings.items()) if hashed in stored), turn)
        end = whole.end
        yield whole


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
    if len(readings := chat.readings(turn)) == 1:
        return Turn("user", turn.text)
    stored = (text for text in readings if index.fingerprints.of_questions([hasher.text(text)]))
    return Turn("user", next(stored, turn.text))
