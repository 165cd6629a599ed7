"""Users and their accounts. Keys and personas are in one record, so one round trip admits a request."""

import re
import secrets
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, Literal, Self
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
from omoide.base.fields import Fields
from omoide.base.text import digest, one_line, plain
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


@dataclass(frozen=True)
class Rights:
    """What a key may do. The defaults are those of a key made before there were limits."""

    scope: Scope = "full"
    persona: str = ""  # the only one that it reaches; blank for all
    persona_id: str = ""  # so that it does not pass to a new persona of that name
    secrets: bool = True

    @classmethod
    def parse(cls, given: Fields, account: "Account") -> Self:
        """Read the limits of a new key. One that is confined gets no secrets, unless they are asked for."""
        persona = account.persona(given.text("persona")) if given.has("persona") else None
        with_secrets = given.flag("secrets", default=not persona)
        is_limited = bool(persona) or not with_secrets
        scope: Scope = given.choice("scope", SCOPES, "chat" if is_limited else "full")
        if is_limited and scope == "full":  # it could make itself a key with no limits
            raise given.error(
                "scope", 'must be "chat" for a key with a "persona" or no "secrets"', "key_scope"
            )
        return cls(scope, *(persona.name, persona.id) if persona else ("", ""), with_secrets)

    @classmethod
    def stored(cls, about: Record) -> Self:
        return cls(**{name: about[name] for name in vars(cls()) if name in about})

    def as_json(self) -> dict[str, Any]:
        return {"scope": self.scope, "persona": self.persona or None, "secrets": self.secrets}


@dataclass
class Account:
    record: Record
    key_id: str = ""
    prepaid: str = ""  # the counter that holds a model call which this request has not yet made
    rights: Rights = field(default_factory=Rights)  # of the key that made this request
    label: str = ""  # of that key
    zone: ZoneInfo | None = None  # that this request came from

    @property
    def user(self) -> str:
        return str(self.record["user"])

    @property
    def scope(self) -> Scope:
        return self.rights.scope

    @property
    def operator(self) -> bool:
        return bool(self.record.get("operator")) and not self.rights.persona

    def fields(self, kind: str) -> dict[str, Any]:
        found = (name.partition(":") for name in sorted(self.record))
        return {name: self.record[f"{kind}:{name}"] for prefix, _, name in found if prefix == kind and name}

    @property
    def personas(self) -> dict[str, Persona]:
        """Those that the key reaches. Every route finds its memory here, so none can leave that out."""
        stored = {name: Persona.from_json(each) for name, each in self.fields("persona").items()}
        every = {DEFAULT_PERSONA: Persona()} | stored
        return {name: persona for name, persona in every.items() if self.rights.persona in ("", name)}

    def still_has(self, rights: Rights) -> bool:
        """Say whether the persona that a key is confined to, if any, has not been erased."""
        persona = self.personas.get(rights.persona)
        return not rights.persona or (persona is not None and persona.id == rights.persona_id)

    def find_persona(self, typed: str) -> Persona | None:
        """Return the persona of that name or title, in whatever case, width or spacing it is typed."""
        name, personas = typed.strip().lower() or self.rights.persona or DEFAULT_PERSONA, self.personas
        alike = (each for each in personas.values() if plain(name) in (plain(each.name), plain(each.title)))
        return personas.get(name) or next(alike, None)

    def persona(self, typed: str) -> Persona:
        if persona := self.find_persona(typed):
            return persona
        if self.rights.persona:  # the same, whether or not there is such a persona
            message = f'This key reaches only the persona "{self.persona("").called}".'
            raise ForbiddenError(message, field="persona", reason="key_persona")
        names = ", ".join(each.called for each in self.personas.values())
        message = f'No persona "{persona_name(typed)}". Choose from: {names}.'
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


def find_memory_by_key(owner: str, key: str, services: Services) -> Memory | None:
    """Return the memory that a record is about, by its user's id and its key, unless it has been erased."""
    account = find_account_by_id(owner, services)
    return next((memory for memory in account.memories if memory.key == key), None) if account else None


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
    kinds = ("key:", "used:", "push:", "code:", "approval:")
    fields = [name for name in account.record if name.startswith(kinds)]
    account.update(services, remove=fields)


def change_persona(account: Account, name: str, given: Fields, services: Services) -> Persona:
    """Make or replace a persona. Without a prompt, one that exists changes only in what is given."""
    before = account.find_persona(persona_name(name))
    if before and "prompt" not in given.values:
        given = Fields({**before.settings(), **given.values})
    persona = Persona.parse(name, given)
    if given.has("title"):
        if account.find_persona(persona.called) not in (None, before):
            raise _persona_conflict(account.find_persona(persona.called), "new")
        persona = replace(persona, title=one_line(given.text("title")))
    elif before:
        only_adds_capitals = persona.title and persona.called == before.called
        persona = replace(persona, title=persona.title if only_adds_capitals else before.title)
    return save_persona(account, persona, services, given.text("base"))


def save_persona(account: Account, persona: Persona, services: Services, base: str = "") -> Persona:
    """Store a persona and return it as stored. With `base`, refuse unless that is its version, or "new"."""
    before = account.find_persona(persona_name(persona.name))
    if base and base != (before.version if before else "new"):
        raise _persona_conflict(before, base)
    if not before and len(account.personas) >= MAX_PERSONAS:
        message = f"A user can have {MAX_PERSONAS} personas. Delete one first."
        raise TooLargeError(message, limit=MAX_PERSONAS, reason="too_many_personas")
    name, id = (before.name, before.id) if before else (persona.name, secrets.token_hex(4))
    persona = replace(persona, name=name, id=id, title="" if persona.title == name else persona.title)
    place = f"persona:{persona.name}"
    unchanged = {place: account.record.get(place)} if base else {}
    put = {place: persona.as_json()}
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
