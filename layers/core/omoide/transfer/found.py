"""What a file holds and what will be left out, to show before it is imported."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from omoide.accounts.personas import Persona, persona_name
from omoide.base.text import digest
from omoide.journal.entries import DEFAULT_PERSONA
from omoide.transfer.readers.items import Skipped, SkipReason, Source

_NAMED_UNREADABLE = 20


@dataclass
class Found:
    source: Source = "list"
    conversations: set[str] = field(default_factory=set)
    messages: int = 0
    facts: int = 0
    lines: int = 0  # of a summary
    personas: list[Persona] = field(default_factory=list)  # of an omoide export, whose pages name theirs
    instructions: list[str] = field(default_factory=list)  # of such an export: a model would follow them
    first: datetime | None = None
    last: datetime | None = None
    skipped: Counter[SkipReason] = field(default_factory=Counter)
    unreadable: list[Skipped] = field(default_factory=list)
    fingerprint: str = ""  # of all that it holds

    @property
    def is_nothing(self) -> bool:
        return not (self.messages or self.facts or self.lines or self.personas)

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
            "personas": [persona.title or persona.name for persona in self.personas],
            "instructions": self.instructions,
            "from": self.first.isoformat("T", "seconds") if self.first else None,
            "to": self.last.isoformat("T", "seconds") if self.last else None,
            "skipped": [
                {"reason": reason, "count": count} for reason, count in self.skipped.items() if count
            ],
            "unreadable": [{"where": each.where, "title": each.title} for each in self.unreadable],
        }
