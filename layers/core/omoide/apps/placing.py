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
from omoide.index.headers import Header
from omoide.index.hides import REPLACED
from omoide.index.store import Index
from omoide.journal import operations as op
from omoide.journal.messages import PAUSE, Message, answer_id, conversation_id
from omoide.journal.operations import Fingerprint

SAME_OCCASION = timedelta(minutes=10)
_MOST_TURNS_TO_NEXT = 10  # from one question to the next


@dataclass(frozen=True)
class New:
    conversation: str
    follows: str = ""  # the id of the question before it
    replaces: str = ""  # the id of a question
    goes_on_from: Sequence[Fingerprint] = ()  # the history's stored exchanges


@dataclass(frozen=True)
class Resumed:
    """The question is stored already."""

    fingerprint: Fingerprint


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
        same_words = self.index.fingerprints.of_questions([self.hashes.question])
        replaced = self.index.hides.replaced(each.id for each in same_words)
        standing = [each for each in reversed(same_words) if each.id not in replaced]
        same = [each for each in standing if each.history == self.hashes.history]
        if self._has_tool_results:
            # The app may have trimmed its oldest turns to make room for the results.
            waiting = (each for each in [*same[:1], *filter(self._is_latest, standing)] if not each.answer)
            if stored := next(waiting, None):
                return Resumed(stored)
        return (self._repeat_of(same[0]) if same else None) or self._new()

    @property
    def _has_tool_results(self) -> bool:
        return any(turn.role == "tool" for turn in self.question.call.turns)

    def _repeat_of(self, stored: Fingerprint) -> New | Resumed | Forgotten | None:
        """Return the place of a question with the same history as that one, unless it is another occasion."""
        index, is_latest = self.index, self._is_latest(stored)
        if self.question.request_id and self._has_tool_results:
            return Resumed(stored)
        if self.question.request_id and not self.history:
            return None  # a script says by its keys which requests are repeats
        if is_latest and self._has_hidden_or_undone(stored):
            return Resumed(stored)  # a new exchange would do it again, to something else
        has_gaps = bool(index.hides.parts([stored.id]))
        if has_gaps or gone(index, [stored.id]):
            # With no history, it may just as well be the person saying it anew.
            was_just_forgotten = is_latest and (has_gaps or index.forgotten([stored.id]))
            return Forgotten() if self.history or was_just_forgotten else None
        if not is_latest:
            return None
        if not stored.answer and not (self.question.streamed and stored.follows):
            return Resumed(stored)
        if self._may_be_another_chat(stored):
            return None
        [header] = index.messages.headers([stored.id])
        return New(header.conversation, stored.follows, replaces=stored.id)

    def _has_hidden_or_undone(self, stored: Fingerprint) -> bool:
        answer = self.index.messages.get(answer_id(stored.id))
        return not are_safe_to_repeat(answer.receipts if answer else stored.receipts)

    def _may_be_another_chat(self, stored: Fingerprint) -> bool:
        """Return whether a repeat of that exchange could be another chat that opens in the same way."""
        previous = self.history[-1].fingerprint if self.history else None
        return not stored.follows or bool(previous and self._twin_left_at(previous))

    def _is_latest(self, stored: Fingerprint) -> bool:
        """Return whether that is this key's latest exchange, on this occasion. It may have been erased."""
        latest = self.index.messages.latest_question(self.asked.key)
        is_last = not latest or latest.id == stored.id or latest.time < stored.at.timestamp()
        return is_last and self.asked.at - stored.at <= SAME_OCCASION

    def _new(self) -> New:
        own = self.asked.conversation or conversation_id(self.asked.id)
        known = [each.fingerprint for each in self.history if each.fingerprint and self._is_certain(each)]
        if not known:
            # A command in a script that sends only its newest message is about that script's last one.
            is_about_last = not self.history and command_in(self.asked.content)
            return New(conversation_for(self.index, self.asked) if is_about_last else own)
        ends_history = self.history[-1].fingerprint == known[-1] and not self.history[-1].answered
        last = self._twin_left_at(known[-1]) or known[-1]
        known = [*known[:-1], last]
        previous = self._last_stored(known)
        if not previous or self.asked.conversation not in ("", previous.conversation):
            return New(own, last.id)
        edited = self._edited(previous) if ends_history and previous.id == last.id else ""
        return New(previous.conversation, last.id, edited, known)

    def _is_certain(self, exchange: Recognised) -> bool:
        """Return whether it surely is the stored exchange that it was matched with.

        An app may alter an answer, or keep only its start, so the key's latest question is enough.
        """
        return exchange.is_sure or bool(exchange.fingerprint and self._is_latest(exchange.fingerprint))

    def _last_stored(self, known: Sequence[Fingerprint]) -> Header | None:
        """Return the last of these questions that is not erased."""
        headers = {header.id: header for header in self.index.messages.headers(each.id for each in known)}
        return next((headers[each.id] for each in reversed(known) if each.id in headers), None)

    def _twin_left_at(self, stored: Fingerprint) -> Fingerprint | None:
        """Return a chat of the last hour that began with the very same exchange, and has not gone on yet."""
        if stored.follows:
            return None
        twins = [
            twin
            for twin in self.index.fingerprints.of_questions([stored.question])
            if (twin.history, twin.answer) == (stored.history, stored.answer)
            and self.asked.at - twin.at <= PAUSE
        ]
        if len(twins) < 2:
            return None
        ids = [twin.id for twin in twins]
        taken = self.index.fingerprints.followed(ids) | gone(self.index, ids)
        return next((twin for twin in reversed(twins) if twin.id not in taken), None)

    def _edited(self, previous: Header) -> str:
        """Return the id of the question after that one, if the person was still in that conversation."""
        index = self.index
        latest = index.messages.latest_question(self.asked.key)
        if not latest or latest.conversation != previous.conversation or latest.order <= previous.order:
            return ""
        if self.asked.at.timestamp() - latest.time > SAME_OCCASION.total_seconds():
            return ""
        if index.hides.replaced([previous.id]):  # the app went back to another branch
            return ""
        if not index.fingerprints.followed([previous.id]):  # the later turns are another branch's
            return ""
        later = index.messages.page(previous.id, _MOST_TURNS_TO_NEXT, conversation=previous.conversation)
        return next((header.id for header in later if header.role == "user"), "")


def bringing_back(index: Index, history: Sequence[Fingerprint], key: str) -> list[op.Operation]:
    """Return the operations that put back the last exchanges of a history, if that key replaced them.

    A forked chat looks like an edit, until the app goes on from its other side.
    """
    replaced = index.hides.replaced(each.id for each in history)
    branch = takewhile(lambda each: each.id in replaced, reversed(history))
    questions = [each.id for each in branch if _is_missed(index, each)]
    ids = tuple(header.id for header in index.messages.headers([*questions, *map(answer_id, questions)]))
    acts = index.hides.acts_replacing(ids)
    if not ids or any(act.key != key for act in acts):
        return []
    facts = tuple(fact.id for fact in index.facts.drawn_from(ids))
    whole = index.messages.with_files(ids)
    restoring = [op.Restore(REPLACED, whole), *(op.Restore(act.id, whole + facts) for act in acts)]
    return [*restoring, op.SetStage("new", ids)]  # for the summary, whose lines on them went too


def _is_missed(index: Index, stored: Fingerprint) -> bool:
    """Return whether a replaced exchange belongs in the memory: a request to forget or undo does not."""
    answer = index.messages.get(answer_id(stored.id))
    if answer and not are_safe_to_repeat(answer.receipts):
        return False
    return not gone(index, [stored.id]) and not _is_regenerated(index, stored)


def _is_regenerated(index: Index, stored: Fingerprint) -> bool:
    """Return whether the same question has been asked in its place."""
    same_words = index.fingerprints.of_questions([stored.question])
    same_place = {each.id for each in same_words if each.follows == stored.follows}
    return bool(stored.follows and same_place - index.hides.replaced(same_place))
