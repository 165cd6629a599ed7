"""What a memory has to say on a question: as a prompt, or as search results."""

from collections.abc import Collection
from itertools import chain

from omoide.base.text import BYTES_PER_TOKEN
from omoide.index.store import Index
from omoide.index.vectors import Meaning
from omoide.journal.facts import Fact
from omoide.journal.messages import Message
from omoide.recall.facts import related_facts
from omoide.recall.prompt import RECENT_EXCHANGES, Prompt, Remembered, compose
from omoide.recall.quotes import Quotes, quotes_for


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

    def quotes(shown: Collection[str], room: int) -> Quotes:
        return quotes_for(index, question, recent, shown=shown, meaning=meaning, max_bytes=room)

    related = related_facts(index, question, recent)
    remembered = Remembered(index.lines.text(), _standing(index, question), related, quotes, recent)
    budget = budget_tokens * BYTES_PER_TOKEN
    return compose(persona_prompt, question, remembered, budget, voice=voice)


def facts_for(index: Index, question: Message) -> list[Fact]:
    return list(dict.fromkeys([*_standing(index, question), *related_facts(index, question)]))


def _standing(index: Index, question: Message) -> list[Fact]:
    """Should they not all fit, the oldest (a name, often) and the newest are kept in turn."""
    facts = index.facts.always_shown(question.at.date())
    return list(dict.fromkeys(chain.from_iterable(zip(reversed(facts), facts, strict=True))))
