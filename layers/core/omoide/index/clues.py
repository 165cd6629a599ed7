"""Looking up thousands of clues at once."""

from collections.abc import Collection, Iterable

import apsw

from omoide.index import postings
from omoide.index.heads import Head, Heads, seq_of_passage
from omoide.index.segment_kinds import LAST_PASSAGE
from omoide.index.segments import Segments
from omoide.index.tables import IN, json_list
from omoide.language.terms import Clue

_CLUES_AT_ONCE = 500  # the later ones are looked for only in the answers that hold none so far


class Clues(Heads):
    """Looks clues up in the messages, hidden and replaced ones too."""

    def __init__(self, db: apsw.Connection, segments: Segments) -> None:
        super().__init__(db)
        self._segments = segments

    def rare(self, clues: Iterable[Clue], besides: Iterable[str], most: int) -> list[Clue]:
        """Return the clues that at most so many of the person's messages hold, besides these."""
        queries = {clue: postings.every(clue) for clue in clues}
        # Passages are far quicker to count than messages, and are never fewer.
        in_many = self._with_more(queries.values(), most, "select 1 from {words}")
        left_out = json_list(head.seq for head in self.heads(besides if in_many else ()))
        holder = seq_of_passage("{place}", "words.rowid")
        holders = f"select distinct {holder} as holder from {{words}} where holder not {IN}"
        common = self._with_more(in_many, most, holders, left_out)
        return [clue for clue, query in queries.items() if query not in common]

    def _with_more(self, queries: Iterable[str], most: int, found: str, *values: str) -> set[str]:
        """Return the queries for which the SQL `found` has more rows than that, in all places together."""
        counts, over = dict.fromkeys(queries, 0), set[str]()
        for place in self._segments.searched:
            rows = found.format(place=place, words=f"{place}.person_words(query.value) as words")
            sql = f"select (select count(*) from ({rows} limit ?)) from json_each(?) as query"
            here = self._column(sql, *values, most + 1, json_list(counts))
            totals = {query: counts[query] + count for query, count in zip(counts, here, strict=True)}
            counts = {query: total for query, total in totals.items() if total <= most}
            over |= totals.keys() - counts.keys()
        return over

    def answers_holding(self, clues: Collection[Clue], among: Collection[Head]) -> set[str]:
        """Return the ids of those of these messages that are answers, and hold any of the clues."""
        queries, seqs = list(map(postings.every, clues)), json_list(head.seq for head in among)
        found: set[str] = set()
        for place in self._segments.searched:
            left = self._passages_of_answers(place, seqs)
            sql = f"""select distinct words.rowid from json_each(?)
                      cross join {place}.other_words(value) as words where +words.rowid {IN}"""
            for start in range(0, len(queries), _CLUES_AT_ONCE):
                if not left:
                    break
                holding = self._column(
                    sql, json_list(queries[start : start + _CLUES_AT_ONCE]), json_list(left)
                )
                found.update(left[number] for number in holding)
                left = {number: id for number, id in left.items() if id not in found}
        return found

    def _passages_of_answers(self, place: str, seqs: str) -> dict[int, str]:
        """Return, by the number of each of its passages, the id of each answer there with one of the seqs."""
        sql = f"select id, passage, {LAST_PASSAGE} from {place}.heads where seq {IN} and role != 'user'"
        return {number: id for id, first, last in self._rows(sql, seqs) for number in range(first, last + 1)}
