"""The recorded links between messages and notes: what a quote covers, and what came of what."""

from collections.abc import Collection, Iterable, Iterator, Set

from omoide.base.errors import TooLargeError
from omoide.index.headers import Header
from omoide.index.searching import Terms
from omoide.index.store import Index
from omoide.journal.facts import Fact
from omoide.journal.messages import Message
from omoide.journal.parts import Part, message_of, with_blanks
from omoide.journal.summary import Line, typed_line_id
from omoide.language.distinctive import words_in_all, words_of
from omoide.language.stretches import has_words, places_of, sentences, stands_whole

_MOST_PLACES = 100  # of one quote in its message


def parts_quoted(index: Index, stored: Message, quote: str) -> list[Part]:
    """Return the parts that a quote names. It may be from a hidden part, or reach across one."""
    text, gaps = stored.content, index.hides.parts([stored.id]).get(stored.id, ())
    if not (places := places_of(quote, text)) and gaps:
        text = with_blanks(text, gaps)
        places = places_of(quote, text)
    if len(places) > _MOST_PLACES:
        raise TooLargeError(f"Those words are in over {_MOST_PLACES} places of one message. Name it whole.")
    return [Part.of(stored.id, text, start, end) for start, end in places]


def with_earlier_versions(index: Index, facts: Collection[Fact]) -> list[Fact]:
    """Return the facts as stored, with a quote even if that is hidden, and all that they said before."""
    earlier = (version for fact in facts for version, _ in index.facts.earlier_versions(fact.id))
    return [*index.facts.as_stored(ids_of(facts)), *earlier]


def with_only_scraps_of(quotes: Collection[str], sources: Collection[Message]) -> set[str]:
    """Return the sources that have a quote only inside a longer word or number, if another has it whole."""
    whole = {each.id for each in sources for quote in quotes if stands_whole(quote, each.content)}
    others = (each for each in sources if whole and each.id not in whole)
    return {each.id for each in others for quote in quotes if places_of(quote, each.content)}


def quotes_any(index: Index, fact: Fact, source: Message, parts: Collection[Part]) -> bool:
    return any(quoted.overlaps(parts) for quoted in parts_quoted(index, source, fact.quote))


def is_drawn_from_parts(index: Index, fact: Fact, source: Message, parts: Collection[Part]) -> bool:
    """Say whether one of a message's facts rests on these parts of it.

    If its quote takes in more of the message, or is not known, its words must show that it is about the rest.
    """
    quoted = parts_quoted(index, source, fact.quote)
    if quoted and not any(each.overlaps(parts) for each in quoted):
        return False
    rest = with_blanks(source.content, parts)
    if quoted and not any(has_words(each.words_in(rest)) for each in quoted):
        return True
    staying, its_words = words_of(rest), words_of(fact.text)
    going = words_in_all(part.words_in(source.content) for part in parts) - staying
    return not its_words.isdisjoint(going) or (bool(quoted) and its_words.isdisjoint(staying))


def sentences_about(source: Message, its_words: Set[Terms], others_words: Set[Terms]) -> list[Part]:
    """Return where a message states a fact that has no quote from it, as far as that is plain.

    That is its only sentence, or those with the fact's words; but none that gave another fact too.
    """
    text, found = source.content, []
    places = list(sentences(text))
    for start, end in places:
        said = words_of(text[start:end])
        if (len(places) == 1 or said & its_words) and said.isdisjoint(others_words - its_words):
            found.append(Part.of(source.id, text, start, end))
    return found


def replaced_by(index: Index, ids: Set[str]) -> Iterator[tuple[Message, list[Message]]]:
    """Yield each of these questions that took the place of others, with those that are not among them."""
    replaced = index.hides.all_replaced()
    if not replaced - ids:
        return
    for conversation in _conversations(index, replaced - ids) & _conversations(index, ids):
        just_replaced: list[str] = []
        for turn in index.messages.in_conversation(conversation):
            if turn.role != "user":
                continue
            if turn.id in ids and just_replaced:
                for question in index.messages.as_stored([turn.id]):
                    yield question, _earlier_wordings(index, question, just_replaced)
            if turn.id not in replaced or turn.id in ids:
                just_replaced = []
            else:
                just_replaced.append(turn.id)


def _earlier_wordings(index: Index, question: Message, just_replaced: Collection[str]) -> list[Message]:
    """Return the questions that it replaced. Before format 3, that may have been any that went just then."""
    candidates = {each.id: each for each in index.messages.as_stored(just_replaced)}
    if not question.replaces:
        return list(candidates.values())
    found = []
    while earlier := candidates.pop(question.replaces, None):
        found.append(question := earlier)
    return found


def undone_requests(index: Index, going: Collection[str]) -> set[str]:
    """Return the ids of the requests to hide any of these that were then undone."""
    if not (replaced := index.hides.all_replaced()):
        return set()
    ids = set(map(message_of, going))
    conversations, shown = _conversations(index, ids), index.messages.answers_shown(ids)
    answers = index.messages.many(
        header.id
        for header in index.messages.headers(replaced)
        if header.role == "assistant" and (header.id in shown or header.conversation in conversations)
    )
    return {
        answer.reply_to
        for answer in answers
        for receipt in answer.receipts
        if receipt.kind == "hide" and not ids.isdisjoint(map(message_of, receipt.items))
    }


def answers_shown(
    index: Index, messages: Set[str], facts: Collection[Fact], lines: Collection[Line]
) -> set[str]:
    """Return the answers that were shown any of these, or a line that one of them used to be."""
    typed = (each.id for each in index.messages.headers(messages) if each.origin == "note")
    former_lines = [*(id for line in lines for id in line.earlier), *map(typed_line_id, typed)]
    return index.messages.answers_shown([*messages, *ids_of(facts), *ids_of(lines), *former_lines])


def answers_following(index: Index, messages: Set[str]) -> set[str]:
    """Return the answers that came after one of these in its conversation."""
    firsts = {each.conversation: each for each in reversed(index.messages.headers(messages))}
    return {
        turn.id
        for conversation, first in firsts.items()
        for turn in (index.messages.in_conversation(conversation) if conversation else ())
        if turn.order > first.order and turn.role == "assistant"
    }


def _conversations(index: Index, messages: Iterable[str]) -> set[str]:
    return {header.conversation for header in index.messages.headers(messages) if header.conversation}


def ids_of(things: Iterable[Header | Message | Fact | Line]) -> frozenset[str]:
    return frozenset(thing.id for thing in things)
