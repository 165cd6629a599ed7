"""All the messages that a search finds, best first."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from omoide.index.passages import Passages, Period, Traits
from omoide.index.postings import rarity
from omoide.language.terms import Word
from omoide.recall.hits import Hits, add_combinations
from omoide.recall.promise import timeliness
from omoide.recall.query import weights

MAX_PER_TERM = 5000  # of the person's passages, and as many of the others
_ENOUGH_OF_A_WORD, _ENOUGH_PIECES = 0.4, 3
_LEAST_OF_THE_BEST = 0.2
_MEANING, _NEAR_ENOUGH, _MAX_BY_MEANING_ALONE = 0.8, 0.7, 5
_PERSON = 1.2
_HALVING_BYTES, _HALVING_MESSAGE_BYTES = 3000, 10_000


class Matches(NamedTuple):
    passages: list[Traits]  # the best of each message
    is_complete: bool  # not if a word is in more passages than are read


def of_period(passages: Passages, period: Period) -> Matches:
    """Return the messages of a period, oldest first."""
    numbers = passages.said_in(period, MAX_PER_TERM)
    # Only a period with twice as many as that is sampled, and then to no fewer than two thirds of it.
    found = sorted(passages.traits(numbers), key=lambda passage: (passage.time, passage.number))
    return Matches(found, len(numbers) < MAX_PER_TERM * 2 // 3)


def of_words(
    passages: Passages,
    words: Sequence[Word],
    closeness: Mapping[int, float],
    *,
    within: Period | None,
    favoured: Sequence[Period],
) -> Matches:
    """Return the messages that hold one of the words, or are very near in meaning."""
    found, is_complete = _hits(passages, weights(words), within)
    scores = _scores(found, words)
    nearest = sorted(closeness, key=closeness.__getitem__, reverse=True)[:_MAX_BY_MEANING_ALONE]
    numbers = scores.keys() | {number for number in nearest if closeness[number] > _NEAR_ENOUGH}
    start, end = within or (float("-inf"), float("inf"))
    candidates = [passage for passage in passages.traits(sorted(numbers)) if start <= passage.time < end]
    best = max((scores.get(passage.number, 0) for passage in candidates), default=0) or 1
    match = {
        p.number: scores.get(p.number, 0) / best + _MEANING * closeness.get(p.number, 0) for p in candidates
    }

    def worth(passage: Traits) -> tuple[float, float]:
        score = match[passage.number] * (1 + timeliness(passage.time, favoured))
        score /= 1 + passage.size / _HALVING_BYTES + passage.message_size / _HALVING_MESSAGE_BYTES
        return score * (_PERSON if passage.by_person else 1), passage.time

    by_message: dict[str, Traits] = {}
    for passage in sorted(candidates, key=worth, reverse=True):
        if match[passage.number] >= _LEAST_OF_THE_BEST:
            by_message.setdefault(passage.message_id, passage)
    return Matches(list(by_message.values()), is_complete)


def _hits(passages: Passages, wanted: Mapping[str, float], within: Period | None) -> tuple[list[Hits], bool]:
    """Return each term's hits, and whether they are all that there are."""
    found, cut_short = [], list[tuple[Hits, bool]]()
    for term, weight in wanted.items():
        sides = {
            side: passages.holding([term], by_person=side, limit=MAX_PER_TERM, period=within)
            for side in (True, False)
        }
        if numbers := {*sides[True], *sides[False]}:
            found.append(Hits(term, weight * rarity(len(numbers), passages.last), numbers))
            cut_short += [(found[-1], side) for side in sides if len(sides[side]) == MAX_PER_TERM]
    for side in (True, False):
        add_combinations(passages, [hits for hits, its_side in cut_short if its_side == side], by_person=side)
    return found, not cut_short


def _scores(found: Sequence[Hits], words: Sequence[Word]) -> dict[int, float]:
    """Score the passages that hold a word, or a good part of one: a stray piece is no match."""
    holders = {hits.term: hits.numbers for hits in found}
    scores: dict[int, float] = {}
    for word in words:
        pieces = Counter(number for term in word for number in holders.get(term, ()))
        enough = min(_ENOUGH_OF_A_WORD * len(word), _ENOUGH_PIECES)
        scores |= {number: 0 for number, count in pieces.items() if count >= enough}
    for hits in found:
        for number in hits.numbers & scores.keys():
            scores[number] += hits.worth
    return scores
