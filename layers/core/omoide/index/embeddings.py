"""The messages' embeddings, all of one model."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import accumulate

import apsw

from omoide.base.errors import IndexBuildingError
from omoide.index import sizes, vectors
from omoide.index.heads import Head, Heads
from omoide.index.hides import USABLE
from omoide.index.runs import Runs
from omoide.index.segment_kinds import VECTORS
from omoide.index.segments import HEAD, Segments
from omoide.index.totals import Totals
from omoide.index.vectors import Meaning
from omoide.journal.entries import Entry

SCHEMA = """
create table embedding_model(name text);
-- The entries with vectors, each with the span of its messages' seqs.
create table vector_entries(entry int, first int, last int);
"""
_UNEMBEDDED = "unembedded"  # the label of their runs
_SAMPLE = 64


class Embeddings(Heads):
    def __init__(self, db: apsw.Connection, segments: Segments) -> None:
        super().__init__(db)
        self._segments, self._runs = segments, Runs(db)

    def nearest(self, meaning: Meaning) -> dict[str, float]:
        """Return the closeness of the nearest messages, from 1 down to 0, by id. Some may be hidden."""
        closeness: dict[int, float] = {}
        if meaning.model == self._model:
            with suppress(IndexBuildingError):  # then words alone must do
                closeness = self._nearest(meaning.code, self._segments.retrying(self._places))
        return {head.id: closeness[head.seq] for head in self._by_seq(closeness)}

    def _places(self) -> list[str]:
        """Return the head and as many of the newest segments as may be in memory at once."""
        listed = self._segments.listed(VECTORS)
        totals = accumulate(segment.size for segment in listed)
        newest = [each for each, total in zip(listed, totals, strict=True) if total <= sizes.VECTORS_SEARCHED]
        return [HEAD, *self._segments.visit(newest, keep=True)]

    def _nearest(self, code: bytes, places: Sequence[str]) -> dict[int, float]:
        def rows(order: str = "") -> Iterator[tuple[int, bytes]]:
            parts = [f"select seq, code from {place}.vectors where length(code) = ?1" for place in places]
            return self._db.execute(f"select * from ({' union all '.join(parts)}) {order}", (len(code),))

        # Multiplying by a prime scatters the seqs, so the first of them are a fair sample.
        sample = [each for _, each in rows(f"order by seq * 2654435761 % 4294967296 limit {_SAMPLE}")]
        return vectors.nearest(code, sample, rows()) if sample else {}

    def missing(self, model: str, before: str, limit: int) -> list[str]:
        """Return the ids of the usable messages that this model has not embedded, the last stored first.

        They start from the one stored before the message `before`, if there is such a message.
        """
        end = next((head.seq for head in self.heads([before])), 2**62)
        sql = "select first, min(last, ?1 - 1) from runs where label = ?2 and first < ?1 order by first desc"
        runs = self._rows(sql, end, _UNEMBEDDED) if model == self._model else [(1, end - 1)]
        found: list[str] = []
        for first, last in runs:
            within = f"seq between ? and ? and {USABLE} order by seq desc limit ?"
            found += [head.id for head in self._heads(within, first, last, limit - len(found))]
            if len(found) == limit:
                break
        return found

    def entries_with(self, heads: Sequence[Head]) -> list[tuple[int, str]]:
        """Return each entry that may have a vector of one of these messages, with that message's id."""
        ids = {head.seq: head.id for head in heads}
        seqs = sorted(ids)
        return [
            (entry, ids[seq])
            for entry, first, last in self._rows("select * from vector_entries")
            for seq in seqs[bisect_left(seqs, first) : bisect_right(seqs, last)]
        ]

    def expect(self, seqs: Iterable[int]) -> None:
        self._runs.add(_UNEMBEDDED, seqs)

    def add(self, model: str, packed: Mapping[str, str], entry: Entry) -> set[str]:
        """Store vectors by message id, and return the ids that name no message."""
        if model != self._model:
            self._start_afresh(model)
        heads = self.heads(packed)
        seqs = [head.seq for head in heads]
        rows = [(head.seq, vectors.unpack(packed[head.id])) for head in heads]
        self._db.executemany("replace into main.vectors values (?, ?)", rows)
        self._runs.remove([_UNEMBEDDED], seqs)
        if seqs:
            self._rows("insert into vector_entries values (?, ?, ?)", entry.number, min(seqs), max(seqs))
        return set(packed).difference(head.id for head in heads)

    def forget_entries(self) -> None:
        self._rows("delete from vector_entries")

    @property
    def _model(self) -> str:
        return self._value("select name from embedding_model") or ""

    def _start_afresh(self, model: str) -> None:
        """Drop all vectors for a new model's, since two models' cannot be compared."""
        self._rows("delete from embedding_model; insert into embedding_model values (?)", model)
        self._segments.delete_from_head("true", VECTORS)
        self._segments.drop(VECTORS)
        self._runs.add_run(_UNEMBEDDED, 1, Totals(self._db).get("last_seq"))
