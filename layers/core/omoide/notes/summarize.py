"""Summarizing new messages into summary lines and facts, a batch to a model call."""

from dataclasses import replace
from typing import Any

from omoide.accounts.usage import Purpose, call_model
from omoide.accounts.users import Account
from omoide.base.errors import ModelError
from omoide.base.fields import Fields
from omoide.index.stages import BATCH_EXCHANGES
from omoide.journal import operations as op
from omoide.journal.entries import Memory, Step
from omoide.memory.commits import commit, current, finish, lease
from omoide.memory.services import Services
from omoide.notes.backoff import Backoff, is_about_the_text
from omoide.notes.batch import INSTRUCTIONS, SCHEMA, Batch
from omoide.notes.next_batch import BATCH_MESSAGES, Room, cost_of_imports, next_batch
from omoide.notes.reply import notes_request, read_reply
from omoide.notes.storing import store_unless_stale
from omoide.ports import Deadline


def summarize(
    account: Account,
    memory: Memory,
    deadline: Deadline,
    services: Services,
    *,
    asked: bool,
    whole_batches: bool = False,
) -> dict[str, Any]:
    """Summarize until nothing waits or time is short; with `whole_batches`, until few exchanges do."""
    with lease(f"{Step.SUMMARIZE} {memory.key}", deadline, services, wait=asked) as is_ours:
        with current(memory, services) as index:
            through = index.number
        reserve = deadline.left / 2
        while is_ours and deadline.left >= reserve:
            backoff = Backoff.load(memory, services)
            must_wait = not asked and backoff.retry_at > services.now().timestamp()
            if must_wait or (whole_batches and not _has_whole_batch(memory, services)):
                break
            if not _summarize_batch(account, memory, backoff, deadline, services):
                break
    with current(memory, services) as index:
        result = {"summary": index.lines.text(), "pending": index.messages.count_waiting()}
    if is_ours and not result["pending"]:
        finish(Step.SUMMARIZE, memory, through, Step.COMPACT, services)
    return result


def _has_whole_batch(memory: Memory, services: Services) -> bool:
    with current(memory, services) as index:
        return index.messages.count_waiting("new", "user", most=BATCH_EXCHANGES) >= BATCH_EXCHANGES


def _summarize_batch(
    account: Account, memory: Memory, backoff: Backoff, deadline: Deadline, services: Services
) -> bool:
    """Summarize the next batch, and return whether there was one."""
    room = Room.of(services.settings)
    is_halved = backoff.messages < BATCH_MESSAGES  # then what came before it may be what fails
    with current(memory, services) as index:
        seen = index.number
        batch = next_batch(index, memory.user, room, backoff.messages, with_before=not is_halved)
    if not batch:
        return False
    try:
        notes = _take_notes(account, memory, batch, deadline, services)
        store_unless_stale(memory, lambda index: batch.operations(notes, index), seen, services)
    except ModelError as error:
        _back_off(memory, backoff, batch, error, services)
        if not is_about_the_text(error):
            raise
    else:
        if backoff != Backoff():
            Backoff().save(memory, services)
    return True


def _take_notes(
    account: Account, memory: Memory, batch: Batch, deadline: Deadline, services: Services
) -> Fields:
    if services.note_taker:
        facts = {number: fact.text for number, fact in enumerate(batch.facts, 1)}
        return Fields(services.note_taker.take_notes(batch.said_by_person(), facts, deadline))
    purpose: Purpose = "backlog" if batch.messages[0].origin == "import" else "fold"
    request = notes_request(INSTRUCTIONS, batch.material(), SCHEMA, services.settings)
    return read_reply(call_model(account, memory.persona, purpose, request, deadline, services), SCHEMA)


def _back_off(memory: Memory, backoff: Backoff, batch: Batch, error: ModelError, services: Services) -> None:
    following = backoff.after(error, len(batch.messages), services.now().timestamp())
    if len(batch.messages) == 1 and backoff.gives_up_on_batch(error):
        if batch.before:
            following = replace(following, messages=1)  # one more try, by itself
        else:  # it stays searchable
            commit(memory, lambda _: [op.SetStage("done", (batch.messages[0].id,))], services)
    following.save(memory, services)


def summarize_imports(memory: Memory, confirm: bool, services: Services) -> dict[str, Any]:
    """Say what summarizing the imported history would cost; with `confirm`, queue it."""
    with current(memory, services) as index:
        cost = cost_of_imports(index, services.settings)
        if confirm and cost["messages"]:
            commit(memory, lambda _: [op.QueueImports()], services)
    return cost | {"confirmed": confirm}
