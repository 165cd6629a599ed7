"""How closely a passage, with the talk around it, matches a question."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from omoide.index.passages import Traits
from omoide.journal.messages import PAUSE
from omoide.recall.hits import Terms

# How many passages on either side a term may count for, and about how much text that is.
_LEAST_REACH, _MOST_REACH, _REACH_BYTES = 2, 6, 1000
_AFTER, _BEFORE = range(1, _MOST_REACH + 1), range(-1, -_MOST_REACH - 1, -1)
# What a term is worth to the next passage and to the one before: answers follow questions.
_FORWARDS, _BACKWARDS = 0.75, 0.5
# That halves over so much text between. A thought in several short messages stays together.
_HALVING_BYTES = 300
_LEAST_SHARE = 0.15
_SAME_DAY_SHARE = 0.25
_DAY_SECONDS = 86_400
_PAUSE_SECONDS = PAUSE.total_seconds()


def within_reach(passage: Traits) -> range:
    """Return the numbers of the passages that its terms may count for, if they are as long as it is."""
    reach = min(_MOST_REACH, max(_LEAST_REACH, _REACH_BYTES // (passage.size or 1)))
    return range(passage.number - reach, passage.number + reach + 1)


def relevance(candidates: Mapping[int, Traits], terms: Mapping[int, Terms]) -> dict[int, float]:
    """Score candidates by the terms in them or near them, and a little by those of that day's conversation.

    A term counts once, where it is nearest, so that several terms close together beat one that is repeated.
    """
    nearby: dict[int, Terms] = defaultdict(dict)
    that_day: dict[tuple[str, float], Terms] = defaultdict(dict)
    for number, found in terms.items():
        passage = candidates[number]
        that_day[_day_of(passage)].update(found)
        for neighbour, share in _shares(passage, candidates):
            reached = nearby[neighbour]
            for term, worth in found.items():
                if share * worth > reached.get(term, 0):
                    reached[term] = share * worth
    of_day = {day: _SAME_DAY_SHARE * sum(found.values()) for day, found in that_day.items()}
    return {
        number: sum(found.values()) + of_day.get(_day_of(candidates[number]), 0)
        for number, found in nearby.items()
    }


def _shares(passage: Traits, candidates: Mapping[int, Traits]) -> Iterator[tuple[int, float]]:
    """Yield the passage and its neighbours, each with the share that it gets of the passage's terms."""
    place = passage.number
    yield place, 1
    for steps, share in ((_AFTER, _FORWARDS), (_BEFORE, _BACKWARDS)):
        for step in steps:
            neighbour = candidates.get(place + step)
            if neighbour is None or neighbour.conversation != passage.conversation:
                continue
            if abs(neighbour.time - passage.time) > _PAUSE_SECONDS:
                break
            yield neighbour.number, share
            share *= 0.5 ** (neighbour.size / _HALVING_BYTES)
            if share < _LEAST_SHARE:
                break


def _day_of(passage: Traits) -> tuple[str, float]:
    return passage.conversation, passage.time // _DAY_SECONDS
