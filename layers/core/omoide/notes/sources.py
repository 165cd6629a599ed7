"""Which notes rest on which messages, for when those messages are hidden, replaced or erased."""

from collections.abc import Collection, Sequence, Set
from typing import TypeVar

from omoide.index.store import Index
from omoide.journal.facts import Fact
from omoide.journal.summary import Line

_Note = TypeVar("_Note", bound=Fact | Line)


def left_without_source(index: Index, notes: Sequence[_Note], going: Collection[str] = ()) -> list[_Note]:
    """Return those of the notes that have no visible source, once the messages that are `going` have gone."""
    staying = index.visible(source for note in notes for source in note.sources).difference(going)
    return [note for note in notes if staying.isdisjoint(note.sources)]


def lines_drawn_from(index: Index, messages: Set[str]) -> list[Line]:
    """Return the summary lines, hidden ones too, that have any of these messages as a source."""
    return [line for line in index.lines.everything() if not messages.isdisjoint(line.sources)]
