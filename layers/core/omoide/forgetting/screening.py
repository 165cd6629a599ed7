"""What a key without secrets must not see: all that would go if the secret notes were hidden."""

from dataclasses import replace

from omoide.accounts.users import Account
from omoide.forgetting.provenance import ids_of
from omoide.forgetting.selection import Target, select
from omoide.index.store import Index
from omoide.journal.parts import parts_among
from omoide.memory.services import Services
from omoide.notes.secrecy import secret_ids


def screened(services: Services, account: Account) -> Services:
    """Return the services for work that is done for this account's key."""
    return services if account.rights.secrets else replace(services, screen=_secret_things)


def _secret_things(index: Index) -> set[str]:
    """Return the ids of the secret notes, the parts that they quote, and the sentences that repeat them.

    A file that came with such a part may show the secret, so it is left out too.
    """
    if not (notes := tuple(sorted(secret_ids(index)))):
        return set()
    found = select(index, Target(ids=notes))
    return {*found.ids, *ids_of(index.messages.whole_files(parts_among(found.parts)))}
