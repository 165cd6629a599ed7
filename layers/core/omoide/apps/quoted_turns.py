"""Comparing the chat that a message quotes with what is stored."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime

from omoide.apps.marks import Hasher
from omoide.apps.quoting import QuotedChat, QuotedTurn, quoted_chat, quotes_exchange, quotes_question
from omoide.apps.recognition import recognise, shown_turns
from omoide.apps.sent import SentExchange
from omoide.base.model_calls import Turn
from omoide.chat.prompt import NO_ANSWER
from omoide.chat.question import Question
from omoide.chat.receipts import without_receipts
from omoide.index.store import Index
from omoide.journal.messages import MAX_MESSAGE_BYTES, PAUSE, answer_id
from omoide.journal.operations import Mark

_RECENT_QUESTIONS = 3
_LEAST_EXCHANGE = 20  # characters; a person may type a shorter one again by chance
_MOST_REJOINED = 200  # labelled lines; every run of them is hashed


def is_side_job(index: Index, question: Question, key_id: str, hasher: Hasher, now: datetime) -> bool:
    """Return whether a request's only turn quotes a chat."""
    chat = quoted_chat(question.text)
    has_both_speakers = len({turn.role for turn in chat.turns}) > 1
    recent = _recent_exchanges(index, key_id, now)
    quoted = [asked + answer for asked, answer in recent if quotes_exchange(question.text, asked, answer)]
    if not _is_unattended(question):
        if any(len(exchange) >= _LEAST_EXCHANGE for exchange in quoted):
            return True
        return (chat.is_enclosed or has_both_speakers) and _holds_marked_question(index, chat, hasher)
    # A title or a search query can be asked for before the question is, so there may be nothing to match.
    if quoted or chat.is_enclosed or chat.awaits_first_answer or _holds_marked_question(index, chat, hasher):
        return True
    return any(
        chat.has_part_of(asked, answer) or quotes_question(question.text, asked) for asked, answer in recent
    )


def _is_unattended(question: Question) -> bool:
    """Return whether it neither streams nor leaves a choice of tools, as chat apps do for a person."""
    call = question.call
    return not question.streamed and (not call.tools or call.tool_choice not in (None, "auto"))


def _holds_marked_question(index: Index, chat: QuotedChat, hasher: Hasher) -> bool:
    """Return whether this key has asked one of the chat's questions, even if that has since been erased."""
    asked = (text for turn in chat.turns if turn.role == "user" for text in chat.readings(turn))
    return bool(index.marks.of_questions(map(hasher.text, asked)))


def _recent_exchanges(index: Index, key_id: str, now: datetime) -> list[tuple[str, str]]:
    """Return the key's last questions, each with its answer or a blank."""
    latest = index.messages.latest_questions(key_id, _RECENT_QUESTIONS)
    ids = [head.id for head in latest if head.time >= (now - PAUSE).timestamp()]
    said = {each.id: each.content.strip() for each in index.messages.many([*ids, *map(answer_id, ids)])}
    return [(said[id], said.get(answer_id(id), "")) for id in ids if id in said]


def without_forgotten(index: Index, message: str, hasher: Hasher) -> str:
    """Return a message without the receipts, and the hidden or erased turns, that it quotes."""
    chat = quoted_chat(message)
    chat = replace(chat, turns=[*_rejoined(index, message, chat.turns, hasher)])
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


def _rejoined(
    index: Index, message: str, turns: Sequence[QuotedTurn], hasher: Hasher
) -> Iterator[QuotedTurn]:
    """Yield the turns, with each stored one whole, although it holds lines such as "User: …" itself."""
    asked: Sequence[Mark] = ()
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
            asked = index.marks.of_questions(readings)
            stored = {mark.question for mark in asked}
        else:
            readings = {hasher.text(without_receipts(each.text)): each for each in (turn, *longer)}
            marks = (
                asked if place else [mark for hashed in readings for mark in index.marks.of_answer(hashed)]
            )
            stored = {mark.answer for mark in marks}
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
    marked = (text for text in readings if index.marks.of_questions([hasher.text(text)]))
    return Turn("user", next(marked, turn.text))
