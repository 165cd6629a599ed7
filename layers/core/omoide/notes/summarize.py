"""Folding new messages into the summary and the facts, a batch to a model call."""

from dataclasses import asdict, dataclass
from typing import Any

from omoide.accounts.usage import Purpose, call_model
from omoide.accounts.users import Account, user_id
from omoide.base.errors import BadReplyError, ModelError
from omoide.base.text import BYTES_PER_TOKEN, batches, clip, size, tokens
from omoide.index.store import Index
from omoide.journal import operations as op
from omoide.journal.entries import Memory
from omoide.journal.summary import SUMMARY_BYTES
from omoide.language.terms import words
from omoide.memory.commits import change_notes_unless_stale, commit, current, finish, lease
from omoide.memory.services import Services
from omoide.notes.batch import INSTRUCTIONS, Batch, excerpt
from omoide.notes.reply import REPLY_TOKENS
from omoide.ports import Deadline
from omoide.recall.query import weights

BATCH_EXCHANGES = 5
BATCH_MESSAGES = 40
FACT_BYTES = 2400  # of known facts shown to the fold, however many there are
_LINE_BYTES = 60  # around each message or fact in the request
_TRIES_PER_SIZE = 4


@dataclass
class Backoff:
    """A batch that keeps getting bad replies waits, is halved, and at last loses its one message."""

    failures: int = 0
    bad_replies: int = 0
    messages: int = BATCH_MESSAGES
    retry_at: float = 0
    error: str = ""


def completes_batch(index: Index) -> bool:
    """Only each fifth answer is announced: a fold that lags must not draw an event from every ask."""
    return index.messages.count_waiting("new", "assistant") % BATCH_EXCHANGES == 0


def _is_batch_ready(index: Index) -> bool:
    return index.messages.count_waiting("new", "user") >= BATCH_EXCHANGES


def summarize(
    account: Account,
    memory: Memory,
    deadline: Deadline,
    services: Services,
    *,
    asked: bool,
    eager: bool = True,
) -> dict[str, Any]:
    """Batch until nothing is left or time is short. Unless `eager`, only full batches are folded."""
    with lease(f"fold {memory.key}", deadline, services, wait=asked) as held:
        enough = deadline.left / 2
        with current(memory, services) as index:
            through = index.number
        if held:
            while _fold_next(account, memory, deadline, services, asked=asked, eager=eager):
                if deadline.left < enough:
                    break
    with current(memory, services) as index:
        result = {"summary": index.lines.text(), "pending": index.messages.count_waiting()}
    if held and not result["pending"]:
        finish("fold", memory, through, "compact", services)
    return result


def backoff_of(memory: Memory, services: Services) -> Backoff:
    return Backoff(**services.records.get(user_id(memory.user), f"fold {memory.persona}"))


def _fold_next(
    account: Account, memory: Memory, deadline: Deadline, services: Services, *, asked: bool, eager: bool
) -> bool:
    backoff = backoff_of(memory, services)
    if not asked and backoff.retry_at > services.now().timestamp():
        return False
    with current(memory, services) as index:
        if not (index.messages.count_waiting() if eager else _is_batch_ready(index)):
            return False
        seen = index.number
        fold, purpose = _next_fold(index, backoff.messages, _batch_bytes(services))
        known, last_place = index.facts.visible(), index.lines.last_place()
    try:
        reply = call_model(account, memory.persona, purpose, fold.request(), deadline, services)
        change = fold.operations(reply, known, last_place)
    except ModelError as error:
        _back_off(memory, backoff, fold, error, services)
        raise
    change_notes_unless_stale(memory, change, seen, services)
    if backoff != Backoff():
        services.records.delete(user_id(memory.user), f"fold {memory.persona}")
    return True


def _batch_bytes(services: Services) -> int:
    room = (services.settings.context - REPLY_TOKENS - tokens(INSTRUCTIONS)) * BYTES_PER_TOKEN
    return max(2000, min(16_000, room - SUMMARY_BYTES - FACT_BYTES))


def _next_fold(index: Index, most: int, batch_bytes: int) -> tuple[Batch, Purpose]:
    """Take the oldest messages to fold, but today's talk before an imported backlog."""
    live = index.messages.waiting("new", most)
    waiting = index.messages.many(head.id for head in live or index.messages.waiting("backlog", most))
    messages = next(batches(waiting, lambda m: size(excerpt(m, batch_bytes)) + _LINE_BYTES, batch_bytes))
    said = clip("\n".join(m.content for m in messages if m.role == "user"), batch_bytes)
    related = index.facts.matching(weights(words(said)), 25, ended=False)
    facts = dict.fromkeys([*related, *index.facts.always_shown(messages[-1].at.date())])
    shown = next(batches(facts, lambda fact: size(fact.text) + _LINE_BYTES, FACT_BYTES))
    return Batch(index.lines.visible(), shown, messages, batch_bytes), "fold" if live else "backlog"


def _back_off(memory: Memory, backoff: Backoff, fold: Batch, error: Exception, services: Services) -> None:
    backoff.failures += 1
    backoff.bad_replies += isinstance(error, BadReplyError)  # an outage is not the batch's fault
    backoff.error = str(error)
    if backoff.bad_replies >= _TRIES_PER_SIZE:
        if len(fold.messages) == 1:  # it stays searchable
            commit(memory, lambda _: [op.SetStage("done", (fold.messages[0].id,))], services)
        backoff = Backoff(messages=len(fold.messages) // 2 or BATCH_MESSAGES, error=backoff.error)
    backoff.retry_at = services.now().timestamp() + 60 * 2 ** min(backoff.failures, 6)
    services.records.update(user_id(memory.user), f"fold {memory.persona}", asdict(backoff))


def fold_imports(memory: Memory, confirm: bool, services: Services) -> dict[str, Any]:
    """Say what folding the imported history would cost; with `confirm`, queue it for the fold."""
    batch_bytes = _batch_bytes(services)
    with current(memory, services) as index:
        held = index.messages.many(head.id for head in index.messages.waiting("held", -1))
        weights = [size(excerpt(m, batch_bytes)) + _LINE_BYTES for m in held]
        if confirm and held:
            commit(memory, lambda _: [op.QueueImports()], services)
    least = batch_bytes // BATCH_MESSAGES
    calls = sum(bool(batch) for batch in batches(weights, lambda weight: max(weight, least), batch_bytes))
    around = tokens(INSTRUCTIONS) + (SUMMARY_BYTES + FACT_BYTES) // BYTES_PER_TOKEN
    return {
        "messages": len(held),
        "calls": calls,
        "input_tokens": sum(weights) // BYTES_PER_TOKEN + calls * around,
        "max_output_tokens": calls * REPLY_TOKENS,
        "days": -(-calls // max(1, services.settings.daily_limit // 2)),
        "confirmed": confirm,
    }
