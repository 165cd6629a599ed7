"""Where a user's Gist stands. Only the holder of the user's lease saves it."""

from dataclasses import asdict, dataclass, field
from typing import Any, Self

from omoide.index.store import Index
from omoide.memory.services import Services
from omoide.ports import Record

LINKS = "links"  # one group, so that the sweep lists them with one query


@dataclass
class OwnGist:
    """A gist that omoide made."""

    id: str
    url: str
    born: dict[str, int]  # by persona, the last entry when its files were first written
    merged: list[str] = field(default_factory=list)  # the latest revisions that have been merged


@dataclass
class Link:
    user: str
    linked: bool = False
    gists: list[OwnGist] = field(default_factory=list)  # the last is in use; any other is to be deleted
    creating: str = ""  # the description of a gist that may exist though we never heard its id
    etag: str = ""  # of the gist as last merged, if known
    behind: bool = False  # until a read shows that the gist is as it should be
    written: dict[str, int] = field(default_factory=dict)  # by persona, the notes that the gist holds
    wrote_at: float = 0
    retry_at: float = 0
    error: dict[str, str] | None = None
    copies: list[str] = field(default_factory=list)  # gists that an erase cannot reach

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
    def places(self) -> list[str]:
        """Every gist that we may have made and not yet deleted, as its owner can find it."""
        stray = [f'Any gist described as "{self.creating}"'] if self.creating else []
        return [*(gist.url for gist in self.gists), *stray]

    def predates_erase(self, persona: str, index: Index) -> bool:
        """Say whether the history of any gist of ours may hold something that has been erased."""
        erase = index.last.erase
        return bool(self.creating) or any(erase > gist.born.get(persona, erase) for gist in self.gists)

    def holds(self, persona: str, index: Index) -> bool:
        return self.written.get(persona, 0) == index.last.notes and not self.predates_erase(persona, index)


def gist_json(link: Link, up_to_date: bool = True) -> dict[str, Any]:
    if not link.linked:
        return {"state": "unlinked", "url": None, "error": None}
    synced = up_to_date and not (link.behind or link.error)
    error = link.error["message"] if link.error else None
    return {"state": "synced" if synced else "pending", "url": link.url or None, "error": error}
