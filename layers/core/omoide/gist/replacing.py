"""Moving to a gist with no history. Each step is recorded, so that any can be interrupted."""

from omoide.accounts.users import Account
from omoide.base.errors import GistMissingError
from omoide.gist.erased_texts import discard_erased_texts
from omoide.gist.files import persona_of
from omoide.gist.pull import merge_new_revisions
from omoide.gist.remote import Files, Remote
from omoide.gist.rendering import render
from omoide.gist.state import Link, OwnGist
from omoide.memory.commits import current
from omoide.memory.services import Services


def must_be_replaced(link: Link, account: Account, services: Services) -> bool:
    """Say whether a gist's history may hold something erased, or its owner has asked to replace it."""
    has_erased_persona = not link.written.keys() <= account.personas.keys()
    if has_erased_persona or any(gist.to_replace for gist in link.gists):
        return True
    for memory in account.memories:
        with current(memory, services) as index:
            if link.predates_erase(memory.persona, index):
                return True
    return False


def start_new_gist(remote: Remote) -> None:
    remote.begin_creating()
    rendering = render(remote, {})
    gist = remote.create(rendering.files)
    gist.note_write(rendering.entries)
    gist.expect_versions(rendering.write, rendering.personas)
    remote.link.written = rendering.notes
    remote.save()


def delete_replaced_gists(remote: Remote) -> None:
    """Empty each replaced gist into the journals and the new gist, and delete it.

    GitHub has no conditional delete, so a save between the last look and the delete is lost.
    """
    link = remote.link
    while link.gists[1:]:
        while not _empty(remote, link.gists[0]):
            pass
        remote.delete_oldest()
        if not link.gists[1:]:
            discard_erased_texts(link.user, link.gists[0].born, remote.services)
        remote.save()


def finish_erasing(remote: Remote) -> None:
    """Delete the gists that hold erased text, after an unlink. Only their owner's other files move on."""
    link = remote.link
    remote.delete_unconfirmed()
    delete_replaced_gists(remote)
    if not link.gists or not must_be_replaced(link, remote.account, remote.services):
        return
    _, others = _last_look(remote, link.gists[0])
    if others:
        remote.begin_creating()
        remote.create(others)
        remote.save()
        delete_replaced_gists(remote)
    else:
        remote.delete_oldest()


def _empty(remote: Remote, old: OwnGist) -> bool:
    """Take its last edits and its other files. Return whether nothing more was saved meanwhile."""
    last, others = _last_look(remote, old)
    if others:
        remote.write(others)
    return not last or next(remote.github.revisions(old.id)) == last


def _last_look(remote: Remote, old: OwnGist) -> tuple[str, Files]:
    """Merge its edits. Return its last revision and the files that are not ours; nothing if it is gone."""
    try:
        last, files = merge_new_revisions(remote, old)
    except GistMissingError:
        return "", {}
    ours = {*remote.link.written, *old.born}
    return last, {name: text for name, text in files.items() if persona_of(name) not in ours and text.strip()}
