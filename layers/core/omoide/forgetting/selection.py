"""What a hide or an erase names, and all that goes with it. Both select alike."""

from collections.abc import Collection, Iterable, Set
from dataclasses import dataclass, replace
from typing import Self

from omoide.base.errors import InvalidInputError, NotFoundError, TooLargeError
from omoide.base.fields import Fields
from omoide.forgetting.repeats import Repeats
from omoide.forgetting.replaced import earlier_wordings, undone_requests
from omoide.forgetting.substance import lines_rewording, messages_rewording, substance
from omoide.index.store import Index
from omoide.journal.facts import Fact
from omoide.journal.messages import MAX_NAME_BYTES
from omoide.language.whole_words import Match, comparable, match
from omoide.notes.sources import lines_drawn_from, wordings_left_without_source

MAX_NAMED = 10_000


@dataclass(frozen=True)
class Selection:
    """The ids of what a hide or an erase takes, hidden and replaced ones included."""

    messages: frozenset[str] = frozenset()
    facts: frozenset[str] = frozenset()
    lines: frozenset[str] = frozenset()
    titles: frozenset[str] = frozenset()
    partial: int = 0  # how many more things hold the text, but only as part of a word

    @classmethod
    def of(cls, index: Index, ids: Collection[str]) -> Self:
        """Sort ids by their kind, leaving out those that are not stored."""
        return cls(
            frozenset(head.id for head in index.messages.heads(ids)),
            _ids(index.facts.as_stored(ids)),
            frozenset(line.id for line in index.lines.many(ids)),
            frozenset(title.id for title in index.titles.many(ids)),
        )

    @property
    def ids(self) -> tuple[str, ...]:
        return tuple(sorted(self.messages | self.facts | self.lines | self.titles))

    def only(self, ids: Collection[str]) -> Self:
        kept = frozenset(ids)
        return replace(
            self,
            messages=self.messages & kept,
            facts=self.facts & kept,
            lines=self.lines & kept,
            titles=self.titles & kept,
        )


@dataclass(frozen=True)
class Target:
    text: str = ""
    ids: tuple[str, ...] = ()
    conversation: str = ""
    partial: bool = False  # the text may be part of a word

    @classmethod
    def parse(cls, given: Fields) -> Self:
        ids = given.texts("ids", MAX_NAMED, 100)
        target = cls(
            given.text("text"), ids, given.text("conversation", MAX_NAME_BYTES), given.flag("partial")
        )
        if len([way for way in (comparable(target.text), ids, target.conversation) if way]) != 1:
            raise InvalidInputError(
                'Give either "text", which must not be blank, or "ids", or "conversation".'
            )
        return target


def select(index: Index, target: Target, request: Collection[str] = ()) -> Selection:
    """Return what the target names, and all that goes with it. `request` is the message that asks."""
    return with_dependants(index, named(index, target), request, by_text=bool(target.text))


def named(index: Index, target: Target) -> Selection:
    """Return only what the target names."""
    if target.text:
        found = _holding(index, target)
    elif target.conversation:
        found = Selection(frozenset(head.id for head in index.messages.in_conversation(target.conversation)))
        if not found.messages:
            raise NotFoundError("There is no such conversation.", field="conversation")
    else:
        known = index.known(target.ids)
        if unknown := [place for place, id in enumerate(target.ids) if id not in known]:
            raise NotFoundError(f"ids[{unknown[0]}] names no message or fact in this memory.", field="ids")
        found = Selection.of(index, target.ids)
    if len(found.ids) > MAX_NAMED:
        raise TooLargeError(
            f"That takes in over {MAX_NAMED:,} things. Narrow it, or erase everything.", limit=MAX_NAMED
        )
    return found


def _holding(index: Index, target: Target) -> Selection:
    wanted = comparable(target.text)
    matches: dict[Match, set[str]] = {"whole": set(), "partial": set()}

    def look_in(id: str, *texts: str) -> None:
        for text in filter(None, texts):
            if (found := match(wanted, text)) != "none":
                matches["whole" if target.partial else found].add(id)

    for message in index.messages.that_may_hold(target.text, partial=target.partial):
        look_in(message.id, message.content, message.name)
    for fact in index.facts.every_version():
        look_in(fact.id, fact.text, *fact.keywords)
    for line in index.lines.everything():
        look_in(line.id, line.text)
    for title in index.titles.everything():
        look_in(title.id, title.text)
    return replace(Selection.of(index, matches["whole"]), partial=len(matches["partial"] - matches["whole"]))


def with_dependants(
    index: Index, named: Selection, request: Collection[str] = (), *, by_text: bool = False
) -> Selection:
    """Add what was drawn from the named things, what they were drawn from, and what repeats them.

    It goes one hop and no further: the other facts of a named fact's source stay.
    """
    facts = _with_duplicates(index, index.facts.as_stored(named.facts))
    sources = index.messages.heads(
        source for line in index.lines.many(named.lines) for source in line.sources
    )
    typed = [source.id for source in sources if source.origin == "note"]
    stated = [source for fact in facts for source in fact.sources]
    requests = [*request, *(id for act in index.hides.acts_hiding(named.ids) for id in act.request)]
    wordings = named.messages | earlier_wordings(index, {*named.messages, *stated})
    said = _with_replies(index, {*wordings, *typed, *stated, *requests})
    unsaid, corrected = _with_no_other_source(index, wordings, said)
    facts += _with_duplicates(index, unsaid)
    said |= _with_replies(index, undone_requests(index, said | _ids(facts)))
    lines = named.lines | _ids_of_lines_from(index, said)

    rewordings = [
        *lines_rewording(index, {*named.messages, *requests}),
        *messages_rewording(index, facts),
        *(version.text for version in corrected),
    ]
    texts = substance(index, named.messages, named.lines, facts, by_text=by_text)
    repeats = Repeats(index, texts, said, rewordings)
    answers = repeats.answers(_ids([*facts, *corrected]) | lines)
    messages = said | _with_replies(index, repeats.holders_of_codes() | answers)
    facts += _with_duplicates(index, repeats.facts())
    lines |= _ids_of_lines_from(index, messages) | repeats.lines()
    messages |= _typed_as(index, lines)
    ids = {*messages, *_ids(facts), *lines, *named.titles, *_titles(index, messages, repeats)}
    return replace(Selection.of(index, ids), partial=named.partial)


def _with_duplicates(index: Index, facts: list[Fact]) -> list[Fact]:
    """Add the other wordings of these facts."""
    found: dict[str, Fact] = {}
    while facts := [fact for fact in facts if fact.id not in found]:
        found |= {fact.id: fact for fact in facts}
        earlier = [fact for fact in index.facts.ended_by(_ids(facts)) if fact.duplicate]
        facts = earlier + index.facts.as_stored(fact.replaced_by for fact in facts if fact.duplicate)
    return list(found.values())


def _with_no_other_source(
    index: Index, messages: Set[str], going: Collection[str]
) -> tuple[list[Fact], list[Fact]]:
    """Return what was drawn from these messages, unless it was also said somewhere that stays.

    That is the facts which go; and the earlier versions of those that stay, having been corrected since.
    """
    facts, earlier_versions = [], []
    for fact in (each for each in index.facts.drawn_from(messages) if not each.duplicate):
        unsaid = wordings_left_without_source(index, fact, messages, going)
        if any(wording.is_present for wording in unsaid):
            facts.append(fact)
        else:
            earlier_versions += [wording.versions[-1] for wording in unsaid]
    return facts, earlier_versions


def _with_replies(index: Index, ids: set[str]) -> set[str]:
    return ids | {reply.id for reply in index.messages.replies_to(ids)}


def _ids_of_lines_from(index: Index, messages: set[str]) -> set[str]:
    return {line.id for line in lines_drawn_from(index, messages)}


def _typed_as(index: Index, lines: Collection[str]) -> set[str]:
    """Return the messages that keep the person's wordings of these lines, which recall could quote."""
    sources = (
        source for line in index.lines.many(lines) if line.author == "person" for source in line.sources
    )
    notes = {head.id for head in index.messages.heads(sources) if head.origin == "note"}
    return notes.difference(source for fact in index.facts.drawn_from(notes) for source in fact.sources)


def _titles(index: Index, messages: set[str], repeats: Repeats) -> set[str]:
    """Return the ids of the titles that go.

    A title goes with the last of its conversation's messages, or if it tells of what goes.
    """
    going = set()
    for title in index.titles.of({head.conversation for head in index.messages.heads(messages)}):
        others = {head.id for head in index.messages.in_conversation(title.conversation)} - messages
        if not index.visible(others) or repeats.is_in(title.text):
            going.add(title.id)
    return going


def _ids(facts: Iterable[Fact]) -> frozenset[str]:
    return frozenset(fact.id for fact in facts)
