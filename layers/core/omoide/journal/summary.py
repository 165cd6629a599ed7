"""The summary is a list of lines. These rules say what a line is."""

import re
import secrets
from dataclasses import dataclass
from typing import Literal

from omoide.base.fields import MAX_TEXT_BYTES
from omoide.base.text import normalize, one_line

_BULLET = re.compile(
    r"^(?:[-*+–—−－＊](?:\s+|$|(?=[^\W\d]))|[•・･●○◦▪■‣·]\s*|\d{1,3}[.)．）](?:\s+|(?=[^\W\d])))"
    r"(?:\[[ xX]\]\s+)?"
)
# Also what else only lays a file out: a rule, a comment, a code fence.
_HEADING = re.compile(r"#{1,6}(\s|$)|([-=*_]{3,}|【[^】]*】|<!--[^>]*-->|```\w*)$")
_SMART_PUNCTUATION = str.maketrans({"—": "--", "–": "--", "‘": "'", "’": "'", "“": '"', "”": '"'})
_PIECE = MAX_TEXT_BYTES // 4


def line_id() -> str:
    return "s" + secrets.token_hex(5)


def typed_line_id(note: str) -> str:
    """Return the id of a line that the person typed, given that of the message which keeps it."""
    return "s" + note[1:11]


@dataclass(frozen=True)
class Line:
    """One line of the summary. Its text never changes: an edit drops it and adds another."""

    id: str
    text: str
    place: float  # lines are in this order, so a hidden one comes back where it was
    author: Literal["person", "model"] = "model"
    sources: tuple[str, ...] = ()  # messages; naming a line takes over that line's sources
    earlier: tuple[str, ...] = ()  # the lines that it has taken over from, which answers were shown
    untraced: bool = False  # it may tell of messages that `sources` does not name
    secret: bool | None = None  # None until a model or the person has judged it
    unseen: bool = False  # it was typed, and not into the Gist
    import_id: str = ""  # of the import that brought it

    @property
    def awaits_judging(self) -> bool:
        """Whether it is kept out of the Gist until a model has said if it is secret."""
        return self.secret is None and (self.unseen or bool(self.import_id))


def lines_of(text: str) -> list[str]:
    """Return the lines that say something, however they were ended or spaced."""
    lines = (one_line(line.strip("\ufeff")) for line in text.splitlines())
    return [
        line[n : n + _PIECE].strip() for line in lines if wording(line) for n in range(0, len(line), _PIECE)
    ]


def wording(line: str) -> str:
    """Return the line without its bullet."""
    return line if is_heading(line) else _BULLET.sub("", line.strip()).strip()


def identity(line: str) -> str:
    """Return what a line says, without its bullet, its width, or an editor's smart punctuation."""
    return one_line(normalize("NFKC", wording(line)).translate(_SMART_PUNCTUATION))


def is_heading(line: str) -> bool:
    return bool(_HEADING.match(line))


def ends_in_colon(line: str) -> bool:
    return line.rstrip("*_").endswith((":", "："))
