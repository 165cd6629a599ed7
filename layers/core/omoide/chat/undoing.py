"""Taking back what a tool changed. A receipt's id is that of what it made: a hide, a fact, or a version."""

from dataclasses import replace

from omoide.base.text import batches
from omoide.forgetting.hiding import undoing
from omoide.index.store import Index
from omoide.journal import operations as op
from omoide.journal.facts import Fact
from omoide.journal.messages import Receipt

_READ_AT_ONCE = 50


def version_id(index: Index, fact: Fact) -> str:
    """Return the id of the next version of a stored fact."""
    return f"{fact.id}.{len(index.facts.earlier_versions(fact.id))}"


def taking_back(index: Index, receipt_id: str) -> list[op.Operation]:
    """Return the operations that undo a receipt's change, or none if it is no longer in force."""
    if act := index.hides.act(receipt_id):
        return undoing(act) if act.ids else []
    fact_id, _, version = receipt_id.partition(".")
    facts = index.facts.as_stored(index.visible([fact_id]))
    if not facts:
        return []
    if not version:
        return [op.Replace((fact_id,))]
    versions = {str(n): fact for n, (fact, _) in enumerate(index.facts.earlier_versions(fact_id))}
    if not (earlier := versions.get(version)):
        return []
    # A tool changes only the marks of a stored fact, so what has changed since, such as its wording, stays.
    restored = replace(
        facts[0],
        standing=earlier.standing,
        instruction=earlier.instruction,
        secret=earlier.secret,
        review=earlier.review,
    )
    return [op.PutFacts((restored,))] if restored != facts[0] else []


def last_in_force(index: Index, conversation: str) -> Receipt | None:
    """Return the receipt of the conversation's last hide or remember that can still be undone."""
    answers = (head.id for head in index.messages.in_conversation(conversation)[::-1] if head.role != "user")
    for ids in batches(answers, lambda _: 1, _READ_AT_ONCE):
        for answer in reversed(index.messages.many(ids)):
            for receipt in reversed(answer.receipts):
                if taking_back(index, receipt.id):
                    return receipt
    return None


def undo_receipt(undone: Receipt) -> Receipt:
    return Receipt(f"u{undone.id}", "undo", undone.items)
