"""Putting turns into the shape that every chat template accepts, and taking a reply out of it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby

from omoide.base.errors import BadReplyError, ModelRefusedError
from omoide.base.model_calls import ModelReply, ModelRequest, Turn
from omoide.base.text import tokens

# Local servers read these as control tokens wherever they stand: ChatML, Llama, DeepSeek, Gemma, Mistral.
_CONTROL_TOKEN = re.compile(
    r"<(?=[|｜]|\w{1,20}\|>|/?(?:s|bos|eos|think|(?:start|end)_of_turn)>)|\[(?=/?(?:INST|SYSTEM_PROMPT)\])"
)
_BREAK = "\N{ZERO WIDTH SPACE}"
# Some templates open the thoughts in the prompt, so that the reply only closes them.
_THOUGHTS = re.compile(r"\s*<think>.*?(?:</think>|\Z)|(?:(?!<think>).)*?(?<![^\n])</think>\n", re.DOTALL)


def defused(text: str) -> str:
    return _CONTROL_TOKEN.sub(rf"\g<0>{_BREAK}", text)


def alternating(turns: Sequence[Turn]) -> list[Turn]:
    """Return a system turn, then the person and the assistant in turn, with control tokens made text."""
    spoken = (turn for turn in turns if turn.content.strip())
    merged = [
        Turn(role, defused("\n\n".join(turn.content for turn in run)))
        for role, run in groupby(spoken, lambda turn: turn.role)
    ]
    first = sum(turn.role == "system" for turn in merged)
    if first == len(merged) or merged[first].role == "assistant":
        merged.insert(first, Turn("user", "…"))
    return merged


def chatml(turns: Sequence[Turn]) -> str:
    said = "".join(f"<|im_start|>{turn.role}\n{turn.content}<|im_end|>\n" for turn in alternating(turns))
    return f"{said}<|im_start|>assistant\n"


@dataclass
class Draft:
    """A reply while it arrives."""

    request: ModelRequest
    model: str = ""
    parts: list[str] = field(default_factory=list)
    input_tokens: int = 0
    output_tokens: int = 0
    finished: bool = False
    capped: bool = False
    refused: bool = False

    @property
    def text(self) -> str:
        # Through UTF-16, the halves of a split emoji join, and a lone half is replaced.
        text = "".join(self.parts).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        if thoughts := _THOUGHTS.match(text):
            text = text[thoughts.end() :]
        return text.replace(f"<{_BREAK}", "<").replace(f"[{_BREAK}", "[").strip()

    @property
    def usable(self) -> bool:
        """Whether there is something to return although the model stopped answering."""
        return self.request.partial and bool(self.text)

    def reply(self) -> ModelReply:
        if self.refused:
            raise ModelRefusedError("The model, or its content filter, declined. Try other words.")
        if not (text := self.text):
            remedy = "Raise max_tokens or lower OMOIDE_REASONING_EFFORT." if self.capped else "Ask again."
            raise BadReplyError(f"The model's reply was empty. {remedy}")
        return ModelReply(
            text,
            self.model,
            self.input_tokens or self.request.estimated_tokens,
            self.output_tokens or tokens(text),
            cut=self.capped or not self.finished,
        )
