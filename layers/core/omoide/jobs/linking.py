"""Linking a Gist, replacing it, and unlinking it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from omoide.accounts.personas import Persona
from omoide.accounts.users import Account, account_of, is_closing, save_persona, user_id
from omoide.base.errors import (
    ConflictError,
    GistMissingError,
    GistPublicError,
    GistTokenError,
    InvalidInputError,
)
from omoide.base.fields import Fields
from omoide.gist.file_format import file_names, persona_of
from omoide.gist.remote import Remote, failure_recorded, forget_link, unlink_when_erased
from omoide.gist.state import Link
from omoide.gist.syncing import bring_into_step, copy_in, must_be_replaced, start_new_gist, sync_gist
from omoide.jobs.sync import sync
from omoide.journal.entries import DEFAULT_PERSONA
from omoide.memory.commits import user_lease
from omoide.memory.services import Services
from omoide.ports import Deadline, Gist, GitHub

_ID_OR_URL = re.compile(r"(?:\S*/)?(\w+)(?:\.git)?/?(?:[#?]\S*)?|", re.ASCII)


def link_gist(account: Account, given: Fields, deadline: Deadline, services: Services) -> Link:
    """Link, or take a new token. A gist that is gone, public or closed to this token is replaced."""
    token = given.text("token", 1000, required=True).strip()
    if not re.fullmatch(r"[!-~]+", token):
        raise given.error("token", "must be a GitHub token, without spaces", "bad_format")
    if not (named := _ID_OR_URL.fullmatch(given.text("from", 500).strip())):
        raise given.error("from", "must be a gist's id or URL", "bad_format")
    with _exclusive(account.user, deadline, services) as (account, link):
        remote = Remote(account, link, services.github(token, deadline), services)
        is_ours = named[1] in (gist.id for gist in link.gists)
        source = _source(remote.github, named[1]) if named[1] and not is_ours else None
        _take_token(remote, token)
        if source:
            _copy_from(remote, source)
            sync_gist(account, link, deadline, services, asked=True)
        return link


def _source(github: GitHub, id: str) -> Gist:
    """Return the gist to copy from, with just the files to copy."""
    try:
        gist = github.get(id)
    except GistMissingError:
        raise InvalidInputError(
            '"from" names no gist that GitHub can find.', field="from", reason="no_gist"
        ) from None
    summary, _ = file_names(DEFAULT_PERSONA)
    files = {name: text for name, text in gist.files.items() if persona_of(name)}
    if not files and len(gist.files) == 1:  # another script's summary, under a name of its own
        files = dict.fromkeys([summary], *gist.files.values())
    if not files:
        message = f'The "from" gist has several files, and none is {summary}.'
        raise InvalidInputError(message, field="from", reason="no_summary")
    return replace(gist, files=files)


def _take_token(remote: Remote, token: str) -> None:
    """Store the token and write with it. If GitHub refuses it, put the link back as it was."""
    link, services, user = remote.link, remote.services, user_id(remote.link.user)
    earlier_link, earlier_token = replace(link), services.tokens.get(user) if link.linked else None
    services.tokens.put(user, token.encode())
    link.linked, link.unlinking, link.retry_at = True, False, 0
    with failure_recorded(link, services):
        try:
            bring_into_step(remote, asked=True, must_write=True)
        except (GistPublicError, GistMissingError):
            start_new_gist(remote)
            bring_into_step(remote, asked=True)
    if not link.error or link.error_code != GistTokenError.code:
        return
    refusal = GistTokenError(link.error["message"])
    if earlier_token:
        services.tokens.put(user, earlier_token)
        replace(earlier_link, gists=link.gists, etag="").save(services)
    else:
        forget_link(link, [gist.url for gist in link.gists], services)
    raise refusal


def _copy_from(remote: Remote, source: Gist) -> None:
    for persona in map(persona_of, source.files):
        if persona and persona not in remote.account.personas:
            save_persona(remote.account, Persona(persona), remote.services)
    if source.url not in remote.link.copies:
        remote.link.copies.append(source.url)
    remote.link.behind = True
    remote.save()
    copy_in(remote, source.files, source.id)


def replace_gist(account: Account, deadline: Deadline, services: Services) -> Link:
    """Move to a new gist with no history, and delete the old one. If GitHub fails, the sweep finishes."""
    with _exclusive(account.user, deadline, services) as (account, link):
        if not link.linked or link.unlinking:
            raise ConflictError("No gist is linked. Run `omoide gist link`.", reason="unlinked")
        for gist in link.gists:
            gist.to_replace = True
        link.behind = True
        link.save(services)
        sync_gist(account, link, deadline, services, asked=True)
        return link


def unlink_gist(account: Account, deadline: Deadline, services: Services) -> Link:
    """Sync a last time, and forget the token; but only once an erase has been finished in the gist.

    The gist stays its owner's, out of a later erase's reach.
    """
    sync(account.user, [], deadline.within(deadline.left / 2), services, asked=True)
    with _exclusive(account.user, deadline, services) as (account, link):
        if link.gists[1:] or (link.gists and must_be_replaced(link, account, services)):
            link.behind = True
            unlink_when_erased(link, services)
        else:
            forget_link(link, link.places, services)
        return link


@contextmanager
def _exclusive(user: str, deadline: Deadline, services: Services) -> Iterator[tuple[Account, Link]]:
    with user_lease(user, deadline, services, wait=True) as is_ours:
        link = Link.load(user, services)
        if not is_ours or is_closing(user, services):
            raise ConflictError("A sync is running. Try again in a minute.", reason="sync_running")
        yield account_of(user, services), link  # the user may have been erased while we waited
