"""Taking back what a tool changed. A receipt's id is its hide's, or else its answer's and its fact's."""

from collections.abc import Iterable
from dataclasses import replace

from omoide.base.text import batches
from omoide.forgetting.hiding import undoing
from omoide.index.store import Index
from omoide.journal import operations as op
from omoide.journal.facts import Fact
from omoide.journal.messages import Receipt

_READ_AT_ONCE = 50


def remember_receipt(answer_id: str, fact: Fact) -> Receipt:
    return Receipt(f"{answer_id}.{fact.id}", "remember", (fact.id,))


def undo_receipt(undone: Receipt) -> Receipt:
    return Receipt(f"u{undone.id}", "undo", undone.items)


def receipt_with_id(index: Index, id: str) -> Receipt | None:
    """Return the receipt of a remember, or one for a hide, which need not have been asked for in a chat."""
    if act := index.hides.act(id):
        questions = [head.id for head in index.messages.heads(act.ids) if head.role == "user"]
        return Receipt(id, "hide", tuple(questions) or act.ids)
    answers = index.messages.many([id.partition(".")[0]])
    return next((each for answer in answers for each in answer.receipts if each.id == id), None)


def taking_back(index: Index, receipt: Receipt) -> list[op.Operation]:
    """Return the operations that undo a receipt's change, or none if it is no longer in force."""
    if receipt.kind == "hide":
        act = index.hides.act(receipt.id)
        return undoing(act) if act and act.ids else []
    if receipt.kind == "undo":
        return []
    answers = index.messages.heads([receipt.id.partition(".")[0]])
    questions = index.messages.heads(answer.reply_to for answer in answers)
    facts = index.facts.as_stored(index.visible(receipt.items))
    if not (questions and facts) or facts[0].last_stated.timestamp() != questions[0].time:
        return []
    return _unstating(index, facts[0])


def _unstating(index: Index, fact: Fact) -> list[op.Operation]:
    """Return the operations that take back the last time that a fact was stated."""
    versions = [version for version, _ in index.facts.earlier_versions(fact.id)]
    earlier = [version for version in versions if version.last_stated < fact.last_stated]
    if not earlier:
        return [op.Replace((fact.id,))]
    # A wording or a mark as secret that has come since stays.
    before = replace(earlier[-1], text=fact.text, secret=fact.secret)
    ended = [old for old in index.facts.ended_by([fact.id]) if old.ended == fact.last_stated]
    return [op.PutFacts((before, *(replace(old, ended=None, replaced_by="") for old in ended)))]


def remembered_in_reply(index: Index, questions: Iterable[str]) -> list[str]:
    """Return the ids of the facts that the answers to these questions saved, where that is still in force."""
    answers = index.messages.many(head.id for head in index.messages.replies_to(questions))
    receipts = (receipt for answer in answers for receipt in answer.receipts if receipt.kind == "remember")
    return [id for receipt in receipts if taking_back(index, receipt) for id in receipt.items]


def last_in_force(index: Index, conversation: str) -> Receipt | None:
    """Return the receipt of the conversation's last hide or remember that can still be undone."""
    answers = (head.id for head in index.messages.in_conversation(conversation)[::-1] if head.role != "user")
    for ids in batches(answers, lambda _: 1, _READ_AT_ONCE):
        for answer in reversed(index.messages.many(ids)):
            for receipt in reversed(answer.receipts):
                if taking_back(index, receipt):
                    return receipt
    return None
