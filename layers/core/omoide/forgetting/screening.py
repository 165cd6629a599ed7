"""What a key without secrets must not see: all that would go if the secret notes were hidden."""

from dataclasses import replace

from omoide.accounts.users import Account
from omoide.forgetting.selection import Target, select
from omoide.index.store import Index
from omoide.memory.services import Services
from omoide.notes.secrecy import secret_ids


def screened(services: Services, account: Account) -> Services:
    """Return the services for work that is done for this account's key."""
    return services if account.rights.secrets else replace(services, screen=_secret_things)


def _secret_things(index: Index) -> set[str]:
    """Return the ids of the secret notes, the parts that they quote, and the sentences that repeat them."""
    notes = tuple(sorted(secret_ids(index)))
    return set(select(index, Target(ids=notes)).ids) if notes else set()
