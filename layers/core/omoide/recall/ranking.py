"""Which passages to quote for a question, best first. docs/recall.md tells how."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import chain, zip_longest

from omoide.index.passages import Passages, Period, Traits
from omoide.index.postings import best_first, rarity
from omoide.recall.hits import look_up, terms_of, totals
from omoide.recall.promise import promise, timeliness
from omoide.recall.query import Query, with_speakers
from omoide.recall.relevance import relevance, within_reach

_HITS_PER_SIDE = 100
_HITS_WITH_NEIGHBOURS = 60
_MAX_PERIODS = 3
_PER_PERIOD = 150
_TOLD_SOON_SECONDS = 86_400
_MEANING = 0.8  # what the nearest in meaning gets, of the best match in words
_DATED = 0.15  # and what any passage of the period asked about gets
# A match is weak below this share of a word that was said only once. A question that is about nobody
# and no time, such as how to boil an egg, has to match much better.
_WEAK, _WEAK_IF_IMPERSONAL = 0.1, 0.8
_PLACES_FOR_WEAK = 6  # they may take only the first few places
_LEAST_OF_THE_BEST = 0.08
# So many repeats halve a score: among the hits, where many are alike, and in the end.
_REPEATS_AMONG_HITS, _REPEATS = 40, 4


def ranked(
    passages: Passages, query: Query, closeness: Mapping[int, float], shown: Collection[str]
) -> list[Traits]:
    """Return the passages worth quoting, best first, but none of the messages that are `shown` anyway.

    `closeness` is the nearness in meaning of the nearest passages, from 1 down to 0.
    """
    query = with_speakers(query, passages.speakers())
    dated = _said_in_likeliest(passages, query)
    sides = look_up(passages, query, list(dated))

    candidates = _Candidates(passages, query, shown)
    candidates.add(chain(closeness, *dated.values()))
    best_hit = _add_hits_and_neighbours(candidates, [totals(found) for found in sides])

    rare_word = rarity(1, passages.last)
    best_match = max(rare_word, best_hit)
    of_the_period = candidates.among(chain(*dated.values()))
    scores = Counter(relevance(candidates.traits, terms_of(candidates.traits, chain(*sides))))
    scores.update({n: _MEANING * best_match * closeness[n] for n in candidates.among(closeness)})
    scores.update(dict.fromkeys(of_the_period, _DATED * best_match))

    weak = rare_word * (_WEAK if query.is_personal else _WEAK_IF_IMPERSONAL)
    return _dated_in_turn(_strong_enough(candidates, scores, weak, of_the_period), query.periods)


class _Candidates:
    """The passages that are being considered, each with its traits and its promise."""

    def __init__(self, passages: Passages, query: Query, shown: Collection[str]) -> None:
        self._passages, self._query, self._shown = passages, query, shown
        self.traits: dict[int, Traits] = {}
        self._promise: dict[int, float] = {}

    def add(self, numbers: Iterable[int]) -> None:
        for passage in self._passages.traits(sorted(set(numbers) - self.traits.keys())):
            if passage.message_id not in self._shown:
                self.traits[passage.number] = passage
                self._promise[passage.number] = promise(passage, self._query)

    def among(self, numbers: Iterable[int]) -> set[int]:
        return self.traits.keys() & numbers

    def weighed(self, scores: Mapping[int, float]) -> dict[int, float]:
        return {number: score * self._promise[number] for number, score in scores.items()}


def _add_hits_and_neighbours(candidates: _Candidates, sides: Sequence[Mapping[int, float]]) -> float:
    """Consider each side's best hits, and the neighbours of the most promising. Return the best score."""
    candidates.add(chain(*map(_best_hits, sides)))
    scores = {number: side[number] for side in sides for number in candidates.among(side)}
    promising = best_first(candidates.weighed(scores), _HITS_WITH_NEIGHBOURS)
    candidates.add(near for number in promising for near in within_reach(candidates.traits[number]))
    return max(scores.values(), default=0)


def _strong_enough(
    candidates: _Candidates, scores: Mapping[int, float], weak: float, always: Collection[int]
) -> list[Traits]:
    """Return the candidates by their worth, less those that score too little to take up room."""
    worth = candidates.weighed(scores)
    least = _LEAST_OF_THE_BEST * max(worth.values(), default=0)
    likeness = {number: (candidates.traits[number].size, each) for number, each in worth.items()}
    kept = []
    for place, number in enumerate(_with_repeats_faded(best_first(worth), worth, likeness, _REPEATS)):
        has_a_place = scores[number] >= weak or place < _PLACES_FOR_WEAK
        if number in always or (has_a_place and worth[number] >= least):
            kept.append(candidates.traits[number])
    return kept


def _said_in_likeliest(passages: Passages, query: Query) -> dict[Period, list[int]]:
    """Return a sample of each of the first few periods in which anything was said.

    What happened on a day is often told the day after, unless the question is only what was said.
    """
    longer = 0 if query.only_what_was_said else _TOLD_SOON_SECONDS
    samples: dict[Period, list[int]] = {}
    for period in [(start, end + longer) for start, end in query.periods]:
        if len(samples) < _MAX_PERIODS and (numbers := passages.said_in(period, _PER_PERIOD)):
            samples[period] = numbers
    return samples


def _best_hits(scores: Mapping[int, float]) -> list[int]:
    likely = best_first(scores, 4 * _HITS_PER_SIDE)
    return _with_repeats_faded(likely, scores, scores, _REPEATS_AMONG_HITS)[:_HITS_PER_SIDE]


def _with_repeats_faded(
    in_order: Sequence[int], scores: Mapping[int, float], likeness: Mapping[int, object], halving: int
) -> list[int]:
    """Return these in order again, fading those alike: a question often asked must not bury its answer."""
    seen: dict[object, int] = {}
    faded = {}
    for number in in_order:
        kind = likeness[number]
        repeats = seen.get(kind, 0)
        faded[number] = scores[number] / (1 + repeats / halving)
        seen[kind] = repeats + 1
    return sorted(faded, key=faded.__getitem__, reverse=True)


def _dated_in_turn(in_order: list[Traits], periods: Collection[Period]) -> list[Traits]:
    """Give every other place to the period asked about.

    That day's talk may share no word with the question, or the date may be beside the point.
    """
    if not periods:
        return in_order
    dated = [each for each in in_order if timeliness(each.time, periods) == 1]
    return list(dict.fromkeys(filter(None, chain.from_iterable(zip_longest(dated, in_order)))))
