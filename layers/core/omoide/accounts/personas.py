"""Who the assistant is. Each persona of a user has a memory of its own."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from omoide.base.errors import InvalidInputError
from omoide.base.fields import Fields
from omoide.journal.entries import DEFAULT_PERSONA

MAX_PROMPT_BYTES = 6000
NAME = r"\w[\w-]{0,31}"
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
    name = text.strip().lower() or DEFAULT_PERSONA
    if not re.fullmatch(NAME, name):
        raise InvalidInputError('A persona\'s name is up to 32 letters, digits, "_" and "-".')
    return name


@dataclass(frozen=True)
class Tuning:
    """How the model is to write: set on a persona, or for one question."""

    max_tokens: int = 0  # 0 for the default
    sampling: Mapping[str, float] = field(default_factory=dict)

    @classmethod
    def parse(cls, given: Fields) -> Self:
        sampling = {name: given.number(name, *span) for name, span in _SAMPLING.items() if given.has(name)}
        return cls(given.integer("max_tokens", 1, 128_000), sampling)

    def over(self, other: Self) -> Self:
        return type(self)(self.max_tokens or other.max_tokens, {**other.sampling, **self.sampling})


@dataclass(frozen=True)
class Persona:
    name: str = DEFAULT_PERSONA
    prompt: str = DEFAULT_PROMPT
    model: str = ""
    tuning: Tuning = field(default_factory=Tuning)

    @classmethod
    def parse(cls, name: str, given: Fields) -> Self:
        prompt = given.text("prompt", MAX_PROMPT_BYTES, required=True)
        model = given.matching("model", r"[!-~]{1,200}", "a model's name, without spaces")
        return cls(persona_name(name), prompt, model, Tuning.parse(given))

    def as_json(self) -> dict[str, Any]:
        optional = {"model": self.model, "max_tokens": self.tuning.max_tokens}
        chosen = {name: value for name, value in optional.items() if value}
        return {"name": self.name, "prompt": self.prompt, **chosen, **self.tuning.sampling}
