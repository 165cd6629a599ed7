"""The sealed parts of an index. Each is a small SQLite database, stored compressed under a name of its own.

A stored segment never changes. One that gains or loses rows is stored again, under a new name.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeVar

import apsw

from omoide.base.errors import StoreUnavailableError
from omoide.index import images
from omoide.index.segment_kinds import KINDS, SEARCH, VECTORS, Kind
from omoide.index.tables import IN, Tables, json_list

SCHEMA = """
-- A segment is `stale` while its stored form may hold one of the `erased_seqs`.
create table segments(name text unique, kind text, first int, last int, size int, stale int);
create table erased_seqs(seq integer primary key);
"""
HEAD = "main"  # which has the same tables as a search segment, and so is searched like one
Fetch = Callable[[Sequence[str]], Iterator[bytes | None]]
_ERASED = "seq in erased_seqs"
_Found = TypeVar("_Found")


class SegmentLostError(StoreUnavailableError):
    """A segment has been replaced since the head was read, or is damaged."""

    def __init__(self) -> None:
        super().__init__("This memory's index has just changed. Try again.")


class Segment(NamedTuple):
    name: str
    kind: str
    first: int  # the lowest seq in it
    last: int
    size: int  # uncompressed
    stale: bool


class Segments(Tables):
    """The list of segments, and attaching them.

    Search segments are always attached to the head's connection; the others, only while they are used.
    """

    def __init__(self, db: apsw.Connection, fetch: Fetch, reopen: Callable[[], None]) -> None:
        super().__init__(db)
        self._fetch, self._reopen = fetch, reopen
        self.searched: list[str] = []  # where messages are, the newest first
        self.unsent: dict[str, bytes] = {}  # packed, but not yet known to be stored

    def listed(self, kind: Kind | None = None) -> list[Segment]:
        """Return the segments that the head names, the newest first."""
        sql = "select * from segments where kind = coalesce(?, kind) order by last desc"
        return list(map(Segment._make, self._rows(sql, kind.name if kind else None)))

    def sent(self) -> list[str]:
        """Return the names of the segments that should be in the store."""
        return [segment.name for segment in self.listed() if segment.name not in self.unsent]

    def stale(self) -> list[Segment]:
        return [segment for segment in self.listed() if segment.stale]

    def follow_list(self) -> None:
        """Let go of segments that are no longer listed, and attach the search segments, all at once."""
        listed = self.listed()
        names = {segment.name for segment in listed}
        self._detach(*self._attached() - names)
        self.unsent = {name: packed for name, packed in self.unsent.items() if name in names}
        # The smallest goes last, since loading one takes several times its size for a moment.
        self.attach([segment for segment in listed[::-1] if segment.kind == SEARCH.name])
        self._gather_messages()

    def close(self) -> None:
        self._rows("drop view if exists temp.messages")
        self._detach(*self._attached())
        self.searched, self.unsent = [], {}

    def visit(self, segments: Sequence[Segment], *, keep: bool = False) -> Iterator[str]:
        """Yield each segment's name while it is attached. Unless they are kept, one is attached at a time."""
        if keep:
            self.attach(segments)
        for segment in segments:
            self.attach([segment])
            yield segment.name
            if not keep:
                self._detach(segment.name)

    def retrying(self, search: Callable[[], _Found]) -> _Found:
        """Return what a visit to segments finds, from the latest head if they have been replaced."""
        try:
            return search()
        except SegmentLostError:
            self._reopen()
            return search()

    def delete_from_head(self, which: str, *kinds: Kind) -> None:
        for kind in kinds:
            self._run(kind.delete, HEAD, which)

    def erase(self, seqs: Sequence[int]) -> None:
        """Remove these messages from what is attached, and note which stored segments still hold them."""
        self._rows("replace into erased_seqs select value from json_each(?)", json_list(seqs))
        holds_one = "exists (select 1 from json_each(?) where value between first and last)"
        self._rows(f"update segments set stale = true where {holds_one}", json_list(seqs))
        self.delete_from_head(_ERASED, SEARCH, VECTORS)
        attached = self._attached()
        for segment in self.stale():
            if segment.name in attached:
                self._run(KINDS[segment.kind].delete, segment.name, _ERASED)

    def erase_all(self) -> None:
        self.delete_from_head("true", SEARCH, VECTORS)
        self.drop(*KINDS.values())

    def drop(self, *kinds: Kind) -> None:
        """Take all segments of these kinds off the list."""
        self._rows(f"delete from segments where kind {IN}", json_list(kind.name for kind in kinds))
        self._gather_messages()

    def attach(self, segments: Sequence[Segment]) -> None:
        """Attach those that are not, less what has been erased since they were stored."""
        attached, unsent = self._attached(), dict(self.unsent)
        wanted = [segment for segment in segments if segment.name not in attached]
        stored = [segment.name for segment in wanted if segment.name not in unsent]
        fetched = self._fetch(stored) if stored else iter([])
        for segment in wanted:
            image = images.uncompressed(unsent.get(segment.name) or next(fetched), segment.size)
            if image is None:
                raise SegmentLostError
            source = images.opened(image)
            del image
            self._rows(f"attach ':memory:' as {segment.name}")
            images.move(source, self._db, segment.name)
            kind = KINDS[segment.kind]
            with self._db:
                self._run(kind.indexes + (kind.delete if segment.stale else ""), segment.name, _ERASED)

    def _detach(self, *names: str) -> None:
        for name in names:
            self._rows(f"detach {name}")

    def _attached(self) -> set[str]:
        return set(self._db.db_names()) - {HEAD, "temp"}

    def _gather_messages(self) -> None:
        """Make the view `messages`, of the heads in every place. SQLite queries each by its own indexes."""
        searched = [HEAD, *(segment.name for segment in self.listed(SEARCH))]
        if searched != self.searched:
            heads = " union all ".join(f"select * from {name}.heads" for name in searched)
            self._rows(f"drop view if exists temp.messages; create temp view messages as {heads}")
            self.searched = searched

    def forget_erased_seqs(self) -> None:
        """Empty `erased_seqs`, unless a segment is still stale."""
        self._rows("delete from erased_seqs where not exists (select 1 from segments where stale)")

    def _run(self, sql: str, segment: str, which: str = "") -> None:
        self._rows(sql.format(segment=segment, which=which))
