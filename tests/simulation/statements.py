"""What people state. Each statement has a word of its own, so a search shows where it has got to.

The model may put it in its own words, which is a second word with the same key. An answer writes a word in
capitals, so whatever has it in capitals has it at second hand. Many statements also share a number, a name
or a word with others, by coincidence.
"""

import re
from dataclasses import dataclass, field
from itertools import combinations

from omoide.journal.entries import Memory

# No key is a typo or an anagram of another.
KEYS = ["".join(letters) for letters in combinations("bcdfghjklmnprtvw", 3)]
COINCIDENCES = ("1234", "090-1234-9999", "3060", "Kenji", "Mariposa", "walnut")
_KEY = re.compile(r"az[qj]([a-z]{3})x(?<=\1az.\1x)")
_STORED_KEY = re.compile(rb"z[qj]([a-z]{3})x")
_WORD = re.compile(r"[a-z]{3}az[qj][a-z]{3}x\d*", re.IGNORECASE)


def keys_in(text):
    return frozenset(_KEY.findall(text.lower()))


def coincidences_in(text):
    return {each for each in COINCIDENCES if each in text}


def keys_in_index(image):
    """Return the keys in a database, which may have only the ends of their words."""
    return {key.decode() for key in _STORED_KEY.findall(image.lower())}.intersection(KEYS)


def words_in(text):
    """Return the statements' words as they are written there, in order and once each."""
    return list(dict.fromkeys(_WORD.findall(text)))


@dataclass(eq=False)
class Statement:
    key: str
    memory: Memory
    code: str = ""  # digits that its word ends in, as a passport number does
    secret: bool = False
    reworded: bool = False  # the model's notes of it never use the person's word
    coincidence: str = ""
    rival: "Statement | None" = field(default=None, repr=False)  # the other side of a change of mind
    times_said: int = 0

    @property
    def word(self):
        """The key is in it twice, since FTS5 stores a term without the start that it shares with another."""
        return f"{self.key}azq{self.key}x{self.code}"

    @property
    def models_word(self):
        return self.word.replace("azq", "azj") if self.reworded else self.word

    @property
    def text(self):
        """Its other words are everyday ones, but for any coincidence."""
        return f"My plan is {self.word}{self.ending}"

    @property
    def ending(self):
        return f" with {self.coincidence}" if self.coincidence else ""


class Statements(dict):
    """All that have been made, by key."""

    def __init__(self, world):
        super().__init__()
        self._world, self._coincidences = world, world.random.sample(COINCIDENCES, 2)

    def new(self, memory, *, may_be_secret=True):
        world, key = self._world, KEYS[len(self)]
        code = str(5001 + len(self)) if world.chance(0.3) else ""
        secret = may_be_secret and world.chance(0.12)
        coincidence = world.pick(self._coincidences) if world.chance(0.5) else ""
        self[key] = Statement(key, memory, code, secret, not code and world.chance(0.4), coincidence)
        return self[key]

    def within(self, text):
        return [self[key] for key in sorted(keys_in(text))]
