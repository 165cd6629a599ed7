"""Users and their accounts. Keys and personas are in one record, so one round trip admits a request."""

import re
import secrets
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, Literal
from zoneinfo import ZoneInfo

from omoide.accounts.personas import Persona, persona_name
from omoide.base.errors import (
    ConflictError,
    ForbiddenError,
    InvalidInputError,
    NotFoundError,
    TooLargeError,
    UnauthorizedError,
)
from omoide.base.text import digest, plain
from omoide.journal.entries import DEFAULT_PERSONA, Memory
from omoide.memory.services import Services
from omoide.ports import Record

MAX_PERSONAS = 20
USERS = "users"  # the group of records that lists them
Scope = Literal["full", "chat"]
SCOPES: tuple[Scope, ...] = ("full", "chat")
_CLOSING = "closing"


def user_id(user: str) -> str:
    return digest("user", user, length=24)


@dataclass
class Account:
    record: Record
    key_id: str = ""
    prepaid: str = ""  # the counter that holds a model call which this request has not yet made
    scope: Scope = "full"  # of the key that made this request
    zone: ZoneInfo | None = None  # that this request came from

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
        stored = {name: Persona.from_json(each) for name, each in self.fields("persona").items()}
        return {DEFAULT_PERSONA: Persona()} | stored

    def find_persona(self, typed: str) -> Persona | None:
        """Return the persona of that name, whatever the case, width or spacing that it is typed in."""
        name, personas = typed.strip().lower() or DEFAULT_PERSONA, self.personas
        alike = (persona for persona in personas.values() if plain(persona.name) == plain(name))
        return personas.get(name) or next(alike, None)

    def persona(self, typed: str) -> Persona:
        if persona := self.find_persona(typed):
            return persona
        message = f'No persona "{persona_name(typed)}". Choose from: {", ".join(self.personas)}.'
        raise NotFoundError(message, field="persona", reason="no_such_persona")

    def memory(self, persona: str) -> Memory:
        return Memory(self.user, self.persona(persona).name)

    @property
    def memories(self) -> list[Memory]:
        return [Memory(self.user, persona) for persona in self.personas]

    def now(self, services: Services) -> datetime:
        """Return the time where the person is, or was last known to be."""
        zone = self.zone or ZoneInfo(self.record.get("zone") or services.settings.timezone)
        return services.now().astimezone(zone)

    def require_scope(self, scope: Scope) -> None:
        if scope == "full" and self.scope != "full":
            message = 'This key has the scope "chat", which cannot do that. Use a key with the scope "full".'
            raise ForbiddenError(message, reason="key_scope")

    def require_own(self, *key_ids: str) -> None:
        """Raise unless it may undo or replace what these keys did: its own doing, or any with a full key."""
        if self.scope != "full" and set(key_ids) - {self.key_id}:
            message = 'Another key did that, so only a key with the scope "full" can undo or replace it.'
            raise ForbiddenError(message, reason="key_scope")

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
    return find_account_by_id(user_id(user), services)


def find_account_by_id(id: str, services: Services) -> Account | None:
    record = services.records.get(id, "account")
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
    if account and (account.operator or not operator):
        return account
    services.records.update(USERS, user, {"user": user})
    fields = {"user": user} | ({"operator": True} if operator else {})
    return Account(services.records.update(user_id(user), "account", fields))


def list_users(account: Account, services: Services) -> list[str]:
    if not account.operator:
        raise ForbiddenError("Only the operator can see all users.")
    return [user for user, _ in services.records.find(USERS)]


def calls_today(services: Services) -> str:
    return f"calls:{services.now():%Y-%m-%d}"


def revoke_all(account: Account, services: Services) -> None:
    fields = [name for name in account.record if name.startswith(("key:", "used:", "code:"))]
    account.update(services, remove=fields)


def save_persona(account: Account, persona: Persona, services: Services, base: str = "") -> Persona:
    """Store a persona and return it as stored. With `base`, refuse unless that is its version, or "new"."""
    before = account.find_persona(persona_name(persona.name))
    if base and base != (before.version if before else "new"):
        raise _persona_conflict(before, base)
    if not before and len(account.personas) >= MAX_PERSONAS:
        message = f"A user can have {MAX_PERSONAS} personas. Delete one first."
        raise TooLargeError(message, limit=MAX_PERSONAS, reason="too_many_personas")
    persona = persona.in_place_of(before) if before else replace(persona, id=secrets.token_hex(4))
    field = f"persona:{persona.name}"
    unchanged = {field: account.record.get(field)} if base else {}
    put = {field: persona.as_json()}
    if saved := services.records.update(
        user_id(account.user), "account", put, require="user", expect=unchanged
    ):
        account.record = saved
        return persona
    raise _persona_conflict(account_of(account.user, services).find_persona(persona.name), base)


def _persona_conflict(current: Persona | None, base: str) -> ConflictError:
    if not current:
        return ConflictError("That persona has been erased since it was read.", reason="persona_erased")
    if base == "new":
        return ConflictError(
            "There is already a persona of that name.", field="name", reason="persona_exists"
        )
    return ConflictError("That persona has been changed since it was read.", reason="persona_changed")


def begin_closing(user: str, services: Services) -> None:
    """Record that a user is being erased. That outlives the account, so that the sweep can finish."""
    services.records.update(_CLOSING, user, {"user": user})


def is_closing(user: str, services: Services) -> bool:
    return bool(services.records.get(_CLOSING, user))


def closing_users(services: Services) -> list[str]:
    return [user for user, _ in services.records.find(_CLOSING)]


def end_closing(user: str, services: Services) -> None:
    services.records.delete(_CLOSING, user)
