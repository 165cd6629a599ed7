"""The quotes from earlier talk that go into a prompt. Every size here is in bytes of UTF-8.

    [2026-05-20 Wed]
    06:10 m3f9c2a7 User: I just took my tablet
    07:45 m50b1d44 User (OUTDATED since 2026-08-03): Off to my shift at the bakery
    09:02 m77d0c1e You:
    | def retry(call):
    |     …

No line starts with what somebody said, so a quote cannot pose as a heading, a date or a speaker.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, tzinfo
from itertools import groupby
from typing import NamedTuple

from omoide.base.text import one_line, size
from omoide.index.embeddings import Nearest
from omoide.index.searching import Traits
from omoide.index.store import Index
from omoide.journal.messages import Message
from omoide.language.credentials import blanked, masked
from omoide.recall.embedding import by_passage
from omoide.recall.query import Query
from omoide.recall.ranking import ranked
from omoide.recall.related_facts import Outdated
from omoide.recall.sections import by_app, short_id

_SPARE_BYTES = 600  # more is read than fits, so that short passages can fill the last of the room

_LABEL_BYTES = 20  # about the least that quoting a passage adds
GAP = "…"
_HEADING = (
    "# Quotes from earlier conversations\n"
    "A sample of the best matches, not all that was said: do not count from it. Each has its time and id."
)
_NAME_CHARACTERS = 40


class Quotes(NamedTuple):
    text: str = ""  # the section of the prompt, with its heading; blank if nothing is worth quoting
    messages: tuple[Message, ...] = ()  # in the order of the text; the content of each is the part quoted


def passages_to_quote(
    index: Index, query: Query, nearest: Nearest, shown: Collection[str], max_bytes: int
) -> list[Traits]:
    """Return the passages that best answer the query, and about fill the room.

    `shown` are the messages that the prompt holds anyway.
    """
    chosen, room = [], max_bytes + _SPARE_BYTES
    for passage in ranked(index.passages, query, by_passage(index, nearest), shown):
        if passage.size + _LABEL_BYTES <= room:
            chosen.append(passage)
            room -= passage.size + _LABEL_BYTES
    return chosen


def quotes_of(
    index: Index,
    passages: Sequence[Traits],
    outdated: Mapping[str, Outdated],
    zone: tzinfo | None,
    max_bytes: int,
) -> Quotes:
    """Return as many of the passages as fit, the first ones first."""
    read = index.messages.many({passage.message_id for passage in passages})
    messages = {message.id: message for message in read}
    section = _QuoteSection(max_bytes, zone, outdated)
    for passage in passages:
        if passage.message_id in messages:  # another process may just have erased it
            section.add_if_it_fits(messages[passage.message_id], passage)
    return Quotes(section.text(), section.messages())


class _Quote(NamedTuple):
    message: Message
    at: datetime  # as shown
    day: str
    passages: Sequence[Traits]
    part: str  # of the message's content
    text: str


class _QuoteSection:
    def __init__(self, max_bytes: int, zone: tzinfo | None, outdated: Mapping[str, Outdated]) -> None:
        self._room = max_bytes - size(_HEADING)
        self._zone, self._outdated = zone, outdated
        self._quotes: dict[str, _Quote] = {}
        self._days: set[str] = set()

    def add_if_it_fits(self, message: Message, passage: Traits) -> None:
        """Quote a passage of the message, joined to those of its passages that are already quoted."""
        before = self._quotes.get(message.id)
        quote = self._quote(message, sorted([*before.passages, passage]) if before else [passage])
        cost = size(quote.text) - (size(before.text) if before else 0)
        if quote.day not in self._days:
            cost += size(quote.day)
        if cost <= self._room:
            self._room -= cost
            self._quotes[message.id] = quote
            self._days.add(quote.day)

    def _quote(self, message: Message, passages: Sequence[Traits]) -> _Quote:
        at = self._on_the_clock(message.at)
        part = masked(_joined(blanked(message.content), passages))
        text = _labelled(message, at, part, self._outdated.get(message.id))
        return _Quote(message, at, f"\n[{at:%Y-%m-%d %a}]", passages, part, text)

    def text(self) -> str:
        days = groupby(self._in_order(), lambda quote: quote.day)
        body = "".join(day + "".join(quote.text for quote in quotes) for day, quotes in days)
        return _HEADING + body if body else ""

    def messages(self) -> tuple[Message, ...]:
        """Return the messages, each with only the part quoted, and with its time as shown."""
        return tuple(replace(quote.message, content=quote.part, at=quote.at) for quote in self._in_order())

    def _in_order(self) -> list[_Quote]:
        def place(quote: _Quote) -> tuple[object, ...]:
            return quote.at.date(), quote.at, quote.passages[0].number

        return sorted(self._quotes.values(), key=place)

    def _on_the_clock(self, at: datetime) -> datetime:
        """Return a time as the person's clock showed it. UTC mostly means that the zone was not known."""
        return at if at.utcoffset() else at.astimezone(self._zone)


def _joined(content: str, passages: Sequence[Traits]) -> str:
    """Return these passages of a text, with a mark wherever something is left out."""
    encoded, text, position = content.encode(), "", 0
    for passage in passages:
        if passage.start > position:
            starts_a_line = encoded[passage.start - 1] == ord("\n")
            text += GAP + "\n" if starts_a_line else GAP
        position = passage.start + passage.size
        text += encoded[passage.start : position].decode()
    return text + GAP if position < len(encoded) else text


def _labelled(message: Message, at: datetime, part: str, outdated: Outdated | None) -> str:
    name = one_line(re.sub(r"[^\w.-]", " ", message.name[:_NAME_CHARACTERS]))
    speaker = by_app(message.app) if message.app else name or ("User" if message.role == "user" else "You")
    if message.role == "file":
        speaker = f"File {name}".rstrip()
    if outdated:
        speaker += f" ({outdated.label})"
    label, lines = f"\n{at.hour:02}:{at.minute:02} {short_id(message.id)} {speaker}:", part.splitlines()
    if len(lines) == 1:
        return f"{label} {lines[0]}"
    return label + "".join(f"\n| {line}" if line else "\n|" for line in lines)
