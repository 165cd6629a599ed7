"""Which stored exchange each one that an app sends again is, and whether a model may still be shown it."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from omoide.apps.sent import Hashes, SentExchange
from omoide.base.model_calls import Turn
from omoide.base.text import size
from omoide.chat.prompt import NO_ANSWER
from omoide.chat.question import GivenTurn
from omoide.index.store import Index
from omoide.journal.messages import answer_id
from omoide.journal.operations import Fingerprint
from omoide.journal.parts import parts_among, with_gaps


@dataclass(frozen=True)
class Recognised:
    sent: SentExchange
    fingerprint: Fingerprint | None = None
    is_sure: bool = False  # otherwise the question is the same, but it may have been asked elsewhere
    answered: str = ""  # the id of the question that the answer was written for, if not this one

    @property
    def answer_id(self) -> str:
        return answer_id(self.answered or self.fingerprint.id) if self.fingerprint else ""


def gone(index: Index, ids: Collection[str]) -> set[str]:
    """Return those of these once stored messages that have been hidden, erased or wiped."""
    return set(ids) - {header.id for header in index.messages.headers(ids)} | index.hides.hidden(ids)


def recognise(index: Index, exchanges: Sequence[SentExchange], hashes: Sequence[Hashes]) -> list[Recognised]:
    """Match the exchanges with stored ones. It goes backwards, since each names the one before."""
    known = index.fingerprints.of_questions({each.question for each in hashes})
    if hashes and hashes[0].answer and not hashes[0].question:  # a trim can fall between the two
        known += [replace(each, question="") for each in index.fingerprints.of_answer(hashes[0].answer)]
    candidates = _Candidates(index, known)
    found: list[Recognised] = []
    expected = ""
    for sent, each in reversed([*zip(exchanges, hashes, strict=True)]):
        best = Recognised(sent, *candidates.best(each, expected))
        found.append(_answered_later(index, best, each) or best)
        if found[-1].is_sure and (stored := found[-1].fingerprint):
            expected = stored.follows
    return found[::-1]


def _answered_later(index: Index, exchange: Recognised, hashes: Hashes) -> Recognised | None:
    """Return the exchange if its answer is that of the next question, which the app has dropped.

    Open WebUI regenerates with a hint, such as "Add details", by sending that as a turn only once.
    """
    if not (exchange.fingerprint and hashes.answer) or hashes.answer == exchange.fingerprint.answer:
        return None
    later = next(
        (
            each
            for each in index.fingerprints.of_answer(hashes.answer)
            if each.follows == exchange.fingerprint.id
        ),
        None,
    )
    return replace(exchange, is_sure=True, answered=later.id) if later else None


class _Candidates:
    """Fingerprints, by what they share with an exchange. Ties go to visible, forgotten, then newest."""

    def __init__(self, index: Index, known: Sequence[Fingerprint]) -> None:
        ids = [each.id for each in known]
        self._gone = gone(index, ids)
        self._replaced = index.hides.replaced(ids) - self._gone
        best_last = sorted(known, key=lambda each: (each.id not in self._replaced, each.id not in self._gone))
        self._by_id = {(each.question, each.id): each for each in known}
        self._by_all = {Hashes(each.question, each.history, each.answer): each for each in best_last}
        self._by_answer = {(each.question, each.answer): each for each in best_last if each.answer}
        self._by_history = {(each.question, each.history): each for each in best_last}
        self._by_question = {each.question: each for each in best_last}

    def best(self, hashes: Hashes, expected: str) -> tuple[Fingerprint | None, bool]:
        """Return the fingerprint that fits best, and whether it surely is that exchange's."""
        question = hashes.question
        if not question and (question, expected) not in self._by_id:  # it may be the app's own greeting
            return self._by_question.get(question), False
        same_history = self._by_history.get((question, hashes.history))
        sure = (
            self._by_id.get((question, expected))
            or self._by_all.get(hashes)
            or self._by_answer.get((question, hashes.answer))
            or (same_history if hashes.history else None)
        )
        if sure and sure.id in self._replaced and same_history and same_history.id in self._gone:
            return same_history, True  # an earlier version of an exchange that was then forgotten
        return (sure, True) if sure else (same_history or self._by_question.get(question), False)


def shown_turns(
    index: Index, history: Sequence[Recognised], without: Collection[str]
) -> list[list[GivenTurn]]:
    """Return each exchange's turns, less what is hidden, erased, refused or named in `without`."""
    questions = [each.fingerprint.id for each in history if each.fingerprint]
    answers = [each.answer_id for each in history if each.fingerprint]
    out = {*gone(index, questions), *index.hides.refused(questions), *index.forgotten(answers), *without}
    hidden_texts = _hidden_texts(index, [each.sent for each in history if not each.is_sure], without)
    gaps = _Gaps(index, history, without)
    shown: list[list[GivenTurn]] = []
    is_next_left_out = False
    for each in reversed(history):
        sent, id = each.sent, each.fingerprint.id if each.fingerprint else ""
        # Apps send a document as a turn of its own, just before the question about it.
        is_document_of_next = sent.is_lone_turn and not each.is_sure
        # An index that is still being built knows the fate of only the latest exchanges.
        may_be_forgotten = not (each.is_sure or index.is_whole)
        is_forgotten = id in out or _holds(each, sent.question, hidden_texts)
        is_next_left_out = is_forgotten or may_be_forgotten or (is_document_of_next and is_next_left_out)
        if is_next_left_out:
            shown.append([])
        elif each.answer_id in out or _holds(each, sent.answer, hidden_texts):
            question = _given(each, gaps.turns_of(each)[:1])
            shown.append([*question, GivenTurn(NO_ANSWER)] if sent.question else [])
        else:
            shown.append([*_given(each, gaps.turns_of(each))])
    return shown[::-1]


def _holds(exchange: Recognised, text: str, hidden_texts: Collection[str]) -> bool:
    return not exchange.is_sure and text.strip() in hidden_texts


def _hidden_texts(index: Index, unrecognised: Sequence[SentExchange], without: Collection[str]) -> set[str]:
    """Return the hidden texts that these may hold, as they do if imported, or sent with another key."""
    texts = [text for each in unrecognised for text in (each.question, each.answer) if text]
    if not texts:
        return set()
    headers = index.messages.hidden_of_sizes({*map(size, texts), *(size(text.strip()) for text in texts)})
    hidden = index.messages.as_stored([*without, *(header.id for header in headers)])
    return {each.content.strip() for each in hidden}


class _Gaps:
    """The stored messages that a history may repeat, and of which a part is forgotten."""

    def __init__(self, index: Index, history: Sequence[Recognised], without: Collection[str]) -> None:
        ids = [id for each in history if each.fingerprint for id in (each.fingerprint.id, each.answer_id)]
        if not all(each.is_sure for each in history):
            ids += parts_among(index.hides.all_hidden())
        stored, going = index.hides.parts(ids), parts_among(without)
        self._by_id: dict[str, str] = {}
        self._by_text: dict[str, str] = {}
        for message in index.messages.as_stored({*stored, *going}):
            shown = with_gaps(message.content, [*stored.get(message.id, ()), *going.get(message.id, ())])
            self._by_id[message.id] = self._by_text[message.content.strip()] = shown

    def turns_of(self, exchange: Recognised) -> Sequence[Turn]:
        """Return its turns with the gaps. If it has any, its tools' calls go, since they may fill them."""
        sent, texts = exchange.sent, {} if exchange.is_sure else self._by_text
        question = self._by_id.get(exchange.fingerprint.id) if exchange.fingerprint else None
        answer = self._by_id.get(exchange.answer_id) if exchange.is_sure else None
        question = question or texts.get(sent.question.strip())
        answer = answer or texts.get(sent.answer.strip())
        if not (question or answer):
            return sent.turns
        asked = [Turn("user", question) if question else sent.turns[0]] if sent.question else []
        return [*asked, *([Turn("assistant", answer or sent.answer)] if sent.answer else [])]


def _given(exchange: Recognised, turns: Sequence[Turn]) -> Iterator[GivenTurn]:
    stored = exchange.fingerprint if exchange.is_sure else None
    for place, turn in enumerate(turns):
        if stored and place == 0 and turn.role == "user":
            yield GivenTurn(turn, stored.id, stored.at)
        elif stored and place == len(turns) - 1:
            yield GivenTurn(turn, exchange.answer_id, stored.at)
        else:
            yield GivenTurn(turn)
