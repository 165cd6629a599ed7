"""The `undo` tool: taking back the last thing that another tool changed in this conversation."""

from omoide.base.errors import ForbiddenError, InvalidInputError, NotFoundError
from omoide.base.fields import Fields
from omoide.base.text import chunks
from omoide.chat.tools.definition import Change, OwnTool, Result, ToolWork, schema
from omoide.chat.tools.hide import HOW_TO_RESTORE
from omoide.chat.tools.phrases import NO_LONGER_SAVED, Phrase, listing
from omoide.index.store import Index
from omoide.journal.messages import Receipt
from omoide.journal.operations import Operation
from omoide.memory.commits import current

_READ_AT_ONCE = 50
_RESTORED = Phrase("Back in memory: ", "記憶に戻しました：")


class Undo(OwnTool):
    schema = schema("undo", "Take back this conversation's last hide or remember.")
    works_off_the_record = False
    is_safe_to_repeat = False
    receipt_openings = (_RESTORED, NO_LONGER_SAVED)

    def __init__(self, work: ToolWork) -> None:
        super().__init__(work)
        self._undone: Receipt | None = None

    def run(self, given: Fields, room: int) -> Result:
        with current(self.work.memory, self.work.services) as index:
            return self.undo_last(index)

    def undo_last(self, index: Index) -> Result:
        if [tool for tool in self.work.tools.values() if tool.cancel()]:
            return {"undone": "What you changed in this turn."}
        if self._undone:
            raise InvalidInputError("Only one change can be undone in a turn.")
        if not (last := self._last_in_force(index)):
            raise NotFoundError(f"Nothing was hidden or remembered in this conversation. {HOW_TO_RESTORE}")
        try:
            self.work.account.require_own(key_behind(index, last))
        except ForbiddenError as error:
            raise ForbiddenError(f"{error} {HOW_TO_RESTORE}") from None
        self._undone = last
        return {"undone": last.kind}

    def _last_in_force(self, index: Index) -> Receipt | None:
        """Return the conversation's last receipt that can still be undone."""
        turns = index.messages.in_conversation(self.work.asked.conversation)
        answers = (
            header.id
            for header in reversed(turns)
            if header.role != "user" and header.id not in self.work.superseded
        )
        for ids in chunks(answers, lambda _: 1, _READ_AT_ONCE):
            for answer in reversed(index.messages.many(ids)):
                for receipt in reversed(answer.receipts):
                    if self._undoing(index, receipt):
                        return receipt
        return None

    def _undoing(self, index: Index, receipt: Receipt) -> list[Operation]:
        return self.work.tools[receipt.kind].taking_back(index, receipt)

    @property
    def has_changes(self) -> bool:
        return self._undone is not None

    def decide(self, index: Index, answer_id: str) -> Change:
        if self._undone and (operations := self._undoing(index, self._undone)):
            return Change(tuple(operations), (undo_receipt(self._undone),))
        return Change()

    @staticmethod
    def receipt_text(index: Index, receipt: Receipt, japanese: bool) -> str:
        was_a_hide = index.hides.act(receipt.id.removeprefix("u"))
        opening = _RESTORED if was_a_hide else NO_LONGER_SAVED
        return opening.said(japanese) + listing(index, receipt.items, japanese)


def key_behind(index: Index, receipt: Receipt) -> str:
    """Return the id of the key that made a receipt's change, or a blank if that is not known."""
    if act := index.hides.act(receipt.id):  # format 2 recorded only the request
        return act.key or next((each.key for each in index.messages.many(act.request) if each.key), "")
    answers = index.messages.headers([receipt.id.partition(".")[0]])
    return next((question.key for question in index.messages.many(each.reply_to for each in answers)), "")


def undo_receipt(undone: Receipt) -> Receipt:
    return Receipt(f"u{undone.id}", "undo", undone.items)
