"""A fact: one dated statement about the person, with the words and the messages that it came from."""

import re
import secrets
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date, datetime
from typing import NamedTuple, Self

from omoide.base.text import digest, plain

MAX_FACT_BYTES = 1000


def fact_id() -> str:
    return "f" + secrets.token_hex(5)


def letters(text: str) -> str:
    """Return the form in which facts and quotes are compared: punctuation and spaces do not count."""
    return re.sub(r"[ 。,、!'\"「」]|\.(?!\d)", "", plain(text))


class Dates(NamedTuple):
    """When a fact falls. Each is a field of the fact."""

    on: str = ""
    zone: str = ""
    until: date | None = None
    repeat: str = ""
    notify: bool = False
    snoozed: datetime | None = None

    def clash_with(self, other: "Dates") -> bool:
        """Say whether the same words with these dates, and with the other, would be two plans."""
        if self.on and other.on:
            return (self.on, self.repeat) != (other.on, other.repeat)
        first_day = (self.on or other.on)[:10]
        return any(str(last_day) < first_day for last_day in (self.until, other.until) if last_day)


NO_DATES = Dates()


@dataclass(frozen=True)
class Fact:
    """One dated statement about the person.

    A correction by hand is a new version under the same id. A change of mind is a new fact.
    """

    id: str
    text: str
    at: datetime
    sources: tuple[str, ...] = ()
    keywords: tuple[str, ...] = ()
    standing: bool = False
    until: date | None = None
    ended: datetime | None = None
    replaced_by: str = ""
    restated: datetime | None = None
    quote: str = ""
    quoted: str = ""  # the message that the quote is from; erasing that erases the quote
    instruction: bool = False
    secret: bool | None = None  # None until a model or the person has judged it
    unseen: bool = False  # its wording is neither the summarizer's nor from the Gist
    review: bool = False  # it came from an import or over MCP, or is an instruction that nobody has confirmed
    app: str = ""  # the label of the app that wrote it, until the person confirms it
    duplicate: bool = False  # the fact that replaced it is the same one, in other words
    import_id: str = ""  # of the import that brought it
    on: str = ""  # its first day or time, in ISO 8601
    zone: str = ""  # the name of the zone whose clock `on` is by; blank for the reader's
    repeat: str = ""  # an RRULE, counted from `on`
    notify: bool = False  # it is a reminder
    snoozed: datetime | None = None  # one more time to remind at

    @property
    def dates(self) -> Dates:
        return Dates(self.on, self.zone, self.until, self.repeat, self.notify, self.snoozed)

    def with_dates(self, dates: Dates) -> Self:
        return replace(self, **dates._asdict())

    @property
    def last_stated(self) -> datetime:
        return self.restated or self.at

    def to_review(self) -> Self:
        """Return it as a fact for the person to look at. An instruction is only standing until they have."""
        return replace(self, standing=self.standing or self.instruction, instruction=False, review=True)

    @property
    def awaits_judging(self) -> bool:
        """Whether it is kept out of the Gist until a model has said if it is secret."""
        is_from_an_import = bool(self.import_id) and self.review  # format 2 did not store `unseen`
        return self.secret is None and (self.unseen or is_from_an_import)

    @property
    def version(self) -> str:
        """Changes with anything that the person can edit, so that an edit can say what it started from."""
        editable = (self.text, self.standing, self.instruction, bool(self.secret), *self.dates)
        return digest(self.id, *map(str, editable), length=12)

    @property
    def version_id(self) -> str:
        """What names this version for an erase. Each new wording adds a source, so two never share one."""
        return f"{self.id} {self.sources[-1] if self.sources else ''}"


@dataclass
class Wording:
    """What a fact said from one correction to the next, and the messages that said it so."""

    versions: list[Fact]
    sources: set[str]

    @property
    def text(self) -> str:
        return self.versions[-1].text


def wordings_of(versions: Iterable[Fact]) -> list[Wording]:
    """Group the versions of one fact, oldest first. Masking a credential makes no new wording."""
    wordings: list[Wording] = []
    known: set[str] = set()
    for version in versions:
        added = set(version.sources) - known
        if not wordings or (added and version.text != wordings[-1].text):
            wordings.append(Wording([], set()))
        wordings[-1].versions.append(version)
        wordings[-1].sources |= added
        known |= added
    return wordings
