"""Finding where thousands of words occur at once."""

from collections.abc import Collection, Iterable
from json import loads

import apsw

from omoide.index import postings
from omoide.index.heads import Head, Heads, seq_of_passage
from omoide.index.hides import Hides
from omoide.index.segment_kinds import LAST_PASSAGE
from omoide.index.segments import Segments
from omoide.index.tables import IN, json_list

Terms = frozenset[str]  # all that a passage must hold, to have one word
_WORDS_AT_ONCE = 500  # the later ones are looked for only in the answers that hold none so far


class Occurrences(Heads):
    def __init__(self, db: apsw.Connection, segments: Segments) -> None:
        super().__init__(db)
        self._segments = segments

    def of_rare(
        self, words: Collection[Terms], most: int, *, by_person: bool, besides: Iterable[str]
    ) -> dict[Terms, list[str]]:
        """Return each word that at most so many of one side's messages hold, with the ids of those.

        Hidden and replaced messages do not count, nor those `besides`.
        """
        if not words:
            return {}
        left_out = json_list(head.seq for head in self.heads({*besides, *Hides(self._db).all_left_out()}))
        found: dict[Terms, list[int]] = {word: [] for word in words}
        for place in self._segments.searched:
            holders = f"""select distinct {seq_of_passage(place, "words.rowid")} as holder
                          from {place}.{"person" if by_person else "other"}_words(query.value) as words
                          where holder not {IN} limit ?"""
            sql = f"select (select json_group_array(holder) from ({holders})) from json_each(?) as query"
            here = self._column(sql, left_out, most + 1, json_list(map(postings.every, found)))
            for seqs, more in zip(found.values(), here, strict=True):
                seqs += loads(more)
            found = {word: seqs for word, seqs in found.items() if len(seqs) <= most}
        ids = {head.seq: head.id for head in self._by_seq({seq for seqs in found.values() for seq in seqs})}
        return {word: [ids[seq] for seq in seqs] for word, seqs in found.items()}

    def answers_holding(self, words: Collection[Terms], among: Collection[Head]) -> set[str]:
        """Return the ids of those of these messages that are answers, and hold any of the words."""
        queries, seqs = list(map(postings.every, words)), json_list(head.seq for head in among)
        found: set[str] = set()
        for place in self._segments.searched:
            left = self._passages_of_answers(place, seqs)
            sql = f"""select distinct words.rowid from json_each(?)
                      cross join {place}.other_words(value) as words where +words.rowid {IN}"""
            for start in range(0, len(queries), _WORDS_AT_ONCE):
                if not left:
                    break
                holding = self._column(
                    sql, json_list(queries[start : start + _WORDS_AT_ONCE]), json_list(left)
                )
                found.update(left[number] for number in holding)
                left = {number: id for number, id in left.items() if id not in found}
        return found

    def _passages_of_answers(self, place: str, seqs: str) -> dict[int, str]:
        """Return, by the number of each of its passages, the id of each answer there with one of the seqs."""
        sql = f"select id, passage, {LAST_PASSAGE} from {place}.heads where seq {IN} and role != 'user'"
        return {number: id for id, first, last in self._rows(sql, seqs) for number in range(first, last + 1)}
