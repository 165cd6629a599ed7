"""What a client can do to an answer from outside its conversation: stop it, or undo what it changed."""

from typing import Any

from omoide.base.errors import ConflictError, NotFoundError
from omoide.base.text import is_japanese
from omoide.chat.attempts import Attempt
from omoide.chat.receipts import receipt_json, wording
from omoide.chat.undoing import taking_back, undo_receipt
from omoide.index.store import Index
from omoide.journal import operations as op
from omoide.journal.entries import Memory
from omoide.journal.messages import Receipt
from omoide.memory.commits import cached, change_notes
from omoide.memory.services import Services


def stop(memory: Memory, request_id: str, services: Services) -> None:
    """Ask the request's answer to end, as it will within about a second, keeping what was written."""
    Attempt(memory, request_id, services).stop()


def undo(memory: Memory, receipt_id: str, services: Services) -> dict[str, Any]:
    """Take back a receipt's change, and return the receipt for that."""
    items: list[str] = []

    def decide(index: Index) -> list[op.Operation]:
        act, fact_id = index.hides.act(receipt_id), receipt_id.partition(".")[0]
        if not act and not index.facts.as_stored([fact_id]):
            raise NotFoundError("There is no receipt with that id.", field="receipt")
        if not (operations := taking_back(index, receipt_id)):
            raise ConflictError(
                "That change is no longer in force.", field="receipt", reason="already_undone"
            )
        items[:] = [head.id for head in index.messages.heads(act.ids) if head.role == "user"] if act else []
        items[:] = items or (act.ids if act else [fact_id])
        return operations

    change_notes(memory, decide, services)
    with cached(memory, services) as index:
        texts = [
            *(m.content for m in index.messages.many(items[:1])),
            *(f.text for f in index.facts.many(items)),
        ]
        receipt = undo_receipt(Receipt(receipt_id, "undo", tuple(items)))
        return receipt_json(index, receipt, wording(any(map(is_japanese, texts))))
