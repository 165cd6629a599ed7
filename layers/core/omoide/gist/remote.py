"""A user's gists at GitHub: polling them, changing them, and ending the link.

Each change is made with what must be recorded before or after it.
"""

import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from omoide.accounts.users import Account, user_id
from omoide.base.errors import GistError, GistMissingError, GistTokenError
from omoide.gist.erased_texts import discard_erased_texts
from omoide.gist.state import LINKS, Link, OwnGist
from omoide.memory.services import Services
from omoide.ports import Deadline, GitHub

Files = Mapping[str, str]


def github_for(user: str, deadline: Deadline, services: Services) -> GitHub:
    return services.github(token_of(user, services), deadline)


def token_of(user: str, services: Services) -> str:
    if token := services.tokens.get(user_id(user)):
        return token.decode()
    raise GistTokenError("The GitHub token is missing. Run `omoide gist link` with a new one.")


@contextmanager
def failure_recorded(link: Link, services: Services) -> Iterator[None]:
    """Keep GitHub's failure in the link, where its owner sees it, and save the link."""
    try:
        yield
        link.error = None
    except GistError as error:
        link.error, link.behind = {"code": error.code, "message": str(error)}, True
        link.retry_at = services.now().timestamp() + error.wait_seconds
        services.observe("SyncFailures", 1)
    link.save(services)


@dataclass(frozen=True)
class Remote:
    account: Account
    link: Link
    github: GitHub
    services: Services

    def save(self) -> None:
        self.link.save(self.services)

    @property
    def seconds_since_write(self) -> float:
        return self.services.now().timestamp() - self.link.wrote_at

    def write(self, files: Files) -> None:
        """Write to the gist in use."""
        self.services.sleep(min(1, max(0, 1 - self.seconds_since_write)))  # GitHub asks for a second between
        self.link.wrote_at, self.link.etag = self.services.now().timestamp(), ""
        self.save()
        self.github.write(self.link.gists[-1].id, files)

    def begin_creating(self) -> None:
        """Record the description of the next gist, by which it is found if GitHub's reply is lost."""
        self.link.creating = f"omoide: memory of an assistant ({secrets.token_hex(4)})"
        self.save()

    def create(self, files: Files) -> OwnGist:
        """Make the gist that was begun, and put it in use. The caller saves the link."""
        made = self.github.create(self.link.creating, files)
        self.link.gists.append(OwnGist(made.id, made.url))
        self.link.etag = self.link.creating = ""
        return self.link.gists[-1]

    def delete_unconfirmed(self) -> None:
        """Delete any gist that was made though we never heard of it."""
        for id in self.github.find(self.link.creating) if self.link.creating else []:
            self._delete(id)
        self.link.creating = ""

    def delete_oldest(self) -> None:
        self._delete(self.link.gists[0].id)
        del self.link.gists[0]

    def delete_all(self) -> None:
        self.delete_unconfirmed()
        while self.link.gists:
            self.delete_oldest()

    def _delete(self, id: str) -> None:
        try:
            self.github.delete(id)
        except GistMissingError:  # also the answer to a token of another account, or without the scope
            with suppress(GistMissingError):
                self.link.copies.append(self.github.get(id).url)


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
