"""Which of an import's records a memory takes. Nothing is stored twice, and nothing forgotten comes back.

A record that was drawn from something erased here stays out. One drawn from something hidden here comes in
hidden by the same acts, so that undoing those brings it back too.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from omoide.forgetting.repeats import Repeats
from omoide.index.hides import Act
from omoide.index.store import Index
from omoide.journal.facts import Fact
from omoide.journal.messages import Message, Title
from omoide.journal.summary import Line
from omoide.language.stretches import places_of
from omoide.transfer.arrivals import Arrival, Item
from omoide.transfer.import_list import Import


class Admission:
    """Decides on records of one kind, once those of the kinds that they were drawn from are stored."""

    def __init__(self, index: Index, this: Import) -> None:
        self._index, self._import = index, this
        self._erased: set[str] = set()
        self._hidden: set[str] = set()

    def admitted(self, arrivals: Sequence[Arrival]) -> Iterator[Arrival]:
        by_id = {arrival.item.id: arrival for arrival in arrivals}
        known = self._index.known(by_id)
        new = [arrival for id, arrival in by_id.items() if id not in known]
        origins = {id for arrival in new for id in _origins(arrival)}
        self._erased, self._hidden = self._index.erasures.erased(origins), self._index.hides.hidden(origins)
        for arrival in new:
            if admitted := self._admit(arrival):
                yield admitted

    def _admit(self, arrival: Arrival) -> Arrival | None:
        if self._rests_on_a_gap(arrival.item):
            return None
        match arrival.item:
            case Message() as message:
                return self._unless_forgotten(
                    replace(arrival, item=replace(message, import_id=self._import.id)), any
                )
            case Fact() as fact:
                if fact.quoted in self._erased:
                    fact = replace(fact, quote="", quoted="")
                imported = replace(fact, unseen=True, import_id=self._import.id)
                return self._unless_forgotten(replace(arrival, item=imported), all)
            case Line() as line:
                return self._admit_line(arrival, line)
            case Title() as title:
                return arrival if self._wants_title(title, arrival) else None

    def _rests_on_a_gap(self, item: Item) -> bool:
        """Say whether a note may be drawn from a part of a message that was hidden or erased here."""
        if not isinstance(item, Fact | Line) or not (gaps := self._index.hides.parts(item.sources)):
            return False
        older = [
            message for message in self._index.messages.many(gaps) if message.import_id != self._import.id
        ]
        if isinstance(item, Line):
            return bool(older)
        return any(each.id == item.quoted and not places_of(item.quote, each.content) for each in older)

    def _unless_forgotten(self, arrival: Arrival, rule: Callable[[Iterator[bool]], bool]) -> Arrival | None:
        """Apply what became of a record's origins. `rule` says whether one of them decides, or only all."""
        origins = _origins(arrival)
        if not origins or not rule(id in self._erased or id in self._hidden for id in origins):
            return arrival
        if rule(id in self._erased for id in origins):
            return None
        acts = tuple(act.id for act in self._acts_made_here(self._hidden.intersection(origins)))
        return replace(arrival, hidden_by=tuple(dict.fromkeys(arrival.hidden_by + acts)))

    def _acts_made_here(self, hidden: set[str]) -> list[Act]:
        """Return the acts that hide these things, apart from those that this very import brought."""
        items: list[Message | Fact] = [
            *self._index.messages.many(hidden),
            *self._index.facts.as_stored(hidden),
        ]
        older = {item.id for item in items if item.import_id != self._import.id}
        acts = self._index.hides.acts_hiding(hidden)
        return [act for act in acts if self._import.came_before(act) or not older.isdisjoint(act.ids)]

    def _wants_title(self, title: Title, arrival: Arrival) -> bool:
        if self._index.titles.of([title.conversation]):
            return False
        return bool(
            self._index.messages.page(
                "", 1, conversation=title.conversation, only_visible=not arrival.hidden_by
            )
        )

    def _admit_line(self, arrival: Arrival, line: Line) -> Arrival | None:
        if self._was_summary_here or (line.untraced and self._may_tell_of_forgotten(line.text)):
            return None
        placed = replace(line, place=line.place + self._last_other_place, import_id=self._import.id)
        if line.untraced and not line.sources:
            placed = self._index.typed.with_author(placed)
        return self._unless_forgotten(replace(arrival, item=placed), any)

    @cached_property
    def _was_summary_here(self) -> bool:
        """Whether the export's messages were all here already, and so its lines have been, and moved on."""
        others = any(line.import_id != self._import.id for line in self._index.lines.everything())
        return others and not self._index.messages.of_import(self._import.id, 1)

    @cached_property
    def _last_other_place(self) -> float:
        lines = self._index.lines.everything()
        return max((line.place for line in lines if line.import_id != self._import.id), default=0)

    def _may_tell_of_forgotten(self, text: str) -> bool:
        """Return whether a line may tell of something hidden or erased here.

        Erased words are gone, so a line with unknown sources cannot be cleared of them.
        """
        return self._index.erasures.has_any() or self._hidden_here.is_in(text)

    @cached_property
    def _hidden_here(self) -> Repeats:
        hidden = {id for act in self._acts_made_here(self._index.hides.all_hidden()) for id in act.ids}
        messages = self._index.messages.many(hidden)
        said = [message.content for message in messages if message.role == "user"]
        facts = [fact.text for fact in self._index.facts.as_stored(hidden)]
        return Repeats(self._index, said + facts, {message.id for message in messages})


def _origins(arrival: Arrival) -> tuple[str, ...]:
    match arrival.item:
        case Message(reply_to=question):
            return (question,) if question else ()
        case Fact(sources=sources) | Line(sources=sources):
            return sources
    return ()
