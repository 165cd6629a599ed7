"""Changes to the facts that go into one entry: what is learned from talk, and what is typed by hand."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import date, datetime
from typing import TypedDict

from omoide.base.text import clip, one_line
from omoide.index.store import Index
from omoide.journal import operations as op
from omoide.journal.facts import MAX_FACT_BYTES, Fact, fact_id, letters
from omoide.journal.messages import Message
from omoide.language.credentials import masked


class Marks(TypedDict, total=False):
    """What the person can set on a fact. One that is left out stays as it is."""

    standing: bool
    instruction: bool
    secret: bool
    until: date | None


def typed_note(id: str, text: str, at: datetime) -> Message:
    """Return the message that keeps something the person typed into their notes."""
    return Message(id, "user", text, at, origin="note")


def fact_text(text: str) -> str:
    return clip(masked(one_line(text)), MAX_FACT_BYTES)


def _has_credential(note: Message) -> bool:
    return masked(note.content) != note.content


def merged(kept: Fact, same: Fact) -> Fact:
    """Return a fact that has been said again: it keeps its first date, and gains the sources and marks."""
    quoting = kept if kept.quote else same
    return replace(
        kept,
        at=min(kept.at, same.at),
        restated=max(kept.last_stated, same.last_stated),
        sources=tuple(dict.fromkeys(kept.sources + same.sources)),
        keywords=kept.keywords or same.keywords,
        standing=kept.standing or same.standing,
        instruction=kept.instruction or same.instruction,
        secret=same.secret or kept.secret,
        review=kept.review and same.review,
        batch=kept.batch if kept.batch == same.batch else "",  # it no longer goes with its import
        quote=quoting.quote,
        quoted=quoting.quoted,
    )


class FactChanges:
    """Collects changes to the facts. Each change sees those made before it."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._changed: dict[str, Fact] = {}
        self._changed_wordings: dict[str, str] = {}
        self._notes: list[Message] = []
        self._outdated_notes: list[str] = []
        self._corrections: list[str] = []  # notes to summarize, since a model's line may say the old thing

    def operations(self) -> list[op.Operation]:
        operations: list[op.Operation] = []
        if self._notes:
            operations.append(op.AddMessages(tuple(self._notes)))
        if self._changed:
            operations.append(op.PutFacts(tuple(self._changed.values())))
        if self._outdated_notes:
            operations.append(op.Replace(tuple(self._outdated_notes)))
        if self._corrections:
            operations.append(op.SetStage("new", tuple(self._corrections)))
        return operations

    def state(self, note: Message, marks: Marks, *, review: bool = False) -> Fact:
        """Add a typed fact; or, if a current one says the same, give that the note and the marks."""
        self._notes.append(note)
        if twin := self.known_as(note):
            twin = self._put(replace(self._stored(twin.id), sources=(*twin.sources, note.id)))
            return twin if review else self.mark(twin.id, marks)
        text = fact_text(note.content)
        return self._put(Fact(fact_id(), text, note.at, sources=(note.id,), review=review, **marks))

    def known_as(self, note: Message) -> Fact | None:
        """Return the current fact that says what the note does. Two keys are masked alike, but differ."""
        twins = [] if _has_credential(note) else self._with_wording(fact_text(note.content))
        return next((fact for fact in twins if not fact.ended), None)

    def mark(self, id: str, marks: Marks) -> Fact:
        """Set the person's marks on a fact, which shows that they have looked at it."""
        return self._put(replace(self._stored(id), review=False, **marks))

    def reword(self, id: str, note: Message, marks: Marks) -> Fact:
        """Make a new version of a fact. It keeps its dates; the last one's typed note leaves recall."""
        old, text = self._stored(id), fact_text(note.content)
        if text != old.text or _has_credential(note):
            self._notes.append(note)
            sources = self._index.messages.heads(old.sources)
            self._outdated_notes += [source.id for source in sources if source.origin == "note"]
            if self._index.lines.any_by_model_from(old.sources):
                self._corrections.append(note.id)
            self._put(replace(old, text=text, sources=(*old.sources, note.id), secret=old.secret or None))
        return self.mark(id, marks)

    def learn(self, fact: Fact, replaces: Iterable[str] = ()) -> Fact:
        """Add a fact that was said, or note that it was said again. Of two that clash, the later one wins."""
        twin = self._twin_of(fact)
        learned = merged(twin, fact) if twin else fact
        rivals = [
            rival
            for id in replaces
            if id != learned.id and (rival := self._get(id)) and not rival.ended
            if not (rival.instruction and fact.review)  # only the person's own chat ends an instruction
        ]
        if newer := next((rival for rival in rivals if rival.last_stated > fact.at), None):
            ended = newer.at if newer.at > fact.at else newer.last_stated
            return self._put(learned if twin else replace(fact, ended=ended, replaced_by=newer.id))
        for rival in rivals:
            self._put(replace(self._stored(rival.id), ended=fact.at, replaced_by=learned.id))
        return self._put(learned)

    def merge_duplicate(self, kept: str, same: str, now: datetime) -> None:
        self._put(merged(self._stored(kept), self._stored(same)))
        self._put(replace(self._stored(same), ended=now, replaced_by=kept, duplicate=True))

    def judge(self, id: str, *, secret: bool) -> None:
        """Record a model's view of whether a fact is secret, and mask any credential that is still in it."""
        old = self._stored(id)
        self._put(
            replace(old, text=masked(old.text), quote=masked(old.quote), secret=secret or bool(old.secret))
        )

    def _twin_of(self, fact: Fact) -> Fact | None:
        """Return the fact that said the same when this one was said, if there is one."""
        for same in self._with_wording(fact.text):
            twin = self._get(same.replaced_by) if same.duplicate else same
            if twin and (not twin.ended or twin.ended > fact.at):
                return twin
        return None

    def _with_wording(self, text: str) -> list[Fact]:
        found = {fact.id: fact for fact in self._index.facts.with_wording(text)}
        ids = dict.fromkeys([*found, self._changed_wordings.get(letters(text), "")])
        facts = (self._changed.get(id) or found.get(id) for id in ids)
        return [fact for fact in facts if fact and letters(fact.text) == letters(text)]

    def _get(self, id: str) -> Fact | None:
        """Return a visible fact as it counts now."""
        return self._changed.get(id) or next(iter(self._index.facts.many(self._index.visible([id]))), None)

    def _stored(self, id: str) -> Fact:
        """Return a fact with all that a hide leaves out of it, which undoing the hide must restore."""
        return self._changed.get(id) or self._index.facts.as_stored([id])[0]

    def _put(self, fact: Fact) -> Fact:
        if fact.id in self._changed or [fact] != self._index.facts.as_stored([fact.id]):
            self._changed[fact.id] = fact
            self._changed_wordings[letters(fact.text)] = fact.id
        return fact
