"""Which notes are secret, and which may be, since no model has judged them yet."""

from collections.abc import Iterable

from omoide.index.store import Index
from omoide.journal.facts import Fact
from omoide.journal.summary import Line
from omoide.notes.sources import lines_drawn_from


def secret_ids(index: Index) -> set[str]:
    """Return the ids of the notes that are marked secret, and of the lines drawn from a secret fact's source.

    A note that replaces a secret one is marked when it is written.
    """
    facts = index.facts.secret()
    marked = {fact.id for fact in facts} | {line.id for line in index.lines.everything() if line.secret}
    return marked | lines_sharing_a_source(index, facts)


def withheld(index: Index) -> set[str]:
    """Return the ids of the notes that are secret, or may yet turn out to be."""
    waiting = awaiting_judging(index)
    facts = [note for note in waiting if isinstance(note, Fact)]
    return secret_ids(index) | {note.id for note in waiting} | lines_sharing_a_source(index, facts)


def awaiting_judging(index: Index) -> list[Fact | Line]:
    """Return the visible notes that the next summarizing is to judge, imported ones last."""
    notes: list[Fact | Line] = [*index.lines.visible(), *index.facts.not_judged()]
    return sorted((note for note in notes if note.awaits_judging), key=lambda note: bool(note.batch))


def lines_sharing_a_source(index: Index, facts: Iterable[Fact]) -> set[str]:
    sources = {source for fact in facts for source in fact.sources}
    return {line.id for line in lines_drawn_from(index, sources)}
