"""Which of a conversation's turns fit in a prompt, and saying when they were said."""

from collections.abc import Sequence
from datetime import timedelta, tzinfo
from itertools import accumulate, pairwise

from omoide.base.text import size
from omoide.chat.conversations import first_words
from omoide.index.heads import Head
from omoide.journal.messages import Message
from omoide.recall.sections import in_quotes

TURN_BYTES = 16  # what a provider adds around each turn
_TIMES = "\n\n# When the user's turns above were said (any not listed followed soon after the one before)"
_WORDS_BYTES = 24
_LATEST = 4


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


def in_exchanges(heads: Sequence[Head]) -> list[Head]:
    """Return the turns with each answer after its own question, even if another was asked meanwhile."""
    places = {head.id: place for place, head in enumerate(heads)}
    return sorted(heads, key=lambda head: places.get(head.reply_to, places[head.id]))


def times_said(turns: Sequence[Message], zone: tzinfo | None, room: int) -> str:
    """Return a list of when the questions were asked, with their ids and first words.

    If it is too long, it keeps the latest few, and of the rest those that follow the longest pauses.
    """
    questions = [turn for turn in turns if turn.role == "user"]
    pauses = [timedelta.max, *(later.at - earlier.at for earlier, later in pairwise(questions))]
    places = range(len(questions))[::-1]
    wanted = [*places[:_LATEST], *sorted(places[_LATEST:], key=pauses.__getitem__, reverse=True)]
    lines = {}
    room -= size(_TIMES)
    for place in wanted:
        line = _time_line(questions[place], zone)
        room -= size(line)
        if room < 0:
            break
        lines[place] = line
    return _TIMES + "".join(lines[place] for place in sorted(lines)) if lines else ""


def _time_line(question: Message, zone: tzinfo | None) -> str:
    words = in_quotes(first_words(question.content, _WORDS_BYTES))
    return f"\n[{question.id} {question.at.astimezone(zone):%Y-%m-%d %H:%M}] {words}"
