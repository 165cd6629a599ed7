"""When two facts are the same, and which of two wins."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from omoide.base.text import plain
from omoide.journal.facts import Fact


def letters(text: str) -> str:
    """Return the form in which facts and quotes are compared: punctuation and spaces do not count."""
    return re.sub(r"[ 。,、!'\"「」]|\.(?!\d)", "", plain(text))


def merged(kept: Fact, same: Fact) -> Fact:
    """Return a fact that has been said again: it keeps its first date, and gains the sources."""
    quoting = kept if kept.quote else same
    return replace(
        kept,
        at=min(kept.at, same.at),
        restated=max(kept.last_stated, same.last_stated),
        sources=tuple(dict.fromkeys(kept.sources + same.sources)),
        standing=kept.standing or same.standing,
        quote=quoting.quote,
        quoted=quoting.quoted,
    )


def learn(fact: Fact, rivals: Sequence[Fact], known: Iterable[Fact]) -> list[Fact]:
    """Return the facts that change when this one is learned. The later evidence wins, whichever it is."""
    wording = letters(fact.text)
    twins = (old for old in known if letters(old.text) == wording and (not old.ended or old.ended > fact.at))
    twin = next(twins, None)
    learned = merged(twin, fact) if twin else fact
    rivals = [rival for rival in rivals if not rival.ended and rival.id != learned.id]
    if newer := next((rival for rival in rivals if rival.last_stated > fact.at), None):
        ended = newer.at if newer.at > fact.at else newer.last_stated
        return [learned if twin else replace(fact, ended=ended, replaced_by=newer.id)]
    return [learned, *(replace(rival, ended=fact.at, replaced_by=learned.id) for rival in rivals)]
