"""The `remember` tool: what a model may put into the notes, and on whose word."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from omoide.base.errors import NotFoundError
from omoide.base.fields import Fields
from omoide.base.text import one_line
from omoide.chat.undoing import version_id
from omoide.index.store import Index
from omoide.journal import operations as op
from omoide.journal.facts import MAX_FACT_BYTES, Fact, fact_id, letters
from omoide.journal.messages import Message, Receipt
from omoide.language.credentials import masked
from omoide.language.own_words import is_own_request
from omoide.language.terms import content_words


@dataclass(frozen=True)
class Statement:
    """A fact to keep, and the one that it ends."""

    fact: Fact
    replaces: str = ""


def stated(index: Index, given: Fields, source: Message, now: datetime) -> Statement:
    """Return the ordinary fact that a call states, on the word of that message."""
    replaces = given.text("replaces", 100)
    if replaces and not index.facts.current_among([replaces]):
        raise NotFoundError('"replaces" is not the id of a current fact.', field="replaces")
    fact = Fact(
        fact_id(),
        masked(one_line(given.text("text", MAX_FACT_BYTES, required=True))),
        now,
        sources=(source.id,),
        standing=given.flag("standing"),
        secret=given.flag("secret") if given.has("secret") else None,
    )
    return Statement(fact, replaces)


def stated_in_chat(index: Index, given: Fields, turns: Sequence[Message], now: datetime) -> Statement:
    """Return what a call states, if its quote is in one of these turns of the person's."""
    quote = one_line(given.text("quote", MAX_FACT_BYTES, required=True))
    wanted = letters(quote)
    source = next((turn for turn in reversed(turns) if wanted and wanted in letters(turn.content)), None)
    if not source:
        raise given.error("quote", "must be the user's exact words, from this conversation")
    statement = stated(index, given, source, now)
    fact = replace(statement.fact, quote=masked(quote), quoted=source.id)
    ends_an_instruction = any(old.instruction for old in index.facts.many([statement.replaces]))
    if (given.flag("instruction") or ends_an_instruction) and not _is_request(quote, source):
        problem = "may be pasted or quoted text. Ask the user to give the instruction in one short line"
        raise given.error("quote", problem)
    if given.flag("instruction"):
        fact = replace(fact, text=_instruction(given, fact, source), instruction=True)
    return replace(statement, fact=fact)


def _is_request(quote: str, source: Message) -> bool:
    return source.origin == "chat" and is_own_request(quote, source.content)


def _instruction(given: Fields, fact: Fact, source: Message) -> str:
    """Return it in the person's words, since a model's own could have come from anything that it has read."""
    words = content_words(fact.text)
    if words and words <= content_words(source.content):
        return fact.text
    if words.isdisjoint(content_words(fact.quote)):
        raise given.error("text", "must give an instruction in the words that the user used")
    return fact.quote


def keeping(index: Index, statement: Statement) -> tuple[list[op.Operation], Receipt]:
    """Return the operations that store a statement, or none if it is known already, and its receipt."""
    fact, wording = statement.fact, letters(statement.fact.text)
    rivals = index.facts.as_stored(index.facts.current_among([statement.replaces]))
    same = [known.id for known in index.facts.current() if letters(known.text) == wording]
    if same and (not rivals or rivals[0].id in same):
        [known] = index.facts.as_stored(same[:1])
        marked = _marked(known, fact)
        receipt = Receipt(version_id(index, known), "remember", (known.id,))
        return [op.PutFacts((marked,))] if marked != known else [], receipt
    ended = (replace(rival, ended=fact.at, replaced_by=fact.id) for rival in rivals)
    return [op.PutFacts((fact, *ended))], Receipt(fact.id, "remember", (fact.id,))


def _marked(known: Fact, again: Fact) -> Fact:
    """Return a fact with the marks that it has gained by being stated again."""
    return replace(
        known,
        standing=known.standing or again.standing,
        instruction=known.instruction or again.instruction,
        secret=again.secret or known.secret,
        review=known.review and not again.instruction,
    )
