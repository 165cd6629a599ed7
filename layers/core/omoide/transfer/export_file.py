"""The file of an omoide export: a head that lists the personas, then each one's pages, one on a line."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import datetime
from typing import Any

from omoide.accounts.personas import Persona, persona_name
from omoide.accounts.users import MAX_PERSONAS
from omoide.base.errors import InvalidInputError
from omoide.base.fields import Fields
from omoide.base.text import one_line
from omoide.journal.entries import FORMAT
from omoide.journal.facts import Fact
from omoide.journal.messages import Message
from omoide.journal.summary import Line
from omoide.language.credentials import masked
from omoide.transfer.arrivals import parse_body
from omoide.transfer.found import Found
from omoide.transfer.readers.items import Exported, refusal
from omoide.transfer.readers.json_files import EXPORT_MARK


def head_of(personas: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    """Return an export's first line, given the personas as GET /personas lists them."""
    portable = [{name: each[name] for name in each if name not in ("id", "version")} for each in personas]
    return {EXPORT_MARK: FORMAT, "personas": portable}


def is_unset(persona: Persona | None) -> bool:
    """Return whether an export may set up this persona. One that was set up here stays as it is."""
    return persona is None or replace(persona, id=Persona().id) == Persona()


class ExportFile:
    """Checks the lines of an export as they are read."""

    def __init__(self, name: str, found: Found, now: datetime) -> None:
        self._name, self._found, self._now = name, found, now
        self._ended: set[str] = set()

    def pages_of(self, line: Exported) -> Iterator[dict[str, Any]]:
        try:
            given = Fields(line.values, line.where)
            if given.has(EXPORT_MARK):
                self._read_head(given)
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

    def _read_head(self, head: Fields) -> None:
        if head.integer(EXPORT_MARK, 1, 10**6) > FORMAT:
            raise refusal(
                "newer_export", f"{self._name} was written by a newer omoide. Upgrade to import it."
            )
        for each in head.objects("personas", MAX_PERSONAS):
            persona = Persona.parse(each.text("name"), each)
            self._found.personas.append(persona)
            if persona.prompt != Persona().prompt:
                self._note_instruction(persona.prompt)

    def _read_page(self, page: Fields) -> None:
        name = persona_name(page.text("persona"))
        if name not in [persona.name for persona in self._found.personas]:
            raise page.error("persona", "is not one of those in the first line")
        if not page.has("next"):
            self._ended.add(name)
        for arrival in parse_body(page, self._now).arrivals:
            match arrival.item:
                case Message(conversation=conversation, at=at):
                    self._found.add_message(conversation, at)
                case Fact() as fact:
                    self._found.facts += 1
                    if fact.instruction and not arrival.replaced:
                        self._note_instruction(fact.text)
                case Line():
                    self._found.lines += 1

    def _note_instruction(self, text: str) -> None:
        """Keep it for the preview, so that the person has seen all that a model will follow."""
        self._found.instructions.append(one_line(masked(text)))
