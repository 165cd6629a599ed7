"""Users, their keys and their personas. All of it is one record, so one round trip admits a request."""

import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from omoide.accounts.closing import is_closing
from omoide.accounts.personas import Persona, persona_name
from omoide.base.errors import (
    ConflictError,
    ForbiddenError,
    InvalidInputError,
    NotFoundError,
    StoreUnavailableError,
    TooLargeError,
    UnauthorizedError,
)
from omoide.base.fields import Fields
from omoide.base.text import digest
from omoide.journal.entries import DEFAULT_PERSONA, Memory
from omoide.memory.services import Services
from omoide.ports import Record

MAX_PERSONAS = 20
MAX_KEYS = 100
SIGN_IN_SECONDS = 15 * 60
_SECRET = re.compile(r"(key|code)_([0-9a-f]{24})_[0-9a-f]{48}")


def user_id(user: str) -> str:
    return digest("user", user, length=24)


@dataclass
class Account:
    record: Record
    key_id: str = ""
    prepaid: str = ""  # the counter that holds a model call which this request has not yet made

    @property
    def user(self) -> str:
        return str(self.record["user"])

    @property
    def operator(self) -> bool:
        return bool(self.record.get("operator"))

    def fields(self, kind: str) -> dict[str, Any]:
        found = (name.partition(":") for name in sorted(self.record))
        return {name: self.record[f"{kind}:{name}"] for prefix, _, name in found if prefix == kind and name}

    @property
    def personas(self) -> dict[str, Persona]:
        stored = {name: Persona.parse(name, Fields(each)) for name, each in self.fields("persona").items()}
        return {DEFAULT_PERSONA: Persona()} | stored

    def memory(self, persona: str) -> Memory:
        if (name := persona_name(persona)) not in self.personas:
            raise NotFoundError(f'No persona "{name}". Choose from: {", ".join(self.personas)}.')
        return Memory(self.user, name)

    def now(self, services: Services) -> datetime:
        """Return the time where the person was last known to be."""
        return services.now().astimezone(ZoneInfo(self.record.get("zone") or services.settings.timezone))

    def may_act_for(self, user: str) -> str:
        if user not in ("", self.user) and not self.operator:
            raise ForbiddenError("Only the operator can do that for another user.")
        return user or self.user

    def update(self, services: Services, put: Record | None = None, **changes: Any) -> None:
        updated = services.records.update(user_id(self.user), "account", put, require="user", **changes)
        if not updated:
            raise UnauthorizedError("This user has been erased.")
        self.record = updated


def find_account(user: str, services: Services) -> Account | None:
    record = services.records.get(user_id(user), "account")
    return Account(record) if record else None


def account_of(user: str, services: Services) -> Account:
    if account := find_account(user, services):
        return account
    raise NotFoundError("There is no such user.")


def open_account(user: str, services: Services, *, operator: bool = False) -> Account:
    """Return the user's account, creating it if need be."""
    if not re.fullmatch(r"\w[\w.@+-]{0,63}", user):
        raise InvalidInputError('A user\'s name is up to 64 letters, digits and "._@+-".')
    if is_closing(user, services):
        raise ConflictError("That user is still being erased. Try again in a few minutes.")
    account = find_account(user, services)
    if account and account.operator >= operator:
        return account
    services.records.update("users", user, {"user": user})
    fields = {"user": user} | ({"operator": True} if operator else {})
    return Account(services.records.update(user_id(user), "account", fields))


def list_users(account: Account, services: Services) -> list[str]:
    if not account.operator:
        raise ForbiddenError("Only the operator can see all users.")
    return [user for user, _ in services.records.find("users")]


def calls_today(services: Services) -> str:
    return f"calls:{services.now():%Y-%m-%d}"


@contextmanager
def signed_in(key: str, services: Services, *, prepay: bool = False) -> Iterator[Account]:
    """Admit a key. With `prepay`, the same round trip counts one model call, given back if it is not made."""
    owner, field = _locate("key", key)
    counter = calls_today(services) if prepay else ""
    if prepay:
        record = services.records.update(owner, "account", add={counter: 1}, require=field)
    else:
        record = services.records.get(owner, "account")
    if field not in record:
        raise UnauthorizedError("This key is not valid. It may have been revoked.")
    account = Account(record, _key_id(field), counter)
    try:
        yield account
    finally:
        past = [f"calls:{day}" for day in account.fields("calls") if f"calls:{day}" < counter]
        if account.prepaid or past:
            with suppress(StoreUnavailableError, UnauthorizedError):
                account.update(services, add={counter: -1} if account.prepaid else {}, remove=past)


def add_key(account: Account, label: str, services: Services) -> dict[str, str]:
    if len(account.fields("key")) >= MAX_KEYS:
        raise TooLargeError(f"A user can have {MAX_KEYS} keys. Revoke one first.")
    key, field = _new_secret("key", account)
    account.update(services, {field: {"label": label, "created": services.now().isoformat("T", "seconds")}})
    return {"user": account.user, "id": _key_id(field), "key": key}


def list_keys(account: Account) -> list[dict[str, str]]:
    keys = [{"id": _key_id(f"key:{hashed}"), **about} for hashed, about in account.fields("key").items()]
    return sorted(keys, key=lambda key: key["created"])


def revoke_key(account: Account, id: str, services: Services) -> None:
    fields = [f"key:{hashed}" for hashed in account.fields("key") if _key_id(f"key:{hashed}") == id]
    if not fields:
        raise NotFoundError("This user has no key with that id.")
    account.update(services, remove=fields)


def revoke_all(account: Account, services: Services) -> None:
    account.update(services, remove=[name for name in account.record if name.startswith(("key:", "code:"))])


def add_sign_in_code(account: Account, services: Services) -> str:
    """Return a code that a browser can trade, once and soon, for a key of its own."""
    code, field = _new_secret("code", account)
    made = sorted(account.fields("code").items(), key=lambda item: item[1]["expires"])
    about = {"expires": services.now().timestamp() + SIGN_IN_SECONDS, "by": account.key_id}
    account.update(services, {field: about}, remove=[f"code:{hashed}" for hashed, _ in made[:-4]])
    return code


def redeem_code(code: str, services: Services) -> dict[str, str]:
    owner, field = _locate("code", code)
    about = services.records.get(owner, "account").get(field, {"expires": 0})
    if about["expires"] > services.now().timestamp():
        account = Account(services.records.update(owner, "account", remove=[field], require=field))
        # A link dies with the key that made it.
        if account.record and about["by"] in ("", *(key["id"] for key in list_keys(account))):
            return add_key(account, "browser", services)
    raise UnauthorizedError("This sign-in link has expired or been used. Make another with `omoide signin`.")


def save_persona(account: Account, persona: Persona, services: Services) -> None:
    if persona.name not in account.personas and len(account.personas) >= MAX_PERSONAS:
        raise TooLargeError(f"A user can have {MAX_PERSONAS} personas. Delete one first.")
    account.update(services, {f"persona:{persona.name}": persona.as_json()})


def _new_secret(kind: str, account: Account) -> tuple[str, str]:
    secret = f"{kind}_{user_id(account.user)}_{secrets.token_hex(24)}"
    return secret, _locate(kind, secret)[1]


def _locate(kind: str, secret: str) -> tuple[str, str]:
    """Return the record and the field that vouch for a secret. It is random, so a fast hash is enough."""
    found = _SECRET.fullmatch(secret)
    if not found or found[1] != kind:
        raise UnauthorizedError(f"The {kind} is missing or is not an omoide {kind}.")
    return found[2], f"{kind}:{digest(secret, length=64)}"


def _key_id(field: str) -> str:
    return field.removeprefix("key:")[:8]
