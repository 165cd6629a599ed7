"""Finding a chat that is quoted inside one message. It goes by the layout, never by what is asked."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, zip_longest
from typing import Literal

_PERSON = "user|human|ユーザー"
_ASSISTANT = "assistant|ai|bot|model|アシスタント"
_SPEAKER = rf"(?:(?P<person>{_PERSON})|{_ASSISTANT})"
_LABEL = re.compile(
    rf"^[ \t>*#\[<-]{{0,8}}{_SPEAKER}(?:[*\]]{{0,2}}[:：]\*{{0,2}}|[>\]])[ \t]?", re.IGNORECASE | re.MULTILINE
)
_JSON_TURN = re.compile(
    r'"role": ?"(user|assistant)",\s*"content": ?("(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*")'
)
_CHAT_ELEMENT = re.compile(r"^<((?:chat|conversation|messages)\w{0,20})>$", re.IGNORECASE | re.MULTILINE)
_END_TAG = re.compile(rf"</{_SPEAKER}>\s*\Z", re.IGNORECASE)
_NAMES_ASSISTANT = re.compile(rf"(?<![a-z])(?:{_ASSISTANT})(?![a-z])", re.IGNORECASE)
_FENCE = '"""'
_MOST_LABEL_WORDS = 6  # between two turns, as in JSON: "}, {"role": "assistant", "text": "
_LEAST_START = 40  # characters, by which a question that is cut short is known
_MOST_LINES = 40  # of a last turn, whose end nothing marks


@dataclass(frozen=True)
class QuotedTurn:
    role: Literal["user", "assistant"]
    text: str
    start: int  # of its label, in the message
    end: int


@dataclass(frozen=True)
class QuotedChat:
    turns: Sequence[QuotedTurn]
    is_enclosed: bool  # in an element that says it is a chat, which may be empty

    @property
    def awaits_first_answer(self) -> bool:
        """Whether it is one question, and then the assistant's label with nothing beside it."""
        roles = [turn.role for turn in self.turns]
        return roles == ["user", "assistant"] and not self.turns[1].text.partition("\n")[0].strip()

    def readings(self, turn: QuotedTurn) -> list[str]:
        """Return what a turn may be, longest first: the task's own words may follow the last."""
        if self.is_enclosed or turn is not self.turns[-1]:
            return [turn.text]
        ends = islice(re.finditer(r"\S(?=[ \t]*\n)", turn.text), _MOST_LINES)
        return [turn.text, *reversed([turn.text[: found.end()] for found in ends])]

    def has_part_of(self, question: str, answer: str) -> bool:
        """Return whether it has that exchange with the question cut short, or otherwise altered."""
        return any(
            _starts(question, turn.text) or (following and answer and following.text.strip() == answer)
            for turn, following in zip_longest(self.turns, self.turns[1:])
            if turn.role == "user"
        )


def _starts(whole: str, quoted: str) -> bool:
    start = quoted.strip().rstrip(".…")
    return len(start) >= _LEAST_START and whole.startswith(start)


def may_quote(message: str) -> bool:
    return "\n" in message or '"role"' in message or bool(_NAMES_ASSISTANT.search(message))


def quoted_chat(message: str) -> QuotedChat:
    start, end, is_enclosed = 0, len(message), False
    element = _CHAT_ELEMENT.search(message)
    if element and (close := message.rfind(f"</{element[1]}>")) > element.end():
        start, end, is_enclosed = element.end(), close, True
    turns = [*_json_turns(message)] or [*_labelled_turns(message, start, end)]
    is_empty = not message[start:end].strip()
    return QuotedChat(turns, is_enclosed and (bool(turns) or is_empty))


def _labelled_turns(message: str, start: int, end: int) -> Iterator[QuotedTurn]:
    labels = [*_LABEL.finditer(message, start, end)]
    stops = [*(label.start() for label in labels[1:]), end]
    for label, stop in zip(labels, stops, strict=False):
        written = message[label.end() : stop]
        is_fenced = written.startswith(_FENCE) and _FENCE in written[len(_FENCE) :]
        text = written[len(_FENCE) : written.rfind(_FENCE)] if is_fenced else _END_TAG.sub("", written)
        yield QuotedTurn("user" if label["person"] else "assistant", text, label.start(), stop)


def _json_turns(message: str) -> Iterator[QuotedTurn]:
    for found in _JSON_TURN.finditer(message):
        text = json.loads(found[2]).encode(errors="replace").decode()
        yield QuotedTurn("user" if found[1] == "user" else "assistant", text, *found.span())


def quotes_exchange(message: str, question: str, answer: str) -> bool:
    """Return whether a question and its answer stand in the message as two turns.

    They are parted by a line break and any label of one word, or by a longer label that names the assistant.
    """
    rest = message.partition(question)[2]
    between = rest.partition(answer)[0] if answer and answer in rest else ""
    words = len(re.findall(r"\w+", between))
    if "\n" in between and words <= 1:
        return True
    return words <= _MOST_LABEL_WORDS and bool(_NAMES_ASSISTANT.search(between))


def quotes_question(message: str, question: str) -> bool:
    """Return whether a question stands in the message on lines of its own, after a label of one word."""
    before, found, after = message.rpartition(question)
    task, _, label = before.rpartition("\n")
    is_labelled = re.fullmatch(r"\w+[:：]\W*", label) and not re.search(r"\w", after.partition("\n")[0])
    return bool(found and task.strip() and is_labelled)
