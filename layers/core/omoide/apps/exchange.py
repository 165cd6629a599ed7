"""An exchange that an app asks for. It may take several requests, with the app's tools run in between."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from omoide.accounts.users import Account
from omoide.apps.branches import bringing_back
from omoide.apps.marks import Hasher
from omoide.apps.placing import Forgotten, New, Placer, Resumed
from omoide.apps.recognition import Recognised, recognise, shown_turns
from omoide.apps.request import AppRequest
from omoide.chat.commands import command_in
from omoide.chat.exchange import Exchange, gone_error
from omoide.chat.question import GivenTurn
from omoide.chat.replacing import keys_replaced_by, replaced_question
from omoide.index.store import Index
from omoide.journal import operations as op
from omoide.journal.messages import Message, Receipt
from omoide.memory.commits import publish
from omoide.memory.services import Services


class AppExchange(Exchange):
    def __init__(self, account: Account, request: AppRequest, services: Services) -> None:
        super().__init__(account, request.question, services)
        self._request = request
        self._hasher = Hasher(request.key, self.memory)
        *self._earlier_hashes, self._hashes = self._hasher.exchanges(request.exchanges)
        self._as_sent = self.asked = replace(self.asked, with_document=request.with_document)
        self._history: Sequence[Recognised] = ()
        self._mark = self._new_mark()

    @property
    def earlier_receipts(self) -> tuple[Receipt, ...]:
        return self._mark.receipts

    def history(self, index: Index, without: Collection[str]) -> tuple[GivenTurn, ...] | None:
        """Return the app's earlier turns, as a model may now be shown them.

        With no earlier turns, a conversation that the app names is taken from the memory.
        """
        if self.question.conversation and not self._history:
            return None
        return tuple(turn for turns in shown_turns(index, self._history, without) for turn in turns)

    def begin(self) -> Message | None:
        if not self.question.record:
            with self.current() as index:
                self._recognise(index)
            return None
        entry = self._commit(self._storing_question)
        if entry and any(isinstance(each, op.Restore) for each in entry.operations):
            publish("MemoryChanged", self.memory, entry.number, self.services)
        if entry or not self.question.record:
            return None
        stored = self._stored_question()
        is_repeat = self.asked.id == self._as_sent.id or self._mark.answer
        return stored if is_repeat else None

    def _recognise(self, index: Index) -> None:
        self._history = recognise(index, self._request.exchanges[:-1], self._earlier_hashes)

    def _storing_question(self, index: Index) -> list[op.Operation]:
        self.question, self.asked = self._request.question, self._as_sent
        self._mark = self._new_mark()
        self._recognise(index)
        if index.knows(self.asked.id):  # by its Idempotency-Key
            marks = index.marks.of_questions([self._hashes.question])
            self._mark = next((mark for mark in marks if mark.id == self.asked.id), self._mark)
            return []
        match Placer(index, self.question, self.asked, self._hashes, self._history).place():
            case Resumed(mark):
                self._mark, self.asked = mark, replace(self.asked, id=mark.id)
            case Forgotten() if self.services.settings.require_record:
                raise gone_error()
            case Forgotten():
                self.question = replace(self.question, record=False)
            case New(conversation, follows, replaces, goes_on_from):
                self._begin_attempt(index)
                self.asked = replace(self.asked, conversation=conversation)
                self._mark = replace(self._mark, follows=follows)
                if replaces:
                    self._take_place_of(index, replaces.id)
                back = (
                    []
                    if command_in(self.asked.content)
                    else bringing_back(index, goes_on_from, self.asked.key)
                )
                return [*back, op.AddMessages((self.asked,)), self._mark]
        return []

    def _take_place_of(self, index: Index, question: str) -> None:
        """Replace from that question on, unless another key has gone on there, unseen by the app."""
        instead = replace(self.asked, replaces=replaced_question(index, question).id)
        if index.is_whole and keys_replaced_by(index, instead) <= {self.asked.key}:
            self.asked = instead

    def _new_mark(self) -> op.Mark:
        return op.Mark(self.asked.id, self.asked.at, self._hashes.question, self._hashes.history)

    def _storing_answer(self, answer: Message, *, is_final: bool) -> list[op.Operation]:
        """Return the operations that store an answer, or what it has so far.

        What omoide's tools change is stored before the app runs its own; the receipts wait for the end.
        """
        shown = tuple(dict.fromkeys(self._mark.shown + answer.shown))
        if not is_final:
            return [replace(self._mark, receipts=answer.receipts, shown=shown)]
        mark = replace(self._mark, answer=self._hasher.text(answer.content), receipts=(), shown=())
        return [op.AddMessages((replace(answer, shown=shown),)), mark]
