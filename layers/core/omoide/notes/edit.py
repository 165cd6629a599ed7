"""The person's own changes to the notes. Each line that they write is journaled as their message."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from omoide.base.errors import ConflictError, NotFoundError
from omoide.base.fields import Fields
from omoide.base.text import one_line
from omoide.index.store import Index
from omoide.journal import operations as op
from omoide.journal.entries import Memory
from omoide.journal.facts import MAX_FACT_BYTES, Fact, fact_id
from omoide.journal.messages import Message, message_id
from omoide.journal.summary import Line, identity, is_heading, line_id, lines_of, wording
from omoide.memory.commits import change_notes
from omoide.memory.services import Services
from omoide.notes.learning import letters


def note(id: str, text: str, at: datetime) -> Message:
    return Message(id, "user", text, at, origin="note")


def stating(source: Message, old: Fact | None, **marks: bool) -> tuple[Fact, list[op.Operation]]:
    """Return a typed fact, or a new version of the `old` one, and the operations that store it."""
    text = one_line(source.content)
    fact = replace(old or Fact(fact_id(), text, source.at), **marks)  # type: ignore[arg-type]
    if old and old.text == text:
        return fact, [op.PutFacts((fact,))] if fact != old else []
    fact = replace(fact, text=text, sources=(*fact.sources, source.id))
    return fact, [op.AddMessages((source,)), op.PutFacts((fact,))]


def state_fact(memory: Memory, given: Fields, corrects: str, now: datetime, services: Services) -> Fact:
    """Add a fact, or correct the one with the id `corrects`."""
    source = note(message_id(), given.text("text", MAX_FACT_BYTES, required=True), now)
    marks = {name: given.flag(name) for name in ("standing", "instruction", "secret") if given.has(name)}
    stated: list[Fact] = []

    def decide(index: Index) -> list[op.Operation]:
        if not corrects:
            old = next((f for f in index.facts.current() if letters(f.text) == letters(source.content)), None)
        elif not index.visible([corrects]) or not (old := index.facts.get(corrects)):
            raise NotFoundError("There is no fact with that id.")
        elif old.ended:
            raise ConflictError("That fact has already ended. Correct the current one, or add a new one.")
        fact, operations = stating(source, old, **marks)
        stated.append(fact)
        return operations

    change_notes(memory, decide, services)
    return stated[-1]


def typing(index: Index, texts: Sequence[str], now: datetime, *, replacing: bool) -> list[op.Operation]:
    """Return the operations that add the person's lines to the summary, or make it just these."""
    unused = index.lines.visible()
    lines, notes = [], []
    for place, text in enumerate(texts, 1 if replacing else int(index.lines.last_place()) + 1):
        if same := next((line for line in unused if identity(line.text) == identity(text)), None):
            unused.remove(same)
            lines += [replace(same, place=place)] if replacing and same.place != place else []
            continue
        sources = [] if is_heading(text) else [note(message_id(), wording(text), now)]
        lines.append(Line(line_id(), text, place, "person", tuple(source.id for source in sources)))
        notes += sources
    edit = op.EditSummary(tuple(lines), tuple(line.id for line in unused) if replacing else ())
    return [op.AddMessages(tuple(notes)), edit] if edit.lines or edit.drop else []


def replace_summary(memory: Memory, text: str, now: datetime, services: Services) -> str:
    lines = lines_of(text)
    change_notes(memory, lambda index: typing(index, lines, now, replacing=True), services)
    return "\n".join(lines)
