"""What a person means by a request, and the things that a memory holds."""

import math
from dataclasses import dataclass, field


@dataclass
class Wish:
    """What the person means by a request."""

    kind: str = ""  # "hide", "erase", "restore", "undo", "replace" or "wipe"
    key: str = ""  # of the statement that they name by its word
    ids: list = field(default_factory=list)  # that they name, or that the model does for them
    conversation: str = ""  # that they name
    says: frozenset = frozenset()  # the keys of what they state in it
    previewed: set | None = None
    went: set = field(default_factory=set)  # the ids that it took out of sight, or erased
    promised: set = field(default_factory=set)  # the keys of what it made omoide forget


@dataclass(eq=False)
class Item:
    id: str
    kind: str  # "said" or typed by the person; "answer", "fact" or "line"
    record: object  # as last stored
    keys: frozenset  # in any version
    by_hand: bool = False
    hides: set = field(default_factory=set)
    replaced_at: float = math.inf
    erased: bool = False
    dropped: bool = False
    restored_at: float = -math.inf

    @property
    def text(self):
        return self.record.content if self.kind in ("said", "answer") else self.record.text

    @property
    def is_visible(self):
        return not (self.hides or self.replaced_at < math.inf or self.erased or self.dropped)

    def __str__(self):
        return f"{self.kind} {self.id} {self.text[:120]!r}"


@dataclass
class Act:
    """A hide or an erase."""

    named: set = field(default_factory=set)  # keys; whatever goes must tell of one of these
    promised: dict = field(default_factory=dict)  # by key, since when it must be out of every prompt
    request: tuple = ()
