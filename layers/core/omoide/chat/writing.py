"""Writing one answer: calling the model, running the tools that it calls, and storing what came of it."""

from collections.abc import Generator
from contextlib import closing, suppress
from dataclasses import replace
from datetime import UTC

from omoide.accounts.personas import Persona
from omoide.accounts.usage import stream_model
from omoide.base.errors import (
    BadReplyError,
    ConflictError,
    ContextTooLongError,
    DailyLimitError,
    ModelError,
    ModelRefusedError,
    ModelTimeoutError,
    StoreUnavailableError,
)
from omoide.base.model_calls import ModelReply, ModelRequest
from omoide.base.settings import Settings
from omoide.base.text import BYTES_PER_TOKEN, digest
from omoide.chat.answers import Answer
from omoide.chat.draft import Draft
from omoide.chat.exchange import Exchange
from omoide.chat.lookups import RESULT_BYTES, Lookups
from omoide.chat.prompt import WITHOUT_TOOLS, Budget, Prompt, Prompter, usable_tokens
from omoide.chat.question import Question
from omoide.chat.rounds import Rounds
from omoide.chat.toolbox import Toolbox
from omoide.index.vectors import Meaning
from omoide.ports import Deadline

REPLY_TOKENS = 2000  # about what a model writes before a gateway gives up on a reply that does not stream
STREAMED_REPLY_TOKENS = 16_000
ROUNDS, VOICE_ROUNDS = 3, 1
_POLL_SECONDS = 1


class _StoppedError(Exception):
    """The person asked for the answer to end here."""


def bare_request(question: Question, persona: Persona, settings: Settings) -> ModelRequest:
    """Return the request as its asker made it, with no memory and none of omoide's tools."""
    call, tuning = question.call, question.tuning.over(persona.tuning)
    usual = STREAMED_REPLY_TOKENS if question.streamed else REPLY_TOKENS
    return ModelRequest(
        call.turns,
        min(tuning.max_tokens or usual, settings.context // 4),
        persona.model,
        tuning.sampling,
        tools=call.tools,
        tool_choice=call.tool_choice,
        stop=call.stop,
        response_format=call.response_format,
    )


class Writer:
    def __init__(self, exchange: Exchange, meaning: Meaning | None, deadline: Deadline) -> None:
        self._exchange, self._deadline = exchange, deadline
        question, settings = exchange.question, exchange.services.settings
        self._persona = exchange.account.personas[exchange.memory.persona]
        self._bare = bare_request(question, self._persona, settings)
        self._toolbox = Toolbox(question, exchange.earlier_receipts)
        reserved = self._bare.max_tokens + sum(tool.estimated_tokens for tool in self._toolbox.offered())
        budget = Budget.of(question, reserved, settings)
        self._prompter = Prompter(self._persona.prompt, question, exchange.asked, budget, meaning)
        self._has_shrunk = False
        self._next_poll = Deadline(_POLL_SECONDS)
        self.draft = Draft(exchange)
        room = min(RESULT_BYTES, settings.context * BYTES_PER_TOKEN // 8)
        asked = exchange.asked
        lookups = Lookups(exchange.memory, asked.at.tzinfo or UTC, exchange.services, room, {asked.id})
        self._rounds = Rounds(self._toolbox.own_names, lookups, self.draft.changes)

    def write(self) -> Generator[str, None, Answer]:
        """Yield the answer's pieces, and "" while none comes; then store it. The index must be current."""
        try:
            yield from self._converse()
        except GeneratorExit:
            with suppress(ConflictError):
                self.draft.keep_what_was_written()
            raise
        except _StoppedError:
            return self.draft.keep_what_was_written()
        except ModelRefusedError:
            self._exchange.refuse()
            raise
        except (ModelError, DailyLimitError) as error:
            return self._salvage(error)
        return self.draft.store()

    def _converse(self) -> Generator[str, None, None]:
        draft, most_rounds = self.draft, VOICE_ROUNDS if self._exchange.question.voice else ROUNDS
        prompt = self._prompt()
        while True:
            is_last = len(self._rounds) >= most_rounds
            try:
                reply = yield from self._call_model(self._request(prompt, is_last))
            except ContextTooLongError:
                if self._has_shrunk:
                    raise
                self._prompter = replace(self._prompter, budget=self._prompter.budget.halved(prompt))
                self._has_shrunk, prompt = True, self._prompt()
                continue
            draft.add_reply(reply, self._toolbox.calls_for_app(reply))
            own = self._toolbox.without_app_calls(reply)
            if is_last or not own.calls:
                return
            prompt = self._run_tools(own, prompt)
            if draft.app_calls:
                return

    def _run_tools(self, reply: ModelReply, prompt: Prompt) -> Prompt:
        """Return the next prompt: the same, unless it holds what is now hidden or crowds the results."""
        hidden = self.draft.changes.hidden
        self._rounds.run(reply)
        self.draft.add_shown_ids(self._rounds.shown)
        with self._exchange.cached() as index:
            self._exchange.check_fresh(index, self.draft.seen)
        needed = self._request(prompt, is_last=False).estimated_tokens + self._bare.max_tokens
        if self.draft.changes.hidden == hidden and needed <= usable_tokens(self._exchange.services.settings):
            return prompt
        return self._prompt()

    def _prompt(self) -> Prompt:
        taken = BYTES_PER_TOKEN * sum(turn.estimated_tokens for turn in self._rounds.turns())
        prompter = replace(self._prompter, budget=self._prompter.budget.less(taken))
        with self._exchange.cached() as index:
            self._exchange.check_wanted(index)
            without = self.draft.changes.hidden - {self._exchange.asked.id}
            question = replace(prompter.question, history=self._exchange.history(index, without))
            prompt = replace(prompter, question=question).prompt(index, without)
            self.draft.add_shown(prompt.shown, index.number)
        return prompt

    def _request(self, prompt: Prompt, is_last: bool) -> ModelRequest:
        return replace(
            self._bare,
            turns=(*prompt.turns, *self._rounds.turns()),
            tools=self._toolbox.offered(is_last=is_last),
            tool_choice=self._toolbox.choice(is_last=is_last),
            cache_key=digest("cache", self._exchange.memory.key),
            without_tools="" if self._bare.tools else WITHOUT_TOOLS,
        )

    def _call_model(self, request: ModelRequest) -> Generator[str, None, ModelReply]:
        exchange = self._exchange
        stream = stream_model(
            exchange.account, self._persona.name, "ask", request, self._deadline, exchange.services
        )
        with closing(stream):
            while isinstance(item := next(stream), str):
                self._poll()
                yield self.draft.add_piece(item)
        return item

    def _poll(self) -> None:
        """About once a second, raise if the answer is no longer wanted."""
        # A model ticks each second too, so waiting a full one would often miss a tick by a moment.
        if self._next_poll.left > _POLL_SECONDS / 5:
            return
        exchange = self._exchange
        with suppress(StoreUnavailableError):  # storing the answer checks again
            with exchange.current() as index:
                exchange.check_fresh(index, self.draft.seen)
            if exchange.attempt.should_stop():
                raise _StoppedError
        self._next_poll = Deadline(_POLL_SECONDS)

    def _salvage(self, error: ModelError | DailyLimitError) -> Answer:
        """Return what there is of an answer whose last call to the model failed, or raise that error."""
        if type(error) is BadReplyError and self.draft.changes:  # a model may have nothing to add to a change
            return self.draft.store()
        if isinstance(error, ModelTimeoutError) and self.draft.changes:
            return self.draft.store(cut=True)
        if self.draft.text and (self._exchange.question.streamed or isinstance(error, ModelTimeoutError)):
            return self.draft.keep_what_was_written()
        raise error
