"""The `recall` and `read` tools. Each thing in a result is an object with an `id`."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import tzinfo
from typing import TYPE_CHECKING, Any

from omoide.base.errors import NotFoundError
from omoide.base.fields import Fields
from omoide.base.text import clip, size
from omoide.index.store import Index
from omoide.journal.entries import Memory
from omoide.journal.facts import Fact
from omoide.journal.messages import MAX_MESSAGE_BYTES, Message
from omoide.language.credentials import masked
from omoide.memory.commits import current
from omoide.memory.services import Services

if TYPE_CHECKING:
    from omoide.recall.results import Result

RESULT_BYTES = 16_000
MAX_HITS = 20
_HIT_BYTES = 800  # what a hit takes, as a rule, with its neighbours
_TURNS_AROUND = 2


@dataclass(frozen=True)
class Lookups:
    memory: Memory
    zone: tzinfo
    services: Services
    room: int = RESULT_BYTES  # about how much a result may take
    without: Collection[str] = ()  # the ids of what must not be found

    def recall(self, given: Fields) -> dict[str, Any]:
        """Return a page of the messages that match; with nothing to match, of the latest ones."""
        from omoide.recall.search import Search, search  # here, since most cold starts never search

        most = max(2, min(MAX_HITS, self.room // _HIT_BYTES))
        limit = min(most, given.integer("limit", 1, MAX_HITS, most))
        wanted = Search.parse(given, "query", self.zone)
        wanted = replace(wanted, limit=limit, for_model=True, without=self.without)
        found = search(self.memory, wanted, self.services)
        return {
            "facts": [fact_for_model(fact) for fact in found.facts[:most]],
            "messages": [self._hit_json(hit, self.room // len(found.results)) for hit in found.results],
            "total": found.total,
            **({} if found.total_is_exact else {"note": "There are more. A shorter period reaches them."}),
            "next": found.next,
        }

    def read(self, given: Fields) -> dict[str, Any]:
        id, start = given.text("id", 100, required=True), given.integer("after", 0, MAX_MESSAGE_BYTES)
        with current(self.memory, self.services) as index:
            message = index.messages.get(id) if self._usable(index, [id]) else None
            if not message:
                raise NotFoundError("There is no message with that id.", field="id")
            before = self._beside(index, message, newest_first=True)
            after = self._beside(index, message, newest_first=False)
        page = message.content[start:].encode()[: self.room].decode(errors="ignore")
        end = start + len(page)
        return {
            **self._message_json(message, page),
            "next": str(end) if end < len(message.content) else None,
            "before": before,
            "after": after,
        }

    def _hit_json(self, result: "Result", room: int) -> dict[str, Any]:
        whole = result.message.content
        hit = self._message_json(result.message, whole if size(whole) <= room else result.excerpt)
        if hit["content"] != whole:
            hit["shortened"] = True
        for side, neighbour in (("before", result.before), ("after", result.after)):
            if neighbour:
                hit[side] = _neighbour_json(neighbour, neighbour.content)
        return hit

    def _beside(self, index: Index, message: Message, *, newest_first: bool) -> list[dict[str, Any]]:
        if not message.conversation:
            return []
        heads = index.messages.page(
            message.id, _TURNS_AROUND, newest_first=newest_first, conversation=message.conversation
        )
        turns = index.messages.many(self._usable(index, [head.id for head in heads]))
        return [_neighbour_json(turn, clip(masked(turn.content), self.room // 16)) for turn in turns]

    def _usable(self, index: Index, ids: list[str]) -> set[str]:
        return index.visible(ids).difference(index.hides.refused(ids), self.without)

    def _message_json(self, message: Message, content: str) -> dict[str, Any]:
        speaker = {"name": message.name} if message.name else {}
        at = message.at.astimezone(self.zone).isoformat()
        return {"id": message.id, "kind": message.role, **speaker, "at": at, "content": content}


def _neighbour_json(message: Message, content: str) -> dict[str, Any]:
    return {"id": message.id, "kind": message.role, "content": content}


def fact_for_model(fact: Fact) -> dict[str, Any]:
    dates = {"at": fact.at, "until": fact.until, "ended": fact.ended}
    return {"id": fact.id, "text": masked(fact.text)} | {
        name: date.isoformat() for name, date in dates.items() if date
    }


def ids_in(result: Any) -> list[str]:
    """Return the ids of all the things in a result."""
    if isinstance(result, list):
        return [id for part in result for id in ids_in(part)]
    if isinstance(result, dict):
        return [*([result["id"]] if "id" in result else []), *ids_in(list(result.values()))]
    return []


def without_things(result: Any, ids: Collection[str]) -> Any:
    """Return a result with these things reduced to their ids."""
    if isinstance(result, list):
        return [without_things(part, ids) for part in result]
    if not isinstance(result, dict):
        return result
    if result.get("id") in ids:
        return {"id": result["id"], "hidden": True}
    return {name: without_things(part, ids) for name, part in result.items()}
