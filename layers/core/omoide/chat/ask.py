"""Asking: one use case, which yields events. A reply that does not stream collects them."""

from collections.abc import Generator
from contextlib import closing, suppress
from dataclasses import replace

from omoide.accounts.usage import reserve
from omoide.accounts.users import Account
from omoide.base.errors import (
    ConflictError,
    DailyLimitError,
    ForbiddenError,
    InvalidInputError,
    NotFoundError,
    StoreUnavailableError,
)
from omoide.base.model_calls import SentFile
from omoide.base.text import is_japanese
from omoide.chat.answers import Answer, Started
from omoide.chat.commands import command_in
from omoide.chat.exchange import Exchange, ForgottenMeanwhileError
from omoide.chat.question import Question
from omoide.chat.tools.hide import Hide
from omoide.chat.tools.phrases import Phrase
from omoide.chat.tools.undo import Undo
from omoide.chat.writing import Draft, Writer
from omoide.journal.messages import Message
from omoide.memory.commits import cached, current
from omoide.memory.services import Services
from omoide.ports import Deadline
from omoide.recall.embedding import QuestionMeaning

_WAIT_SECONDS = 0.2
_NOTHING_TO_FORGET = Phrase(
    "Nothing from this conversation is in my memory, so nothing was hidden.",
    "この会話の内容は記憶にないので、何も隠していません。",
)
# A text is the next piece of the answer, without its receipts; a blank one only says that work goes on.
Event = Started | str | Answer


class StillAnsweringError(ConflictError):
    def __init__(self) -> None:
        super().__init__("This request is still being answered. Send it again.", reason="still_answering")


def ask(account: Account, question: Question, deadline: Deadline, services: Services) -> Answer:
    return final_answer(answering(exchange_for(account, question, services), deadline))


def final_answer(events: Generator[Event]) -> Answer:
    """Return the answer that the events end in, without sending its pieces on."""
    with closing(events):
        return next(event for event in events if isinstance(event, Answer))


def exchange_for(account: Account, question: Question, services: Services) -> Exchange:
    """Return its exchange. A question that replaces another keeps that one's files, unless it has its own."""
    if question.replaces and question.files is None:
        question = replace(question, files=_files_of_replaced(account, question, services))
    return Exchange(account, question, services)


def answering(exchange: Exchange, deadline: Deadline) -> Generator[Event]:
    """Yield `Started`, the pieces as they are written, and then the `Answer`, once it is stored.

    Closing the generator stores what has been written.
    """
    question = exchange.question  # as it was sent: an app's exchange may go off the record
    _check_model(exchange)
    _check_record(exchange)
    try:
        _check_daily_limit(exchange)
        exchange.check_files()
        answer = yield from _once_per_request(exchange, deadline)
    finally:
        _keep_time_zone(exchange.account, question, exchange.services)
    yield answer


def _once_per_request(exchange: Exchange, deadline: Deadline) -> Generator[Started | str, None, Answer]:
    """Store the question and answer it, or return the answer of another request with its `request_id`."""
    text = exchange.question.text
    meaning = QuestionMeaning("" if command_in(text) else text, exchange.services)
    earlier = exchange.begin()
    started = Started(exchange.asked.conversation, exchange.asked.id if exchange.question.record else "")
    if earlier:
        exchange.store_files()
        yield started
        if stored := (yield from _wait_for_other_attempt(exchange, earlier, deadline)):
            yield stored.words
            return stored
    answer = None
    try:
        if not earlier:
            exchange.store_files()
            yield started
        answer = yield from _obey_or_write(exchange, meaning, deadline)
    finally:
        if not exchange.question.record:
            exchange.leave_no_record()
        elif answer and answer.app_calls:
            exchange.attempt.failed()
        elif not answer or not answer.message.content:
            exchange.leave_unanswered()
    return answer


def _obey_or_write(
    exchange: Exchange, meaning: QuestionMeaning, deadline: Deadline
) -> Generator[str, None, Answer]:
    """Obey a fixed command, or have the model write the answer.

    Start again if something is forgotten meanwhile and none of the answer has been sent.
    """
    while True:
        writer = None
        try:
            if obeyed := _obey_command(exchange, deadline):
                break
            writer = Writer(exchange, meaning.if_in_time(), deadline)
            return (yield from writer.write())
        except ForgottenMeanwhileError:
            if writer and writer.draft.text and exchange.question.streamed:
                raise
    yield obeyed.message.content
    return obeyed


def _obey_command(exchange: Exchange, deadline: Deadline) -> Answer | None:
    """Carry out the question if it is a fixed command, unless it is an undo with nothing to undo."""
    command, draft = command_in(exchange.question.text), Draft(exchange, deadline)
    if not command or (command == "undo" and not exchange.question.record):
        return None
    with cached(exchange.memory, exchange.services) as index:
        draft.add_shown((), index.number)
        if command == "undo":
            with suppress(NotFoundError, ForbiddenError):
                draft.work.tool(Undo).undo_last(index)
        elif last := draft.work.tool(Hide).last_exchanges(index, 1):
            draft.work.tool(Hide).add(index, last)
    if draft.work.has_changes:
        return draft.submit(draft.finished())
    nothing_to_forget = _NOTHING_TO_FORGET.said(is_japanese(exchange.question.text))
    return draft.submit(draft.finished(nothing_to_forget)) if command == "forget" else None


def _wait_for_other_attempt(
    exchange: Exchange, earlier: Message, deadline: Deadline
) -> Generator[str, None, Answer | None]:
    """Return its answer, or None once this attempt has taken its place."""
    has_taken_over = False
    while deadline.left:
        with exchange.current() as index:
            stored = exchange.stored_answer(index)
        if stored or has_taken_over:
            return stored
        if not (has_taken_over := exchange.attempt.take_over(earlier.at)):
            exchange.services.sleep(_WAIT_SECONDS)
            yield ""
    raise StillAnsweringError


def _check_model(exchange: Exchange) -> None:
    if chosen := exchange.question.model:
        own = exchange.account.personas[exchange.memory.persona].model
        choices = dict.fromkeys(filter(None, [own, *exchange.services.settings.model_choices]))
        if chosen not in choices:
            message = f'"model" must be one of: {", ".join(choices) or "(none)"}. OMOIDE_MODELS adds more.'
            raise InvalidInputError(message, field="model", reason="unknown_choice")


def _check_record(exchange: Exchange) -> None:
    if not exchange.question.record and exchange.services.settings.require_record:
        raise ForbiddenError(
            'The operator keeps a record of every exchange, so "record" cannot be false.', field="record"
        )


def _check_daily_limit(exchange: Exchange) -> None:
    """Raise, before anything is stored, if the question needs a model call and none is left."""
    if command_in(exchange.question.text):
        return
    try:
        reserve(exchange.account, "ask", exchange.services)
    except DailyLimitError:
        with exchange.current() as index:
            if not index.knows(exchange.answer_id):
                raise


def _keep_time_zone(account: Account, question: Question, services: Services) -> None:
    if question.record and question.zone and question.zone.key != account.record.get("zone"):
        with suppress(StoreUnavailableError):
            account.update(services, {"zone": question.zone.key})


def _files_of_replaced(account: Account, question: Question, services: Services) -> tuple[SentFile, ...]:
    with current(account.memory(question.persona), services) as index:
        named = index.messages.many([question.replaces])
        # A regeneration that failed is out of sight, with its copies of the files.
        shown = (
            named if index.visible([question.replaces]) else index.messages.many(m.replaces for m in named)
        )
        ids = [id for replaced in shown for id in replaced.files]
        staying = index.visible(ids)
    return tuple(SentFile("", id=id) for id in ids if id in staying)
