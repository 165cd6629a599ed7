"""How a message that a search found is shown: an excerpt around the match, and its neighbours."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

from omoide.base.text import clip, end_of, size
from omoide.index.passages import Traits
from omoide.index.store import Index
from omoide.journal.messages import Message
from omoide.language.credentials import blanked, masked
from omoide.language.highlights import Span, highlights
from omoide.memory.views import message_json, page_of_messages
from omoide.recall.quote_section import GAP

_MARGIN_CHARACTERS = 80  # the least that an excerpt shows on either side of its matches
_NEIGHBOUR_BYTES = 300


@dataclass(frozen=True)
class Result:
    message: Message
    excerpt: str
    highlights: list[Span]  # in the excerpt
    before: Message | None  # its neighbours in its conversation: the end of one, the start of the other
    after: Message | None

    def as_json(self, title: str) -> dict[str, Any]:
        return {
            **message_json(self.message),
            "title": title,
            "excerpt": self.excerpt,
            "highlights": [list(span) for span in self.highlights],
            "before": self.before and message_json(self.before),
            "after": self.after and message_json(self.after),
        }


def results_for(
    index: Index,
    passages: Sequence[Traits],
    terms: Collection[str],
    *,
    without: Collection[str],
    for_model: bool,
) -> list[Result]:
    """Return the results for as many of the first passages as fit in a reply."""
    heads = {head.id: head for head in index.messages.heads(passage.message_id for passage in passages)}
    ids = page_of_messages([heads[passage.message_id] for passage in passages])
    neighbours = {id: index.messages.neighbours(heads[id]) for id in ids}
    read = index.messages.many(
        {*ids, *(id for pair in neighbours.values() for id in pair if id and id not in without)}
    )
    messages = {m.id: replace(m, content=blanked(m.content)) if for_model else m for m in read}

    def shown(text: str) -> str:
        return masked(text) if for_model else text

    results = []
    for passage in passages[: len(ids)]:
        if message := messages.get(passage.message_id):
            before, after = (messages.get(id) for id in neighbours[message.id])
            excerpt = shown(_excerpt(message.content, passage, terms))
            result = Result(
                replace(message, content=shown(message.content)),
                excerpt,
                highlights(excerpt, terms),
                before and replace(before, content=shown(_shortened_to_its_end(before.content))),
                after and replace(after, content=shown(clip(after.content, _NEIGHBOUR_BYTES))),
            )
            results.append(result)
    return results


def _excerpt(content: str, passage: Traits, terms: Collection[str]) -> str:
    """Return a short message whole; of a long one, about a passage's length from just before the match."""
    if passage.size == passage.message_size:
        return content
    encoded = content.encode()
    offset = len(encoded[: passage.start].decode())
    text = encoded[passage.start : passage.start + passage.size].decode()
    spans = highlights(text, terms) or [(0, 0)]
    start = max(0, offset + spans[0][0] - _MARGIN_CHARACTERS)
    end = max(offset + spans[-1][1] + _MARGIN_CHARACTERS, start + len(text))
    return (GAP if start else "") + content[start:end] + (GAP if end < len(content) else "")


def _shortened_to_its_end(text: str) -> str:
    if size(text) <= _NEIGHBOUR_BYTES:
        return text
    return GAP + end_of(text, _NEIGHBOUR_BYTES)
