"""Reading a message that may be a side job: the prompt that it opens with, and the chat that it quotes."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import Literal

_OPEN_WEBUI_TASK = "### Task:\n"  # titles, tags, follow-ups, search queries and autocompletion
_KNOWN_PROMPTS = (
    # Open WebUI's emoji in a call, and its merging of several models' answers.
    "Your task is to reflect the speaker's likely facial expression",
    "You have been provided with a set of responses from various models",
    # LibreChat's titles.
    "Provide a concise, 5-word-or-less title for the conversation",
    "Analyze this conversation and provide:\n1. The detected language of the conversation",
    # LibreChat, once a chat fills the context: it appends these to the older turns, to have them summarized,
    "Hold on, before you continue I need you to write me a checkpoint",
    "Hold on again, update your checkpoint.",
    # and then sends the summary as a turn of the person's.
    "This is your own checkpoint: you wrote it",
)
_LEADING_ELEMENT = re.compile(r"<([\w-]+)>\n.*?\n</\1>\s*", re.DOTALL)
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
    is_enclosed: bool  # in an element, which shows where its last turn ends

    @property
    def last_exchange(self) -> tuple[QuotedTurn, QuotedTurn] | None:
        """The last question that has an answer, and that answer."""
        pairs = (pair for pair in reversed([*pairwise(self.turns)]) if pair[1].text.strip())
        return next((pair for pair in pairs if (pair[0].role, pair[1].role) == ("user", "assistant")), None)

    def readings(self, turn: QuotedTurn) -> list[str]:
        """Return what a turn may be, longest first: the task's own words may follow the last."""
        if self.is_enclosed or turn is not self.turns[-1]:
            return [turn.text]
        ends = islice(re.finditer(r"\S(?=[ \t]*\n)", turn.text), _MOST_LINES)
        return [turn.text, *reversed([turn.text[: found.end()] for found in ends])]


def is_known_job(message: str) -> bool:
    """Return whether a message opens with a known app's prompt, or does so after an element."""
    element = _LEADING_ELEMENT.match(message)
    if message.startswith(_OPEN_WEBUI_TASK):  # its wording changes with each release, and this frame does not
        return "\n<chat_history>\n" in message
    return message.startswith(_KNOWN_PROMPTS, element.end() if element else 0)


def may_quote(message: str) -> bool:
    return "\n" in message or '"role"' in message or bool(_NAMES_ASSISTANT.search(message))


def quoted_chat(message: str) -> QuotedChat:
    start, end, is_enclosed = 0, len(message), False
    element = _CHAT_ELEMENT.search(message)
    if element and (close := message.rfind(f"</{element[1]}>")) > element.end():
        start, end, is_enclosed = element.end(), close, True
    turns = [*_json_turns(message)] or [*_labelled_turns(message, start, end)]
    return QuotedChat(turns, is_enclosed)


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


def is_shortened(quoted: tuple[QuotedTurn, QuotedTurn], question: str, answer: str) -> bool:
    """Return whether two turns are that exchange, with only the start or the end of its question."""
    asked, answered = (turn.text.strip().rstrip(".…") for turn in quoted)
    if len(asked) >= _LEAST_START and question.startswith(asked):
        return True
    return bool(asked and asked in question and answered == answer.rstrip(".…"))
