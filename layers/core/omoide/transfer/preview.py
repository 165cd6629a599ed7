"""What a file holds, as it is counted and checked before anything is imported."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from omoide.accounts.personas import Persona, persona_name
from omoide.accounts.users import MAX_PERSONAS
from omoide.base.errors import InvalidInputError
from omoide.base.fields import Fields
from omoide.base.text import digest, one_line
from omoide.journal.entries import DEFAULT_PERSONA, FORMAT
from omoide.journal.facts import Fact
from omoide.journal.messages import Message
from omoide.journal.summary import Line
from omoide.language.credentials import masked
from omoide.transfer.arrivals import parse_body
from omoide.transfer.readers.items import Exported, Skipped, SkipReason, Source, refusal
from omoide.transfer.readers.json_files import EXPORT_FIELD

_NAMED_UNREADABLE = 20


@dataclass
class Found:
    source: Source = "list"
    conversations: set[str] = field(default_factory=set)
    messages: int = 0
    facts: int = 0
    lines: int = 0  # of a summary
    files: int = 0
    personas: list[Persona] = field(default_factory=list)  # of an omoide export, whose pages name theirs
    instructions: list[str] = field(default_factory=list)  # of such an export: a model would follow them
    first: datetime | None = None
    last: datetime | None = None
    skipped: Counter[SkipReason] = field(default_factory=Counter)
    unreadable: list[Skipped] = field(default_factory=list)
    fingerprint: str = ""  # of all that it holds

    @property
    def is_nothing(self) -> bool:
        return not (self.messages or self.facts or self.lines or self.files or self.personas)

    def import_id(self, persona: str) -> str:
        """Return the same id for the same file, so that a repeat finishes an interrupted import."""
        into = "" if self.personas else persona_name(persona or DEFAULT_PERSONA)
        return f"{self.source}-{digest(self.fingerprint, into, length=8)}"

    def add_to_fingerprint(self, *parts: str) -> None:
        self.fingerprint = digest(self.fingerprint, *parts)

    def add_message(self, conversation: str, at: datetime) -> None:
        self.messages += 1
        if conversation:
            self.conversations.add(conversation)
        self.first, self.last = min(at, self.first or at), max(at, self.last or at)

    def skip(self, skipped: Skipped) -> None:
        self.skipped[skipped.reason] += skipped.count
        if skipped.reason == "unreadable" and len(self.unreadable) < _NAMED_UNREADABLE:
            self.unreadable.append(skipped)

    def as_json(self) -> dict[str, Any]:
        return {
            "source": self.source,
            "conversations": len(self.conversations),
            "messages": self.messages,
            "facts": self.facts,
            "lines": self.lines,
            "files": self.files,
            "personas": [persona.title or persona.name for persona in self.personas],
            "instructions": self.instructions,
            "from": self.first.isoformat("T", "seconds") if self.first else None,
            "to": self.last.isoformat("T", "seconds") if self.last else None,
            "skipped": [
                {"reason": reason, "count": count} for reason, count in self.skipped.items() if count
            ],
            "unreadable": [{"where": each.where, "title": each.title} for each in self.unreadable],
        }


def first_line_of(personas: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    """Return an export's first line, given the personas as GET /personas lists them."""
    portable = [{name: each[name] for name in each if name not in ("id", "version")} for each in personas]
    return {EXPORT_FIELD: FORMAT, "personas": portable}


def is_unset(persona: Persona | None) -> bool:
    """Return whether an export may set up this persona. One that was set up here stays as it is."""
    return persona is None or replace(persona, id=Persona().id) == Persona()


class ExportFile:
    """Checks an omoide export as it is read: a line that lists the personas, then a line for each page."""

    def __init__(self, name: str, found: Found, now: datetime) -> None:
        self._name, self._found, self._now = name, found, now
        self._ended: set[str] = set()

    def pages_of(self, line: Exported) -> Iterator[dict[str, Any]]:
        try:
            given = Fields(line.values, line.where)
            if given.has(EXPORT_FIELD):
                self._read_first_line(given)
            else:
                self._read_page(given)
                yield line.values
        except InvalidInputError as error:
            raise refusal(
                "newer_export" if error.reason == "newer_export" else "bad_record", str(error)
            ) from None

    def check_is_whole(self) -> None:
        if any(persona.name not in self._ended for persona in self._found.personas):
            raise refusal("cut_export", f"{self._name} stops before the end of the export. Export again.")

    def _read_first_line(self, first: Fields) -> None:
        if first.integer(EXPORT_FIELD, 1, 10**6) > FORMAT:
            raise refusal(
                "newer_export", f"{self._name} was written by a newer omoide. Upgrade to import it."
            )
        for each in first.objects("personas", MAX_PERSONAS):
            persona = Persona.parse(each.text("name"), each)
            self._found.personas.append(persona)
            if persona.prompt != Persona().prompt:
                self._record_instruction(persona.prompt)

    def _read_page(self, page: Fields) -> None:
        name = persona_name(page.text("persona"))
        if name not in [persona.name for persona in self._found.personas]:
            raise page.error("persona", "is not one of those in the first line")
        if not page.has("next"):
            self._ended.add(name)
        for arrival in parse_body(page, self._now).arrivals:
            match arrival.item:
                case Message(role="file", media_type=media_type):
                    self._found.files += bool(media_type)
                case Message(conversation=conversation, at=at):
                    self._found.add_message(conversation, at)
                case Fact() as fact:
                    self._found.facts += 1
                    if fact.instruction and not arrival.replaced:
                        self._record_instruction(fact.text)
                case Line():
                    self._found.lines += 1

    def _record_instruction(self, text: str) -> None:
        """Keep it for the preview, so that the person has seen all that a model will follow."""
        self._found.instructions.append(one_line(masked(text)))
