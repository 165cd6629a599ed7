"""Making a fact out of something the person said. Code checks one thing: that they said the quote."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from typing import Self

from omoide.base.errors import InvalidInputError
from omoide.base.fields import Fields
from omoide.base.text import clip, one_line, size
from omoide.journal.facts import MAX_FACT_BYTES, Fact, fact_id, letters
from omoide.journal.messages import Message
from omoide.language.credentials import masked
from omoide.language.whole_words import comparable, match
from omoide.notes.fact_changes import fact_text
from omoide.notes.likeness import retells, subject_words

MAX_KEYWORDS = 12
MAX_REQUEST_BYTES = 1000  # a longer message is likely to hold pasted text


def may_instruct(message: Message) -> bool:
    """Say whether a message can give or end an instruction: the person typed it here, and it is short."""
    is_typed = message.origin == "chat" and not message.batch and not message.with_document
    return is_typed and size(message.content) <= MAX_REQUEST_BYTES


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
        quote = _as_compared(self.quote)
        return bool(quote) and quote in _as_compared(text)

    def has_same_quote(self, fact: Fact) -> bool:
        """Say whether the two quote the same words of a message, or one quotes a part of the other's."""
        its_quote = _as_compared(fact.quote)
        return self.is_quoted_from(fact.quote) or (bool(its_quote) and its_quote in _as_compared(self.quote))

    def sources_among(self, said: Sequence[Message]) -> list[Message]:
        """Return the messages that hold the quote: as whole words if any does, since "no" is in "note"."""
        holding = [message for message in said if self.is_quoted_from(message.content)]
        quote = comparable(self.quote)
        whole = [message for message in holding if quote and match(quote, message.content) == "whole"]
        return whole or holding

    def as_fact(self, sources: Sequence[Message]) -> Fact:
        """Return the fact that `remember` keeps. Its caller's word that it is no secret is not enough."""
        fact = replace(self._fact(sources), secret=self.secret or None, unseen=True)
        if not self.instruction:
            return fact
        if wording := self._in_own_words([source for source in sources if may_instruct(source)]):
            return replace(fact, text=fact_text(wording))
        return fact.to_review()

    def as_summarized(self, sources: Sequence[Message]) -> Fact:
        """Return the fact that the summarizer keeps. It gives no instruction: nobody sees a receipt."""
        fact = self._fact(sources)
        return fact.to_review() if self.instruction else fact

    def _fact(self, sources: Sequence[Message]) -> Fact:
        first = sources[0]
        return Fact(
            fact_id(),
            fact_text(self.text),
            first.at,
            sources=tuple(source.id for source in sources),
            keywords=tuple(map(masked, self.keywords)),
            standing=self.standing,
            until=self.until,
            quote=clip(masked(one_line(self.quote)), MAX_FACT_BYTES),
            quoted=first.id if self.quote else "",
            instruction=self.instruction,
            secret=self.secret,
            review=not any(source.origin == "chat" and not source.batch for source in sources),
        )

    def _in_own_words(self, requests: Sequence[Message]) -> str:
        """Return the instruction in the person's words, or "" if they are about something else.

        Words that a model adds could come from anything that it has read.
        """
        if not requests:
            return ""
        words = subject_words(self.text)
        if any(retells(subject_words(request.content), words) for request in requests):
            return self.text
        is_about_the_quote = words & subject_words(self.quote) or self.is_quoted_from(self.text)
        return self.quote if is_about_the_quote else ""


def _as_compared(text: str) -> str:
    return letters(comparable(masked(text)))
