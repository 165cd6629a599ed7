"""The replaced exchanges that tell of what is to be forgotten. Only the export shows them."""

from collections.abc import Collection, Iterable

from omoide.index.heads import Head
from omoide.index.store import Index
from omoide.notes.likeness import are_alike, subject_words


def earlier_wordings(index: Index, messages: Collection[str]) -> set[str]:
    """Return the ids of these questions as they were asked before they were regenerated or edited."""
    replaced = [head for head in index.messages.heads(index.hides.all_replaced()) if head.role == "user"]
    questions = [head for head in index.messages.heads(messages) if head.role == "user"]
    conversations = _conversations(replaced) & _conversations(questions)
    old, new = (
        index.messages.many(head.id for head in heads if head.conversation in conversations)
        for heads in (replaced, questions)
    )
    words = {message.id: subject_words(message.content) for message in [*old, *new]}
    return {
        each.id
        for each in old
        for question in new
        if each.conversation == question.conversation and are_alike(words[each.id], words[question.id])
    }


def undone_requests(index: Index, ids: Collection[str]) -> set[str]:
    """Return the ids of the requests to hide any of these that were then undone."""
    if not (replaced := index.hides.all_replaced()):
        return set()
    conversations, shown = _conversations(index.messages.heads(ids)), index.messages.answers_shown(ids)
    answers = index.messages.many(
        head.id
        for head in index.messages.heads(replaced)
        if head.role == "assistant" and (head.id in shown or head.conversation in conversations)
    )
    return {
        answer.reply_to
        for answer in answers
        for receipt in answer.receipts
        if receipt.kind == "hide" and not set(receipt.items).isdisjoint(ids)
    }


def _conversations(heads: Iterable[Head]) -> set[str]:
    return {head.conversation for head in heads if head.conversation}
