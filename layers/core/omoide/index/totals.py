"""Counts that would otherwise take a visit to every segment."""

from typing import Literal

from omoide.index.tables import Tables

SCHEMA = "create table totals(name text primary key, value int) without rowid;"
Total = Literal["messages", "last_seq", "last_passage", "person_words", "other_words"]


class Totals(Tables):
    def get(self, name: Total) -> int:
        return int(self._value("select value from totals where name = ?", name) or 0)

    def add(self, name: Total, change: int) -> None:
        sql = "insert into totals values (?1, ?2) on conflict do update set value = value + ?2"
        self._rows(sql, name, change)

    def reset(self, name: Total) -> None:
        self._rows("delete from totals where name = ?", name)
