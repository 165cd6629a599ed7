"""Whether what the person said bears out a fact. A real quote can be pinned on an invention."""

import re
from collections.abc import Set

from omoide.base.text import plain, sentences_of
from omoide.journal.facts import essence, is_question, letters, unattributed
from omoide.language.terms import Word, content_words, words
from omoide.notes.mentions import values_in

_DATE = (
    r"(?<![\d-])(?:19|20)\d\d(?:-\d\d){0,2}(?![\d-])|\d{1,4}[年月日]"
    r"|\b(?:January|February|March|April|May|June|July|August|(?:Sept|Nov|Dec)ember|October)\b"
    r"|\b(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day\b"
)
_CODE = r"\d{4,}(?<!00)"  # a round amount may be 90k or 5万 written out
_YES_OR_NO = r"(?:yes|yeah|yep|no|nope|correct|right|sure)\b|はい|うん|ええ|そう|いいえ|いや|ううん"
_TELLING = r"(?i)^.{0,30}?\b(?:remember|note|tell you|mention|you know) (?=that |my |i\b)"
_CLAUSE_END = r"[,、，]|けど|ので|ですが|\b(?:so|but)\b|覚えて"


def is_supported(fact: str, quote: str, said: str, context: Set[str], reply: str) -> bool:
    """A model may reword freely. What it may not add is a code, a stray name or the assistant's own idea.

    `context` holds the terms that the person's words may refer to: the known facts, or what they were asked.
    """
    if not letters(quote) or letters(quote) not in letters(said):
        return False
    fact = re.sub(_DATE, " ", fact)
    claimed, theirs = words(unattributed(fact)), content_words(said)
    own = [word for word in claimed if _among(word, theirs)]
    new = [word for word in claimed if word not in own and not _among(word, context)]
    if not own:  # it takes the rest from the question that it answers
        return bool(re.match(_YES_OR_NO, plain(said))) and 2 * len(new) <= len(claimed)
    values, replied = values_in(fact), content_words(reply)
    stray = values.intersection(word[0] for word in new)
    if any(re.fullmatch(_CODE, value) for value in stray) or (
        stray and len(new) > len(own) and not values & theirs
    ):
        return False
    stated = content_words(" ".join(map(_stated, sentences_of(said))))
    if not any(_among(word, stated) for word in own):
        # A question can still give something away ("Is my Brompton safe there?"), but not its answer.
        answered = any(_among(word, replied) for word in claimed if word not in own)
        return 2 * len(own) > len(claimed) and not answered and not is_question(quote)
    # "I need a new hobby." "Try archery." A fact made of the two leaves most of its quote out.
    quoted, offered = words(quote), essence(fact)
    carries_quote = 2 * sum(_among(word, offered) for word in quoted) > len(quoted)
    return carries_quote or not any(_among(word, replied) for word in new)


def _among(word: Word, terms: Set[str]) -> bool:
    """A word in a script without spaces is its overlapping pieces, and may be part of a longer one."""
    if word[0].isascii() and word[0].isalpha() and len(word[0]) > 4:  # "allergy" and "allergic" stem apart
        return word[0] in terms or any(term[:5] == word[0][:5] for term in terms)
    return any(piece in terms for piece in word if len(piece) > 1) or terms >= set(word)


def _stated(sentence: str) -> str:
    """Of "I'm allergic to shrimp, what should I cook?", only the last clause asks."""
    if not is_question(sentence):
        return sentence
    if telling := re.match(_TELLING, sentence):  # "Can you remember that my locker is 42?"
        return sentence[telling.end() :]
    return " ".join(re.split(_CLAUSE_END, sentence)[:-1])
