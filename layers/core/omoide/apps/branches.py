"""Bringing back exchanges that were taken for replaced, once the app goes on from them.

A second chat with the same opening looks like a regeneration, and a forked chat like an edit.
"""

from collections.abc import Sequence
from itertools import takewhile

from omoide.apps.recognition import gone
from omoide.chat.receipts import are_safe_to_repeat
from omoide.index.hides import REPLACED
from omoide.index.store import Index
from omoide.journal import operations as op
from omoide.journal.messages import answer_id


def bringing_back(index: Index, history: Sequence[op.Mark], key: str) -> list[op.Operation]:
    """Return the operations that put back the last exchanges of a history, if that key replaced them."""
    replaced = index.hides.replaced(mark.id for mark in history)
    branch = takewhile(lambda mark: mark.id in replaced, reversed(history))
    questions = [mark.id for mark in branch if _is_missed(index, mark)]
    ids = tuple(head.id for head in index.messages.heads([*questions, *map(answer_id, questions)]))
    acts = index.hides.acts_replacing(ids)
    if not ids or any(act.key != key for act in acts):
        return []
    facts = tuple(fact.id for fact in index.facts.drawn_from(ids))
    restoring = [op.Restore(REPLACED, ids), *(op.Restore(act.id, ids + facts) for act in acts)]
    return [*restoring, op.SetStage("new", ids)]  # for the summary, whose lines on them went too


def _is_missed(index: Index, mark: op.Mark) -> bool:
    """Return whether a replaced exchange belongs in the memory: a request to forget or undo does not."""
    answer = index.messages.get(answer_id(mark.id))
    if answer and not are_safe_to_repeat(answer.receipts):
        return False
    return not gone(index, [mark.id]) and not _is_regenerated(index, mark)


def _is_regenerated(index: Index, mark: op.Mark) -> bool:
    """Return whether the same question stands in its place. A chat's first may be another chat's."""
    same_words = index.marks.of_questions([mark.question])
    same_place = {each.id for each in same_words if each.follows == mark.follows}
    return bool(mark.follows and same_place - index.hides.replaced(same_place))
