"""Finding the sealed messages that may hold a text, and the answers that were shown an item.

Search terms would not do for an erase: they leave out stop words, and stop at Markdown and at the end of
a passage. So each message is also indexed by the pieces of the very text that `whole_words.match` reads.
"""

import json
import re
from collections.abc import Collection, Iterator

import apsw

from omoide.index import postings
from omoide.index.segments import WORDING, Segments
from omoide.index.tables import Tables, json_list
from omoide.language.whole_words import comparable, readings

# A run of these is one piece. Where a whole-word match begins or ends with one, so does a run.
_LETTER = "0-9a-zα-ωа-џ"
_WORD = f"[{_LETTER}]+"
_PAIR = f"(?=([^{_LETTER} ]{{1,2}}))"  # all else is taken in overlapping pairs, and a run's last alone
# FTS5 splits at ASCII signs, and at nothing beyond ASCII.
_SIGNS = {code: 0xF000 + code for code in range(128) if code != ord(" ")}


def pieces_of(*texts: str) -> str:
    parts = {part for text in texts if text for reading in readings(text) for part in reading.split(" ")}
    plain = {part for part in parts if part.isascii() and part.isalnum()}  # most need no more cutting
    rest = " ".join(parts - plain)
    pairs = " ".join(set(re.findall(_PAIR, rest))).translate(_SIGNS)
    return " ".join([*plain, *re.findall(_WORD, rest), pairs])


def ids_as_terms(ids: str) -> str:
    """Return a JSON list of ids as a term for each."""
    return " ".join(map(_as_term, json.loads(ids)))


def _as_term(id: str) -> str:
    return id if id.isalnum() else id.encode().hex()


class Wording(Tables):
    """Looks in the wording segments, one at a time. Its methods return seqs."""

    def __init__(self, db: apsw.Connection, segments: Segments) -> None:
        super().__init__(db)
        self._segments = segments
        db.create_scalar_function("pieces_of", lambda *texts: pieces_of(*map(str, texts)))
        db.create_scalar_function("ids_as_terms", lambda *ids: ids_as_terms(str(*ids)))

    def may_hold(self, text: str) -> tuple[list[int], list[int]]:
        """Return the messages that may hold the text as whole words, and others that may hold it at all."""
        wanted = comparable(text)
        words = list(dict.fromkeys(re.findall(_WORD, wanted)))
        pairs = [_pair_query(pair) for pair in dict.fromkeys(re.findall(_PAIR, wanted))]
        # Only a word at an end of the text can go on beyond it.
        ends = [word for word in words if wanted.startswith(word) or wanted.endswith(word)]
        inner = [postings.every([word]) for word in words if word not in ends] + pairs
        # And only its first word can start within another. Finding those takes a look at every word.
        first = words[0] if words and words[0] in ends else ""
        besides_first = inner + [postings.every([word]) + "*" for word in ends if word != first]
        whole, partial = set[int](), set[int]()
        for segment in self._each():
            whole |= self._matching(segment, [*inner, *(postings.every([word]) for word in ends)])
            if not besides_first:
                partial |= self._within_words(segment, first) - whole
            elif others := self._matching(segment, besides_first) - whole:
                partial |= others & self._within_words(segment, first) if first else others
        return sorted(whole), sorted(partial)

    def showing(self, ids: Collection[str]) -> list[int]:
        terms = [f'"{_as_term(id)}"' for id in ids]
        return [seq for segment in self._each() for seq in self._with_any(f"{segment}.shown", terms)]

    def _each(self) -> Iterator[str]:
        return self._segments.visit(self._segments.listed(WORDING))

    def _matching(self, segment: str, all_of: list[str]) -> set[int]:
        return set(self._column(f"select rowid from {segment}.pieces(?)", " AND ".join(all_of)))

    def _within_words(self, segment: str, part: str) -> set[int]:
        self._rows("drop table if exists temp.vocabulary")
        self._rows(f"create virtual table temp.vocabulary using fts5vocab({segment}, pieces, row)")
        words = self._column("select term from temp.vocabulary where instr(term, ?)", part)
        return set(self._with_any(f"{segment}.pieces", [postings.every([word]) for word in words]))

    def _with_any(self, table: str, queries: list[str]) -> list[int]:
        sql = f"select distinct found.rowid from json_each(?) cross join {table}(value) as found"
        return self._column(sql, json_list(queries))


def _pair_query(pair: str) -> str:
    """Return the FTS5 query for a pair. One character alone may be the first of a pair in the message."""
    return f'"{pair.translate(_SIGNS)}"' + ("*" if len(pair) == 1 else "")
