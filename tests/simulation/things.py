"""What a person means by a request, and the things that a memory holds."""

import math
from dataclasses import dataclass, field

from tests.simulation.statements import keys_in


@dataclass(eq=False)
class Device:
    key: str = field(repr=False)
    is_full: bool = True


@dataclass
class Wish:
    """What the person means by a request."""

    kind: str = ""  # "hide", "erase", "restore", "undo" or "replace"
    key: str = ""  # of the statement that they name by its word
    coincidence: str = ""  # that they name as a text
    ids: list = field(default_factory=list)  # that they name, or that the model does for them
    parts: list = field(default_factory=list)  # likewise: a message's id, and the key of one statement in it
    conversation: str = ""  # that they name
    spared: str = ""  # an id
    gives_up: object = None  # of a replacement: says whether they mean a question to go
    says: frozenset = frozenset()  # the keys of what they state in it
    device: Device | None = None
    previewed: set | None = None
    went: set = field(default_factory=set)  # the ids that it took out of sight, or erased
    promised: set = field(default_factory=set)  # the keys of what it made omoide forget


@dataclass(eq=False)
class Item:
    """A message or a note."""

    id: str
    kind: str  # "said" or typed by the person; "answer", "fact" or "line"
    record: object  # as last stored, less its erased parts
    texts: list  # of every version
    keys: frozenset  # in any version
    by_hand: bool = False
    device: Device | None = None  # whose request stored it
    parts: list = field(default_factory=list)
    hides: set = field(default_factory=set)  # the ids of the acts that list it, replacements too
    replaced_at: float = math.inf
    erased: bool = False
    dropped: bool = False
    restored_at: float = -math.inf

    @property
    def text(self):
        return self.record.content if self.kind in ("said", "answer") else self.record.text

    @property
    def whole(self):
        return self

    @property
    def is_visible(self):
        return not (self.hides or self.replaced_at < math.inf or self.erased or self.dropped)

    @property
    def shown_keys(self):
        return keys_in(self.text).difference(*(part.keys for part in self.parts if part.hides))

    def __str__(self):
        return f"{self.kind} {self.id} {self.text[:120]!r}"


@dataclass(eq=False)
class Piece:
    """A part of a message."""

    whole: Item
    part: object
    hides: set = field(default_factory=set)
    erased: bool = False
    restored_at: float = -math.inf
    kind = "part"

    @property
    def id(self):
        return self.part.id

    @property
    def text(self):
        return self.part.words_in(self.whole.text)

    @property
    def keys(self):
        return keys_in(self.text)

    @property
    def is_visible(self):
        return self.whole.is_visible and not (self.hides or self.erased)

    def __str__(self):
        return f"{self.text!r} of {self.whole}"


@dataclass
class Act:
    """A hide, a replacement or an erase."""

    device: Device | None = None
    named: set = field(default_factory=set)  # keys; whatever goes must tell of one of these
    promised: dict = field(default_factory=dict)  # by key, since when it must be out of every prompt
    request: tuple = ()
