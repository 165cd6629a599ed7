"""What a person has granted an app: a code that works once, and then a key that only tokens can use.

The key is listed and revoked like any other. Its tokens are hashed, in a record of their own, so that they
do not weigh on the account's record, which every question writes.
"""

import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from omoide.accounts import keys
from omoide.accounts.users import Account, Rights, find_account_by_id, user_id
from omoide.base.errors import UnauthorizedError
from omoide.base.text import digest
from omoide.memory.services import Services

ACCESS_SECONDS = 3600
_CODE_SECONDS = 600
_REFRESH_SECONDS = 365 * 24 * 3600
# A used refresh token works this much longer. Apps refresh from several servers at once, and keep any reply.
_GRACE_SECONDS = 300
_LIFETIMES = {"access": ACCESS_SECONDS, "refresh": _REFRESH_SECONDS}
_MOST_TOKENS = 100  # of each kind, for one grant
_TOKEN = re.compile(r"(access|refresh)_([0-9a-f]{24})_([0-9a-f]{8})[0-9a-f]{48}")


@dataclass(frozen=True)
class Approval:
    """What a code stands for."""

    client: str  # a digest, as an id can be long
    redirect: str
    challenge: str
    label: str
    rights: dict[str, Any]


def add_code(account: Account, approval: Approval, services: Services) -> str:
    return keys.add_code("approval", account, _CODE_SECONDS, services, **vars(approval))


def find_approval(code: str, services: Services) -> Approval | None:
    about = keys.find_code("approval", code, services)
    return Approval(**{name: about[name] for name in Approval.__annotations__}) if about else None


@dataclass(frozen=True)
class Grant:
    owner: str  # the user's id
    key_id: str

    @property
    def record(self) -> tuple[str, str]:
        return self.owner, f"grant {self.key_id}"

    def new_token(self, kind: str) -> str:
        return f"{kind}_{self.owner}_{self.key_id}{secrets.token_hex(24)}"


def redeem(code: str, verifier: str, approval: Approval, services: Services) -> Grant | None:
    """Spend the code on a key. Of two requests that bring it at once, only one gets a grant."""
    account, rights = keys.spend_code("approval", code, services), Rights.stored(approval.rights)
    if not account or not account.still_has(rights):
        return None
    field = _key_field(code, verifier)
    grant = Grant(user_id(account.user), keys.put_key(account, field, approval.label, rights, services))
    services.records.update(*grant.record, {"key": field, "client": approval.client})
    return grant


def revoke_if_redeemed(code: str, verifier: str, services: Services) -> None:
    """A code that comes again with its verifier has been stolen, so what it gave is taken back."""
    field = _key_field(code, verifier)
    account = find_account_by_id(keys.locate_secret("approval", code)[0], services)
    if account and field in account.record:
        keys.revoke_key(account, keys.id_of_key(field), services)


def _key_field(code: str, verifier: str) -> str:
    """No secret that `signed_in` takes has this hash, so the key works only through its tokens."""
    return f"key:{digest('grant', code, verifier, length=64)}"


def refreshable(token: str, client: str, services: Services) -> Grant | None:
    """Return a refresh token's grant, if that is this client's and still stands."""
    try:
        grant, record = _look_up("refresh", token, services)
        with keys.admitted(grant.owner, record["key"], services):
            return grant if record["client"] == client else None
    except UnauthorizedError:
        return None


def save_tokens(grant: Grant, new: list[str], used: str | None, services: Services) -> None:
    """Store new tokens beside those that other requests have just been given, and drop the expired."""
    now, record = services.now().timestamp(), services.records.get(*grant.record)
    put = {_field(token): now + _LIFETIMES[token.partition("_")[0]] for token in new}
    if used:
        put[_field(used)] = min(record.get(_field(used), now), now + _GRACE_SECONDS)
    dropped = []
    for kind in _LIFETIMES:
        soonest_first = sorted((name for name in record if name.startswith(kind)), key=record.__getitem__)
        expired = [name for name in soonest_first if record[name] < now]
        dropped += [*expired, *soonest_first[:-_MOST_TOKENS]]
    services.records.update(*grant.record, put, remove=set(dropped) - put.keys(), require="key")


@contextmanager
def signed_in_by_token(token: str, services: Services) -> Iterator[Account]:
    grant, record = _look_up("access", token, services)
    with keys.admitted(grant.owner, record["key"], services) as account:
        yield account


def _look_up(kind: str, token: str, services: Services) -> tuple[Grant, dict[str, Any]]:
    if (found := _TOKEN.fullmatch(token)) and found[1] == kind:
        grant = Grant(found[2], found[3])
        record = services.records.get(*grant.record)
        if record.get(_field(token), 0) > services.now().timestamp():
            return grant, record
    raise UnauthorizedError("The key or token is missing, has expired, or is not valid.")


def _field(token: str) -> str:
    return f"{token.partition('_')[0]}:{digest(token, length=32)}"
