"""What a memory has to say on a question: as a prompt, or as search results."""

from datetime import UTC
from itertools import chain

from omoide.base.errors import ModelError
from omoide.base.text import BYTES_PER_TOKEN
from omoide.index import vectors
from omoide.index.postings import best_facts
from omoide.index.rows import IN, json_list
from omoide.index.store import Index
from omoide.index.vectors import Meaning
from omoide.journal.entries import Fact, Memory, Message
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
    recent = index.messages(
        "where not hidden and origin != 'note' and id != ? order by time desc, seq desc limit ?",
        *(question.id, 2 * RECENT_EXCHANGES),
    )[::-1]
    query, budget = query_for(question, recent), budget_tokens * BYTES_PER_TOKEN
    passages = quotes.passages(index, query, meaning, question.id, [m.id for m in recent], budget)
    remembered = Remembered(
        index.summary, _standing(index, question), _related(index, query), passages, recent
    )
    return compose(persona_prompt, question, remembered, budget, voice=voice)


def facts_for(index: Index, question: Message) -> list[Fact]:
    return list(dict.fromkeys([*_standing(index, question), *_related(index, query_for(question, []))]))


def _related(index: Index, query: Query) -> list[Fact]:
    scores = best_facts(index.db, query.borrowed | query.weights, MAX_FACTS, ended=True)
    least = max(scores.values(), default=0) / 4
    facts = index.facts(f"where id {IN}", json_list(id for id in scores if scores[id] > least))
    # One that ended by being merged into its twin, which took over its sources, is still true.
    current = {(fact.id, source) for fact in facts for source in fact.sources}
    facts = [f for f in facts if current.isdisjoint((f.replaced_by, source) for source in f.sources)]
    return sorted(facts, key=lambda fact: (scores[fact.id], not fact.ended, fact.at), reverse=True)


def _standing(index: Index, question: Message) -> list[Fact]:
    """Should they not all fit, the oldest (a name, often) and the newest are kept in turn."""
    clause = """where standing and not ended and not hidden and coalesce(record ->> 'until' >= ?, true)
                order by time {} limit 40"""
    ends = (index.facts(clause.format(order), str(question.at.date())) for order in ("desc", "asc"))
    return list(dict.fromkeys(chain.from_iterable(zip(*ends, strict=True))))


def search(memory: Memory, query: str, limit: int, services: Services) -> list[Message]:
    meaning = meaning_of(query, services, MEANING_SECONDS) if words(query) else None
    with commits.current(memory, services) as index:
        latest = index.messages("order by time desc limit 1")
        now = services.now().astimezone(latest[0].at.tzinfo if latest else UTC)
        return quotes.matching(index, query, periods_in(both_ends(query), now), meaning, limit)
