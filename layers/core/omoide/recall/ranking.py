"""Which passages to quote for a question, best first. docs/recall.md tells how."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import chain, zip_longest
from typing import TypeVar

from omoide.index.postings import best_first, rarity
from omoide.index.searching import Passages, Period, Traits
from omoide.journal.messages import PAUSE
from omoide.language.passages import ABOUT_SELF, ASKS, LASTING, MAX_BYTES
from omoide.recall.hits import Terms, look_up, terms_of, totals
from omoide.recall.query import Query, with_speakers

_HITS_PER_SIDE = 100
_HITS_WITH_NEIGHBOURS = 60
_MAX_PERIODS = 3
_PER_PERIOD = 150
_TOLD_SOON_SECONDS = 86_400
# What the nearest in meaning gets, of the best match in words.
_MEANING = 1.5
_OTHERS_IF_IMPERSONAL = 0.4  # the share of that for what others said, if the question is about nobody
_PLAINLY_NEAR = 4  # standard deviations. If nothing is that near, the nearest gets less.
_MEANING_FAVOURS_SHORT = 0.4  # a long text is somewhat near to many questions
_SHORT_ENOUGH_BYTES = 150  # a shorter one is often only a reaction
_NEAREST_WITH_NEIGHBOURS, _NEIGHBOUR_IN_MEANING = 40, 1.3
_DATED = 0.15  # what any passage of the period asked about gets, of the best match
# A match is weak below this share of a word that was said only once. A question that is about nobody
# and no time, such as how to boil an egg, has to match much better.
_WEAK, _WEAK_IF_IMPERSONAL = 0.1, 0.8
_PLACES_FOR_WEAK = 6  # they may take only the first few places
_LEAST_OF_THE_BEST = 0.08
# So many repeats halve a score: among the hits, where many are alike, and in the end.
_REPEATS_AMONG_HITS, _REPEATS = 40, 4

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

# The factors of a passage's prior.
_PERSON = 1.3
_PERSON_WHEN_ASKED_ABOUT = 2.0
_PERSON_WHEN_THE_ASSISTANT_IS_ASKED_ABOUT = 0.7
_NAMED_SPEAKER = 3.0
_FIRST_PERSON = 1.3
_LASTING = 1.5
_SHORT_QUESTION = 0.75
_SHORT_QUESTION_TERMS = 20  # a longer one tells things too
_USUAL_BYTES, _SIZE_MATTERS = 200, 0.3
_LONG_MESSAGE_POWER = 0.6
_LONG_REPLY_POWER_WHEN_ASKED_ABOUT = 0.2
_FEW_TERMS = 3
_TOLD_AFTERWARDS, _TOLD_AFTERWARDS_SECONDS = 0.4, 7 * 86_400
_Item = TypeVar("_Item")


def ranked(
    passages: Passages, query: Query, nearness: Mapping[int, float], shown: Collection[str]
) -> list[Traits]:
    """Return the passages worth quoting, best first, but none of the messages that are `shown` anyway.

    `nearness` has the passages that are nearest in meaning, each with its standard deviations.
    """
    query = with_speakers(query, passages.speakers())
    dated = _said_in_likeliest(passages, query)
    sides = look_up(passages, query, list(dated))

    candidates = _Candidates(passages, query, shown)
    candidates.add(chain(nearness, *dated.values()))
    best_hit = _add_hits_and_neighbours(candidates, [totals(found) for found in sides])
    by_meaning = _shares_by_meaning(candidates, nearness, query)

    rare_word = rarity(1, passages.last)
    best_match = max(rare_word, best_hit)
    of_the_period = candidates.among(chain(*dated.values()))
    scores = Counter(_relevance(candidates.traits, terms_of(candidates.traits, chain(*sides))))
    for_meaning = _MEANING * best_match
    # Where words and meaning agree, each strengthens the other.
    scores.update({number: share * (for_meaning + scores[number]) for number, share in by_meaning.items()})
    scores.update(dict.fromkeys(of_the_period, _DATED * best_match))

    weak = rare_word * (_WEAK if query.is_personal else _WEAK_IF_IMPERSONAL)
    return _dated_in_turn(_strong_enough(candidates, scores, weak, of_the_period), query.periods)


class _Candidates:
    """The passages that are being considered, each with its traits and its prior."""

    def __init__(self, passages: Passages, query: Query, shown: Collection[str]) -> None:
        self._passages, self._query, self._shown = passages, query, shown
        self.traits: dict[int, Traits] = {}
        self._priors: dict[int, float] = {}

    def add(self, numbers: Iterable[int]) -> None:
        for passage in self._passages.traits(sorted(set(numbers) - self.traits.keys())):
            if passage.message_id not in self._shown:
                self.traits[passage.number] = passage
                self._priors[passage.number] = _prior(passage, self._query)

    def among(self, numbers: Iterable[int]) -> set[int]:
        return self.traits.keys() & numbers

    def weighed(self, scores: Mapping[int, float]) -> dict[int, float]:
        return {number: score * self._priors[number] for number, score in scores.items()}


def _add_hits_and_neighbours(candidates: _Candidates, sides: Sequence[Mapping[int, float]]) -> float:
    """Consider each side's best hits, and the neighbours of the most promising. Return the best score."""
    candidates.add(chain(*map(_best_hits, sides)))
    scores = {number: side[number] for side in sides for number in candidates.among(side)}
    promising = best_first(candidates.weighed(scores), _HITS_WITH_NEIGHBOURS)
    candidates.add(near for number in promising for near in _within_reach(candidates.traits[number]))
    return max(scores.values(), default=0)


def _shares_by_meaning(
    candidates: _Candidates, nearness: Mapping[int, float], query: Query
) -> dict[int, float]:
    """Return each near passage's share of the weight of meaning. What answers or follows it has one too."""
    traits, top = candidates.traits, max([_PLAINLY_NEAR, *nearness.values()])
    own = {}
    for number in candidates.among(nearness):
        length = 0.1 + max(traits[number].size, _SHORT_ENOUGH_BYTES) / _USUAL_BYTES
        own[number] = nearness[number] / top / length**_MEANING_FAVOURS_SHORT
    best = best_first(candidates.weighed(own), _NEAREST_WITH_NEIGHBOURS)
    candidates.add(number + step for number in best for step in (-1, 1, 2))
    shares = dict(own)
    for number in best:
        for neighbour, share in _neighbours(traits[number], traits):
            shares[neighbour] = max(shares.get(neighbour, 0), own[number] * share * _NEIGHBOUR_IN_MEANING)
    if query.is_personal:
        return shares
    return {n: share * (1 if traits[n].by_person else _OTHERS_IF_IMPERSONAL) for n, share in shares.items()}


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
    """Give every other place to the period asked about, each of its days in turn.

    That day's talk may share no word with the question, or the date may be beside the point.
    """
    if not periods:
        return in_order
    by_day, midnight = defaultdict(list), next(iter(periods))[0]
    for passage in in_order:
        if timeliness(passage.time, periods) == 1:
            by_day[(passage.time - midnight) // _DAY_SECONDS].append(passage)
    return in_turn([in_turn(by_day.values()), in_order])


def in_turn(lists: Iterable[Iterable[_Item]]) -> list[_Item]:
    """Return the first of each list, then the second of each, and so on, with no item twice."""
    return list(dict.fromkeys(filter(None, chain.from_iterable(zip_longest(*lists)))))


def _within_reach(passage: Traits) -> range:
    """Return the numbers of the passages that its terms may count for, if they are as long as it is."""
    reach = min(_MOST_REACH, max(_LEAST_REACH, _REACH_BYTES // (passage.size or 1)))
    return range(passage.number - reach, passage.number + reach + 1)


def _relevance(candidates: Mapping[int, Traits], terms: Mapping[int, Terms]) -> dict[int, float]:
    """Score candidates by the terms in them or near them, and a little by those of that day's conversation.

    A term counts once, where it is nearest, so that several terms close together beat one that is repeated.
    """
    nearby = {number: dict(found) for number, found in terms.items()}
    that_day: dict[tuple[str, float], Terms] = defaultdict(dict)
    for number, found in terms.items():
        passage, pairs = candidates[number], found.items()
        that_day[_day_of(passage)].update(found)
        for neighbour, share in _neighbours(passage, candidates):
            reached = nearby.setdefault(neighbour, {})
            for term, worth in pairs:
                if term not in reached or share * worth > reached[term]:
                    reached[term] = share * worth
    of_day = {day: _SAME_DAY_SHARE * sum(found.values()) for day, found in that_day.items()}
    return {
        number: sum(found.values()) + of_day.get(_day_of(candidates[number]), 0)
        for number, found in nearby.items()
    }


def _neighbours(passage: Traits, candidates: Mapping[int, Traits]) -> list[tuple[int, float]]:
    """Return the passage's neighbours, each with the share that it gets of the passage's terms."""
    place, conversation, time, found = passage.number, passage.conversation, passage.time, []
    for steps, share in ((_AFTER, _FORWARDS), (_BEFORE, _BACKWARDS)):
        for step in steps:
            neighbour = candidates.get(place + step)
            if neighbour is None or neighbour.conversation != conversation:
                continue
            if abs(neighbour.time - time) > _PAUSE_SECONDS:
                break
            found.append((place + step, share))
            share *= 0.5 ** (neighbour.size / _HALVING_BYTES)
            if share < _LEAST_SHARE:
                break
    return found


def _day_of(passage: Traits) -> tuple[str, float]:
    return passage.conversation, passage.time // _DAY_SECONDS


def _prior(passage: Traits, query: Query) -> float:
    """Return how likely a passage is to be worth its room, whatever words it shares with the question."""
    factor = _for_length(passage, query)
    if passage.cues:
        factor *= _for_cues(passage)
    if passage.by_person:
        factor *= _for_the_person(query)
    if passage.speaker in query.speakers:
        factor *= _NAMED_SPEAKER
    if query.periods:
        factor *= 1 + timeliness(passage.time, query.periods)
    return factor


def timeliness(time: float, periods: Iterable[Period]) -> float:
    """Return 1 within a period, less in the days after it, when it is often told of, and else 0."""
    seconds_late = min((time - end for start, end in periods if start <= time), default=None)
    if seconds_late is None or seconds_late > _TOLD_AFTERWARDS_SECONDS:
        return 0
    return 1 if seconds_late < 0 else _TOLD_AFTERWARDS


def _for_length(passage: Traits, query: Query) -> float:
    """Return less for a passage that takes much room, is one of many in its message, or says nothing."""
    room = 1 - _SIZE_MATTERS + _SIZE_MATTERS * passage.size / _USUAL_BYTES
    terms = passage.term_count + 0.5
    factor = terms / (terms + _FEW_TERMS) / room
    is_own_words = passage.by_person and passage.start == 0  # people put those before what they paste
    if passage.message_size > MAX_BYTES and not is_own_words:
        power = _LONG_REPLY_POWER_WHEN_ASKED_ABOUT if query.about_assistant else _LONG_MESSAGE_POWER
        factor /= (passage.message_size / MAX_BYTES) ** power
    return factor


def _for_cues(passage: Traits) -> float:
    factor = 1.0
    if passage.cues & ABOUT_SELF:
        factor *= _FIRST_PERSON
    if passage.cues & LASTING and passage.by_person:
        factor *= _LASTING
    if passage.cues & ASKS and passage.term_count <= _SHORT_QUESTION_TERMS:
        factor *= _SHORT_QUESTION
    return factor


def _for_the_person(query: Query) -> float:
    if query.about_assistant:
        return _PERSON_WHEN_THE_ASSISTANT_IS_ASKED_ABOUT
    if query.about_person:
        return _PERSON_WHEN_ASKED_ABOUT
    return 1 if query.speakers else _PERSON
