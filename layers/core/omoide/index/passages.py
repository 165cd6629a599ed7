"""The passages of the messages: which hold a term, and what is known of each without reading it."""

import json
from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import apsw

from omoide.index import postings
from omoide.index.hides import USABLE
from omoide.index.segments import Segments
from omoide.index.tables import IN, Tables, json_list
from omoide.index.totals import Total, Totals
from omoide.journal.messages import Message
from omoide.language.passages import passages_of

SCHEMA = """
-- The terms of the head's passages, from which a segment is filled.
create table passage_terms(number integer primary key, seq int, by_person int, terms text);
create trigger terms_go_with_passage after delete on passages
    begin delete from passage_terms where number = old.number; end;
create table speakers(name text primary key, messages int) without rowid;
"""
_WORDS: dict[bool, Total] = {True: "person_words", False: "other_words"}  # a table, and the total of its rows

Period = tuple[float, float]  # in Unix time: its start, and the moment after its end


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
    marks: int  # see language/passages.py


class Passages(Tables):
    """Passages are numbered 1, 2, 3 in the order stored, so the turns of a talk have adjacent numbers."""

    def __init__(self, db: apsw.Connection, segments: Segments) -> None:
        super().__init__(db)
        self._segments, self._totals = segments, Totals(db)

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
        parts = [_holding(place, by_person, period is not None, oldest_first) for place in places]
        # SQLite runs the parts in turn, and stops at the limit.
        sql = f"select json_group_array(number) from ({' union all '.join(parts)} limit ?2)"
        found = self._value(sql, postings.every(all_of, any_of), limit, *(period or ()))
        numbers: list[int] = json.loads(found)
        return numbers

    def count(self, *, by_person: bool) -> int:
        return self._totals.get(_WORDS[by_person])

    @property
    def last(self) -> int:
        """The highest number."""
        highest = (
            self._value(f"select max(number) from {place}.passages") for place in self._segments.searched
        )
        return int(next(filter(None, highest), 0))

    def traits(self, numbers: Iterable[int]) -> list[Traits]:
        """Return, in no order, the traits of those passages that a model may be shown."""
        return [
            Traits._make(row)
            for place, some in self._by_place(numbers)
            for row in self._rows(
                f"""select number, id, conversation, time, role = 'user', speaker, start, passages.size,
                           heads.size, term_count, marks
                    from (select value as wanted from json_each(?))
                    cross join {place}.passages on number = wanted cross join {place}.heads using (seq)
                    where {USABLE}""",
                json_list(some),
            )
        ]

    def said_in(self, period: Period, limit: int) -> list[int]:
        """Return the first passage of each message of a period, or of an even sample of about `limit`."""
        within = "where time >= ?1 and time < ?2"
        places = self._segments.searched
        count = sum(self._value(f"select count(*) from {place}.heads {within}", *period) for place in places)
        step = count // limit | 1  # odd, so that the sample holds questions and answers alike
        return self._column(f"select passage from messages {within} and seq % ?3 = 0", *period, step)

    def first_of(self, message_ids: Iterable[str]) -> dict[str, int]:
        """Return the number of each message's first passage, by the message's id."""
        return dict(self._rows(f"select id, passage from messages where id {IN}", json_list(message_ids)))

    def speakers(self) -> list[str]:
        """Return the names that imports gave to speakers."""
        return self._column("select name from speakers")

    def seqs_holding(self, terms: Collection[str]) -> list[int]:
        """Return the messages with a passage that holds all of these terms, hidden or not."""
        numbers = [number for side in _WORDS for number in self.holding(terms, by_person=side, limit=-1)]
        return [
            seq
            for place, some in self._by_place(numbers)
            for seq in self._column(f"select seq from {place}.passages where number {IN}", json_list(some))
        ]

    def _by_place(self, numbers: Iterable[int]) -> Iterator[tuple[str, list[int]]]:
        """Yield the head or a segment, with those of the numbers that fall in it."""
        left = sorted(numbers)
        for place in self._segments.searched:
            lowest = self._value(f"select min(number) from {place}.passages") if left else None
            if lowest and (some := left[bisect_left(left, lowest) :]):
                del left[-len(some) :]
                yield place, some

    def add(self, messages: Mapping[int, Message]) -> dict[int, int]:
        """Index new messages, given by seq, and return the number of each one's first passage."""
        number, first, rows, terms = self._totals.get("last_passage"), dict[int, int](), [], []
        for seq, message in messages.items():
            first[seq], by_person = number + 1, message.role == "user"
            for passage in passages_of(message.content, by_person=by_person):
                number += 1
                rows.append((number, seq, passage.start, passage.size, len(passage.terms), passage.marks))
                terms.append((number, seq, by_person, " ".join(passage.terms)))
        self._db.executemany("insert into main.passages values (?, ?, ?, ?, ?, ?)", rows)
        self._db.executemany("insert into passage_terms values (?, ?, ?, ?)", terms)
        for side, table in _WORDS.items():
            words = [(number, text) for number, _, by_person, text in terms if by_person == side]
            self._db.executemany(f"insert into main.{table}(rowid, terms) values (?, ?)", words)
            self._totals.add(table, len(words))
        self._totals.add("last_passage", len(rows))
        self._add_to_speakers(Counter(message.name for message in messages.values() if message.name).items())
        return first

    def discount(self, seqs: Sequence[int]) -> None:
        """Take messages that are about to be erased out of the totals."""
        listed = json_list(seqs)
        for place in self._segments.searched if seqs else ():
            for by_person, count in self._rows(
                f"""select role = 'user', count(*) from {place}.passages cross join {place}.heads using (seq)
                    where seq {IN} group by 1""",
                listed,
            ):
                self._totals.add(_WORDS[by_person], -count)
        spoken = f"select speaker, -count(*) from messages where speaker != '' and seq {IN} group by 1"
        self._add_to_speakers(self._rows(spoken, listed))
        self._rows("delete from speakers where messages = 0")

    def discount_all(self) -> None:
        self._rows("delete from speakers")
        for total in _WORDS.values():
            self._totals.reset(total)

    def _add_to_speakers(self, changes: Iterable[tuple[str, int]]) -> None:
        sql = "insert into speakers values (?1, ?2) on conflict do update set messages = messages + ?2"
        self._db.executemany(sql, changes)


def _holding(place: str, by_person: bool, in_period: bool, oldest_first: bool) -> str:
    """Return the query for one place. Its parameters are the terms, the limit, and the period's two ends."""
    source = f"{place}.{_WORDS[by_person]}(?1) as words"
    if in_period:
        within = "time >= ?3 and time < ?4"
        source = f"""(select 1 from {place}.heads where {within} limit 1) cross join {source}
                     cross join {place}.passages on number = words.rowid cross join {place}.heads using (seq)
                     where {within}"""
    order = "asc" if oldest_first else "desc"
    return f"select * from (select words.rowid as number from {source} order by 1 {order} limit ?2)"
