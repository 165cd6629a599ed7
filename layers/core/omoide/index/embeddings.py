"""The embeddings of the messages and the facts, all of one model. sqlite-vec compares them."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from statistics import median
from typing import NamedTuple, cast

import apsw

from omoide.base.errors import IndexBuildingError
from omoide.index import sizes, vectors
from omoide.index.headers import Header, Headers
from omoide.index.hides import USABLE
from omoide.index.segments import HEAD, SEARCH, VECTORS, Segments
from omoide.index.tables import IN, Runs, Totals, json_list
from omoide.index.vectors import BITS, DIMENSIONS, LEVELS, Meaning
from omoide.journal.entries import Entry

SCHEMA = """
-- The centre is fixed when the first vectors are sealed, since their bits depend on it.
create table embedding_model(name text, centre blob);
-- The entries with vectors, each with the span of its messages' seqs.
create table vector_entries(entry int, first int, last int);
"""
_UNEMBEDDED = "unembedded"  # the label of their runs
_NEAREST = 200
_SHORTLIST = 300  # of each segment
_SAMPLE = 48
_EXACT_FACTS = 200  # the newest; the others become bits
_LEAST_SPREAD = 0.06  # of cosines. Less is only rounding, among texts that are all alike.

# The cosine between a row and the question, as seen from the centre. From bits it is an estimate.
_BITS_APART = [f"vec_distance_hamming(vec_bit(code), vec_bit(:level{n}))" for n in range(len(LEVELS))]
_COSINE = f"""coalesce(case length(code)
    when {DIMENSIONS} then 1 - vec_distance_cosine(vec_sub(vec_int8(code), vec_int8(:centre)), vec_int8(:way))
    when {BITS // 8} then 0.39 * ({len(LEVELS)} - 2.0 * ({" + ".join(_BITS_APART)}) / {BITS}) end, 0)"""


class Nearest(NamedTuple):
    """By id, how much nearer to a question each is than most, in standard deviations. Some may be hidden.

    That measure does not depend on a model's own scale.
    """

    messages: Mapping[str, float] = {}
    facts: Mapping[str, float] = {}


class Embeddings(Headers):
    def __init__(self, db: apsw.Connection, segments: Segments) -> None:
        super().__init__(db)
        self._segments, self._runs = segments, Runs(db)
        self._can_compare = False

    def nearest(self, meaning: Meaning | None, *, in_a_hurry: bool = False) -> Nearest:
        """Return the nearest messages and facts. In a hurry, a very large memory is not fetched at once."""
        if meaning and meaning.model == self._model:
            with suppress(IndexBuildingError):  # then words alone must do
                return self._nearest(meaning.code, self._segments.retrying(lambda: self._sealed(in_a_hurry)))
        return Nearest()

    def near_to(self, ids: Sequence[str]) -> Iterator[Nearest]:
        """Yield what is nearest to each of these messages and facts that has been embedded."""
        sealed = self._segments.retrying(lambda: self._sealed(in_a_hurry=False))
        codes = self._column(
            f"select code from fact_vectors join facts using (seq) where id {IN}", json_list(ids)
        )
        for place in (HEAD, *sealed):
            of_messages = (
                f"select code from {place}.vectors where seq in (select seq from messages where id {IN})"
            )
            codes += self._column(of_messages, json_list(ids))
        for code in filter(None, codes):
            is_exact = len(code) == DIMENSIONS
            yield self._nearest(code if is_exact else vectors.code_from(code, self._centre()), sealed)

    def _sealed(self, in_a_hurry: bool) -> list[str]:
        """Attach the segments of vectors, the newest first, and return their names."""
        segments, attached = self._segments, set(self._db.db_names())
        room = max(sizes.MOST_OPENED - sum(each.size for each in segments.listed(SEARCH)), sizes.LEAST_OPENED)
        wanted = []
        for segment in segments.listed(VECTORS):
            room -= 0 if segment.name in attached else segment.size
            if segment.name in attached or room >= 0 or not in_a_hurry:
                wanted.append(segment)
        return list(segments.visit(wanted, keep=True))

    def _nearest(self, code: bytes, sealed: Sequence[str]) -> Nearest:
        if not (centre := self._centre()):
            return Nearest()
        self._load_sqlite_vec()
        question = {f"level{n}": bits for n, bits in enumerate(vectors.bits_at_levels(code, centre))}
        question |= {"way": vectors.way_from(centre, code), "centre": centre}

        def cosines(rows: str) -> dict[int, float]:
            sql = f"select seq, {_COSINE} from (select * from {rows}) where code != x''"
            return cast("dict[int, float]", dict(self._db.execute(sql, question)))

        messages, facts = cosines(f"{HEAD}.vectors"), cosines("fact_vectors")
        ordinary = [*messages.values(), *facts.values()]
        for name in sealed:
            ordinary += cosines(f"{name}.vectors where seq in ({_evenly_spread(name)})").values()
            messages = cosines(f"{name}.vectors order by {_BITS_APART[0]} limit {_SHORTLIST}") | messages
        usual = median(ordinary or [0])
        spread = max(1.48 * median([abs(each - usual) for each in ordinary] or [0]), _LEAST_SPREAD)

        def standing_out(found: Mapping[int, float]) -> dict[int, float]:
            best = sorted(found, key=found.__getitem__, reverse=True)[:_NEAREST]
            return {seq: (found[seq] - usual) / spread for seq in best if found[seq] > usual}

        messages, facts = standing_out(messages), standing_out(facts)
        fact_ids = self._rows(f"select seq, id from facts where seq {IN}", json_list(facts))
        return Nearest(
            {header.id: messages[header.seq] for header in self._by_seq(messages)},
            {id: facts[seq] for seq, id in fact_ids},
        )

    def _load_sqlite_vec(self) -> None:
        if not self._can_compare:
            import sqlite_vec  # here, so that only a memory with embeddings pays for it

            self._db.enable_load_extension(True)
            self._db.load_extension(sqlite_vec.loadable_path())
            self._db.enable_load_extension(False)
            self._can_compare = True

    def _centre(self) -> bytes:
        if fixed := self._value("select centre from embedding_model"):
            return bytes(fixed)
        codes = self._column("select code from main.vectors union all select code from fact_vectors")
        codes = [code for code in codes if code]
        return vectors.centre_of(codes[:: len(codes) // (2 * _SAMPLE) | 1])

    def prepare_to_seal(self) -> None:
        """Fix the centre, and shrink the older facts' vectors, which stay in the head."""
        self._db.create_scalar_function("bits_of", vectors.bits_of)  # type: ignore[arg-type]
        centre = self._centre()
        self._rows("update embedding_model set centre = ?", centre)
        newest = f"select seq from fact_vectors order by seq desc limit {_EXACT_FACTS}"
        older = f"length(code) = {DIMENSIONS} and seq not in ({newest})"
        self._rows(f"update fact_vectors set code = bits_of(code, ?) where {older}", centre)

    def missing(self, model: str, before: str, limit: int) -> list[str]:
        """Return the ids of the usable messages that this model is to embed, the last stored first.

        They start from the one stored before the message `before`, if there is such a message.
        """
        end = next((header.seq for header in self.headers([before])), 2**62)
        found: list[str] = []
        for first, last in self._to_embed(model, end):
            within = f"seq between ? and ? and {USABLE} order by seq desc limit ?"
            found += [header.id for header in self._headers(within, first, last, limit - len(found))]
            if len(found) == limit:
                break
        return found

    def count_missing(self, model: str) -> int:
        sql = f"select count(*) from messages where seq between ? and ? and {USABLE}"
        return sum(self._value(sql, *run) for run in self._to_embed(model, 2**62))

    def _to_embed(self, model: str, end: int) -> Iterator[tuple[int, int]]:
        """Yield the runs of seqs that lack vectors, last first, less the imports not yet agreed to."""
        sql = "select first, min(last, ?1 - 1) from runs where label = ?2 and first < ?1 order by first desc"
        held = self._rows(sql, end, "held")
        for first, last in self._rows(sql, end, _UNEMBEDDED) if model == self._model else [(1, end - 1)]:
            top = last
            for start, stop in held:
                if start <= top and stop >= first:
                    yield stop + 1, top
                    top = start - 1
            yield first, top

    def missing_facts(self, model: str, limit: int) -> list[str]:
        """Return the ids of the usable facts that this model has not embedded, the newest first."""
        lacking = "seq not in (select seq from fact_vectors)" if model == self._model else "true"
        return self._column(
            f"select id from facts where {lacking} and {USABLE} order by seq desc limit ?", limit
        )

    def entries_with(self, headers: Sequence[Header]) -> list[tuple[int, str]]:
        """Return each entry that may have a vector of one of these messages, with that message's id."""
        ids = {header.seq: header.id for header in headers}
        seqs = sorted(ids)
        return [
            (entry, ids[seq])
            for entry, first, last in self._rows("select * from vector_entries")
            for seq in seqs[bisect_left(seqs, first) : bisect_right(seqs, last)]
        ]

    def expect(self, seqs: Iterable[int]) -> None:
        self._runs.add(_UNEMBEDDED, seqs)

    def add(self, model: str, packed: Mapping[str, str], entry: Entry) -> set[str]:
        """Store the vectors of messages and facts, and return the ids that name no message."""
        if model != self._model:
            self._start_afresh(model)
        headers = self.headers(packed)
        seqs = [header.seq for header in headers]
        rows = [(header.seq, vectors.unpack(packed[header.id])) for header in headers]
        self._db.executemany("replace into main.vectors values (?, ?)", rows)
        self._runs.remove([_UNEMBEDDED], seqs)
        if seqs:
            self._rows("insert into vector_entries values (?, ?, ?)", entry.number, min(seqs), max(seqs))
        others = {key.partition(" ")[0]: packed[key] for key in set(packed).difference(h.id for h in headers)}
        of_facts = [(vectors.unpack(vector), id) for id, vector in others.items()]
        self._db.executemany("replace into fact_vectors select seq, ? from facts where id = ?", of_facts)
        return set(others)

    def forget_entries(self) -> None:
        self._rows("delete from vector_entries; update embedding_model set centre = null")

    @property
    def _model(self) -> str:
        return self._value("select name from embedding_model") or ""

    def _start_afresh(self, model: str) -> None:
        """Drop all vectors for a new model's, since two models' cannot be compared."""
        self._rows("delete from fact_vectors; delete from embedding_model")
        self._rows("insert into embedding_model values (?, null)", model)
        self._segments.delete_from_head("true", VECTORS)
        self._segments.drop(VECTORS)
        self._runs.add_run(_UNEMBEDDED, 1, Totals(self._db).get("last_seq"))


def _evenly_spread(segment: str) -> str:
    """Return a query for a fair sample of a segment's seqs."""
    steps = json_list(step / _SAMPLE for step in range(_SAMPLE))
    return f"""select (select min(seq) from {segment}.vectors where seq >= first + (last - first) * value)
               from segments, json_each('{steps}') where name = '{segment}'"""
