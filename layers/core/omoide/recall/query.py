"""What to look for: for a question, given the turns before it, and for a search."""

import re
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, time
from itertools import pairwise
from typing import NamedTuple

from omoide.index.searching import Period
from omoide.journal.messages import Message
from omoide.language import dates, lexicon
from omoide.language.related_words import related_words
from omoide.language.terms import KANJI, Word, content_words, in_hiragana, simplified, words, words_as_names

_CHARACTERS_FROM_EACH_END = 500
_WORDS_FROM_EACH_END = 20
_ABOUT_TALKING = {
    *content_words("say tell talk mention discuss ask chat remember remind recall"),
    *"言話教覚",
}
_ABOUT_HELPING = content_words("suggest recommend advise give help explain")  # when said of the assistant
_ABOUT_TALKING_WEIGHT = 0.3
_POINTS_BACK = re.compile(r"(?i)\b(it|its|that|there|she|her|he|him|his|they|them|their)\b|そ[れのこ]|彼")
_SHORT_QUESTION_WORDS = 2
_BORROWED_WORDS = 6  # from the start of each of the last two turns
_ABOUT_THE_ASSISTANT = re.compile(
    r"(?i)\byou (?:\w+ )?(?:said|say|t[eo]l|sugg|recomm|advi|g[ia]ve|wr[io]te|expla|predict)|\byour\b"
    "|あなた|てくれた|てもらった|おすすめ|勧め|提案"
)
_ABOUT_THE_PERSON = re.compile(
    r"(?i)\b(?:i|my|we|our|(?:about|for|remind|told) me)\b|私|僕|俺|自分|わたし|うち|っけ"
)
_ABOUT_THE_PAST = re.compile(r"(?i)\b(?:did|had|has|was|were|again)\b|[でま]した|だった|たの")
_ASKS_FOR_A_FACT = re.compile(r"(?i)\b(?:what|when|where|who|which|why|did|was)\b|何|誰|いつ|どこ|っけ")
_CHATTY = content_words("think guess know feel look need help hope mean appreciate today day lot well bit")
# People say each other's names, not their own, so a speaker's name in the text points the wrong way.
_SPEAKER_NAME_WEIGHT = 0.1

# Where endings and spaces cannot be trusted, this share of a word's pieces is enough, or this many.
_ENOUGH_OF_A_WORD, _ENOUGH_PIECES = 0.4, 3
_MOST_KANJI_IN_A_WORD = 4  # a longer run is a phrase, or a Chinese sentence
_MOST_PIECES_BY_CHANCE = 3
_KANA_PAIR = "[ぁ-ゖー]{2}"
# Two kanji joined by an ending, not a particle, as in 食べ物 and 引っ越し.
_WITH_KANA_INSIDE = f"(?<!{KANJI})({KANJI})[っしちりきみいけえべびぎげめれ]({KANJI})(?!{KANJI})"


@dataclass(frozen=True)
class Query:
    weights: dict[str, float]  # by term
    periods: list[Period]
    about_person: bool
    about_assistant: bool
    related: Sequence[Sequence[Word]] = ()  # groups of words that may stand for one of the question's
    only_what_was_said: bool = False  # at some time, on no particular subject
    about_the_past: bool = False
    speakers: frozenset[str] = frozenset()  # those of an imported chat whom the question names

    @property
    def is_personal(self) -> bool:
        """Whether it is about somebody or some time, so that memory is likely to hold its answer."""
        about_somebody = self.about_person or self.about_assistant or bool(self.speakers)
        return about_somebody or self.about_the_past or bool(self.periods)


def query_for(question: Message, earlier: Sequence[Message] = ()) -> Query:
    """Return what to look for. `earlier` are the turns of the question's conversation."""
    text = both_ends(question.content)
    periods = periods_in(text, question.at)
    about_person = bool(_ABOUT_THE_PERSON.search(text))
    about_assistant = bool(_ABOUT_THE_ASSISTANT.search(text))
    if is_small_talk(text):
        return Query({}, [], about_person, about_assistant)
    asked = words(dates.without_relative_days(text))
    aside = _ABOUT_TALKING | _ABOUT_HELPING if about_assistant else _ABOUT_TALKING
    topical = [word for word in asked if not aside.issuperset(word)]
    wanted = weights(topical[:_WORDS_FROM_EACH_END] + topical[-_WORDS_FROM_EACH_END:])
    if topical or not periods:
        wanted = weights(asked[-_WORDS_FROM_EACH_END:], _ABOUT_TALKING_WEIGHT) | wanted
    if _POINTS_BACK.search(text):
        wanted = _borrowed(earlier, 1) | wanted
    elif len(topical) <= _SHORT_QUESTION_WORDS:
        wanted = _borrowed(earlier, 0.6 / (1 + len(topical))) | wanted
    return Query(
        wanted,
        periods,
        about_person,
        about_assistant,
        related=related_words(text),
        only_what_was_said=bool(periods) and dates.terms_besides_dates(text) <= aside,
        about_the_past=bool(_ABOUT_THE_PAST.search(text)),
    )


def search_words(text: str) -> list[Word]:
    """Return the words of a search. If it has only stop words, they are taken for a name."""
    text = dates.without_relative_days(both_ends(text))
    return (words(text) or words_as_names(text))[: 2 * _WORDS_FROM_EACH_END]


def with_speakers(query: Query, speakers: Iterable[str]) -> Query:
    """Return the query knowing which of these speakers it names."""
    named, weights = set(), dict(query.weights)
    for speaker in speakers:
        first_name = next(iter(words(speaker)), ())
        if first_name and all(term in weights for term in first_name):
            named.add(speaker)
            if not query.about_person:
                weights |= {term: query.weights[term] * _SPEAKER_NAME_WEIGHT for term in first_name}
    return replace(query, weights=weights, speakers=frozenset(named))


def is_small_talk(text: str) -> bool:
    """Say whether the text holds a greeting, thanks or the like, and no word that names a subject."""
    rest, found = re.subn(lexicon.SMALL_TALK, " ", text)
    return bool(found) and content_words(rest) <= _CHATTY and not _ASKS_FOR_A_FACT.search(rest)


def _borrowed(earlier: Sequence[Message], share: float) -> dict[str, float]:
    """Return the terms that a follow-up takes from the exchange before it."""
    borrowed: dict[str, float] = {}
    for message in earlier[-2:]:
        if first := words(message.content[:200])[:_BORROWED_WORDS]:
            borrowed |= weights(first, share / len(first) ** 0.5)
    return borrowed


def both_ends(text: str) -> str:
    """Return a long text without its middle: in a paste, the question is at the start or at the end."""
    each = _CHARACTERS_FROM_EACH_END
    return text if len(text) <= 2 * each else f"{text[:each]} {text[-each:]}"


def periods_in(text: str, now: datetime) -> list[Period]:
    """Return the periods that the text names, by the days of `now`'s time zone."""

    def start(day: date) -> float:
        return datetime.combine(day, time(), now.tzinfo).timestamp()

    return [(start(first), start(after)) for first, after in dates.periods(text, now.date())]


def weights(words: Iterable[Word], share: float = 1) -> dict[str, float]:
    """Return the weight of each term. A word in many pieces counts for little more than a word in one."""
    return {term: share / len(word) ** 0.8 for word in words for term in word}


class Sought(NamedTuple):
    """One word of a search. The index knows only its pieces, in no order."""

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
