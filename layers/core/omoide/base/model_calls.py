"""What we ask of a model, and what it gives back, in no provider's words."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from omoide.base.text import tokens


@dataclass(frozen=True)
class Turn:
    role: Literal["system", "user", "assistant"]
    content: str


@dataclass(frozen=True)
class ModelRequest:
    turns: tuple[Turn, ...]  # one system turn first, the question last
    max_tokens: int
    model: str = ""  # blank for the configured one
    sampling: Mapping[str, float] = field(default_factory=dict)  # under OpenAI's names
    schema: Mapping[str, Any] | None = None  # a strict JSON Schema for the reply
    partial: bool = False  # at the deadline, return what has come so far instead of failing

    @property
    def estimated_tokens(self) -> int:
        return sum(tokens(turn.content) for turn in self.turns)


@dataclass(frozen=True)
class ModelReply:
    text: str  # never blank, and without the model's thoughts
    model: str
    input_tokens: int
    output_tokens: int
    cut: bool = False  # by the token cap or the deadline
