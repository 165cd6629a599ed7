"""Which of a conversation's turns fit in a prompt, and saying when they were said."""

from collections.abc import Sequence
from datetime import timedelta, tzinfo
from itertools import accumulate

from omoide.base.text import size
from omoide.chat.conversations import first_words
from omoide.journal.messages import Message
from omoide.recall.prompt import in_quotes

TURN_BYTES = 16  # what a provider adds around each turn
_TIMES = "\n\n# When the user's turns above were said"
_WORDS_BYTES = 24


def first_that_fits(turns: Sequence[tuple[str, int]], room: int, step: int) -> int:
    """Return the place of the first turn to keep, given each one's role and size. It is a question.

    Old turns go `step` bytes at a time: one at a time, no prompt would start like the last, and a
    provider's cache could serve none.
    """
    offsets = [0, *accumulate(length + TURN_BYTES for _, length in turns)]
    excess = offsets[-1] - room
    if excess <= 0:
        return 0
    fitting = [n for n, (role, _) in enumerate(turns) if role == "user" and offsets[n] >= excess]
    boundary = -(-excess // step) * step
    return next((n for n in fitting if offsets[n] >= boundary), fitting[-1] if fitting else len(turns))


def times_said(turns: Sequence[Message], zone: tzinfo | None, room: int) -> str:
    """Return a list of when the questions were asked, leaving out ever longer runs of them until it fits."""
    questions = [turn for turn in turns if turn.role == "user"]
    pause = timedelta(minutes=1)
    while questions and pause < timedelta(days=10_000):
        marked = _after_pauses(questions, pause)
        if len(marked) * _WORDS_BYTES <= room:
            text = _TIMES + "".join(_time_line(question, zone) for question in marked)
            if size(text) <= room:
                return text
        pause *= 2
    return ""


def _after_pauses(questions: Sequence[Message], pause: timedelta) -> list[Message]:
    """Return the first question, and each that came at least that long after the last one returned."""
    marked = [questions[0]]
    for question in questions:
        if question.at - marked[-1].at >= pause:
            marked.append(question)
    return marked


def _time_line(question: Message, zone: tzinfo | None) -> str:
    words = in_quotes(first_words(question.content, _WORDS_BYTES))
    return f"\n{question.at.astimezone(zone):%Y-%m-%d %H:%M} from {words}"
