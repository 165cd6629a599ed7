"""Keeping what the person has hidden or undone from being learned again out of older messages."""

from collections.abc import Sequence
from datetime import datetime

from omoide.index.store import Index
from omoide.journal.facts import Fact
from omoide.journal.messages import Message
from omoide.notes.likeness import retells, subject_words


class Forgotten:
    """The facts that are out of sight. Saying one again afterwards does teach it again."""

    def __init__(self, index: Index) -> None:
        facts = index.facts.out_of_sight()
        acts = index.hides.acts_hiding(fact.id for fact in facts)
        self._hidden_at: dict[str, datetime] = {id: act.at for act in acts for id in act.ids}
        self._facts = [(fact, _wordings(index, fact)) for fact in facts]

    def is_retold(self, text: str, sources: Sequence[Message]) -> bool:
        """Say whether a note that is drawn from these messages would bring one of them back."""
        words = subject_words(text)
        return any(
            self._came_after(fact, sources) and any(retells(words, told) for told in wordings)
            for fact, wordings in self._facts
        )

    def _came_after(self, fact: Fact, sources: Sequence[Message]) -> bool:
        """Say whether the fact was hidden after all of these were said, or undone after one of them was."""
        if hidden_at := self._hidden_at.get(fact.id):
            return all(source.at < hidden_at for source in sources)
        return any(source.id in fact.sources for source in sources)


def _wordings(index: Index, fact: Fact) -> list[set[str]]:
    texts = {fact.text, *(version.text for version, _ in index.facts.earlier_versions(fact.id))}
    return list(map(subject_words, texts))
