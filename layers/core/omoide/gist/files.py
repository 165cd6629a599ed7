"""The two files of a persona in the Gist: their names, and what omoide writes in them."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Literal, Self

from omoide.accounts.personas import NAME
from omoide.base.text import digest
from omoide.journal.entries import DEFAULT_PERSONA, Memory
from omoide.journal.facts import Fact
from omoide.journal.summary import Line, identity
from omoide.language.credentials import masked
from omoide.notes.rows import mark_of

Kind = Literal["summary", "facts"]
PLACEHOLDER = "(secret)"
LACKED = "kept, though a later save lacked it: delete it again if you meant to"
OF_FACTS = "facts"  # where a summary's header has its marks, so that neither file can pass for the other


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


def line_mark(text: str) -> str:
    return mark_of(identity(text))


@dataclass(frozen=True)
class Header:
    """A file's first line, which names the entry that the file was made from.

    A summary's also has a mark for each line, since a line that has been dropped is no longer stored.
    """

    entry: int
    write: str  # differs for each write
    marks: str

    def check(self, memory: Memory) -> str:
        return digest(memory.key, str(self.entry), self.write, self.marks, length=6)

    def written(self, memory: Memory) -> str:
        fields = f"{self.entry} {self.write} {self.check(memory)} {self.marks}".strip()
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
    lacked: bool = False  # the tag asks whether the person had meant to delete it

    @classmethod
    def of(cls, note: Fact | Line) -> Self:
        if isinstance(note, Line):
            return cls(masked(note.text), note.id)
        return cls(
            masked(note.text), note.id, note.at.date(), note.standing, note.instruction, until=note.until
        )

    @property
    def mark(self) -> str:
        return line_mark(self.text)

    @property
    def is_placeholder(self) -> bool:
        return identity(self.text) == PLACEHOLDER

    @property
    def tag(self) -> str:
        words = [self.id, str(self.day)] if self.day else [self.id]
        words += [name for name in ("standing", "instruction", "secret") if getattr(self, name)]
        if self.until:
            words.append(f"until {self.until}")
        if self.lacked:
            words.append(LACKED)
        return f"<!-- {' '.join(words)} -->"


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
    marks = "".join(line.mark for line in lines if not line.secret)
    contents = (
        [Header(entry, write, marks).written(memory), *map(_in_summary, lines), ""],
        [Header(entry, write, OF_FACTS).written(memory), *map(_in_facts, map(shown, facts)), ""],
    )
    return dict(zip(file_names(memory.persona), map("\n".join, contents), strict=True))


def _in_summary(line: FileLine) -> str:
    text = line.text.replace("<!", r"\<!")  # so that it cannot become a tag or a header
    return f"{text} {line.tag}"


def _in_facts(line: FileLine) -> str:
    text = re.sub(r"[\\<\[]", r"\\\g<0>", line.text)  # so that it cannot become a tag, HTML or a link
    return f"- {text} {line.tag}"
