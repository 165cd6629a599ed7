"""Reading a file of the Gist as people and their editors leave it."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from itertools import zip_longest
from typing import NamedTuple, Self

from omoide.base.text import one_line
from omoide.gist.files import LACKED, OF_FACTS, PLACEHOLDER, FileLine, Header, Kind, line_mark
from omoide.journal.entries import Memory
from omoide.journal.facts import MAX_FACT_BYTES
from omoide.journal.summary import ends_in_colon, is_heading, lines_of, wording

_DASHES = r"(?:--|[—–]-?|-[—–])"  # a phone's keyboard makes a dash of two hyphens
_COMMENT = re.compile(rf"(?<!\\)<!{_DASHES}([^<>]*?){_DASHES}>")
_OPENING = rf"(?<!\\)<!{_DASHES} {{0,9}}"
_HEADER = re.compile(rf"{_OPENING}(?i:omoide)\b(?: entry (\d{{1,12}}) (\w+) (\w+) ?([\w-]*))?[^>\r\n]*>?")
_MARKS_ONLY = r"(?:(?:standing|instruction|secret|until [\d-]{10})[ ,]*)+(?=-->)"
_TAG = re.compile(rf"{_OPENING}(?:([fs][0-9a-f]{{10}})\b([^<>]*)|({_MARKS_ONLY})--)(?:>|$)", re.IGNORECASE)
_MOST_PARTS = 12  # of a wrapped line


class _Part(NamedTuple):
    """A line as it was saved, which may be only a part of the line that was meant."""

    text: str
    tag: FileLine | None
    indented: bool

    @property
    def has_bullet(self) -> bool:
        return wording(self.text) != self.text


@dataclass(frozen=True)
class File:
    kind: Kind
    header: Header | None  # None if it is missing, damaged or another memory's
    text: str

    @classmethod
    def parse(cls, text: str, kind: Kind, memory: Memory) -> Self:
        for found in _HEADER.finditer(_COMMENT.sub(_mended, text)):
            header = Header(int(found[1] or 0), found[2] or "", found[4] or "")
            if header.check(memory) == found[3] and (header.marks == OF_FACTS) == (kind == "facts"):
                return cls(kind, header, text)
        return cls(kind, None, text)

    def says_the_same_as(self, other: Self) -> bool:
        """Say whether only line ends, blank lines and the write that made them tell the two apart."""
        if not self.header or not other.header or self.header.entry != other.header.entry:
            return False
        return lines_of(_HEADER.sub("", self.text)) == lines_of(_HEADER.sub("", other.text))

    def lines(self, written: Collection[str] = ()) -> list[FileLine]:
        """Return the lines that were meant. `written` has the marks of those that omoide wrote."""
        body = _HEADER.sub("", _COMMENT.sub(_mended, self.text.replace("\ufeff", "")))
        parts = [self._part(line) for line in body.splitlines() if line.strip()]
        parts = _unwrapped(parts, {*written, line_mark(PLACEHOLDER)})
        if self.kind == "facts":
            parts = [part._replace(text=wording(part.text)) for part in _without_headings(parts)]
        return [
            replace(part.tag or FileLine(""), text=text)
            for part in parts
            for text in lines_of(self._unescaped(part.text))
        ]

    def _part(self, line: str) -> _Part:
        found = _TAG.search(line)
        return _Part(one_line(_TAG.sub("", line)), _tag(found) if found else None, line[0].isspace())

    def _unescaped(self, text: str) -> str:
        return re.sub(r"\\([\\<\[])", r"\1", text) if self.kind == "facts" else text.replace(r"\<!", "<!")


def _mended(comment: re.Match[str]) -> str:
    """Return a header or a tag on one line and with its hyphens, and any other comment as it is."""
    mended = f"<!-- {re.sub('[—–]', '--', one_line(comment[1]))} -->"
    return mended if _HEADER.match(mended) or _TAG.match(mended) else comment[0]


def _tag(found: re.Match[str]) -> FileLine:
    words = (found[2] or found[3] or "").lower()
    return FileLine(
        text="",
        id=(found[1] or "").lower(),
        day=_day_after("^ ", words),
        standing="standing" in words,
        instruction="instruction" in words,
        secret="secret" in words,
        until=_day_after("until ", words),
        lacked=LACKED in words,
    )


def _day_after(start: str, words: str) -> date | None:
    with suppress(ValueError):
        if found := re.search(start + r"(\d{4}-\d\d-\d\d)", words):
            return date.fromisoformat(found[1])
    return None


def _unwrapped(parts: Sequence[_Part], written: Collection[str]) -> list[_Part]:
    """Return the parts with each wrapped line put together again."""
    whole: list[_Part] = []
    for part in parts:
        if found := _as_written(whole, part, written):
            count, joined = found
            whole[-count:] = [joined]
        elif whole and _goes_on(whole[-1], part, written):
            whole[-1] = _joined(
                [whole[-1], part], " " if (whole[-1].text[-1:] + part.text[:1]).isascii() else ""
            )
        else:
            whole.append(part)
    return whole


def _as_written(before: Sequence[_Part], last: _Part, written: Collection[str]) -> tuple[int, _Part] | None:
    """Return how many of the parts before make, with the last, a line that omoide wrote; and that line."""
    if not last.tag or line_mark(last.text) in written:
        return None
    for count in range(1, min(len(before), _MOST_PARTS) + 1):
        if before[-count].tag:
            break
        for space in (" ", ""):
            joined = _joined([*before[-count:], last], space)
            if line_mark(joined.text) in written:
                return count, joined
    return None


def _goes_on(above: _Part, part: _Part, written: Collection[str]) -> bool:
    """Say whether a part continues the list item above, as Markdown would have it."""
    if part.has_bullet or is_heading(part.text) or ends_in_colon(above.text) or (above.tag and part.tag):
        return False
    if (
        len(above.text) > MAX_FACT_BYTES
        or not above.has_bullet
        or (part.text and line_mark(part.text) in written)
    ):
        return False
    is_mid_sentence = part.text[:1].islower() and not above.text.endswith((".", "!", "?"))
    ends_a_fact = part.tag is not None and part.tag.id.startswith("f")  # each was written with a bullet
    return part.indented or (not above.tag and (ends_a_fact or is_mid_sentence or not part.text))


def _joined(parts: Sequence[_Part], space: str) -> _Part:
    text = space.join(part.text for part in parts).strip()
    return _Part(text, parts[0].tag or parts[-1].tag, parts[0].indented)


def _without_headings(parts: Sequence[_Part]) -> Iterator[_Part]:
    """Yield the parts that state something, and not those that only lay a list out."""
    for part, below in zip_longest(parts, parts[1:], fillvalue=_Part("", None, indented=False)):
        is_bold_title = re.fullmatch(r"\*\*[^*]{1,20}\*\*", part.text) and below.has_bullet
        is_underlined = not part.has_bullet and re.fullmatch(r"={3,}|-{3,}", below.text)
        is_title = is_bold_title or (is_underlined and not part.text.endswith((".", "。")))
        if part.tag or not (is_heading(part.text) or ends_in_colon(part.text) or is_title):
            yield part
