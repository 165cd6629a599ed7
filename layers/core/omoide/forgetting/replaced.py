"""The replaced exchanges that tell of what is to be forgotten. Only the export shows them."""

from collections.abc import Collection, Iterable

from omoide.forgetting.telling import telling_words
from omoide.index.heads import Head
from omoide.index.store import Index


def earlier_wordings(index: Index, messages: Collection[str]) -> set[str]:
    """Return the ids of the questions that these took the place of, where they share a telling word."""
    replaced = index.hides.all_replaced()
    conversations = _conversations(index.messages.heads(replaced))
    found = set()
    for conversation in conversations & _conversations(index.messages.heads(messages)):
        just_replaced: list[str] = []
        for turn in index.messages.in_conversation(conversation):
            if turn.role != "user":
                continue
            if turn.id in messages and just_replaced:
                found |= _sharing_a_word(index, just_replaced, turn.id)
            just_replaced = [*just_replaced, turn.id] if turn.id in replaced else []
    return found


def _sharing_a_word(index: Index, ids: list[str], other: str) -> set[str]:
    words = {message.id: telling_words(message.content) for message in index.messages.many([*ids, other])}
    return {id for id in ids if words.get(id, set()) & words.get(other, set())}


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
