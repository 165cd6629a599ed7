"""Keeping a user's gist and journals in step. All of it runs under the user's lease."""

import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial

from omoide.accounts.users import Account, user_id
from omoide.base.errors import GistError, GistMissingError, GistPublicError, GistTokenError
from omoide.gist.barrier import barrier, lift
from omoide.gist.files import File, file_names, files_for, persona_of, says_the_same
from omoide.gist.merge import Edit
from omoide.gist.state import Link, OwnGist
from omoide.journal.entries import Memory
from omoide.memory.commits import current
from omoide.memory.services import Services
from omoide.ports import Deadline, Gist, GitHub

QUIET_SECONDS = 60  # GitHub allows an account 100 gist updates an hour
_ROUNDS = 5
_REMEMBERED = 10  # revisions: enough to know our place in a list that lags
Files = Mapping[str, str]


def github_for(user: str, deadline: Deadline, services: Services) -> GitHub:
    if token := services.tokens.get(user_id(user)):
        return services.github(token.decode(), deadline)
    raise GistTokenError("The GitHub token is missing. Run `omoide gist link` with a new one.")


@contextmanager
def recorded(link: Link, services: Services) -> Iterator[None]:
    """Keep GitHub's failure in the link, where its owner sees it, and save the link."""
    try:
        yield
        link.error = None
    except GistError as error:
        link.error, link.behind = {"code": error.code, "message": str(error)}, True
        link.retry_at = services.now().timestamp() + error.wait_seconds
        services.observe("SyncFailures", 1)
    link.save(services)


@dataclass
class GistSync:
    account: Account
    link: Link
    github: GitHub
    services: Services

    def run(self, *, asked: bool) -> None:
        """Read and write in turn, until a read shows nothing to change: an edit can slip in between."""
        link, written_over = self.link, None
        link.behind = True
        self._delete_strays()
        if not link.gists:
            self.renew()
        for _ in range(_ROUNDS):
            self._retire()
            gist = self._pull()
            if self._needs_replacing():
                self.renew()
                continue
            if gist.public:
                raise GistPublicError(
                    "The gist has been made public, so omoide no longer writes to it. "
                    "Run `omoide gist link` to replace it with a secret one."
                )
            if link.gists[-1].merged == written_over:  # GitHub does not show our write yet
                self.services.sleep(1)
                continue
            files, notes, entries = self._render(gist.files)
            if not files:
                link.written, link.behind = notes, False
                return
            if not asked and self._quiet() < QUIET_SECONDS:
                return
            link.written = dict.fromkeys(notes, -1)
            link.gists[-1].born = entries | link.gists[-1].born
            self._write(files)
            written_over = link.gists[-1].merged

    def _pull(self) -> Gist:
        """Merge each revision that is new, and return the gist as of the last."""
        link = self.link
        latest = self.github.get(link.gists[-1].id)
        if not latest.etag or latest.etag != link.etag:
            link.etag = ""
            _, files = self._merge_new(link.gists[-1])
            if files == latest.files:  # if not, one of the reads lags, and the next poll looks again
                link.etag = latest.etag
            latest = replace(latest, files=files)
        # Files can be there before their persona is.
        unmet = [persona for persona in self.account.personas if persona not in link.written]
        self.merge({n: text for n, text in latest.files.items() if persona_of(n) in unmet}, {}, latest.id)
        return latest

    def _merge_new(self, gist: OwnGist) -> tuple[str, Files]:
        """Return the newest revision that GitHub lists, and its files."""
        listed = []
        for revision in self.github.revisions(gist.id):
            listed.append(revision)
            if revision in gist.merged:
                break
        files: Files = {}
        for revision in reversed(listed):
            before, files = files, self.github.get(gist.id, revision).files
            if revision not in gist.merged:
                self.merge(files, before, revision, gist)
                gist.merged = [*gist.merged, revision][-_REMEMBERED:]
                if revision != listed[0]:  # a crash may repeat one merge, never a run of them
                    self.link.save(self.services)
        return listed[0], files

    def merge(self, files: Files, before: Files, origin: str, gist: OwnGist | None = None) -> None:
        """Without `gist`, the files are from elsewhere: they only add, and their ids mean nothing."""
        now = self.account.now(self.services)
        for persona in self.account.personas:
            memory, (summary, facts) = Memory(self.account.user, persona), file_names(persona)
            for name in (facts, summary):  # in this order, so that a hide cannot void a new summary line
                if name not in files or files[name] == before.get(name):
                    continue
                file, parent = (
                    File.parse(each.get(name, ""), memory, of_facts=name == facts) for each in (files, before)
                )
                edit = Edit(memory, replace(file, header=None), parent, origin, now)
                if gist:
                    born = gist.born.get(persona, 0)
                    barred = partial(barrier, memory, born, self.services)
                    edit = replace(edit, file=file, born=born, barrier=barred)
                (edit.merge_facts if name == facts else edit.merge_summary)(self.services)

    def _render(self, existing: Files) -> tuple[Files, dict[str, int], dict[str, int]]:
        """Return the files that differ from `existing`; and by persona, the notes and the last entry."""
        files, notes, entries = {}, {}, {}
        write = secrets.token_hex(6)
        for persona in self.account.personas:
            memory = Memory(self.account.user, persona)
            with current(memory, self.services) as index:
                notes[persona], entries[persona] = index.last.notes, index.number
                wanted = files_for(memory, notes[persona], write, index.lines.text(), index.facts.current())
            for name, text in wanted.items():
                if not says_the_same(existing.get(name, ""), text, memory, name):
                    files[name] = text
        return files, notes, entries

    def _quiet(self) -> float:
        return self.services.now().timestamp() - self.link.wrote_at

    def _write(self, files: Files) -> None:
        self.services.sleep(min(1, max(0, 1 - self._quiet())))  # GitHub asks for a second between writes
        self.link.wrote_at, self.link.etag = self.services.now().timestamp(), ""
        self.link.save(self.services)
        self.github.write(self.link.gists[-1].id, files)

    def _needs_replacing(self) -> bool:
        for persona in self.account.personas:
            with current(Memory(self.account.user, persona), self.services) as index:
                if self.link.predates_erase(persona, index):
                    return True
        return not self.link.written.keys() <= self.account.personas.keys()

    def renew(self) -> None:
        """Move to a new gist with no history. Each step is recorded, so that any can be interrupted."""
        link = self.link
        link.creating = f"omoide: memory of an assistant ({secrets.token_hex(4)})"
        link.save(self.services)
        files, notes, entries = self._render({})
        new = self.github.create(link.creating, files)
        link.gists.append(OwnGist(new.id, new.url, entries))
        link.written, link.etag, link.creating = notes, "", ""
        link.save(self.services)

    def _retire(self) -> None:
        """Empty each replaced gist into the journals and the new gist, and delete it."""
        link = self.link
        while link.gists[1:]:
            while not self._empty(link.gists[0]):
                pass
            self._delete(link.gists[0].id)
            del link.gists[0]
            if not link.gists[1:]:
                lift(link.user, link.gists[0].born, self.services)
            link.save(self.services)

    def _empty(self, old: OwnGist) -> bool:
        """Take its last edits and its other files. Return whether nothing more was saved meanwhile."""
        try:
            last, files = self._merge_new(old)
        except GistMissingError:
            return True
        ours = {*self.link.written, *old.born}
        if others := {n: text for n, text in files.items() if persona_of(n) not in ours and text.strip()}:
            self._write(others)
        return next(self.github.revisions(old.id)) == last

    def _delete(self, gist: str) -> None:
        try:
            self.github.delete(gist)
        except GistMissingError:  # also the answer to a token of another account, or without the scope
            with suppress(GistMissingError):
                self.link.copies.append(self.github.get(gist).url)

    def _delete_strays(self) -> None:
        for gist in self.github.find(self.link.creating) if self.link.creating else []:
            self._delete(gist)
        self.link.creating = ""

    def destroy(self) -> None:
        """Delete every gist that we made."""
        self._delete_strays()
        while self.link.gists:
            self._delete(self.link.gists[0].id)
            del self.link.gists[0]
