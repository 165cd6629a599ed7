"""Keeping a user's gist and journals in step. All of it runs under the user's lease."""

from contextlib import suppress

from omoide.accounts.users import Account
from omoide.base.errors import GistMissingError, GistPublicError
from omoide.gist.pull import pull
from omoide.gist.remote import Files, Remote, failure_recorded, github_for
from omoide.gist.rendering import Rendering, render
from omoide.gist.replacing import delete_replaced_gists, finish_erasing, must_be_replaced, start_new_gist
from omoide.gist.secrets import history_has_hidden_notes, shows_a_secret
from omoide.gist.state import Link
from omoide.gist.unlinking import unlink_when_erased
from omoide.memory.commits import current
from omoide.memory.services import Services
from omoide.ports import Deadline

QUIET_SECONDS = 60  # GitHub allows an account 100 gist updates an hour
_ROUNDS = 5
_UNKNOWN = -1  # the notes that a gist holds, while a write may or may not have arrived


def sync_gist(account: Account, link: Link, deadline: Deadline, services: Services, *, asked: bool) -> None:
    """Do what is due at GitHub, unless it has asked us to wait. Its failures are kept in the link."""
    if not link.may_call(services):
        return
    with failure_recorded(link, services):
        remote = Remote(account, link, github_for(link.user, deadline, services), services)
        if link.unlinking:
            finish_erasing(remote)
            link.behind = False
        else:
            bring_into_step(remote, asked=asked)
    if link.unlinking:
        unlink_when_erased(link, services)


def bring_into_step(remote: Remote, *, asked: bool, must_write: bool = False) -> None:
    """Read and write in turn, until a read shows nothing to change: an edit can slip in between.

    `must_write` writes even what is there already, since only that proves a token's right to.
    """
    link, written_over = remote.link, None
    link.behind = True
    _note_exposure(remote, {})
    remote.delete_unconfirmed()
    if not link.gists:
        start_new_gist(remote)
        must_write = False
    for _ in range(_ROUNDS):
        files = _read(remote)
        if files is None:
            start_new_gist(remote)
        elif link.gists[-1].merged == written_over:  # GitHub does not show our write yet
            remote.services.sleep(1)
        elif not (rendering := render(remote, {} if must_write else files)).files:
            link.written, link.behind = rendering.notes, False
            return
        elif asked or remote.seconds_since_write >= QUIET_SECONDS:
            _write(remote, rendering)
            written_over = link.gists[-1].merged
        else:
            return
        must_write = False


def _read(remote: Remote) -> Files | None:
    """Merge the edits of every gist. Return the files of the one in use, or None if it must be replaced."""
    delete_replaced_gists(remote)
    if remote.link.gists[-1].to_replace:
        with suppress(GistMissingError):
            pull(remote)
        return None
    gist = pull(remote)
    _note_exposure(remote, gist.files)
    _drop_settled_doubts(remote)
    if must_be_replaced(remote.link, remote.account, remote.services):
        return None
    if gist.public:
        raise GistPublicError(
            "The gist has been made public, so omoide no longer writes to it. "
            "Run `omoide gist link` to replace it with a secret one."
        )
    return gist.files


def _write(remote: Remote, rendering: Rendering) -> None:
    remote.link.written = dict.fromkeys(rendering.notes, _UNKNOWN)
    remote.link.gists[-1].note_write(rendering.entries)
    remote.link.gists[-1].expect_versions(rendering.write, rendering.personas)
    remote.write(rendering.files)


def _drop_settled_doubts(remote: Remote) -> None:
    """Stop asking about the notes that have gone since."""
    link, still_listed = remote.link, {}
    for memory in remote.account.memories:
        if ids := link.lacked.get(memory.persona):
            with current(memory, remote.services) as index:
                still_listed[memory.persona] = index.facts.current_among(ids) + index.lines.visible_among(ids)
    link.lacked = still_listed


def _note_exposure(remote: Remote, files: Files) -> None:
    """Record whether a secret or something hidden is in a gist's history, given the files last read."""
    link, hidden_in = remote.link, []
    for memory in remote.account.memories:
        with current(memory, remote.services) as index:
            if files and shows_a_secret(files, memory, index):
                link.gists[-1].has_shown_secret = True
            hidden_in += [
                gist for gist in link.gists if history_has_hidden_notes(gist, memory.persona, index)
            ]
    link.exposed = bool(hidden_in) or any(gist.has_shown_secret for gist in link.gists)
