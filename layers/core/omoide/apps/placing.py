"""Where an app's question goes: which conversation, and whether it resumes or replaces an exchange there."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from itertools import takewhile

from omoide.apps.recognition import Recognised, gone
from omoide.apps.sent import Hashes
from omoide.chat.commands import command_in
from omoide.chat.conversations import conversation_for
from omoide.chat.question import Question
from omoide.chat.receipts import are_safe_to_repeat
from omoide.index.heads import Head
from omoide.index.hides import REPLACED
from omoide.index.store import Index
from omoide.journal import operations as op
from omoide.journal.messages import PAUSE, Message, answer_id, conversation_id
from omoide.journal.operations import Mark

SAME_OCCASION = timedelta(minutes=10)
_MOST_TURNS_TO_NEXT = 10  # from one question to the next


@dataclass(frozen=True)
class New:
    conversation: str
    follows: str = ""  # the id of the question before it
    replaces: str = ""  # the id of a question
    goes_on_from: Sequence[Mark] = ()  # the history's stored exchanges


@dataclass(frozen=True)
class Resumed:
    """The question is stored already."""

    mark: Mark


@dataclass(frozen=True)
class Forgotten:
    """The question is one that was hidden or erased, and sending it again must not bring it back."""


@dataclass(frozen=True)
class Placer:
    index: Index
    question: Question
    asked: Message
    hashes: Hashes
    history: Sequence[Recognised]

    def place(self) -> New | Resumed | Forgotten:
        same_words = self.index.marks.of_questions([self.hashes.question])
        replaced = self.index.hides.replaced(mark.id for mark in same_words)
        standing = [mark for mark in reversed(same_words) if mark.id not in replaced]
        same = [mark for mark in standing if mark.history == self.hashes.history]
        if self._has_tool_results:
            # The app may have trimmed its oldest turns to make room for the results.
            waiting = (mark for mark in [*same[:1], *filter(self._is_latest, standing)] if not mark.answer)
            if mark := next(waiting, None):
                return Resumed(mark)
        return (self._repeat_of(same[0]) if same else None) or self._new()

    @property
    def _has_tool_results(self) -> bool:
        return any(turn.role == "tool" for turn in self.question.call.turns)

    def _repeat_of(self, mark: Mark) -> New | Resumed | Forgotten | None:
        """Return the place of a question with the same history as that one, unless it is another occasion."""
        index, is_latest = self.index, self._is_latest(mark)
        if self.question.request_id and self._has_tool_results:
            return Resumed(mark)
        if self.question.request_id and not self.history:
            return None  # a script says by its keys which requests are repeats
        if is_latest and self._has_hidden_or_undone(mark):
            return Resumed(mark)  # a new exchange would do it again, to something else
        has_gaps = bool(index.hides.parts([mark.id]))
        if has_gaps or gone(index, [mark.id]):
            # With no history, it may just as well be the person saying it anew.
            was_just_forgotten = is_latest and (has_gaps or index.forgotten([mark.id]))
            return Forgotten() if self.history or was_just_forgotten else None
        if not is_latest:
            return None
        if not mark.answer and not (self.question.streamed and mark.follows):
            return Resumed(mark)
        if self._may_be_another_chat(mark):
            return None
        [header] = index.messages.heads([mark.id])
        return New(header.conversation, mark.follows, replaces=mark.id)

    def _has_hidden_or_undone(self, mark: Mark) -> bool:
        answer = self.index.messages.get(answer_id(mark.id))
        return not are_safe_to_repeat(answer.receipts if answer else mark.receipts)

    def _may_be_another_chat(self, mark: Mark) -> bool:
        """Return whether a repeat of that exchange could be another chat that opens in the same way."""
        previous = self.history[-1].mark if self.history else None
        return not mark.follows or bool(previous and self._twin_left_at(previous))

    def _is_latest(self, mark: Mark) -> bool:
        """Return whether that is this key's latest exchange, on this occasion. It may have been erased."""
        latest = self.index.messages.latest_question(self.asked.key)
        is_last = not latest or latest.id == mark.id or latest.time < mark.at.timestamp()
        return is_last and self.asked.at - mark.at <= SAME_OCCASION

    def _new(self) -> New:
        own = self.asked.conversation or conversation_id(self.asked.id)
        marks = [each.mark for each in self.history if each.mark and self._is_certain(each)]
        if not marks:
            # A command in a script that sends only its newest message is about that script's last one.
            is_about_last = not self.history and command_in(self.asked.content)
            return New(conversation_for(self.index, self.asked) if is_about_last else own)
        ends_history = self.history[-1].mark == marks[-1] and not self.history[-1].answered
        last = self._twin_left_at(marks[-1]) or marks[-1]
        marks = [*marks[:-1], last]
        previous = self._last_stored(marks)
        if not previous or self.asked.conversation not in ("", previous.conversation):
            return New(own, last.id)
        edited = self._edited(previous) if ends_history and previous.id == last.id else ""
        return New(previous.conversation, last.id, edited, marks)

    def _is_certain(self, exchange: Recognised) -> bool:
        """Return whether it surely is the stored exchange that it was matched with.

        An app may alter an answer, or keep only its start, so the key's latest question is enough.
        """
        return exchange.is_sure or bool(exchange.mark and self._is_latest(exchange.mark))

    def _last_stored(self, marks: Sequence[Mark]) -> Head | None:
        """Return the last of these questions that is not erased."""
        heads = {head.id: head for head in self.index.messages.heads(mark.id for mark in marks)}
        return next((heads[mark.id] for mark in reversed(marks) if mark.id in heads), None)

    def _twin_left_at(self, mark: Mark) -> Mark | None:
        """Return a chat of the last hour that began with the very same exchange, and has not gone on yet."""
        if mark.follows:
            return None
        twins = [
            twin
            for twin in self.index.marks.of_questions([mark.question])
            if (twin.history, twin.answer) == (mark.history, mark.answer) and self.asked.at - twin.at <= PAUSE
        ]
        if len(twins) < 2:
            return None
        taken = self.index.marks.followed(twin.id for twin in twins) | gone(self.index, [t.id for t in twins])
        return next((twin for twin in reversed(twins) if twin.id not in taken), None)

    def _edited(self, previous: Head) -> str:
        """Return the id of the question after that one, if the person was still in that conversation."""
        index = self.index
        latest = index.messages.latest_question(self.asked.key)
        if not latest or latest.conversation != previous.conversation or latest.order <= previous.order:
            return ""
        if self.asked.at.timestamp() - latest.time > SAME_OCCASION.total_seconds():
            return ""
        if index.hides.replaced([previous.id]):  # the app went back to another branch
            return ""
        if not index.marks.followed([previous.id]):  # the later turns are another branch's
            return ""
        later = index.messages.page(previous.id, _MOST_TURNS_TO_NEXT, conversation=previous.conversation)
        return next((header.id for header in later if header.role == "user"), "")


def bringing_back(index: Index, history: Sequence[Mark], key: str) -> list[op.Operation]:
    """Return the operations that put back the last exchanges of a history, if that key replaced them.

    A forked chat looks like an edit, until the app goes on from its other side.
    """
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


def _is_missed(index: Index, mark: Mark) -> bool:
    """Return whether a replaced exchange belongs in the memory: a request to forget or undo does not."""
    answer = index.messages.get(answer_id(mark.id))
    if answer and not are_safe_to_repeat(answer.receipts):
        return False
    return not gone(index, [mark.id]) and not _is_regenerated(index, mark)


def _is_regenerated(index: Index, mark: Mark) -> bool:
    """Return whether the same question has been asked in its place."""
    same_words = index.marks.of_questions([mark.question])
    same_place = {each.id for each in same_words if each.follows == mark.follows}
    return bool(mark.follows and same_place - index.hides.replaced(same_place))
