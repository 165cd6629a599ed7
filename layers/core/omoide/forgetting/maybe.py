"""What may also tell of a thing that goes. It is only offered: the person ticks it, or a model names it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from math import sqrt
from typing import NamedTuple

from omoide.forgetting.naming import Doubt, Selection
from omoide.forgetting.repeats import most_uses_of_a_rare_word
from omoide.index.postings import rarity
from omoide.index.searching import Terms
from omoide.index.store import Index
from omoide.journal.facts import Fact
from omoide.journal.parts import parts_among, with_blanks
from omoide.journal.summary import Line
from omoide.language.distinctive import is_number, words_of
from omoide.language.terms import content_words, long_numbers, terms

_SOMEONES_NAME = 25  # messages may hold a word, and it still be that of one person or one affair
_MOST_WITH_A_TEXT = 1000
_MOST_FACTS = 100
_MOST_WORDS = 300
# In standard deviations. Any text has some that are fairly near, so only those that stand well out count.
_NEAR, _MOST_FOR_MEANING = 4.5, 8
_COMPARED, _OFFERED_FOR_EACH = 5, 5
_LINKED = 1000.0  # above any score by words
_LINKED_BY_WORDS: dict[Doubt, float] = {"part_of_a_word": 0, "shares_words": 4}


class Candidate(NamedTuple):
    id: str
    why: Doubt
    score: float  # by words, about 2 to 10 for each one shared
    terms: frozenset[str] = frozenset()  # those that it shares


def maybe(index: Index, found: Selection) -> list[Candidate]:
    """Return the things that stay but may tell of what goes, best first."""
    offered = [*_linked(index, found), *_sharing_words(index, found), *_near_in_meaning(index, found)]
    best: dict[str, Candidate] = {}
    for candidate in sorted(offered, key=lambda each: (-each.score, each.id)):
        if candidate.id not in found.why and candidate.id not in found.target.spared:
            best.setdefault(candidate.id, candidate)
    # A reply goes with its question, so one of the two is enough.
    replies = {header.id for header in index.messages.headers(best) if header.reply_to in best}
    return [candidate for id, candidate in best.items() if id not in replies]


def _linked(index: Index, found: Selection) -> Iterator[Candidate]:
    visible, hints = index.visible(found.doubtful), frozenset[str]().union(*found.hints)
    for id, why in found.doubtful.items():
        if id in visible or why == "earlier_wording":
            shared = hints if why == "shares_words" else frozenset()
            yield Candidate(id, why, _LINKED_BY_WORDS.get(why, _LINKED), shared)


def _near_in_meaning(index: Index, found: Selection) -> Iterator[Candidate]:
    """Yield what is nearest to the facts that go, and to the latest of the person's messages that do."""
    said = [each.id for each in reversed(index.messages.headers(found.messages)) if each.role == "user"]
    for nearest in index.embeddings.near_to([*sorted(found.facts)[:_COMPARED], *said[:_COMPARED]]):
        nearness = {**nearest.messages, **nearest.facts}
        staying = index.visible(id for id in nearness if nearness[id] >= _NEAR and id not in found.why)
        for id in sorted(staying, key=nearness.__getitem__, reverse=True)[:_OFFERED_FOR_EACH]:
            yield Candidate(id, "near_in_meaning", min(nearness[id], _MOST_FOR_MEANING))


def _sharing_words(index: Index, found: Selection) -> Iterator[Candidate]:
    wanted = _most_telling(Counter(word for text in found.texts for word in words_of(text)))
    spellings = _spellings(found.target.text)
    going = found.messages.union(parts_among(found.parts))
    rare, occurrences = most_uses_of_a_rare_word(index), index.occurrences
    most = max(_SOMEONES_NAME, rare, max(wanted.values(), default=0))
    theirs = occurrences.of_rare(wanted, most, by_person=True, besides=going)
    answers = occurrences.of_rare(theirs, rare, by_person=False, besides=going)
    theirs |= occurrences.of_rare(spellings, _MOST_WITH_A_TEXT, by_person=True, besides=going)
    answers |= occurrences.of_rare(spellings, _MOST_WITH_A_TEXT, by_person=False, besides=going)
    worth = {
        word: rarity(1 + len(holders), index.messages.count())
        * sqrt(wanted[word] or 1)
        * (2 if is_number(word) else 1)
        for word, holders in theirs.items()
    }
    shared: dict[str, set[Terms]] = {}
    for word, holders in theirs.items():
        for id in (*holders, *answers.get(word, ())):
            shared.setdefault(id, set()).add(word)
    for id, text in _notes_and_rests(index, found, worth):
        its_terms = terms(text)
        shared[id] = {word for word in worth if word <= its_terms}
    for id, its_words in shared.items():
        if its_words:
            yield Candidate(id, "shares_words", _score(its_words, worth), frozenset().union(*its_words))


def _most_telling(uses: Counter[Terms]) -> Counter[Terms]:
    """Keep the numbers and the most used words. A long conversation has thousands, each with its holders."""
    best_first = sorted(uses, key=lambda word: (not is_number(word), -uses[word], sorted(word)))
    return Counter({word: uses[word] for word in best_first[:_MOST_WORDS]})


def _score(shared: Iterable[Terms], worth: Mapping[Terms, float]) -> float:
    """Add up what the words are worth. Each counts less than a rarer one, or long texts would come first."""
    best_first = sorted((worth[word] for word in shared), reverse=True)
    return sum(each / place**2 for place, each in enumerate(best_first, 1))


def _spellings(text: str) -> set[Terms]:
    """Return the terms that a search would find the text by, however it is spaced or in whichever kana."""
    return {each for each in map(frozenset, (content_words(text), long_numbers(text))) if each}


def _notes_and_rests(
    index: Index, found: Selection, worth: Mapping[Terms, float]
) -> Iterator[tuple[str, str]]:
    """Yield the ids and texts of the notes that may hold a word, and of what stays of cut messages."""
    weights = {term: each for word, each in worth.items() for term in word}
    facts = index.facts.matching(weights, _MOST_FACTS + len(found.facts), ended=True)
    notes: list[Fact | Line] = [*facts, *index.lines.visible()]
    for note in notes:
        yield note.id, " ".join([note.text, *(note.keywords if isinstance(note, Fact) else ())])
    parts = parts_among(found.parts)
    gaps = index.hides.parts(parts)
    for message in index.messages.as_stored(index.visible(parts)):
        if message.role == "user":
            yield message.id, with_blanks(message.content, [*parts[message.id], *gaps.get(message.id, ())])
