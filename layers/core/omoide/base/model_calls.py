"""What we ask of a model, and what it gives back, in no provider's words."""

import base64
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Self

from omoide.base.text import tokens

IMAGE_TOKENS = 1000  # providers count from about 85 to a few thousand, by its size
PAGE_TOKENS = 2000  # a page of a PDF is read both as text and as a picture
EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")  # each model takes some
Reasoning = tuple[Mapping[str, Any], ...]  # a model's sealed thoughts, which only its adapter reads


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    parameters: Mapping[str, Any]  # a JSON Schema
    strict: bool | None = None

    @property
    def estimated_tokens(self) -> int:
        return tokens(self.name + self.description + json.dumps(self.parameters, ensure_ascii=False))


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: str  # as the model wrote them: meant as a JSON object, but not checked


class Image(NamedTuple):
    url: str  # data: or https:
    detail: str = ""

    @classmethod
    def of(cls, data: bytes, media_type: str) -> Self:
        return cls(f"data:{media_type};base64,{base64.b64encode(data).decode()}")


@dataclass(frozen=True)
class Pdf:
    name: str
    data: bytes = field(repr=False)
    pages: int = 1

    @property
    def url(self) -> str:
        return f"data:application/pdf;base64,{base64.b64encode(self.data).decode()}"


@dataclass(frozen=True)
class SentFile:
    """A file as a caller gave it, unchecked: whole, in pieces sent ahead, or by a stored one's id."""

    name: str
    data: bytes = field(default=b"", repr=False)
    pieces: tuple[str, ...] = ()
    id: str = ""


@dataclass(frozen=True)
class Turn:
    role: Literal["system", "user", "assistant", "tool"]
    content: str
    images: tuple[Image, ...] = ()  # of a user turn
    calls: tuple[ToolCall, ...] = ()  # of an assistant turn; a tool turn must follow for each
    call_id: str = ""  # of a tool turn
    ends_stable_part: bool = False  # the next prompt will start alike up to here, so a provider may cache it
    reasoning: Reasoning = ()  # of an assistant turn with calls, from its ModelReply
    reasoning_follows: str = ""  # likewise
    pdfs: tuple[Pdf, ...] = ()  # of a user turn, where the provider takes them
    documents: tuple[SentFile, ...] = ()  # of an app's user turn; a prompt has them as text or as PDFs

    @property
    def has_files(self) -> bool:
        return bool(self.images or self.pdfs)

    @property
    def estimated_tokens(self) -> int:
        calls = sum(tokens(call.name + call.arguments) for call in self.calls)
        files = len(self.images) * IMAGE_TOKENS + sum(pdf.pages for pdf in self.pdfs) * PAGE_TOKENS
        return tokens(self.content) + calls + files


class Search(NamedTuple):
    """Lets the model search the web, with its provider's own tool."""

    most_queries: int
    timezone: str = ""  # without one, results are for the United States

    @property
    def location(self) -> dict[str, Any]:
        """The field of the tool for that, which is the same everywhere."""
        return {"user_location": {"type": "approximate", "timezone": self.timezone}} if self.timezone else {}


class Citation(NamedTuple):
    title: str
    url: str


@dataclass(frozen=True)
class ModelRequest:
    turns: tuple[Turn, ...]  # a system turn first; another may come before the question
    max_tokens: int
    model: str = ""  # blank for the configured one
    sampling: Mapping[str, float] = field(default_factory=dict)  # under OpenAI's names
    schema: Mapping[str, Any] | None = None  # a strict JSON Schema for the reply, for notes
    tools: tuple[Tool, ...] = ()
    tool_choice: str | Mapping[str, Any] | None = None  # as Chat Completions takes it
    stop: tuple[str, ...] = ()
    response_format: Mapping[str, Any] | None = None  # an app's, as Chat Completions takes it
    cache_key: str = ""  # the same for prompts that start alike; the provider sees it
    # Added to the system turn if the server refuses tools and is asked without. If blank, tools are required.
    without_tools: str = ""
    effort: str = ""  # blank for the configured one
    search: Search | None = None  # in place of tools

    @property
    def wants_format(self) -> bool:
        return self.response_format is not None and self.response_format.get("type") != "text"

    @property
    def estimated_tokens(self) -> int:
        turns = sum(turn.estimated_tokens for turn in self.turns)
        return turns + sum(tool.estimated_tokens for tool in self.tools)


READY_CHECK = ModelRequest((Turn("system", "Reply with one word."), Turn("user", "Ready?")), 200)


class Spent(NamedTuple):
    input_tokens: int
    output_tokens: int
    cached_tokens: int = 0


@dataclass(frozen=True)
class ModelReply:
    text: str  # without the model's thoughts; blank only if there are calls
    model: str
    input_tokens: int  # the cached ones included
    output_tokens: int
    cut: bool = False  # by the token cap, the deadline or a broken connection
    calls: tuple[ToolCall, ...] = ()
    cached_tokens: int = 0
    reasoning: Reasoning = ()
    reasoning_follows: str = ""  # a fingerprint of the prompt, since thoughts are good for that one only
    citations: tuple[Citation, ...] = ()  # of a search

    @property
    def spent(self) -> Spent:
        return Spent(self.input_tokens, self.output_tokens, self.cached_tokens)

    def as_turn(self) -> Turn:
        """Return the assistant's turn, to send back with the results of its calls."""
        return Turn(
            "assistant",
            self.text,
            calls=self.calls,
            reasoning=self.reasoning,
            reasoning_follows=self.reasoning_follows,
        )
