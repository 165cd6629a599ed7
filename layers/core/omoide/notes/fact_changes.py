"""Changing the facts: what a model offers from talk, and what is typed by hand."""

from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime
from functools import cached_property
from typing import Self, TypedDict, cast

from omoide.base.errors import InvalidInputError
from omoide.base.fields import Fields
from omoide.base.text import clip, one_line, size
from omoide.index.hides import REPLACED
from omoide.index.store import Index
from omoide.journal import operations as op
from omoide.journal.facts import MAX_FACT_BYTES, NO_DATES, Dates, Fact, fact_id, letters
from omoide.journal.messages import Message
from omoide.journal.summary import Line
from omoide.language.credentials import masked
from omoide.language.stretches import stands_whole
from omoide.language.whole_words import comparable
from omoide.notes.likeness import retells, subject_words
from omoide.notes.sources import lines_drawn_from

MAX_KEYWORDS = 12
MAX_REQUEST_BYTES = 1000  # a longer message is likely to hold pasted text


class Marks(TypedDict, total=False):
    """What the person can set on a fact. One that is left out stays as it is."""

    standing: bool
    instruction: bool
    secret: bool
    on: str
    zone: str
    until: date | None
    repeat: str
    notify: bool
    snoozed: datetime | None


def date_marks(dates: Dates, old: Dates = NO_DATES) -> Marks:
    """Return the marks that turn the old dates into these."""
    return cast(Marks, {name: each for name, each in dates._asdict().items() if each != getattr(old, name)})


def typed_message(id: str, text: str, at: datetime) -> Message:
    """Return the message that keeps something the person typed into their notes."""
    return Message(id, "user", text, at, origin="note")


def fact_text(text: str) -> str:
    return clip(masked(one_line(text)), MAX_FACT_BYTES)


def _has_credential(typed: Message) -> bool:
    return masked(typed.content) != typed.content


def merged(kept: Fact, same: Fact) -> Fact:
    """Return a fact that has been said again: it keeps its first date, and gains the sources and marks."""
    quoting = kept if kept.quote else same
    is_dated_anew = same.notify or (same.on and not kept.on)
    return replace(
        kept.with_dates(same.dates) if is_dated_anew else kept,
        at=min(kept.at, same.at),
        restated=max(kept.last_stated, same.last_stated),
        sources=tuple(dict.fromkeys(kept.sources + same.sources)),
        keywords=kept.keywords or same.keywords,
        standing=kept.standing or same.standing,
        instruction=kept.instruction or same.instruction,
        secret=same.secret or kept.secret,
        unseen=kept.unseen or kept.awaits_judging,
        review=kept.review and same.review,
        app=kept.app if same.app else "",
        # Said elsewhere too, it no longer goes with its import.
        import_id=kept.import_id if kept.import_id == same.import_id else "",
        quote=quoting.quote,
        quoted=quoting.quoted,
    )


def restoring_lines_of(index: Index, facts: Iterable[Fact]) -> list[op.Operation]:
    """Return the operations that bring back the lines which `FactChanges.correct` took with these facts."""
    drawn = lines_drawn_from(index, {source for fact in facts for source in fact.sources})
    ids = index.hides.replaced(line.id for line in drawn if not index.hides.replaced(line.sources))
    return [op.Restore(REPLACED, tuple(sorted(ids)))] if ids else []


class FactChanges:
    """Collects changes to the facts. Each change sees those made before it."""

    def __init__(self, index: Index, *, in_gist: bool = False) -> None:
        """What is typed `in_gist` is there already, so it need not wait to be judged."""
        self._index, self._unseen = index, not in_gist
        self._changed: dict[str, Fact] = {}
        self._changed_wordings: dict[str, str] = {}
        self._messages: list[Message] = []
        self._replaced: list[str] = []
        self._outdated_lines: set[str] = set()
        self._corrections: list[str] = []  # messages that the summarizer is to be shown

    def operations(self) -> list[op.Operation]:
        operations: list[op.Operation] = []
        if self._messages:
            operations.append(op.AddMessages(tuple(self._messages)))
        if self._changed:
            operations.append(op.PutFacts(tuple(self._changed.values())))
        if self._replaced:
            operations.append(op.Replace(tuple(self._replaced)))
        if self._outdated_lines:
            operations.append(op.EditSummary(drop=tuple(sorted(self._outdated_lines))))
        if self._corrections:
            operations.append(op.SetStage("new", tuple(self._corrections)))
        return operations

    def state(self, typed: Message, marks: Marks, *, review: bool = False) -> Fact:
        """Add a typed fact; or, if a current one says the same, give that the message and the marks."""
        self._messages.append(typed)
        if twin := self.known_as(typed, marks):
            twin = self._put(replace(self._stored(twin.id), sources=(*twin.sources, typed.id)))
            return twin if review else self.add_marks(twin.id, marks)
        fact = Fact(fact_id(), fact_text(typed.content), typed.at, (typed.id,), unseen=self._unseen, **marks)
        return self._put(fact.to_review() if review else fact)

    def known_as(self, typed: Message, marks: Marks) -> Fact | None:
        """Return the current fact that says what the message does. Two keys are masked alike, but differ."""
        twins = [] if _has_credential(typed) else self._with_wording(fact_text(typed.content))
        dates = Dates(marks.get("on", ""), until=marks.get("until"), repeat=marks.get("repeat", ""))
        return next((fact for fact in twins if not fact.ended and not fact.dates.clash_with(dates)), None)

    def mark(self, id: str, marks: Marks) -> Fact:
        """Set the person's marks on a fact, which shows that they have looked at it."""
        return self._put(replace(self._stored(id), review=False, app="", **marks))

    def add_marks(self, id: str, marks: Marks) -> Fact:
        """Mark a fact that is typed again. That clears no mark: its author may not know of the first."""
        return self.mark(id, cast(Marks, {name: value for name, value in marks.items() if value}))

    def reword(self, id: str, typed: Message, marks: Marks) -> Fact:
        """Make a new version of a fact. It keeps its dates, and what told the old wording goes."""
        old, text = self._stored(id), fact_text(typed.content)
        if text != old.text or _has_credential(typed):
            self._messages.append(typed)
            self._retire_wording(old, typed)
            sources = (*old.sources, typed.id)
            self._put(
                replace(old, text=text, sources=sources, secret=old.secret or None, unseen=self._unseen)
            )
        return self.mark(id, marks)

    def _retire_wording(self, old: Fact, correction: Message) -> None:
        """Take its typed wordings out of recall, and drop the model's lines drawn from its sources.

        The summarizer is shown the correction if it has written of the old wording, or still may.
        """
        messages, sources = self._index.messages, set(old.sources)
        self._replaced += [source.id for source in messages.headers(sources) if source.origin == "note"]
        drawn = self._model_lines_from(old)
        self._outdated_lines.update(drawn)
        is_to_be_summarized = any(stage != "done" for stage in messages.stages(sources).values())
        if drawn or is_to_be_summarized or any(line.untraced for line in self._model_lines):
            self._corrections.append(correction.id)

    def _model_lines_from(self, fact: Fact) -> list[str]:
        sources = set(fact.sources)
        return [line.id for line in self._model_lines if not sources.isdisjoint(line.sources)]

    @cached_property
    def _model_lines(self) -> list[Line]:
        return [line for line in self._index.lines.visible() if line.author == "model"]

    def learn(self, fact: Fact, replaces: Iterable[str] = (), unlike: Collection[str] = ()) -> Fact:
        """Add a fact that was said, or note that it was said again. Of two that clash, the later one wins.

        It is not taken for one that it is `unlike`, even if the words are the same.
        """
        named = [old for id in replaces if (old := self._get(id))]
        if any(old.secret for old in named):
            fact = replace(fact, secret=True)
        twin = self._twin_of(fact, unlike)
        learned = merged(twin, fact) if twin else fact
        rivals = [
            rival
            for rival in named
            if rival.id != learned.id and not rival.ended
            if not (rival.instruction and fact.review)  # what is only up for review ends no instruction
        ]
        if newer := next((rival for rival in rivals if rival.last_stated > fact.at), None):
            if twin:
                return self._put(learned)
            ended = newer.at if newer.at > fact.at else newer.last_stated
            return self._put(replace(fact, ended=ended, replaced_by=newer.id))
        for rival in rivals:
            self._put(replace(self._stored(rival.id), ended=fact.at, replaced_by=learned.id))
        return self._put(learned)

    def correct(self, fact: Fact, replaces: Sequence[str]) -> Fact:
        """Learn a fact, and replace the model's lines drawn from the sources of those that it ends."""
        dates = fact.dates._replace(snoozed=None)
        dated = (old for old in map(self._get, replaces) if old and old.on)
        moved = [old.id for old in dated if old.dates._replace(snoozed=None) != dates]
        learned = self.learn(fact, replaces, unlike=moved)
        for old in map(self._get, replaces):
            if old and old.replaced_by == learned.id:
                self._replaced += self._model_lines_from(old)
        return learned

    def merge_duplicate(self, kept: str, same: str, now: datetime) -> None:
        self._put(merged(self._stored(kept), self._stored(same)))
        self._put(replace(self._stored(same), ended=now, replaced_by=kept, duplicate=True))

    def judge(self, id: str, *, secret: bool) -> None:
        """Record a model's view of whether a fact is secret, and mask any credential that is still in it."""
        old = self._stored(id)
        self._put(
            replace(old, text=masked(old.text), quote=masked(old.quote), secret=secret or bool(old.secret))
        )

    def _twin_of(self, fact: Fact, unlike: Collection[str]) -> Fact | None:
        """Return the fact that said the same when this one was said, if there is one."""
        for same in self._with_wording(fact.text):
            twin = self._get(same.replaced_by) if same.duplicate else same
            if not twin or twin.id in unlike or twin.dates.clash_with(fact.dates):
                continue
            if not twin.ended or twin.ended > fact.at:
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


def may_instruct(message: Message) -> bool:
    """Say whether a message can give or end an instruction: the person typed it here, and it is short."""
    is_typed = message.origin == "chat" and not message.import_id and not message.with_document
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
    dates: Dates = NO_DATES

    @classmethod
    def parse(cls, given: Fields) -> Self:
        """Read a model's fields. Malformed keywords or dates do not spoil the fact."""
        keywords: tuple[str, ...] = ()
        with suppress(InvalidInputError):
            keywords = given.texts("keywords", 100, 100)[:MAX_KEYWORDS]
        return cls(
            text=given.text("text", MAX_FACT_BYTES, required=True),
            quote=given.text("quote"),
            keywords=keywords,
            standing=given.flag("standing"),
            instruction=given.flag("instruction"),
            secret=given.flag("secret") if given.has("secret") else None,
            dates=_sound_dates(given),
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
        return [message for message in holding if stands_whole(self.quote, message.content)] or holding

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
            **self.dates._asdict(),
            quote=clip(masked(one_line(self.quote)), MAX_FACT_BYTES),
            quoted=first.id if self.quote else "",
            instruction=self.instruction,
            secret=self.secret,
            app=first.app,
            review=not any(source.origin == "chat" and not source.import_id for source in sources),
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


def _sound_dates(given: Fields) -> Dates:
    """Return as many of a model's dates as can be read. They make no reminder: that takes a receipt."""
    from omoide.agenda.schedule import read_dates  # here, so that an ask with no plans loads none of it

    for names in (("on", "until", "repeat"), ("on", "until"), ("on",), ("until",)):
        with suppress(InvalidInputError):
            if given.has(names[0]):
                return read_dates(Fields({name: given.values.get(name) for name in names}), None)
    return NO_DATES


def _as_compared(text: str) -> str:
    return letters(comparable(masked(text)))
