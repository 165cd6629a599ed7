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
        if holders := json.loads(db.execute(sql, (every([term]), _ROWS_PER_TERM)).get):
            add_worth(totals, holders, weight * rarity(len(holders), rows))
    return totals


def add_worth(scores: dict[int, float], holders: Collection[int], worth: float) -> None:
    """Add a term's worth to the score of each row that holds it. Most have none yet, and go in at once."""
    raised = {row: scores[row] + worth for row in scores.keys() & holders}
    scores.update(dict.fromkeys(holders, worth))
    scores.update(raised)


def best_first(scores: Mapping[int, float], limit: int | None = None) -> list[int]:
    """Return the rows by their scores. Of equals, the newer comes first."""
    rows: Iterable[int] = scores
    if limit and len(scores) > limit:
        least = sorted(scores.values())[-limit]
        rows = [row for row, score in scores.items() if score >= least]
    return sorted(sorted(rows, reverse=True), key=scores.__getitem__, reverse=True)[:limit]
