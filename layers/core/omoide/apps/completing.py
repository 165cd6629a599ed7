"""Answering an app's request: as a side job, or as the person's question."""

from collections.abc import Collection, Generator, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from omoide.accounts.users import Account
from omoide.apps.placing import Forgotten, New, Placer, Resumed, bringing_back
from omoide.apps.recognition import Recognised, recognise, shown_turns
from omoide.apps.sent import Hasher, SentExchange
from omoide.apps.side_jobs import doing, side_job_in
from omoide.base.errors import InvalidInputError, TooLargeError
from omoide.base.model_calls import ToolCall
from omoide.base.text import size
from omoide.chat.answers import Answer
from omoide.chat.ask import Event, answering
from omoide.chat.commands import command_in
from omoide.chat.exchange import Exchange, Seen, gone_error
from omoide.chat.question import GivenTurn, Question
from omoide.chat.replacing import keys_replaced_by, replaced_question
from omoide.chat.tools.definition import ToolWork
from omoide.index.store import Index
from omoide.journal import operations as op
from omoide.journal.messages import MAX_MESSAGE_BYTES, Message, Receipt, conversation_id, file_ids, message_id
from omoide.memory.commits import publish
from omoide.memory.services import Services
from omoide.ports import Deadline
from omoide.recall.sections import Item


@dataclass(frozen=True)
class AppRequest:
    question: Question
    exchanges: Sequence[SentExchange]  # the last is the question's own
    key: str = field(repr=False)  # the secret that the request came with
    with_document: bool  # the question's turn holds more than what the person typed
    is_only_system: bool  # it has no turn of the person's, so its system messages stand as the question


def completing(
    account: Account, request: AppRequest, deadline: Deadline, services: Services
) -> Generator[Event]:
    """Yield as `answering` does. An `Answer` with `app_calls` goes on in the app's next request."""
    if job := side_job_in(account, request.question, request.exchanges, request.key, services):
        return doing(account, job, deadline, services)
    if request.is_only_system:
        raise InvalidInputError('"messages" must end with a message of the user\'s.', field="messages")
    if size(request.question.text) > MAX_MESSAGE_BYTES:
        message = f"The last user message is over the limit of {MAX_MESSAGE_BYTES:,} bytes."
        raise TooLargeError(message, field="messages", limit=MAX_MESSAGE_BYTES, reason="too_many_bytes")
    return answering(AppExchange(account, request, services), deadline)


class AppExchange(Exchange):
    """It may take several requests, with the app's tools run in between."""

    def __init__(self, account: Account, request: AppRequest, services: Services) -> None:
        super().__init__(account, request.question, services)
        self._request = request
        self._hasher = Hasher(request.key, self.memory)
        *self._earlier_hashes, self._hashes = self._hasher.exchanges(request.exchanges)
        self._as_sent = self.asked = replace(self.asked, with_document=request.with_document)
        self._history: Sequence[Recognised] = ()
        self._fingerprint = self._new_fingerprint()

    @property
    def earlier_receipts(self) -> tuple[Receipt, ...]:
        return self._fingerprint.receipts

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
        has_same_request_id = self.asked.id == self._as_sent.id
        return stored if has_same_request_id or self._fingerprint.answer else None

    def _recognise(self, index: Index) -> None:
        self._history = recognise(index, self._request.exchanges[:-1], self._earlier_hashes)

    def _storing_question(self, index: Index) -> list[op.Operation]:
        self.question, self.asked = self._request.question, self._as_sent
        self._fingerprint = self._new_fingerprint()
        self._recognise(index)
        if index.knows(self.asked.id):  # by its Idempotency-Key
            fingerprints = index.fingerprints.of_questions([self._hashes.question])
            self._fingerprint = next(
                (fingerprint for fingerprint in fingerprints if fingerprint.id == self.asked.id),
                self._fingerprint,
            )
            return []
        match Placer(index, self.question, self.asked, self._hashes, self._history).place():
            case Resumed(fingerprint):
                self._fingerprint, self.asked = fingerprint, replace(self.asked, id=fingerprint.id)
            case Forgotten() if self.services.settings.require_record:
                raise gone_error()
            case Forgotten():
                self.question = replace(self.question, record=False)
            case New() as place:
                return self._storing_new(index, place)
        return []

    def _storing_new(self, index: Index, place: New) -> list[op.Operation]:
        self._begin_attempt(index)
        self.asked = replace(self._as_sent, conversation=place.conversation)
        self._fingerprint = replace(self._new_fingerprint(), follows=place.follows)
        if place.replaces:
            self._take_place_of(index, place.replaces)
        storing = [op.AddMessages((self.asked,)), self._fingerprint]
        if command_in(self.asked.content):
            return storing
        return [*bringing_back(index, place.goes_on_from, self.asked.key), *storing]

    def _take_place_of(self, index: Index, question: str) -> None:
        """Replace from that question on, unless another key has gone on there, unseen by the app."""
        instead = replace(self.asked, replaces=replaced_question(index, question).id)
        if index.is_whole and keys_replaced_by(index, instead) <= {self.asked.key}:
            self.asked = instead

    def _new_fingerprint(self) -> op.Fingerprint:
        return op.Fingerprint(self.asked.id, self.asked.at, self._hashes.question, self._hashes.history)

    def store_answer(
        self,
        written: Message,
        work: ToolWork,
        seen: Seen,
        shown: Iterable[Item],
        app_calls: Sequence[ToolCall],
    ) -> Answer:
        """Store it. A first message that was taken for a retry may have been another chat's: keep both."""
        if (
            self.question.streamed
            and self.question.record
            and not (self._history or self.question.request_id)
        ):
            if self._commit(partial(self._asking_anew_if_taken, written.id)):
                self.store_files()
            asked = self.asked
            written = replace(written, id=self.answer_id, reply_to=asked.id, conversation=asked.conversation)
        return super().store_answer(written, work, seen, shown, app_calls)

    def _asking_anew_if_taken(self, answer: str, index: Index) -> list[op.Operation]:
        if not index.visible([answer]):
            return []
        id = message_id()
        self._as_sent = replace(self._as_sent, id=id, files=file_ids(id, len(self.attachments)))
        return self._storing_new(index, New(self._as_sent.conversation or conversation_id(self._as_sent.id)))

    def _storing_answer(self, answer: Message, *, is_final: bool) -> list[op.Operation]:
        """Return the operations that store an answer, or what it has so far.

        What omoide's tools change is stored before the app runs its own; the receipts wait for the end.
        """
        shown = tuple(dict.fromkeys(self._fingerprint.shown + answer.shown))
        if not is_final:
            return [replace(self._fingerprint, receipts=answer.receipts, shown=shown)]
        fingerprint = replace(
            self._fingerprint, answer=self._hasher.text(answer.content), receipts=(), shown=()
        )
        return [op.AddMessages((replace(answer, shown=shown),)), fingerprint]
