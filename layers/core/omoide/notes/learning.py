"""Making a fact out of something the person said. Code checks one thing: that they said the quote."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from typing import Self

from omoide.base.errors import InvalidInputError
from omoide.base.fields import Fields
from omoide.base.text import clip, one_line
from omoide.journal.facts import MAX_FACT_BYTES, Fact, fact_id, letters
from omoide.journal.messages import Message
from omoide.language.credentials import masked
from omoide.language.own_words import is_own_request, own_words
from omoide.language.whole_words import comparable, match
from omoide.notes.fact_changes import fact_text
from omoide.notes.likeness import retells, subject_words

MAX_KEYWORDS = 12


@dataclass(frozen=True)
class Offer:
    """A fact as a model puts it forward."""

    text: str
    quote: str = ""
    keywords: tuple[str, ...] = ()
    standing: bool = False
    instruction: bool = False
    secret: bool | None = None
    until: date | None = None

    @classmethod
    def parse(cls, given: Fields) -> Self:
        """Read a model's fields. Malformed keywords or a malformed last day do not spoil the fact."""
        keywords: tuple[str, ...] = ()
        until = None
        with suppress(InvalidInputError):
            keywords = given.texts("keywords", 100, 100)[:MAX_KEYWORDS]
        with suppress(InvalidInputError):
            until = given.time("until").date()
        return cls(
            text=given.text("text", MAX_FACT_BYTES, required=True),
            quote=given.text("quote"),
            keywords=keywords,
            standing=given.flag("standing"),
            instruction=given.flag("instruction"),
            secret=given.flag("secret") if given.has("secret") else None,
            until=until,
        )

    def is_quoted_from(self, text: str) -> bool:
        quote = letters(comparable(masked(self.quote)))
        return bool(quote) and quote in letters(comparable(masked(text)))

    def sources_among(self, said: Sequence[Message]) -> list[Message]:
        """Return the messages that hold the quote: as whole words if any does, since "no" is in "note"."""
        holding = [message for message in said if self.is_quoted_from(message.content)]
        quote = comparable(self.quote)
        whole = [message for message in holding if quote and match(quote, message.content) == "whole"]
        return whole or holding

    def as_fact(self, sources: Sequence[Message]) -> Fact:
        """Return the fact, given the messages that state it."""
        first = sources[0]
        in_chat = [source for source in sources if source.origin == "chat" and not source.batch]
        instruction = self._as_instruction(in_chat) if self.instruction else ""
        is_doubtful = self.instruction and not instruction  # kept as a fact, for the person to mark
        return Fact(
            fact_id(),
            fact_text(instruction or self.text),
            first.at,
            sources=tuple(source.id for source in sources),
            keywords=tuple(map(masked, self.keywords)),
            standing=self.standing and not is_doubtful,
            until=self.until,
            quote=clip(masked(one_line(self.quote)), MAX_FACT_BYTES),
            quoted=first.id if self.quote else "",
            instruction=bool(instruction),
            secret=self.secret,
            review=is_doubtful or not in_chat,
        )

    def _as_instruction(self, in_chat: Sequence[Message]) -> str:
        """Return it in the person's words, or "". A model's own could come from anything that it has read."""
        typed = (message.content for message in in_chat if not message.with_document)
        requests = [subject_words(own_words(text)) for text in typed if is_own_request(self.quote, text)]
        words = subject_words(self.text)
        if any(retells(request, words) for request in requests):
            return self.text
        in_quote = words & subject_words(self.quote)
        return self.quote if any(in_quote & request for request in requests) else ""
