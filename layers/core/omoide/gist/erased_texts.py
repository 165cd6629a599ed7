"""Keeping erased text from coming back with an edit of the Gist that had not been merged by then.

The texts are known by salted hashes, and only until the gists from before the erase are deleted.
"""

import secrets
from collections.abc import Iterable, Iterator, Mapping

from omoide.accounts.users import user_id
from omoide.base.text import chunks, digest
from omoide.gist.state import Link
from omoide.journal.entries import Memory
from omoide.journal.summary import lines_of, wording
from omoide.language.whole_words import comparable, match
from omoide.memory.services import Services
from omoide.ports import Record

_PREFIX = "barrier "  # of a record's name, as format 1 stored it
_TEXTS_PER_RECORD = 5000  # about 160 KB, of the 400 KB that DynamoDB takes
_START = 4  # characters. A hash of a text's start says where in a line to look for the whole.


def record_erased_texts(
    memory: Memory, after: int, texts: Iterable[str], services: Services, *, partial: bool = False
) -> None:
    """Call it before storing the erase as entry `after` + 1, so that whoever sees that finds these."""
    if not Link.load(memory.user, services).linked:
        return
    parts = {comparable(wording(line)) for text in texts for line in lines_of(text)}
    salt = secrets.token_hex(8)
    for number, some in enumerate(chunks(filter(None, parts), lambda _: 1, _TEXTS_PER_RECORD)):
        record = {
            "persona": memory.persona,
            "after": after,
            "partial": partial,
            "salt": salt,
            "hashes": {digest(salt, part): len(part) for part in some},
            "starts": sorted({_start_hash(salt, part) for part in some}),
        }
        if some:
            services.records.update(user_id(memory.user), f"{_PREFIX}{salt} {number}", record)


class ErasedTexts:
    """The texts that were erased from a memory after the entry `since`."""

    def __init__(self, memory: Memory, since: int, services: Services) -> None:
        self._records = [
            _Hashes(record)
            for _, record in services.records.find(user_id(memory.user), _PREFIX)
            if record["persona"] == memory.persona and record["after"] >= since
        ]

    def are_in(self, line: str) -> bool:
        text = comparable(line)
        return any(
            hashes.partial or match(found, line) == "whole"
            for hashes in self._records
            for found in hashes.found_in(text)
        )


class _Hashes:
    def __init__(self, record: Record) -> None:
        self.partial = record.get("partial", False)
        self._salt, self._hashes = record["salt"], record["hashes"]
        self._starts = set(record.get("starts", ()))  # format 1 kept none
        self._lengths = sorted(set(self._hashes.values()))

    def found_in(self, text: str) -> Iterator[str]:
        for start in range(len(text)):
            starts = (_start_hash(self._salt, text[start : start + n + 1]) for n in range(_START))
            if self._starts and self._starts.isdisjoint(starts):
                continue
            candidates = (text[start : start + n] for n in self._lengths if start + n <= len(text))
            yield from (each for each in candidates if digest(self._salt, each) in self._hashes)


def _start_hash(salt: str, text: str) -> str:
    return digest(salt, text[:_START], length=5)


def discard_erased_texts(user: str, born: Mapping[str, int], services: Services) -> None:
    """Delete those that a gist made at these entries cannot hold."""
    for name, record in list(services.records.find(user_id(user), _PREFIX)):
        if record["persona"] not in born or record["after"] < born[record["persona"]]:
            services.records.delete(user_id(user), name)
