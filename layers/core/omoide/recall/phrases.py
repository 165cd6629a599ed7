"""Putting first the results that hold a search as it was typed. The index keeps no order of words."""

import re
from collections.abc import Sequence

from omoide.index.passages import Traits
from omoide.index.store import Index
from omoide.language.whole_words import comparable

_MOST_WORDS = 6
_RESULTS_READ = 20


def with_phrase_first(index: Index, best_first: Sequence[Traits], query: str) -> list[Traits]:
    """Return the results, led by those that hold the phrase, as getUserById holds the words user by id."""
    typed = query.strip().rstrip(".!?。！？")
    if typed.isalnum() or len(typed.split()) > _MOST_WORDS:
        return list(best_first)
    phrase = _run_together(typed)
    best = index.messages.many(passage.message_id for passage in best_first[:_RESULTS_READ])
    holding = {message.id for message in best if phrase in _run_together(message.content)}
    return sorted(best_first, key=lambda passage: passage.message_id not in holding)


def _run_together(text: str) -> str:
    return re.sub("[ _-]", "", comparable(text))
