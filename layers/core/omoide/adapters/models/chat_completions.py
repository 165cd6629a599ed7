"""Requests and replies in the format of Chat Completions."""

import json
import os
from typing import Any

from omoide.adapters.models.draft import Draft, PartialCall
from omoide.base.model_calls import Image, Tool, Turn

CACHE_BREAKPOINT = {"prompt_cache_breakpoint": {"mode": "explicit"}}


def message(turn: Turn) -> dict[str, Any]:
    written: dict[str, Any] = {"role": turn.role, "content": _content(turn)}
    if turn.role == "tool":
        written["tool_call_id"] = turn.call_id
    if turn.calls:
        written["content"] = turn.content or None
        written["tool_calls"] = [
            {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
            | _returned_with_call(turn, call.id)
            for call in turn.calls
        ]
        if thoughts := "".join(part.get("reasoning_content", "") for part in turn.reasoning):
            written["reasoning_content"] = thoughts
    return written


def _returned_with_call(turn: Turn, call_id: str) -> dict[str, Any]:
    """Return what the server attached to a call and wants back, such as the signature of its thoughts."""
    for part in turn.reasoning:
        if part.get("attached_to") == call_id:
            return {"extra_content": part["extra_content"]}
    return {}


def _content(turn: Turn) -> str | list[dict[str, Any]]:
    if not (turn.has_files or turn.ends_stable_part):
        return turn.content
    parts = [_image(image) for image in turn.images]
    parts += [{"type": "file", "file": {"filename": pdf.name, "file_data": pdf.url}} for pdf in turn.pdfs]
    if turn.content or not parts:
        parts.insert(0, {"type": "text", "text": turn.content})
    if turn.ends_stable_part:
        parts[-1] |= CACHE_BREAKPOINT
    return parts


def _image(image: Image) -> dict[str, Any]:
    detail = {"detail": image.detail} if image.detail else {}
    return {"type": "image_url", "image_url": {"url": image.url, **detail}}


def tool(offered: Tool) -> dict[str, Any]:
    function: dict[str, Any] = {"name": offered.name}
    if offered.description:
        function["description"] = offered.description
    if offered.parameters:
        function["parameters"] = offered.parameters
    if offered.strict is not None:
        function["strict"] = offered.strict
    return {"type": "function", "function": function}


class Reader:
    """Adds a whole reply, or each event of a stream, to a draft. It reads plain Completions too."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._calls_by_index: dict[int | None, PartialCall] = {}

    def read(self, event: Any) -> None:
        draft = self._draft
        draft.model = str(event.get("model") or draft.model)
        if usage := event.get("usage"):
            draft.input_tokens = int(usage.get("prompt_tokens") or 0)
            draft.output_tokens = int(usage.get("completion_tokens") or 0)
            draft.cached_tokens = int((usage.get("prompt_tokens_details") or {}).get("cached_tokens") or 0)
        for choice in event["choices"][:1]:
            self._read_choice(choice)

    def _read_choice(self, choice: Any) -> None:
        draft = self._draft
        said = choice.get("message") or choice.get("delta") or {}
        finish = choice.get("finish_reason")
        draft.refused |= bool(said.get("refusal")) or finish == "content_filter"
        draft.capped |= finish == "length"
        content = said.get("content") or choice.get("text") or ""
        if not isinstance(content, str):
            content = "".join(part["text"] for part in content if part["type"] == "text")
        draft.write("" if draft.refused else content)
        if thought := said.get("reasoning_content"):
            draft.reasoning.append({"reasoning_content": str(thought)})
        for piece in said.get("tool_calls") or []:
            self._read_call(piece)
        draft.finished |= bool(finish)

    def _read_call(self, piece: Any) -> None:
        function = piece.get("function") or {}
        call = self._calls_by_index.get(piece.get("index"))
        # Some servers give every call the same index, or none, or no id.
        if call is None or (function.get("name") and call.name and piece.get("id") != call.id):
            call = PartialCall(str(piece.get("id") or f"call_{os.urandom(12).hex()}"))
            self._calls_by_index[piece.get("index")] = call
            self._draft.calls.append(call)
        call.name = call.name or str(function.get("name") or "")
        arguments = function.get("arguments") or ""
        call.arguments += arguments if isinstance(arguments, str) else json.dumps(arguments)
        if "extra_content" in piece:
            self._draft.reasoning.append({"attached_to": call.id, "extra_content": piece["extra_content"]})
        self._draft.started = True
