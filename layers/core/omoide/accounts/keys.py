"""A user's keys, admitting a request that brings one, and the codes that a browser trades for one."""

import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from itertools import count
from typing import Any, Literal

from omoide.accounts.users import Account, Scope, calls_today, user_id
from omoide.base.errors import NotFoundError, StoreUnavailableError, TooLargeError, UnauthorizedError
from omoide.base.text import digest
from omoide.memory.services import Services

MAX_KEYS = 100
_SECRET = re.compile(r"(key|code)_([0-9a-f]{24})_[0-9a-f]{48}")
_LAST_USE_PRECISION = timedelta(minutes=1)  # so that a run of reads is not a run of writes
SecretKind = Literal["key", "code"]
SIGN_IN_SECONDS = 15 * 60
_EARLIER_CODES_KEPT = 4


@contextmanager
def signed_in(key: str, services: Services, *, prepay: bool = False) -> Iterator[Account]:
    """Admit a key, and note its use.

    With `prepay`, one round trip does that and counts a model call, which is given back if it is not made.
    """
    owner, field = locate_secret("key", key)
    key_id, now = _key_id(field), services.now()
    use = {f"used:{key_id}": now.isoformat("T", "seconds")}
    counter = calls_today(services) if prepay else ""
    if prepay:
        record = services.records.update(owner, "account", use, add={counter: 1}, require=field)
    else:
        record = services.records.get(owner, "account")
    if field not in record:
        raise UnauthorizedError("This key is not valid. It may have been revoked.")
    account = Account(record, key_id, counter, _scope(record[field]))
    last_used = record.get(f"used:{key_id}")
    if not last_used or now - datetime.fromisoformat(last_used) > _LAST_USE_PRECISION:
        with suppress(StoreUnavailableError):
            account.record = services.records.update(owner, "account", use, require=field) or record
    try:
        yield account
    finally:
        _settle_counters(account, counter, services)


def _settle_counters(account: Account, today: str, services: Services) -> None:
    """Give back a prepaid call that was not made, and drop the counters of past days."""
    past = [f"calls:{day}" for day in account.fields("calls") if f"calls:{day}" < today]
    if account.prepaid or past:
        with suppress(StoreUnavailableError, UnauthorizedError):
            account.update(services, add={today: -1} if account.prepaid else {}, remove=past)


def add_key(account: Account, label: str, services: Services, scope: Scope = "full") -> dict[str, str]:
    if len(account.fields("key")) >= MAX_KEYS:
        message = f"A user can have {MAX_KEYS} keys. Revoke one first."
        raise TooLargeError(message, limit=MAX_KEYS, reason="too_many_keys")
    key, field = new_secret("key", account)
    about = {"label": label, "created": services.now().isoformat("T", "seconds"), "scope": scope}
    account.update(services, {field: about})
    return {"user": account.user, "id": _key_id(field), "key": key, "scope": scope}


def list_keys(account: Account) -> list[dict[str, Any]]:
    """Return the keys, oldest first, without their secrets. The `current` one is making this request."""
    keys = [
        {
            "id": id,
            **account.record[field],
            "scope": _scope(account.record[field]),
            "last_used": account.record.get(f"used:{id}"),
            "current": id == account.key_id,
        }
        for id, field in key_fields(account).items()
    ]
    return sorted(keys, key=lambda key: key["created"])


def rename_key(account: Account, id: str, label: str, services: Services) -> None:
    field = _field_of(account, id)
    renamed = {field: account.record[field] | {"label": label}}
    # `require`, or this would bring back a key that was revoked meanwhile.
    if not services.records.update(user_id(account.user), "account", renamed, require=field):
        raise _no_such_key()


def revoke_key(account: Account, id: str, services: Services) -> None:
    account.update(services, remove=[_field_of(account, id), f"used:{id}"])


def _field_of(account: Account, id: str) -> str:
    if not (field := key_fields(account).get(id)):
        raise _no_such_key()
    return field


def _no_such_key() -> NotFoundError:
    return NotFoundError("This user has no key with that id.", reason="no_such_key")


def key_fields(account: Account) -> dict[str, str]:
    """Return the field of the account that vouches for each key, by the key's id."""
    return {_key_id(field): field for field in sorted(account.record) if field.startswith("key:")}


def new_secret(kind: SecretKind, account: Account) -> tuple[str, str]:
    """Return a new secret, and the field that is to vouch for it."""
    secret = f"{kind}_{user_id(account.user)}_{secrets.token_hex(24)}"
    return secret, locate_secret(kind, secret)[1]


def locate_secret(kind: SecretKind, secret: str) -> tuple[str, str]:
    """Return the record and the field that vouch for a secret. It is random, so a fast hash is enough."""
    found = _SECRET.fullmatch(secret)
    if not found or found[1] != kind:
        raise UnauthorizedError(f"The {kind} is missing or is not an omoide {kind}.")
    return found[2], f"{kind}:{digest(secret, length=64)}"


def _key_id(field: str) -> str:
    return field.removeprefix("key:")[:8]


def _scope(about: dict[str, Any]) -> Scope:
    scope: Scope = about.get("scope", "full")  # a key made before there were scopes keeps its rights
    return scope


def add_sign_in_code(account: Account, services: Services) -> str:
    code, field = new_secret("code", account)
    earlier = sorted(account.fields("code").items(), key=lambda item: item[1]["expires"])
    dropped = [f"code:{hashed}" for hashed, _ in earlier[:-_EARLIER_CODES_KEPT]]
    about = {"expires": services.now().timestamp() + SIGN_IN_SECONDS, "by": account.key_id}
    account.update(services, {field: about}, remove=dropped)
    return code


def redeem_code(code: str, device: str, services: Services) -> dict[str, str]:
    """Return a new key for the code's user. A code dies with the key that made it."""
    owner, field = locate_secret("code", code)
    about = services.records.get(owner, "account").get(field, {"expires": 0})
    if about["expires"] > services.now().timestamp():
        account = Account(services.records.update(owner, "account", remove=[field], require=field))
        if account.record and (not about["by"] or about["by"] in key_fields(account)):
            return add_key(account, _browser_label(account, device), services)
    raise UnauthorizedError(
        "This sign-in link has expired or been used. Make another with `omoide signin`.",
        reason="link_expired",
    )


def _browser_label(account: Account, device: str) -> str:
    """Return a label that none of the account's keys has."""
    plain = f"browser ({device})" if device else "browser"
    taken = {key["label"] for key in list_keys(account)}
    labels = (plain if n == 1 else f"{plain} {n}" for n in count(1))
    return next(label for label in labels if label not in taken)
