"""Where in a text its sentences are, and where a quote from it is."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

from omoide.language.credentials import MASK, blanked
from omoide.language.whole_words import comparable, match

Stretch = tuple[int, int]  # its first character, and the one after its last
_CREDENTIAL = "\x1a"  # what `blanked` leaves of one
_AFTER_NO_TITLE = r"(?<!\b(?:Dr|Mr|Ms|St))(?<!\bMrs)"
_SENTENCE_END = rf"""\n|[。！？]+[」』）]*|{_AFTER_NO_TITLE}[.!?]["'”’)*_]{{0,4}}(?=\s)"""
_LONGER_NUMBER = "[0-9][-‐－][0-9]"


def sentences(text: str) -> Iterator[Stretch]:
    """Yield each sentence, or each line that has no more than one, without the space around it."""
    start = 0
    for end in [*(found.end() for found in re.finditer(_SENTENCE_END, text)), len(text)]:
        sentence = text[start:end]
        if sentence.strip():
            yield end - len(sentence.lstrip()), start + len(sentence.rstrip())
        start = end


def has_words(text: str) -> bool:
    return any(map(str.isalnum, text))


def places_of(quote: str, text: str) -> list[Stretch]:
    """Return each place at which the text has the quote, whatever its case, width, spaces or punctuation.

    If it stands anywhere as whole words, its places inside longer words and numbers are left out.
    """
    quote = quote.strip()
    wanted, _ = _letters(quote.replace(MASK, _CREDENTIAL))
    if not wanted:
        return [found.span() for found in re.finditer(re.escape(quote), text)] if quote else []
    letters, origins = _letters(blanked(text))
    matches = re.finditer(re.escape(wanted), letters)
    places = [(origins[found.start()][0], origins[found.end() - 1][1]) for found in matches]
    places = [place for place in places if _is_whole(place, text)] or places
    return [_with_punctuation(place, quote, text) for place in places]


def stands_whole(quote: str, text: str) -> bool:
    """Say whether the text has the quote, and not only inside a longer word or number."""
    return any(_is_whole(place, text) for place in places_of(quote, text))


@lru_cache(maxsize=20_000)
def _letters_of(character: str) -> str:
    return "".join(each for each in comparable(character) if unicodedata.category(each)[0] in "LNM")


def _letters(text: str) -> tuple[str, list[Stretch]]:
    """Return the text's letters and digits as they are compared, and where each came from."""
    letters, origins = [], list[Stretch]()
    for found in re.finditer(f"{_CREDENTIAL}+|\\S", text):
        letters.append(_CREDENTIAL if found[0][0] == _CREDENTIAL else _letters_of(found[0]))
        origins += [found.span()] * len(letters[-1])
    return "".join(letters), origins


def _is_whole(place: Stretch, text: str) -> bool:
    start, end = place
    before = max(0, start - 2)
    if any(
        re.fullmatch(_LONGER_NUMBER, edge) for edge in (text[before : start + 1], text[end - 1 : end + 2])
    ):
        return False
    return match(comparable(text[start:end]), text[before : end + 2]) == "whole"


def _with_punctuation(place: Stretch, quote: str, text: str) -> Stretch:
    """Widen a place by the signs that the quote starts and ends with, which may be a password's."""
    start, end = place
    lettered = [n for n, character in enumerate(quote) if _letters_of(character)] or [0]
    opening, closing = quote[: lettered[0]], quote[lettered[-1] + 1 :]
    return (
        start - len(opening) if text.endswith(opening, 0, start) else start,
        end + len(closing) if text.startswith(closing, end) else end,
    )
