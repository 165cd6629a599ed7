"""Running SQL on an index's database, and two small tables that its other parts share."""

import json
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any, Literal

import apsw

SCHEMA = """
create table totals(name text primary key, value int) without rowid;
create table runs(label text, first int, last int, primary key(label, first)) without rowid;
"""


IN = "in (select value from json_each(?))"
Total = Literal["messages", "last_seq", "last_passage", "person_words", "other_words"]
# The messages in runs, each with its run's `label`.
IN_RUNS = "runs cross join messages on seq between first and last"


def json_list(values: Iterable[Any]) -> str:
    """Return the parameter for `IN`."""
    return json.dumps(list(values))


class Tables:
    """The base of each part of the index: some tables, and the methods that read and change them."""

    def __init__(self, db: apsw.Connection) -> None:
        self._db = db

    def _rows(self, sql: str, *values: Any) -> list[Any]:
        return self._db.execute(sql, values).fetchall()

    def _column(self, sql: str, *values: Any) -> list[Any]:
        return [row[0] for row in self._rows(sql, *values)]

    def _value(self, sql: str, *values: Any) -> Any:
        rows = self._rows(sql, *values)
        return rows[0][0] if rows else None

    def _numbers(self, sql: str, *values: Any) -> list[int]:
        """Return what the SQL selects as one JSON array, which is quicker than a row for each number."""
        numbers: list[int] = json.loads(self._value(sql, *values))
        return numbers


class Totals(Tables):
    """Counts that would otherwise take a visit to every segment."""

    def get(self, name: Total) -> int:
        return int(self._value("select value from totals where name = ?", name) or 0)

    def add(self, name: Total, change: int) -> None:
        sql = "insert into totals values (?1, ?2) on conflict do update set value = value + ?2"
        self._rows(sql, name, change)

    def reset(self, name: Total) -> None:
        self._rows("delete from totals where name = ?", name)


class Runs(Tables):
    """Sets of messages, kept as runs of seqs, so that an import of any size takes one row."""

    def has(self, label: str, seq: int) -> bool:
        sql = "select last >= ?2 from runs where label = ?1 and first <= ?2 order by first desc limit 1"
        return bool(self._value(sql, label, seq))

    def add(self, label: str, seqs: Iterable[int]) -> None:
        for first, last in _runs(seqs):
            self.add_run(label, first, last)

    def add_run(self, label: str, first: int, last: int) -> None:
        touching = self._take(label, first - 1, last + 1)
        ends = [first, last, *(end for run in touching for end in run)]
        self._put(label, min(ends), max(ends))

    def remove(self, labels: Iterable[str], seqs: Iterable[int]) -> None:
        runs = list(_runs(seqs))
        for label in labels:
            for first, last in runs:
                for start, end in self._take(label, first, last):
                    self._put(label, start, first - 1)
                    self._put(label, last + 1, end)

    def relabel(self, old: str, new: str) -> None:
        for first, last in self._rows("delete from runs where label = ? returning first, last", old):
            self.add_run(new, first, last)

    def clear(self) -> None:
        self._rows("delete from runs")

    def _take(self, label: str, first: int, last: int) -> list[tuple[int, int]]:
        """Remove and return the runs that overlap this one."""
        earliest = "coalesce((select max(first) from runs where label = ?1 and first <= ?2), ?2)"
        overlap = f"label = ?1 and first between {earliest} and ?3 and last >= ?2"
        return self._rows(f"delete from runs where {overlap} returning first, last", label, first, last)

    def _put(self, label: str, first: int, last: int) -> None:
        if first <= last:
            self._rows("insert into runs values (?, ?, ?)", label, first, last)


def _runs(seqs: Iterable[int]) -> Iterator[tuple[int, int]]:
    """Yield the first and the last of each run of consecutive numbers."""
    for _, run in groupby(enumerate(sorted(set(seqs))), key=lambda pair: pair[1] - pair[0]):
        numbers = [seq for _, seq in run]
        yield numbers[0], numbers[-1]
