"""What a client can do to an answer from outside its conversation: stop it, or undo what it changed."""

from typing import Any

from omoide.base.errors import ConflictError, NotFoundError
from omoide.base.text import is_japanese
from omoide.chat.attempts import Attempt, drop_old_attempts
from omoide.chat.receipts import receipt_json, texts_of, wording
from omoide.chat.undoing import receipt_with_id, taking_back, undo_receipt
from omoide.index.store import Index
from omoide.journal import operations as op
from omoide.journal.entries import Memory
from omoide.journal.messages import Receipt
from omoide.memory.commits import cached, change_notes
from omoide.memory.services import Services


def stop(memory: Memory, request_id: str, services: Services) -> None:
    """Ask the request's answer to end, as it will within about a second, keeping what was written."""
    Attempt(memory, request_id, services).stop()
    drop_old_attempts(memory.user, services)  # so that requests to stop cannot pile up


def undo(memory: Memory, receipt_id: str, services: Services) -> dict[str, Any]:
    """Take back a receipt's change, and return the receipt for that."""
    undone: list[Receipt] = []

    def decide(index: Index) -> list[op.Operation]:
        if not (receipt := receipt_with_id(index, receipt_id)):
            raise NotFoundError("There is no receipt with that id.", field="receipt")
        if not (operations := taking_back(index, receipt)):
            message = "That change is no longer in force."
            raise ConflictError(message, field="receipt", reason="already_undone")
        undone.append(receipt)
        return operations

    change_notes(memory, decide, services)
    receipt = undo_receipt(undone[-1])
    with cached(memory, services) as index:
        return receipt_json(index, receipt, wording(any(map(is_japanese, texts_of(index, receipt)))))
