"""Summarizing: new messages become lines and facts, a batch to a model call, and other notes are judged.

After a failure it waits, then halves the batch, and at last passes over its one message.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any, Self

from omoide.accounts.usage import Purpose, call_model
from omoide.accounts.users import Account, user_id
from omoide.base.errors import (
    BadReplyError,
    ContextTooLongError,
    DailyLimitError,
    ModelError,
    ModelRefusedError,
)
from omoide.base.fields import Fields
from omoide.index.headers import BATCH_EXCHANGES
from omoide.journal import operations as op
from omoide.journal.entries import Memory, Step
from omoide.memory.commits import Decision, commit, current, finish, lease, publish
from omoide.memory.services import Services
from omoide.notes import compact
from omoide.notes.batch import BATCH_MESSAGES, INSTRUCTIONS, SCHEMA, Batch, Room, cost_of_imports, next_batch
from omoide.notes.compact import Tidying, first_to_judge, room_to_judge
from omoide.notes.reply import notes_request, read_reply, store_unless_stale
from omoide.notes.secrecy import awaiting_judging
from omoide.ports import Deadline

_TRIES_PER_SIZE = 4
_FIRST_WAIT_SECONDS = 60
_MOST_DOUBLINGS = 6


def summarize(
    account: Account,
    memory: Memory,
    deadline: Deadline,
    services: Services,
    *,
    asked: bool,
    whole_batches: bool = False,
) -> dict[str, Any]:
    """Summarize the messages that wait, and judge the notes that do, until done or time is short.

    With `whole_batches`, a few exchanges are left to wait for more.
    """
    with lease(f"{Step.SUMMARIZE} {memory.key}", deadline, services, wait=asked) as is_ours:
        with current(memory, services) as index:
            through = index.number
        if is_ours:
            _Summarizer(account, memory, deadline, services, asked, whole_batches).run()
    with current(memory, services) as index:
        summary, pending, unjudged = (
            index.lines.text(),
            index.messages.count_waiting(),
            awaiting_judging(index),
        )
    if is_ours and not pending and not unjudged:
        finish(Step.SUMMARIZE, memory, through, Step.COMPACT, services)
    return {"summary": summary, "pending": pending}


@dataclass(frozen=True)
class _Summarizer:
    account: Account
    memory: Memory
    deadline: Deadline
    services: Services
    asked: bool
    whole_batches: bool

    def run(self) -> None:
        """Talk goes first. Judging takes turns with an import, which must not keep a note out of the Gist."""
        reserve = self.deadline.left / 2
        while self.deadline.left >= reserve:
            try:
                has_summarized = self._attempt(self._summarize_batch)
            except DailyLimitError:  # it may be only the imports' share that is used up
                self._attempt(self._judge_notes)
                raise
            if has_summarized and self._has_talk_left():
                continue
            has_judged = self._attempt(self._judge_notes)
            if not has_summarized and not has_judged:
                return

    def _has_talk_left(self) -> bool:
        with current(self.memory, self.services) as index:
            return bool(index.messages.count_waiting("new", most=1))

    def _attempt(self, step: Callable[[Backoff], bool]) -> bool:
        """Take a step, unless a failure says to wait. Return whether there was anything to do."""
        backoff = Backoff.load(self.memory, self.services)
        must_wait = not self.asked and backoff.retry_at > self.services.now().timestamp()
        return not must_wait and step(backoff)

    def _summarize_batch(self, backoff: Backoff) -> bool:
        room = Room.of(self.services.settings)
        with current(self.memory, self.services) as index:
            exchanges = index.messages.count_waiting("new", "user", most=BATCH_EXCHANGES)
            if self.whole_batches and exchanges < BATCH_EXCHANGES:
                return False
            seen = index.number
            # Once a batch has been halved, what came before it may be what fails.
            batch = next_batch(
                index, self.memory.user, room, backoff.messages, with_before=not backoff.is_halved
            )
        if not batch:
            return False
        try:
            self._store(partial(batch.operations, self._take_notes(batch)), seen, backoff)
        except ModelError as error:
            following = backoff.after(error, len(batch.messages), self.services.now().timestamp())
            if len(batch.messages) == 1 and backoff.gives_up_on_batch(error):
                if batch.before:
                    following = replace(following, messages=1)  # one more try, by itself
                else:  # it stays searchable
                    commit(
                        self.memory, lambda _: [op.SetStage("done", (batch.messages[0].id,))], self.services
                    )
            self._back_off(following, error)
        return True

    def _take_notes(self, batch: Batch) -> Fields:
        if note_taker := self.services.note_taker:
            facts = {number: fact.text for number, fact in enumerate(batch.facts, 1)}
            return Fields(note_taker.take_notes(batch.said_by_person(), facts, self.deadline))
        is_import = batch.messages[0].origin == "import"
        return self._ask(INSTRUCTIONS, batch.material(), SCHEMA, is_import=is_import)

    def _judge_notes(self, backoff: Backoff) -> bool:
        """Have the model say which of the notes that it did not write are secret."""
        with current(self.memory, self.services) as index:
            seen, waiting = index.number, awaiting_judging(index)
        if not waiting:
            return False
        most = backoff.messages if backoff.is_halved else len(waiting)
        notes = first_to_judge(waiting[:most], room_to_judge(self.services.settings))
        judging, now = Tidying.of(notes), self.account.now(self.services)
        try:
            verdicts = self._verdicts(judging, is_import=bool(notes[0].import_id))
            self._store(partial(judging.operations, verdicts, now=now), seen, backoff)
        except ModelError as error:
            if len(notes) == 1 and backoff.gives_up_on_batch(error):  # what cannot be judged may be secret
                verdicts = judging.secret_by(lambda _: True)
                self._store(partial(judging.operations, verdicts, now=now), seen, backoff)
            self._back_off(backoff.after(error, min(len(notes), BATCH_MESSAGES), now.timestamp()), error)
        return True

    def _verdicts(self, judging: Tidying, *, is_import: bool) -> Fields:
        if note_taker := self.services.note_taker:
            return judging.secret_by(note_taker.is_secret)
        return self._ask(compact.INSTRUCTIONS, judging.material(), compact.SCHEMA, is_import=is_import)

    def _ask(
        self, instructions: str, material: dict[str, Any], schema: dict[str, Any], *, is_import: bool
    ) -> Fields:
        request = notes_request(instructions, material, schema, self.services.settings)
        purpose: Purpose = "backlog" if is_import else "fold"
        reply = call_model(self.account, self.memory.persona, purpose, request, self.deadline, self.services)
        return read_reply(reply, schema)

    def _store(self, decide: Decision, seen: int, backoff: Backoff) -> None:
        store_unless_stale(self.memory, decide, seen, self.services)
        if backoff != Backoff():
            Backoff().save(self.memory, self.services)

    def _back_off(self, following: Backoff, error: ModelError) -> None:
        """Record the failure, and raise it unless less text can be tried at once."""
        following.save(self.memory, self.services)
        if not _is_about_the_text(error):
            raise error


def summarize_imports(memory: Memory, confirm: bool, services: Services) -> dict[str, Any]:
    """Say what summarizing and embedding the imported history would cost; with `confirm`, start both."""
    with current(memory, services) as index:
        cost = cost_of_imports(index, services.settings)
        if confirm and cost["messages"]:
            commit(memory, lambda _: [op.QueueImports()], services)
            publish("SummaryDue", memory, 0, services)
    return cost | {"confirmed": confirm}


@dataclass(frozen=True)
class Backoff:
    failures: int = 0
    bad_replies: int = 0
    messages: int = BATCH_MESSAGES  # the most that the next batch holds
    retry_at: float = 0
    error: str = ""

    @classmethod
    def load(cls, memory: Memory, services: Services) -> Self:
        return cls(**services.records.get(*_record(memory)))

    def save(self, memory: Memory, services: Services) -> None:
        if self == Backoff():
            services.records.delete(*_record(memory))
        else:
            services.records.update(*_record(memory), asdict(self))

    @property
    def is_halved(self) -> bool:
        return self.messages < BATCH_MESSAGES

    def gives_up_on_batch(self, error: ModelError) -> bool:
        """Say whether sending the same batch again is of no use. An outage is not the batch's fault."""
        is_last_try = isinstance(error, BadReplyError) and self.bad_replies + 1 >= _TRIES_PER_SIZE
        return is_last_try or _is_about_the_text(error)

    def after(self, error: ModelError, batch_size: int, now: float) -> Backoff:
        if self.gives_up_on_batch(error):
            retry_at = 0 if _is_about_the_text(error) else now + _FIRST_WAIT_SECONDS
            return Backoff(messages=batch_size // 2 or BATCH_MESSAGES, retry_at=retry_at, error=str(error))
        failures = self.failures + 1
        return Backoff(
            failures,
            self.bad_replies + 1 if isinstance(error, BadReplyError) else self.bad_replies,
            self.messages,
            retry_at=now + _FIRST_WAIT_SECONDS * 2 ** min(failures, _MOST_DOUBLINGS),
            error=str(error),
        )


def _is_about_the_text(error: ModelError) -> bool:
    """Say whether the provider turned down what it was sent, so that waiting would not help."""
    return isinstance(error, ModelRefusedError | ContextTooLongError)


def _record(memory: Memory) -> tuple[str, str]:
    return user_id(memory.user), f"{Step.SUMMARIZE} {memory.persona}"
