"""Reading the Gist, and merging each of its revisions that is new."""

from collections import deque
from collections.abc import Sequence
from dataclasses import replace

from omoide.gist.files import Kind, file_names, persona_of
from omoide.gist.merge import Merge
from omoide.gist.reading import File
from omoide.gist.remote import Files, Remote
from omoide.gist.save import Save
from omoide.gist.state import OwnGist
from omoide.journal.entries import Memory
from omoide.ports import Gist


def pull(remote: Remote) -> Gist:
    """Merge what is new in the gist in use, and return it as of the last revision merged."""
    link = remote.link
    latest = remote.github.get(link.gists[-1].id)
    if not latest.etag or latest.etag != link.etag:
        link.etag = ""
        _, files = merge_new_revisions(remote, link.gists[-1])
        if files == latest.files:  # if not, one of the reads lags, and the next poll looks again
            link.etag = latest.etag
        latest = replace(latest, files=files)
    # Files can be there before their persona is.
    new_personas = [persona for persona in remote.account.personas if persona not in link.written]
    copy_in(
        remote,
        {name: text for name, text in latest.files.items() if persona_of(name) in new_personas},
        latest.id,
    )
    return latest


def merge_new_revisions(remote: Remote, gist: OwnGist) -> tuple[str, Files]:
    """Merge them oldest first. Return the newest revision that GitHub lists, and its files."""
    newest_first = []
    for revision in remote.github.revisions(gist.id):
        newest_first.append(revision)
        if revision in gist.merged:
            break
    latest: deque[Files] = deque([{}, {}, {}], maxlen=3)  # the files of three revisions, newest first
    for revision in reversed(newest_first):
        latest.appendleft(remote.github.get(gist.id, revision).files)
        if revision not in gist.merged:
            _merge_files(remote, latest, revision, gist)
            gist.note_merge(revision)
            if revision != newest_first[0]:  # a crash may repeat one merge, never a run of them
                remote.save()
    return newest_first[0], latest[0]


def copy_in(remote: Remote, files: Files, origin: str) -> None:
    """Merge files that omoide did not write for these memories. They only add, and their ids mean nothing."""
    _merge_files(remote, [files, {}, {}], origin, None)


def _merge_files(remote: Remote, latest: Sequence[Files], revision: str, gist: OwnGist | None) -> None:
    files, previous, _ = latest
    now = remote.account.now(remote.services)
    for persona in remote.account.personas:
        memory, (summary, facts) = Memory(remote.account.user, persona), file_names(persona)
        # The facts go first, so that a hide does not take a line that the same save adds.
        kinds: dict[str, Kind] = {facts: "facts", summary: "summary"}
        changed = [name for name in kinds if name in files and files[name] != previous.get(name)]
        for name in changed:
            file, before, before_that = (
                File.parse(each.get(name, ""), kinds[name], memory) for each in latest
            )
            save = Save(memory, replace(file, header=None), before, revision, now, before_that)
            if gist:
                save = replace(save, file=file, is_alone=len(changed) == 1, born=gist.born.get(persona, 0))
            entries = Merge(save, remote.services).run()
            if gist and entries:  # what its owner typed is in its history too
                gist.note_write({persona: entries[-1]})
