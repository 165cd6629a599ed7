"""A receipt says what a tool changed. Code words it, in the person's language, and no model sees it."""

import re
from collections.abc import Iterable
from typing import Any

from omoide.accounts.users import Account
from omoide.base.errors import ConflictError, NotFoundError
from omoide.base.text import is_japanese
from omoide.chat.tools import TOOLS
from omoide.chat.tools.hide import receipt_of_act
from omoide.chat.tools.phrases import Phrase, texts_of
from omoide.chat.tools.undo import key_behind, undo_receipt
from omoide.index.store import Index
from omoide.journal.entries import Memory
from omoide.journal.messages import Receipt
from omoide.journal.operations import Operation
from omoide.memory.commits import cached, change_notes
from omoide.memory.services import Services

_READ_FOR_LANGUAGE = 20
_FULL_STOP = Phrase(".", "。")
_HOW_TO_UNDO = Phrase(' Say "undo that" to take this back.', "「元に戻して」で取り消せます。")
_OPENINGS = [words for tool in TOOLS.values() for opening in tool.receipt_openings for words in opening]
_RECEIPT = re.compile(rf"\n\n(?:{'|'.join(map(re.escape, _OPENINGS))}).*")


def receipt_json(
    index: Index, receipt: Receipt, japanese: bool, *, in_chat: bool = True, aloud: bool = False
) -> dict[str, Any]:
    """Return the receipt as it reads now. Only `in_chat` can the person undo it by saying so."""
    tool = TOOLS[receipt.kind]
    undoable = bool(tool.taking_back(index, receipt))
    wording = tool.receipt_speech if aloud else tool.receipt_text
    text = wording(index, receipt, japanese) + _FULL_STOP.said(japanese)
    if undoable and in_chat:
        text += _HOW_TO_UNDO.said(japanese)
    return {"id": receipt.id, "kind": receipt.kind, "text": text, "undoable": undoable}


def notices_json(index: Index, conversation: str) -> list[dict[str, Any]]:
    """Return a line for each hide that was made in a conversation, with none of the words that it hid."""
    turns = {header.id: header for header in index.messages.in_conversation(conversation)}
    notices = []
    for act in index.hides.acts_hiding(turns):
        here = [turns[id] for id in act.request or act.ids if id in turns]
        if not (here and act.ids):
            continue
        for first in index.messages.many([min(here, key=lambda header: header.order).id]):
            japanese = is_japanese(first.content)
            receipt = receipt_json(index, Receipt(act.id, "hide"), japanese, in_chat=False, aloud=True)
            place = {"conversation": conversation, "at": first.at.isoformat()}
            notices.append({"id": act.id, "role": "assistant", "content": "", **place, "receipts": [receipt]})
    return notices


def without_receipts(answer: str) -> str:
    """Return an answer that a client has sent back, as the model wrote it."""
    return _RECEIPT.sub("", answer)


def are_safe_to_repeat(receipts: Iterable[Receipt]) -> bool:
    """Say whether the question that got these receipts could be asked again, and take nothing more."""
    return all(TOOLS[receipt.kind].is_safe_to_repeat for receipt in receipts)


def undo(account: Account, memory: Memory, receipt_id: str, services: Services) -> dict[str, Any]:
    """Take back a receipt's change from outside its conversation, and return the receipt for that."""
    undone: list[Receipt] = []

    def decide(index: Index) -> list[Operation]:
        if not (receipt := _receipt_with_id(index, receipt_id)):
            raise NotFoundError("There is no receipt with that id.", field="receipt")
        account.require_own(key_behind(index, receipt))
        if not (operations := TOOLS[receipt.kind].taking_back(index, receipt)):
            message = "That change is no longer in force."
            raise ConflictError(message, field="receipt", reason="already_undone")
        undone.append(receipt)
        return operations

    change_notes(memory, decide, services)
    receipt = undo_receipt(undone[-1])
    with cached(memory, services) as index:
        texts = texts_of(index, receipt.items[:_READ_FOR_LANGUAGE]).values()
        return receipt_json(index, receipt, any(map(is_japanese, texts)))


def _receipt_with_id(index: Index, id: str) -> Receipt | None:
    """Find a receipt. Its id is that of a hide, or starts with that of its answer and a dot."""
    answers = index.messages.many([id.partition(".")[0]])
    in_answer = (receipt for answer in answers for receipt in answer.receipts if receipt.id == id)
    return receipt_of_act(index, id) or next(in_answer, None)
