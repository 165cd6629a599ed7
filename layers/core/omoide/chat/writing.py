"""Writing one answer: calling the model, and running the tools that it calls. The exchange stores it."""

from collections.abc import Collection, Generator, Iterable
from contextlib import closing, suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from omoide.accounts.personas import Persona
from omoide.accounts.usage import stream_model
from omoide.base.errors import (
    BadReplyError,
    ConflictError,
    ContextTooLongError,
    DailyLimitError,
    InvalidInputError,
    ModelError,
    ModelRefusedError,
    ModelTimeoutError,
    ModelUnavailableError,
    OmoideError,
    StoreUnavailableError,
)
from omoide.base.model_calls import ModelReply, ModelRequest, ToolCall
from omoide.base.settings import Settings
from omoide.base.text import BYTES_PER_TOKEN, clip, digest, is_japanese
from omoide.chat.answers import Answer
from omoide.chat.exchange import Exchange, Seen
from omoide.chat.prompt import WITHOUT_TOOLS, Budget, Prompt, Prompter, usable_tokens
from omoide.chat.question import Question
from omoide.chat.toolbox import Toolbox
from omoide.chat.tools import TOOLS
from omoide.chat.tools.definition import ToolWork
from omoide.chat.tools.phrases import Phrase
from omoide.index.store import Index
from omoide.index.vectors import Meaning
from omoide.journal.facts import Fact
from omoide.journal.messages import MAX_MESSAGE_BYTES, Message
from omoide.journal.summary import Line
from omoide.language.speech import whole_sentences
from omoide.ports import Deadline
from omoide.recall.sections import Item
from omoide.web.links import with_look_up

if TYPE_CHECKING:
    from omoide.chat.reminding import Missed
    from omoide.files.showing import Showing

REPLY_TOKENS = 2000  # about what a model writes before a gateway gives up on a reply that does not stream
STREAMED_REPLY_TOKENS = 16_000
_POLL_SECONDS = 1
_BETWEEN_ROUNDS = "\n\n"
_CANNOT_SEE = Phrase(
    "(This model could not see the picture that you attached. Choose a model that sees, and ask again.)",
    "（このモデルは添付された画像を見られませんでした。画像を扱えるモデルを選んで、もう一度聞いてください。）",
)
_ACKNOWLEDGED = Phrase("OK.", "わかりました。")


class _StoppedError(Exception):
    """The person asked for the answer to end here."""


def bare_request(question: Question, persona: Persona, settings: Settings) -> ModelRequest:
    """Return the request as its asker made it, with no memory and none of omoide's tools."""
    call, tuning = question.call, question.tuning.over(persona.tuning)
    usual = STREAMED_REPLY_TOKENS if question.streamed else REPLY_TOKENS
    return ModelRequest(
        call.turns,
        min(tuning.max_tokens or usual, settings.context // 4),
        question.model or persona.model,
        tuning.sampling,
        tools=call.tools,
        tool_choice=call.tool_choice,
        stop=call.stop,
        response_format=call.response_format,
        effort=question.effort,
    )


class Writer:
    def __init__(self, exchange: Exchange, meaning: Meaning | None, deadline: Deadline) -> None:
        self._exchange, self._deadline = exchange, deadline
        question, settings = exchange.question, exchange.services.settings
        self._persona = exchange.account.personas[exchange.memory.persona]
        self._bare = bare_request(question, self._persona, settings)
        self.draft = Draft(exchange, deadline)
        self._toolbox = Toolbox(exchange, self.draft.work)
        reserved = self._bare.max_tokens + sum(tool.estimated_tokens for tool in self._toolbox.offered())
        budget = Budget.of(question, reserved, settings)
        self._prompter = Prompter(
            self._persona.prompt, question, exchange.asked, budget, meaning, self._showing
        )
        self._has_refused_files = False
        self._has_shrunk = False
        self._next_poll = Deadline(_POLL_SECONDS)

    def write(self) -> Generator[str, None, Answer]:
        """Yield the answer's pieces, and "" while none comes; then store it. The index must be current."""
        draft = self.draft
        try:
            yield from self._run_rounds()
        except GeneratorExit:
            with suppress(ConflictError):
                draft.submit(draft.interrupted())
            raise
        except _StoppedError:
            message = draft.interrupted()
        except ModelRefusedError:
            self._exchange.refuse()
            raise
        except (ModelError, DailyLimitError) as error:
            message = self._salvage(error)
        else:
            message = draft.finished()
        return draft.submit(message)

    def _run_rounds(self) -> Generator[str, None, None]:
        """Call the model and run the tools that it calls, until it answers or calls an app's."""
        draft, prompt = self.draft, self._prompt()
        draft.open_with_missed_reminders()
        while True:
            is_last = not self._toolbox.rounds_left
            try:
                reply = yield from self._call_model(self._request(prompt, is_last))
            except ContextTooLongError:
                if self._has_shrunk:
                    raise
                self._prompter = replace(self._prompter, budget=self._prompter.budget.halved(prompt))
                self._has_shrunk, prompt = True, self._prompt()
                continue
            except (InvalidInputError, ModelError) as error:
                if not self._may_go_on_without_files(error, prompt):
                    raise
                self._has_refused_files = True
                prompt = self._prompt()
                continue
            draft.add_reply(reply, self._toolbox.calls_for_app(reply))
            own = self._toolbox.without_app_calls(reply)
            if is_last or not own.calls:
                if prompt.cannot_see and not self._exchange.question.app:
                    yield draft.add_piece(
                        _CANNOT_SEE.said(is_japanese(self._exchange.question.text + draft.text))
                    )
                return
            prompt = self._run_tools(own, prompt)
            if draft.app_calls:
                return

    def _may_go_on_without_files(self, error: OmoideError, prompt: Prompt) -> bool:
        """Say whether the files may be what the provider rejected. They would fail every follow-up too."""
        has_files = any(turn.has_files for turn in prompt.turns)
        is_rejection = not isinstance(error, BadReplyError | ModelUnavailableError)
        return is_rejection and has_files and not self._has_refused_files

    def _showing(self, index: Index, room: int, without: Collection[str]) -> "Showing":
        from omoide.files.showing import Showing  # here, so that an ask with no file loads none of it

        exchange = self._exchange
        provider = exchange.services.settings.provider_of(self._bare.model)
        if self._has_refused_files:
            provider = replace(provider, picture_bytes=0, pdf_bytes=0)
        return Showing(
            index,
            exchange.memory,
            exchange.services,
            provider,
            room,
            without,
            exchange.asked,
            exchange.attachments,
        )

    def _run_tools(self, reply: ModelReply, prompt: Prompt) -> Prompt:
        """Return the next prompt: the same, unless it holds what is now hidden or crowds the results."""
        hidden = self.draft.work.hidden
        self._toolbox.run(reply, self.draft.shown)
        self.draft.add_shown_ids(self._toolbox.shown)
        with self._exchange.cached() as index:
            self._exchange.check_fresh(index, self.draft.seen)
        needed = self._request(prompt, is_last=False).estimated_tokens + self._bare.max_tokens
        if self.draft.work.hidden == hidden and needed <= usable_tokens(self._exchange.services.settings):
            return prompt
        return self._prompt()

    def _prompt(self) -> Prompt:
        taken = BYTES_PER_TOKEN * sum(turn.estimated_tokens for turn in self._toolbox.turns())
        prompter = replace(self._prompter, budget=self._prompter.budget.less(taken))
        with self._exchange.cached() as index:
            self._exchange.check_wanted(index)
            without = self.draft.work.unseen - {self._exchange.asked.id}
            question = replace(prompter.question, history=self._exchange.history(index, without))
            prompt = replace(prompter, question=question).prompt(index, without)
            self.draft.add_shown(prompt.shown, index.number)
            self.draft.seen.ids.update(prompt.earlier)
        return prompt

    def _request(self, prompt: Prompt, is_last: bool) -> ModelRequest:
        return replace(
            self._bare,
            turns=(*prompt.turns, *self._toolbox.turns()),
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

    def _salvage(self, error: ModelError | DailyLimitError) -> Message:
        """Return what there is of an answer whose last call to the model failed, or raise that error."""
        if type(error) is BadReplyError and self.draft.work.has_changes:
            return self.draft.finished()  # a model may have nothing to add to a change
        if isinstance(error, ModelTimeoutError) and self.draft.work.has_changes:
            return self.draft.finished(cut=True)
        question = self._exchange.question
        # A spoken answer that runs out of time is finished later.
        is_out_of_time = isinstance(error, ModelTimeoutError) and not question.voice
        if self.draft.text and (question.streamed or is_out_of_time):
            return self.draft.interrupted()
        raise error


class Draft:
    """An answer while it is written: its text so far, what it was shown, and what its tools will change."""

    def __init__(self, exchange: Exchange, deadline: Deadline) -> None:
        self._exchange = exchange
        question = exchange.question
        self.work = ToolWork(
            TOOLS.values(),
            exchange.account,
            exchange.memory,
            exchange.asked,
            deadline,
            exchange.services,
            superseded=exchange.superseded(),
            recorded=question.record,
            # Off the record, the last exchange may have been off it too, unless a conversation is named.
            has_stored_turns=question.record or (question.history is None and bool(question.conversation)),
        )
        self.seen = Seen()
        self.app_calls: tuple[ToolCall, ...] = ()  # the answer goes on once the app has run these
        self._replies: list[ModelReply] = []
        self._pieces: list[str] = []  # of the reply that is arriving
        self._shown: dict[str, None] = {}
        self._in_hand: list[Item] = []
        self._missed: Missed | None = None
        self._unsent = ""  # what goes before the first piece

    @property
    def text(self) -> str:
        parts = [*(reply.text for reply in self._replies), "".join(self._pieces).strip()]
        return _BETWEEN_ROUNDS.join(filter(None, parts))

    @property
    def shown(self) -> tuple[str, ...]:
        return tuple(self._shown)

    def open_with_missed_reminders(self) -> None:
        """Have the answer start with them, unless it is for a program to read, or will not be kept."""
        exchange, question = self._exchange, self._exchange.question
        if not question.record or question.call.tools or question.call.response_format:
            return
        with exchange.cached() as index:
            if not index.facts.reminders(exchange.asked.at):
                return
            from omoide.chat.reminding import Missed  # here, so that an ask with no plans loads none of it

            self._missed = Missed(exchange.memory, exchange.services)
            told = self._missed.find(index, question.text, exchange.asked.at, self.work.unseen)
            self.add_shown(told, self.seen.entry)
        self._unsent = self._missed.text

    def add_piece(self, piece: str) -> str:
        """Return the piece as it is to be sent on: the first of a later round starts a paragraph."""
        if not piece:
            return ""
        starts_round = not self._pieces and any(reply.text for reply in self._replies)
        self._pieces.append(piece)
        opening, self._unsent = self._unsent, ""
        return _BETWEEN_ROUNDS + piece if starts_round else opening + piece

    def add_reply(self, reply: ModelReply, app_calls: tuple[ToolCall, ...]) -> None:
        if reply.calls and not app_calls and self._exchange.question.call.response_format:
            reply = replace(reply, text="")  # an aside would spoil the format
        self._replies.append(reply)
        self.app_calls = app_calls
        self._pieces = []

    def add_shown(self, items: Iterable[Item], entry: int) -> None:
        """Record what a prompt holds of the memory as it is at that entry."""
        if not self._shown and not self._replies:
            self.seen.entry = entry
        self._in_hand += items
        self.add_shown_ids(item.id for item in self._in_hand)
        self.seen.ids.update(source for item in self._in_hand for source in _words_shown_with(item))

    def add_shown_ids(self, ids: Iterable[str]) -> None:
        self._shown |= dict.fromkeys(ids)
        self.seen.ids.update(self._shown)

    def interrupted(self) -> Message:
        """Return an answer that ends early, which may be blank."""
        return self._message(self.text, cut=True)

    def finished(self, text: str = "", *, cut: bool = False) -> Message:
        """Return the finished answer: that text, or else the model's."""
        question = self._exchange.question
        text, cut = text or self.text, cut or any(reply.cut for reply in self._replies)
        if cut and question.voice and not question.streamed:
            # An aside before a tool call, such as "Let me look.", is not yet an answer.
            text = whole_sentences(text) if self._has_answered_a_sentence() else ""
        if self.app_calls:
            return self._message(text, cut=False)
        if not text and self.work.has_changes:
            text = _ACKNOWLEDGED.said(is_japanese(question.text))
        if not text and cut:
            raise ModelTimeoutError("The model did not finish a sentence in time.")
        if not text:
            raise BadReplyError("The model only called tools, and gave no answer. Ask again.")
        return self._message(text, cut=cut)

    def _has_answered_a_sentence(self) -> bool:
        return any(whole_sentences(last.text) and not last.calls for last in self._replies[-1:])

    def submit(self, message: Message) -> Answer:
        """Add the missed reminders and the links, and give it to the exchange to store.

        A blank answer is not stored, and its tools change nothing.
        """
        if not (message.content or self.app_calls):
            return Answer(self._exchange.asked, message, recorded=self._exchange.question.record)
        if self._missed:
            message = replace(message, content=self._missed.text + message.content)
        message = with_look_up(message, self.work.looked_up)
        answer = self._exchange.store_answer(message, self.work, self.seen, self._in_hand, self.app_calls)
        if self._missed and answer.message.content.startswith(self._missed.text):
            self._missed.record_told()
        return answer

    def _message(self, text: str, *, cut: bool) -> Message:
        exchange, asked, content = self._exchange, self._exchange.asked, clip(text, MAX_MESSAGE_BYTES)
        now = max(exchange.services.now().astimezone(asked.at.tzinfo), asked.at)
        message = Message(
            exchange.answer_id, "assistant", content, now, reply_to=asked.id, conversation=asked.conversation
        )
        return replace(
            message,
            model=self._replies[-1].model if self._replies else "",
            input_tokens=sum(reply.input_tokens for reply in self._replies),
            output_tokens=sum(reply.output_tokens for reply in self._replies),
            latency_ms=int(1000 * (now - asked.at).total_seconds()),
            cut=cut or content != text,
            shown=self.shown,
            screened=bool(exchange.services.screen),
        )


def _words_shown_with(item: Item) -> tuple[str, ...]:
    """Return the messages whose words a note brings into a prompt: by its quote, or by retelling them."""
    if isinstance(item, Fact):
        return (item.quoted,)
    return item.sources if isinstance(item, Line) else ()
