"""Erasing a user: their keys, memories, gist and token. Only under the user's lease."""

from omoide.accounts.users import USERS, Account, end_closing, revoke_all, user_id
from omoide.base.errors import GistError
from omoide.forgetting.erasing import scrub, wipe_leftovers
from omoide.gist.remote import Remote, failure_recorded, github_for
from omoide.gist.state import LINKS, Link
from omoide.memory.services import Services
from omoide.ports import Deadline
from omoide.transfer.uploads import Upload, discard


def close_account(account: Account | None, link: Link, deadline: Deadline, services: Services) -> None:
    """Erase what is left of a user. The mark that says so goes last, so that an interruption is resumed."""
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
