"""The `remember` tool: what a model may put into the notes, and on whose word."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from omoide.base.errors import NotFoundError
from omoide.base.fields import Fields
from omoide.index.store import Index
from omoide.journal.facts import Fact
from omoide.journal.messages import Message
from omoide.language.own_words import is_own_request
from omoide.notes.learning import Offer

_NOT_THEIR_REQUEST = (
    'must be the user\'s own request, not pasted or quoted text, and "text" must keep its words. '
    "If both are so already, ask them to give it in a short message of its own"
)


@dataclass(frozen=True)
class Statement:
    """A fact to keep, and the ids of those that it ends."""

    fact: Fact
    replaces: tuple[str, ...]


def corrected_fact(index: Index, given: Fields) -> Fact | None:
    """Return the fact that a call `replaces`, if it names one."""
    if not (id := given.text("replaces", 100)):
        return None
    if not index.facts.current_among([id]):
        raise NotFoundError('"replaces" is not the id of a current fact.', field="replaces")
    return index.facts.get(id)


def stated_in_chat(index: Index, given: Fields, turns: Sequence[Message], question: Message) -> Statement:
    """Return what a call states, if its quote is in one of these turns of the person's.

    It dates from the question, which is how an undo tells it from what was known before.
    """
    offer, old = Offer.parse(given), corrected_fact(index, given)
    if not (sources := offer.sources_among(turns)[-1:]):
        raise given.error("quote", "must be the user's exact words, from this conversation")
    fact = replace(offer.as_fact(sources), at=question.at)
    if offer.instruction and not fact.instruction:
        raise given.error("quote", _NOT_THEIR_REQUEST)
    if old and old.instruction:
        [source] = sources
        if fact.review or source.with_document or not is_own_request(offer.quote, source.content):
            raise given.error("quote", _NOT_THEIR_REQUEST)
    return Statement(fact, (old.id,) if old else ())
