"""Taking a user's lease, and doing the work that it guards: scrubbing, the Gist, and erasing the user."""

from collections.abc import Sequence
from contextlib import suppress

from omoide.accounts.users import USERS, Account, end_closing, find_account, is_closing, revoke_all, user_id
from omoide.base.errors import GistError, IndexBuildingError
from omoide.forgetting.erasing import scrub, wipe_leftovers
from omoide.gist.remote import Remote, failure_recorded, github_for
from omoide.gist.state import LINKS, Link
from omoide.gist.syncing import sync_gist
from omoide.journal.entries import Memory
from omoide.memory.commits import user_lease
from omoide.memory.services import Services
from omoide.ports import Deadline
from omoide.transfer.uploads import Upload, discard


def sync(
    user: str, memories: Sequence[Memory], deadline: Deadline, services: Services, *, asked: bool
) -> Link:
    """Scrub these memories, then bring the Gist into step. GitHub's failures are kept in the link."""
    with user_lease(user, deadline, services, wait=bool(memories)) as is_ours:
        link, account = Link.load(user, services), find_account(user, services)
        if not is_ours:
            link.behind = True
        elif is_closing(user, services):
            close_account(account, link, deadline, services)
        else:
            if link.linked and memories and not link.behind:
                link.behind = True  # recorded before the scrub leaves no entry due to say so
                link.save(services)
            for memory in memories:
                scrub(memory, deadline, services)
            if account:
                # The link stays behind, and the build's last step comes here again.
                with suppress(IndexBuildingError):
                    sync_gist(account, link, deadline, services, asked=asked)
        return link


def close_account(account: Account | None, link: Link, deadline: Deadline, services: Services) -> None:
    """Erase what is left of a user. The record that says so goes last, so that an interruption is resumed."""
    if upload := Upload.find(link.user, services):
        discard(upload, services)
    if account:
        revoke_all(account, services)
        for memory in account.memories:
            wipe_leftovers(memory, services)
        if not all(scrub(memory, deadline, services) for memory in account.memories):
            return
        if link.may_call(services):
            with failure_recorded(link, services):
                Remote(account, link, github_for(link.user, deadline, services), services).delete_all()
        if link.linked and link.places and link.error_code in (None, GistError.code):
            return  # GitHub will be back, whereas a refused token never will
    services.tokens.delete(user_id(link.user))
    for name, _ in list(services.records.find(user_id(link.user))):
        services.records.delete(user_id(link.user), name)
    services.records.delete(USERS, link.user)
    services.records.delete(LINKS, link.user)
    end_closing(link.user, services)
    link.copies, link.linked = [*link.copies, *link.places], False
