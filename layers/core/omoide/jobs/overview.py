"""A memory's notes and the state of its Gist, in one reply."""

from typing import Any

from omoide.base.errors import InvalidInputError
from omoide.gist.state import Link, gist_json
from omoide.gist.syncing import history_has_hidden_notes
from omoide.index.store import Index
from omoide.journal.entries import Memory
from omoide.journal.facts import Fact
from omoide.memory.commits import current
from omoide.memory.services import Services
from omoide.memory.views import LATEST, fact_json, page_of_facts
from omoide.notes.edit_summary import summary_json
from omoide.recall.related_facts import filtered


def show_memory(memory: Memory, query: str, after: str, services: Services) -> dict[str, Any]:
    """Return the notes; given a query, only the facts with all its words. The current ones come in pages."""
    link, model = Link.load(memory.user, services), services.settings.embeds_with
    with current(memory, services) as index:
        if query.strip():
            matching = filtered(index.facts.visible(), query)
            found = [fact for fact in matching if not fact.ended]
            ended = [fact for fact in matching if fact.ended][::-1][:LATEST]
        else:
            found, ended = index.facts.current(), index.facts.latest_ended(LATEST)
        found = _after(index, found, after) if after else found
        facts = page_of_facts(found)
        link.exposed |= any(history_has_hidden_notes(gist, memory.persona, index) for gist in link.gists)
        return summary_json(memory, index) | {
            "facts": [fact_json(fact) for fact in facts],
            "next": facts[-1].id if len(found) > len(facts) else None,
            "ended": [fact_json(fact) for fact in ended],
            "pending": index.messages.count_waiting(),
            "held": index.messages.count_held(),
            "to_embed": index.embeddings.count_missing(model) if model else 0,
            "gist": gist_json(link, link.is_up_to_date(memory.persona, index)),
        }


def _after(index: Index, facts: list[Fact], id: str) -> list[Fact]:
    """Return the facts after that one; by its date, if it has ended or been hidden since."""
    if not (last := index.facts.get(id)):
        raise InvalidInputError('"after" names none of the facts. Start again without it.', field="after")
    return facts[facts.index(last) + 1 :] if last in facts else [f for f in facts if f.at >= last.at]
