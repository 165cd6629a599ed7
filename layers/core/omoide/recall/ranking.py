"""How much a passage is worth showing for a question. docs/figures.md says how it was tuned."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import chain, groupby, zip_longest
from typing import NamedTuple

from omoide.language.terms import Word
from omoide.recall.query import Query

PAUSE_SECONDS = 3600
# What a term is worth to the passages around the one that holds it. Answers follow questions, and
# a speaker goes on with a subject two turns later.
LENT = {-4: 0.15, -3: 0.15, 3: 0.25, -2: 0.35, 4: 0.35, -1: 0.5, 2: 0.6, 1: 0.7, 0: 1.0}
SEEDS = 250
CANDIDATES = 350
MEANING = 0.8
NAMED_SPEAKER = 2.7
TOLD_AFTERWARDS_SECONDS = 7 * 86_400


class Hits(NamedTuple):
    term: str
    weight: float
    rows: set[int]


class Traits(NamedTuple):
    number: int
    size: int
    time: int
    user: bool
    speaker: str
    asking: int


def next_number(last: int, pause_seconds: float) -> int:
    """Neighbours differ by one. After a pause, the numbers jump so far that nothing is lent across it."""
    return last + 1 + (max(LENT) if pause_seconds > PAUSE_SECONDS else 0)


def asking(text: str) -> int:
    """Return 2 for a text that ends in a question, 1 for one that holds a question, and else 0."""
    return text.rstrip().endswith(("?", "？")) + ("?" in text or "？" in text)


def totals(found: Iterable[Hits]) -> dict[int, float]:
    scores: dict[int, float] = defaultdict(float)
    for hits in found:
        for row in hits.rows:
            scores[row] += hits.weight
    return scores


def best(scores: Mapping[int, float], limit: int) -> list[int]:
    """Of equals, the newer comes first."""
    return sorted(sorted(scores, reverse=True), key=scores.__getitem__, reverse=True)[:limit]


def varied(scores: Mapping[int, float], patience: int) -> list[int]:
    """Return the best first, with equals fading: what was asked a hundred times must not bury its answer."""
    faded: dict[int, float] = {}
    for score, rows in groupby(best(scores, len(scores)), scores.__getitem__):
        for n, row in enumerate(rows):
            faded[row] = score / (1 + n / patience)
    return sorted(faded, key=faded.__getitem__, reverse=True)


def relevance(found: Sequence[Hits], meaning: Mapping[int, float]) -> dict[int, float]:
    """Score the best hits and their neighbours, about 1 for the best. A term counts once, where nearest."""
    own = totals(found)
    top = max(own.values(), default=1)
    seeds = {*varied(own, 40)[:SEEDS], *meaning}
    scores: dict[int, float] = defaultdict(float)
    for hits in found:
        rows, nearest = hits.rows & seeds, dict[int, float]()
        for distance, share in LENT.items():
            nearest |= dict.fromkeys([row + distance for row in rows], share * hits.weight / top)
        for row, score in nearest.items():
            scores[row] += score
    for row, closeness in meaning.items():
        scores[row] += MEANING * closeness
    return scores


def in_order(
    candidates: Sequence[Traits], scores: Mapping[int, float], query: Query, speakers: Collection[str]
) -> list[int]:
    """Weigh each candidate's relevance by who said it, when, and whether it tells or only asks."""
    questions = {each.number for each in candidates if each.asking}
    usual_size = sum(each.size for each in candidates) / (len(candidates) or 1) + 1
    timely = {each.number: timeliness(each.time, query.periods) for each in candidates}

    def worth(each: Traits) -> float:
        score = scores.get(each.number, 0)
        if each.number - 1 in questions:
            score = max(score, 0.9 * scores.get(each.number - 1, 0))
        score = score / (0.75 + 0.25 * each.size / usual_size) + 0.15
        score *= 1 + timely[each.number]
        if speakers:
            score *= NAMED_SPEAKER if each.speaker in speakers else 1
        elif each.user:
            score *= query.favours_user
        return score * (0.75 if each.asking == 2 else 1)

    ranked = varied({each.number: worth(each) for each in candidates}, 4)
    # Taking turns: that day's talk may share no word with the question, or the date may be beside the point.
    in_turn = zip_longest((number for number in ranked if timely[number] == 1), ranked)
    return list(dict.fromkeys(filter(None, chain.from_iterable(in_turn))))


def timeliness(time: float, periods: Iterable[tuple[float, float]]) -> float:
    """What happened in a period is often told in the days after it."""
    late = [time - end for start, end in periods if start <= time]
    return 0 if not late or min(late) > TOLD_AFTERWARDS_SECONDS else 1 if min(late) < 0 else 0.4


def matches(found: Sequence[Hits], words: Iterable[Word]) -> dict[int, float]:
    """Score the rows that hold a word, or a good part of one: a stray piece is no match."""
    rows = {hits.term: hits.rows for hits in found}
    real: set[int] = set()
    for word in words:
        pieces = Counter(row for term in word for row in rows.get(term, ()))
        real.update(row for row, count in pieces.items() if count >= min(0.4 * len(word), 3))
    scores = totals(found)
    top = max(scores.values(), default=1)
    return {row: scores[row] / top for row in real}
