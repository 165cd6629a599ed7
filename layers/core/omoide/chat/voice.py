"""Asking by voice. Siri waits about eight seconds, so a slower answer is finished in the background.

Until the person has heard that answer, a record says which request it is for. It holds none of their words.
"""

import secrets
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import replace
from typing import Any

from omoide.accounts.keys import admitted, key_fields
from omoide.accounts.users import Account, account_of, user_id
from omoide.base.errors import ModelTimeoutError, OmoideError
from omoide.base.fields import Fields
from omoide.base.text import is_japanese
from omoide.chat.answers import Answer
from omoide.chat.ask import StillAnsweringError, answering, ask, exchange_for, final_answer
from omoide.chat.attempts import question_id
from omoide.chat.commands import is_go_on
from omoide.chat.exchange import Exchange
from omoide.chat.question import Question
from omoide.chat.tools.phrases import Phrase
from omoide.forgetting.screening import screened
from omoide.journal.entries import Memory
from omoide.journal.messages import PAUSE
from omoide.memory.commits import current, publish
from omoide.memory.services import Services
from omoide.ports import Deadline, Record

VOICE_SECONDS = 6.5  # of Siri's 8; the rest is for a cold start, the store and the network
_EVENT_SECONDS = 10  # after which a repeat of the request stops counting on the background
_OPTIONS = ("persona", "timezone", "voice", "conversation", "replaces", "through", "model", "effort")
_ONE_MOMENT = Phrase("One moment.", "少々お待ちください。")
_SAY_GO_ON = Phrase(' Say "go on" to hear the answer.', "答えを聞くには「続けて」と言ってください。")
_UNHEARD = "The user did not hear your last answer, which came late. If they want it, give it again."


def ask_by_voice(account: Account, given: Fields, deadline: Deadline, services: Services) -> dict[str, Any]:
    """Return the reply of POST /ask in time for Siri: the answer, or else that it is `pending`."""
    question, deadline = Question.parse(given), deadline.within(VOICE_SECONDS)
    if not question.record:  # then there is nowhere to leave an answer
        return ask(account, question, deadline, services).as_json()
    can_repeat = bool(question.request_id)
    late = _LateAnswer(account.memory(question.persona), account.key_id, services)
    options = {name: given.values[name] for name in _OPTIONS if given.has(name)}
    if is_go_on(question.text) and (waiting := late.question()):
        question, options = waiting, late.options
    elif late.is_recent and question.request_id != late.request_id:
        question = replace(question, instructions=_UNHEARD)
    question = replace(question, request_id=question.request_id or secrets.token_hex(8))
    exchange = exchange_for(account, question, services)
    exchange.attempt.may_take_over = not late.is_about_to_be_written(question.request_id)
    try:
        answer = final_answer(answering(exchange, deadline))
    except StillAnsweringError:
        return _pending(exchange, can_repeat)
    except OmoideError as error:
        if isinstance(error, ModelTimeoutError) and not late.has_been_tried(question.request_id):
            late.hand_over(options | {"request_id": question.request_id})
            return _pending(exchange, can_repeat)
        late.drop()
        raise
    late.drop()
    return answer.as_json()


def _pending(exchange: Exchange, can_repeat: bool) -> dict[str, Any]:
    """A shortcut that sends no `request_id` cannot ask again by itself, so the person is told how to."""
    asked, japanese = exchange.asked, is_japanese(exchange.asked.content)
    speech = _ONE_MOMENT.said(japanese) + ("" if can_repeat else _SAY_GO_ON.said(japanese))
    return Answer(asked, replace(asked, content="")).as_json() | {"speech": speech, "pending": True}


def finish_late_answers(memory: Memory, deadline: Deadline, services: Services) -> None:
    """Write the answers that requests by voice ran out of time for. A repeat of one reports any failure."""
    for _, record in list(services.records.find(user_id(memory.user), _LateAnswer.prefix(memory))):
        late = _LateAnswer(memory, record["key"], services)
        with suppress(OmoideError):
            if late.take() and (question := late.question()):
                with _asker(memory.user, record["key"], services) as account:
                    ask(account, question, deadline, screened(services, account))


def _asker(user: str, key_id: str, services: Services) -> AbstractContextManager[Account]:
    """Admit the key again, since it may have been revoked. A laptop's own terminal has none."""
    account = account_of(user, services)
    if not key_id:
        return nullcontext(account)
    return admitted(user_id(user), key_fields(account).get(key_id, "key:revoked"), services)


class _LateAnswer:
    """The answer that one key is still to fetch from a memory, if there is one."""

    def __init__(self, memory: Memory, key_id: str, services: Services) -> None:
        self._memory, self._key_id, self._services = memory, key_id, services
        self._place = user_id(memory.user), self.prefix(memory) + key_id
        self._record: Record = services.records.get(*self._place)

    @staticmethod
    def prefix(memory: Memory) -> str:
        return f"late answer {memory.key} "

    @property
    def options(self) -> dict[str, Any]:
        return dict(self._record.get("options", {}))

    @property
    def request_id(self) -> str:
        return str(self.options.get("request_id", ""))

    @property
    def is_recent(self) -> bool:
        return self._age < PAUSE.total_seconds()

    @property
    def _age(self) -> float:
        return self._services.now().timestamp() - float(self._record.get("at", 0))

    def is_about_to_be_written(self, request_id: str) -> bool:
        return request_id == self.request_id and self._age < _EVENT_SECONDS

    def has_been_tried(self, request_id: str) -> bool:
        return request_id == self.request_id and "waiting" not in self._record

    def question(self) -> Question | None:
        """Return the request as it was made, unless it is old or has been erased."""
        if not self.is_recent:
            return None
        with current(self._memory, self._services, partial=True) as index:
            stored = index.messages.many([question_id(self._memory, self.request_id)])
        return Question.parse(Fields(self.options | {"text": stored[0].content})) if stored else None

    def hand_over(self, options: dict[str, Any]) -> None:
        fields = {"key": self._key_id, "options": options, "at": str(self._services.now().timestamp())}
        self._services.records.update(*self._place, fields | {"waiting": True})
        publish("AnswerDue", self._memory, 0, self._services)

    def take(self) -> bool:
        """Return whether this process is the one to write it, since an event may come twice."""
        return bool(self._services.records.update(*self._place, remove=["waiting"], require="waiting"))

    def drop(self) -> None:
        if self._record:
            self._services.records.delete(*self._place)
