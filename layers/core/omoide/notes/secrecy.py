"""Which notes are secret, and which may be, since no model has judged them yet."""

from collections.abc import Iterable
from math import inf

from omoide.index.store import Index
from omoide.journal.facts import Fact
from omoide.journal.messages import Message
from omoide.journal.summary import Line
from omoide.language.distinctive import words_in_all, words_of
from omoide.notes.sources import lines_drawn_from


def secret_ids(index: Index) -> set[str]:
    """Return the ids of the notes that are marked secret, and of the lines that may tell a secret fact.

    A note that replaces a secret one is marked when it is written.
    """
    facts = index.facts.secret()
    marked = {fact.id for fact in facts} | {line.id for line in index.lines.everything() if line.secret}
    return marked | lines_sharing_a_source(index, facts)


def withheld(index: Index) -> set[str]:
    """Return the ids of the notes that are secret, or may yet turn out to be."""
    waiting = awaiting_judging(index)
    facts = [note for note in waiting if isinstance(note, Fact)]
    return secret_ids(index) | {note.id for note in waiting} | lines_sharing_a_source(index, facts)


def awaiting_judging(index: Index) -> list[Fact | Line]:
    """Return the visible notes that the next summarizing is to judge, imported ones last."""
    notes: list[Fact | Line] = [*index.lines.visible(), *index.facts.not_judged()]
    return sorted((note for note in notes if note.awaits_judging), key=lambda note: bool(note.import_id))


def lines_sharing_a_source(index: Index, facts: Iterable[Fact]) -> set[str]:
    """Return the lines drawn from these facts' sources, or from an answer that told one of them."""
    if not (facts := list(facts)):
        return set()
    sources = {source for fact in facts for source in fact.sources}
    found = {line.id for line in lines_drawn_from(index, sources)}
    others = [line for line in index.lines.everything() if line.author == "model" and line.id not in found]
    return found | {line.id for line in others if any(_retells(index, line, fact) for fact in facts)}


def _retells(index: Index, line: Line, fact: Fact) -> bool:
    """Say whether a line has a word of the fact from an answer that knew it, and not from the question."""
    if not (shared := words_of(line.text) & words_of(fact.text)):
        return False
    sources = index.messages.headers(line.sources)
    replies = index.messages.replies_to(line.sources, min((each.time for each in sources), default=inf))
    ids = {each.id for each in [*sources, *replies] if each.role == "assistant"}
    said_in = {each.conversation for each in index.messages.headers(fact.sources)}
    for answer in index.messages.as_stored(ids):
        is_linked = answer.conversation in said_in or not {fact.id, *fact.sources}.isdisjoint(answer.shown)
        if is_linked and not was_kept_from(index, answer, fact):
            asked = words_in_all(each.content for each in index.messages.as_stored([answer.reply_to]))
            if (shared - asked) & words_of(answer.content):
                return True
    return False


def was_kept_from(index: Index, answer: Message, fact: Fact) -> bool:
    """Say whether an answer is that of a key without secrets, from when the fact was already one."""
    if not answer.screened or answer.reply_to in fact.sources:
        return False
    entry = index.messages.headers([answer.id])[0].entry
    noted = min((since for since, _ in index.listings.spans([fact.id])), default=0)
    as_it_was = index.facts.version_at(fact.id, entry)
    return noted < entry and bool(as_it_was and as_it_was.secret)
