"""How a message that a search found is shown: an excerpt around the match, and its neighbours."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from omoide.base.text import clip, end_of, size
from omoide.index.searching import Traits
from omoide.index.store import Index
from omoide.journal.messages import Message
from omoide.language.credentials import blanked, masked
from omoide.language.terms import KANJI
from omoide.language.terms import terms as terms_in
from omoide.memory.views import message_json, page_of_messages
from omoide.recall.quotes import GAP

_MARGIN_CHARACTERS = 80  # the least that an excerpt shows on either side of its matches
_NEIGHBOUR_BYTES = 300

Span = tuple[int, int]  # the start and the end, in code points

# Scripts that are searched by pairs of characters, and what one word of any other looks like.
_UNSPACED = f"(?:{KANJI}|[ぁ-ゖァ-ヺーｦ-ﾟ가-힣\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff])"
_LETTER = f"(?:(?!{_UNSPACED})[^\\W_]|[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0dff])"
_WORD = rf"{_LETTER}+(?:(?:['’-]|(?<=\d)[,.](?=\d)){_LETTER}+)*(?:\+\+?|#)?"
_TOKEN = f"(?P<unspaced>{_UNSPACED}+)|{_WORD}|[☀-➿🌀-🫿]"
_LONGEST_SPELLING = 4  # in kana, of a word that may be searched for in kanji


@dataclass(frozen=True)
class Result:
    message: Message
    excerpt: str
    highlights: list[Span]  # in the excerpt
    before: Message | None  # its neighbours in its conversation: the end of one, the start of the other
    after: Message | None
    is_only_near: bool = False  # in meaning: it holds no word of the search
    outdated: str = ""  # since when, if a fact that was drawn from it has ended

    def as_json(self, title: str) -> dict[str, Any]:
        return {
            **message_json(self.message),
            "title": title,
            "near_in_meaning": self.is_only_near,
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
    headers = {
        header.id: header for header in index.messages.headers(passage.message_id for passage in passages)
    }
    ids = page_of_messages([headers[passage.message_id] for passage in passages])
    neighbours = {id: index.messages.neighbours(headers[id]) for id in ids}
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


def highlights(text: str, wanted: Collection[str]) -> list[Span]:
    """Return the spans of the words that have one of these terms, in order, joined where they touch."""
    spans: list[Span] = []
    for start, end in _matching(text, set(wanted)):
        if spans and start <= spans[-1][1]:
            spans[-1] = (spans[-1][0], max(end, spans[-1][1]))
        else:
            spans.append((start, end))
    return spans


def _matching(text: str, wanted: set[str]) -> Iterator[Span]:
    for token in re.finditer(_TOKEN, text):
        if wanted.isdisjoint(_terms_of_token(token[0])):
            continue
        if token["unspaced"]:
            yield from _shortest_matching(text, token.start(), token.end(), wanted)
        else:
            yield token.span()


@lru_cache(maxsize=4000)
def _terms_of_token(token: str) -> set[str]:
    # The word in front lets a capital tell a name from a stop word, as it does within a sentence.
    return terms_in(f"a {token}")


def _shortest_matching(text: str, first: int, last: int, wanted: set[str]) -> Iterator[Span]:
    """Yield the pieces of a run of characters that have a wanted term which their inner pieces lack."""
    for start in range(first, last):
        longest = min(start + _LONGEST_SPELLING, last)
        if wanted.isdisjoint(_terms_of_token(text[start:longest])):
            continue
        for end in range(start + 1, longest + 1):
            found = wanted & _terms_of_token(text[start:end])
            if found and found - _terms_of_token(text[start + 1 : end]) - _terms_of_token(
                text[start : end - 1]
            ):
                yield start, end
