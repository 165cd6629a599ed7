"""Which rows hold which terms, in a time that hardly grows with the memory."""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations

import apsw

from omoide.recall.ranking import Hits

PER_TERM = 200
PER_COMBINATION = 30
MAX_COMBINED = 5
MAX_WIDENED = 8
Span = tuple[int, int]  # the first row and the last
_ALL: Span = (0, 2**62)


def every(terms: Iterable[str], joint: str = " AND ") -> str:
    """Return an FTS5 query. A term never holds a quote, so nothing that was typed is syntax."""
    return joint.join(f'"{term}"' for term in terms)


def _rows(
    db: apsw.Connection, table: str, query: str, limit: int, span: Span = _ALL, order: str = "desc"
) -> list[int]:
    sql = f"""select json_group_array(rowid) from (select rowid from {table}
              where {table} match ? and rowid between ? and ? order by rowid {order} limit ?)"""
    rows: list[int] = json.loads(db.execute(sql, (query, *span, limit)).get)
    return rows


def look_up(
    db: apsw.Connection,
    table: str,
    weights: Mapping[str, float],
    most: int,
    spans: Sequence[Span] = (),
    *,
    kin: Iterable[str] = (),
) -> list[Hits]:
    """Return the hits of the `most` telling terms, and of the words that start like those in `kin`.

    Of a common term, only the newest rows and the first few are read. Another still counts where it is in
    one of the `spans`, or where the term meets others of the question, however common each is alone.
    """
    end = db.execute(f"select max(id) from {table}_docsize").get

    def rarity(rows: list[int]) -> float:
        density = len(rows) / (end - rows[-1] + 1 if len(rows) == PER_TERM else end)
        return float(math.log(2 + 1 / density) ** 1.2)

    found = [
        Hits(term, weight * rarity(rows), set(rows))
        for term, weight in weights.items()
        if (rows := _rows(db, table, every([term]), PER_TERM))
    ]
    found = sorted(found, key=lambda hits: -hits.weight)[:most]
    common = [hits for hits in found if len(hits.rows) == PER_TERM]
    rare = every([hits.term for hits in found if len(hits.rows) < PER_TERM][:MAX_WIDENED], " OR ")
    exact = {hits.term: hits.rows for hits in found}
    for term in [term for term in kin if term.isascii() and term.isalpha() and term[3:]][:MAX_WIDENED]:
        held = exact.get(term, set())
        if len(held) < PER_TERM and (rows := _rows(db, table, every([term[:4]]) + "*", PER_TERM)):
            found.append(Hits(term + "*", 0.7 * weights[term] * rarity(rows), set(rows) - held))
    for hits in common[:MAX_WIDENED]:
        hits.rows.update(_rows(db, table, every([hits.term]), PER_COMBINATION, order="asc"))
        if rare:
            hits.rows.update(_rows(db, table, f"{every([hits.term])} AND ({rare})", PER_TERM))
        for span in spans:
            hits.rows.update(_rows(db, table, every([hits.term]), PER_COMBINATION, span))
    _add_combinations(db, table, common[:MAX_COMBINED])
    return found


def _add_combinations(db: apsw.Connection, table: str, common: list[Hits]) -> None:
    """Look up pairs of terms, then threes and so on, but only where the smaller groups had more to give."""
    exhausted: list[set[str]] = []
    for size in range(2, len(common) + 1):
        for group in combinations(common, size):
            terms = [hits.term for hits in group]
            if not any(smaller.issubset(terms) for smaller in exhausted):
                rows = _rows(db, table, every(terms), PER_COMBINATION)
                if len(rows) < PER_COMBINATION:
                    exhausted.append(set(terms))
                for hits in group:
                    hits.rows.update(rows)
