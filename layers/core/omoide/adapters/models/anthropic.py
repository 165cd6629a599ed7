"""Anthropic's Messages API."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from omoide.adapters.models.arriving import Draft, PartialCall, token_count
from omoide.adapters.models.endpoint import Endpoint, understood
from omoide.adapters.models.failures import broke_off, cannot_take
from omoide.adapters.models.remote_model import Choices, RemoteModel
from omoide.adapters.models.shaping import (
    alternating,
    arguments_of,
    in_blocks,
    parts_of_data_url,
    with_cache_marks,
    with_one_system_turn,
    without_tools,
)
from omoide.base.model_calls import Image, ModelRequest, Pdf, Search, Tool, Turn
from omoide.base.settings import Settings
from omoide.ports import Deadline

_VERSION = {"anthropic-version": "2023-06-01"}
_MOST_PAUSES = 3
_TEXT_FIELDS = {"text_delta": "text", "thinking_delta": "thinking", "signature_delta": "signature"}
_Block = dict[str, Any]


class Anthropic(RemoteModel):
    def __init__(self, settings: Settings, key: Callable[[], str]) -> None:
        super().__init__(settings)
        self._endpoint = Endpoint(settings, key, headers=_VERSION)

    def prepare(self) -> None:
        self._endpoint.prepare()

    def _send(self, draft: Draft, choices: Choices, deadline: Deadline) -> None:
        body = _body(draft, choices)
        for _ in range(_MOST_PAUSES + 1):
            reader = _Reader(draft)
            with understood():
                for event in self._endpoint.events("messages", body, deadline, draft.connected):
                    if event is not None:
                        reader.read(event)
            if not reader.stop_reason:
                raise broke_off()
            if reader.stop_reason != "pause_turn":
                break
            # A long search goes on when it is sent what it has written so far.
            body["messages"] = [*body["messages"], {"role": "assistant", "content": reader.blocks}]
        draft.capped = reader.stop_reason in ("max_tokens", "model_context_window_exceeded", "pause_turn")
        draft.finished = True


def _body(draft: Draft, choices: Choices) -> dict[str, Any]:
    """Return the request's body. The API has no temperature, nor any other setting for sampling."""
    request = draft.request
    body: dict[str, Any] = {"model": draft.model, "stream": draft.streamed}
    if request.search:
        body["tools"] = [_search_tool(request.search, choices.provider.search_tool)]
    elif choices.allows_tools(request):
        body["tools"] = [_tool(each) for each in request.tools]
        body["tool_choice"] = _tool_choice(request)
    else:
        request = without_tools(request)
    if stops := [stop for stop in request.stop if stop.strip()]:  # the draft stops at the others
        body["stop_sequences"] = stops

    output: dict[str, Any] = {}
    if effort := choices.effort(request):
        output["effort"] = effort
    request, schema = choices.with_schema(request)
    if schema:
        output["format"] = {"type": "json_schema", "schema": schema}
    if output:
        body["output_config"] = output

    turns = with_cache_marks(alternating(with_one_system_turn(request.turns)), choices.allows_cache_marks())
    return {**body, "max_tokens": choices.cap(request, effort), **in_blocks(turns, _blocks)}


def _blocks(turn: Turn) -> list[Mapping[str, Any]]:
    if any(block["type"] == "tool_use" for block in turn.reasoning):  # as it came: a thought must not move
        return list(turn.reasoning)
    blocks = [*map(_image, turn.images), *map(_document, turn.pdfs)]
    if turn.role == "tool":
        blocks.append({"type": "tool_result", "tool_use_id": turn.call_id, "content": turn.content})
    elif turn.content.strip():
        blocks.append({"type": "text", "text": turn.content})
    for call in turn.calls:
        blocks.append({"type": "tool_use", "id": call.id, "name": call.name, "input": arguments_of(call)})
    if turn.ends_stable_part:
        blocks[-1]["cache_control"] = {"type": "ephemeral"}
    return [*blocks]


def _image(image: Image) -> _Block:
    return {"type": "image", "source": _source(image.url)}


def _document(pdf: Pdf) -> _Block:
    return {"type": "document", "title": pdf.name, "source": _source(pdf.url)}


def _source(url: str) -> dict[str, str]:
    if not url.startswith("data:"):
        return {"type": "url", "url": url}
    media_type, data = parts_of_data_url(url)
    return {"type": "base64", "media_type": media_type, "data": data}


def _tool(tool: Tool) -> _Block:
    schema = tool.parameters or {"type": "object", "properties": {}}
    return {"name": tool.name, "description": tool.description, "input_schema": schema}


def _search_tool(search: Search, kind: str) -> _Block:
    return {"type": kind, "name": "web_search", "max_uses": search.most_queries, **search.location}


def _tool_choice(request: ModelRequest) -> dict[str, str]:
    match request.tool_choice:
        case None | "auto":
            return {"type": "auto"}
        case "none":
            return {"type": "none"}
        case "required":
            return {"type": "any"}
        case {"function": {"name": name}}:
            return {"type": "tool", "name": name}
    raise cannot_take("tool_choice")


class _Reader:
    """Adds a whole message, or each event of a stream, to a draft."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self.blocks: list[_Block] = []
        self.stop_reason = ""
        self._input_text = ""  # of the tool call that is arriving
        self._usage: dict[str, int] = {}
        self._before_pause = replace(draft.counts)

    def read(self, event: Any) -> None:
        match event["type"]:
            case "message":
                self._read_outcome(event, event)
                for block in event["content"]:
                    self._start(block)
                    self._finish()
            case "message_start":
                self._read_outcome(event["message"], event["message"])
            case "content_block_start":
                self._start(event["content_block"])
            case "content_block_delta":
                self._add(event["delta"])
            case "content_block_stop":
                self._finish()
            case "message_delta":
                self._read_outcome(event["delta"], event)

    def _start(self, block: _Block) -> None:
        self.blocks.append(block)
        self._input_text = ""
        self._draft.started = True
        self._draft.write("" if self._draft.refused else block.get("text", ""))

    def _add(self, delta: Any) -> None:
        block = self.blocks[-1]
        if name := _TEXT_FIELDS.get(delta["type"]):
            block[name] = block.get(name, "") + delta[name]
        elif delta["type"] == "input_json_delta":
            self._input_text += delta["partial_json"]
        elif delta["type"] == "citations_delta":
            block["citations"] = [*(block.get("citations") or []), delta["citation"]]
        self._draft.write(delta.get("text", ""))

    def _finish(self) -> None:
        block, draft = self.blocks[-1], self._draft
        with suppress(ValueError):  # one that was cut off or is malformed goes to the tool as it is
            block.update({"input": json.loads(self._input_text)})
        if block["type"] == "tool_use":
            arguments = self._input_text or json.dumps(block["input"], ensure_ascii=False)
            draft.calls.append(PartialCall(block["id"], block["name"], arguments))
        for citation in block.get("citations") or []:
            draft.cite(citation)
        if block["type"] != "text" or block["text"].strip():  # a blank text may come, but not go back
            draft.reasoning.append(block)

    def _read_outcome(self, message: Any, counted: Any) -> None:
        draft, before = self._draft, self._before_pause
        draft.model = str(message.get("model") or draft.model)
        self.stop_reason = message.get("stop_reason") or ""
        draft.refused |= self.stop_reason == "refusal"
        # Each event gives the totals so far, of only some of the counts.
        for name in (
            "input_tokens",
            "cache_creation_input_tokens",
            "cache_read_input_tokens",
            "output_tokens",
        ):
            self._usage[name] = token_count(counted, "usage", name) or self._usage.get(name, 0)
        written = self._usage["output_tokens"]
        draft.counts.input = before.input + sum(self._usage.values()) - written
        draft.counts.output = before.output + written
        draft.counts.cached = before.cached + self._usage["cache_read_input_tokens"]
