"""Keeping erased text from coming back in with a Gist edit that had not been merged by then.

A barrier knows a text by a salted hash, and lasts only until the gists from before the erase are deleted.
"""

import secrets
from collections.abc import Callable, Iterable, Mapping
from itertools import islice

from omoide.accounts.users import user_id
from omoide.base.text import digest, plain
from omoide.gist.state import Link
from omoide.journal.entries import Memory
from omoide.memory.services import Services

_PREFIX = "barrier "
_MAX_TEXTS = 20


def bar(memory: Memory, after: int, texts: Iterable[str], services: Services) -> None:
    """Call it before storing the erase as entry `after` + 1, so that whoever sees that finds this."""
    salt = secrets.token_hex(8)
    hashes = {digest(salt, text): len(text) for text in islice(map(plain, texts), _MAX_TEXTS)}
    if hashes and Link.load(memory.user, services).linked:
        record = {"persona": memory.persona, "after": after, "salt": salt, "hashes": hashes}
        services.records.update(user_id(memory.user), _PREFIX + salt, record)


def barrier(memory: Memory, born: int, services: Services) -> Callable[[str], bool]:
    """Return a test of whether a line contains a text that was erased after the entry `born`."""
    barred = [
        (record["salt"], hashed, length)
        for _, record in services.records.find(user_id(memory.user), _PREFIX)
        if record["persona"] == memory.persona and record["after"] >= born
        for hashed, length in record["hashes"].items()
    ]

    def stops(line: str) -> bool:
        line = plain(line)
        return any(
            digest(salt, line[start : start + length]) == hashed
            for salt, hashed, length in barred
            for start in range(len(line) - length + 1)
        )

    return stops


def lift(user: str, born: Mapping[str, int], services: Services) -> None:
    """Drop the barriers that a gist made at these entries has no use for."""
    for name, record in list(services.records.find(user_id(user), _PREFIX)):
        if record["persona"] not in born or record["after"] < born[record["persona"]]:
            services.records.delete(user_id(user), name)
