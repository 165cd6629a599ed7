"""What a hide or an erase names: by a text, ids, quoted parts or a conversation.

All that goes with those is found in selection.py.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, Self

from omoide.base.errors import InvalidInputError, NotFoundError, TooLargeError
from omoide.base.fields import Fields
from omoide.forgetting.provenance import ids_of, parts_quoted
from omoide.index.searching import Terms
from omoide.index.store import Index
from omoide.journal.messages import MAX_NAME_BYTES
from omoide.journal.parts import parts_among, with_blanks
from omoide.language.whole_words import Match, comparable, match

MAX_NAMED = 10_000
MAX_QUOTES = 100
_ID_BYTES = 100
Why = Literal[
    "named",
    "holds_text",
    "reply",
    "earlier_wording",
    "drawn_from",
    "source",
    "version",
    "repeats",
    "request",
    "title",
]
Doubt = Literal[
    "source",
    "question",
    "same_source",
    "attached",
    "earlier_wording",
    "part_of_a_word",
    "shares_words",
    "near_in_meaning",
]


class Quote(NamedTuple):
    """A part of a message, as a person or a model names it."""

    id: str
    words: str


@dataclass(frozen=True)
class Target:
    text: str = ""
    ids: tuple[str, ...] = ()
    conversation: str = ""
    partial: bool = False  # the text may be part of a word
    quotes: tuple[Quote, ...] = ()
    also: tuple[str, ...] = ()
    spared: frozenset[str] = frozenset()
    found: bool = False  # the ids are what a search listed, and go as what holds a text does

    @classmethod
    def parse(cls, given: Fields) -> Self:
        target = cls(
            given.text("text"),
            given.texts("ids", MAX_NAMED, _ID_BYTES),
            given.text("conversation", MAX_NAME_BYTES),
            given.flag("partial"),
            parse_quotes(given),
            given.texts("also", MAX_NAMED, _ID_BYTES),
            frozenset(given.texts("except", MAX_NAMED, _ID_BYTES)),
            given.flag("found"),
        )
        ways = (comparable(target.text), target.ids or target.quotes, target.conversation)
        if len([way for way in ways if way]) != 1:
            raise InvalidInputError(
                'Give either "text", which must not be blank, or "ids" and "parts", or "conversation".'
            )
        return target


def parse_quotes(given: Fields) -> tuple[Quote, ...]:
    return tuple(
        Quote(each.text("id", _ID_BYTES, required=True), each.text("quote", required=True))
        for each in given.objects("parts", MAX_QUOTES)
    )


@dataclass(frozen=True)
class Selection:
    """The ids of what a hide or an erase takes, hidden and replaced ones included."""

    messages: frozenset[str] = frozenset()
    parts: frozenset[str] = frozenset()
    facts: frozenset[str] = frozenset()
    lines: frozenset[str] = frozenset()
    titles: frozenset[str] = frozenset()
    why: Mapping[str, Why] = field(default_factory=dict)
    # The rest is for finding what may also tell of it.
    target: Target = Target()
    texts: tuple[str, ...] = ()  # the words of what was named by its id
    doubtful: Mapping[str, Doubt] = field(default_factory=dict)  # linked to it, but not surely about it
    hints: frozenset[Terms] = frozenset()  # the words for which answers are among those

    @classmethod
    def of(cls, index: Index, ids: Collection[str]) -> Self:
        """Sort ids by their kind, leaving out those that are not stored."""
        parts = parts_among(ids)
        return cls(
            ids_of(index.messages.headers(ids)),
            frozenset(part.id for header in index.messages.headers(parts) for part in parts[header.id]),
            ids_of(index.facts.as_stored(ids)),
            ids_of(index.lines.many(ids)),
            frozenset(title.id for title in index.titles.many(ids)),
        )

    @property
    def ids(self) -> tuple[str, ...]:
        return tuple(sorted(self.messages | self.parts | self.facts | self.lines | self.titles))

    def only(self, ids: Collection[str]) -> Self:
        kept = frozenset(ids)
        return replace(
            self,
            messages=self.messages & kept,
            parts=self.parts & kept,
            facts=self.facts & kept,
            lines=self.lines & kept,
            titles=self.titles & kept,
        )


def named(index: Index, target: Target) -> Selection:
    """Return only what the target names."""
    why: dict[str, Why] = {}
    doubtful: dict[str, Doubt] = {}
    if target.text:
        holding = _holding(index, target)
        why |= dict.fromkeys(holding["whole"], "holds_text")
        doubtful |= dict.fromkeys(holding["partial"] - holding["whole"], "part_of_a_word")
    elif target.conversation:
        if not (turns := index.messages.in_conversation(target.conversation)):
            raise NotFoundError("There is no such conversation.", field="conversation")
        why |= dict.fromkeys(ids_of(turns), "named")
    why |= dict.fromkeys(_checked(index, target.ids, "ids"), "holds_text" if target.found else "named")
    why |= dict.fromkeys(
        [*_checked(index, target.also, "also"), *_quoted_parts(index, target.quotes)], "named"
    )
    if len(why) > MAX_NAMED:
        raise TooLargeError(
            f"That takes in over {MAX_NAMED:,} things. Narrow it, or erase everything.", limit=MAX_NAMED
        )
    return replace(Selection.of(index, why), why=why, target=target, doubtful=doubtful)


def _checked(index: Index, ids: Collection[str], name: str) -> Collection[str]:
    known, parts = index.known(ids), parts_among(ids)
    for message in index.messages.as_stored(parts):
        known -= {part.id for part in parts[message.id] if not part.fits(message.content)}
    if unknown := [place for place, id in enumerate(ids) if id not in known]:
        raise NotFoundError(f"{name}[{unknown[0]}] names no message or fact in this memory.", field=name)
    return ids


def _quoted_parts(index: Index, quotes: Collection[Quote]) -> list[str]:
    messages = {each.id: each for each in index.messages.as_stored(quote.id for quote in quotes)}
    found = []
    for place, quote in enumerate(quotes):
        if quote.id not in messages:
            raise NotFoundError(f"parts[{place}] names no message in this memory.", field="parts")
        if not (parts := parts_quoted(index, messages[quote.id], quote.words)):
            raise NotFoundError(f"parts[{place}] does not quote its message. Copy the words.", field="parts")
        found += [part.id for part in parts]
    return found


def _holding(index: Index, target: Target) -> dict[Match, set[str]]:
    """Return the ids of what holds the text, as whole words and within longer ones."""
    wanted = comparable(target.text)
    matches: dict[Match, set[str]] = {"whole": set(), "partial": set(), "none": set()}

    def look_in(id: str, *texts: str) -> None:
        for text in filter(None, texts):
            if (found := match(wanted, text)) != "none":
                matches["whole" if target.partial else found].add(id)

    for message in index.messages.that_may_hold(target.text, partial=target.partial):
        look_in(message.id, message.content, message.name)
    # Where only hidden parts hold it, those go, and the rest of their message is not touched.
    hidden = index.hides.hidden_parts(matches["whole"])
    for message in index.messages.as_stored(hidden):
        parts = hidden[message.id]
        for part in parts:
            look_in(part.id, part.words_in(message.content))
        if any(part.id in matches["whole"] for part in parts):
            matches["whole"].remove(message.id)
            look_in(message.id, with_blanks(message.content, parts), message.name)
    for fact in index.facts.every_version():
        look_in(fact.id, fact.text, *fact.keywords)
    for line in index.lines.everything():
        look_in(line.id, line.text)
    for title in index.titles.everything():
        look_in(title.id, title.text)
    return matches
