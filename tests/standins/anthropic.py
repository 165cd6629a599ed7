"""Anthropic's Messages API, with what it refuses."""

import hashlib
import json
import re

from tests.standins.chat_completions import event
from tests.standins.model import StandInModel
from tests.standins.replies import in_pieces
from tests.standins.server import Response

_FIELDS = {"model", "max_tokens", "messages", "system", "stream", "stop_sequences"}
_FIELDS |= {"tools", "tool_choice", "output_config", "thinking", "cache_control", "metadata"}


class StandInAnthropic(StandInModel):
    """Its model always thinks, and each thought is bound to all that came before it."""

    def handle(self, request):
        if not request.path.endswith("/v1/messages"):
            return _error(404, "not_found_error", "Not found")
        if self.key and request.headers.get("x-api-key") != self.key:
            return _error(401, "authentication_error", "invalid x-api-key")
        if problem := _problem(request):
            self.refused.append(problem)
            return _error(400, "invalid_request_error", problem)
        return self.complete(request, _as_chat(request.json), _Wire)

    def refusal(self, body, route):
        return None


def _error(status, kind, message):
    return Response(status, {"type": "error", "error": {"type": kind, "message": message}})


def signature(*before):
    """Cache marks may move; nothing else may change."""
    text = json.dumps(before, sort_keys=True)
    return hashlib.sha256(re.sub(r'"cache_control": \{.*?\}, ', "", text).encode()).hexdigest()


def _problem(request):
    body = request.json
    if "anthropic-version" not in request.headers:
        return "anthropic-version: header is required"
    if extra := body.keys() - _FIELDS:
        return f"{min(extra)}: Extra inputs are not permitted"
    if body.get("output_config", {}).get("effort", "low") not in ("low", "medium", "high", "xhigh", "max"):
        return "output_config.effort: Input should be 'low', 'medium', 'high', 'xhigh' or 'max'"
    if re.search(r'"(minimum|maximum|maxLength|maxItems)"', json.dumps(body.get("output_config"))):
        return "output_config.format.schema: a constraint is not supported"
    if json.dumps(body).count('"cache_control"') > 4:
        return "A maximum of 4 blocks with cache_control may be provided."
    unanswered = set()
    for place, message in enumerate(body["messages"]):
        blocks = message["content"]
        if {block["tool_use_id"] for block in blocks if block["type"] == "tool_result"} != unanswered:
            return f"messages.{place}: `tool_use` ids were found without `tool_result` blocks"
        unanswered = {block["id"] for block in blocks if block["type"] == "tool_use"}
        expected = signature(body["system"], body.get("tools"), body["messages"][:place])
        for block in blocks:
            if block["type"] == "text" and not block["text"].strip():
                return "messages: text content blocks must contain non-whitespace text"
            if block["type"] == "thinking" and block["signature"] != expected:
                return (
                    "Invalid `signature` in `thinking` block. The block is bound to a different conversation."
                )
    return None


def _as_chat(body):
    chat = {name: body[name] for name in ("model", "stream", "max_tokens")}
    chat["messages"] = [{"role": "system", "content": body["system"]}]
    for message in body["messages"]:
        blocks = message["content"]
        for block in blocks:
            if block["type"] == "tool_result":
                result = {"role": "tool", "tool_call_id": block["tool_use_id"], "content": block["content"]}
                chat["messages"].append(result)
        if rest := [block for block in blocks if block["type"] != "tool_result"]:
            chat["messages"].append({"role": message["role"], "content": rest})
    if "tools" in body:
        chat["tools"] = [tool if "type" in tool else {"function": tool} for tool in body["tools"]]
    output = body.get("output_config", {})
    chat["reasoning_effort"] = output.get("effort")
    if "format" in output:
        chat["response_format"] = {"json_schema": {"name": "reply", "schema": output["format"]["schema"]}}
    return chat


class _Wire:
    @staticmethod
    def whole(request, reply, usage):
        body, cached = request.json, usage["prompt_tokens_details"]["cached_tokens"]
        signed = signature(body["system"], body.get("tools"), body["messages"])
        content = [{"type": "thinking", "thinking": "Hmm.", "signature": signed}]
        if reply.text:
            cited = [{"type": "web_search_result_location", **page} for page in reply.pages]
            content.append({"type": "text", "text": reply.text, "citations": cited or None})
        for call in reply.calls:
            arguments = json.loads(call["arguments"] or "{}")
            content.append({"type": "tool_use", "id": call["id"], "name": call["name"], "input": arguments})
        stops = {"stop": "end_turn", "length": "max_tokens", "tool_calls": "tool_use"}
        return {
            "type": "message",
            "model": body["model"],
            "content": content,
            "stop_reason": "refusal" if reply.refusal else stops.get(reply.finish, reply.finish),
            "usage": {
                "input_tokens": usage["prompt_tokens"] - cached,
                "cache_read_input_tokens": cached,
                "output_tokens": usage["completion_tokens"],
            },
        }

    @staticmethod
    def events(request, reply, usage):
        whole = _Wire.whole(request, reply, usage)
        start = {"content": [], "stop_reason": None, "usage": whole["usage"] | {"output_tokens": 1}}
        yield _event("message_start", message=whole | start)
        yield _event("ping")
        for index, block in enumerate(whole["content"]):
            empty, deltas = _in_deltas(block, reply.pieces(request))
            yield _event("content_block_start", index=index, content_block=block | empty)
            for delta in deltas:
                yield _event("content_block_delta", index=index, delta=delta)
            yield _event("content_block_stop", index=index)
        written = {"output_tokens": usage["completion_tokens"]}
        yield _event("message_delta", delta={"stop_reason": whole["stop_reason"]}, usage=written)
        yield _event("message_stop")


def _in_deltas(block, pieces):
    if block["type"] == "text":
        return {"text": ""}, ({"type": "text_delta", "text": piece} for piece in pieces)
    if block["type"] == "tool_use":
        pieces = in_pieces(json.dumps(block["input"])) if block["input"] else [""]
        return {"input": {}}, [{"type": "input_json_delta", "partial_json": piece} for piece in pieces]
    deltas = [{"type": f"{name}_delta", name: block[name]} for name in ("thinking", "signature")]
    return {"thinking": "", "signature": ""}, deltas


def _event(kind, **fields):
    return f"event: {kind}\n".encode() + event({"type": kind, **fields})
