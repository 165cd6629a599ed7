"""The facts that a question or a search is about, and the messages that facts show to be outdated."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import date
from itertools import chain
from typing import NamedTuple

from omoide.index.embeddings import Nearest
from omoide.index.store import Index
from omoide.journal.facts import Fact
from omoide.language.terms import content_words, simplified, terms
from omoide.recall.query import Query, both_ends, search_words, sought_in, weights
from omoide.recall.ranking import in_turn

MAX_FACTS = 12
_LEAST_OF_THE_BEST = 0.25
_RELATED_WEIGHT = 0.5
# In standard deviations. A fact takes little room, so a prompt has those that are only somewhat near.
_SOMEWHAT_NEAR, _SOMEWHAT_NEAR_IF_IMPERSONAL = 1.5, 2.5


def related_facts(index: Index, query: Query, nearest: Nearest, outdating: Iterable[Fact]) -> list[Fact]:
    """Return the facts that bear on a question, best first. Some may have ended.

    What has taken the place of those, and of the `outdating` ones, comes too.
    """
    by_words = _best(index, weights(chain(*query.related), _RELATED_WEIGHT) | query.weights, MAX_FACTS)
    least = _SOMEWHAT_NEAR if query.is_personal else _SOMEWHAT_NEAR_IF_IMPERSONAL
    found = in_turn([by_words, near_in_meaning(index, nearest, least)])[:MAX_FACTS]
    successors = [each for fact in outdating for each in _successor(index, fact)][:MAX_FACTS]
    return in_turn([with_successors(index, found), successors])


def near_in_meaning(index: Index, nearest: Nearest, least: float) -> list[Fact]:
    """Return the visible facts that are at least so near, the nearest first."""
    ids = index.visible(id for id, nearness in nearest.facts.items() if nearness >= least)
    facts = [fact for fact in index.facts.many(ids) if not fact.duplicate] if ids else []
    return sorted(facts, key=lambda fact: nearest.facts[fact.id], reverse=True)[:MAX_FACTS]


def with_successors(index: Index, facts: Iterable[Fact]) -> list[Fact]:
    """Return the facts, each that has ended after the one that now stands in its place."""
    return list(dict.fromkeys(each for fact in facts for each in (*_successor(index, fact), fact)))


def _successor(index: Index, fact: Fact) -> list[Fact]:
    """Return the last in the line of those that replaced a fact, if it is visible."""
    line = [fact]
    while (
        following := line[-1].replaced_by and index.facts.get(line[-1].replaced_by)
    ) and following not in line:
        line.append(following)
    return [last for last in line[1:][-1:] if index.visible([last.id])]


class Outdated(NamedTuple):
    """That a message says something that is no longer true."""

    facts: Sequence[Fact]  # which were drawn from it, and have ended
    label: str


def outdated_among(index: Index, messages: Collection[str], today: date) -> dict[str, Outdated]:
    """Return, by their ids, those of the messages that are the source of a fact which has ended."""
    facts = [fact for fact in index.facts.drawn_from(messages) if not fact.duplicate]
    if not any(_end_of(fact, today) for fact in facts):
        return {}
    visible, by_source = index.visible(fact.id for fact in facts), defaultdict(list)
    for fact in facts:
        for source in set(fact.sources).intersection(messages) if fact.id in visible else ():
            by_source[source].append(fact)
    found = {}
    for source, drawn in by_source.items():
        if ended := {fact: end for fact in drawn if (end := _end_of(fact, today))}:
            extent = "OUTDATED" if len(ended) == len(drawn) else "partly OUTDATED"
            found[source] = Outdated(list(ended), f"{extent} since {max(ended.values())}")
    return found


def _end_of(fact: Fact, today: date) -> date | None:
    if fact.ended:
        return fact.ended.date()
    return fact.until if fact.until and fact.until < today else None


def facts_matching(index: Index, text: str, most: int) -> list[Fact]:
    """Return the facts that hold a word of a search, best first. Some may have ended."""
    sought = sought_in(text)

    def holds_a_word(words: str) -> bool:
        found = terms(words)
        return any(word.has_pieces_in(found) and word.is_in_order_in(words) for word in sought)

    best = _best(index, weights(search_words(text)), 3 * most)
    return [fact for fact in best if holds_a_word(_words_of(fact))][:most]


def filtered(facts: Iterable[Fact], text: str) -> list[Fact]:
    """Return those of the facts that hold every typed word, in any of its forms or as the start of one."""
    typed = {word: content_words(word) for word in simplified(both_ends(text)).split()}
    if any(typed.values()):  # then words like "the" do not count
        typed = {word: its_terms for word, its_terms in typed.items() if its_terms}

    def holds_all(words: str) -> bool:
        plain = simplified(words)
        rest = [each for word, each in typed.items() if not re.search(f"(?<![a-z]){re.escape(word)}", plain)]
        return not rest or (all(rest) and set().union(*rest) <= terms(words))

    return [fact for fact in facts if not fact.duplicate and holds_all(_words_of(fact))]


def _words_of(fact: Fact) -> str:
    return " ".join([fact.text, *fact.keywords])


def _best(index: Index, wanted: Mapping[str, float], limit: int) -> list[Fact]:
    scores = index.facts.matching(wanted, limit, ended=True)
    least = _LEAST_OF_THE_BEST * max(scores.values(), default=0)
    facts = [fact for fact in scores if scores[fact] > least]
    return sorted(facts, key=lambda fact: (scores[fact], not fact.ended, fact.at), reverse=True)
