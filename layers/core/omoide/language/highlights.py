"""Where in a text the terms of a search are."""

import re
from collections.abc import Collection, Iterator
from functools import lru_cache

from omoide.language.spellings import KANJI
from omoide.language.terms import terms

Span = tuple[int, int]  # the start and the end, in code points

# Scripts that are searched by pairs of characters, and what one word of any other looks like.
_UNSPACED = f"(?:{KANJI}|[ぁ-ゖァ-ヺーｦ-ﾟ가-힣\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff])"
_LETTER = f"(?:(?!{_UNSPACED})[^\\W_]|[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0dff])"
_WORD = rf"{_LETTER}+(?:(?:['’-]|(?<=\d)[,.](?=\d)){_LETTER}+)*(?:\+\+?|#)?"
_TOKEN = f"(?P<unspaced>{_UNSPACED}+)|{_WORD}|[☀-➿🌀-🫿]"
_LONGEST_SPELLING = 4  # in kana, of a word that may be searched for in kanji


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
    return terms(f"a {token}")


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
