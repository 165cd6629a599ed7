"""The `remember` tool: what a model may put into the notes, and on whose word."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from omoide.base.errors import NotFoundError
from omoide.base.fields import Fields
from omoide.chat.tools.definition import (
    Change,
    OverMcp,
    OwnTool,
    Result,
    ToolWork,
    extended,
    flag,
    number,
    schema,
    text,
    texts,
)
from omoide.chat.tools.phrases import NO_LONGER_SAVED, Phrase, listing
from omoide.chat.tools.recall import fact_for_model
from omoide.index.store import Index
from omoide.journal import operations as op
from omoide.journal.entries import Memory
from omoide.journal.facts import MAX_FACT_BYTES, Fact
from omoide.journal.messages import Message, Receipt, message_id
from omoide.memory.commits import change_notes, current
from omoide.memory.services import Services
from omoide.notes.fact_changes import (
    MAX_REQUEST_BYTES,
    FactChanges,
    Offer,
    may_instruct,
    restoring_lines_of,
    typed_message,
)

_QUOTABLE_TURNS = 200
_SAVED = Phrase("Saved to memory: ", "記憶しました：")
_INSTRUCTED = Phrase("Saved as an instruction: ", "指示として記憶しました：")
_CANCELLED = Phrase(". The reminder is cancelled", "。リマインダーは取り消しました")
_WHAT_INSTRUCTS = f"a message of at most {MAX_REQUEST_BYTES:,} bytes that the user typed"
_NO_INSTRUCTION = f"Only a standing fact to review: an instruction keeps the words of {_WHAT_INSTRUCTS}."
_SCHEMA = schema(
    "remember",
    "Save a fact when the user asks you to remember or correct it.",
    "text",
    text=text("One sentence that stands alone, in the user's language."),
    standing=flag("It always matters: a name, an allergy."),
    secret=flag("A PIN, password or account number."),
    keywords=texts("In English and Japanese."),
    on=text("A plan's first day or local time: YYYY-MM-DD, or YYYY-MM-DDTHH:MM."),
    repeat=text("An RRULE. A month's end is BYMONTHDAY=-1."),
    until=text("Its last day, if it has one: YYYY-MM-DD."),
    replaces=text("The id of a fact that it corrects, moves or cancels."),
)


@dataclass(frozen=True)
class _Statement:
    """A fact to keep, and the ids of those that it ends."""

    fact: Fact
    replaces: tuple[str, ...]


def _remember_over_mcp(memory: Memory, given: Fields, now: datetime, services: Services) -> Result:
    """Keep a fact as the app's, for the person to review. Only they can make or end an instruction."""
    offer = replace(Offer.parse(given), instruction=False, quote="")
    source = replace(typed_message(message_id(), offer.text, now), app=given.text("app"))
    kept: list[Fact] = []

    def decide(index: Index) -> list[op.Operation]:
        old, facts = _corrected_fact(index, given), FactChanges(index)
        if old and (old.instruction or old.notify):
            kind = "an instruction" if old.instruction else "a reminder"
            raise given.error("replaces", f"is {kind}, which only the user can change, in omoide")
        same = index.facts.current_among(fact.id for fact in index.facts.with_wording(offer.text))
        known = [fact for fact in index.facts.many(same) if offer.dates.on in ("", fact.on)]
        adds_secrecy = offer.secret and not all(fact.secret for fact in known)
        if known and not old and not adds_secrecy:  # so that a repeat changes nothing
            kept.extend(known)
            return []
        kept.append(facts.correct(offer.as_fact([source]), [old.id] if old else []))
        return [op.AddMessages((source,)), *facts.operations()]

    change_notes(memory, decide, services)
    return fact_for_model(kept[-1])


class Remember(OwnTool):
    schema = extended(
        _SCHEMA,
        "Or to be reminded, or when they say how to answer from now on. All else is noted anyway.",
        "quote",
        quote=text("The user's exact words, from this conversation."),
        instruction=flag("It says how to answer from now on. Keep their words."),
        notify=flag('Remind them at "on". False, with "replaces", cancels a reminder.'),
        snooze=number('Minutes until the reminder in "replaces" comes again.'),
    )
    over_mcp = OverMcp(
        extended(_SCHEMA, "Also when they state something that they would want kept."),
        _remember_over_mcp,
        {"destructiveHint": False, "idempotentHint": True},
    )
    works_off_the_record = False
    receipt_openings = (_SAVED, _INSTRUCTED, NO_LONGER_SAVED)

    def __init__(self, work: ToolWork) -> None:
        super().__init__(work)
        self._stated: list[_Statement] = []

    def may_follow_the_web(self, given: Fields) -> bool:
        """Only a plain fact may: not one that is in every prompt, as a plan is, nor one that ends another."""
        is_marked = any(map(given.flag, ("instruction", "standing", "notify")))
        return not (is_marked or any(map(given.has, ("replaces", "on", "until", "repeat"))))

    def run(self, given: Fields, room: int) -> Result:
        work = self.work
        with current(work.memory, work.services) as index:
            headers = index.messages.latest_turns(work.asked.conversation, _QUOTABLE_TURNS)
            ids = (header.id for header in headers if header.role == "user" and header.id not in work.unseen)
            turns = [turn for turn in index.messages.many(ids) if not turn.name]
            if not (question := index.messages.get(work.asked.id)):  # as stored, should this be a retry
                raise NotFoundError("The user's message has just been erased.")
            statement = _statement(index, given, turns, question, work.asked.at)
        self._stated.append(statement)
        result: Result = {"remembered": statement.fact.text}
        if given.flag("instruction") and not statement.fact.instruction:
            result["note"] = _NO_INSTRUCTION
        elif statement.fact.notify:
            result["note"] = "The user is told its time, and whether a device will be notified."
        return result

    @property
    def _to_save(self) -> list[_Statement]:
        """What was stated, less what quotes a message that this answer has since hidden."""
        return [each for each in self._stated if each.fact.quoted not in self.work.hidden]

    def result_now(self, result: Result) -> Result:
        if all(each.fact.text != result["remembered"] for each in self._to_save):
            return {"error": "Nothing was saved: a later call in this turn cancelled it."}
        return {"remembered": True} if self.work.hidden else result

    @property
    def has_changes(self) -> bool:
        return bool(self._to_save)

    def cancel(self) -> bool:
        stated, self._stated = self._stated, []
        return bool(stated)

    def decide(self, index: Index, answer_id: str) -> Change:
        facts = FactChanges(index)
        learned = {fact.id: fact for fact in (facts.correct(s.fact, s.replaces) for s in self._to_save)}
        no_device = not self.work.account.fields("push")
        receipts = (
            Receipt(f"{answer_id}.{id}", "remember", (id,), no_device=fact.notify and no_device)
            for id, fact in learned.items()
        )
        return Change(tuple(facts.operations()), tuple(receipts))

    @staticmethod
    def receipt_text(index: Index, receipt: Receipt, japanese: bool) -> str:
        is_instruction = any(fact.instruction for fact in index.facts.many(receipt.items))
        opening = _INSTRUCTED if is_instruction else _SAVED
        if not index.visible(receipt.items):
            opening = NO_LONGER_SAVED
        # All of a saved fact is read back, since it will be acted on.
        saved = opening.said(japanese) + listing(index, receipt.items, japanese, each_bytes=MAX_FACT_BYTES)
        dates = "".join(
            _dates_read_back(index, fact, receipt, japanese)
            for fact in index.facts.many(index.visible(receipt.items))
        )
        return saved + dates

    @staticmethod
    def taking_back(index: Index, receipt: Receipt) -> list[op.Operation]:
        answers = index.messages.headers([receipt.id.partition(".")[0]])
        questions = index.messages.headers(answer.reply_to for answer in answers)
        facts = index.facts.as_stored(index.visible(receipt.items))
        if not (questions and facts) or facts[0].last_stated.timestamp() != questions[0].time:
            return []
        return _unstating(index, facts[0])


def _dates_read_back(index: Index, fact: Fact, receipt: Receipt, japanese: bool) -> str:
    is_cancelled = not fact.notify and any(old.notify for old in index.facts.ended_by([fact.id]))
    cancelled = _CANCELLED.said(japanese) if is_cancelled else ""
    if not fact.on:
        return cancelled
    from omoide.chat.reminding import read_back  # here, so that an ask with no plans loads none of it

    return read_back(fact, japanese, no_device=receipt.no_device) + cancelled


def _with_dates(offer: Offer, given: Fields, old: Fact | None, now: datetime) -> Offer:
    """Return the offer with the call's dates. Unlike the summarizer, this model can be asked to mend them."""
    from omoide.agenda.schedule import FAR_AHEAD, read_dates, snoozed, times_of

    if given.values.get("snooze"):
        if not old:
            raise given.error("replaces", "must be the id of the reminder to snooze")
        return replace(offer, text=old.text, dates=snoozed(old.dates, given, now))
    notify = given.flag("notify", default=bool(old and old.notify))
    if notify and not given.has("on"):
        raise given.error("on", 'is needed for a reminder. To cancel one, give "notify": false')
    if old and old.repeat and given.has("on") and not given.has("repeat"):
        raise given.error("repeat", f'is needed, since that plan repeats: give {old.repeat} again, or "none"')
    if not (given.has("on") or given.has("repeat")):
        return offer
    dates = read_dates(given, now.tzinfo)._replace(notify=notify)
    if notify and not next(times_of(dates, now.replace(second=0, microsecond=0), now + FAR_AHEAD), None):
        raise given.error("on", f"has passed: it is now {now:%A %Y-%m-%dT%H:%M}")
    return replace(offer, dates=dates)


def _statement(
    index: Index, given: Fields, turns: Sequence[Message], question: Message, now: datetime
) -> _Statement:
    """Return what a call states, if its quote is in one of these turns of the person's.

    It dates from the question, which is how an undo tells it from what was known before.
    """
    old = _corrected_fact(index, given)
    offer = _with_dates(Offer.parse(given), given, old, now)
    if not (sources := offer.sources_among(turns)[-1:]):
        raise given.error("quote", "must be the user's exact words, from this conversation")
    fact = replace(offer.as_fact(sources), at=question.at)
    if old and old.instruction and (fact.review or not may_instruct(sources[0])):
        raise given.error("quote", f"can end an instruction only in the words of {_WHAT_INSTRUCTS}")
    return _Statement(fact, (old.id,) if old else ())


def _corrected_fact(index: Index, given: Fields) -> Fact | None:
    """Return the fact that a call `replaces`, if it names one."""
    if not (id := given.text("replaces", 100)):
        return None
    if not index.facts.current_among([id]):
        raise NotFoundError('"replaces" is not the id of a current fact.', field="replaces")
    return index.facts.get(id)


def _unstating(index: Index, fact: Fact) -> list[op.Operation]:
    """Return the operations that take back the last time that a fact was stated."""
    versions = [version for version, _ in index.facts.earlier_versions(fact.id)]
    earlier = [version for version in versions if version.last_stated < fact.last_stated]
    ended = [old for old in index.facts.ended_by([fact.id]) if old.ended == fact.last_stated]
    if not earlier:
        return [op.Replace((fact.id,)), *restoring_lines_of(index, ended)]
    # A wording or a mark as secret that has come since stays.
    before = replace(earlier[-1], text=fact.text, secret=fact.secret, unseen=fact.unseen)
    current_again = (replace(old, ended=None, replaced_by="") for old in ended)
    return [op.PutFacts((before, *current_again)), *restoring_lines_of(index, ended)]


def remembered_in_reply(index: Index, questions: Iterable[str]) -> list[str]:
    """Return the ids of the facts that the answers to these questions saved, where that is still in force."""
    answers = index.messages.many(header.id for header in index.messages.replies_to(questions))
    receipts = (each for answer in answers for each in answer.receipts if each.kind == "remember")
    return [id for receipt in receipts if Remember.taking_back(index, receipt) for id in receipt.items]
