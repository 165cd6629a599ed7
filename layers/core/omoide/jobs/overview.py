"""A memory's notes and the state of its Gist, in one reply."""

from typing import Any

from omoide.gist.state import Link, gist_json
from omoide.journal.entries import Memory
from omoide.memory.commits import current
from omoide.memory.services import Services
from omoide.memory.views import LATEST, beyond, fact_json, first_page


def show_memory(memory: Memory, after: str, services: Services) -> dict[str, Any]:
    """Years of facts can outgrow a reply, so the current ones come in pages."""
    link = Link.load(memory.user, services)
    with current(memory, services) as index:
        found = index.facts(*beyond(index, "facts", after, "not ended and not hidden"))
        facts = first_page(found)
        ended = index.facts("where ended and not hidden order by seq desc limit ?", LATEST)
        return {
            "summary": index.summary,
            "facts": [fact_json(fact) for fact in facts],
            "next": facts[-1].id if len(found) > len(facts) else None,
            "ended": [fact_json(fact) for fact in ended],
            "pending": index.unfolded(),
            "gist": gist_json(link, link.holds(memory.persona, index)),
        }
