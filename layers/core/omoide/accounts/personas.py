"""Who the assistant is. Each persona of a user has a memory of its own."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from omoide.base.errors import InvalidInputError
from omoide.base.fields import Fields
from omoide.base.text import digest, one_line
from omoide.journal.entries import DEFAULT_PERSONA

OFF_THE_RECORD = ":off-the-record"  # after a persona's name, which never holds a colon
MAX_PROMPT_BYTES = 6000
_NAME_LENGTH = 32
_RESERVED = r'/\\:*?"<>|#%'  # a name is also part of a URL, and of a file's name in the Gist
NAME = rf"(?:\w|[^\x00-\x7f\s])(?: ?[^\s{_RESERVED}]){{0,{_NAME_LENGTH - 1}}}"
_FIRST_ID = "first"  # of the default persona, and of one made before personas had ids
DEFAULT_PROMPT = (
    "You are omoide, a warm, concise assistant with a lasting memory. Reply in the person's language."
)
_SAMPLING = {
    "temperature": (0, 2),
    "top_p": (0, 1),
    "presence_penalty": (-2, 2),
    "frequency_penalty": (-2, 2),
}


def persona_name(text: str) -> str:
    """Return the name under which a persona is stored: as typed, but in lower case and singly spaced."""
    name = one_line(text).lower() or DEFAULT_PERSONA
    if not (re.fullmatch(NAME, name) and name.isprintable()):
        raise InvalidInputError(
            f"A persona's name has up to {_NAME_LENGTH} characters, starts with a letter or a digit, "
            'and holds none of / \\ : * ? " < > | # %.',
            field="name",
            limit=_NAME_LENGTH,
            reason="bad_persona_name",
        )
    return name


@dataclass(frozen=True)
class Tuning:
    """How the model is to write: set on a persona, or for one question."""

    max_tokens: int = 0  # 0 for the default
    sampling: Mapping[str, float] = field(default_factory=dict)

    @classmethod
    def parse(cls, given: Fields) -> Self:
        sampling = {name: given.decimal(name, *span) for name, span in _SAMPLING.items() if given.has(name)}
        return cls(given.integer("max_tokens", 1, 128_000), sampling)

    def over(self, other: Self) -> Self:
        return type(self)(self.max_tokens or other.max_tokens, {**other.sampling, **self.sampling})


@dataclass(frozen=True)
class Persona:
    name: str = DEFAULT_PERSONA  # never changes, as its memory and its files in the Gist go by it
    prompt: str = DEFAULT_PROMPT
    model: str = ""
    tuning: Tuning = field(default_factory=Tuning)
    title: str = ""  # what it is called, if not its name: that with capitals, or a new one
    looks_up: bool = True  # on the web, where the provider can
    id: str = _FIRST_ID  # differs when a persona is erased, and another is given its name

    @classmethod
    def parse(cls, name: str, given: Fields) -> Self:
        prompt = given.text("prompt", MAX_PROMPT_BYTES)
        model = given.matching("model", r"[!-~]{1,200}", "a model's name, without spaces")
        stored_name, title = persona_name(name), one_line(given.text("title") or name)
        persona_name(title)  # which refuses what could not be a name
        prompt = prompt if prompt.strip() else DEFAULT_PROMPT
        own_title = "" if title == stored_name else title
        return cls(stored_name, prompt, model, Tuning.parse(given), own_title, given.flag("look_up", True))

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        return replace(cls.parse(stored["name"], Fields(stored)), id=stored.get("id", _FIRST_ID))

    @property
    def called(self) -> str:
        """The name that it has now, in lower case."""
        return self.title.lower() or self.name

    @property
    def version(self) -> str:
        return digest(self.id, self.title, json.dumps(self.settings()), length=12)

    def as_json(self) -> dict[str, Any]:
        names = {"name": self.name, "title": self.title or self.name}
        return {**names, **self.settings(), "id": self.id, "version": self.version}

    def settings(self) -> dict[str, Any]:
        optional = {"model": self.model, "max_tokens": self.tuning.max_tokens}
        chosen = {name: value for name, value in optional.items() if value}
        if not self.looks_up:
            chosen["look_up"] = False
        return {"prompt": self.prompt, **chosen, **self.tuning.sampling}
