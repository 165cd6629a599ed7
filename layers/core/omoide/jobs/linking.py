"""Linking a Gist, and unlinking it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from omoide.accounts.closing import is_closing
from omoide.accounts.personas import Persona
from omoide.accounts.users import Account, account_of, save_persona, user_id
from omoide.base.errors import (
    ConflictError,
    GistMissingError,
    GistPublicError,
    GistTokenError,
    InvalidInputError,
)
from omoide.base.fields import Fields
from omoide.gist.barrier import lift
from omoide.gist.files import file_names, persona_of
from omoide.gist.state import Link
from omoide.gist.sync import GistSync, recorded
from omoide.jobs.sync import sync
from omoide.journal.entries import DEFAULT_PERSONA
from omoide.memory.commits import user_lease
from omoide.memory.services import Services
from omoide.ports import Deadline

_ID_OR_URL = re.compile(r"(?:\S*/)?(\w+)(?:\.git)?/?(?:[#?]\S*)?|", re.ASCII)


def link_gist(account: Account, given: Fields, deadline: Deadline, services: Services) -> Link:
    """Link, or take a new token. A gist that is gone, public or closed to this token is replaced."""
    token = given.text("token", 1000, required=True).strip()
    if not re.fullmatch(r"[!-~]+", token):
        raise given.error("token", "must be a GitHub token, without spaces")
    if not (source := _ID_OR_URL.fullmatch(given.text("from", 500).strip())):
        raise given.error("from", "must be a gist's id or URL")
    with _exclusive(account.user, deadline, services) as (account, link):
        gists = GistSync(account, link, services.github(token, deadline), services)
        if source[1] and source[1] not in (gist.id for gist in link.gists):
            _copy_in(gists, source[1])
        earlier = services.tokens.get(user_id(account.user)) if link.linked else None
        services.tokens.put(user_id(account.user), token.encode())
        link.linked, link.retry_at, error = True, 0, link.error
        with recorded(link, services):
            try:
                gists.run(asked=True)
            except (GistPublicError, GistMissingError):
                gists.renew()
                gists.run(asked=True)
        if not link.error or link.error["code"] != GistTokenError.code:
            return link
        refusal, link.error = GistTokenError(link.error["message"]), error
        if earlier:
            services.tokens.put(user_id(account.user), earlier)
            link.save(services)
        else:
            _unlink(link, [gist.url for gist in link.gists], services)
        raise refusal


def _copy_in(gists: GistSync, source: str) -> None:
    try:
        gist = gists.github.get(source)
    except GistMissingError:
        raise InvalidInputError('"from" names no gist that GitHub can find.') from None
    summary, _ = file_names(DEFAULT_PERSONA)
    files = {name: text for name, text in gist.files.items() if persona_of(name)}
    if not files and len(gist.files) == 1:  # another script's summary, under a name of its own
        files = dict.fromkeys([summary], *gist.files.values())
    if not files:
        raise InvalidInputError(f'The "from" gist has several files, and none is {summary}.')
    for persona in map(persona_of, files):
        if persona and persona not in gists.account.personas:
            save_persona(gists.account, Persona(persona), gists.services)
    if gist.url not in gists.link.copies:
        gists.link.copies.append(gist.url)
        gists.link.save(gists.services)
    gists.merge(files, {}, source)


def unlink_gist(account: Account, deadline: Deadline, services: Services) -> Link:
    """Sync a last time, and forget the token. The gist stays its owner's, out of an erase's reach."""
    sync(account.user, [], deadline.within(deadline.left / 2), services, asked=True)
    with _exclusive(account.user, deadline, services) as (_, link):
        return _unlink(link, link.places, services)


def _unlink(link: Link, left_behind: list[str], services: Services) -> Link:
    link = Link(link.user, copies=[*link.copies, *left_behind])
    link.save(services)
    services.tokens.delete(user_id(link.user))
    lift(link.user, {}, services)
    return link


@contextmanager
def _exclusive(user: str, deadline: Deadline, services: Services) -> Iterator[tuple[Account, Link]]:
    with user_lease(user, deadline, services, wait=True) as held:
        link = Link.load(user, services)
        if not held or is_closing(user, services):
            raise ConflictError("A sync is running. Try again in a minute.")
        yield account_of(user, services), link  # the user may have been erased while we waited
