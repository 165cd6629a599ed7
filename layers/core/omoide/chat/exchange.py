"""One question and its answer, in the journal: each is stored once, however often it is sent."""

from collections.abc import Collection, Iterable, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from omoide.accounts.users import Account
from omoide.base.errors import ConflictError, IndexBuildingError, StoreUnavailableError
from omoide.base.model_calls import ToolCall
from omoide.chat import replacing
from omoide.chat.answers import Answer, answer_of
from omoide.chat.attempts import Attempt, question_id
from omoide.chat.conversations import conversation_for
from omoide.chat.question import GivenTurn, Question
from omoide.chat.tools.definition import ToolWork
from omoide.index.hides import REPLACED
from omoide.index.store import Index
from omoide.journal import operations as op
from omoide.journal.entries import Entry, Memory
from omoide.journal.messages import Message, Receipt, answer_id, file_ids, message_id
from omoide.journal.parts import message_of
from omoide.memory.commits import Decision, cached, commit, current, publish
from omoide.memory.services import Services
from omoide.recall.sections import Item

if TYPE_CHECKING:
    from omoide.files.attaching import Attachment


class ForgottenMeanwhileError(ConflictError):
    def __init__(self) -> None:
        super().__init__(
            "Something was hidden or erased while this answer was written, so it was not kept. Ask again.",
            reason="forgotten_meanwhile",
        )


@dataclass
class Seen:
    """What a model has been shown of the memory, since it was first read at that entry."""

    entry: int = 0
    ids: set[str] = field(default_factory=set)


class Exchange:
    def __init__(self, account: Account, question: Question, services: Services) -> None:
        self.account, self.question, self.services = account, question, services
        self.memory = account.memory(question.persona)
        self.attempt = Attempt(self.memory, question.request_id, services)
        self._unread = _UnreadEntries(self.memory, services)
        self._gone: set[str] = set()  # what has been hidden or erased while the answer is written
        self._gone_through = 0
        now = account.now(services)
        is_repeatable = question.request_id and question.record
        self.asked = Message(
            question_id(self.memory, question.request_id) if is_repeatable else message_id(),
            "user",
            question.text,
            now.astimezone(question.zone or now.tzinfo),
            conversation=question.conversation,
            key=account.key_id,
        )
        if question.record and question.files:
            self.asked = replace(self.asked, files=file_ids(self.asked.id, len(question.files)))
        self.attachments: Sequence[Attachment] = ()

    @property
    def answer_id(self) -> str:
        return answer_id(self.asked.id)

    @property
    def earlier_receipts(self) -> tuple[Receipt, ...]:
        """The receipts for what earlier requests changed for this question."""
        return ()

    def history(self, index: Index, without: Collection[str]) -> tuple[GivenTurn, ...] | None:
        """Return the earlier turns that the caller keeps, as a model may now be shown them."""
        return self.question.history

    def current(self) -> AbstractContextManager[Index]:
        """Open the index. While it is being built, an ask makes do with the part that there is."""
        return current(self.memory, self.services, partial=True)

    def cached(self) -> AbstractContextManager[Index]:
        return cached(self.memory, self.services, partial=True)

    def _commit(self, decide: Decision) -> Entry | None:
        return commit(self.memory, decide, self.services, partial=True)

    def begin(self) -> Message | None:
        """Store the question in its conversation, and leave the index current.

        Return the question as it was stored before, if this request is a repeat.
        """
        if not self.question.record:
            with self.current() as index:
                if self.question.history is None:
                    self.asked = replace(self.asked, conversation=conversation_for(index, self.asked))
            return None
        if self.question.replaces:
            with current(self.memory, self.services):  # so that no refusal comes of a stale index
                entry = commit(self.memory, self._storing_question, self.services)
        else:
            entry = self._commit(self._storing_question)
        return None if entry else self._stored_question()

    def check_files(self) -> None:
        """Raise, before anything is stored, if one of the question's files is refused."""
        if sent := self.question.files:
            from omoide.files.attaching import check_all  # here, so that an ask with no file loads none of it

            self.attachments = check_all(self.memory, self.asked, sent, self.services)

    def store_files(self) -> None:
        """Store them, once the question is."""
        if not self.question.record:
            self.asked = replace(self.asked, files=())
        elif self.attachments:
            from omoide.files.attaching import attach

            # An app's request may have turned out to go on with an earlier question.
            self.asked = replace(self.asked, files=file_ids(self.asked.id, len(self.attachments)))
            self.attachments = attach(self.memory, self.asked, self.attachments, self.services)

    def leave_no_record(self) -> None:
        self.attempt.leave_no_record()
        if self.attachments:
            from omoide.files.attaching import let_go

            let_go(self.memory, self.attachments, self.services)

    def _stored_question(self) -> Message:
        with self.cached() as index:
            for stored in index.messages.many([self.asked.id]):
                self.asked = replace(
                    self.asked, conversation=stored.conversation, replaces=stored.replaces, files=stored.files
                )
            self.stored_answer(index)  # which refuses an id that was erased, or used for other words
            [earlier] = index.messages.many([self.asked.id])
        return earlier

    def _begin_attempt(self, index: Index) -> None:
        """Prepare to store a question that the index lacks, unless it may be in a part that is not built."""
        self.attempt.begin()
        if self.attempt.follows_another and not index.is_whole:
            raise IndexBuildingError

    def _storing_question(self, index: Index) -> list[op.Operation]:
        if index.knows(self.asked.id):
            return []
        self._begin_attempt(index)
        if self.question.replaces:
            old = replacing.replaced_question(index, self.question.replaces, self.question.conversation)
            self.asked = replace(self.asked, conversation=old.conversation, replaces=old.id)
            if self.question.through:
                replacing.check_seen(index, self.asked, self.question.through)
            self.account.require_own(*replacing.keys_replaced_by(index, self.asked))
        else:
            named = replace(self.asked, conversation=self.question.conversation)
            self.asked = replace(named, conversation=conversation_for(index, named))
        return [op.AddMessages((self.asked,))]

    def superseded(self) -> frozenset[str]:
        """Return the ids of what its answer will take the place of, which the model is not to see."""
        if not self.asked.replaces:
            return frozenset()
        with self.cached() as index:
            return replacing.all_replaced_by(index, self.asked)

    def stored_answer(self, index: Index) -> Answer | None:
        """Return the answer that this request has already had, if any."""
        found = {message.id: message for message in index.messages.many([self.asked.id, self.answer_id])}
        earlier, answer = found.get(self.asked.id), found.get(self.answer_id)
        if earlier and earlier.content != self.asked.content and not index.hides.parts([earlier.id]):
            raise reused_error()
        if not (earlier and answer):
            self.check_wanted(index)
            return None
        self._check_not_hidden(index, answer.receipts)
        return answer_of(index, earlier, answer)

    def check_wanted(self, index: Index) -> None:
        """Raise if the question has been replaced, or any of it hidden or erased."""
        if not self.question.record:
            return
        if index.hides.replaced([self.asked.id]) and not replacing.is_withdrawn(index, self.asked):
            raise ConflictError("This question has been replaced by another.", reason="replaced")
        if index.erasures.erased([self.asked.id, self.answer_id]):
            raise gone_error()
        if index.knows(self.asked.id):
            self._check_not_hidden(index, self.earlier_receipts)
            # The request still has the words that the stored question has lost.
            if index.hides.parts([self.asked.id]) and not self.earlier_receipts:
                raise gone_error()
            self._unread.begins_after = index.number
        elif index.is_whole:
            raise gone_error()
        else:
            self._unread.check(self.answer_id)

    def _check_not_hidden(self, index: Index, own: Sequence[Receipt]) -> None:
        """Raise if the exchange is hidden, unless that is its own doing, as a request to forget."""
        acts = index.hides.acts_hiding([self.asked.id, self.answer_id])
        if {act.id for act in acts} - {receipt.id for receipt in own}:
            raise gone_error()

    def check_fresh(self, index: Index, seen: Seen) -> None:
        """Raise if the answer may no longer be kept, since something that it was shown has gone."""
        self.check_wanted(index)
        if index.last.forgetting <= seen.entry:
            return
        if index.last.wipe > seen.entry:
            raise ForgottenMeanwhileError
        for entry in self.services.journal.read(self.memory, max(seen.entry, self._gone_through)):
            self._gone.update(message_of(id) for each in entry.operations for id in _forgotten_by(each))
            self._gone_through = entry.number
        if not self._gone.isdisjoint([self.asked.id, *seen.ids]):
            raise ForgottenMeanwhileError

    def store_answer(
        self,
        written: Message,
        work: ToolWork,
        seen: Seen,
        shown: Iterable[Item],
        app_calls: Sequence[ToolCall],
    ) -> Answer:
        """Store an answer with what its tools changed. Off the record, store only a hide."""
        recorded = self.question.record
        answer = written

        def decide(index: Index) -> list[op.Operation]:
            nonlocal answer
            if index.messages.headers([self.answer_id]):  # an attempt that was taken for crashed came first
                return []
            self.check_fresh(index, seen)
            operations, receipts = work.decide(index, self.answer_id)
            answer = replace(written, receipts=tuple(dict.fromkeys((*self.earlier_receipts, *receipts))))
            storing = self._storing_answer(answer, is_final=not app_calls) if recorded else []
            if recorded and self.asked.replaces and not app_calls:
                storing += self._replacing(index, operations)
            return [*storing, *(self._signed(operation) for operation in operations)]

        with self.cached() as index:
            entry = self._commit(decide) if recorded or work.has_changes else None
            if recorded and not entry and (first := self.stored_answer(index)):
                return first
            result = answer_of(index, self.asked, answer, shown, recorded=recorded)
            has_full_batch = recorded and index.messages.completes_batch()
        if entry and (answer.receipts or self.asked.replaces):
            publish("MemoryChanged", self.memory, entry.number, self.services)
        elif entry and has_full_batch:
            publish("TurnsRecorded", self.memory, entry.number, self.services)
        receipts_wait = app_calls and recorded  # for the final answer
        return replace(result, app_calls=app_calls, receipts=() if receipts_wait else result.receipts)

    def _storing_answer(self, answer: Message, *, is_final: bool) -> list[op.Operation]:
        return [op.AddMessages((answer,))] if is_final else []

    def _replacing(self, index: Index, changes: Sequence[op.Operation]) -> list[op.Operation]:
        if not index.is_whole:
            raise IndexBuildingError
        self.account.require_own(*replacing.keys_replaced_by(index, self.asked))
        own = index.messages.with_files([self.asked.id])
        back = [op.Restore(REPLACED, own)] if replacing.is_withdrawn(index, self.asked) else []
        return [*back, *replacing.replacing(index, self.asked, changes)]

    def _signed(self, operation: op.Operation) -> op.Operation:
        """Record which key hides a thing, since that key may undo it."""
        return replace(operation, key=self.asked.key) if isinstance(operation, op.Hide) else operation

    def leave_unanswered(self) -> None:
        """Let a repeat take over at once, and leave no second copy of a regenerated question."""
        if self.asked.replaces:
            with suppress(StoreUnavailableError):
                self._commit(lambda index: replacing.withdrawing(index, self.asked))
        self.attempt.failed()

    def refuse(self) -> None:
        """Keep a question that the provider refused out of later prompts, which it would refuse too."""

        def decide(index: Index) -> list[op.Operation]:
            is_unanswered = index.visible([self.asked.id]) and not index.knows(self.answer_id)
            return [op.Refuse((self.asked.id,))] if is_unanswered else []

        if self.question.record:
            self._commit(decide)


def _forgotten_by(operation: op.Operation) -> tuple[str, ...]:
    if isinstance(operation, op.Hide) and not operation.id.startswith(op.REPLACEMENT):
        return operation.ids
    return operation.ids if isinstance(operation, op.Erase) else ()


def reused_error() -> ConflictError:
    message = 'This "request_id" was already used for another question.'
    return ConflictError(message, field="request_id", reason="request_id_reused")


def gone_error() -> ConflictError:
    return ConflictError("This exchange has been hidden or erased.", reason="exchange_forgotten")


class _UnreadEntries:
    """The entries since a question was last found in the index.

    While the index is being built, a large import can push the question out of the part that there is.
    """

    def __init__(self, memory: Memory, services: Services) -> None:
        self._memory, self._journal = memory, services.journal
        self.begins_after = 0  # an entry's number, or 0 if the question has not been seen

    def check(self, answer_id: str) -> None:
        """Read them from the journal, and raise if any may have forgotten or answered the question."""
        if not self.begins_after:
            raise IndexBuildingError
        for entry in self._journal.read(self._memory, self.begins_after):
            if any(_may_bear_on(answer_id, operation) for operation in entry.operations):
                raise IndexBuildingError
            self.begins_after = entry.number


def _may_bear_on(answer_id: str, operation: op.Operation) -> bool:
    if isinstance(operation, op.AddMessages):
        return any(message.id == answer_id for message in operation.messages)
    return isinstance(operation, op.Hide | op.Erase | op.Wipe | op.Replace)
