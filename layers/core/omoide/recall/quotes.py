"""Finding the passages that a question is about."""

from bisect import bisect
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import accumulate, islice
from typing import Any

from omoide.index.hides import USABLE
from omoide.index.postings import look_up
from omoide.index.store import Index
from omoide.index.tables import IN, json_list
from omoide.index.vectors import Meaning, nearest
from omoide.journal.messages import Message
from omoide.language.dates import is_only_a_date
from omoide.language.terms import words
from omoide.recall import ranking
from omoide.recall.prompt import Passage
from omoide.recall.query import MAX_WORDS, Query, both_ends, weights
from omoide.recall.ranking import Traits

MAX_TERMS = 24
PER_PERIOD = 150
_LINE_BYTES = 8  # the least that quoting a passage adds


def passages(
    index: Index, query: Query, meaning: Meaning | None, asked: str, recent: Sequence[str], max_bytes: int
) -> list[Passage]:
    """Return passages, best first, until they would fill `max_bytes`. `asked` and `recent` are ids."""
    speakers = _column(
        index,
        """select value from json_each(?)
           where exists (select 1 from passages where speaker = value and speaker != '')""",
        json_list(query.weights),
    )
    # People say each other's names, not their own, so a speaker's name in the text points the wrong way.
    wanted = {term: weight * (0.1 if term in speakers else 1) for term, weight in query.weights.items()}
    dated = list(islice(filter(None, (_said_between(index, *period) for period in query.periods)), 3))
    spans = [(min(rows), max(rows)) for rows in dated]
    found = look_up(index.db, "passage_words", query.borrowed | wanted, MAX_TERMS, spans, kin=wanted)
    # The question holds its own words, and the recent turns hold those that were borrowed from them.
    own, lenders = _numbers(index, [asked]), _numbers(index, [asked, *recent])
    for hits in found:
        hits.rows.difference_update(lenders if hits.term in query.borrowed.keys() - wanted else own)

    scores = ranking.relevance(found, _closeness(index, meaning))
    numbers = set(ranking.varied(scores, 40)[: ranking.CANDIDATES]).union(*dated)
    traits = _traits(index, numbers - own)
    ranked = ranking.in_order(traits, scores, query, speakers)
    sizes = {each.number: each.size + _LINE_BYTES for each in traits}
    return _read(index, ranked[: bisect(list(accumulate(map(sizes.__getitem__, ranked))), max_bytes) + 1])


def matching(
    index: Index, text: str, periods: Sequence[tuple[float, float]], meaning: Meaning | None, limit: int
) -> list[Message]:
    """Return the messages that hold a word of the text or are very near it in meaning, best first."""
    wanted = words(both_ends(text))[:MAX_WORDS]
    scores = ranking.matches(look_up(index.db, "passage_words", weights(wanted), MAX_TERMS), wanted)
    if periods and is_only_a_date(text):
        dated = next(filter(None, (_said_between(index, *period) for period in periods)), [])
        scores = dict.fromkeys(dated, 1.0) | scores
    closeness = _closeness(index, meaning)
    for number in ranking.best(closeness, 5):
        if closeness[number] > 0.7:
            scores.setdefault(number, 0)

    def worth(each: Traits) -> tuple[float, int]:
        score = scores[each.number] + ranking.MEANING * closeness.get(each.number, 0)
        return score * (1 + ranking.timeliness(each.time, periods)) / (1 + each.size / 3000), each.time

    ranked = sorted(_traits(index, ranking.best(scores, ranking.CANDIDATES)), key=worth, reverse=True)
    ids = _column(
        index,
        f"""select messages.id from json_each(?) cross join passages on number = value
            cross join messages using (seq) where messages.{USABLE}""",
        json_list(t.number for t in ranked),
    )
    return [message for id in list(dict.fromkeys(ids))[:limit] for message in index.messages.many([id])]


def _numbers(index: Index, ids: Sequence[str]) -> set[int]:
    sql = f"select number from passages join messages using (seq) where id {IN}"
    return set(_column(index, sql, json_list(ids)))


def _said_between(index: Index, start: float, end: float) -> list[int]:
    """Return the first passages of the messages of a period, or of an even sample of them."""
    return _column(
        index,
        """select (select min(number) from passages where seq = messages.seq) as number from messages
           where time >= ?1 and time < ?2
           and seq % (select count(*) / ?3 | 1 from messages where time >= ?1 and time < ?2) = 0
           and number is not null""",
        *(start, end, PER_PERIOD),
    )


def _closeness(index: Index, meaning: Meaning | None) -> dict[int, float]:
    """Return how near in meaning the nearest messages are, by the number of their first passage."""
    if not meaning:
        return {}
    comparable, values = "where model = ? and length(code) = ?", (meaning.model, len(meaning.code))
    # Ids are hashes, so the first of them are a fair sample.
    sql = f"select code from messages cross join vectors using (seq) {comparable} order by id limit 64"
    if not (sample := _column(index, sql, *values)):
        return {}
    scores = nearest(
        meaning.code, sample, index.db.execute(f"select seq, code from vectors {comparable}", values)
    )
    firsts = _rows(
        index,
        f"""select seq, number from passages join messages using (seq)
            where seq {IN} and start = 0 and {USABLE}""",
        json_list(scores),
    )
    return {number: scores[seq] for seq, number in firsts}


def _traits(index: Index, numbers: Iterable[int]) -> list[Traits]:
    sql = f"select {', '.join(Traits._fields)} from passages where number {IN}"
    return list(map(Traits._make, _rows(index, sql, json_list(numbers))))


def _read(index: Index, numbers: Sequence[int]) -> list[Passage]:
    rows = _rows(
        index,
        f"""select number, start = 0, start + size = octet_length(content), messages.id,
                  cast(substr(cast(content as blob), start + 1, size) as text)
           from json_each(?) cross join passages on number = value cross join messages using (seq)
           where messages.{USABLE}""",
        json_list(numbers),
    )
    messages = {message.id: message for message in index.messages.many(row[3] for row in rows)}
    return [
        Passage(replace(messages[id], content=text), number, first, last)
        for number, first, last, id, text in rows
    ]


def _rows(index: Index, sql: str, *values: Any) -> list[Any]:
    return index.db.execute(sql, values).fetchall()


def _column(index: Index, sql: str, *values: Any) -> list[Any]:
    return [row[0] for row in _rows(index, sql, *values)]
