"""What a memory has to say on a question: as a prompt, or as search results."""

from datetime import UTC
from itertools import chain

from omoide.base.errors import ModelError
from omoide.base.text import BYTES_PER_TOKEN
from omoide.index import vectors
from omoide.index.store import Index
from omoide.index.vectors import Meaning
from omoide.journal.entries import Memory
from omoide.journal.facts import Fact
from omoide.journal.messages import Message
from omoide.language.terms import words
from omoide.memory import commits
from omoide.memory.services import Services
from omoide.ports import Deadline
from omoide.recall import quotes
from omoide.recall.prompt import RECENT_EXCHANGES, Prompt, Remembered, compose
from omoide.recall.query import Query, both_ends, periods_in, query_for

MEANING_SECONDS = 1.5
MAX_FACTS = 12


def meaning_of(text: str, services: Services, seconds: float) -> Meaning | None:
    """Return the text's embedding, or None if word search has to do alone."""
    if services.embedder is None:
        return None
    model = services.settings.embedding_model
    query = vectors.text_to_embed(text, "query", model)
    try:
        [vector] = services.embedder.embed([query], Deadline(min(seconds, MEANING_SECONDS)))
    except ModelError:
        return None
    return Meaning(model, vectors.encode(vector))


def prompt_for(
    index: Index,
    persona_prompt: str,
    question: Message,
    *,
    budget_tokens: int,
    voice: bool,
    meaning: Meaning | None,
) -> Prompt:
    latest = index.messages.latest_elsewhere("", 2 * RECENT_EXCHANGES + 1)
    recent = index.messages.many(head.id for head in latest if head.id != question.id)
    query, budget = query_for(question, recent), budget_tokens * BYTES_PER_TOKEN
    passages = quotes.passages(index, query, meaning, question.id, [m.id for m in recent], budget)
    remembered = Remembered(
        index.lines.text(), _standing(index, question), _related(index, query), passages, recent
    )
    return compose(persona_prompt, question, remembered, budget, voice=voice)


def facts_for(index: Index, question: Message) -> list[Fact]:
    return list(dict.fromkeys([*_standing(index, question), *_related(index, query_for(question, []))]))


def _related(index: Index, query: Query) -> list[Fact]:
    scores = index.facts.matching(query.borrowed | query.weights, MAX_FACTS, ended=True)
    least = max(scores.values(), default=0) / 4
    facts = [fact for fact in scores if scores[fact] > least]
    return sorted(facts, key=lambda fact: (scores[fact], not fact.ended, fact.at), reverse=True)


def _standing(index: Index, question: Message) -> list[Fact]:
    """Should they not all fit, the oldest (a name, often) and the newest are kept in turn."""
    facts = index.facts.always_shown(question.at.date())
    return list(dict.fromkeys(chain.from_iterable(zip(reversed(facts), facts, strict=True))))


def search(memory: Memory, query: str, limit: int, services: Services) -> list[Message]:
    meaning = meaning_of(query, services, MEANING_SECONDS) if words(query) else None
    with commits.current(memory, services) as index:
        latest = index.messages.many(head.id for head in index.messages.page("", 1, newest_first=True))
        now = services.now().astimezone(latest[0].at.tzinfo if latest else UTC)
        return quotes.matching(index, query, periods_in(both_ends(query), now), meaning, limit)
