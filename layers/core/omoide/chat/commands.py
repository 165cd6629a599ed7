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
    """Return the command that the text is, whatever its case, width or final punctuation."""
    if len(text) > _LONGEST:
        return None
    said = plain(text)
    while said and (unicodedata.category(said[-1])[0] in "PZ" or said[-1] == "~"):
        said = said[:-1]
    return _COMMANDS.get(said)
