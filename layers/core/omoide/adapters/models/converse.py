"""Requests and replies in the format of Bedrock's Converse."""

import base64
import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import groupby
from typing import Any

from omoide.adapters.models.draft import Draft, PartialCall
from omoide.adapters.models.failures import cannot_take
from omoide.base.errors import InvalidInputError
from omoide.base.model_calls import Image, ModelRequest, Tool, ToolCall, Turn

_DATA_URL = re.compile(r"data:image/(png|jpeg|gif|webp);base64,(.+)", re.DOTALL)


def messages(turns: Sequence[Turn]) -> dict[str, Any]:
    """Return `system` and `messages`. The results of tools are blocks of the person's message."""
    system = [block for turn in turns if turn.role == "system" for block in _blocks(turn)]
    spoken = (turn for turn in turns if turn.role != "system")
    runs = groupby(spoken, lambda turn: "assistant" if turn.role == "assistant" else "user")
    said = [
        {"role": role, "content": [block for turn in run for block in _blocks(turn)]} for role, run in runs
    ]
    return {"system": system, "messages": said}


def _blocks(turn: Turn) -> list[Mapping[str, Any]]:
    blocks: list[Mapping[str, Any]] = [*turn.reasoning, *map(_image, turn.images)]
    if turn.role == "tool":
        result = [{"text": turn.content.strip() or "(empty)"}]  # a blank text is refused
        blocks.append({"toolResult": {"toolUseId": turn.call_id, "content": result}})
    elif turn.content.strip():
        blocks.append({"text": turn.content})
    for call in turn.calls:
        blocks.append({"toolUse": {"toolUseId": call.id, "name": call.name, "input": _input(call)}})
    if turn.ends_stable_part:
        blocks.append({"cachePoint": {"type": "default"}})
    return blocks


def _input(call: ToolCall) -> Any:
    """Return the arguments as an object; an empty one if the model wrote none that could be read."""
    with suppress(ValueError):
        if isinstance(arguments := json.loads(call.arguments), dict):
            return arguments
    return {}


def _image(image: Image) -> dict[str, Any]:
    if found := _DATA_URL.fullmatch(image.url):
        with suppress(ValueError):
            return {"image": {"format": found[1], "source": {"bytes": base64.b64decode(found[2])}}}
    message = "Bedrock takes images only as data: URLs that hold a PNG, JPEG, GIF or WebP in base64."
    raise InvalidInputError(message, field="messages", reason="unsupported")


def tool_config(request: ModelRequest) -> dict[str, Any]:
    config: dict[str, Any] = {"tools": [_tool(tool) for tool in request.tools]}
    match request.tool_choice:
        case None | "auto":
            pass
        case "required":
            config["toolChoice"] = {"any": {}}
        case {"function": {"name": name}}:
            config["toolChoice"] = {"tool": {"name": name}}
        case _:
            raise cannot_take("tool_choice")
    return config


def _tool(tool: Tool) -> dict[str, Any]:
    schema = dict(tool.parameters) or {"type": "object", "properties": {}}
    return {
        "toolSpec": {
            "name": tool.name,
            "description": tool.description or tool.name,
            "inputSchema": {"json": schema},
        }
    }


def text_format(schema: Mapping[str, Any]) -> dict[str, Any]:
    return {
        "type": "json_schema",
        "structure": {"jsonSchema": {"name": "reply", "schema": json.dumps(schema)}},
    }


def read_whole(reply: Mapping[str, Any], draft: Draft) -> None:
    _read_outcome(reply, draft)
    for block in reply["output"]["message"]["content"]:
        if "reasoningContent" in block:
            draft.reasoning.append(block)
        elif use := block.get("toolUse"):
            draft.calls.append(PartialCall(use["toolUseId"], use["name"], json.dumps(use["input"])))
        elif not draft.refused:
            draft.write(block.get("text", ""))
    draft.finished = True


def read_stream(events: Any, draft: Draft) -> None:
    thoughts: dict[str, Any] = {}
    for event in events:
        delta = event.get("contentBlockDelta", {}).get("delta", {})
        draft.write(delta.get("text", ""))
        if use := event.get("contentBlockStart", {}).get("start", {}).get("toolUse"):
            draft.calls.append(PartialCall(use["toolUseId"], use["name"]))
            draft.started = True
        elif "toolUse" in delta:
            draft.calls[-1].arguments += delta["toolUse"]["input"]
        for name, piece in delta.get("reasoningContent", {}).items():
            thoughts[name] = thoughts[name] + piece if name in thoughts else piece
        if "contentBlockStop" in event and thoughts:
            draft.reasoning.append(_reasoning_block(thoughts))
            thoughts = {}
        _read_outcome(event.get("messageStop") or event.get("metadata") or {}, draft)
        draft.finished |= "messageStop" in event


def _reasoning_block(thoughts: dict[str, Any]) -> dict[str, Any]:
    if "redactedContent" in thoughts:
        return {"reasoningContent": thoughts}
    return {"reasoningContent": {"reasoningText": {"text": "", **thoughts}}}


def _read_outcome(outcome: Mapping[str, Any], draft: Draft) -> None:
    if usage := outcome.get("usage"):
        draft.cached_tokens = usage.get("cacheReadInputTokens", 0)
        draft.input_tokens = (
            usage["inputTokens"] + draft.cached_tokens + usage.get("cacheWriteInputTokens", 0)
        )
        draft.output_tokens = usage["outputTokens"]
    if stop := outcome.get("stopReason"):
        draft.capped = stop in ("max_tokens", "model_context_window_exceeded")
        draft.refused = stop in ("guardrail_intervened", "content_filtered")
        if stop.startswith("malformed"):
            draft.calls.clear()
