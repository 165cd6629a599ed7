"""The summary is a list of lines. These rules say what a line is, and how many fit."""

import re
import secrets
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Literal

from omoide.base.fields import MAX_TEXT_BYTES
from omoide.base.text import clip, one_line, size

SUMMARY_BYTES = 2400  # what a model may write; a person may write up to MAX_TEXT_BYTES
_BULLET = re.compile(
    r"^(?:[-*+–—−－＊](?:\s+|$|(?=[^\W\d]))|[•・･●○◦▪■‣·]\s*|\d{1,3}[.)．）](?:\s+|(?=[^\W\d])))"
    r"(?:\[[ xX]\]\s+)?"
)
# Also what else only lays a file out: a rule, a comment, a code fence.
_HEADING = re.compile(r"#{1,6}(\s|$)|([-=*_]{3,}|【[^】]*】|<!--[^>]*-->|```\w*)$")
_PIECE = MAX_TEXT_BYTES // 4


def line_id() -> str:
    return "s" + secrets.token_hex(5)


@dataclass(frozen=True)
class Line:
    """Its text never changes: an edit drops it and adds another."""

    id: str
    text: str
    place: float  # lines are in this order, so a hidden one comes back where it was
    author: Literal["person", "model"] = "model"
    sources: tuple[str, ...] = ()  # messages; naming a line takes over that line's sources
    untraced: bool = False  # it may tell of messages that `sources` does not name
    secret: bool | None = None  # None until a model or the person has judged it
    batch: str = ""  # the id of the import that brought it


def lines_of(text: str) -> list[str]:
    """Return the lines that say something, each once, however they were ended or spaced."""
    lines = (one_line(line.strip("\ufeff")) for line in text.splitlines())
    return unique(line[n : n + _PIECE] for line in lines for n in range(0, len(line), _PIECE))


def unique(lines: Iterable[str]) -> list[str]:
    first: dict[str, str] = {}
    for line in lines:
        first.setdefault(identity(line), line)
    return [line for key, line in first.items() if key]


def wording(line: str) -> str:
    """Return the line without its bullet."""
    return line if is_heading(line) else _BULLET.sub("", line.strip()).strip()


def identity(line: str) -> str:
    """Two lines are the same line if only their bullets, spacing or character width differ."""
    return one_line(unicodedata.normalize("NFKC", wording(line)))


def is_heading(line: str) -> bool:
    return bool(_HEADING.match(line))


def fitted(lines: Sequence[str], max_bytes: int = MAX_TEXT_BYTES) -> str:
    """Join the last lines that fit. Keeping the first ones would freeze a summary that only grows."""
    count = sum(total <= max_bytes + 1 for total in accumulate(size(line) + 1 for line in reversed(lines)))
    return clip("\n".join(lines[-max(count, 1) :]), max_bytes)
