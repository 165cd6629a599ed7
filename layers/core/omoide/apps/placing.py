"""Where an app's question goes: which conversation, and whether it resumes or replaces an exchange there."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from omoide.apps.marks import Hashes
from omoide.apps.recognition import Recognised, gone
from omoide.chat.commands import command_in
from omoide.chat.conversations import conversation_for
from omoide.chat.question import Question
from omoide.chat.receipts import are_safe_to_repeat
from omoide.index.heads import Head
from omoide.index.store import Index
from omoide.journal.messages import PAUSE, Message, answer_id, conversation_id
from omoide.journal.operations import Mark

SAME_OCCASION = timedelta(minutes=10)
_MOST_TURNS_TO_NEXT = 10  # from one question to the next


@dataclass(frozen=True)
class New:
    conversation: str
    follows: str = ""  # the id of the question before it
    replaces: Head | None = None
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
        if is_latest and self._is_only_repeated(mark):
            return Resumed(mark)
        if gone(index, [mark.id]):
            # With no history, it may just as well be the person saying it anew.
            return Forgotten() if self.history or (is_latest and index.forgotten([mark.id])) else None
        [head] = index.messages.heads([mark.id])
        return New(head.conversation, mark.follows, replaces=head) if is_latest else None

    def _is_only_repeated(self, mark: Mark) -> bool:
        """Return whether to go on with that exchange, since a new one would repeat a hide or break it off."""
        answer = self.index.messages.get(answer_id(mark.id))
        receipts = answer.receipts if answer else mark.receipts
        if not are_safe_to_repeat(receipts):
            return True
        return not (mark.answer or self.question.streamed or gone(self.index, [mark.id]))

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
        last = self._open_twin(marks[-1]) or marks[-1]
        marks = [*marks[:-1], last]
        previous = self._last_stored(marks)
        if not previous or self.asked.conversation not in ("", previous.conversation):
            return New(own, last.id)
        if not last.follows and self.index.hides.replaced([last.id]):
            # What looked like its regeneration was the start of another chat.
            return New(own, last.id, goes_on_from=marks)
        edited = self._edited(previous) if ends_history and previous.id == last.id else None
        return New(previous.conversation, last.id, edited, marks)

    def _is_certain(self, exchange: Recognised) -> bool:
        """Return whether to trust the exchange's mark.

        An app may alter an answer, or keep only its start, so the key's latest question is enough.
        """
        return exchange.is_sure or bool(exchange.mark and self._is_latest(exchange.mark))

    def _last_stored(self, marks: Sequence[Mark]) -> Head | None:
        """Return the last of these questions that is not erased."""
        heads = {head.id: head for head in self.index.messages.heads(mark.id for mark in marks)}
        return next((heads[mark.id] for mark in reversed(marks) if mark.id in heads), None)

    def _open_twin(self, mark: Mark) -> Mark | None:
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
        replaced = self.index.hides.replaced(twin.id for twin in twins)
        still_open = [twin for twin in reversed(twins) if twin.id not in taken]
        return min(still_open, key=lambda twin: twin.id in replaced, default=None)

    def _edited(self, previous: Head) -> Head | None:
        """Return the question that followed that one, if the person was still in that conversation."""
        messages = self.index.messages
        latest = messages.latest_question(self.asked.key)
        if not latest or latest.conversation != previous.conversation or latest.order <= previous.order:
            return None
        if self.asked.at.timestamp() - latest.time > SAME_OCCASION.total_seconds():
            return None
        if self.index.hides.replaced([previous.id]):  # the app went back to another branch
            return None
        if not self.index.marks.followed([previous.id]):  # the later turns are another branch's
            return None
        later = messages.page(previous.id, _MOST_TURNS_TO_NEXT, conversation=previous.conversation)
        return next((head for head in later if head.role == "user"), None)
