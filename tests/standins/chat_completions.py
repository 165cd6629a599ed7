"""A scripted reply on the wire, as Chat Completions and plain Completions send it."""

import json

from tests.standins.replies import in_pieces


def whole(request, reply, usage):
    message = {"role": "assistant", "content": reply.text, "refusal": reply.refusal}
    if reply.pages:
        message["annotations"] = [{"type": "url_citation", "url_citation": page} for page in reply.pages]
    if reply.calls:
        message["tool_calls"] = [_call(call, call["arguments"]) for call in reply.calls]
    return _completion(request.json, message, reply.finish) | {"usage": usage}


def events(request, reply, usage):
    body = request.json
    yield event(_completion(body, {"role": "assistant", "content": "", "refusal": None}))
    for piece in reply.pieces(request):
        data = event(_completion(body, {"content": piece}))
        middle = data.rfind(b'"}') - 1  # the network may split a character
        yield from (data[:middle], data[middle:])
    for index, call in enumerate(reply.calls):
        yield event(_completion(body, {"tool_calls": [{"index": index, **_call(call, "")}]}))
        for piece in in_pieces(call["arguments"]):
            yield event(
                _completion(body, {"tool_calls": [{"index": index, "function": {"arguments": piece}}]})
            )
    yield event(_completion(body, {"refusal": reply.refusal} if reply.refusal else {}, reply.finish))
    if body.get("stream_options", {}).get("include_usage"):
        yield event({"model": body["model"], "choices": [], "usage": usage})
    yield b"data: [DONE]\n\n"


def event(value):
    return f"data: {json.dumps(value, ensure_ascii=False)}\n\n".encode(errors="backslashreplace")


def _call(call, arguments):
    return {"id": call["id"], "type": "function", "function": {"name": call["name"], "arguments": arguments}}


def _completion(body, message, finish=None):
    choice = {"index": 0, "finish_reason": finish or None}
    if "prompt" in body:
        choice["text"] = message.get("content", "")
    else:
        choice["delta" if body.get("stream") else "message"] = message
    return {"id": "chatcmpl-1", "created": 0, "model": body["model"], "choices": [choice]}
