"""Recognising that a text speaks of a topic, or tells a statement again."""

import re
from collections.abc import Set
from dataclasses import dataclass
from string import ascii_lowercase
from typing import Self

from omoide.base.text import plain, size
from omoide.journal.facts import essence, is_question, unattributed
from omoide.language.terms import content_words

_STATEMENT_BYTES = 300  # a longer message is not repeated word for word
_NAME_OR_NUMBER = r"\d{2,}|(?<=[a-z,] )[A-Z]\w+"
_CALLED_A_CODE = r"(?i)\b(?:\w*code|pin|password|number)\b|番号|パスワード|暗証"
_PERSONAL = re.compile(r"(?i)\b(?:i|my|your?)\b")


def values_in(text: str) -> set[str]:
    """Return the terms of the names and numbers."""
    undated = re.sub(r"\b\d{4}-\d\d-\d\d\b", "", text)
    return content_words(unattributed(" ".join(re.findall(_NAME_OR_NUMBER, undated))))


@dataclass(frozen=True)
class Statement:
    text: str
    words: Set[str]
    values: Set[str]
    is_a_code: bool  # so that its values alone give it away

    @classmethod
    def of(cls, text: str, least_words: int = 2) -> Self | None:
        """Return None for a text that no repetition could be recognised of."""
        if size(text) > _STATEMENT_BYTES or is_question(text):
            return None
        words = essence(text) - set(ascii_lowercase)  # the p of 1080p is no second witness
        if len(words) < least_words:
            return None
        values = values_in(text) & words
        codes = {v for v in values if v.isdigit() and v[3:] and re.search(_CALLED_A_CODE, text)}
        return cls(text, words, codes or values, bool(codes))

    def is_told_by(self, words: Set[str]) -> bool:
        """It takes all of its words, or its names and numbers with most of the rest, or its code alone."""
        shared = self.words & words
        enough = self.is_a_code or 3 * len(shared) >= 2 * len(self.words)
        return shared == self.words or (bool(self.values) and self.values <= shared and enough)

    def may_be_meant(self, text: str) -> bool:
        """A word or two also meet by chance ("drinks like coffee"), unless the talk is of the person."""
        return len(self.words) > 2 or self.is_a_code or not text.isascii() or bool(_PERSONAL.search(text))


def speaks_of(topic: str, text: str) -> bool:
    """Given a text that holds a topic's words, say whether it may mean that topic by them."""
    text = plain(text)
    if mine := re.fullmatch(r"my ([a-z ]+)", topic):
        # Not "my sister's address", and not "how do I address a judge".
        before = re.findall(rf"(\S{{0,20}}) ?\b{mine[1]}", text)
        others = r"(?!(?:user|it|that|here|what|where|today)'s)\w+'s|his|her|their|i|to|you|we"
        return not before or not all(re.fullmatch(others, word) for word in before)
    if re.fullmatch("[ァ-ヺー]+", topic):  # one letter more makes another word of it: パンダ is not パン
        around = re.findall(f"([ァ-ヺー]{{0,8}}?){topic}([ァ-ヺー]*)", text)
        return not around or any(len(re.sub("[ャュョァィゥェォッー]", "", a + b)) != 1 for a, b in around)
    # With kanji, it mostly keeps its meaning (副収入), and hiding too much can be undone.
    return topic != "京都" or topic in text.replace("東京都", "")
