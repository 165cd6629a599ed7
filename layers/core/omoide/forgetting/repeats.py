"""Where the things that are to be forgotten have been repeated."""

from collections.abc import Collection, Sequence, Set
from functools import cached_property

from omoide.forgetting import telling
from omoide.index.heads import Head
from omoide.index.store import Index
from omoide.journal.facts import Fact
from omoide.journal.summary import typed_line_id
from omoide.language.terms import Clue, terms
from omoide.language.whole_words import comparable

# A word that the person uses more often than this is one of their usual subjects, and gives nothing away.
_RARE_AT_LEAST = 4
_RARE_ONE_IN = 400


class Repeats:
    def __init__(
        self, index: Index, texts: Sequence[str], messages: Set[str], rewordings: Sequence[str] = ()
    ) -> None:
        """`texts` are what is to be forgotten, `messages` where it was said, and `rewordings` how else."""
        self._index, self._texts, self._messages = index, texts, messages
        self._rewordings = rewordings
        self._most_uses = max(_RARE_AT_LEAST, index.messages.count() // _RARE_ONE_IN)
        possible = {code: clue for text in texts for code, clue in telling.possible_codes(text).items()}
        self._ways = set(self._rare(set(possible.values())))  # to look codes up by
        self._codes = {code for code, clue in possible.items() if clue in self._ways}
        for text in texts:
            self._codes |= telling.codes(text)
            self._ways.update(telling.ways_to_write(text))

    def holders_of_codes(self) -> set[str]:
        """Return the messages, wherever they are, that hold one of the codes or numbers."""
        messages = self._index.messages
        candidates = messages.many({head.id for way in self._ways for head in messages.holding(way)})
        numbers = {clue for text in self._texts for clue in telling.numbers_in_context(text)}
        in_context = {head.id for clue in self._rare(numbers) for head in messages.holding(clue)}
        return in_context | {message.id for message in candidates if self._has_code(message.content)}

    def answers(self, notes: Collection[str]) -> set[str]:
        """Return the answers that repeat a rarer word, and were shown its message or note, or followed it."""
        index = self._index
        earlier_lines = [id for line in index.lines.many(notes) for id in line.earlier]
        heads = index.messages.heads(self._messages)
        typed = [typed_line_id(head.id) for head in heads if head.origin == "note"]  # even if deleted since
        shown = index.messages.answers_shown([*self._messages, *notes, *earlier_lines, *typed])
        first: dict[str, Head] = {}
        for head in heads:
            first.setdefault(head.conversation, head)
        following = [
            turn
            for conversation, start in first.items()
            for turn in index.messages.in_conversation(conversation)
            if turn.order > start.order
        ]
        return index.clues.answers_holding(self._rarer_words, [*following, *index.messages.heads(shown)])

    def facts(self) -> list[Fact]:
        """Return the facts that hold one of the codes, in any version or as a keyword."""
        versions = self._index.facts.every_version() if self._codes else []
        holders = {fact.id for fact in versions if any(map(self._has_code, (fact.text, *fact.keywords)))}
        return self._index.facts.as_stored(holders)

    def lines(self) -> set[str]:
        """Return the lines that hold one of the codes; or a rarer word, if their sources are not known."""
        return {
            line.id
            for line in self._index.lines.everything()
            if (self.is_in(line.text) if line.untraced else self._has_code(line.text))
        }

    def is_in(self, text: str) -> bool:
        its_terms = terms(text)
        return self._has_code(text) or any(clue <= its_terms for clue in self._rarer_words)

    def _has_code(self, text: str) -> bool:
        squeezed = comparable(text).replace("-", "").replace(" ", "")
        return any(code in squeezed and telling.holds_code(code, text) for code in self._codes)

    @cached_property
    def _rarer_words(self) -> list[Clue]:
        texts = (*self._texts, *self._rewordings)
        return self._rare({clue for text in texts for clue in telling.telling_words(text)})

    def _rare(self, clues: Set[Clue]) -> list[Clue]:
        return self._index.clues.rare(clues, self._messages, self._most_uses)
