"""How likely a passage is to be worth its room, whatever words it shares with the question."""

from collections.abc import Iterable

from omoide.index.passages import Period, Traits
from omoide.language.passages import ABOUT_SELF, ASKS, LASTING, MAX_BYTES
from omoide.recall.query import Query

_PERSON = 1.3
_PERSON_WHEN_ASKED_ABOUT = 2.0
_PERSON_WHEN_THE_ASSISTANT_IS_ASKED_ABOUT = 0.7
_NAMED_SPEAKER = 3.0
_FIRST_PERSON = 1.3
_LASTING = 1.5
_SHORT_QUESTION = 0.75
_SHORT_QUESTION_TERMS = 20  # a longer one tells things too
_USUAL_BYTES, _SIZE_MATTERS = 200, 0.3
_LONG_MESSAGE_POWER = 0.6
_LONG_REPLY_POWER_WHEN_ASKED_ABOUT = 0.2
_FEW_TERMS = 3
_TOLD_AFTERWARDS, _TOLD_AFTERWARDS_SECONDS = 0.4, 7 * 86_400


def promise(passage: Traits, query: Query) -> float:
    """Return the factor on a passage's relevance."""
    factor = _for_length(passage, query)
    if passage.marks:
        factor *= _for_marks(passage)
    if passage.by_person:
        factor *= _for_the_person(query)
    if passage.speaker in query.speakers:
        factor *= _NAMED_SPEAKER
    if query.periods:
        factor *= 1 + timeliness(passage.time, query.periods)
    return factor


def timeliness(time: float, periods: Iterable[Period]) -> float:
    """Return 1 within a period, less in the days after it, when it is often told of, and else 0."""
    seconds_late = min((time - end for start, end in periods if start <= time), default=None)
    if seconds_late is None or seconds_late > _TOLD_AFTERWARDS_SECONDS:
        return 0
    return 1 if seconds_late < 0 else _TOLD_AFTERWARDS


def _for_length(passage: Traits, query: Query) -> float:
    """Return less for a passage that takes much room, is one of many in its message, or says nothing."""
    room = 1 - _SIZE_MATTERS + _SIZE_MATTERS * passage.size / _USUAL_BYTES
    terms = passage.term_count + 0.5
    factor = terms / (terms + _FEW_TERMS) / room
    is_own_words = passage.by_person and passage.start == 0  # people put those before what they paste
    if passage.message_size > MAX_BYTES and not is_own_words:
        power = _LONG_REPLY_POWER_WHEN_ASKED_ABOUT if query.about_assistant else _LONG_MESSAGE_POWER
        factor /= (passage.message_size / MAX_BYTES) ** power
    return factor


def _for_marks(passage: Traits) -> float:
    factor = 1.0
    if passage.marks & ABOUT_SELF:
        factor *= _FIRST_PERSON
    if passage.marks & LASTING and passage.by_person:
        factor *= _LASTING
    if passage.marks & ASKS and passage.term_count <= _SHORT_QUESTION_TERMS:
        factor *= _SHORT_QUESTION
    return factor


def _for_the_person(query: Query) -> float:
    if query.about_assistant:
        return _PERSON_WHEN_THE_ASSISTANT_IS_ASKED_ABOUT
    if query.about_person:
        return _PERSON_WHEN_ASKED_ABOUT
    return 1 if query.speakers else _PERSON
