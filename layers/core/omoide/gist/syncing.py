"""Keeping a user's gist and journals in step, and moving to a gist with no history after an erase.

All of it runs under the user's lease. Each step is recorded, so that any can be interrupted.
"""

from __future__ import annotations

import secrets
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache

from omoide.accounts.users import Account
from omoide.base.errors import GistMissingError, GistPublicError
from omoide.gist.changes import Origins, Versions
from omoide.gist.erased_texts import discard_erased_texts
from omoide.gist.file_format import (
    File,
    FileLine,
    Kind,
    file_name,
    file_names,
    files_for,
    fingerprints_of,
    persona_of,
)
from omoide.gist.merge import Merge
from omoide.gist.remote import Files, Remote, failure_recorded, github_for, unlink_when_erased
from omoide.gist.save import Save
from omoide.gist.state import Link, OwnGist
from omoide.index.store import Index
from omoide.journal.entries import Memory
from omoide.journal.facts import Fact
from omoide.journal.summary import Line, lines_of
from omoide.language.credentials import masked
from omoide.memory.commits import current
from omoide.memory.services import Services
from omoide.notes.secrecy import secret_ids, withheld
from omoide.ports import Deadline, Gist

QUIET_SECONDS = 60  # GitHub allows an account 100 gist updates an hour
_ROUNDS = 5
_UNKNOWN = -1  # the notes that a gist holds, while a write may or may not have arrived
_KINDS: tuple[Kind, Kind] = ("summary", "facts")
Note = Fact | Line
# In this order, a hide does not take a line that the save adds.
_FACTS_FIRST: tuple[Kind, Kind] = ("facts", "summary")
_REVISIONS_IN_HAND = 12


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
    _record_exposure(remote, {})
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
    _record_exposure(remote, gist.files)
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
    remote.link.gists[-1].record_write(rendering.entries)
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


def _record_exposure(remote: Remote, files: Files) -> None:
    """Record whether a secret or something hidden is in a gist's history, given the files last read."""
    link, has_hidden = remote.link, False
    for memory in remote.account.memories:
        with current(memory, remote.services) as index:
            secret_notes = _listed_secrets(index)
            has_hidden |= any(history_has_hidden_notes(gist, memory.persona, index) for gist in link.gists)
        if files and _shows_a_secret(files, memory, secret_notes):
            link.gists[-1].has_shown_secret = True
    link.exposed = has_hidden or any(gist.has_shown_secret for gist in link.gists)


@dataclass(frozen=True)
class Rendering:
    write: str  # its id, which is in the header of each file
    files: dict[str, str] = field(default_factory=dict)  # those that are to be written
    notes: dict[str, int] = field(default_factory=dict)  # by persona, the last entry to change the notes
    entries: dict[str, int] = field(default_factory=dict)  # by persona, the last entry

    @property
    def personas(self) -> set[str]:
        """Those whose files are to be written."""
        return {persona for name in self.files if (persona := persona_of(name))}


def render(remote: Remote, existing: Files) -> Rendering:
    """Return every persona's files, but for those that say the same as the existing ones."""
    rendering = Rendering(secrets.token_hex(6))
    for memory in remote.account.memories:
        with current(memory, remote.services) as index:
            rendering.notes[memory.persona] = index.last.notes
            rendering.entries[memory.persona] = index.number
            summary, facts, placeholders = index.lines.visible(), index.facts.current(), withheld(index)
        entry, lacked = rendering.notes[memory.persona], set(remote.link.lacked.get(memory.persona, []))
        wanted = files_for(memory, entry, rendering.write, summary, facts, placeholders, lacked)
        for name, kind in zip(file_names(memory.persona), _KINDS, strict=True):
            there = File.parse(existing.get(name, ""), kind, memory)
            if not there.says_the_same_as(File.parse(wanted[name], kind, memory)):
                rendering.files[name] = wanted[name]
    return rendering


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
    gist.record_write(rendering.entries)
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


def _listed_secrets(index: Index) -> list[Note]:
    ids = secret_ids(index)
    return [
        *index.facts.many(index.facts.current_among(ids)),
        *index.lines.many(index.lines.visible_among(ids)),
    ]


def _shows_a_secret(files: Files, memory: Memory, secret_notes: list[Note]) -> bool:
    """Say whether the memory's files have a credential in them, or one of these notes."""
    summary, facts = (files.get(name, "") for name in file_names(memory.persona))
    if masked(summary) != summary or masked(facts) != facts:
        return True
    lines = [*File.parse(summary, "summary", memory).lines(), *File.parse(facts, "facts", memory).lines()]
    readable = [line for line in lines if not line.is_placeholder]
    shown_ids, shown = {line.id for line in readable}, set(fingerprints_of(readable))
    return any(note.id in shown_ids or FileLine.of(note).fingerprint in shown for note in secret_notes)


def history_has_hidden_notes(gist: OwnGist, persona: str, index: Index) -> bool:
    """Say whether a note that is hidden now, or that ended before it was marked secret, was written there."""
    notes: list[Note] = [*index.facts.out_of_sight(), *index.lines.everything()]
    ids = index.hides.hidden(note.id for note in notes if _is_open(note))
    for fact in index.facts.secret():
        was_in_the_open = any(map(_is_open, (each for each, _ in index.facts.earlier_versions(fact.id))))
        if was_in_the_open and not index.facts.current_among([fact.id]):
            ids.add(fact.id)
    return any(gist.may_have_been_written(persona, *span) for span in index.listings.spans(ids))


def _is_open(note: Note) -> bool:
    return not note.secret and not note.awaits_judging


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
