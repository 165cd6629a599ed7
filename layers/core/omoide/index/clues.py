"""Looking up thousands of clues at once."""

from collections.abc import Collection, Iterable

import apsw

from omoide.index import postings
from omoide.index.heads import Head, Heads, seq_of_passage
from omoide.index.segments import Segments
from omoide.index.tables import IN, json_list
from omoide.language.terms import Clue


class Clues(Heads):
    """Looks clues up in the messages, hidden and replaced ones too."""

    def __init__(self, db: apsw.Connection, segments: Segments) -> None:
        super().__init__(db)
        self._segments = segments

    def rare(self, clues: Iterable[Clue], besides: Iterable[str], most: int) -> list[Clue]:
        """Return the clues that at most so many of the person's messages hold, besides these."""
        uses, left_out = dict.fromkeys(clues, 0), json_list(head.seq for head in self.heads(besides))
        for place in self._segments.searched:
            holders = f"""select distinct {seq_of_passage(place, "words.rowid")} as holder
                          from {place}.person_words(clue.value) as words where holder not {IN} limit ?"""
            sql = f"select (select count(*) from ({holders})) from json_each(?) as clue"
            counts = self._column(sql, left_out, most + 1, _queries(uses))
            totals = {clue: uses[clue] + count for clue, count in zip(uses, counts, strict=True)}
            uses = {clue: total for clue, total in totals.items() if total <= most}
        return list(uses)

    def answers_holding(self, clues: Collection[Clue], among: Collection[Head]) -> set[str]:
        """Return the ids of those of these messages that are answers, and hold any of the clues."""
        ids = {head.seq: head.id for head in among}
        return {
            ids[seq]
            for place in (self._segments.searched if ids else ())
            for seq in self._column(
                f"""select {seq_of_passage(place, "number")} from (
                        select distinct words.rowid as number
                        from json_each(?) cross join {place}.other_words(value) as words)""",
                _queries(clues),
            )
            if seq in ids
        }


def _queries(clues: Iterable[Clue]) -> str:
    return json_list(map(postings.every, clues))
