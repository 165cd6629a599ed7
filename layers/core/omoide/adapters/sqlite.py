"""The journal, records and leases of a laptop. Several processes can use them at once."""

import json
import threading
from collections.abc import Collection, Container, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from itertools import islice
from pathlib import Path
from typing import Any

import apsw

from omoide.base.errors import DiskFullError, NumberTakenError, StoreUnavailableError
from omoide.base.text import digest
from omoide.journal.entries import Entry, Memory, Step, messages_among
from omoide.journal.messages import Message
from omoide.ports import Record

_SCHEMA = """
pragma journal_mode = wal; pragma secure_delete = on;
create table if not exists entries(
    memory text, number int, user text, persona text, due text, body text, primary key(memory, number));
create index if not exists entries_due on entries(due, memory, number) where due is not null;
create table if not exists records(
    grouping text, name text, body text, primary key(grouping, name)) without rowid;
"""
_PAGE = 50  # entries, which can be 380 KB each


class Database:
    def __init__(self, path: Path) -> None:
        self._path, self._lock = path, threading.RLock()
        _create_private(path)  # SQLite gives its side files the same mode
        with self._translated(), _file_lock(path.with_suffix(".lock"), wait_seconds=30):
            self._db = apsw.Connection(str(path))
            self._db.set_busy_timeout(30_000)
            self._db.execute(_SCHEMA).fetchall()

    def run(self, sql: str, *values: Any) -> list[Any]:
        with self._translated():
            return self._db.execute(sql, values).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._translated():
            self._db.execute("begin immediate")
            try:
                yield
                self._db.execute("commit")
            finally:
                if self._db.in_transaction:
                    self._db.execute("rollback")

    @contextmanager
    def without_waiting_for_the_disk(self) -> Iterator[None]:
        """Let a power cut take what the block writes, though nothing else, until the next write."""
        with self._translated():
            self._db.pragma("synchronous", "normal")
            try:
                yield
            finally:
                self._db.pragma("synchronous", "full")

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except apsw.Error as error:
            kind = DiskFullError if isinstance(error, apsw.FullError) else StoreUnavailableError
            raise kind(f"Cannot use {self._path}: {error}.") from None


class SqliteJournal:
    def __init__(self, db: Database) -> None:
        self._db = db

    def read(self, memory: Memory, after: int) -> Iterator[Entry]:
        sql = f"select body from entries where memory = ? and number > ? order by number limit {_PAGE}"
        while rows := self._db.run(sql, memory.key, after):
            yield from (Entry.loads(body) for (body,) in rows)
            after += len(rows)

    def read_backwards(self, memory: Memory) -> Iterator[Entry]:
        sql = (
            f"select number, body from entries where memory = ? and number < ? order by 1 desc limit {_PAGE}"
        )
        before = 2**62
        while rows := self._db.run(sql, memory.key, before):
            yield from (Entry.loads(body) for _, body in rows)
            before = rows[-1][0]

    def get(self, memory: Memory, number: int) -> Entry:
        [entry] = self.get_all(memory, [number])
        return entry

    def get_all(self, memory: Memory, numbers: Collection[int]) -> Iterator[Entry]:
        return map(Entry.loads, self._bodies(memory, numbers))

    def messages(self, memory: Memory, numbers: Collection[int], ids: Container[str]) -> Iterator[Message]:
        return (message for body in self._bodies(memory, numbers) for message in messages_among(body, ids))

    def _bodies(self, memory: Memory, numbers: Collection[int]) -> Iterator[str]:
        sql = "select body from entries where memory = ? and number in (select value from json_each(?))"
        remaining = iter(numbers)
        while some := list(islice(remaining, _PAGE)):
            yield from (body for (body,) in self._db.run(sql, memory.key, json.dumps(some)))

    def append(self, memory: Memory, entry: Entry) -> None:
        row = (memory.key, entry.number, *self._due_columns(memory, entry.first_step), entry.dumps())
        if not self._db.run("insert or ignore into entries values (?, ?, ?, ?, ?, ?) returning 1", *row):
            raise NumberTakenError

    def blank(self, memory: Memory, entries: Iterable[Entry]) -> None:
        # Short transactions, so that other writers get their turn and the log stays small.
        remaining = iter(entries)
        while some := list(islice(remaining, _PAGE)):
            with self._db.transaction():
                for entry in some:
                    row = (entry.dumps(), memory.key, entry.number)
                    self._db.run("update entries set body = ? where memory = ? and number = ?", *row)
        # Old copies of a row survive in the write-ahead log, and in the gaps of pages that were split.
        # The log goes first, since a vacuum needs room for a copy of the database.
        self._empty_log()
        try:
            self._db.run("vacuum")
        finally:
            self._empty_log()

    def _empty_log(self) -> None:
        [(busy, *_)] = self._db.run("pragma wal_checkpoint(truncate)")
        if busy:
            raise StoreUnavailableError("Another program is reading the database, so the erase must wait.")

    def due(self, step: Step, memory: Memory | None = None) -> Iterator[tuple[Memory, int]]:
        where, values = ("due = ? and memory = ?", (step, memory.key)) if memory else ("due = ?", (step,))
        rows = self._db.run(
            f"select user, persona, number from entries where {where} order by memory, 3", *values
        )
        return ((Memory(user, persona), number) for user, persona, number in rows)

    def set_due(self, memory: Memory, number: int, step: Step | None) -> None:
        sql = "update entries set user = ?, persona = ?, due = ? where memory = ? and number = ?"
        self._db.run(sql, *self._due_columns(memory, step), memory.key, number)

    def _due_columns(self, memory: Memory, step: Step | None) -> tuple[str | None, ...]:
        return (memory.user, memory.persona, step) if step else (None, None, None)


class SqliteRecords:
    def __init__(self, db: Database) -> None:
        self._db = db

    def get(self, group: str, name: str) -> Record:
        rows = self._db.run("select body from records where grouping = ? and name = ?", group, name)
        return dict(json.loads(rows[0][0])) if rows else {}

    def find(self, group: str, prefix: str = "") -> Iterator[tuple[str, Record]]:
        sql = "select name, body from records where grouping = ? and substr(name, 1, ?) = ? order by name"
        return ((name, json.loads(body)) for name, body in self._db.run(sql, group, len(prefix), prefix))

    def update(
        self,
        group: str,
        name: str,
        put: Mapping[str, Any] | None = None,
        *,
        add: Mapping[str, int] | None = None,
        remove: Collection[str] = (),
        require: str = "",
        expect: Mapping[str, Any] | None = None,
    ) -> Record:
        only_counts = not (put or remove)  # as the usage of each answer does
        durability = self._db.without_waiting_for_the_disk() if only_counts else nullcontext()
        with durability, self._db.transaction():
            record = self.get(group, name)
            as_expected = all(record.get(field) == value for field, value in (expect or {}).items())
            if not as_expected or (require and require not in record):
                return {}
            record |= {field: record.get(field, 0) + more for field, more in (add or {}).items()}
            record = {
                field: value for field, value in {**record, **(put or {})}.items() if field not in remove
            }
            self._db.run("replace into records values (?, ?, ?)", group, name, json.dumps(record))
        return record

    def delete(self, group: str, name: str) -> None:
        self._db.run("delete from records where grouping = ? and name = ?", group, name)
        self._db.run("pragma wal_checkpoint(truncate)")  # or the log would keep an erased user's personas


class FileLeases:
    """The system's locks, which neither outlive a killed process nor lapse on a sleeping one."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        folder.mkdir(mode=0o700, exist_ok=True)

    def hold(self, name: str, seconds: float) -> AbstractContextManager[bool]:
        return _file_lock(self._folder / digest(name))


@contextmanager
def _file_lock(path: Path, wait_seconds: int = 0) -> Iterator[bool]:
    _create_private(path)
    with closing(apsw.Connection(str(path))) as lock:
        lock.set_busy_timeout(1000 * wait_seconds)
        try:
            lock.execute("pragma journal_mode = off; begin immediate").fetchall()
        except apsw.BusyError:
            is_ours = False
        else:
            is_ours = True
        yield is_ours


def _create_private(path: Path) -> None:
    # Only ever create: closing any descriptor of an existing file would drop this process's locks on it.
    with suppress(FileExistsError):
        path.touch(mode=0o600, exist_ok=False)
