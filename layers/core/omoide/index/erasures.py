"""Which entries hold which items' words, and which of those entries are still to be blanked."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from datetime import datetime

from omoide.index.tables import IN, Tables, json_list
from omoide.journal.entries import Entry
from omoide.journal.operations import Scrubbed

SCHEMA = """
-- Entries with a fact, a line or a title; or with a quote or a second copy of a message.
create table holders(id text, entry int, primary key(id, entry)) without rowid;
-- Summary lines and titles that are no longer in use, but are still in the journal.
create table dropped(id text primary key, entry int, time real) without rowid;
-- `asked` is the entry that asked for the blanking.
create table to_blank(entry int, id text, asked int, primary key(entry, id)) without rowid;
-- After a wipe, every entry from `first` to the one that asked is to be blanked of everything.
create table to_empty(first int, asked int);
-- So that a retry, a second import or an old Gist revision cannot bring them back.
create table erased(id text primary key) without rowid;
"""


class _Everything(Collection[str]):
    """Holds every id, and lists none."""

    def __contains__(self, id: object) -> bool:
        return True

    def __iter__(self) -> Iterator[str]:
        return iter(())

    def __len__(self) -> int:
        return 0


class Erasures(Tables):
    def erased(self, ids: Iterable[str]) -> set[str]:
        """Return those of the ids that have been erased."""
        return set(self._column(f"select id from erased where id {IN}", json_list(ids)))

    def has_any(self) -> bool:
        """Return whether anything has been erased for good since the memory was last wiped."""
        return bool(self._value("select exists (select 1 from erased)"))

    def to_blank(self, limit: int) -> dict[int, Collection[str]]:
        """Return the ids that are to be blanked, by entry, the first entries first."""
        listed = defaultdict(set)
        entries = "select distinct entry from to_blank order by entry limit ?"
        for entry, id in self._rows(f"select entry, id from to_blank where entry in ({entries})", limit):
            listed[entry].add(id)
        found: dict[int, Collection[str]] = dict(listed)
        for first, asked in self._rows("select * from to_empty"):
            found |= dict.fromkeys(range(first, asked)[:limit], _Everything())
        return {entry: found[entry] for entry in sorted(found)[:limit]}

    def last_drop_before(self, time: datetime) -> int:
        """Return the last entry before that time to drop a line or a title that is still in the journal."""
        return int(self._value("select max(entry) from dropped where time < ?", time.timestamp()) or 0)

    def hold(self, ids: Iterable[str], entry: Entry) -> None:
        self._rows("replace into holders select value, ? from json_each(?)", entry.number, json_list(ids))

    def drop(self, ids: Iterable[str], entry: Entry) -> None:
        sql = "replace into dropped select value, ?, ? from json_each(?)"
        self._rows(sql, entry.number, entry.at.timestamp(), json_list(ids))

    def keep(self, ids: Iterable[str]) -> None:
        """Note that these are in use, even if they had been dropped."""
        self._rows(f"delete from dropped where id {IN}", json_list(ids))

    def prune(self, through: int, entry: Entry) -> None:
        self.blank(self._column("select id from dropped where entry <= ?", through), [], entry)
        self._rows("delete from dropped where entry <= ?", through)

    def blank(self, ids: Iterable[str], messages: Iterable[tuple[int, str]], entry: Entry) -> None:
        """Note the entries to blank. `messages` has an entry and an id for each message or vector."""
        listed = json_list(ids)
        self._db.executemany(
            "replace into to_blank values (?, ?, ?)", [(*row, entry.number) for row in messages]
        )
        self._rows(
            f"replace into to_blank select entry, id, ? from holders where id {IN}", entry.number, listed
        )
        self._rows(f"delete from holders where id {IN}", listed)

    def blank_within(self, item: str, ids: Iterable[str], entry: Entry) -> None:
        """Note the entries to blank of something within an item that stays: a version, a quote, a part."""
        sql = "replace into to_blank select entry, value, ? from holders, json_each(?) where holders.id = ?"
        self._rows(sql, entry.number, json_list(ids), item)

    def remember(self, ids: Iterable[str]) -> None:
        self._rows("replace into erased select value from json_each(?)", json_list(ids))

    def wipe(self, entry: Entry) -> None:
        """Note that all earlier entries are to be blanked. Ids are let go, so a backup can be imported."""
        self._rows("delete from erased; delete from holders; delete from to_blank; delete from to_empty")
        self._rows("insert into to_empty values (1, ?)", entry.number)

    def finish(self, done: Scrubbed) -> None:
        self._rows("delete from to_blank where entry <= ? and asked <= ?", done.blanked, done.through)
        self._rows(
            "update to_empty set first = max(first, ? + 1) where asked <= ?", done.blanked, done.through
        )
