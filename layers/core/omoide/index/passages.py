"""The passages of the messages: which hold a term, and what is known of each without reading it."""

import json
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from omoide.index import postings
from omoide.index.hides import USABLE
from omoide.index.tables import IN, Tables, json_list
from omoide.journal.messages import Message
from omoide.language.passages import passages_of

# The person's words are kept apart, so that long replies neither bury them nor make them look common.
_WORDS = {True: "person_words", False: "other_words"}
SCHEMA = f"""
create table passages(
    number integer primary key, seq int, start int, size int, term_count int, marks int);
create index passages_by_message on passages(seq);
create table speakers(seq integer primary key, name text);
create index speakers_by_name on speakers(name);
create table passage_counts(by_person int primary key, count int);
insert into passage_counts values (true, 0), (false, 0);
create virtual table person_words using {postings.TABLE};
create virtual table other_words using {postings.TABLE};
"""
_OF_MESSAGES = f"seq in (select seq from messages where id {IN})"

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
        table, values = _WORDS[by_person], list[object]([postings.every(all_of, any_of)])
        source = f"{table} where {table} match ?"
        if period:
            source = f"""{table} cross join passages on number = {table}.rowid cross join messages using (seq)
                         where {table} match ? and time >= ? and time < ?"""
            values += period
        sql = f"""select json_group_array(number) from (select {table}.rowid as number from {source}
                  order by {table}.rowid {"asc" if oldest_first else "desc"} limit ?)"""
        numbers: list[int] = json.loads(self._value(sql, *values, limit))
        return numbers

    def count(self, *, by_person: bool) -> int:
        return int(self._value("select count from passage_counts where by_person = ?", by_person))

    @property
    def last(self) -> int:
        """The highest number."""
        return int(self._value("select max(number) from passages") or 0)

    def traits(self, numbers: Iterable[int]) -> list[Traits]:
        """Return, in no order, the traits of those passages that a model may be shown."""
        rows = self._rows(
            f"""select number, id, conversation, time, role = 'user', coalesce(name, ''), start, size,
                       octet_length(content), term_count, marks
                from (select value as wanted from json_each(?)) cross join passages on number = wanted
                cross join messages using (seq) left join speakers using (seq) where {USABLE}""",
            json_list(numbers),
        )
        return list(map(Traits._make, rows))

    def said_in(self, period: Period, limit: int) -> list[int]:
        """Return the first passage of each message of a period, or of an even sample of about `limit`."""
        # The step is odd, so that the sample holds questions and answers alike.
        return self._column(
            """select (select min(number) from passages where seq = messages.seq) from messages
               where time >= ?1 and time < ?2
               and seq % (select count(*) / ?3 | 1 from messages where time >= ?1 and time < ?2) = 0""",
            *(*period, limit),
        )

    def first_of(self, message_ids: Iterable[str]) -> dict[str, int]:
        """Return the number of each message's first passage, by the message's id."""
        sql = f"select id, min(number) from messages join passages using (seq) where id {IN} group by id"
        return dict(self._rows(sql, json_list(message_ids)))

    def speakers(self) -> list[str]:
        """Return the names that imports gave to speakers."""
        return self._column(
            """with recursive names(name) as (
                   select min(name) from speakers union all
                   select (select min(name) from speakers where name > names.name) from names
                   where name is not null)
               select name from names where name is not null"""
        )

    def messages_holding(self, terms: Collection[str], *, by_person: bool, limit: int) -> list[str]:
        """Return the ids of the messages with a passage that holds all of these terms, hidden or not."""
        table = _WORDS[by_person]
        sql = f"""select distinct id from {table} cross join passages on number = {table}.rowid
                  cross join messages using (seq) where {table} match ? limit ?"""
        return self._column(sql, postings.every(terms), limit)

    def add(self, messages: Sequence[Message]) -> None:
        """Index messages that have just been stored."""
        seqs = dict(
            self._rows(f"select id, seq from messages where id {IN}", json_list(m.id for m in messages))
        )
        number, rows = self.last, []
        words: dict[bool, list[tuple[int, str]]] = {True: [], False: []}
        for message in sorted(messages, key=lambda message: message.at):
            by_person = message.role == "user"
            for passage in passages_of(message.content, by_person=by_person):
                number += 1
                rows.append(
                    (number, seqs[message.id], passage.start, passage.size, len(passage.terms), passage.marks)
                )
                words[by_person].append((number, " ".join(passage.terms)))
        self._db.executemany("insert into passages values (?, ?, ?, ?, ?, ?)", rows)
        self._db.executemany(
            "insert into speakers values (?, ?)", [(seqs[m.id], m.name) for m in messages if m.name]
        )
        for by_person, table in _WORDS.items():
            self._db.executemany(f"insert into {table}(rowid, terms) values (?, ?)", words[by_person])
            self._add_to_count(by_person, len(words[by_person]))

    def erase(self, ids: Sequence[str]) -> None:
        """Remove the passages of the messages among these ids, which must still be stored."""
        listed = json_list(ids)
        for by_person, table in _WORDS.items():
            sql = (
                f"select number from passages join messages using (seq) where id {IN} and (role = 'user') = ?"
            )
            numbers = self._column(sql, listed, by_person)
            self._rows(f"delete from {table} where rowid {IN}", json_list(numbers))
            self._add_to_count(by_person, -len(numbers))
        for table in ("passages", "speakers"):
            self._rows(f"delete from {table} where {_OF_MESSAGES}", listed)

    def optimize(self) -> None:
        """Rewrite the postings, so that no part of a removed word is left in them."""
        for table in _WORDS.values():
            postings.optimize(self._db, table)

    def _add_to_count(self, by_person: bool, change: int) -> None:
        self._rows("update passage_counts set count = count + ? where by_person = ?", change, by_person)
