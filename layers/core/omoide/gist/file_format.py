"""The two files of a persona in the Gist: writing them, and reading them as people's editors leave them."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from itertools import zip_longest
from typing import Literal, NamedTuple, Self

from omoide.accounts.personas import NAME
from omoide.base.text import digest, one_line
from omoide.journal.entries import DEFAULT_PERSONA, Memory
from omoide.journal.facts import MAX_FACT_BYTES, Fact
from omoide.journal.summary import Line, ends_in_colon, identity, is_heading, lines_of, wording
from omoide.language.credentials import masked
from omoide.notes.likeness import fingerprint_of

Kind = Literal["summary", "facts"]
PLACEHOLDER = "(secret)"
LACKED = "kept, though a later save lacked it: delete it again if you meant to"
# Where a summary's header has its fingerprints, so that neither file can pass for the other.
OF_FACTS = "facts"
_DASHES = r"(?:--|[—–]-?|-[—–])"  # a phone's keyboard makes a dash of two hyphens
_COMMENT = re.compile(rf"(?<!\\)<!{_DASHES}([^<>]*?){_DASHES}>")
_OPENING = rf"(?<!\\)<!{_DASHES} {{0,9}}"
_HEADER = re.compile(rf"{_OPENING}(?i:omoide)\b(?: entry (\d{{1,12}}) (\w+) (\w+) ?([\w-]*))?[^>\r\n]*>?")
_DATES = r"until [\d-]{10}|on [\d-]{10}(?:[T ][\d:+]++)?|repeat (?:FREQ|RRULE)(?:[\w=;:,+]|-(?!->))++"
_MARK = f"standing|instruction|secret|notify|{_DATES}"
_MARKS_ONLY = rf"(?:(?:{_MARK})[ ,]*)+(?=-->)"
_TAG = re.compile(rf"{_OPENING}(?:([fs][0-9a-f]{{10}})\b([^<>]*)|({_MARKS_ONLY})--)(?:>|$)", re.IGNORECASE)
_MOST_PARTS = 12  # of a wrapped line


def file_names(persona: str) -> tuple[str, str]:
    """Return the names of the summary and of the facts."""
    stem = "chatgpt-assistant" if persona == DEFAULT_PERSONA else f"omoide.{persona}"
    return f"{stem}.txt", f"{stem}.facts.md"


def file_name(persona: str, kind: Kind) -> str:
    summary, facts = file_names(persona)
    return summary if kind == "summary" else facts


def persona_of(file_name: str) -> str | None:
    found = re.fullmatch(rf"omoide\.({NAME})\.(?:txt|facts\.md)", file_name)
    persona = found[1].lower() if found else DEFAULT_PERSONA
    return persona if file_name in file_names(persona) else None


def line_fingerprint(text: str) -> str:
    return fingerprint_of(identity(text))


@dataclass(frozen=True)
class Header:
    """A file's first line, which names the entry that the file was made from.

    A summary's also has a fingerprint for each line, since a line that has been dropped is no longer stored.
    """

    entry: int
    write: str  # differs for each write
    fingerprints: str

    def check(self, memory: Memory) -> str:
        return digest(memory.key, str(self.entry), self.write, self.fingerprints, length=6)

    def written(self, memory: Memory) -> str:
        fields = f"{self.entry} {self.write} {self.check(memory)} {self.fingerprints}".strip()
        return f"<!-- omoide entry {fields} (keep this line) -->"


@dataclass(frozen=True)
class FileLine:
    """A line of either file: its text, and what the tag at its end says."""

    text: str
    id: str = ""
    day: date | None = None
    standing: bool = False
    instruction: bool = False
    secret: bool = False
    until: date | None = None
    on: str = ""  # this and `repeat` are as they were typed
    repeat: str = ""
    notify: bool = False
    lacked: bool = False  # the tag asks whether the person had meant to delete it

    @classmethod
    def of(cls, note: Fact | Line) -> Self:
        if isinstance(note, Line):
            return cls(masked(note.text), note.id)
        line = cls(masked(note.text), note.id, note.at.date(), note.standing, note.instruction)
        return replace(line, until=note.until, on=note.on, repeat=note.repeat, notify=note.notify)

    @cached_property
    def fingerprint(self) -> str:
        return line_fingerprint(self.text)

    @cached_property
    def is_placeholder(self) -> bool:
        return identity(self.text) == PLACEHOLDER

    @property
    def tag(self) -> str:
        words = [self.id, str(self.day)] if self.day else [self.id]
        words += [name for name in ("standing", "instruction", "secret") if getattr(self, name)]
        words += [f"{name} {value}" for name in ("on", "until", "repeat") if (value := getattr(self, name))]
        if self.notify:
            words.append("notify")
        if self.lacked:
            words.append(LACKED)
        return f"<!-- {' '.join(words)} -->"


def fingerprints_of(lines: Iterable[FileLine]) -> list[str]:
    return [line.fingerprint for line in lines]


def files_for(
    memory: Memory,
    entry: int,
    write: str,
    summary: Sequence[Line],
    facts: Sequence[Fact],
    withheld: Collection[str],
    lacked: Collection[str] = (),
) -> dict[str, str]:
    """Return both files by name. The notes with the `withheld` ids show only as placeholders."""

    def shown(note: Fact | Line) -> FileLine:
        line = replace(FileLine.of(note), lacked=note.id in lacked)
        return replace(line, text=PLACEHOLDER, secret=True) if note.id in withheld else line

    lines = list(map(shown, summary))
    fingerprints = "".join(line.fingerprint for line in lines if not line.secret)
    contents = (
        [Header(entry, write, fingerprints).written(memory), *map(_in_summary, lines), ""],
        [Header(entry, write, OF_FACTS).written(memory), *map(_in_facts, map(shown, facts)), ""],
    )
    return dict(zip(file_names(memory.persona), map("\n".join, contents), strict=True))


def _in_summary(line: FileLine) -> str:
    text = line.text.replace("<!", r"\<!")  # so that it cannot become a tag or a header
    return f"{text} {line.tag}"


def _in_facts(line: FileLine) -> str:
    text = re.sub(r"[\\<\[]", r"\\\g<0>", line.text)  # so that it cannot become a tag, HTML or a link
    return f"- {text} {line.tag}"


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
            if header.check(memory) == found[3] and (header.fingerprints == OF_FACTS) == (kind == "facts"):
                return cls(kind, header, text)
        return cls(kind, None, text)

    def says_the_same_as(self, other: Self) -> bool:
        """Say whether only line ends, blank lines and the write that made them tell the two apart."""
        if not self.header or not other.header or self.header.entry != other.header.entry:
            return False
        return lines_of(_HEADER.sub("", self.text)) == lines_of(_HEADER.sub("", other.text))

    def lines(self, written: Collection[str] = ()) -> list[FileLine]:
        """Return the lines that were meant. `written` has the fingerprints of those that omoide wrote."""
        if (known := frozenset(written)) not in self._readings:
            self._readings[known] = self._read(known)
        return self._readings[known]

    @cached_property
    def _readings(self) -> dict[frozenset[str], list[FileLine]]:
        """A merge asks for the same lines many times, and a file may have thousands."""
        return {}

    @cached_property
    def _parts(self) -> list[_Part]:
        body = _HEADER.sub("", _COMMENT.sub(_mended, self.text.replace("\ufeff", "")))
        return [self._part(line) for line in body.splitlines() if line.strip()]

    def _read(self, written: Collection[str]) -> list[FileLine]:
        parts = _unwrapped(self._parts, {*written, line_fingerprint(PLACEHOLDER)})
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
        on=_value_after("on", r"\d\S*(?: \d\d?:\S+)?", words).replace(" ", "T"),
        repeat=_value_after("repeat", r"\S+", words),
        notify="notify" in words,
        lacked=LACKED in words,
    )


def _value_after(name: str, pattern: str, words: str) -> str:
    found = re.search(rf"\b{name} ({pattern})", words)
    return found[1].rstrip(",-").upper() if found else ""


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
            is_between_words = (whole[-1].text[-1:] + part.text[:1]).isascii()
            whole[-1] = _joined([whole[-1], part], " " if is_between_words else "")
        else:
            whole.append(part)
    return whole


def _as_written(before: Sequence[_Part], last: _Part, written: Collection[str]) -> tuple[int, _Part] | None:
    """Return how many of the parts before make, with the last, a line that omoide wrote; and that line."""
    if not last.tag or line_fingerprint(last.text) in written:
        return None
    for count in range(1, min(len(before), _MOST_PARTS) + 1):
        if before[-count].tag:
            break
        for space in (" ", ""):
            joined = _joined([*before[-count:], last], space)
            if line_fingerprint(joined.text) in written:
                return count, joined
    return None


def _goes_on(above: _Part, part: _Part, written: Collection[str]) -> bool:
    """Say whether a part continues the list item above, as Markdown would have it."""
    if part.has_bullet or is_heading(part.text) or ends_in_colon(above.text) or (above.tag and part.tag):
        return False
    is_whole_line = part.text and line_fingerprint(part.text) in written
    if is_whole_line or not above.has_bullet or len(above.text) > MAX_FACT_BYTES:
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
