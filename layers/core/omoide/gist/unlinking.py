"""Ending a link. The token is kept for as long as it is needed to finish an erase."""

from omoide.accounts.users import user_id
from omoide.base.errors import GistError, GistTokenError
from omoide.gist.erased_texts import discard_erased_texts
from omoide.gist.state import Link
from omoide.memory.services import Services


def forget_link(link: Link, left_behind: list[str], services: Services, error: str = "") -> None:
    """Drop the token and all that is known of the link, but for the gists that stay out of reach."""
    unlinked = Link(link.user, copies=[*link.copies, *left_behind])
    if error:
        unlinked.error = {"code": GistTokenError.code, "message": error}
    vars(link).update(vars(unlinked))
    link.save(services)
    services.tokens.delete(user_id(link.user))
    discard_erased_texts(link.user, {}, services)


def unlink_when_erased(link: Link, services: Services) -> None:
    """Forget the link if no erased text is left in its gists, or GitHub will never let us delete them."""
    if link.error_code == GistTokenError.code:
        error = (
            f"GitHub refused the token, so erased text is left in {', '.join(link.places)}. "
            "Delete that on github.com, then run `omoide gist unlink` to clear this notice."
        )
        forget_link(link, link.places, services, error)
    elif link.behind:
        message = "Erased text is still in the gist. omoide keeps the token until it has deleted that gist."
        link.unlinking, link.error = True, {"code": GistError.code, "message": message}
        link.save(services)
    else:
        forget_link(link, link.places, services)
