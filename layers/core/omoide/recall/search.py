"""Searching a memory, for a person or for a model: a page of excerpts, each with its neighbours."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Any, NamedTuple, Self

from omoide.base.fields import Fields
from omoide.index.heads import Head
from omoide.index.passages import Passages, Period, Traits
from omoide.index.postings import rarity
from omoide.index.store import Index
from omoide.index.vectors import Meaning
from omoide.journal.entries import Memory
from omoide.journal.facts import Fact
from omoide.language.dates import terms_besides_dates
from omoide.language.terms import Word
from omoide.language.whole_words import comparable
from omoide.memory import commits
from omoide.memory.services import Services
from omoide.memory.views import fact_json
from omoide.recall.embedding import by_passage, meanings_of
from omoide.recall.facts import facts_matching
from omoide.recall.hits import Hits, Side, Terms, terms_of
from omoide.recall.query import both_ends, periods_in, search_words, weights
from omoide.recall.ranking import timeliness
from omoide.recall.results import Result, results_for

MAX_LIMIT = 50
_EARLIEST, _LATEST = datetime(2, 1, 1, tzinfo=UTC), datetime(9999, 1, 1, tzinfo=UTC)

MAX_READ = 2000  # for each term: of the person's passages, and as many of the others
# Of a word that is searched for in pieces, this share of them must match, or this many.
_ENOUGH_OF_A_WORD, _ENOUGH_PIECES = 0.4, 3
_ELSEWHERE_IN_THE_MESSAGE, _NEXT_TO_IT = 0.7, 0.3  # the share of a term's worth that counts from there
_LEAST_OF_THE_BEST = 0.2
_MEANING, _NEAR_ENOUGH, _MAX_BY_MEANING_ALONE = 0.8, 0.7, 5
_PERSON = 1.2
_HALVING_BYTES = 6000  # a message this long is that much likelier to hold a word by chance

_MOST_WORDS = 6
_RESULTS_READ = 20


@dataclass(frozen=True)
class Search:
    query: str
    start: datetime | None = None
    end: datetime | None = None  # the first moment that is left out
    limit: int = 20
    after: str = ""  # the `next` of the page before
    zone: tzinfo = UTC  # for "yesterday" in the query
    for_model: bool = False  # which is not shown credentials
    without: Collection[str] = ()  # the ids of messages and facts that count as not being there

    @classmethod
    def parse(cls, given: Fields, query_field: str, zone: tzinfo, default_limit: int = 20) -> Self:
        """Read a search. A `to` that is a day takes in all of that day."""
        start = given.time("from", zone) if given.has("from") else None
        end = given.time("to", zone) if given.has("to") else None
        if end and len(given.text("to").strip()) <= len("2026-05-20"):
            end += timedelta(days=1)
        if start and end and end < start:
            raise given.error("to", 'must not be before "from"', "too_low")
        query = given.text(query_field)
        after = str(given.integer("after", 0, 1_000_000))
        return cls(query, start, end, given.integer("limit", 1, MAX_LIMIT, default_limit), after, zone)

    @property
    def period(self) -> Period | None:
        if not (self.start or self.end):
            return None
        return (self.start or _EARLIEST).timestamp(), (self.end or _LATEST).timestamp()


@dataclass(frozen=True)
class Found:
    results: list[Result]
    facts: list[Fact]  # only on the first page
    total: int  # of messages, on all pages
    total_is_exact: bool  # or else there are more, which a shorter period would reach
    next: str | None

    def as_json(self, titles: Mapping[str, str]) -> dict[str, Any]:
        """Return it for a client, given the titles of its conversations."""
        return {
            "results": [
                result.as_json(titles.get(result.message.conversation, "")) for result in self.results
            ],
            "facts": [fact_json(fact) for fact in self.facts],
            "total": self.total,
            "total_is_exact": self.total_is_exact,
            "next": self.next,
        }


def search(memory: Memory, wanted: Search, services: Services) -> Found:
    """Return a page of the messages that match, best first.

    With no query, they are those of the period, oldest first; with neither, all of them, newest first.
    """
    words = search_words(wanted.query)
    meaning = next(iter(meanings_of([wanted.query] if words else [], services)), None)
    now, skipped = services.now().astimezone(wanted.zone), int(wanted.after or 0)
    with commits.current(memory, services) as index:
        passages, is_complete = _matches(index, wanted, meaning, now)
        on_page = passages[skipped : skipped + wanted.limit]
        page = results_for(index, on_page, weights(words), without=wanted.without, for_model=wanted.for_model)
        facts = (
            [] if skipped else [f for f in facts_matching(index, wanted.query) if f.id not in wanted.without]
        )
    read = skipped + len(page)
    return Found(
        page, facts, len(passages), is_complete, str(read) if page and read < len(passages) else None
    )


def _matches(index: Index, wanted: Search, meaning: Meaning | None, now: datetime) -> "Matches":
    text, period, without = both_ends(wanted.query), wanted.period, wanted.without
    if not text.strip():
        return _of_period(index, period, without) if period else _latest(index, without)
    named, closeness = (
        periods_in(text, now),
        {n: min(1, z / 4) for n, z in by_passage(index, index.embeddings.nearest(meaning)).items()},
    )
    by_words = _of_words(
        index.passages, search_words(text), closeness, within=period, favoured=named, without=without
    )
    if not named:
        return by_words._replace(passages=_with_phrase_first(index, by_words.passages, text))
    if terms_besides_dates(text):
        return by_words
    # A date alone asks for what was said then, and for the messages that mention that date.
    dated = (_of_period(index, each, without) for each in ([period] if period else named))
    then = next((found for found in dated if found.passages), Matches([], True))
    listed = {passage.message_id for passage in then.passages}
    others = [passage for passage in by_words.passages if passage.message_id not in listed]
    return Matches(then.passages + others, then.is_complete and by_words.is_complete)


class Matches(NamedTuple):
    passages: list[Traits]  # the best of each message
    is_complete: bool  # not if there are more than are read


def _of_period(index: Index, period: Period, without: Collection[str]) -> Matches:
    """Return the messages of a period, oldest first."""
    heads = index.messages.page("", MAX_READ, start=datetime.fromtimestamp(period[0], UTC))
    return _listed(index, [head for head in heads if head.time < period[1]], without)


def _latest(index: Index, without: Collection[str]) -> Matches:
    """Return the messages, newest first."""
    return _listed(index, index.messages.page("", MAX_READ, newest_first=True), without)


def _listed(index: Index, heads: Sequence[Head], without: Collection[str]) -> Matches:
    numbers = index.passages.first_of(head.id for head in heads if head.id not in without)
    by_message = {passage.message_id: passage for passage in index.passages.traits(numbers.values())}
    return Matches([by_message[head.id] for head in heads if head.id in by_message], len(heads) < MAX_READ)


def _of_words(
    passages: Passages,
    words: Sequence[Word],
    closeness: Mapping[int, float],
    *,
    within: Period | None,
    favoured: Sequence[Period],
    without: Collection[str],
) -> Matches:
    """Return the messages that hold one of the words, or are very near in meaning."""
    found, is_complete = _hits(passages, weights(words), within)
    nearest = sorted(closeness, key=closeness.__getitem__, reverse=True)[:_MAX_BY_MEANING_ALONE]
    numbers = _holding_a_word(found, words) | {n for n in nearest if closeness[n] > _NEAR_ENOUGH}
    candidates = [
        passage
        for passage in passages.traits(sorted(numbers))
        if passage.message_id not in without and (not within or within[0] <= passage.time < within[1])
    ]
    scores = _scores(candidates, terms_of(numbers, found))
    best = max(scores.values(), default=0) or 1
    match = {number: score / best + _MEANING * closeness.get(number, 0) for number, score in scores.items()}

    def worth(passage: Traits) -> tuple[float, float]:
        score = match[passage.number] * (1 + timeliness(passage.time, favoured))
        score /= 1 + passage.message_size / _HALVING_BYTES
        return score * (_PERSON if passage.by_person else 1), passage.time

    by_message: dict[str, Traits] = {}
    for passage in sorted(candidates, key=worth, reverse=True):
        if match[passage.number] >= _LEAST_OF_THE_BEST:
            by_message.setdefault(passage.message_id, passage)
    return Matches(list(by_message.values()), is_complete)


def _hits(passages: Passages, wanted: Mapping[str, float], within: Period | None) -> tuple[list[Hits], bool]:
    """Return each term's hits, and whether they are all that there are."""
    found = []
    cut_short: dict[bool, list[Hits]] = {True: [], False: []}  # among the person's passages, and the others
    for term, weight in wanted.items():
        read = {
            side: passages.holding([term], by_person=side, limit=MAX_READ, period=within)
            for side in cut_short
        }
        if numbers := {*read[True], *read[False]}:
            found.append(Hits(term, weight * rarity(len(numbers), passages.last), numbers))
        for side in cut_short:
            if len(read[side]) == MAX_READ:
                cut_short[side].append(found[-1])
    for side, common in cut_short.items():
        Side(passages, by_person=side).add_combinations(common)
    return found, not any(cut_short.values())


def _holding_a_word(found: Sequence[Hits], words: Sequence[Word]) -> set[int]:
    """Return the passages that hold a word, or a good part of one: one small piece is no match."""
    holders = {hits.term: hits.numbers for hits in found}
    numbers: set[int] = set()
    for word in words:
        pieces = Counter(number for term in word for number in holders.get(term, ()))
        enough = min(_ENOUGH_OF_A_WORD * len(word), _ENOUGH_PIECES)
        numbers.update(number for number, count in pieces.items() if count >= enough)
    return numbers


def _scores(candidates: Sequence[Traits], terms: Mapping[int, Terms]) -> dict[int, float]:
    """Score passages by their own terms, and less by the others in their message or next to them."""
    in_message: dict[str, Terms] = defaultdict(dict)
    for passage in candidates:
        in_message[passage.message_id].update(terms.get(passage.number, {}))
    conversations = {passage.number: passage.conversation for passage in candidates}
    scores = {}
    for passage in candidates:
        counted: Terms = {}
        for beside in (passage.number - 1, passage.number + 1):
            if conversations.get(beside) == passage.conversation:
                counted |= _share_of(terms.get(beside, {}), _NEXT_TO_IT)
        counted |= _share_of(in_message[passage.message_id], _ELSEWHERE_IN_THE_MESSAGE)
        scores[passage.number] = sum((counted | terms.get(passage.number, {})).values())
    return scores


def _share_of(terms: Terms, share: float) -> Terms:
    return {term: share * worth for term, worth in terms.items()}


def _with_phrase_first(index: Index, best_first: Sequence[Traits], query: str) -> list[Traits]:
    """Return the results, led by those that hold the phrase, as getUserById holds the words user by id."""
    typed = query.strip().rstrip(".!?。！？")
    if typed.isalnum() or len(typed.split()) > _MOST_WORDS:
        return list(best_first)
    phrase = _run_together(typed)
    best = index.messages.many(passage.message_id for passage in best_first[:_RESULTS_READ])
    holding = {message.id for message in best if phrase in _run_together(message.content)}
    return sorted(best_first, key=lambda passage: passage.message_id not in holding)


def _run_together(text: str) -> str:
    return re.sub("[ _-]", "", comparable(text))
