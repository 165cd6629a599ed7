"""Whether a text holds a word that is searched for. The index knows only a word's pieces, in no order."""

import re
from collections.abc import Container
from itertools import pairwise
from typing import NamedTuple

from omoide.language.terms import KANJI, Word, in_hiragana, simplified
from omoide.recall.query import both_ends, search_words

# Where endings and spaces cannot be trusted, this share of a word's pieces is enough, or this many.
_ENOUGH_OF_A_WORD, _ENOUGH_PIECES = 0.4, 3
_MOST_KANJI_IN_A_WORD = 4  # a longer run is a phrase, or a Chinese sentence
_MOST_PIECES_BY_CHANCE = 3
_KANA_PAIR = "[ぁ-ゖー]{2}"
# Two kanji joined by an ending, not a particle, as in 食べ物 and 引っ越し.
_WITH_KANA_INSIDE = f"(?<!{KANJI})({KANJI})[っしちりきみいけえべびぎげめれ]({KANJI})(?!{KANJI})"


class Sought(NamedTuple):
    """One word of a search."""

    pieces: Word
    patterns: tuple[str, ...] = ()  # which tell the word from its pieces being there by chance

    def has_pieces_in(self, terms: Container[str]) -> bool:
        held = [piece for piece in self.pieces if piece in terms]
        kanji = {piece for piece in self.pieces if re.fullmatch(KANJI, piece)}
        if self.patterns or re.fullmatch(_KANA_PAIR, self.pieces[0]):
            return len(held) == len(self.pieces)
        if 1 < len(kanji) <= _MOST_KANJI_IN_A_WORD:  # 東京出張 is also in 東京へ出張
            return kanji <= set("".join(piece for piece in held if len(piece) > 1))
        return len(held) >= min(_ENOUGH_OF_A_WORD * len(self.pieces), _ENOUGH_PIECES)

    def is_in_order_in(self, text: str) -> bool:
        return all(re.search(pattern, _folded(text)) for pattern in self.patterns)


def sought_in(query: str) -> list[Sought]:
    """Return the words of a search, and their other spellings."""
    typed = _folded(both_ends(query))
    joined = re.findall(_WITH_KANA_INSIDE, typed)
    halves = {(kanji,) for pair in joined for kanji in pair}
    sought = [Sought(pair, ("[ぁ-ゖ]?".join(pair),)) for pair in joined]
    for word in search_words(query):
        is_short_kana = len(word) <= _MOST_PIECES_BY_CHANCE and re.fullmatch(_KANA_PAIR, word[0])
        threes = [first + second[1:] for first, second in pairwise(word)] if is_short_kana else []
        if word not in halves:
            sought.append(Sought(word, tuple(each for each in threes if each in typed)))
    return sought


def _folded(text: str) -> str:
    return in_hiragana(simplified(text))
