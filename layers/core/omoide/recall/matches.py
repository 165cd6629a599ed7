"""All the messages that a search finds, best first."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from omoide.index.heads import Head
from omoide.index.passages import Passages, Period, Traits
from omoide.index.postings import rarity
from omoide.index.store import Index
from omoide.language.terms import Word
from omoide.recall.hits import Hits, Side, Terms, terms_of
from omoide.recall.promise import timeliness
from omoide.recall.query import weights

MAX_READ = 2000  # for each term: of the person's passages, and as many of the others
# Of a word that is searched for in pieces, this share of them must match, or this many.
_ENOUGH_OF_A_WORD, _ENOUGH_PIECES = 0.4, 3
_ELSEWHERE_IN_THE_MESSAGE, _NEXT_TO_IT = 0.7, 0.3  # the share of a term's worth that counts from there
_LEAST_OF_THE_BEST = 0.2
_MEANING, _NEAR_ENOUGH, _MAX_BY_MEANING_ALONE = 0.8, 0.7, 5
_PERSON = 1.2
_HALVING_BYTES = 6000  # a message this long is that much likelier to hold a word by chance


class Matches(NamedTuple):
    passages: list[Traits]  # the best of each message
    is_complete: bool  # not if there are more than are read


def of_period(index: Index, period: Period, without: Collection[str]) -> Matches:
    """Return the messages of a period, oldest first."""
    heads = index.messages.page("", MAX_READ, start=datetime.fromtimestamp(period[0], UTC))
    return _listed(index, [head for head in heads if head.time < period[1]], without)


def latest(index: Index, without: Collection[str]) -> Matches:
    """Return the messages, newest first."""
    return _listed(index, index.messages.page("", MAX_READ, newest_first=True), without)


def _listed(index: Index, heads: Sequence[Head], without: Collection[str]) -> Matches:
    numbers = index.passages.first_of(head.id for head in heads if head.id not in without)
    by_message = {passage.message_id: passage for passage in index.passages.traits(numbers.values())}
    return Matches([by_message[head.id] for head in heads if head.id in by_message], len(heads) < MAX_READ)


def of_words(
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
