"""Searching a memory, for a person or for a model: a page of excerpts, each with its neighbours."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta, tzinfo
from functools import cache
from math import inf
from typing import Any, NamedTuple, Self

from omoide.agenda.coming import falling_in
from omoide.base.fields import Fields
from omoide.index.embeddings import Nearest
from omoide.index.headers import Header
from omoide.index.postings import rarity
from omoide.index.searching import Passages, Period, Traits
from omoide.index.store import Index
from omoide.journal.entries import Memory
from omoide.journal.facts import Fact
from omoide.language.dates import terms_besides_dates
from omoide.language.whole_words import comparable
from omoide.memory import commits
from omoide.memory.services import Services
from omoide.memory.views import fact_json
from omoide.recall.embedding import NEAR, by_passage, meanings_of
from omoide.recall.hits import Hits, Side, Terms, terms_of
from omoide.recall.query import Sought, both_ends, periods_in, search_words, sought_in, weights
from omoide.recall.ranking import in_turn, timeliness
from omoide.recall.related_facts import facts_matching, near_in_meaning, outdated_among, with_successors
from omoide.recall.results import Result, results_for

MAX_LIMIT = 50
_EARLIEST, _LATEST = datetime(2, 1, 1, tzinfo=UTC), datetime(9999, 1, 1, tzinfo=UTC)
_FIRST_PLAN, _LAST_PLAN = datetime(1900, 1, 1, tzinfo=UTC), datetime(3000, 1, 1, tzinfo=UTC)

MAX_READ = 2000  # for each term: of the person's passages, and as many of the others
_MOST_CHECKED = 200  # messages that are read, to see that the pieces of a word are in order
_ELSEWHERE_IN_THE_MESSAGE, _NEXT_TO_IT = 0.7, 0.3  # the share of a term's worth that counts from there
_LEAST_OF_THE_BEST = 0.2
_MEANING, _MAX_BY_MEANING_ALONE = 0.8, 5
_PERSON = 1.2
_HALVING_BYTES = 6000  # a message this long is that much likelier to hold a word by chance

_MOST_WORDS = 6
_RESULTS_READ = 20


@dataclass(frozen=True)
class Search:
    queries: Sequence[str]  # a message that any of them finds is found
    start: datetime | None = None
    end: datetime | None = None  # the first moment that is left out
    limit: int = 20
    after: str = ""  # the `next` of the page before
    zone: tzinfo = UTC  # for "yesterday" in the query
    speaker: str = ""  # "user", "assistant", or a name that an import gave
    for_model: bool = False  # which is not shown credentials
    without: Collection[str] = ()  # the ids of messages and facts that count as not being there

    @classmethod
    def parse(cls, given: Fields, query_field: str, zone: tzinfo, more_queries: Sequence[str] = ()) -> Self:
        """Read a search. A `to` that is a day takes in all of that day."""
        start = given.time("from", zone) if given.has("from") else None
        end = given.time("to", zone) if given.has("to") else None
        if end and len(given.text("to").strip()) <= len("2026-05-20"):
            end += timedelta(days=1)
        if start and end and end < start:
            raise given.error("to", 'must not be before "from"', "too_low")
        queries = [both_ends(each) for each in (given.text(query_field), *more_queries) if each.strip()]
        after = str(given.integer("after", 0, 1_000_000))
        limit, speaker = given.integer("limit", 1, MAX_LIMIT, 20), given.text("speaker", 200).strip()
        return cls(queries, start, end, limit, after, zone, speaker.casefold())

    def takes(self, passage: Traits) -> bool:
        """Say whether a passage is of the right speaker and time, whatever its words."""
        if passage.message_id in self.without:
            return False
        role, name = "user" if passage.by_person else "assistant", passage.speaker.casefold()
        start, end = self.period or (-inf, inf)
        return self.speaker in ("", role, name, *name.split()) and start <= passage.time < end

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
    near: int  # how many of the total hold no word, and are only near in meaning
    next: str | None
    more_facts: bool  # than are listed

    def as_json(self, titles: Mapping[str, str]) -> dict[str, Any]:
        """Return it for a client, given the titles of its conversations."""
        return {
            "results": [
                result.as_json(titles.get(result.message.conversation, "")) for result in self.results
            ],
            "facts": [fact_json(fact) for fact in self.facts],
            "more_facts": self.more_facts,
            "total": self.total,
            "total_is_exact": self.total_is_exact,
            "next": self.next,
        }


class _Matches(NamedTuple):
    passages: list[Traits]  # the best of each message
    is_complete: bool = True  # not if there are more than are read
    near: Sequence[Traits] = ()  # of messages that hold no word


def search(memory: Memory, wanted: Search, services: Services) -> Found:
    """Return a page of the messages that match, best first, and then a few that are only near in meaning.

    With no query, they are those of the period; with neither, all of them, newest first.
    """
    with_words = [query for query in wanted.queries if search_words(query)]
    meanings = dict(zip(with_words, meanings_of(with_words, services), strict=False))
    now, skipped = services.now().astimezone(wanted.zone), int(wanted.after or 0)
    terms = weights(word for query in with_words for word in search_words(query))
    with commits.current(memory, services) as index:
        nearest = {query: index.embeddings.nearest(meanings.get(query)) for query in wanted.queries}
        each = [_matches(index, wanted, query, nearest[query], now) for query in wanted.queries]
        matches = _together(each, wanted.limit) if each else _without_words(index, wanted)
        passages, near = matches.passages, {passage.message_id for passage in matches.near}
        on_page = passages[skipped : skipped + wanted.limit]
        page = results_for(index, on_page, terms, without=wanted.without, for_model=wanted.for_model)
        outdated = outdated_among(index, {result.message.id for result in page}, now.date())
        ended = [fact for each in outdated.values() for fact in each.facts]
        found = [] if skipped else [*_facts(index, nearest, ended), *_planned(index, wanted)]
        facts = [fact for fact in dict.fromkeys(found) if fact.id not in wanted.without]
    labels = {id: each.label for id, each in outdated.items()}
    page = [
        replace(result, is_only_near=result.message.id in near, outdated=labels.get(result.message.id, ""))
        for result in page
    ]
    read = skipped + len(page)
    following = str(read) if page and read < len(passages) else None
    listed, has_more = facts[:MAX_LIMIT], len(facts) > MAX_LIMIT
    return Found(page, listed, len(passages), matches.is_complete, len(near), following, has_more)


def _facts(index: Index, nearest: Mapping[str, Nearest], outdating: Sequence[Fact]) -> list[Fact]:
    by_words = in_turn(facts_matching(index, query, MAX_LIMIT + 1) for query in nearest)
    by_meaning = in_turn(near_in_meaning(index, each, NEAR) for each in nearest.values())
    return with_successors(
        index, [*by_words, *by_meaning[:_MAX_BY_MEANING_ALONE], *(outdating if nearest else ())]
    )


def _planned(index: Index, wanted: Search) -> list[Fact]:
    """Return the facts that fall in the period. A person who gives words wants only what has them."""
    if not wanted.period or (wanted.queries and not wanted.for_model):
        return []
    start, end = wanted.start or _FIRST_PLAN, wanted.end or _LAST_PLAN
    facts = index.facts.dated(start.date(), end.date())
    return falling_in(facts, start.astimezone(wanted.zone), end)


def _together(each: Sequence[_Matches], limit: int) -> _Matches:
    """Return the matches of all the queries, in turn. Those only near in meaning end the first page."""
    by_words = _one_of_each_message(in_turn(found.passages for found in each))
    near = _one_of_each_message([*by_words, *in_turn(found.near for found in each)])[len(by_words) :]
    place = limit - min(len(near), limit // 4)
    is_complete = all(found.is_complete for found in each)
    return _Matches(by_words[:place] + near + by_words[place:], is_complete, near)


def _one_of_each_message(passages: Iterable[Traits]) -> list[Traits]:
    by_message: dict[str, Traits] = {}
    for passage in passages:
        by_message.setdefault(passage.message_id, passage)
    return list(by_message.values())


def _matches(index: Index, wanted: Search, query: str, nearest: Nearest, now: datetime) -> _Matches:
    named = periods_in(query, now)
    by_words = _of_words(index, wanted, query, by_passage(index, nearest), named)
    if not named:
        return by_words._replace(passages=_with_phrase_first(index, by_words.passages, query))
    if terms_besides_dates(query):
        return by_words
    # A date alone asks for what was said then, and for the messages that mention that date.
    dated = (_of_period(index, wanted, each) for each in ([wanted.period] if wanted.period else named))
    then = next((found for found in dated if found.passages), _Matches([]))
    return _Matches(then.passages + by_words.passages, then.is_complete and by_words.is_complete)


def _without_words(index: Index, wanted: Search) -> _Matches:
    if wanted.period:
        return _of_period(index, wanted, wanted.period)
    return _listed(index, wanted, index.messages.page("", MAX_READ, newest_first=True))


def _of_period(index: Index, wanted: Search, period: Period) -> _Matches:
    """Return the messages of a period, oldest first. A model's first page is a sample of all its days."""
    headers = index.messages.page("", MAX_READ, start=datetime.fromtimestamp(period[0], UTC))
    listed = _listed(index, wanted, [header for header in headers if header.time < period[1]])
    if not wanted.for_model:
        return listed
    said = listed.passages
    if not listed.is_complete:
        said = list(filter(wanted.takes, index.passages.traits(index.passages.said_in(period, MAX_READ))))
    return listed._replace(passages=_one_of_each_message([*_sample(said, wanted), *listed.passages]))


def _sample(passages: Iterable[Traits], wanted: Search) -> list[Traits]:
    """Return a page of passages, oldest first, from each day in turn: the person's longest come first."""
    by_day = defaultdict(list)
    for passage in sorted(passages, key=lambda each: (each.by_person, each.size), reverse=True):
        by_day[datetime.fromtimestamp(passage.time, wanted.zone).date()].append(passage)
    days = [by_day[day] for day in sorted(by_day)]
    if len(days) > wanted.limit:
        days = [days[place * (len(days) - 1) // max(1, wanted.limit - 1)] for place in range(wanted.limit)]
    return sorted(in_turn(days)[: wanted.limit], key=lambda passage: (passage.time, passage.number))


def _listed(index: Index, wanted: Search, headers: Sequence[Header]) -> _Matches:
    numbers = index.passages.first_of(header.id for header in headers)
    found = {each.message_id: each for each in filter(wanted.takes, index.passages.traits(numbers.values()))}
    return _Matches([found[header.id] for header in headers if header.id in found], len(headers) < MAX_READ)


def _of_words(
    index: Index, wanted: Search, query: str, nearness: Mapping[int, float], favoured: Sequence[Period]
) -> _Matches:
    """Return the messages that hold a word of the query, best first, and those that are near in meaning."""
    found, is_complete = _hits(index.passages, weights(search_words(query)), wanted.period)
    terms = terms_of({number for hits in found for number in hits.numbers}, found)
    held = _words_held(sought_in(query), terms)
    candidates = list(filter(wanted.takes, index.passages.traits(held)))
    scores = _scores(candidates, terms)
    best, nearest = max(scores.values(), default=0) or 1, max([NEAR, *nearness.values()])
    match = {n: score / best + _MEANING * nearness.get(n, 0) / nearest for n, score in scores.items()}

    def worth(passage: Traits) -> tuple[float, float]:
        score = match[passage.number] * (1 + timeliness(passage.time, favoured))
        score /= 1 + passage.message_size / _HALVING_BYTES
        return score * (_PERSON if passage.by_person else 1), passage.time

    strong = [passage for passage in candidates if match[passage.number] >= _LEAST_OF_THE_BEST]
    best_first = _one_of_each_message(sorted(strong, key=worth, reverse=True))
    holding = _with_pieces_in_order(index, best_first, held)
    others = {number for number in nearness if nearness[number] >= NEAR}.difference(p.number for p in holding)
    near = sorted(
        filter(wanted.takes, index.passages.traits(others)), key=lambda each: -nearness[each.number]
    )
    return _Matches(holding, is_complete, near[:_MAX_BY_MEANING_ALONE])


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


def _words_held(words: Sequence[Sought], terms: Mapping[int, Terms]) -> dict[int, list[Sought]]:
    """Return the passages that hold enough pieces of a word, each with those words."""

    @cache
    def words_among(pieces: frozenset[str]) -> list[Sought]:
        return [word for word in words if word.has_pieces_in(pieces)]

    return {number: held for number in terms if (held := words_among(frozenset(terms[number])))}


def _with_pieces_in_order(
    index: Index, passages: Sequence[Traits], held: Mapping[int, Sequence[Sought]]
) -> list[Traits]:
    """Return the passages, less those that have a word's pieces by chance, as パスとスタンプ has パスタ's."""
    doubtful = [each for each in passages if all(word.patterns for word in held[each.number])]
    words = {each.message_id: held[each.number] for each in doubtful[:_MOST_CHECKED]}
    by_chance = {
        message.id
        for message in index.messages.many(words)
        if not any(word.is_in_order_in(message.content) for word in words[message.id])
    }
    return [passage for passage in passages if passage.message_id not in by_chance]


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
