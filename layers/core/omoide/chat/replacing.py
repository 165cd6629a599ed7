"""Regenerating and editing: the turns that a question takes the place of.

They go once its answer is stored, in an act that is listed and undone like a hide.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace
from math import inf

from omoide.base.errors import ConflictError, InvalidInputError, NotFoundError
from omoide.base.text import digest
from omoide.index.headers import Header
from omoide.index.store import Index
from omoide.journal import operations as op
from omoide.journal.facts import Fact
from omoide.journal.messages import Message, answer_id
from omoide.journal.summary import Line
from omoide.language.stretches import stands_whole
from omoide.notes.sources import left_without_source


def replaced_question(index: Index, id: str, conversation: str = "") -> Message:
    """Return the question that `replaces` names. If that failed to replace another, return the other."""
    found = index.messages.get(id)
    if not found or found.role != "user" or not found.conversation:
        raise NotFoundError('"replaces" is not the id of a question in this memory.', field="replaces")
    if conversation not in ("", found.conversation):
        raise InvalidInputError('"replaces" names a question of another conversation.', field="replaces")
    return (_is_failed_try(index, found) and index.messages.get(found.replaces)) or found


def check_seen(index: Index, asked: Message, through: str) -> None:
    """Raise if the conversation has gone on since the last message that the asker saw."""
    last = next(iter(index.messages.headers([through])), None)
    if not index.erasures.erased([through]) and not (last and last.conversation == asked.conversation):
        raise NotFoundError('"through" is not the id of a message in that conversation.', field="through")
    later = (turn.id for turn in turns_replaced_by(index, asked) if not last or turn.order > last.order)
    if not all(each.key == asked.key and _is_failed_try(index, each) for each in index.messages.many(later)):
        message = "This conversation has gone on elsewhere, so nothing was replaced. Read it, and try again."
        raise ConflictError(message, field="through", reason="conversation_changed")


def turns_replaced_by(index: Index, asked: Message) -> list[Header]:
    """Return the visible turns from the question that it replaces up to itself, and their late answers."""
    named = {header.id: header.order for header in index.messages.headers([asked.replaces, asked.id])}
    if asked.replaces not in named:
        return []
    start, end = named[asked.replaces], named.get(asked.id, (inf, 0))
    turns = index.messages.in_conversation(asked.conversation)
    between = {turn.id for turn in turns if start <= turn.order < end}
    going = index.visible(
        turn.id for turn in turns if (turn.reply_to or turn.id) in between and turn.order >= start
    )
    return [turn for turn in turns if turn.id in going]


def keys_replaced_by(index: Index, asked: Message) -> set[str]:
    """Return the ids of the keys that asked the questions among those turns."""
    questions = (turn.reply_to or turn.id for turn in turns_replaced_by(index, asked))
    return {question.key for question in index.messages.many(questions)}


def all_replaced_by(index: Index, asked: Message) -> frozenset[str]:
    """Return the ids of those turns, and of the visible notes that tell of them.

    A fact, or a line of the person's, stays if it was also said elsewhere.
    """
    if not (asked.replaces and (messages := {turn.id for turn in turns_replaced_by(index, asked)})):
        return frozenset()
    notes: list[Fact | Line] = [*index.facts.drawn_from(messages), *index.lines.everything()]
    drawn = [note for note in notes if not messages.isdisjoint(note.sources)]
    models_lines = [note for note in drawn if isinstance(note, Line) and note.author == "model"]
    going = (note.id for note in [*left_without_source(index, drawn, messages), *models_lines])
    return frozenset(messages | index.visible([*going, *index.messages.with_files(messages)]))


def replacing(index: Index, asked: Message, changes: Sequence[op.Operation]) -> list[op.Operation]:
    """Return the act to store with the question's answer, which makes these `changes` too."""
    going = all_replaced_by(index, asked)
    facts = [fact for change in changes if isinstance(change, op.PutFacts) for fact in change.facts]
    secrets = _secrets_said_again(index, asked, going.difference(fact.id for fact in facts))
    said_again = {fact.id for fact in [*facts, *secrets] if not going.issuperset(fact.sources[-1:])}
    ids = tuple(sorted(going - said_again))
    hiding = [op.Hide(op.REPLACEMENT + digest(asked.id), ids, key=asked.key)] if ids else []
    return [op.PutFacts(secrets), *hiding] if secrets else [*hiding]


def _secrets_said_again(index: Index, asked: Message, going: Collection[str]) -> tuple[Fact, ...]:
    """Return the secret facts whose words the new question has too, as quoting it.

    Were they to go, nothing would mark those words as secret.
    """
    return tuple(
        replace(fact, sources=(*fact.sources, asked.id), quoted=asked.id)
        for fact in index.facts.as_stored(going)
        if fact.secret and stands_whole(fact.quote, asked.content)
    )


def withdrawing(index: Index, asked: Message) -> list[op.Operation]:
    """Take out a regeneration that got no answer, since its question is there already. An edit stays."""
    original = index.messages.get(asked.replaces)
    if not (original and original.content == asked.content and _is_failed_try(index, asked)):
        return []
    are_both_there = len(index.visible([original.id, asked.id])) == 2
    return [op.Replace(index.messages.with_files([asked.id]))] if are_both_there else []


def is_withdrawn(index: Index, asked: Message) -> bool:
    """Return whether that was done to the question. It comes back if a repeat gets it an answer."""
    is_out = bool(asked.replaces and index.hides.replaced([asked.id]))
    return is_out and _is_failed_try(index, asked) and not index.hides.acts_replacing([asked.id])


def _is_failed_try(index: Index, question: Message) -> bool:
    """Return whether it was asked in place of another, and has no answer."""
    return bool(question.replaces) and not index.knows(answer_id(question.id))
