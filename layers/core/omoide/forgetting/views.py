"""How a selection, and the list of hides, look to a client."""

from dataclasses import replace
from typing import Any

from omoide.base.errors import InvalidInputError, NotFoundError
from omoide.base.text import clip
from omoide.forgetting.selection import Selection
from omoide.index.hides import Act
from omoide.index.store import Index
from omoide.journal.entries import Memory
from omoide.memory.commits import current
from omoide.memory.services import Services
from omoide.memory.views import LATEST, fact_json, line_json, message_json

HIDES_PER_PAGE = 20
_SHOWN_OF_EACH_HIDE = 20
_SHOWN_BYTES = 2000


def selection_json(index: Index, found: Selection, most: int = LATEST, skip: int = 0) -> dict[str, Any]:
    """Return `most` things of each kind, oldest first, and how many there are in all."""
    part = slice(skip, skip + most)
    messages = index.messages.many(head.id for head in index.messages.heads(found.messages)[part])
    return {
        "messages": [message_json(replace(m, content=clip(m.content, _SHOWN_BYTES))) for m in messages],
        "facts": [fact_json(fact) for fact in index.facts.many(found.facts)[part]],
        "lines": [line_json(line) for line in index.lines.many(found.lines)[part]],
        "titles": [title.text for title in index.titles.many(found.titles)[part]],
        "count": {"messages": len(found.messages), "facts": len(found.facts)},
        "summary": bool(found.lines),
        "partial": found.partial,
    }


def list_hides(memory: Memory, after: str, services: Services) -> dict[str, Any]:
    """Return a page of the hides in force, newest first; and on the first page, the latest hidden things."""
    with current(memory, services) as index:
        if after and not index.hides.act(after):
            raise InvalidInputError('"after" names no hide. Start again without it.', field="after")
        acts = index.hides.acts(after, HIDES_PER_PAGE + 1)
        page = acts[:HIDES_PER_PAGE]
        return {
            "hides": [_act_json(index, act, _SHOWN_OF_EACH_HIDE) for act in page],
            "next": page[-1].id if acts[HIDES_PER_PAGE:] else None,
            **_latest_hidden(index, 0 if after else LATEST),
        }


def show_hide(memory: Memory, id: str, skip: int, services: Services) -> dict[str, Any]:
    with current(memory, services) as index:
        if not (act := index.hides.act(id)):
            raise NotFoundError("There is no hide with that id.", field="hide")
        return _act_json(index, act, LATEST, skip)


def _act_json(index: Index, act: Act, most: int, skip: int = 0) -> dict[str, Any]:
    found = Selection.of(
        index, act.ids if act.is_replacement else set(act.ids) - index.hides.replaced(act.ids)
    )
    longest = max(len(found.messages), len(found.facts), len(found.lines))
    following = str(skip + most) if longest > skip + most else None
    return {
        "id": act.id,
        "kind": "replace" if act.is_replacement else "hide",
        "at": act.at.isoformat(),
        **selection_json(index, found, most, skip),
        "next": following,
    }


def _latest_hidden(index: Index, most: int) -> dict[str, Any]:
    hidden = index.hides.all_hidden()
    latest = [head.id for head in index.messages.heads(hidden)[::-1][:most]]
    latest += [fact.id for fact in index.facts.many(hidden)[::-1][:most]]
    shown = selection_json(index, Selection.of(index, latest))
    return {"messages": shown["messages"][::-1], "facts": shown["facts"][::-1]}
