"""Which notes rest on which messages, for when those messages are hidden, replaced or erased."""

from collections.abc import Collection, Sequence, Set
from typing import TypeVar

from omoide.index.store import Index
from omoide.journal.facts import Fact, Wording
from omoide.journal.summary import Line

_Note = TypeVar("_Note", bound=Fact | Line)


def left_without_source(index: Index, notes: Sequence[_Note], going: Collection[str] = ()) -> list[_Note]:
    """Return those of the notes that have no visible source, once the messages that are `going` have gone."""
    staying = index.visible(source for note in notes for source in note.sources).difference(going)
    return [note for note in notes if staying.isdisjoint(note.sources)]


def wordings_left_without_source(
    index: Index, fact: Fact, messages: Set[str], going: Collection[str]
) -> list[Wording]:
    """Return the fact's wordings that these messages said, and that no visible one says which is to stay."""
    drawn = [each for each in index.facts.wordings(fact.id) if each.sources & messages]
    return [each for each in drawn if not index.visible(each.sources).difference(going)]


def is_typed(index: Index, fact: Fact) -> bool:
    """Say whether the person typed or corrected the fact, which then outlasts the talk that it came from."""
    return any(source.origin == "note" for source in index.messages.headers(index.visible(fact.sources)))


def lines_drawn_from(index: Index, messages: Set[str]) -> list[Line]:
    """Return the summary lines, hidden ones too, that have any of these messages as a source."""
    return [line for line in index.lines.everything() if not messages.isdisjoint(line.sources)]
