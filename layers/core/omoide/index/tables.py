"""Running SQL on an index's database."""

import json
from collections.abc import Iterable
from typing import Any

import apsw

IN = "in (select value from json_each(?))"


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
