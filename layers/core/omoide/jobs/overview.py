"""A memory's notes and the state of its Gist, in one reply."""

from typing import Any

from omoide.base.errors import InvalidInputError
from omoide.gist.state import Link, gist_json
from omoide.journal.entries import Memory
from omoide.memory.commits import current
from omoide.memory.services import Services
from omoide.memory.views import LATEST, fact_json, line_json, page_of_facts


def show_memory(memory: Memory, after: str, services: Services) -> dict[str, Any]:
    """Years of facts can outgrow a reply, so the current ones come in pages."""
    link = Link.load(memory.user, services)
    with current(memory, services) as index:
        found = index.facts.current()
        if after:
            if not (last := index.facts.get(after)):
                raise InvalidInputError('"after" names none of the facts. Start again without it.')
            ids = [fact.id for fact in found]
            found = found[ids.index(after) + 1 :] if after in ids else [f for f in found if f.at >= last.at]
        facts = page_of_facts(found)
        return {
            "summary": index.lines.text(),
            "lines": [line_json(line) for line in index.lines.visible()],
            "facts": [fact_json(fact) for fact in facts],
            "next": facts[-1].id if len(found) > len(facts) else None,
            "ended": [fact_json(fact) for fact in index.facts.latest_ended(LATEST)],
            "pending": index.messages.count_waiting(),
            "gist": gist_json(link, link.holds(memory.persona, index)),
        }
