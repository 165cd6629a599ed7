"""Every model call goes through here, to be checked against the daily limit and counted."""

from collections.abc import Generator
from contextlib import closing, suppress
from datetime import timedelta
from typing import Any, Literal

from omoide.accounts.users import Account, calls_today, list_users, user_id
from omoide.base.errors import BadReplyError, DailyLimitError, StoreUnavailableError
from omoide.base.model_calls import ModelReply, ModelRequest, Spent
from omoide.base.text import tokens
from omoide.memory.services import Services
from omoide.ports import Deadline

# These are stored, and in the API: "fold" is summarizing talk, and "backlog" summarizing an import.
Purpose = Literal["ask", "look_up", "fold", "backlog", "compact", "files"]


def reserve(account: Account, purpose: Purpose, services: Services) -> None:
    """Count a call, unless one is prepaid. Imports and scans leave half of the day's calls for talk."""
    limit = services.settings.daily_limit // (2 if purpose in ("backlog", "files") else 1)
    if not account.prepaid:
        counter = calls_today(services)
        account.update(services, add={counter: 1})
        account.prepaid = counter
    if account.record.get(account.prepaid, 0) > limit:
        counter, account.prepaid = account.prepaid, ""
        account.update(services, add={counter: -1})
        raise DailyLimitError(
            f"Today's {limit:,} model calls for this are used up. The count starts again at midnight UTC."
        )


def call_model(
    account: Account,
    persona: str,
    purpose: Purpose,
    request: ModelRequest,
    deadline: Deadline,
    services: Services,
) -> ModelReply:
    reserve(account, purpose, services)
    account.prepaid = ""
    try:
        reply = services.model.complete(request, deadline)
    except BadReplyError as error:
        _count(account, persona, purpose, error.spent, services)
        raise
    _count(account, persona, purpose, reply.spent, services)
    return reply


def stream_model(
    account: Account,
    persona: str,
    purpose: Purpose,
    request: ModelRequest,
    deadline: Deadline,
    services: Services,
) -> Generator[str | ModelReply, None, None]:
    """Yield as `Model.stream` does. The tokens of a stream that is closed early are estimated."""
    reserve(account, purpose, services)
    account.prepaid = ""
    pieces = []
    try:
        with closing(services.model.stream(request, deadline)) as stream:
            while isinstance(item := next(stream), str):
                pieces.append(item)
                yield item
    except BadReplyError as error:
        _count(account, persona, purpose, error.spent, services)
        raise
    except GeneratorExit:
        _count(account, persona, purpose, Spent(request.estimated_tokens, tokens("".join(pieces))), services)
        raise
    _count(account, persona, purpose, item.spent, services)
    yield item


def _count(account: Account, persona: str, purpose: Purpose, spent: Spent | None, services: Services) -> None:
    if spent is None:
        return
    counts = {"calls": 1, "input_tokens": spent.input_tokens, "output_tokens": spent.output_tokens}
    if spent.cached_tokens:
        counts["cached_tokens"] = spent.cached_tokens
    name = f"usage {account.now(services):%Y-%m-%d} {persona} {purpose}"
    with suppress(StoreUnavailableError):  # a statistic is not worth losing the reply for
        services.records.update(user_id(account.user), name, add=counts)
    services.observe("ModelTokens", spent.input_tokens + spent.output_tokens)


def usage(account: Account, days: int, everyone: bool, services: Services) -> list[dict[str, Any]]:
    first = f"{account.now(services) - timedelta(days - 1):%Y-%m-%d}"
    rows = []
    for user in list_users(account, services) if everyone else [account.user]:
        for name, counts in services.records.find(user_id(user), "usage "):
            _, day, *words, purpose = name.split(" ")
            persona = " ".join(words)
            if day >= first:
                rows.append({"day": day, "user": user, "persona": persona, "purpose": purpose, **counts})
    return rows
