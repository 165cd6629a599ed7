"""What the tools change during one answer. Nothing is stored until the answer is, and then all at once."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

from omoide.base.errors import IndexBuildingError, InvalidInputError, NotFoundError, TooLargeError
from omoide.base.fields import Fields
from omoide.chat.commands import command_in
from omoide.chat.remembering import Statement, stated_in_chat
from omoide.chat.undoing import (
    last_in_force,
    remember_receipt,
    remembered_in_reply,
    taking_back,
    undo_receipt,
)
from omoide.forgetting.hiding import hide_id, hiding
from omoide.forgetting.selection import Selection, Target, select
from omoide.index.store import Index
from omoide.journal import operations as op
from omoide.journal.messages import Message, Receipt
from omoide.notes.fact_changes import FactChanges

MAX_NAMED = 20  # things that a model may name to hide, in one turn
_QUOTABLE_TURNS = 200
_LOOK_BACK = 400  # messages, for the last exchanges


def check_named(count: int) -> None:
    if count > MAX_NAMED:
        raise TooLargeError(
            f"At most {MAX_NAMED} things can be hidden at once. The user can hide more by hand.",
            limit=MAX_NAMED,
        )


class Changes:
    def __init__(self, asked: Message, *, recorded: bool, has_stored_turns: bool) -> None:
        self._asked, self._recorded, self._has_stored_turns = asked, recorded, has_stored_turns
        self._hide_id = hide_id()
        self._named: list[str] = []
        self._statements: list[Statement] = []
        self._undone: Receipt | None = None
        self.hidden: frozenset[str] = frozenset()  # all that goes with what is named

    def __bool__(self) -> bool:
        return bool(self._named or self._statements or self._undone)

    def hide(self, index: Index, given: Fields) -> dict[str, Any]:
        ids = list(given.texts("ids", 1000, 100))
        visible = index.visible(ids)
        if unknown := [place for place, id in enumerate(ids) if id not in visible]:
            raise NotFoundError(f"ids[{unknown[0]}] names no message or fact. Find ids with recall.")
        ids += self.last_exchanges(index, given.integer("last_exchanges", 0, MAX_NAMED))
        if given.flag("this_message") and self._recorded:
            ids.append(self._asked.id)
        if not ids:
            raise InvalidInputError('That names nothing that is stored. Give "ids" or "last_exchanges".')
        found = self.hide_ids(index, ids)
        return {"hidden": {"messages": len(found.messages), "facts": len(found.facts)}}

    def hide_ids(self, index: Index, ids: Sequence[str]) -> Selection:
        """Add these to what the answer hides, and return all that it now takes out of sight."""
        named = list(dict.fromkeys([*self._named, *ids]))
        check_named(len(named))
        found = select(index, Target(ids=tuple(named)))
        self._named, self.hidden = named, frozenset(found.ids)
        self._statements = [each for each in self._statements if not self._is_hidden(each.fact.quoted)]
        return found.only(index.visible(found.ids))

    def last_exchanges(self, index: Index, count: int) -> list[str]:
        """Return the ids of the conversation's last questions before this one, passing over commands.

        With them come the facts that they had saved from earlier turns, as "Remember that" does.
        """
        if not (count and self._has_stored_turns):
            return []
        asked = self._asked
        after = asked.id if self._recorded else ""
        heads = index.messages.page(after, _LOOK_BACK, newest_first=True, conversation=asked.conversation)
        questions = (head.id for head in heads if head.role == "user" and not _is_command(index, head.id))
        last = list(islice(questions, count))
        saved = index.facts.many(remembered_in_reply(index, last))
        return [*last, *(fact.id for fact in saved if set(last).isdisjoint(fact.sources))]

    def remember(self, index: Index, given: Fields) -> dict[str, Any]:
        heads = index.messages.latest_turns(self._asked.conversation, _QUOTABLE_TURNS)
        ids = (head.id for head in heads if head.role == "user" and not self._is_hidden(head.id))
        turns = [turn for turn in index.messages.many(ids) if not turn.name]
        if not (question := index.messages.get(self._asked.id)):  # as stored, should this be a retry
            raise NotFoundError("The user's message has just been erased.")
        statement = stated_in_chat(index, given, turns, question)
        self._statements.append(statement)
        return {"remembered": statement.fact.text}

    def will_remember(self, text: str) -> bool:
        """Say whether a fact is still to be saved. A later hide or undo in the same turn can cancel it."""
        return any(statement.fact.text == text for statement in self._statements)

    def undo(self, index: Index, _given: Fields | None = None) -> dict[str, Any]:
        if self._named or self._statements:
            self._named, self._statements, self.hidden = [], [], frozenset()
            return {"undone": "What you changed in this turn."}
        if self._undone:
            raise InvalidInputError("Only one change can be undone in a turn.")
        self._undone = last_in_force(index, self._asked.conversation)
        if not self._undone:
            raise NotFoundError("Nothing was hidden or remembered in this conversation.")
        return {"undone": self._undone.kind}

    def decide(self, index: Index, answer_id: str) -> tuple[list[op.Operation], list[Receipt]]:
        """Return the operations that make the changes in the memory as it is now, and their receipts."""
        if self and not index.is_whole:
            raise IndexBuildingError
        operations, receipts = [], []
        if self._undone and (undoing := taking_back(index, self._undone)):
            operations += undoing
            receipts.append(undo_receipt(self._undone))
        facts = FactChanges(index)
        learned = [facts.learn(statement.fact, statement.replaces) for statement in self._statements]
        operations += facts.operations()
        receipts += dict.fromkeys(remember_receipt(answer_id, fact) for fact in learned)
        if self._named and (hides := self._hiding(index, answer_id)):
            operations += hides
            receipts.append(Receipt(self._hide_id, "hide", tuple(self._named)))
        return operations, receipts

    def _hiding(self, index: Index, answer_id: str) -> list[op.Operation]:
        """Return the operations that hide what was named.

        The selection is made again, for what has been drawn from the named things since the call.
        """
        found = select(index, Target(ids=tuple(self._named)), [self._asked.id] if self._recorded else [])
        if not self._recorded:
            return hiding(index, found, self._hide_id)
        if self._asked.id in self._named:  # then an undo must bring it back, like any other message
            return hiding(index, replace(found, messages=found.messages | {answer_id}), self._hide_id)
        return hiding(index, found, self._hide_id, (self._asked.id, answer_id))

    def _is_hidden(self, id: str) -> bool:
        """Return whether this answer hides the message.

        The question goes as the request to forget, but may also state something new.
        """
        return id in (self._named if id == self._asked.id else self.hidden)


def _is_command(index: Index, id: str) -> bool:
    return any(command_in(message.content) for message in index.messages.many([id]))
