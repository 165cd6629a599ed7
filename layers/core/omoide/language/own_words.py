"""Telling what a person asks for from what they only paste or quote.

A message does not record what was pasted into it, so only its shape can tell.
"""

import re

from omoide.base.text import plain, sentences_of

_MOST_CHARACTERS = 600
_MOST_LINES = 3
_MOST_SENTENCES_AFTER_A_COLON = 2
_SET_APART = re.compile(r"^[ \t]*>[^\n]*|(```|~~~|\"\"\").*?(?:\1|\Z)", re.MULTILINE | re.DOTALL)
_COLON = re.compile(r":(?=\s)|：")
_LIST_ITEM = re.compile(r"\s*(?:[-*•・]|\d\d?[.)．）])")
_QUOTED = re.compile(r'"[^"]*"|`[^`]*`|「[^」]*」|『[^』]*』|«[^»]*»|(?<!\w)\'.*?\'(?!\w)')


def is_own_request(quote: str, message: str) -> bool:
    """Return whether these words of a message are surely the person's own, and so may be an instruction."""
    typed, words = _typed_part(message), _letters(plain(quote))
    quotations = (_letters(quotation) for quotation in _QUOTED.findall(typed))
    return bool(words) and words in _letters(typed) and not any(words in each for each in quotations)


def own_words(message: str) -> str:
    """Return what the person surely says themselves in a message."""
    return _QUOTED.sub(" ", _typed_part(message))


def _typed_part(message: str) -> str:
    """Return the part of a message that has the shape of a request. Of many lines, only the first can."""
    text = _SET_APART.sub("", message).strip()
    is_a_few_lines = len([line for line in _lines(text) if not _LIST_ITEM.match(line)]) <= _MOST_LINES
    text = _before_handed_over(text[: 2 * _MOST_CHARACTERS])  # which is enough to tell
    if len(text) > _MOST_CHARACTERS:
        return ""
    return plain(text if is_a_few_lines else text.partition("\n")[0])


def _before_handed_over(text: str) -> str:
    """Return the text up to the first colon that brings in more than a remark or a list."""
    for colon in _COLON.finditer(text):
        same_line, _, below = text[colon.end() :].partition("\n")
        sentences = [sentence for sentence in sentences_of(same_line) if sentence.strip()]
        if len(sentences) > _MOST_SENTENCES_AFTER_A_COLON or not all(map(_LIST_ITEM.match, _lines(below))):
            return text[: colon.start()]
    return text


def _lines(text: str) -> list[str]:
    return [line for line in text.splitlines() if line.strip()]


def _letters(text: str) -> str:
    return re.sub(r"\W", "", text)
