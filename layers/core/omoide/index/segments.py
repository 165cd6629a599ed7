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
-- A segment is `stale` while its stored form may hold one of the `erased_seqs`, or lack a revision.
create table segments(name text unique, kind text, first int, last int, size int, stale int);
create table erased_seqs(seq integer primary key);
-- What segments are to hold of a message of which a part has been hidden, restored or erased.
create table revised(seq integer primary key, passages blob, pieces text);
create table revised_terms(seq int, number integer primary key, by_person int, terms text);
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


class Revision(NamedTuple):
    """How a message is indexed, now that other parts of it are left out."""

    seq: int
    passages: bytes
    terms: Sequence[tuple[int, int, bool, str]]  # rows of `passage_terms`
    pieces: str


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
        self._rows(f"delete from revised where {_ERASED}; delete from revised_terms where {_ERASED}")
        self.delete_from_head(_ERASED, SEARCH, VECTORS)
        self._outdate(seqs)

    def revise(self, revisions: Sequence[Revision]) -> None:
        """Index messages anew, under the numbers that they have, and drop their vectors."""
        seqs = [each.seq for each in revisions]
        rows = [(each.seq, each.passages, each.pieces) for each in revisions]
        self._db.executemany("replace into revised values (?, ?, ?)", rows)
        terms = [row for each in revisions for row in each.terms]
        self._db.executemany("replace into revised_terms values (?, ?, ?, ?)", terms)
        self._rows(
            "replace into passage_terms select * from revised_terms where seq in (select seq from heads)"
        )
        self._run(SEARCH.revise, HEAD)
        self._rows(f"delete from main.vectors where seq {IN}", json_list(seqs))
        self._outdate(seqs)

    def _outdate(self, seqs: Sequence[int]) -> None:
        """Mark the segments that hold these messages as stale, and bring the attached ones up to date."""
        holds_one = "exists (select 1 from json_each(?) where value between first and last)"
        self._rows(f"update segments set stale = true where {holds_one}", json_list(seqs))
        attached = self._attached()
        for segment in self.stale():
            if segment.name in attached:
                self._bring_up_to_date(segment)

    def _bring_up_to_date(self, segment: Segment) -> None:
        kind = KINDS[segment.kind]
        self._run(kind.delete + kind.revise, segment.name, _ERASED)

    def erase_all(self) -> None:
        self._rows("delete from revised; delete from revised_terms")
        self.delete_from_head("true", SEARCH, VECTORS)
        self.drop(*KINDS.values())

    def drop(self, *kinds: Kind) -> None:
        """Take all segments of these kinds off the list."""
        self._rows(f"delete from segments where kind {IN}", json_list(kind.name for kind in kinds))
        self._gather_messages()

    def attach(self, segments: Sequence[Segment]) -> None:
        """Attach those that are not, with what has been erased or revised since they were stored."""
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
            with self._db:
                self._run(KINDS[segment.kind].indexes, segment.name)
                if segment.stale:
                    self._bring_up_to_date(segment)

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

    def drop_applied_changes(self) -> None:
        """Empty the tables of what stale segments lack, unless one still is."""
        if not self.stale():
            self._rows("delete from erased_seqs; delete from revised; delete from revised_terms")

    def _run(self, sql: str, segment: str, which: str = "") -> None:
        self._rows(sql.format(segment=segment, which=which))
