"""The few commands that work with no model. Each counts only as a whole message."""

import unicodedata
from typing import Literal

from omoide.base.text import plain

Command = Literal["forget", "undo"]
_COMMANDS: dict[str, Command] = {
    "forget that": "forget",
    "今のは忘れて": "forget",
    "undo that": "undo",
    "元に戻して": "undo",
}
_LONGEST = 100  # characters, with any spaces and punctuation


def command_in(text: str) -> Command | None:
    return _COMMANDS.get(_as_said(text))


def is_go_on(text: str) -> bool:
    return _as_said(text) in ("go on", "続けて")


def _as_said(text: str) -> str:
    """Return a short text without regard to its case, width or final punctuation."""
    if len(text) > _LONGEST:
        return ""
    said = plain(text)
    while said and (unicodedata.category(said[-1])[0] in "PZ" or said[-1] == "~"):
        said = said[:-1]
    return said
