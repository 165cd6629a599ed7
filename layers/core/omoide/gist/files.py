"""The two files of a persona in the Gist: writing them, and reading them as people leave them."""

import base64
import hashlib
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from itertools import zip_longest
from typing import Self

from omoide.accounts.personas import NAME
from omoide.base.text import digest, one_line
from omoide.journal.entries import DEFAULT_PERSONA, Memory
from omoide.journal.facts import Fact
from omoide.journal.summary import identity, is_heading, lines_of, wording

_OPENING = r"<!-- {0,9}(?i:omoide)\b"
_HEADER = re.compile(rf"(?<!\\){_OPENING}(?: entry (\d{{1,12}}) (\w+) (\w+) ?([\w-]*))?[^>\r\n]*>?")
_OF_FACTS = "facts"  # where a summary has its marks, so that neither file can pass for the other
_MARK = 6  # characters
_TAG = re.compile(r"(?<!\\)<!--\s*(f[0-9a-f]{10})\b([^<>]*)(?:>|$)", re.IGNORECASE)


def file_names(persona: str) -> tuple[str, str]:
    """Return the names of the summary and of the facts."""
    stem = "chatgpt-assistant" if persona == DEFAULT_PERSONA else f"omoide.{persona}"
    return f"{stem}.txt", f"{stem}.facts.md"


def persona_of(file_name: str) -> str | None:
    found = re.fullmatch(rf"omoide\.({NAME})\.(?:txt|facts\.md)", file_name)
    persona = found[1].lower() if found else DEFAULT_PERSONA
    return persona if file_name in file_names(persona) else None


def line_mark(line: str) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(identity(line).encode()).digest()).decode()[:_MARK]


@dataclass(frozen=True)
class Header:
    """A file's first line: the base of a three-way merge.

    It names the entry that the file was made from, and marks each line of the summary. So even when
    that entry has been blanked, a line that we wrote is never taken for one that the person added.
    """

    entry: int
    write: str  # differs for each write
    marks: str = ""

    def check(self, memory: Memory) -> str:
        return digest(memory.key, str(self.entry), self.write, self.marks, length=6)

    def line(self, memory: Memory) -> str:
        fields = f"{self.entry} {self.write} {self.check(memory)} {self.marks}".strip()
        return f"<!-- omoide entry {fields} (keep this line) -->"

    @property
    def base(self) -> list[str]:
        return re.findall("." * _MARK, self.marks)


@dataclass(frozen=True)
class File:
    header: Header | None  # None if it is missing, damaged or another memory's
    lines: Sequence[str]

    @classmethod
    def parse(cls, text: str, memory: Memory, *, of_facts: bool = False) -> Self:
        claims = ((Header(int(m[1]), m[2], m[4]), m[3]) for m in _HEADER.finditer(text) if m[1])
        valid = (h for h, check in claims if h.check(memory) == check and (h.marks == _OF_FACTS) == of_facts)
        return cls(next(valid, None), lines_of(re.sub(rf"\\(?={_OPENING})", "", _HEADER.sub("", text))))


@dataclass(frozen=True)
class FactLine:
    text: str
    id: str = ""
    day: date | None = None
    standing: bool = False
    until: date | None = None


def fact_lines(file: File) -> list[FactLine]:
    found = []
    for line, after in zip_longest(file.lines, file.lines[1:], fillvalue=""):
        heads_a_list = re.fullmatch(r"\*\*[^*]{1,20}\*\*:?", line) and wording(after) != after
        tag = _TAG.search(line)
        text = one_line(re.sub(r"\\([\\<\[])", r"\1", wording(_TAG.sub("", line).strip())))
        if text and tag:
            note = tag[2].lower()
            found.append(
                FactLine(text, tag[1].lower(), _day("^", note), "standing" in note, _day("until", note))
            )
        elif text and not is_heading(line) and not heads_a_list:
            found.append(FactLine(text))
    return found


def _day(after: str, note: str) -> date | None:
    with suppress(ValueError):
        if found := re.search(after + r" (2\d{3}-\d\d-\d\d)", note):
            return date.fromisoformat(found[1])
    return None


def files_for(memory: Memory, entry: int, write: str, summary: str, facts: Sequence[Fact]) -> dict[str, str]:
    lines = lines_of(summary)
    escaped = [re.sub(_OPENING, r"\\\g<0>", line) for line in lines]
    contents = (
        [Header(entry, write, "".join(map(line_mark, lines))).line(memory), *escaped, ""],
        [Header(entry, write, _OF_FACTS).line(memory), *map(_fact_line, facts), ""],
    )
    return dict(zip(file_names(memory.persona), map("\n".join, contents), strict=True))


def says_the_same(one: str, other: str, memory: Memory, name: str) -> bool:
    """Line ends, blank lines and which write made a file are no reason to write it again."""
    a, b = (File.parse(text, memory, of_facts=name.endswith(".md")) for text in (one, other))
    return bool(a.header and b.header and a.header.entry == b.header.entry and a.lines == b.lines)


def _fact_line(fact: Fact) -> str:
    text = re.sub(r"[\\<\[]", r"\\\g<0>", fact.text)  # so that it cannot become a tag, HTML or a link
    note = " standing" * fact.standing + (f" until {fact.until}" if fact.until else "")
    return f"- {text} <!-- {fact.id} {fact.at:%Y-%m-%d}{note} -->"
