"""Finding a text in another as whole words, whatever the case, width, accents or Markdown.

A change to `readings` needs a new index VERSION.
"""

import re
import unicodedata
from collections.abc import Iterator
from typing import Literal

from omoide.base.text import one_line

Match = Literal["whole", "partial", "none"]

_RESPELLED = {
    "’": "'",
    "‘": "'",
    "“": '"',
    "”": '"',
    "ø": "o",
    "ł": "l",
    "đ": "d",
    "ı": "i",
    "æ": "ae",
    "œ": "oe",
}
_ACCENT_OR_INVISIBLE = "[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u00ad\u200b-\u200d\ufe0f\ufeff]"
_VOICING_MARKS = "\u3099\u309a"  # which make バ and パ of ハ
_EMPHASIS = r"\*\*+|__+|~~|`|\\(?=[^\w\s])|(?<![a-z0-9])[*_]|[*_](?![a-z0-9])"
_EMPHASIS_SIGNS = "*_~`\\"
_LINK = r"\[([^\[\]]{1,500})\]\([^()\s]{0,2000}\)"
_HONORIFICS = "様君氏殿達"


class _Letters(dict[int, str]):
    """A table for `str.translate`. Normalizing a whole text at once can take quadratic time."""

    def __missing__(self, code: int) -> str:
        letter = chr(code)
        if not "가" <= letter <= "힣":
            letter = re.sub(_ACCENT_OR_INVISIBLE, "", unicodedata.normalize("NFKD", letter).casefold())
        self[code] = _RESPELLED.get(letter, letter)
        return self[code]


_LETTERS = _Letters()


def comparable(text: str) -> str:
    """Return the text without case, width, accents, emphasis or layout."""
    text = text.lower() if text.isascii() else text.translate(_LETTERS)
    has_a_sign = any(map(text.__contains__, _EMPHASIS_SIGNS))  # far quicker to tell than the pattern is
    return one_line(re.sub(_EMPHASIS, "", text) if has_a_sign else text)


def readings(text: str) -> set[str]:
    """Return the text as `comparable`, with and without the addresses of its links."""
    text = comparable(text)
    return {text, re.sub(_LINK, r"\1", text)} if "](" in text else {text}


def match(wanted: str, text: str) -> Match:
    """Say how the text holds what is wanted, which must be `comparable` already."""
    found: Match = "none"
    backwards = wanted[::-1]
    for reading in readings(text):
        for start in _places(wanted, reading):
            end = start + len(wanted)
            before, after = reading[max(0, start - 2) : start][::-1], reading[end : end + 2]
            if not _goes_on(backwards, before, backwards=True) and not _goes_on(wanted, after):
                return "whole"
            found = "partial"
    return found


def _places(wanted: str, text: str) -> Iterator[int]:
    """Yield each place at which it starts. In a repeating text, comparing it whole at each is quadratic."""
    start, repeated = text.find(wanted), ""
    while start >= 0:
        yield start
        end = start + len(wanted)
        if repeated and text.startswith(repeated, end):
            start += len(repeated)
        else:
            start = text.find(wanted, start + 1)
            repeated = text[end : start + len(wanted)] if 0 <= start < end and not repeated else ""


def _goes_on(word: str, beyond: str, *, backwards: bool = False) -> bool:
    """Say whether the two characters beyond the word's end make it part of a longer word."""
    if not beyond:
        return False
    script = _script(word.rstrip(_VOICING_MARKS)[-1:])
    if beyond[0] in _VOICING_MARKS:
        return not backwards or (script == "katakana" and _script(beyond[1:]) == script)
    if beyond == "'t":
        return not backwards
    if not script or script != _script(beyond[0]):
        return False
    if script == "kanji" and len(word) > 1:
        # One kanji more makes another word (東京都 is not 京都); two are a word of their own (田中先生).
        return _script(beyond[1:]) != script and beyond[0] not in _HONORIFICS
    return backwards or script != "hangul"  # Korean particles are written onto the word


def _script(letter: str) -> str:
    """Return a name for the letter's script, or "" if its words have no edges that can be seen."""
    if not letter or "ぁ" <= letter <= "ゟ" or "\u0e00" <= letter <= "\u0eff":
        return ""
    if "ァ" <= letter <= "ヺ" or letter == "ー":
        return "katakana"
    if "\u3400" <= letter <= "\u9fff" or letter == "々":
        return "kanji"
    if "가" <= letter <= "힣":
        return "hangul"
    return "spaced" if unicodedata.category(letter)[0] in "LNM" else ""
