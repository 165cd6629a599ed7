"""Which passages hold a question's terms, in a time that hardly grows with the memory."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

from omoide.index.passages import Passages, Period
from omoide.index.postings import rarity
from omoide.language.terms import Word, start_of
from omoide.recall.query import Query

_PER_TERM = 200
_PER_FURTHER_LOOK = 30
_MAX_TERMS = 24
_MAX_FOLLOWED_UP = 6
_MAX_COMBINED = 4
_RELATED_WEIGHT = 0.85
_MAX_STARTS, _START_WEIGHT = 8, 0.4


class Hits(NamedTuple):
    term: str
    worth: float  # its weight in the question, times its rarity
    numbers: set[int]


def look_up(passages: Passages, query: Query, periods: Sequence[Period], *, by_person: bool) -> list[Hits]:
    """Return the hits of the most telling terms among the person's passages, or among the others.

    Of a common term, only the newest hits and the first few are read. Another still counts where it is in
    one of the periods, or where the term meets others of the question, however common each is alone.
    """
    found = _newest(passages, query.weights, by_person)[:_MAX_TERMS]
    common = [hits for hits in found if len(hits.numbers) == _PER_TERM]
    rare = [hits.term for hits in found if len(hits.numbers) < _PER_TERM][:_MAX_FOLLOWED_UP]
    for term, _, holders in common[:_MAX_FOLLOWED_UP]:
        holders.update(
            passages.holding([term], by_person=by_person, limit=_PER_FURTHER_LOOK, oldest_first=True)
        )
        if rare:
            holders.update(passages.holding([term], by_person=by_person, limit=_PER_TERM, any_of=rare))
        for period in periods:
            holders.update(
                passages.holding([term], by_person=by_person, limit=_PER_FURTHER_LOOK, period=period)
            )
    add_combinations(passages, common, by_person=by_person)
    found += _newest(passages, _starts(query.weights, {hits.term for hits in common}), by_person)
    return found + _related(passages, query.related, by_person)


def _newest(passages: Passages, weights: Mapping[str, float], by_person: bool) -> list[Hits]:
    """Return the newest hits of each term that has any, the most telling term first."""
    found = []
    for term, weight in weights.items():
        if numbers := passages.holding([term], by_person=by_person, limit=_PER_TERM):
            found.append(Hits(term, weight * _rarity(passages, numbers, by_person), set(numbers)))
    return sorted(found, key=lambda hits: hits.worth, reverse=True)


def _rarity(passages: Passages, newest: Sequence[int], by_person: bool) -> float:
    """Return a term's rarity, taking it to be as frequent in the part not read as among its newest hits."""
    share_read = 1 - (newest[-1] - 1) / passages.last if len(newest) == _PER_TERM else 1
    return rarity(len(newest) / share_read, passages.count(by_person=by_person))


def _related(passages: Passages, groups: Sequence[Sequence[Word]], by_person: bool) -> list[Hits]:
    """Return the newest hits of each group of related words, which counts as one term."""
    found = []
    for n, group in enumerate(groups):
        numbers: set[int] = set()
        if single := [word[0] for word in group if len(word) == 1]:
            numbers.update(passages.holding([], any_of=single, by_person=by_person, limit=_PER_TERM))
        for word in group:
            if len(word) > 1:
                numbers.update(passages.holding(word, by_person=by_person, limit=_PER_TERM))
        if newest := sorted(numbers, reverse=True)[:_PER_TERM]:
            found.append(
                Hits(f"group {n}", _RELATED_WEIGHT * _rarity(passages, newest, by_person), set(newest))
            )
    return found


def _starts(weights: Mapping[str, float], common: set[str]) -> dict[str, float]:
    """Return the starts of the question's own, rarer words, which also find related and misspelt ones."""
    starts = [start_of(term) for term, weight in weights.items() if weight >= 1 and term not in common]
    return dict.fromkeys([start for start in starts if start][:_MAX_STARTS], _START_WEIGHT)


def add_combinations(passages: Passages, common: list[Hits], *, by_person: bool) -> None:
    """Add to the hits of common terms the passages in which they meet.

    It looks up pairs, then threes and so on, but only where the smaller groups had more to give.
    """
    common = common[:_MAX_COMBINED]
    exhausted: list[set[str]] = []
    for size in range(2, len(common) + 1):
        for group in combinations(common, size):
            terms = [hits.term for hits in group]
            if any(smaller.issubset(terms) for smaller in exhausted):
                continue
            numbers = passages.holding(terms, by_person=by_person, limit=_PER_FURTHER_LOOK)
            if len(numbers) < _PER_FURTHER_LOOK:
                exhausted.append(set(terms))
            for hits in group:
                hits.numbers.update(numbers)
