"""Where a user's Gist stands. Only the holder of the user's lease saves it."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import Any, Self

from omoide.index.store import Index
from omoide.memory.services import Services
from omoide.ports import Record

LINKS = "links"  # one group, so that the sweep lists them with one query
_REMEMBERED_REVISIONS = 10  # enough to know our place in a list that lags
_REMEMBERED_WRITES = 100
_REMEMBERED_VERSIONS = 8  # earlier writes of a persona's files, and saves of each


@dataclass
class OwnGist:
    """A gist that omoide made."""

    id: str
    url: str
    born: dict[str, int] = field(default_factory=dict)  # by persona, the last entry at its first write
    merged: list[str] = field(default_factory=list)  # the latest revisions that have been merged
    # By persona, the last entry at each of the latest writes.
    writes: dict[str, list[int]] = field(default_factory=dict)
    # By persona and then by the id of a write: the revision that it made, and each save of its files.
    versions: dict[str, dict[str, list[str]]] = field(default_factory=dict)
    has_shown_secret: bool = False
    to_replace: bool = False  # its owner has asked for that

    def record_merge(self, revision: str, changed: Iterable[tuple[str, str]]) -> None:
        """Record that a revision has been merged.

        `changed` has the persona of each file that the revision changed, and the write in its header.
        """
        self.merged = [*self.merged, revision][-_REMEMBERED_REVISIONS:]
        for persona, write in changed:
            if write in self.versions.get(persona, {}):
                first, *later = [*self.versions[persona][write], revision]
                self.versions[persona][write] = [first, *later[-_REMEMBERED_VERSIONS:]]

    def expect_versions(self, write: str, personas: Iterable[str]) -> None:
        """Begin to record the versions of these personas' files that a write is about to make."""
        for persona in personas:
            latest = [*self.versions.get(persona, {}).items()][-_REMEMBERED_VERSIONS:]
            self.versions[persona] = {**dict(latest), write: []}

    def versions_of(self, persona: str, write: str) -> list[str]:
        return self.versions.get(persona, {}).get(write, [])

    def record_write(self, entries: dict[str, int]) -> None:
        for persona, entry in entries.items():
            self.born.setdefault(persona, entry)
            self.writes[persona] = [*self.writes.get(persona, []), entry][-_REMEMBERED_WRITES:]

    def may_have_been_written(self, persona: str, since: int, until: int | None) -> bool:
        """Say whether a note that was listed between these entries may be in its history."""
        if persona not in self.born or (until is not None and until <= self.born[persona]):
            return False
        writes = self.writes.get(persona, [])
        if not writes or since <= writes[0]:  # of earlier writes there is no record
            return True
        return any(since <= write and (until is None or write < until) for write in writes)


@dataclass
class Link:
    user: str
    linked: bool = False
    unlinking: bool = False  # its owner has unlinked it, but an erase is still to be finished there
    gists: list[OwnGist] = field(default_factory=list)  # the last is in use; any other is to be deleted
    creating: str = ""  # the description of a gist that may exist though we never heard its id
    etag: str = ""  # of the gist as last merged, if known
    behind: bool = False  # until a read shows that the gist is as it should be
    written: dict[str, int] = field(default_factory=dict)  # by persona, the notes that the gist holds
    wrote_at: float = 0
    retry_at: float = 0
    error: dict[str, str] | None = None
    exposed: bool = False  # a secret or something hidden is in the history of a gist
    copies: list[str] = field(default_factory=list)  # gists that an erase cannot reach
    # By persona, the notes that were kept though a save lacked them. Their tags say so until the next save.
    lacked: dict[str, list[str]] = field(default_factory=dict)

    @classmethod
    def load(cls, user: str, services: Services) -> Self:
        return cls.of(user, services.records.get(LINKS, user))

    @classmethod
    def of(cls, user: str, record: Record) -> Self:
        known = {name: value for name, value in record.items() if name in cls.__dataclass_fields__}
        return cls(**{**known, "user": user, "gists": [OwnGist(**each) for each in record.get("gists", ())]})

    def save(self, services: Services) -> None:
        services.records.update(LINKS, self.user, asdict(self))

    def may_call(self, services: Services) -> bool:
        """Say whether it is linked, and GitHub has not asked us to wait."""
        return self.linked and self.retry_at <= services.now().timestamp()

    @property
    def url(self) -> str:
        return self.gists[-1].url if self.gists else ""

    @property
    def error_code(self) -> str | None:
        return self.error["code"] if self.error else None

    @property
    def places(self) -> list[str]:
        """Every gist that we may have made and not yet deleted, as its owner can find it."""
        unconfirmed = [f'Any gist described as "{self.creating}"'] if self.creating else []
        return [*(gist.url for gist in self.gists), *unconfirmed]

    def predates_erase(self, persona: str, index: Index) -> bool:
        """Say whether the history of any gist of ours may hold something that has been erased."""
        erase = index.last.erase
        return bool(self.creating) or any(erase > gist.born.get(persona, erase) for gist in self.gists)

    def is_up_to_date(self, persona: str, index: Index) -> bool:
        return self.written.get(persona, 0) == index.last.notes and not self.predates_erase(persona, index)


def gist_json(link: Link, up_to_date: bool = True) -> dict[str, Any]:
    """Return the link as a client sees it. An unlinked one has an error while erased text is left in it."""
    error = link.error["message"] if link.error else None
    if not link.linked or link.unlinking:
        unlinked = {"state": "unlinked", "url": None, "error": error}
        return unlinked | {"code": link.error_code} if error else unlinked
    return {
        "state": "synced" if up_to_date and not (link.behind or link.error) else "pending",
        "url": link.url or None,
        "error": error,
        "code": link.error_code,
        "exposed": link.exposed,
        "lacked": sum(map(len, link.lacked.values())),
    }
