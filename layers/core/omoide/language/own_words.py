"""Telling what a person asks for from what they only paste or quote."""

import re

from omoide.base.text import plain, size

# A message does not record what was pasted into it, so only its shape can tell.
MAX_REQUEST_BYTES = 600
_QUOTED = re.compile(r'^>.*|"[^"]*"|`[^`]*`|「[^」]*」|『[^』]*』|«[^»]*»|(?<!\w)\'.*?\'(?!\w)')


def is_own_request(quote: str, message: str) -> bool:
    """Return whether these words of a message are surely the person's own, and so may be an instruction.

    They are if they stand in the first line of a short message, and not wholly inside quotation marks.
    """
    if size(message) > MAX_REQUEST_BYTES or not message.strip():
        return False
    line, words = plain(message.strip().splitlines()[0]), _letters(plain(quote))
    quotations = (_letters(quotation) for quotation in _QUOTED.findall(line))
    return bool(words) and words in _letters(line) and not any(words in each for each in quotations)


def _letters(text: str) -> str:
    return re.sub(r"\W", "", text)
