"""Which passages hold a question's terms, in a time that hardly grows with the memory."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

from omoide.index.postings import add_worth, rarity
from omoide.index.searching import Passages, Period
from omoide.language.terms import Word, start_of
from omoide.recall.query import Query

_PER_TERM = 150
_PER_FURTHER_LOOK = 30
_MAX_TERMS = 16
_MAX_FOLLOWED_UP = 4
_MAX_STARTS, _START_WEIGHT = 6, 0.4
_RELATED_WEIGHT = 0.85

Terms = dict[str, float]  # the question's terms that a passage holds, with the worth of each


class Hits(NamedTuple):
    term: str
    worth: float  # its weight in the question, times its rarity
    numbers: set[int]


def look_up(passages: Passages, query: Query, periods: Sequence[Period]) -> tuple[list[Hits], list[Hits]]:
    """Return the hits of the most telling terms among the person's passages, and among the others."""
    person, others = Side(passages, by_person=True), Side(passages, by_person=False)
    own = person.newest(query.weights)
    # Of a long question, the words that the person uses most often are not worth a second look.
    worth = {hits.term: hits.worth for hits in own}
    most = rarity(1, person.count)
    telling = sorted(
        query.weights, key=lambda term: worth.get(term, most * query.weights[term]), reverse=True
    )
    theirs = others.newest({term: query.weights[term] for term in telling[:_MAX_TERMS]})
    return person.widened(own[:_MAX_TERMS], query, periods), others.widened(theirs, query, periods)


class Side:
    """The person's passages, or the others. A term has a rarity of its own on each side."""

    def __init__(self, passages: Passages, *, by_person: bool) -> None:
        self._passages, self._by_person = passages, by_person
        self.count, self._last = passages.count(by_person=by_person), passages.last

    def newest(self, weights: Mapping[str, float]) -> list[Hits]:
        """Return the newest hits of each term that has any, the most telling term first."""
        found = [
            self._hits(term, weight, numbers)
            for term, weight in weights.items()
            if (numbers := self._holding([term], _PER_TERM))
        ]
        return sorted(found, key=lambda hits: hits.worth, reverse=True)

    def widened(self, found: list[Hits], query: Query, periods: Sequence[Period]) -> list[Hits]:
        """Return these hits with older ones of the common terms, and with those of similar words.

        An old hit of a common term counts if it is one of the first, or in one of the periods, or where
        the term meets others of the question, however common each is alone.
        """
        common = [hits for hits in found if len(hits.numbers) == _PER_TERM]
        rare = [hits.term for hits in found if len(hits.numbers) < _PER_TERM][:_MAX_FOLLOWED_UP]
        for term, _, numbers in common[:_MAX_FOLLOWED_UP]:
            numbers.update(self._holding([term], _PER_FURTHER_LOOK, oldest_first=True))
            if rare:
                numbers.update(self._holding([term], _PER_TERM, any_of=rare))
            for period in periods:
                numbers.update(self._holding([term], _PER_FURTHER_LOOK, period=period))
        self.add_combinations(common)
        starts = _starts(query.weights, {hits.term for hits in common})
        return found + self.newest(starts) + self._related(query.related)

    def add_combinations(self, common: Sequence[Hits]) -> None:
        """Add to the hits of common terms the passages in which they meet.

        It looks up pairs, then threes and so on, but only where the smaller groups had more to give.
        """
        exhausted: list[set[str]] = []
        for size in range(2, _MAX_FOLLOWED_UP + 1):
            for group in combinations(common[:_MAX_FOLLOWED_UP], size):
                terms = [hits.term for hits in group]
                if any(smaller.issubset(terms) for smaller in exhausted):
                    continue
                numbers = self._holding(terms, _PER_FURTHER_LOOK)
                if len(numbers) < _PER_FURTHER_LOOK:
                    exhausted.append(set(terms))
                for hits in group:
                    hits.numbers.update(numbers)

    def _related(self, groups: Sequence[Sequence[Word]]) -> list[Hits]:
        """Return the newest hits of each group of related words, which counts as one term."""
        found = []
        for n, group in enumerate(groups):
            numbers = {number for word in group if len(word) > 1 for number in self._holding(word, _PER_TERM)}
            if single := [word[0] for word in group if len(word) == 1]:
                numbers.update(self._holding([], _PER_TERM, any_of=single))
            if numbers:
                found.append(
                    self._hits(f"group {n}", _RELATED_WEIGHT, sorted(numbers, reverse=True)[:_PER_TERM])
                )
        return found

    def _hits(self, term: str, weight: float, newest: Sequence[int]) -> Hits:
        """Return a term's hits, taking it to be as frequent in the part not read as among the newest."""
        share_read = 1 - (newest[-1] - 1) / self._last if len(newest) == _PER_TERM else 1
        return Hits(term, weight * rarity(len(newest) / share_read, self.count), set(newest))

    def _holding(
        self,
        terms: Collection[str],
        limit: int,
        any_of: Collection[str] = (),
        period: Period | None = None,
        oldest_first: bool = False,
    ) -> list[int]:
        return self._passages.holding(
            terms,
            by_person=self._by_person,
            limit=limit,
            any_of=any_of,
            period=period,
            oldest_first=oldest_first,
        )


def _starts(weights: Mapping[str, float], common: Collection[str]) -> dict[str, float]:
    """Return the starts of the question's own, rarer words, which also find related and misspelt ones."""
    starts = [start_of(term) for term, weight in weights.items() if weight >= 1 and term not in common]
    return dict.fromkeys([start for start in starts if start][:_MAX_STARTS], _START_WEIGHT)


def totals(found: Iterable[Hits]) -> dict[int, float]:
    """Return the worth of all the terms that each passage holds."""
    scores: dict[int, float] = {}
    for _, worth, numbers in found:
        add_worth(scores, numbers, worth)
    return scores


def terms_of(passages: Collection[int], found: Iterable[Hits]) -> dict[int, Terms]:
    """Return the terms of those of these passages that hold any."""
    terms: dict[int, Terms] = defaultdict(dict)
    wanted = set(passages)
    for term, worth, numbers in found:
        for number in numbers & wanted:
            terms[number][term] = worth
    return dict(terms)
