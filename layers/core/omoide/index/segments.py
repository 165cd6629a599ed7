"""The sealed parts of an index. Each is a small SQLite database, stored compressed under a name of its own.

A stored segment never changes. One that gains or loses rows is stored again, under a new name. In the SQL
of each kind, `{segment}` is a segment's name, and `{which}` a condition on `seq`, a message's place in the
order stored.
"""

import struct
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from typing import NamedTuple, TypeVar

import apsw

from omoide.base.errors import StoreUnavailableError
from omoide.index import postings
from omoide.index.tables import IN, Tables, json_list

SCHEMA = """
-- A segment is `stale` while its stored form may hold one of the `erased_seqs`, or lack a revision.
create table segments(name text unique, kind text, first int, last int, size int, stale int);
create table erased_seqs(seq integer primary key);
-- What segments are to hold of a message of which a part has been hidden, restored or erased.
create table revised(seq integer primary key, passages blob, pieces text);
create table revised_terms(seq int, number integer primary key, by_person int, terms text);
"""
PASSAGE = struct.Struct("<HHB")
LAST_PASSAGE = f"passage + length(passages) / {PASSAGE.size} - 1"
_NUMBERS = f"""
    with recursive numbers(number, last, role) as (
        select passage, {LAST_PASSAGE}, role from {{segment}}.headers where {{which}} union all
        select number + 1, last, role from numbers where number < last)
    select number from numbers"""
HEAD = "main"  # which has the same tables as a search segment, and so is searched like one
Fetch = Callable[[Sequence[str]], Iterator[bytes | None]]
_ERASED = "seq in erased_seqs"
_Found = TypeVar("_Found")


class Kind(NamedTuple):
    name: str
    schema: str
    copy_from_head: str
    delete: str
    revise: str  # puts in what the head's tables of revisions hold
    seqs: str  # a query for those that it holds
    word_tables: tuple[str, ...] = ()
    indexes: str = ""  # made on loading: stored, they would add a fifth to the download


SEARCH = Kind(
    "search",
    # `passage` is the number of a message's first, and `passages` packs each one's size, terms and marks.
    # The person's words are kept apart, so that long replies neither bury them nor make them look common.
    schema=f"""
        create table {{segment}}.headers(
            seq integer primary key, id text, entry int, time real, role text, origin text,
            conversation text, reply_to text, key text, batch text, speaker text, size int,
            passage int, passages blob);
        create virtual table {{segment}}.person_words using {postings.TABLE};
        create virtual table {{segment}}.other_words using {postings.TABLE};""",
    copy_from_head="""
        insert into {segment}.headers select * from main.headers where {which};
        insert into {segment}.person_words(rowid, terms)
            select number, terms from passage_terms where by_person and {which} order by seq, number;
        insert into {segment}.other_words(rowid, terms)
            select number, terms from passage_terms where not by_person and {which} order by seq, number;""",
    delete=f"""
        delete from {{segment}}.person_words where rowid in ({_NUMBERS} where role = 'user');
        delete from {{segment}}.other_words where rowid in ({_NUMBERS} where role != 'user');
        delete from {{segment}}.headers where {{which}};""",
    revise="""
        update {segment}.headers set passages = revised.passages from revised where revised.seq = headers.seq;
        replace into {segment}.person_words(rowid, terms) select number, terms from revised_terms
            where by_person and seq in (select seq from {segment}.headers) order by number;
        replace into {segment}.other_words(rowid, terms) select number, terms from revised_terms
            where not by_person and seq in (select seq from {segment}.headers) order by number;""",
    seqs="select seq from {segment}.headers",
    word_tables=("person_words", "other_words"),
    indexes="""
        create unique index {segment}.by_id on headers(id);
        create index {segment}.by_passage on headers(passage);
        create index {segment}.by_time on headers(time);
        create index {segment}.by_conversation on headers(conversation, time);
        create index {segment}.by_key on headers(key) where role = 'user' and origin = 'chat';""",
)

# Only a hide or an erase needs these. See wording.py.
WORDING = Kind(
    "wording",
    schema=f"""
        create virtual table {{segment}}.pieces using {postings.TABLE};
        create virtual table {{segment}}.shown using {postings.TABLE};""",
    copy_from_head="""
        insert into {segment}.pieces(rowid, terms)
            select seq, pieces_of(content, coalesce(rest ->> 'name', '')) from texts where {which};
        insert into {segment}.shown(rowid, terms)
            select seq, ids_as_terms(rest ->> 'shown') from texts
            where {which} and rest ->> 'shown' is not null;""",
    delete="""
        delete from {segment}.pieces where rowid in (select seq from erased_seqs where {which});
        delete from {segment}.shown where rowid in (select seq from erased_seqs where {which});""",
    revise="""
        replace into {segment}.pieces(rowid, terms) select seq, pieces from revised
            where exists (select 1 from {segment}.pieces where rowid = seq);""",
    seqs="select rowid as seq from {segment}.pieces",
    word_tables=("pieces", "shown"),
)

VECTORS = Kind(
    "vectors",
    schema="create table {segment}.vectors(seq integer primary key, code blob);",
    copy_from_head="""
        replace into {segment}.vectors select seq, bits_of(code, centre) from main.vectors, embedding_model
        where code != x'' and {which};""",
    delete="delete from {segment}.vectors where {which};",
    revise="delete from {segment}.vectors where seq in (select seq from revised);",
    seqs="select seq from {segment}.vectors",
)

KINDS = {kind.name: kind for kind in (SEARCH, WORDING, VECTORS)}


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
            "replace into passage_terms select * from revised_terms where seq in (select seq from headers)"
        )
        self._run(SEARCH.revise, HEAD)
        self._rows(f"delete from main.vectors where seq {IN}", json_list(seqs))
        self._outdate(seqs)

    def _outdate(self, seqs: Sequence[int]) -> None:
        """Make the segments that hold these messages stale, and bring the attached ones up to date."""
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
            dump = uncompressed(unsent.get(segment.name) or next(fetched), segment.size)
            if dump is None:
                raise SegmentLostError
            source = loaded(dump)
            del dump
            self._rows(f"attach ':memory:' as {segment.name}")
            move(source, self._db, segment.name)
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
        """Make the view `messages`, of the headers in every place. SQLite queries each by its own indexes."""
        searched = [HEAD, *(segment.name for segment in self.listed(SEARCH))]
        if searched != self.searched:
            headers = " union all ".join(f"select * from {name}.headers" for name in searched)
            self._rows(f"drop view if exists temp.messages; create temp view messages as {headers}")
            self.searched = searched

    def drop_applied_changes(self) -> None:
        """Empty the tables of what stale segments lack, unless one still is."""
        if not self.stale():
            self._rows("delete from erased_seqs; delete from revised; delete from revised_terms")

    def _run(self, sql: str, segment: str, which: str = "") -> None:
        self._rows(sql.format(segment=segment, which=which))


def dump_of(db: apsw.Connection, name: str, word_tables: Iterable[str]) -> bytes:
    """Return one of the connection's databases with no remnant of a deleted row."""
    # With contentless_delete, even a lone part of an FTS5 table is rewritten once a row has been deleted.
    for table in word_tables:
        db.execute(f"insert into {name}.{table}({table}) values ('optimize')")
    db.execute(f"vacuum {name}")
    return db.serialize(name)


def loaded(dump: bytes) -> apsw.Connection:
    """Return a connection to a copy of the dump, so that the dump itself can be freed."""
    db = apsw.Connection(":memory:")
    db.deserialize("main", dump)
    return db


def move(source: apsw.Connection, db: apsw.Connection, name: str) -> None:
    """Fill one of a connection's databases from a loaded dump, and close that.

    It is copied page by page. Left as one block, it would double in size whenever it had to grow.
    """
    with closing(source), db.backup(name, source, "main") as copying:
        copying.step()


def compressed(dump: bytes) -> bytes:
    return zlib.compress(dump)


def uncompressed(stored: bytes | None, size: int = zlib.DEF_BUF_SIZE) -> bytes | None:
    """Return None for what is missing or fails its checksum. The size, if known, saves a copy."""
    try:
        return zlib.decompress(stored or b"", bufsize=size)
    except zlib.error:
        return None
