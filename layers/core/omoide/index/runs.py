"""Sets of messages, kept as runs of seqs, so that an import of any size takes one row."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from omoide.index.tables import Tables

SCHEMA = "create table runs(label text, first int, last int, primary key(label, first)) without rowid;"
# The messages in runs, each with its run's `label`.
IN_RUNS = "runs cross join messages on seq between first and last"


class Runs(Tables):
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
