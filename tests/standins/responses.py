"""A request of the Responses API read as one of Chat Completions, and a scripted reply on its wire."""

from tests.standins.chat_completions import event

THOUGHTS = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "sealed"}


def as_chat(body):
    chat = {name: value for name, value in body.items() if name not in ("input", "reasoning", "text")}
    chat["messages"] = _messages(body["input"])
    chat["tools"] = [{"type": tool["type"], "function": tool} for tool in body["tools"]]
    if "reasoning" in body:
        chat["reasoning_effort"] = body["reasoning"]["effort"]
    return chat


def _messages(items):
    messages = []
    for item in items:
        if "role" in item:
            messages.append({"role": item["role"], "content": item["content"]})
        elif item["type"] == "function_call_output":
            messages.append({"role": "tool", "tool_call_id": item["call_id"], "content": item["output"]})
        elif item["type"] == "function_call":
            if messages[-1]["role"] != "assistant":
                messages.append({"role": "assistant", "content": None})
            messages[-1].setdefault("tool_calls", []).append({"id": item["call_id"], "function": item})
    return messages


def whole(request, reply, usage):
    reason = {"length": "max_output_tokens", "content_filter": "content_filter"}.get(reply.finish)
    return {
        "object": "response",
        "model": request.json["model"],
        "status": "incomplete" if reason else "completed",
        "error": None,
        "incomplete_details": {"reason": reason} if reason else None,
        "output": _output(reply),
        "usage": {
            "input_tokens": usage["prompt_tokens"],
            "input_tokens_details": usage["prompt_tokens_details"],
            "output_tokens": usage["completion_tokens"],
        },
    }


def events(request, reply, usage):
    yield _event("response.created", response={"status": "in_progress", "error": None})
    for item in _output(reply):
        if item["type"] == "message":
            for piece in reply.pieces(request):
                yield _event("response.output_text.delta", delta=piece)
        yield _event("response.output_item.done", item=item)
    response = whole(request, reply, usage)
    yield _event(f"response.{response['status']}", response=response)


def _event(kind, **fields):
    return f"event: {kind}\n".encode() + event({"type": kind, **fields})


def _output(reply):
    items = [THOUGHTS]
    if reply.text or reply.refusal:
        cited = [{"type": "url_citation", **page} for page in reply.pages]
        said = {"type": "output_text", "text": reply.text, "annotations": cited}
        part = {"type": "refusal", "refusal": reply.refusal} if reply.refusal else said
        items.append(
            {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": [part]}
        )
    for call in reply.calls:
        items.append(
            {
                "type": "function_call",
                "call_id": call["id"],
                "name": call["name"],
                "arguments": call["arguments"],
            }
        )
    return items
