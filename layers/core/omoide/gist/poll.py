"""Finding out cheaply whether a gist needs a sync."""

from omoide.base.errors import GistError
from omoide.gist.remote import token_of
from omoide.gist.state import LINKS, Link
from omoide.memory.services import Services
from omoide.ports import Deadline


def needs_sync(link: Link, deadline: Deadline, services: Services) -> bool:
    """Say whether there is a reason to sync. An unchanged gist costs one conditional request."""
    if not link.may_call(services):
        return False
    if link.behind or not link.etag:
        return True
    try:
        return _has_changed(link, deadline, services)
    except GistError as error:
        if error.wait_seconds:
            retry_at = services.now().timestamp() + error.wait_seconds
            services.records.update(LINKS, link.user, {"retry_at": retry_at}, require="linked")
        return not error.wait_seconds  # the sync meets any other failure again, and records it


def _has_changed(link: Link, deadline: Deadline, services: Services) -> bool:
    """Ask GitHub. The token is kept from one poll to the next while the answer is no."""
    token = services.polling_tokens.pop(link.user, "") or token_of(link.user, services)
    if services.github(token, deadline).changed(link.gists[-1].id, link.etag):
        return True
    services.polling_tokens[link.user] = token
    return False
