"""What an entry can do to a memory. A class's name and fields are the stored format."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Self

from omoide.journal.facts import Fact
from omoide.journal.messages import Message, Receipt, Stage, Title
from omoide.journal.parts import parts_among, quote_id, unquoted, with_blanks
from omoide.journal.summary import Line

# How the id of a `Hide` starts if it is a replacement: what a regeneration or an edit took the place of.
REPLACEMENT = "hr"


@dataclass(frozen=True)
class Operation:
    def without(self, ids: Collection[str]) -> Self:
        """Return the operation with nothing left of what these items said."""
        return self


@dataclass(frozen=True)
class AddMessages(Operation):
    messages: tuple[Message, ...]

    def without(self, ids: Collection[str]) -> Self:
        parts = parts_among(ids)
        kept = (message for message in self.messages if message.id not in ids)
        blanked = (replace(m, content=with_blanks(m.content, parts.get(m.id, ()))) for m in kept)
        return replace(self, messages=tuple(blanked))


@dataclass(frozen=True)
class Fingerprint(Operation):
    """Record how to recognise an exchange when an app sends it again. It outlasts an erase and a wipe.

    `question`, `history` and `answer` are hashes under the app's key, which is not stored.
    """

    id: str  # of the question
    at: datetime
    question: str
    history: str = ""  # of all that the app sent before it
    answer: str = ""  # blank until there is one
    follows: str = ""  # the id of the question before it
    # What the answer has so far, while the app runs its tools:
    receipts: tuple[Receipt, ...] = ()
    shown: tuple[str, ...] = ()


@dataclass(frozen=True)
class PutFacts(Operation):
    """Add facts, or new versions of them."""

    facts: tuple[Fact, ...]
    at: datetime | None = None  # when it was done, if an import only repeats it

    def without(self, ids: Collection[str]) -> Self:
        kept = (fact for fact in self.facts if fact.id not in ids and fact.version_id not in ids)
        facts = (unquoted(f) if f.quoted in ids or quote_id(f) in ids else f for f in kept)
        return replace(self, facts=tuple(facts))


@dataclass(frozen=True)
class EditSummary(Operation):
    """Add lines, or move or mark them, and then drop others."""

    lines: tuple[Line, ...] = ()
    drop: tuple[str, ...] = ()

    def without(self, ids: Collection[str]) -> Self:
        # The line itself stays, since a later one may have taken over its sources.
        return replace(self, lines=tuple(replace(n, text="") if n.id in ids else n for n in self.lines))


@dataclass(frozen=True)
class RewriteSummary(EditSummary):
    """Drop every line in favour of these, whose authors are not recorded. Only format 1 did this."""


@dataclass(frozen=True)
class PutTitles(Operation):
    titles: tuple[Title, ...]

    def without(self, ids: Collection[str]) -> Self:
        return replace(
            self,
            titles=tuple(replace(t, conversation="", text="") if t.id in ids else t for t in self.titles),
        )


@dataclass(frozen=True)
class AddVectors(Operation):
    model: str
    vectors: Mapping[str, str]  # packed embeddings, by a message's id or a fact's `version_id`

    def without(self, ids: Collection[str]) -> Self:
        parts = parts_among(ids)
        gone = {id for id in self.vectors if id in ids or id in parts or id.partition(" ")[0] in ids}
        kept = {id: vector for id, vector in self.vectors.items() if id not in gone}
        return replace(self, vectors=kept)


@dataclass(frozen=True)
class SetStage(Operation):
    stage: Stage
    ids: tuple[str, ...]


@dataclass(frozen=True)
class QueueImports(Operation):
    """Move every "held" message to the "backlog"."""


@dataclass(frozen=True)
class Hide(Operation):
    """One act of hiding. An item, or a part of a message, is hidden for as long as any act lists it."""

    id: str
    ids: tuple[str, ...]
    request: tuple[str, ...] = ()  # the message that asked for it, and that reply; hidden too
    at: datetime | None = None  # when it was done, if an import only repeats it
    key: str = ""  # the id of the key that did it in a chat


@dataclass(frozen=True)
class Restore(Operation):
    """Take items off one act's list, or off every list if `hide` is blank. It may also be "replaced"."""

    hide: str
    ids: tuple[str, ...]


@dataclass(frozen=True)
class Replace(Operation):
    """Leave items only in the export, such as an undone fact. Format 2 did so to replaced turns too."""

    ids: tuple[str, ...]


@dataclass(frozen=True)
class Refuse(Operation):
    """Keep messages that the provider refused away from models, unless they get an answer after all."""

    ids: tuple[str, ...]


@dataclass(frozen=True)
class Erase(Operation):
    """Destroy items, and parts of messages. It takes every dropped summary line and former title too."""

    ids: tuple[str, ...]
    may_return: bool = False  # an import that is taken back can be made again


@dataclass(frozen=True)
class Wipe(Operation):
    """Erase all that came before."""


@dataclass(frozen=True)
class Prune(Operation):
    """Destroy the summary lines and the titles that were dropped up to this entry."""

    through: int


@dataclass(frozen=True)
class Compacted(Operation):
    """The facts listed up to this entry have been checked for duplicates."""

    through: int


@dataclass(frozen=True)
class Scrubbed(Operation):
    """What was erased up to `through` is gone from the saved index, and from entries up to `blanked`."""

    through: int
    blanked: int = 0
