"""The texts that are to be forgotten, by whose words their repeats are found."""

from collections.abc import Iterable, Sequence, Set

from omoide.index.store import Index
from omoide.journal.facts import Fact
from omoide.notes.sources import lines_drawn_from


def substance(
    index: Index, messages: Set[str], lines: Set[str], facts: Iterable[Fact], *, by_text: bool
) -> list[str]:
    """Return the texts of these things. A reply that only mentions a named text is about much else."""
    texts = [each.content for each in index.messages.many(messages) if each.role == "user" or not by_text]
    texts += [line.text for line in index.lines.many(lines) if line.author == "person" or not by_text]
    for fact in facts:
        texts += [
            fact.text,
            fact.quote,
            *(version.text for version, _ in index.facts.earlier_versions(fact.id)),
        ]
    return list(dict.fromkeys(texts))


def lines_rewording(index: Index, messages: Set[str]) -> list[str]:
    """Return the texts of the lines that were drawn only from what the person said in these messages."""
    said = {head.id for head in index.messages.heads(messages) if head.role == "user"}
    lines = lines_drawn_from(index, said)
    return [line.text for line in lines if said.issuperset(line.sources) and not line.untraced]


def messages_rewording(index: Index, facts: Sequence[Fact]) -> list[str]:
    """Return the texts of the messages that gave none but these facts, where no quote has their words."""
    ids = {fact.id for fact in facts}
    unquoted = {source for fact in facts for source in fact.sources} - {fact.quoted for fact in facts}
    others = [fact for fact in index.facts.drawn_from(unquoted) if fact.id not in ids]
    messages = index.messages.many(unquoted.difference(source for fact in others for source in fact.sources))
    return [message.content for message in messages]
