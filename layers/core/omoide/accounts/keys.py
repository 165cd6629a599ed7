"""A user's keys, admitting a request that brings one, and the codes that a browser trades for one."""

import re
import secrets
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from datetime import datetime, timedelta
from itertools import count
from typing import Any, Literal

from omoide.accounts.users import Account, Rights, calls_today, list_users, open_account, user_id
from omoide.base.errors import (
    ConflictError,
    NotFoundError,
    StoreUnavailableError,
    TooLargeError,
    UnauthorizedError,
)
from omoide.base.text import digest
from omoide.memory.services import Services
from omoide.ports import Record

MAX_KEYS = 100
_FULL = Rights()
_SECRET = re.compile(r"(key|code|approval)_([0-9a-f]{24})_[0-9a-f]{48}")
_LAST_USE_PRECISION = timedelta(minutes=1)  # so that a run of reads is not a run of writes
SecretKind = Literal["key", "code", "approval"]  # a code signs a browser in; an approval is OAuth's code
SIGN_IN_SECONDS = 15 * 60
INVITATION_SECONDS = 7 * 24 * 3600
_EARLIER_CODES_KEPT = 4


def signed_in(key: str, services: Services, *, prepay: bool = False) -> AbstractContextManager[Account]:
    return admitted(*locate_secret("key", key), services, prepay=prepay)


@contextmanager
def admitted(owner: str, field: str, services: Services, *, prepay: bool = False) -> Iterator[Account]:
    """Admit the key that this field of an account vouches for, and note its use.

    With `prepay`, one round trip does that and counts a model call, which is given back if it is not made.
    """
    key_id, now = id_of_key(field), services.now()
    use = {f"used:{key_id}": now.isoformat("T", "seconds")}
    counter = calls_today(services) if prepay else ""
    if prepay:
        record = services.records.update(owner, "account", use, add={counter: 1}, require=field)
    else:
        record = services.records.get(owner, "account")
    if field not in record:
        raise UnauthorizedError("This key is not valid. It may have been revoked.")
    account = Account(record, key_id, counter, Rights.stored(record[field]), record[field]["label"])
    last_used = record.get(f"used:{key_id}")
    if not last_used or now - datetime.fromisoformat(last_used) > _LAST_USE_PRECISION:
        with suppress(StoreUnavailableError):
            account.record = services.records.update(owner, "account", use, require=field) or record
    try:
        if not account.still_has(account.rights):
            raise UnauthorizedError("This key's persona has been erased.")
        yield account
    finally:
        _settle_counters(account, counter, services)


def _settle_counters(account: Account, today: str, services: Services) -> None:
    """Give back a prepaid call that was not made, and drop the counters of past days."""
    past = [f"calls:{day}" for day in account.fields("calls") if f"calls:{day}" < today]
    if account.prepaid or past:
        with suppress(StoreUnavailableError, UnauthorizedError):
            account.update(services, add={today: -1} if account.prepaid else {}, remove=past)


def add_key(account: Account, label: str, services: Services, rights: Rights = _FULL) -> dict[str, Any]:
    key, field = new_secret("key", account)
    id = put_key(account, field, label, rights, services)
    return {"user": account.user, "id": id, "key": key, **rights.as_json()}


def put_key(account: Account, field: str, label: str, rights: Rights, services: Services) -> str:
    """Store a key under this field, and return its id. Those of erased personas make room."""
    live = {key["id"] for key in list_keys(account)}
    if len(live) >= MAX_KEYS:
        message = f"A user can have {MAX_KEYS} keys. Revoke one first."
        raise TooLargeError(message, limit=MAX_KEYS, reason="too_many_keys")
    for id in key_fields(account).keys() - live:
        revoke_key(account, id, services)
    about = {"label": label, "created": services.now().isoformat("T", "seconds"), **vars(rights)}
    account.update(services, {field: about})
    return id_of_key(field)


def list_keys(account: Account) -> list[dict[str, Any]]:
    """Return the keys, oldest first, without their secrets. The `current` one is making this request."""
    keys = [
        {
            "id": id,
            **{name: account.record[field][name] for name in ("label", "created")},
            **Rights.stored(account.record[field]).as_json(),
            "last_used": account.record.get(f"used:{id}"),
            "current": id == account.key_id,
        }
        for id, field in key_fields(account).items()
        if account.still_has(Rights.stored(account.record[field]))
    ]
    return sorted(keys, key=lambda key: key["created"])


def rename_key(account: Account, id: str, label: str, services: Services) -> None:
    field = _field_of(account, id)
    renamed = {field: account.record[field] | {"label": label}}
    # `require`, or this would bring back a key that was revoked meanwhile.
    if not services.records.update(user_id(account.user), "account", renamed, require=field):
        raise _no_such_key()


def revoke_key(account: Account, id: str, services: Services) -> None:
    account.update(services, remove=[_field_of(account, id), f"used:{id}", f"push:{id}"])


def _field_of(account: Account, id: str) -> str:
    if not (field := key_fields(account).get(id)):
        raise _no_such_key()
    return field


def _no_such_key() -> NotFoundError:
    return NotFoundError("This user has no key with that id.", reason="no_such_key")


def key_fields(account: Account) -> dict[str, str]:
    """Return the field of the account that vouches for each key, by the key's id."""
    return {id_of_key(field): field for field in sorted(account.record) if field.startswith("key:")}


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


def id_of_key(field: str) -> str:
    return field.removeprefix("key:")[:8]


def add_code(kind: SecretKind, account: Account, seconds: int, services: Services, **about: Any) -> str:
    """Return a secret that can be spent once, for so long. It dies with the key that made it."""
    code, field = new_secret(kind, account)
    earlier = sorted(account.fields(kind).items(), key=lambda item: item[1]["expires"])
    dropped = [f"{kind}:{hashed}" for hashed, _ in earlier[:-_EARLIER_CODES_KEPT]]
    about |= {"expires": services.now().timestamp() + seconds, "by": account.key_id}
    account.update(services, {field: about}, remove=dropped)
    return code


def find_code(kind: SecretKind, code: str, services: Services) -> Record:
    """Return what a code was made with, or nothing if it can no longer be spent."""
    owner, field = locate_secret(kind, code)
    account = Account(services.records.get(owner, "account"))
    about: Record = account.record.get(field, {"expires": 0})
    is_fresh = about["expires"] > services.now().timestamp()
    return about if is_fresh and (not about["by"] or about["by"] in key_fields(account)) else {}


def spend_code(kind: SecretKind, code: str, services: Services) -> Account | None:
    """Return the account of a code that `find_code` has found, unless another request spent it first."""
    owner, field = locate_secret(kind, code)
    record = services.records.update(owner, "account", remove=[field], require=field)
    return Account(record) if record else None


def add_sign_in_code(account: Account, services: Services) -> str:
    return add_code("code", account, SIGN_IN_SECONDS, services)


def invite(operator: Account, user: str, services: Services) -> str:
    """Make a new user, and return a sign-in code that lasts long enough to be sent to them."""
    if user in list_users(operator, services):  # which only the operator may do
        raise ConflictError("There is already a user of that name.", field="name", reason="user_exists")
    return add_code("code", open_account(user, services), INVITATION_SECONDS, services)


def sign_browser_in(secret: str, device: str, services: Services) -> tuple[Account, str]:
    """Return the account that a sign-in code or a full key opens, and a new key for the browser."""
    if secret.startswith("key_"):
        with signed_in(secret, services) as account:
            account.require_scope("full")
    else:
        account = _redeem(secret, services)
    return account, add_key(account, _browser_label(account, device), services)["key"]


def has_recovery_key(account: Account) -> bool:
    return any(key["label"] == "recovery" and key["scope"] == "full" for key in list_keys(account))


def _redeem(code: str, services: Services) -> Account:
    if find_code("code", code, services) and (account := spend_code("code", code, services)):
        return account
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
