"""What to look for, given a question and the turns before it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from omoide.journal.messages import Message
from omoide.language import dates
from omoide.language.terms import Word, content_words, words

MAX_CHARACTERS = 1000
MAX_WORDS = 30  # from each end
FOLLOW_UP_WITHIN = timedelta(hours=6)
_TALK = {*content_words("say tell talk mention discuss ask chat remember remind recall"), *"言話教覚"}
_POINTS_BACK = re.compile(r"(?i)\b(it|its|that|there|she|her|he|him|his|they|them|their)\b|そ[れのこ]|彼")
_THE_ASSISTANT = re.compile(
    r"(?i)\byou (?:\w+ )?(?:sa|t[eo]l|sugg|recomm|advi|g[ia]ve|wr[io]te|expla)|\byour\b"
    "|あなた|てくれた|てもらった|おすすめ|勧め|提案"
)
_THE_USER = re.compile(r"(?i)\b(?:i|my)\b|私|僕|俺|自分|わたし")


@dataclass(frozen=True)
class Query:
    weights: dict[str, float]  # by term
    borrowed: dict[str, float]  # the terms of the turn before, if the question follows it up
    periods: list[tuple[float, float]]  # in Unix time
    favours_user: float  # how much likelier it is that the user said it than the assistant


def query_for(question: Message, recent: Sequence[Message]) -> Query:
    text = both_ends(question.content)
    periods = periods_in(text, question.at)
    asked = words(dates.without_relative_days(text))
    topical = [word for word in asked if not _TALK.issuperset(word)]
    wanted = weights(topical[:MAX_WORDS] + topical[-MAX_WORDS:])
    if topical or not periods:
        wanted |= weights(filter(_TALK.issuperset, asked), 0.3) | wanted
    favours_user = 0.7 if _THE_ASSISTANT.search(text) else 2.5 if _THE_USER.search(text) else 1.3

    points_back, borrowed = bool(_POINTS_BACK.search(text)), dict[str, float]()
    soon_after = bool(recent) and question.at - recent[-1].at < FOLLOW_UP_WITHIN
    if points_back + soon_after + (len(topical) <= 2) >= 2:
        for message in recent[-2:]:
            before = words(message.content[:200])[:6]
            share = (0.8 if message.role == "user" else 0.4) / (1 if points_back else 1 + len(topical))
            borrowed |= weights(before, share / (len(before) or 1) ** 0.5)
    return Query(wanted, borrowed, periods, favours_user)


def both_ends(text: str) -> str:
    """In a long paste, the question is at the start or at the end."""
    half = MAX_CHARACTERS // 2
    return text if len(text) <= MAX_CHARACTERS else f"{text[:half]} {text[-half:]}"


def periods_in(text: str, now: datetime) -> list[tuple[float, float]]:
    def start(day: date) -> float:
        return datetime.combine(day, time(), now.tzinfo).timestamp()

    return [(start(first), start(after)) for first, after in dates.periods(text, now.date())]


def weights(words: Iterable[Word], share: float = 1) -> dict[str, float]:
    """A word in many pieces counts for little more than a word in one."""
    return {term: share / len(word) ** 0.8 for word in words for term in word}
