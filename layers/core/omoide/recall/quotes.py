"""The quotes from earlier talk that go into a prompt."""

from collections.abc import Collection, Sequence
from datetime import tzinfo
from typing import NamedTuple

from omoide.index.passages import Traits
from omoide.index.store import Index
from omoide.index.vectors import Meaning
from omoide.journal.messages import Message
from omoide.recall.embedding import closeness_by_passage
from omoide.recall.query import Query
from omoide.recall.quote_section import LABEL_BYTES, QuoteSection
from omoide.recall.ranking import ranked

_SPARE_BYTES = 600  # more is read than fits, so that short passages can fill the last of the room


class Quotes(NamedTuple):
    text: str = ""  # the section of the prompt, with its heading; blank if nothing is worth quoting
    messages: tuple[Message, ...] = ()  # in the order of the text; the content of each is the part quoted


def quotes_for(
    index: Index,
    query: Query,
    *,
    zone: tzinfo | None,
    shown: Collection[str],
    meaning: Meaning | None,
    max_bytes: int,
) -> Quotes:
    """Return the quotes that best answer the query, in at most `max_bytes` of UTF-8.

    `shown` are the messages that the prompt holds anyway.
    """
    closeness = closeness_by_passage(index, meaning)
    best_first = ranked(index.passages, query, closeness, shown)
    passages = _likely_to_fit(best_first, max_bytes + _SPARE_BYTES)
    read = index.messages.many({passage.message_id for passage in passages})
    messages = {message.id: message for message in read}
    section = QuoteSection(max_bytes, zone)
    for passage in passages:
        if passage.message_id in messages:  # another process may just have erased it
            section.add_if_it_fits(messages[passage.message_id], passage)
    return Quotes(section.text(), section.messages())


def _likely_to_fit(best_first: Sequence[Traits], room: int) -> list[Traits]:
    chosen = []
    for passage in best_first:
        if passage.size + LABEL_BYTES <= room:
            chosen.append(passage)
            room -= passage.size + LABEL_BYTES
    return chosen
