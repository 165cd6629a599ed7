"""Taking a user's lease, and doing the work that it guards."""

from collections.abc import Sequence
from contextlib import suppress

from omoide.accounts.users import find_account, is_closing
from omoide.base.errors import IndexBuildingError
from omoide.forgetting.erasing import scrub
from omoide.gist.state import Link
from omoide.gist.syncing import sync_gist
from omoide.jobs.erase_user import close_account
from omoide.journal.entries import Memory
from omoide.memory.commits import user_lease
from omoide.memory.services import Services
from omoide.ports import Deadline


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
                link.behind = True  # recorded before the scrub clears the marks that say so
                link.save(services)
            for memory in memories:
                scrub(memory, deadline, services)
            if account:
                # The link stays behind, and the build's last step comes here again.
                with suppress(IndexBuildingError):
                    sync_gist(account, link, deadline, services, asked=asked)
        return link
