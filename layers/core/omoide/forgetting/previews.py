"""How a selection, and the list of hides, look to a client."""

from collections.abc import Iterator, Sequence, Set
from dataclasses import replace
from typing import Any

from omoide.base.errors import InvalidInputError, NotFoundError
from omoide.base.text import clip, size
from omoide.forgetting.maybe import Candidate, maybe
from omoide.forgetting.naming import Selection
from omoide.index.headers import Header, count_messages, without_file_texts
from omoide.index.hides import Act
from omoide.index.store import Index
from omoide.journal.entries import Memory
from omoide.journal.parts import parts_among, with_gaps
from omoide.language.credentials import masked
from omoide.language.stretches import sentences
from omoide.language.terms import terms
from omoide.memory.commits import current
from omoide.memory.services import Services
from omoide.memory.views import LATEST, fact_json, line_json, message_json
from omoide.recall.results import highlights

HIDES_PER_PAGE = 20
_SHOWN_OF_EACH_HIDE = 20
_SHOWN_BYTES = 2000
_MOST_OFFERED = 50
_OFFERED_BYTES = 400


def preview_json(index: Index, found: Selection) -> dict[str, Any]:
    """Return what goes and why, and what may also tell of it."""
    offered = maybe(index, found)
    return selection_json(index, found) | {
        "maybe": list(candidates_json(index, found, offered[:_MOST_OFFERED])),
        "maybe_count": len(offered),
    }


def selection_json(index: Index, found: Selection, most: int = LATEST, skip: int = 0) -> dict[str, Any]:
    """Return `most` things of each kind, oldest first, and how many there are in all."""
    page = slice(skip, skip + most)
    messages = index.messages.many(header.id for header in _listed(index, found)[page])
    titles = index.titles.many(found.titles)[page]
    things = {
        "messages": [message_json(replace(m, content=clip(m.content, _SHOWN_BYTES))) for m in messages],
        "parts": _parts_json(index, found, page),
        "facts": [fact_json(fact) for fact in index.facts.many(found.facts)[page]],
        "lines": [line_json(line) for line in index.lines.many(found.lines)[page]],
    }
    for thing in (thing for listed in things.values() for thing in listed if thing["id"] in found.why):
        thing["why"] = found.why[thing["id"]]
    return things | {
        "titles": [title.text for title in titles],
        "title_ids": [title.id for title in titles],
        "count": count_json(index, found),
        "summary": bool(found.lines),
        "partial": list(found.doubtful.values()).count("part_of_a_word"),
    }


def _listed(index: Index, found: Selection) -> list[Header]:
    """Return the messages and the files; of a file's text, only the parts that were asked for."""
    headers = index.messages.headers(found.messages)
    whole = set(without_file_texts(headers))
    return [each for each in headers if each in whole or found.why.get(each.id) in ("named", "holds_text")]


def count_json(index: Index, found: Selection) -> dict[str, int]:
    count = count_messages(index.messages.headers(found.messages)) | {"facts": len(found.facts)}
    return count | {"parts": len(found.parts)} if found.parts else count


def _parts_json(index: Index, found: Selection, page: slice) -> list[dict[str, Any]]:
    by_message = parts_among(found.parts)
    parts = [part for header in index.messages.headers(by_message) for part in by_message[header.id]][page]
    messages = {message.id: message for message in index.messages.as_stored(part.message for part in parts)}
    return [
        {
            "id": part.id,
            "message": message.id,
            "role": message.role,
            "conversation": message.conversation,
            "at": message.at.isoformat(),
            "content": clip(part.words_in(message.content), _SHOWN_BYTES),
        }
        for part in parts
        if (message := messages.get(part.message))
    ]


def candidates_json(index: Index, found: Selection, offered: Sequence[Candidate]) -> Iterator[dict[str, Any]]:
    """Yield what is offered. A message reads as it will without the parts that go."""
    ids = [candidate.id for candidate in offered]
    going, gaps = parts_among(found.parts), index.hides.parts(ids)
    things: dict[str, tuple[str, str, str | None]] = {}
    for each in index.messages.as_stored(ids):
        text = with_gaps(each.content, [*going.get(each.id, ()), *gaps.get(each.id, ())])
        things[each.id] = each.role, text, each.at.isoformat()
    things |= {fact.id: ("fact", fact.text, fact.at.isoformat()) for fact in index.facts.many(ids)}
    things |= {line.id: ("line", line.text, None) for line in index.lines.many(ids)}
    things |= {title.id: ("title", title.text, None) for title in index.titles.many(ids)}
    for candidate in offered:
        if candidate.id in things:
            kind, text, at = things[candidate.id]
            content = _excerpt(masked(text), candidate.terms)
            shared = [content[start:end] for start, end in highlights(content, candidate.terms)]
            about = {"why": candidate.why, "words": list(dict.fromkeys(shared))}
            yield {"id": candidate.id, "kind": kind, "content": content, "at": at} | about


def _excerpt(text: str, shared: Set[str]) -> str:
    """Return a short text whole; and of a long one, from the sentence with the most of those terms."""
    if size(text) <= _OFFERED_BYTES:
        return text
    start, _ = max(sentences(text), key=lambda at: len(shared & terms(text[at[0] : at[1]])), default=(0, 0))
    return ("…" if start else "") + clip(text[start:], _OFFERED_BYTES)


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
    longest = max(map(len, (_listed(index, found), found.parts, found.facts, found.lines)))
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
    latest = [header.id for header in index.messages.headers(hidden)[::-1][:most]]
    latest += [fact.id for fact in index.facts.many(hidden)[::-1][:most]]
    shown = selection_json(index, Selection.of(index, latest))
    return {"messages": shown["messages"][::-1], "facts": shown["facts"][::-1]}
