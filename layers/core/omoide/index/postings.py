"""Asking an FTS5 table which rows hold which terms."""

import json
import math
from collections.abc import Collection, Iterable, Mapping

import apsw

# The table keeps no text and no positions: only which rows hold each term.
TABLE = "fts5(terms, content = '', contentless_delete = 1, detail = none, tokenize = ascii)"
_ROWS_PER_TERM = 1000


def every(terms: Iterable[str], any_of: Collection[str] = ()) -> str:
    """Return the FTS5 query for all of these terms, and one at least of `any_of`.

    A term never holds a quote, so nothing that was typed is syntax.
    """
    parts = [f'"{term}"' for term in terms]
    if any_of:
        parts.append("(" + " OR ".join(f'"{term}"' for term in any_of) + ")")
    return " AND ".join(parts)


def rarity(holders: float, rows: int) -> float:
    """Return what a term is worth, given how many of the rows hold it."""
    return float(math.log(2 + rows / holders) ** 1.2)


def scores(db: apsw.Connection, table: str, weights: Mapping[str, float], rows: int) -> dict[int, float]:
    """Score the rows of a small table by the weight and the rarity of the terms that they hold."""
    sql = f"""select json_group_array(rowid) from
              (select rowid from {table} where {table} match ? order by rowid desc limit ?)"""
    totals: dict[int, float] = {}
    for term, weight in weights.items():
        holders = json.loads(db.execute(sql, (every([term]), _ROWS_PER_TERM)).get)
        worth = weight * rarity(len(holders), rows) if holders else 0
        for row in holders:
            totals[row] = totals.get(row, 0) + worth
    return totals
