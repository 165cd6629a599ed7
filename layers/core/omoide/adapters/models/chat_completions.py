"""Requests and replies in the format of Chat Completions."""

from collections.abc import Mapping
from typing import Any

from omoide.adapters.models.arriving import (
    Draft,
    PartialCall,
    TokenCounts,
    as_json_text,
    new_call_id,
    token_count,
)
from omoide.base.model_calls import Image, Pdf, Search, Tool, Turn
from omoide.base.providers import Provider

CACHE_BREAKPOINT = {"prompt_cache_breakpoint": {"mode": "explicit"}}
_CACHE_CONTROL = {"cache_control": {"type": "ephemeral"}}
_GROWING_DETAILS = {"reasoning.text": "text", "reasoning.summary": "summary"}


def message(turn: Turn, provider: Provider) -> dict[str, Any]:
    written: dict[str, Any] = {"role": turn.role, "content": _content(turn, provider)}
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
        if details := [part["detail"] for part in turn.reasoning if "detail" in part]:
            written["reasoning_details"] = details
    return written


def is_always_wanted_back(thought: Mapping[str, Any]) -> bool:
    """Gemini and DeepSeek refuse a call without its thoughts, whatever has changed. Claude's are bound."""
    if "detail" in thought:
        return not str(thought["detail"].get("format")).startswith("anthropic")
    return "attached_to" in thought or "reasoning_content" in thought


def _returned_with_call(turn: Turn, call_id: str) -> dict[str, Any]:
    """Return what the server attached to a call and wants back, such as the signature of its thoughts."""
    for part in turn.reasoning:
        if part.get("attached_to") == call_id:
            return {"extra_content": part["extra_content"]}
    return {}


def _content(turn: Turn, provider: Provider) -> str | list[dict[str, Any]]:
    if not (turn.has_files or turn.ends_stable_part):
        return turn.content
    parts = [*map(_image, turn.images), *(_pdf(pdf, provider) for pdf in turn.pdfs)]
    if turn.content or not parts:
        parts.insert(0, {"type": "text", "text": turn.content})
    if turn.ends_stable_part and provider.dialect == "openai":
        parts[-1] |= CACHE_BREAKPOINT
    elif turn.ends_stable_part and parts[0]["type"] == "text":  # no other kind of part takes it
        parts[0] |= _CACHE_CONTROL
    return parts


def _pdf(pdf: Pdf, provider: Provider) -> dict[str, Any]:
    if provider.takes_pdfs_as_pictures:
        return _image(Image(pdf.url))
    return {"type": "file", "file": {"filename": pdf.name, "file_data": pdf.url}}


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


def search_tool(search: Search, kind: str) -> dict[str, Any]:
    return {"type": kind, "parameters": {"max_uses": search.most_queries, **search.location}}


class Reader:
    """Adds a whole reply, or each event of a stream, to a draft. It reads plain Completions too."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._calls_by_index: dict[int | None, PartialCall] = {}
        self._last_detail: dict[str, Any] = {}

    def read(self, event: Any) -> None:
        draft = self._draft
        draft.model = str(event.get("model") or draft.model)
        if usage := event.get("usage"):
            draft.counts = TokenCounts(
                token_count(usage, "prompt_tokens"),
                token_count(usage, "completion_tokens"),
                token_count(usage, "prompt_tokens_details", "cached_tokens"),
            )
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
        for detail in said.get("reasoning_details") or []:
            self._read_detail(detail)
        for annotation in said.get("annotations") or []:
            draft.cite(annotation.get("url_citation") or annotation.get("web_search_citation") or {})
        for piece in said.get("tool_calls") or []:
            self._read_call(piece)
        draft.finished |= bool(finish)

    def _read_detail(self, piece: Any) -> None:
        """Keep a part of OpenRouter's reasoning. A text streams in pieces, and its signature comes last."""
        last, name = self._last_detail, _GROWING_DETAILS.get(piece.get("type"))
        if name and all(piece.get(each) == last.get(each) for each in ("type", "index")):
            whole = (last.get(name) or "") + (piece.get(name) or "")
            last |= {key: value for key, value in piece.items() if value} | {name: whole}
        else:
            self._last_detail = dict(piece)
            self._draft.reasoning.append({"detail": self._last_detail})

    def _read_call(self, piece: Any) -> None:
        function = piece.get("function") or {}
        call = self._calls_by_index.get(piece.get("index"))
        # Some servers give every call the same index, or none, or no id.
        if call is None or (function.get("name") and call.name and piece.get("id") != call.id):
            call = PartialCall(str(piece.get("id") or new_call_id()))
            self._calls_by_index[piece.get("index")] = call
            self._draft.calls.append(call)
        call.name = call.name or str(function.get("name") or "")
        call.arguments += as_json_text(function.get("arguments") or "")
        if "extra_content" in piece:
            self._draft.reasoning.append({"attached_to": call.id, "extra_content": piece["extra_content"]})
        self._draft.started = True
