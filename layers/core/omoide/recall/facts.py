"""The facts that a question or a search is about."""

from collections.abc import Mapping
from itertools import chain

from omoide.index.embeddings import Nearest
from omoide.index.store import Index
from omoide.journal.facts import Fact
from omoide.recall.query import Query, search_words, weights

MAX_FACTS = 12
_LEAST_OF_THE_BEST = 0.25
_RELATED_WEIGHT = 0.5


def related_facts(index: Index, query: Query, nearest: Nearest) -> list[Fact]:
    """Return the facts that share the most with a question, best first. Some may have ended."""
    return _best(index, weights(chain(*query.related), _RELATED_WEIGHT) | query.weights, MAX_FACTS)


def facts_matching(index: Index, text: str, limit: int = MAX_FACTS) -> list[Fact]:
    """Return the facts that a search for the text finds, best first. Some may have ended."""
    return _best(index, weights(search_words(text)), limit)


def _best(index: Index, wanted: Mapping[str, float], limit: int) -> list[Fact]:
    scores = index.facts.matching(wanted, limit, ended=True)
    least = _LEAST_OF_THE_BEST * max(scores.values(), default=0)
    facts = [fact for fact in scores if scores[fact] > least]
    return sorted(facts, key=lambda fact: (scores[fact], not fact.ended, fact.at), reverse=True)
