"""The passages of the messages: which hold a term, and what is known of each without reading it."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from json import loads
from typing import Any, NamedTuple

import apsw

from omoide.index import postings
from omoide.index.headers import Header, Headers, seq_of_passage
from omoide.index.hides import USABLE, Hides
from omoide.index.segments import HEAD, LAST_PASSAGE, PASSAGE, Segments
from omoide.index.tables import IN, Tables, Total, Totals, json_list
from omoide.journal.messages import Message
from omoide.language.passages import Passage, passages_of

SCHEMA = """
-- The terms of the head's passages, from which a segment is filled.
create table passage_terms(seq int, number int, by_person int, terms text, primary key(seq, number));
create trigger terms_go_with_header after delete on headers
    begin delete from passage_terms where seq = old.seq; end;
create table speakers(name text primary key, messages int) without rowid;
-- Each write adds a part to a word table, and a look-up visits every part. FTS5 lets 16 of a size pile up.
insert into person_words(person_words, rank) values ('crisismerge', 3);
insert into other_words(other_words, rank) values ('crisismerge', 3);
"""


_WORDS: dict[bool, Total] = {True: "person_words", False: "other_words"}  # a table, and the total of its rows

_SPANS_KEPT = 200

_LARGEST_PASSAGE = 65_535  # that can be packed
_TermsRow = tuple[int, int, bool, str]
Period = tuple[float, float]  # in Unix time: its start, and the moment after its end
Terms = frozenset[str]  # all that a passage must hold, to have one word
_WORDS_AT_ONCE = 500  # the later ones are looked for only in the answers that hold none so far


class Traits(NamedTuple):
    """What is known of a passage without reading it. Sizes are in bytes of UTF-8."""

    number: int
    message_id: str
    conversation: str
    time: float
    by_person: bool
    speaker: str  # where an import gave a name
    start: int
    size: int
    message_size: int
    term_count: int
    cues: int  # see language/passages.py


class Passages(Tables):
    """The messages' passages.

    They are numbered 1, 2, 3 in the order stored, so the turns of a talk have adjacent numbers.
    """

    def __init__(self, db: apsw.Connection, segments: Segments) -> None:
        super().__init__(db)
        self._segments, self._totals = segments, Totals(db)
        self._spans: dict[tuple[str, Period], tuple[int | None, int | None]] = {}

    def holding(
        self,
        all_of: Collection[str],
        *,
        by_person: bool,
        limit: int,
        any_of: Collection[str] = (),
        period: Period | None = None,
        oldest_first: bool = False,
    ) -> list[int]:
        """Return the numbers of the passages with these terms, the last stored first. Some may be hidden."""
        places = self._segments.searched[::-1] if oldest_first else self._segments.searched
        query, order = postings.every(all_of, any_of), "asc" if oldest_first else "desc"
        if period:
            found: list[int] = []
            for place in places:
                found += self._in_period(place, _WORDS[by_person], query, period, order, limit - len(found))
            return found
        return self._numbers(_matching_sql(tuple(places), _WORDS[by_person], order), query, limit)

    def _in_period(
        self, place: str, table: str, query: str, period: Period, order: str, limit: int
    ) -> list[int]:
        """Return one place's matching passages of a period.

        Only the span of the period's passages is searched. A segment's is worked out once.
        """
        if place == HEAD or (place, period) not in self._spans:
            if len(self._spans) > _SPANS_KEPT:
                self._spans.clear()
            span = (
                f"select min(passage), max({LAST_PASSAGE}) from {place}.headers where time >= ? and time < ?"
            )
            [self._spans[place, period]] = self._rows(span, *period)
        first, last = self._spans[place, period]
        if first is None or limit == 0:
            return []
        return self._column(
            f"""select words.rowid from {place}.{table}(?) as words
                cross join {place}.headers on seq = {seq_of_passage(place, "words.rowid")}
                where words.rowid between ? and ? and time >= ? and time < ? order by 1 {order} limit ?""",
            *(query, first, last, *period, limit),
        )

    def count(self, *, by_person: bool) -> int:
        return self._totals.get(_WORDS[by_person])

    @property
    def last(self) -> int:
        """The highest number."""
        sql = f"select {LAST_PASSAGE} from {{}}.headers order by seq desc limit 1"
        highest = (self._value(sql.format(place)) for place in self._segments.searched)
        return int(next(filter(None, highest), 0))

    def traits(self, numbers: Iterable[int]) -> list[Traits]:
        """Return, in no order, the traits of those passages that a model may be shown."""
        wanted, found = set(numbers), []
        columns = "id, conversation, time, role = 'user', speaker, size, passage, passages"
        for id, talk, time, by_person, speaker, whole, first, passages in self._of(wanted, columns, USABLE):
            start = 0
            for number, (size, terms, cues) in enumerate(PASSAGE.iter_unpack(passages), first):
                if number in wanted and size:
                    found.append(
                        Traits(number, id, talk, time, by_person, speaker, start, size, whole, terms, cues)
                    )
                start += size
        return found

    def said_in(self, period: Period, limit: int) -> list[int]:
        """Return the first passage of each message of a period, or of about `limit` from all of its days."""
        day, within = "cast((time - ?1) / 86400 as int)", "time >= ?1 and time < ?2"
        sql = f"select {day}, count(*), min(seq) from messages where {within} group by 1"
        days = self._rows(sql, *period)
        days = sorted(days[:: len(days) // limit + 1], key=lambda each: each[1])
        numbers: list[int] = []
        for place, (number, count, first) in enumerate(days):  # quiet days leave their share to busy ones
            share = max(1, (limit - len(numbers)) // (len(days) - place))
            step = count // share | 1  # odd, so that the sample holds questions and answers alike
            start = period[0] + 86_400 * number
            sql = f"select passage from messages where {within} and (seq - ?3) % ?4 = 0"
            numbers += self._column(sql, start, min(start + 86_400, period[1]), first, step)
        return numbers

    def first_of(self, message_ids: Iterable[str]) -> dict[str, int]:
        """Return the number of each message's first passage, by the message's id."""
        return dict(self._rows(f"select id, passage from messages where id {IN}", json_list(message_ids)))

    def speakers(self) -> list[str]:
        """Return the names that imports gave to speakers."""
        return self._column("select name from speakers")

    def seqs_holding(self, terms: Collection[str]) -> list[int]:
        """Return the messages with a passage that holds all of these terms, hidden or not."""
        numbers = [number for side in _WORDS for number in self.holding(terms, by_person=side, limit=-1)]
        return [seq for (seq,) in self._of(numbers, "seq")]

    def _of(self, numbers: Iterable[int], columns: str, condition: str = "true") -> Iterator[Any]:
        """Yield these columns of the messages with these passages, asking each place only for its own."""
        left = sorted(numbers)
        for place in self._segments.searched:
            lowest = self._value(f"select min(passage) from {place}.headers") if left else None
            if lowest and (some := left[bisect_left(left, lowest) :]):
                del left[-len(some) :]
                seqs = f"select {seq_of_passage(place, 'value')} from json_each(?)"
                sql = f"select {columns} from {place}.headers where seq in ({seqs}) and {condition}"
                yield from self._rows(sql, json_list(some))

    def add(self, messages: Mapping[int, Message]) -> dict[int, tuple[int, bytes]]:
        """Index new messages, given by seq. Return each one's `passage` and `passages`, for its header."""
        first, for_headers, terms = self._totals.get("last_passage") + 1, {}, list[_TermsRow]()
        for seq, message in messages.items():
            by_person, number = message.role == "user", first + len(terms)
            passages = list(passages_of(message.content, by_person=by_person))
            for_headers[seq] = (number, _packed(passages))
            terms += _rows_of_terms(seq, number, by_person, passages)
        self._db.executemany("insert into passage_terms values (?, ?, ?, ?)", terms)
        for side, table in _WORDS.items():
            words = [(number, text) for _, number, by_person, text in terms if by_person == side]
            self._db.executemany(f"insert into main.{table}(rowid, terms) values (?, ?)", words)
            self._totals.add(table, len(words))
        self._totals.add("last_passage", len(terms))
        self._add_to_speakers(Counter(each.speaker for each in messages.values() if each.speaker).items())
        return for_headers

    def of_revised(self, seq: int, shown: Message) -> tuple[bytes, list[_TermsRow]]:
        """Return a message's `passages` and their terms, now that it is shown with other parts left out."""
        [(first, packed)] = self._rows("select passage, passages from messages where seq = ?", seq)
        by_person = shown.role == "user"
        passages = _exactly(
            len(packed) // PASSAGE.size, list(passages_of(shown.content, by_person=by_person))
        )
        return _packed(passages), _rows_of_terms(seq, first, by_person, passages)

    def discount(self, seqs: Sequence[int]) -> None:
        """Take messages that are about to be erased out of the totals."""
        sql = f"select role = 'user', length(passages), speaker from messages where seq {IN}"
        for by_person, size, speaker in self._rows(sql, json_list(seqs)):
            self._totals.add(_WORDS[by_person], -size // PASSAGE.size)
            self._add_to_speakers([(speaker, -1)] if speaker else [])
        self._rows("delete from speakers where messages = 0")

    def discount_all(self) -> None:
        self._rows("delete from speakers")
        for total in _WORDS.values():
            self._totals.reset(total)

    def _add_to_speakers(self, changes: Iterable[tuple[str, int]]) -> None:
        sql = "insert into speakers values (?1, ?2) on conflict do update set messages = messages + ?2"
        self._db.executemany(sql, changes)


def _packed(passages: Iterable[Passage]) -> bytes:
    return b"".join(PASSAGE.pack(each.size, len(each.terms), each.cues) for each in passages)


def _rows_of_terms(seq: int, first: int, by_person: bool, passages: Iterable[Passage]) -> list[_TermsRow]:
    return [(seq, number, by_person, " ".join(each.terms)) for number, each in enumerate(passages, first)]


def _exactly(count: int, passages: Sequence[Passage]) -> list[Passage]:
    """Return so many passages, since a message keeps its numbers: some empty, or the last ones joined."""
    fitted = [*passages[:count], *[Passage(0, 0, set(), 0)] * (count - len(passages))]
    for extra in passages[count:]:
        last = fitted[-1]
        if last.size + extra.size > _LARGEST_PASSAGE:
            break
        fitted[-1] = last._replace(size=last.size + extra.size, terms=last.terms | extra.terms)
    return fitted


@lru_cache
def _matching_sql(places: tuple[str, ...], table: str, order: str) -> str:
    """Return the SQL that takes an FTS5 query and a limit. SQLite searches in turn, up to the limit."""
    each = f"select rowid as number from {{}}.{table}(?1) order by 1 {order} limit ?2"
    parts = " union all ".join(f"select * from ({each.format(place)})" for place in places)
    return f"select json_group_array(number) from ({parts} limit ?2)"


class Occurrences(Headers):
    """Finds where thousands of words occur at once."""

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
        left_out = json_list(
            header.seq for header in self.headers({*besides, *Hides(self._db).all_left_out()})
        )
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
        ids = {
            header.seq: header.id for header in self._by_seq({seq for seqs in found.values() for seq in seqs})
        }
        return {word: [ids[seq] for seq in seqs] for word, seqs in found.items()}

    def answers_holding(self, words: Collection[Terms], among: Collection[Header]) -> set[str]:
        """Return the ids of those of these messages that are answers, and hold any of the words."""
        queries, seqs = list(map(postings.every, words)), json_list(header.seq for header in among)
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
        sql = f"select id, passage, {LAST_PASSAGE} from {place}.headers where seq {IN} and role != 'user'"
        return {number: id for id, first, last in self._rows(sql, seqs) for number in range(first, last + 1)}
