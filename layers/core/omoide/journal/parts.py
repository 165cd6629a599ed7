"""A part of a message, which can be hidden or erased by itself.

Its id says where it lies, so an operation lists it like any other item, and holds none of its words.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple, Self

from omoide.base.text import size
from omoide.journal.facts import Fact

GAP = "[…]"
_ID = re.compile(r"(\w+):([0-9]{1,7})-([0-9]{1,7})")


class Part(NamedTuple):
    message: str
    start: int  # in bytes of the text as it is stored, which an erase leaves as long as it was
    end: int

    @classmethod
    def of(cls, message: str, text: str, start: int, end: int) -> Self:
        """Return the part that is `text[start:end]`."""
        return cls(message, size(text[:start]), size(text[:end]))

    @property
    def id(self) -> str:
        return f"{self.message}:{self.start}-{self.end}"

    def words_in(self, text: str) -> str:
        return text.encode()[self.start : self.end].decode(errors="ignore")

    def fits(self, text: str) -> bool:
        """Say whether it is some whole characters of the text, as one from outside may not be."""
        return 0 < size(self.words_in(text)) == self.end - self.start

    def lies_in(self, others: Iterable["Part"]) -> bool:
        return any(other.start <= self.start and self.end <= other.end for other in others)

    def overlaps(self, others: Iterable["Part"]) -> bool:
        return any(other.start < self.end and self.start < other.end for other in others)


def parts_among(ids: Iterable[str]) -> dict[str, list[Part]]:
    """Return the parts that any of these ids name, in order, by the id of their message."""
    found = defaultdict(list)
    for named in filter(None, map(_ID.fullmatch, ids)):
        found[named[1]].append(Part(named[1], int(named[2]), int(named[3])))
    return {message: sorted(set(parts)) for message, parts in found.items()}


def message_of(id: str) -> str:
    """Return the id of a part's message, and any other id as it is."""
    return id.partition(":")[0]


def quote_id(fact: Fact) -> str:
    """Return what names a fact's quote, for an erase that takes only a part of the quoted message."""
    return f"{fact.id} quoting {fact.quoted}"


def unquoted(fact: Fact) -> Fact:
    return replace(fact, quote="", quoted="")


def with_gaps(text: str, parts: Iterable[Part]) -> str:
    """Return the text as it is shown without these parts. Neighbours leave one gap."""
    encoded, position = text.encode(), 0
    shown: list[str] = []
    for part in sorted(parts):
        before = encoded[position : part.start].decode(errors="ignore")
        if before.strip() or not shown:
            shown += [before, GAP]
        position = max(position, part.end)
    return "".join(shown) + encoded[position:].decode(errors="ignore")


def with_blanks(text: str, parts: Iterable[Part]) -> str:
    """Return the text with a space for each byte of these parts, so that the others stay where they are."""
    encoded = bytearray(text.encode())
    for part in parts:
        encoded[part.start : part.end] = b" " * len(encoded[part.start : part.end])
    return encoded.decode(errors="ignore")
