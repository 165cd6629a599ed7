"""Putting a request into the shapes that servers and chat templates accept."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from typing import Any

from omoide.adapters.models.failures import cannot_take
from omoide.base.model_calls import ModelRequest, ToolCall, Turn
from omoide.base.text import digest

MOST_CACHE_MARKS = 4

# Local servers read these as control tokens wherever they stand: ChatML, Llama, DeepSeek, Gemma, Mistral.
_CONTROL_TOKEN = re.compile(
    r"<(?=[|｜]|\w{1,20}\|>|/?(?:s|bos|eos|think|tool_call|tool_response|(?:start|end)_of_turn)>)"
    r"|\[(?=/?(?:INST|SYSTEM_PROMPT|TOOL_CALLS|TOOL_RESULTS)\])"
)
_BREAK = "\N{ZERO WIDTH SPACE}"


def defused(text: str) -> str:
    """Return the text with a zero-width space inside each control token, so that it stays text."""
    return _CONTROL_TOKEN.sub(rf"\g<0>{_BREAK}", text)


def restored(text: str) -> str:
    """Undo `defused`, in what a model has copied from its prompt."""
    return text.replace(f"<{_BREAK}", "<").replace(f"[{_BREAK}", "[")


def defused_turns(turns: Sequence[Turn]) -> list[Turn]:
    return [
        replace(turn, content=defused(turn.content)) if _holds_a_control_token(turn.content) else turn
        for turn in turns
    ]


def _holds_a_control_token(text: str) -> bool:
    # In a long conversation, looking for the two brackets first saves most of the time.
    return ("<" in text or "[" in text) and bool(_CONTROL_TOKEN.search(text))


def with_one_system_turn(turns: Sequence[Turn]) -> list[Turn]:
    """Return later system turns as the person's, which `alternating` joins to the next user turn."""
    later = (replace(turn, role="user") if turn.role == "system" else turn for turn in turns[1:])
    return [turns[0], *later]


def alternating(turns: Sequence[Turn]) -> list[Turn]:
    """Return the turns without blank ones, with a speaker's runs joined, and with the person first."""
    joined: list[Turn] = []
    for turn in turns:
        if not (turn.content.strip() or turn.has_files or turn.calls or turn.role == "tool"):
            continue
        if joined and turn.role == joined[-1].role and turn.role in ("user", "assistant"):
            joined[-1] = _joined(joined[-1], turn)
        else:
            joined.append(turn)
    first = next((place for place, turn in enumerate(joined) if turn.role != "system"), len(joined))
    if first == len(joined) or joined[first].role != "user":
        joined.insert(first, Turn("user", "…"))
    return joined


def _joined(first: Turn, second: Turn) -> Turn:
    content = "\n\n".join(turn.content for turn in (first, second) if turn.content)
    return replace(
        second, content=content, images=first.images + second.images, pdfs=first.pdfs + second.pdfs
    )


def with_cache_marks(turns: Sequence[Turn], are_allowed: bool) -> list[Turn]:
    """Return the turns with no more ends of stable parts than a provider takes."""
    ends = [place for place, turn in enumerate(turns) if turn.ends_stable_part]
    return marked_at(turns, ends[-MOST_CACHE_MARKS:] if are_allowed else [])


def marked_at(turns: Sequence[Turn], places: Sequence[int]) -> list[Turn]:
    return [
        turn
        if turn.ends_stable_part == (place in places)
        else replace(turn, ends_stable_part=place in places)
        for place, turn in enumerate(turns)
    ]


def without_stale_thoughts(request: ModelRequest, keep: Callable[[Mapping[str, Any]], bool]) -> ModelRequest:
    """Drop the thoughts of each turn before which the prompt has changed, as it does after a hide.

    Claude refuses those, and they may repeat what was hidden.
    """
    turns = list(request.turns)
    for place, turn in enumerate(turns):
        if turn.reasoning and turn.reasoning_follows != fingerprint(request, turns[: place + 1]):
            turns[place] = replace(turn, reasoning=tuple(filter(keep, turn.reasoning)))
    return replace(request, turns=tuple(turns))


def fingerprint(request: ModelRequest, turns: Sequence[Turn]) -> str:
    """Return a hash of all that a model had read, and said, by the end of these turns."""
    said = [(turn.role, turn.content, turn.calls, turn.images, turn.pdfs) for turn in turns]
    return digest(repr(request.tools), repr(said))


def in_blocks(turns: Sequence[Turn], blocks_of: Callable[[Turn], list[Mapping[str, Any]]]) -> dict[str, Any]:
    """Return `system` and `messages` for Anthropic or Converse, where a tool's result is the person's."""
    system = [block for turn in turns if turn.role == "system" for block in blocks_of(turn)]
    spoken = (turn for turn in turns if turn.role != "system")
    runs = groupby(spoken, lambda turn: "assistant" if turn.role == "assistant" else "user")
    messages = [
        {"role": role, "content": [block for turn in run for block in blocks_of(turn)]} for role, run in runs
    ]
    return {"system": system, "messages": messages}


def arguments_of(call: ToolCall) -> dict[str, Any]:
    """Return the arguments as an object; an empty one if the model wrote none that could be read."""
    with suppress(ValueError):
        if isinstance(arguments := json.loads(call.arguments), dict):
            return arguments
    return {}


def parts_of_data_url(url: str) -> tuple[str, str]:
    """Return its media type, and its data in base64."""
    media_type, _, data = url.removeprefix("data:").partition(";base64,")
    return media_type, data


def tool_turns_as_text(turns: Sequence[Turn]) -> list[Turn]:
    """Return calls and their results as ordinary turns, for a model that is offered no tools."""
    return [_as_text(turn) for turn in turns]


def _as_text(turn: Turn) -> Turn:
    if turn.role == "tool":
        return Turn("user", f"[The tool's result, not the user's words: {turn.content}]")
    if turn.calls:
        calls = (f"[Called the tool {call.name} with {call.arguments}]" for call in turn.calls)
        return Turn("assistant", "\n".join([turn.content, *calls]).strip())
    return turn


def without_tools(request: ModelRequest) -> ModelRequest:
    """Return the request for a model that has no tools, or refuse it if it cannot do without."""
    if request.tools and not request.without_tools:
        raise cannot_take("tools")
    told = _with_rule(request, request.without_tools) if request.tools else request
    return replace(told, turns=tuple(tool_turns_as_text(told.turns)), tools=(), tool_choice=None)


def schema_in_words(request: ModelRequest) -> ModelRequest:
    """Return the request for a server that cannot enforce its schema."""
    if request.schema is None:
        return request
    return _with_rule(
        request, f"Reply with one JSON object only, in this schema: {json.dumps(request.schema)}"
    )


def _with_rule(request: ModelRequest, rule: str) -> ModelRequest:
    first, *later = request.turns
    return replace(request, turns=(replace(first, content=f"{first.content}\n\n{rule}"), *later))


def chatml(request: ModelRequest) -> str:
    """Return the request as a prompt for a model that takes only text."""
    if any(turn.images for turn in request.turns):
        raise cannot_take("images")
    if request.wants_format:
        raise cannot_take("response_format")
    turns = alternating(with_one_system_turn(schema_in_words(without_tools(request)).turns))
    said = "".join(f"<|im_start|>{turn.role}\n{defused(turn.content)}<|im_end|>\n" for turn in turns)
    return f"{said}<|im_start|>assistant\n"
