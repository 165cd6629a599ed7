"""Turning another assistant's saved memories and custom instructions into the texts of facts."""

import re
from collections.abc import Iterator
from dataclasses import replace

from omoide.base.errors import TooLargeError
from omoide.base.text import batches, one_line, plain, size
from omoide.journal.facts import MAX_FACT_BYTES
from omoide.journal.summary import is_heading, wording
from omoide.transfer.readers.items import Saved

MAX_SAVED = 10_000
_BOLD_HEADING = re.compile(r"(\*{1,2})[^*.。]+\1:?")
_LONGEST_SENTENCE = MAX_FACT_BYTES // 4  # characters, of up to four bytes


class SavedMemories:
    def __init__(self) -> None:
        self._single: list[Saved] = []
        self._listings: dict[str, list[Saved]] = {}  # the latest of each
        self._ever_listed: set[int] = set()

    def add(self, saved: Saved) -> None:
        if not saved.listed_at:
            self._single.append(saved)
        else:
            self._ever_listed.add(hash(saved.text))
            listing = self._listings.setdefault(saved.listing, [saved])
            listed_at = listing[0].listed_at or saved.listed_at
            if saved.listed_at > listed_at:
                self._listings[saved.listing] = [saved]
            elif saved.listed_at == listed_at and saved not in listing:
                listing.append(saved)
        _check_count(len(self._single) + sum(map(len, self._listings.values())))

    @property
    def outdated(self) -> int:
        """Return how many were listed once, and had been changed or deleted by the latest listing."""
        return len(self._ever_listed - {hash(saved.text) for saved in self._current()})

    def facts(self) -> list[Saved]:
        """Return each text once."""
        facts: dict[str, Saved] = {}
        for saved in self._current():
            for text in _fact_texts(saved.text):
                facts.setdefault(plain(text), replace(saved, text=text))
                _check_count(len(facts))
        return list(facts.values())

    def _current(self) -> list[Saved]:
        return [*self._single, *(saved for listing in self._listings.values() for saved in listing)]


def _check_count(count: int) -> None:
    if count > MAX_SAVED:
        message = f"The file has over {MAX_SAVED:,} saved memories and instructions."
        raise TooLargeError(message, limit=MAX_SAVED, reason="too_large")


def _fact_texts(text: str) -> Iterator[str]:
    """Yield each line that says something; one too long for a fact, in runs of sentences."""
    for line in map(one_line, text.splitlines()):
        if wording(line) and not is_heading(line) and not _BOLD_HEADING.fullmatch(line):
            for run in batches(_sentences(wording(line)), size, MAX_FACT_BYTES):
                yield "".join(run).strip()


def _sentences(line: str) -> Iterator[str]:
    for sentence in filter(None, re.split(r"(?<=[。！？])|(?<=[.!?] )", line)):
        step = len(sentence) if size(sentence) <= MAX_FACT_BYTES else _LONGEST_SENTENCE
        yield from (sentence[start : start + step] for start in range(0, len(sentence), step))
