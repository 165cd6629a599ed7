"""Hashing what an app sends, so that it can be recognised later, even once its text is erased.

The hashes are keyed with the app's own key, which omoide does not store. So what is stored cannot
confirm a guess at an erased text, however short, to anyone who lacks that key.
"""

import hashlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from omoide.apps.sent import SentExchange
from omoide.base.text import digest
from omoide.journal.entries import Memory

_BYTES = 6


class Hashes(NamedTuple):
    question: str
    history: str  # of all that came before the question, and of its images
    answer: str


class Hasher:
    def __init__(self, key: str, memory: Memory) -> None:
        # Not the key's plain SHA-256, which the account stores.
        self._secret = digest("marks", key, memory.key, length=64).encode()

    def text(self, text: str) -> str:
        """Return a text's hash, which is blank for a blank one. Apps trim what they send back."""
        return self._hash(text.strip()) if text.strip() else ""

    def exchanges(self, exchanges: Sequence[SentExchange]) -> Iterator[Hashes]:
        history = ""
        for each in exchanges:
            if images := each.turns[0].images:
                history = self._hash(history, *(image.url for image in images))
            hashes = Hashes(self.text(each.question), history, self.text(each.answer))
            yield hashes
            history = self._hash(*hashes)

    def _hash(self, *parts: str) -> str:
        return hashlib.blake2b("\0".join(parts).encode(), key=self._secret, digest_size=_BYTES).hexdigest()
