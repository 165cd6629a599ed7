"""Folding new messages into the summary and the facts, a batch to a model call."""

from dataclasses import asdict, dataclass
from typing import Any

from omoide.accounts.usage import Purpose, call_model
from omoide.accounts.users import Account, user_id
from omoide.base.errors import BadReplyError, ModelError
from omoide.base.text import BYTES_PER_TOKEN, batches, clip, size, tokens
from omoide.index import search
from omoide.index.rows import IN, json_list
from omoide.index.store import UNFOLDED, Index
from omoide.journal.entries import Change, Memory
from omoide.journal.summary import SUMMARY_BYTES
from omoide.memory.commits import commit, current, finish, lease, revise_unless_stale
from omoide.memory.services import Services
from omoide.notes.batch import INSTRUCTIONS, Fold, excerpt
from omoide.notes.reply import REPLY_TOKENS
from omoide.ports import Deadline
from omoide.recall.embedding import embed_pending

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
    return index.unfolded("stage = 'new' and role = 'assistant'") % BATCH_EXCHANGES == 0


def _is_batch_ready(index: Index) -> bool:
    """A summary that is void or out of date does not wait for more exchanges."""
    new, again = index.unfolded("stage = 'new' and role = 'user'"), index.unfolded("stage = 'again'")
    return new >= BATCH_EXCHANGES or again > 0


def summarize(
    account: Account,
    memory: Memory,
    deadline: Deadline,
    services: Services,
    *,
    asked: bool,
    eager: bool = True,
) -> dict[str, Any]:
    """Fold until nothing is left or time is short. Unless `eager`, only full batches are folded."""
    with lease(f"fold {memory.key}", deadline, services, wait=asked) as held:
        enough, embedded = deadline.left / 2, False
        with current(memory, services) as index:
            through = index.number
        if held:
            try:
                while _fold_next(account, memory, deadline, services, asked=asked, eager=eager):
                    if deadline.left < enough:
                        break
            finally:
                embedded = _embed(memory, deadline, services)
    with current(memory, services) as index:
        result = {"summary": index.summary, "pending": index.unfolded()}
    if embedded and not result["pending"]:
        finish("fold", memory, through, "compact", services)
    return result


def _embed(memory: Memory, deadline: Deadline, services: Services) -> bool:
    try:
        return embed_pending(memory, services, deadline)
    except ModelError:  # word search answers alone until the sweep gets through
        return False


def backoff_of(memory: Memory, services: Services) -> Backoff:
    return Backoff(**services.records.get(user_id(memory.user), f"fold {memory.persona}"))


def _fold_next(
    account: Account, memory: Memory, deadline: Deadline, services: Services, *, asked: bool, eager: bool
) -> bool:
    backoff = backoff_of(memory, services)
    if not asked and backoff.retry_at > services.now().timestamp():
        return False
    with current(memory, services) as index:
        if not (index.unfolded() if eager else _is_batch_ready(index)):
            return False
        seen = index.number
        fold, purpose = _next_fold(index, backoff.messages, _batch_bytes(services))
        known, hidden = index.facts("where not hidden"), index.column("select text from facts where hidden")
    try:
        reply = call_model(account, memory.persona, purpose, fold.request(), deadline, services)
        change = fold.change(reply, known, hidden)
    except ModelError as error:
        _back_off(memory, backoff, fold, error, services)
        raise
    revise_unless_stale(memory, change, seen, services)
    if backoff != Backoff():
        services.records.delete(user_id(memory.user), f"fold {memory.persona}")
    return True


def _batch_bytes(services: Services) -> int:
    room = (services.settings.context - REPLY_TOKENS - tokens(INSTRUCTIONS)) * BYTES_PER_TOKEN
    return max(2000, min(16_000, room - SUMMARY_BYTES - FACT_BYTES))


def _next_fold(index: Index, most: int, batch_bytes: int) -> tuple[Fold, Purpose]:
    """Take the oldest messages to fold, but today's talk before an imported backlog."""
    live = index.unfolded("stage != 'backlog'")
    kind = "stage != 'backlog'" if live else "true"
    waiting = index.messages(f"where {UNFOLDED} and {kind} order by time, seq limit ?", most)
    messages = next(batches(waiting, lambda m: size(excerpt(m, batch_bytes)) + _LINE_BYTES, batch_bytes))
    again = index.column(f"select id from messages where {UNFOLDED} and stage = 'again'")
    said = clip("\n".join(m.content for m in messages if m.role == "user"), batch_bytes)
    related = search.related_facts(index.db, said, 25)
    facts = sorted(index.facts(f"where id {IN}", json_list(related)), key=lambda fact: related.index(fact.id))
    others = f"where not ended and not hidden and id not {IN} order by standing desc, time desc limit 25"
    facts += index.facts(others, json_list(related))
    shown = next(batches(facts, lambda fact: size(fact.text) + _LINE_BYTES, FACT_BYTES))
    # A summary that a person made long is shown as far as the model has room for it.
    summary = clip(index.summary, max(SUMMARY_BYTES, 2 * batch_bytes))
    return Fold(summary, shown, messages, again, batch_bytes), "fold" if live else "backlog"


def _back_off(memory: Memory, backoff: Backoff, fold: Fold, error: Exception, services: Services) -> None:
    backoff.failures += 1
    backoff.bad_replies += isinstance(error, BadReplyError)  # an outage is not the batch's fault
    backoff.error = str(error)
    if backoff.bad_replies >= _TRIES_PER_SIZE:
        if len(fold.messages) == 1:  # it stays searchable
            commit(memory, lambda _: Change(stages={fold.messages[0].id: "done"}), services)
        backoff = Backoff(messages=len(fold.messages) // 2 or BATCH_MESSAGES, error=backoff.error)
    backoff.retry_at = services.now().timestamp() + 60 * 2 ** min(backoff.failures, 6)
    services.records.update(user_id(memory.user), f"fold {memory.persona}", asdict(backoff))


def fold_imports(memory: Memory, confirm: bool, services: Services) -> dict[str, Any]:
    """Say what folding the imported history would cost; with `confirm`, queue it for the fold."""
    batch_bytes = _batch_bytes(services)
    with current(memory, services) as index:
        held = index.messages("where stage = 'held' and not hidden order by time, seq")
        weights = [size(excerpt(m, batch_bytes)) + _LINE_BYTES for m in held]
        if confirm and held:
            commit(memory, lambda _: Change(enroll=True), services)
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
