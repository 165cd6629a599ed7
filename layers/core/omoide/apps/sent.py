"""The turns that an app sends: as exchanges, the person's own text in each, and their hashes."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from omoide.base.model_calls import Turn
from omoide.base.text import digest
from omoide.journal.entries import Memory

ONLY_AN_IMAGE, ONLY_A_FILE = "(image)", "(file)"
# Apps put what they retrieved for a question ahead of it, in an element, and send it bare the next time.
_RETRIEVED = ("context", "attached_files", "user_query")
_HASH_BYTES = 6


@dataclass(frozen=True)
class SentExchange:
    """A turn of the person's, and all that follows up to their next. An app's greeting has no such turn."""

    turns: tuple[Turn, ...]

    @cached_property
    def question(self) -> str:
        first = self.turns[0]
        if first.role != "user":
            return ""
        if (first.images or first.documents) and not first.content.strip():
            return ONLY_AN_IMAGE if first.images else ONLY_A_FILE
        return own_text(first.content)

    @property
    def answer(self) -> str:
        last = self.turns[-1]
        return last.content if last.role == "assistant" else ""

    @property
    def is_lone_turn(self) -> bool:
        return len(self.turns) == 1 and self.turns[0].role == "user"


def exchanges_in(turns: Sequence[Turn]) -> list[SentExchange]:
    runs: list[list[Turn]] = []
    for turn in turns:
        if not runs or (turn.role == "user" and not _is_tools_image(turn, runs[-1][-1])):
            runs.append([])
        runs[-1].append(turn)
    return [SentExchange(tuple(run)) for run in runs]


def _is_tools_image(turn: Turn, previous: Turn) -> bool:
    """Return whether the turn is a tool's image.

    A tool's turn cannot hold an image, so apps send it in a user turn of their own making.
    """
    return previous.role == "tool" and bool(turn.images)


def own_text(content: str) -> str:
    """Return a user turn's text without what the app retrieved for it."""
    ends = (
        content.rfind(f"</{name}>") + len(f"</{name}>")
        for name in _RETRIEVED
        if f"</{name}>" in content and re.search(rf"^<{name}>", content, re.MULTILINE)
    )
    end = max(ends, default=0)
    return (end and content[end:].strip()) or content


class Hashes(NamedTuple):
    question: str
    history: str  # of all that came before the question, and of its files
    answer: str


class Hasher:
    """Hashes what an app sends, so that it can be recognised later, even once its text is erased.

    It is keyed with the app's own key, which omoide does not store. So what is stored cannot
    confirm a guess at an erased text, however short, to anyone who lacks that key.
    """

    def __init__(self, key: str, memory: Memory) -> None:
        # Not the key's plain SHA-256, which the account stores.
        # Stored fingerprints depend on this word.
        self._secret = digest("marks", key, memory.key, length=64).encode()

    def text(self, text: str) -> str:
        """Return a text's hash, which is blank for a blank one. Apps trim what they send back."""
        return self._hash(text.strip()) if text.strip() else ""

    def exchanges(self, exchanges: Sequence[SentExchange]) -> Iterator[Hashes]:
        history = ""
        for each in exchanges:
            if images := each.turns[0].images:
                history = self._hash(history, *(image.url for image in images))
            if documents := each.turns[0].documents:
                history = self._hash(history, *(hashlib.sha256(file.data).hexdigest() for file in documents))
            hashes = Hashes(self.text(each.question), history, self.text(each.answer))
            yield hashes
            history = self._hash(*hashes)

    def _hash(self, *parts: str) -> str:
        return hashlib.blake2b(
            "\0".join(parts).encode(), key=self._secret, digest_size=_HASH_BYTES
        ).hexdigest()
