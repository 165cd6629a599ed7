"""The `hide` tool: the model names things, and they go out of sight until that is undone."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from itertools import islice

from omoide.base.errors import InvalidInputError, NotFoundError, TooLargeError
from omoide.base.fields import Fields
from omoide.chat.commands import command_in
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
from omoide.chat.tools.phrases import Phrase, listing
from omoide.chat.tools.remember import remembered_in_reply
from omoide.forgetting.hiding import hide_id, hiding, undoing
from omoide.forgetting.selection import Selection, Target, named, select
from omoide.index.store import Index
from omoide.journal import operations as op
from omoide.journal.entries import Memory
from omoide.journal.messages import Receipt
from omoide.language.terms import content_words
from omoide.memory.commits import change_notes, current
from omoide.memory.services import Services

MAX_NAMED = 20  # things that a model may name to hide, in one turn
_LOOK_BACK = 400  # messages, for the last exchanges
_HIDDEN = Phrase("Hidden from memory: ", "記憶から隠しました：")
_SCHEMA = schema(
    "hide",
    "Forget things, only when the user wants them out of your memory: not when they drop a subject or an "
    "option, or forgot something themselves. Name every message and fact that tells of it and no others; "
    "recall finds ids. The replies to those messages are hidden with them.",
    ids=texts(f"Of messages and facts, at most {MAX_NAMED}."),
)


def _hide_over_mcp(memory: Memory, given: Fields, _now: datetime, services: Services) -> Result:
    """Hide by id or by text, and return only how much: the words themselves must reach no model."""
    target, id = replace(Target.parse(given), partial=False), hide_id()
    if target.conversation:
        raise InvalidInputError('Give either "ids" or "text".')
    if target.text and not _has_a_word(target.text):
        raise given.error("text", "must hold a word that says what to forget")
    count: dict[str, int] = {}

    def decide(index: Index) -> list[op.Operation]:
        _check_named(len(index.visible(named(index, target).ids)))
        found = select(index, target)
        going = found.only(index.visible(found.ids))
        count.update(messages=len(going.messages), facts=len(going.facts))
        return hiding(index, found, id)

    change_notes(memory, decide, services)
    return {"hidden": count}


class Hide(OwnTool):
    schema = extended(
        _SCHEMA,
        last_exchanges=number("How many of this conversation's last exchanges, before this message."),
        this_message=flag("This very message holds what to forget."),
    )
    over_mcp = OverMcp(
        extended(
            _SCHEMA,
            "It is hidden, not erased: only the user can restore or erase it, in omoide.",
            text=text('In place of "ids": hides the few things that hold these whole words.'),
        ),
        _hide_over_mcp,
        {"destructiveHint": True, "idempotentHint": True},
    )
    is_safe_to_repeat = False
    receipt_openings = (_HIDDEN,)

    def __init__(self, work: ToolWork) -> None:
        super().__init__(work)
        self._id = hide_id()
        self._named: list[str] = []

    def run(self, given: Fields, room: int) -> Result:
        work, ids = self.work, list(given.texts("ids", 1000, 100))
        with current(work.memory, work.services) as index:
            visible = index.visible(ids)
            if unknown := [place for place, id in enumerate(ids) if id not in visible]:
                raise NotFoundError(f"ids[{unknown[0]}] names no message or fact. Find ids with recall.")
            ids += self.last_exchanges(index, given.integer("last_exchanges", 0, MAX_NAMED))
            if given.flag("this_message") and work.recorded:
                ids.append(work.asked.id)
            if not ids:
                raise InvalidInputError('That names nothing that is stored. Give "ids" or "last_exchanges".')
            found = self.add(index, ids)
        return {"hidden": {"messages": len(found.messages), "facts": len(found.facts)}}

    def add(self, index: Index, ids: Sequence[str]) -> Selection:
        """Add these to what the answer hides, and return all that it now takes out of sight."""
        all_named = list(dict.fromkeys([*self._named, *ids]))
        _check_named(len(all_named))
        found = select(index, Target(ids=tuple(all_named)))
        # The question goes as the request to forget, but unless it is named it may also state something new.
        request = {self.work.asked.id}.difference(all_named)
        self._named, self.work.hidden = all_named, frozenset(found.ids) - request
        return found.only(index.visible(found.ids))

    def last_exchanges(self, index: Index, count: int) -> list[str]:
        """Return the ids of the conversation's last questions before this one, passing over commands.

        With them come the facts that they had saved from earlier turns, as "Remember that" does.
        """
        if not (count and self.work.has_stored_turns):
            return []
        asked = self.work.asked
        after = asked.id if self.work.recorded else ""
        heads = index.messages.page(after, _LOOK_BACK, newest_first=True, conversation=asked.conversation)
        heads = [head for head in heads if head.id not in self.work.superseded]
        questions = (head.id for head in heads if head.role == "user" and not _is_command(index, head.id))
        last = list(islice(questions, count))
        saved = index.facts.many(remembered_in_reply(index, last))
        return [*last, *(fact.id for fact in saved if set(last).isdisjoint(fact.sources))]

    def may_show_arguments(self, result: Result) -> bool:
        return True  # they are only ids

    @property
    def has_changes(self) -> bool:
        return bool(self._named)

    def cancel(self) -> bool:
        all_named, self._named, self.work.hidden = self._named, [], frozenset()
        return bool(all_named)

    def decide(self, index: Index, answer_id: str) -> Change:
        if not (operations := self._hiding(index, answer_id)):
            return Change()
        return Change(tuple(operations), (Receipt(self._id, "hide", tuple(self._named)),))

    def _hiding(self, index: Index, answer_id: str) -> list[op.Operation]:
        """Return the operations that hide what was named.

        The selection is made again, for what has been drawn from the named things since the call.
        """
        question, recorded = self.work.asked.id, self.work.recorded
        found = select(index, Target(ids=tuple(self._named)), [question] if recorded else [])
        if not recorded:
            return hiding(index, found, self._id)
        if question in self._named:  # then an undo must bring it back, like any other message
            return hiding(index, replace(found, messages=found.messages | {answer_id}), self._id)
        return hiding(index, found, self._id, (question, answer_id))

    @staticmethod
    def receipt_text(index: Index, receipt: Receipt, japanese: bool) -> str:
        return _HIDDEN.said(japanese) + listing(index, receipt, japanese, even_hidden=True)

    @staticmethod
    def taking_back(index: Index, receipt: Receipt) -> list[op.Operation]:
        act = index.hides.act(receipt.id)
        return undoing(act) if act and act.ids else []


def receipt_of_act(index: Index, id: str) -> Receipt | None:
    """Return a receipt for the hide with that id, which need not have been asked for in a chat."""
    if not (act := index.hides.act(id)):
        return None
    questions = [head.id for head in index.messages.heads(act.ids) if head.role == "user"]
    return Receipt(id, "hide", tuple(questions) or act.ids)


def _check_named(count: int) -> None:
    if count > MAX_NAMED:
        raise TooLargeError(
            f"At most {MAX_NAMED} things can be hidden at once. The user can hide more by hand.",
            limit=MAX_NAMED,
        )


def _is_command(index: Index, id: str) -> bool:
    return any(command_in(message.content) for message in index.messages.many([id]))


def _has_a_word(text: str) -> bool:
    """Return whether the text names something.

    One kanji can be a word; one letter, or "the", names nothing.
    """
    return any(len(word) > 1 or not word.isascii() for word in content_words(text))
