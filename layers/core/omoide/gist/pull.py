"""Reading the Gist, and merging each of its revisions that is new."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, lru_cache

from omoide.gist.changes import Origins, Versions
from omoide.gist.file_format import File, Kind, file_name, persona_of
from omoide.gist.merge import Merge
from omoide.gist.remote import Files, Remote
from omoide.gist.save import Save
from omoide.gist.state import OwnGist
from omoide.journal.entries import Memory
from omoide.journal.summary import lines_of
from omoide.ports import Gist

# In this order, a hide does not take a line that the save adds.
_FACTS_FIRST: tuple[Kind, Kind] = ("facts", "summary")
_REVISIONS_IN_HAND = 12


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
    if gist.merged and newest_first[0] not in gist.merged and newest_first[-1] != gist.merged[-1]:
        gist.versions = {}  # its history has been rewritten over git, so they may be gone
    files_at = lru_cache(_REVISIONS_IN_HAND)(lambda revision: remote.github.get(gist.id, revision).files)
    files: Files = {}
    for revision in reversed(newest_first):
        previous, files = files, files_at(revision)
        if revision not in gist.merged:
            _merge_revision(remote, gist, revision, previous, files_at)
            if revision != newest_first[0]:  # a crash may repeat one merge, never a run of them
                remote.save()
    return newest_first[0], files


def copy_in(remote: Remote, files: Files, origin: str) -> None:
    """Merge files that omoide did not write for these memories. They only add, and their ids mean nothing."""
    is_ours = any(gist.id == origin for gist in remote.link.gists)
    for save in _saves(remote, files, {}, origin):
        file = replace(save.file, header=None)
        Merge(replace(save, file=file, is_in_our_gist=is_ours), remote.services).run()


def _merge_revision(
    remote: Remote, gist: OwnGist, revision: str, previous: Files, files_at: Callable[[str], Files]
) -> None:
    files, lacked = files_at(revision), remote.link.lacked
    ours = {file_name(m.persona, kind): (kind, m) for m in remote.account.memories for kind in _FACTS_FIRST}
    theirs = {*files, *previous} - ours.keys()
    has_other_edit = any(lines_of(files.get(n, "")) != lines_of(previous.get(n, "")) for n in theirs)

    @cache
    def versions(name: str) -> Versions:
        kind, memory = ours[name]
        header = _file(files, kind, memory).header
        revisions = gist.versions_of(memory.persona, header.write) if header else []
        earlier = (_file(files_at(each), kind, memory) for each in revisions)
        return Versions([each for each in earlier if each.header == header])

    @cache
    def origins(name: str) -> Origins:
        return Origins(_file(files, *ours[name]), versions(name), _file(previous, *ours[name]))

    saves = list(_saves(remote, files, previous, revision))
    for save in saves:
        persona = save.memory.persona
        name = file_name(persona, save.file.kind)
        others = (origins(other) for other in ours if other != name)
        bases = origins(name).likeliest(others, has_other_edit=has_other_edit)
        born = gist.born.get(persona, 0)
        merge = Merge(replace(save, versions=versions(name), bases=bases, born=born), remote.services)
        if entries := merge.run():  # what its owner typed is in its history too
            gist.record_write({persona: entries[-1]})
        lacked[persona] = merge.still_in_doubt(lacked.get(persona, []))
    gist.record_merge(revision, {(save.memory.persona, save.seed) for save in saves})


def _saves(remote: Remote, files: Files, previous: Files, revision: str) -> Iterator[Save]:
    """Yield one for each of the memories' files that has changed."""
    now = remote.account.now(remote.services)
    for memory in remote.account.memories:
        for kind in _FACTS_FIRST:
            name = file_name(memory.persona, kind)
            if name in files and files[name] != previous.get(name):
                yield Save(memory, _file(files, kind, memory), _file(previous, kind, memory), revision, now)


def _file(files: Files, kind: Kind, memory: Memory) -> File:
    return File.parse(files.get(file_name(memory.persona, kind), ""), kind, memory)
