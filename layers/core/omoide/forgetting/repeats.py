"""The rare words and numbers of what is to be forgotten, and the sentences that repeat them.

They act only where a link is recorded: in an answer that was shown the thing, or that followed it.
"""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Set
from itertools import groupby

from omoide.base.text import size
from omoide.index.headers import Header
from omoide.index.searching import Terms
from omoide.index.store import Index
from omoide.journal.messages import Message
from omoide.journal.parts import Part
from omoide.language.distinctive import is_number, words_in_all, words_of
from omoide.language.stretches import sentences
from omoide.language.terms import simplified

# A word that is used more often than this elsewhere is a usual one here, and gives nothing away.
_RARE_AT_LEAST = 4
_RARE_ONE_IN = 400
# A text with more words than this is about many things, and later answers will have some of them by chance.
_MOST_WORDS_OF_A_STATEMENT = 12
_BRIEF_ANSWER = 200  # bytes
_SHORT_NUMBER = r"(?<![a-z0-9])(?<![0-9][-.,:/])[0-9]{2}(?![a-z0-9]|[-.,:/][0-9])"


class Repeats:
    def __init__(
        self, index: Index, texts: Iterable[str], linked: Collection[str], staying: Iterable[str] = ()
    ) -> None:
        """Keep the texts' words that are rare outside the `linked` messages, which said or saw them.

        A word that is also in what is `staying` beside them belongs to that, unless it is a number.
        """
        of_the_rest = {word for word in words_in_all(staying) if not is_number(word)}
        words_by_text = {text: words_of(text) for text in texts}
        statements = [text for text, its in words_by_text.items() if len(its) <= _MOST_WORDS_OF_A_STATEMENT]
        self._stated = words_in_all(statements)
        self.short_numbers = {number for text in statements for number in _short_numbers(text)}
        wanted = set[Terms]().union(*words_by_text.values()) - of_the_rest
        most = most_uses_of_a_rare_word(index)
        theirs = index.occurrences.of_rare(wanted, most, by_person=True, besides=linked)
        rare = set(index.occurrences.of_rare(theirs, most, by_person=False, besides=linked))
        # A long text's word that the person has also used elsewhere need not have come from it.
        self.hints = {word for word in rare - self._stated if theirs[word] and not is_number(word)}
        self.words = rare - self.hints

    def is_in(self, text: str) -> bool:
        return not self.words.isdisjoint(words_of(text))

    def parts_of(self, answer: Message, question: str, unseen: Set[Terms]) -> Iterator[Part]:
        """Yield each run of sentences that repeat a word, unless its question gave it that, or it is unseen.

        A short number counts only in a brief answer to a question about the thing.
        """
        text, asked = answer.content, words_of(question)
        is_about_it = size(text) <= _BRIEF_ANSWER and not asked.isdisjoint(self._stated)
        numbers = self.short_numbers - _short_numbers(question) if is_about_it else set()

        def repeats(sentence: str) -> bool:
            if numbers and numbers & _short_numbers(sentence):
                return True
            return not self.words.isdisjoint(words_of(sentence) - asked - unseen)

        return runs_of_sentences(answer, repeats)


def runs_of_sentences(message: Message, is_wanted: Callable[[str], bool]) -> Iterator[Part]:
    text = message.content
    for wanted, run in groupby(sentences(text), lambda at: is_wanted(text[at[0] : at[1]])):
        if wanted:
            together = list(run)
            yield Part.of(message.id, text, together[0][0], together[-1][1])


class FirstUses:
    """Where in each conversation the words of some messages were first said."""

    def __init__(self, index: Index, messages: Collection[str], wanted: Set[Terms]) -> None:
        self._orders: dict[Terms, dict[str, tuple[float, int]]] = {}
        headers = {header.id: header for header in index.messages.headers(messages)}
        for message in index.messages.as_stored(messages):
            for word in words_of(message.content) & wanted:
                self._orders.setdefault(word, {}).setdefault(message.conversation, headers[message.id].order)

    def not_before(self, turn: Header, words: Set[Terms]) -> set[Terms]:
        """Return those of the words that were said, but only elsewhere or after that turn."""
        said = (word for word in words if word in self._orders)
        return {word for word in said if self._orders[word].get(turn.conversation, turn.order) >= turn.order}


def most_uses_of_a_rare_word(index: Index) -> int:
    return max(_RARE_AT_LEAST, index.messages.count() // _RARE_ONE_IN)


def _short_numbers(text: str) -> set[Terms]:
    return {frozenset([number]) for number in re.findall(_SHORT_NUMBER, simplified(text))}
