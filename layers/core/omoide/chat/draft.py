"""An answer while it is written: its text so far, what it was shown, and what its tools will change."""

from collections.abc import Iterable
from dataclasses import replace

from omoide.base.errors import BadReplyError, ModelTimeoutError
from omoide.base.model_calls import ModelReply, ToolCall
from omoide.base.text import clip, is_japanese
from omoide.chat.answers import Answer
from omoide.chat.changes import Changes
from omoide.chat.exchange import Exchange
from omoide.chat.receipts import wording
from omoide.journal.messages import MAX_MESSAGE_BYTES, Message
from omoide.language.speech import whole_sentences
from omoide.recall.sections import Item

_BETWEEN_ROUNDS = "\n\n"


class Draft:
    def __init__(self, exchange: Exchange) -> None:
        self._exchange = exchange
        question = exchange.question
        self.changes = Changes(
            exchange.asked,
            recorded=question.record,
            # Off the record, the last exchange may have been off it too, unless a conversation is named.
            has_stored_turns=question.record or (question.history is None and bool(question.conversation)),
        )
        self.seen = 0  # the last entry of the memory when it was first read
        self.app_calls: tuple[ToolCall, ...] = ()  # the answer goes on once the app has run these
        self._replies: list[ModelReply] = []
        self._pieces: list[str] = []  # of the reply that is arriving
        self._shown: dict[str, None] = {}
        self._in_hand: list[Item] = []

    @property
    def text(self) -> str:
        parts = [*(reply.text for reply in self._replies), "".join(self._pieces).strip()]
        return _BETWEEN_ROUNDS.join(filter(None, parts))

    def add_piece(self, piece: str) -> str:
        """Return the piece as it is to be sent on: the first of a later round starts a paragraph."""
        if not piece:
            return ""
        starts_round = not self._pieces and any(reply.text for reply in self._replies)
        self._pieces.append(piece)
        return _BETWEEN_ROUNDS + piece if starts_round else piece

    def add_reply(self, reply: ModelReply, app_calls: tuple[ToolCall, ...]) -> None:
        if reply.calls and not app_calls and self._exchange.question.call.response_format:
            reply = replace(reply, text="")  # an aside would spoil the format
        self._replies.append(reply)
        self.app_calls = app_calls
        self._pieces = []

    def add_shown(self, items: Iterable[Item], entry: int) -> None:
        """Note what a prompt holds of the memory as it is at that entry."""
        if not self._shown and not self._replies:
            self.seen = entry
        self._in_hand += items
        self.add_shown_ids(item.id for item in self._in_hand)

    def add_shown_ids(self, ids: Iterable[str]) -> None:
        self._shown |= dict.fromkeys(ids)

    def keep_what_was_written(self) -> Answer:
        """Store an answer that ends early. With no text, nothing is stored, and its tools change nothing."""
        message = self._message(self.text, cut=True)
        if not message.content:
            return Answer(self._exchange.asked, message, recorded=self._exchange.question.record)
        return self._store(message)

    def store(self, text: str = "", *, cut: bool = False) -> Answer:
        """Store the finished answer: that text, or else the model's."""
        question = self._exchange.question
        text, cut = text or self.text, cut or any(reply.cut for reply in self._replies)
        if cut and question.voice and not question.streamed:
            text = whole_sentences(text)
        if self.app_calls:
            return self._store(self._message(text, cut=False))
        if not text and self.changes:
            text = wording(is_japanese(question.text)).acknowledged
        if not text and cut:
            raise ModelTimeoutError("The model did not finish a sentence in time.")
        if not text:
            raise BadReplyError("The model only called tools, and gave no answer. Ask again.")
        return self._store(self._message(text, cut=cut))

    def _store(self, message: Message) -> Answer:
        return self._exchange.store_answer(message, self.changes, self.seen, self._in_hand, self.app_calls)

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
            shown=tuple(self._shown),
        )
