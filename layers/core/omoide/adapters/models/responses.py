"""OpenAI's Responses API, which its models need to search, or to reason with tools."""

import json
from collections.abc import Mapping
from typing import Any

from omoide.adapters.models.arriving import Draft, PartialCall, TokenCounts, token_count
from omoide.adapters.models.chat_completions import CACHE_BREAKPOINT
from omoide.adapters.models.failures import failure
from omoide.base.model_calls import Tool, Turn

FEWEST_TOKENS = 16  # the least cap that it takes


def items(turn: Turn) -> list[Mapping[str, Any]]:
    if turn.role == "assistant":
        return _assistant_items(turn)
    if turn.role == "tool":
        return [{"type": "function_call_output", "call_id": turn.call_id, "output": _content(turn)}]
    return [{"role": turn.role, "content": _content(turn)}]


def _assistant_items(turn: Turn) -> list[Mapping[str, Any]]:
    """Return its output as it came, where we have that: nothing is stored there for a later round."""
    output = [item for item in turn.reasoning if "type" in item]
    if any(item["type"] == "function_call" for item in output):
        return output
    calls = [
        {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": call.arguments}
        for call in turn.calls
    ]
    return [{"role": "assistant", "content": turn.content}, *calls] if turn.content else [*calls]


def _content(turn: Turn) -> str | list[dict[str, Any]]:
    if not (turn.has_files or turn.ends_stable_part):
        return turn.content
    parts: list[dict[str, Any]] = [{"type": "input_text", "text": turn.content}]
    for image in turn.images:
        parts.append({"type": "input_image", "image_url": image.url, "detail": image.detail or "auto"})
    parts += [{"type": "input_file", "filename": pdf.name, "file_data": pdf.url} for pdf in turn.pdfs]
    if turn.ends_stable_part:
        parts[-1] |= CACHE_BREAKPOINT
    return parts


def tool(offered: Tool) -> dict[str, Any]:
    return {
        "type": "function",
        "name": offered.name,
        "description": offered.description,
        "parameters": offered.parameters or None,
        "strict": bool(offered.strict),
    }


def flattened(value: Any) -> Any:
    """Return a tool choice or response format of Chat Completions, which nests its fields under its type."""
    if not isinstance(value, Mapping):
        return value
    flat = {"type": value["type"], **value.get(value["type"], {})}
    if "tools" in flat:
        flat["tools"] = [flattened(each) for each in flat["tools"]]
    return flat


class Reader:
    """Adds a whole reply, or each event of a stream, to a draft."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft

    def read(self, event: Any) -> None:
        match event.get("type"):
            case None:
                for item in event["output"]:
                    self._read_item(item)
                    parts = item["content"] if item["type"] == "message" else []
                    self._draft.write("".join(part.get("text", "") for part in parts))
                self._read_outcome(event)
            case "response.output_text.delta":
                self._draft.write(event["delta"])
            case "response.output_item.done":
                self._read_item(event["item"])
            case "response.completed" | "response.incomplete":
                self._read_outcome(event["response"])
            case "response.failed":
                raise failure(500, json.dumps(event["response"]["error"]))
            case "error":
                raise failure(500, json.dumps(event))

    def _read_item(self, item: Any) -> None:
        draft = self._draft
        draft.started = True
        draft.reasoning.append(item)
        if item["type"] == "function_call":
            draft.calls.append(PartialCall(item["call_id"], item["name"], item["arguments"]))
        elif item["type"] == "message":
            draft.refused |= any(part["type"] == "refusal" for part in item["content"])
            for annotation in (each for part in item["content"] for each in part.get("annotations") or []):
                draft.cite(annotation)

    def _read_outcome(self, response: Any) -> None:
        draft = self._draft
        draft.model = str(response.get("model") or draft.model)
        draft.counts = TokenCounts(
            token_count(response, "usage", "input_tokens"),
            token_count(response, "usage", "output_tokens"),
            token_count(response, "usage", "input_tokens_details", "cached_tokens"),
        )
        draft.refused |= (response.get("incomplete_details") or {}).get("reason") == "content_filter"
        draft.capped = response["status"] == "incomplete"
        draft.finished = True
