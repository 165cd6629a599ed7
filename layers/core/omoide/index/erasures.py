"""Which entries hold which items' words, and which of those entries are still to be blanked."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime

from omoide.index.tables import IN, Tables, json_list
from omoide.journal.entries import Entry
from omoide.journal.operations import Scrubbed

SCHEMA = """
-- Entries with a fact, a line or a title; or with a quote or a vector of a message.
create table holders(id text, entry int, primary key(id, entry)) without rowid;
-- Summary lines and titles that are no longer in use, but are still in the journal.
create table dropped(id text primary key, entry int, time real) without rowid;
-- `asked` is the entry that asked for the blanking.
create table to_blank(entry int, id text, asked int, primary key(entry, id)) without rowid;
-- So that a retry, a second import or an old Gist revision cannot bring them back.
create table erased(id text primary key) without rowid;
"""


class Erasures(Tables):
    def erased(self, ids: Iterable[str]) -> set[str]:
        """Return those of the ids that have been erased."""
        return set(self._column(f"select id from erased where id {IN}", json_list(ids)))

    def has_any(self) -> bool:
        """Return whether anything has been erased for good since the memory was last wiped."""
        return bool(self._value("select exists (select 1 from erased)"))

    def to_blank(self, limit: int = -1) -> dict[int, set[str]]:
        """Return the ids that are to be blanked, by entry, the first entries first."""
        found = defaultdict(set)
        entries = "select distinct entry from to_blank order by entry limit ?"
        for entry, id in self._rows(
            f"select entry, id from to_blank where entry in ({entries}) order by 1", limit
        ):
            found[entry].add(id)
        return dict(found)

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
        """Note the entries to blank. `messages` has the entry and id of each message among the ids."""
        listed = json_list(ids)
        self._db.executemany(
            "replace into to_blank values (?, ?, ?)", [(*row, entry.number) for row in messages]
        )
        self._rows(
            f"replace into to_blank select entry, id, ? from holders where id {IN}", entry.number, listed
        )
        self._rows(f"delete from holders where id {IN}", listed)

    def remember(self, ids: Iterable[str]) -> None:
        self._rows("replace into erased select value from json_each(?)", json_list(ids))

    def start_afresh(self) -> None:
        self._rows("delete from erased")

    def finish(self, done: Scrubbed) -> None:
        self._rows("delete from to_blank where entry <= ? and asked <= ?", done.blanked, done.through)
