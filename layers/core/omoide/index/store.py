"""The index of one memory: its tables, how an entry changes them, and the plain questions about them."""

import json
import threading
from collections.abc import Sequence
from typing import Any, Self

import apsw

from omoide.index import search
from omoide.index.rows import IN, MESSAGE_COLUMNS, json_list, message_from, message_row
from omoide.journal.entries import FIRST_STAGE, Entry, Fact, Message, dumps

# A snapshot of another version is ignored. Raise it whenever the same journal would give other rows.
VERSION = 4
_SCHEMA = """
create table state(name text primary key, value) without rowid;
create table messages(
    seq integer primary key, id text unique, entry int, time real, role text, origin text,
    reply_to text, stage text, hidden int, content text, rest text);
create index messages_by_time on messages(time);
create index messages_to_fold on messages(stage, time) where stage not in ('done', 'held');
create index replies on messages(reply_to) where reply_to != '';
create table facts(
    seq integer primary key, id text unique, time real, standing int, ended int, hidden int,
    text text, record text, restored int);  -- the last entry that restored it
create index standing_facts on facts(time) where standing and not ended and not hidden;
-- The entries between which a fact was current and visible: the base for merging an edited Gist.
create table listed(id text, since int, until int, primary key(id, since)) without rowid;
-- Which entries hold a fact or a vector, or (under the id 'summary') a summary.
create table held(id text, entry int, time real, primary key(id, entry)) without rowid;
-- What is still to be blanked in the journal, and the entry that asked for it.
create table dirty(entry int, id text, asked int, primary key(entry, id)) without rowid;
-- So that a retry, a second import or an old Gist revision cannot bring them back.
create table erased(id text primary key) without rowid;
"""
UNFOLDED = "stage not in ('done', 'held') and not hidden"
SUMMARY = "summary"


class Index:
    """It lives in memory, so a process that has not yet heard of an erase holds no file with the text."""

    def __init__(self, snapshot: bytes | None = None) -> None:
        self.lock = threading.RLock()
        self.db = apsw.Connection(":memory:")
        if snapshot:
            self.db.deserialize("main", snapshot)
        else:
            self.db.execute(_SCHEMA + search.SCHEMA + f"pragma user_version = {VERSION}")
        self.db.execute("pragma secure_delete = on; pragma temp_store = memory").fetchall()
        self.size = len(snapshot or b"")
        self._saved = self._work()

    @classmethod
    def restore(cls, snapshot: bytes | None) -> Self:
        try:
            index = cls(snapshot)
            return index if index.value("pragma user_version") == VERSION else cls()
        except apsw.Error:
            return cls()

    def snapshot(self) -> bytes:
        """Return the index with no remnant of deleted rows."""
        search.optimize(self.db)
        self.db.execute("vacuum")
        self._saved = self._work()
        return self.db.serialize("main")

    @property
    def unsaved(self) -> int:
        """The entries and messages that a cold start would replay on top of the snapshot."""
        return self._work() - self._saved

    def _work(self) -> int:
        return self.number + int(self.value("select max(seq) from messages") or 0)

    def rows(self, sql: str, *values: Any) -> list[Any]:
        return self.db.execute(sql, values).fetchall()

    def column(self, sql: str, *values: Any) -> list[Any]:
        return [row[0] for row in self.rows(sql, *values)]

    def value(self, sql: str, *values: Any) -> Any:
        return next(iter(self.column(sql, *values)), None)

    def messages(self, clause: str, *values: Any) -> list[Message]:
        return [*map(message_from, self.rows(f"select {MESSAGE_COLUMNS} from messages {clause}", *values))]

    def message(self, id: str) -> Message | None:
        return next(iter(self.messages("where id = ?", id)), None)

    def facts(self, clause: str, *values: Any) -> list[Fact]:
        return [Fact.load(json.loads(r)) for r in self.column(f"select record from facts {clause}", *values)]

    def current_facts(self) -> list[Fact]:
        return self.facts("where not ended and not hidden order by time, seq")

    def is_withdrawn(self, id: str) -> bool:
        sql = """select 1 from messages where id = ?1 and hidden union all
                 select 1 from facts where id = ?1 and hidden union all select 1 from erased where id = ?1"""
        return bool(self.value(sql, id))

    def knows(self, id: str) -> bool:
        """Say whether the id has been stored, even if it is now hidden or erased."""
        sql = """select 1 from messages where id = ?1 union all
                 select 1 from facts where id = ?1 union all select 1 from erased where id = ?1"""
        return bool(self.value(sql, id))

    def unfolded(self, condition: str = "true") -> int:
        return int(self.value(f"select count(*) from messages where {UNFOLDED} and {condition}"))

    @property
    def is_scrubbed(self) -> bool:
        return self.last("scrub") >= self.last("erase") and not self.value("select 1 from dirty limit 1")

    @property
    def summary(self) -> str:
        return str(self._state(SUMMARY) or "")

    @property
    def number(self) -> int:
        """The last entry applied."""
        return self.last("entry")

    def last(self, what: str) -> int:
        """Return the last entry to change the "notes" or be a "withdrawal", "erase" or "wipe"; or the
        last that a "scrub" or a "compaction" covered."""
        return int(self._state(what) or 0)

    def _state(self, name: str) -> Any:
        return self.value("select value from state where name = ?", name)

    def _set(self, name: str, value: Any) -> None:
        self.db.execute("replace into state values (?, ?)", (name, value))

    def apply(self, entries: Sequence[Entry]) -> None:
        with self.db:
            for entry in entries:
                self._apply(entry)
        self.size = self.value("pragma page_count") * self.value("pragma page_size")

    def _apply(self, entry: Entry) -> None:
        change, number = entry.change, entry.number
        erases = change.wipe or change.erase is not None
        erased = self._everything() if change.wipe else change.erase or ()
        self._add(entry)
        if change.stages:
            stages = [(stage, id) for id, stage in change.stages.items()]
            self.db.executemany("update messages set stage = ? where id = ?", stages)
        if change.enroll:
            self.rows("update messages set stage = 'backlog' where stage = 'held'")
        self._set_hidden(change.hide, True)
        if change.restore:
            self._set_hidden(change.restore, False)
            self.rows(f"update facts set restored = ? where id {IN}", number, json_list(change.restore))
        if erases:
            self._erase(erased, entry)
        self._set_summary(entry, erases)
        if change.scrubbed:
            self.rows("delete from dirty where entry <= ? and asked <= ?", change.blanked, change.scrubbed)
            self._set("scrub", change.scrubbed)
        if change.compacted:
            self._set("compaction", change.compacted)
        relisted = self._relist(
            number, [*(f.id for f in change.facts), *change.hide, *change.restore, *erased]
        )
        kinds = {
            "entry": True,
            # A replay finds erased facts blanked, so for it to agree, every erase must count.
            "notes": relisted or change.summary is not None or erases,
            "withdrawal": change.hide or erases,
            "erase": erases,
            "wipe": change.wipe,
        }
        for kind in filter(kinds.get, kinds):
            self._set(kind, number)

    def _everything(self) -> tuple[str, ...]:
        return tuple(self.column("select id from messages union all select id from facts"))

    def _add(self, entry: Entry) -> None:
        change = entry.change
        for message in change.messages:
            self.rows(
                f"""insert into messages(entry, time, stage, hidden, {MESSAGE_COLUMNS})
                    values (?, ?, ?, 0, ?, ?, ?, ?, ?, ?)""",
                *(entry.number, message.at.timestamp(), FIRST_STAGE[message.origin], *message_row(message)),
            )
        for fact in change.facts:
            search.remove(self.db, [fact.id])
            self.rows(
                """insert into facts values (null, ?, ?, ?, ?, 0, ?, ?, 0) on conflict(id) do update set
                   time = excluded.time, standing = excluded.standing, ended = excluded.ended,
                   record = excluded.record""",
                *(fact.id, fact.at.timestamp(), fact.standing, bool(fact.ended), fact.text, dumps(fact)),
            )
        if change.vectors:
            search.add_vectors(self.db, change.embedding_model, change.vectors)
        for id in (*(fact.id for fact in change.facts), *change.vectors):
            self.rows("replace into held values (?, ?, null)", id, entry.number)
        if added := [item.id for item in change.messages] + [item.id for item in change.facts]:
            search.add(self.db, added)

    def _set_hidden(self, ids: Sequence[str], hidden: bool) -> None:
        if ids:
            search.remove(self.db, ids)
            for table in ("messages", "facts"):
                self.rows(f"update {table} set hidden = ? where id {IN}", hidden, json_list(ids))
            search.add(self.db, ids)

    def _erase(self, ids: Sequence[str], entry: Entry) -> None:
        search.remove(self.db, ids, vectors=True)
        listed = json_list(ids)
        for table in ("messages", "held"):
            self.rows(
                f"replace into dirty select entry, id, ? from {table} where id {IN}", entry.number, listed
            )
        for table in ("messages", "held", "facts"):
            self.rows(f"delete from {table} where id {IN}", listed)
        if entry.change.wipe:  # a fresh start, into which a backup can be imported
            self.rows("delete from erased")
        else:
            self.rows("replace into erased select value from json_each(?)", listed)

    def _set_summary(self, entry: Entry, erases: bool) -> None:
        change = entry.change
        if change.summary is not None or change.wipe:
            self._set(SUMMARY, change.summary)
            self.rows("insert into held values (?, ?, ?)", SUMMARY, entry.number, entry.at.timestamp())
        # Any superseded summary may tell of what is erased, in words that no search would find.
        if erases or change.prune:
            current = self.value("select max(entry) from held where id = ?", SUMMARY)
            old = (SUMMARY, change.prune or current)
            sql = "replace into dirty select entry, id, ? from held where id = ? and entry < ?"
            self.rows(sql, entry.number, *old)
            self.rows("delete from held where id = ? and entry < ?", *old)

    def _relist(self, number: int, ids: Sequence[str]) -> bool:
        if not ids:
            return False
        before = self.db.total_changes()
        shown = "select id from facts where not ended and not hidden and id"
        self.rows(
            f"""update listed set until = ? where until is null and id {IN}
                and not exists ({shown} = listed.id)""",
            *(number, json_list(ids)),
        )
        self.rows(
            f"""insert into listed select id, ?, null from ({shown} {IN}) as fact
                where not exists (select 1 from listed where id = fact.id and until is null)""",
            *(number, json_list(ids)),
        )
        return self.db.total_changes() > before
