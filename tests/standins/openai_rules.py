"""The requests that OpenAI refuses, in the form of Chat Completions."""

import re

from tests.standins.replies import Failure

RETIRED = {"gpt-3.5-turbo", "gpt-4", "gpt-4-turbo", "o3", "o4-mini", "gpt-5", "gpt-5-mini", "gpt-5-nano"}


def refusal(body, route):
    """Return the Failure with which OpenAI meets this request, if any."""
    model = body.get("model", "")
    if not model or not (body.get("messages") or body.get("prompt")):
        return Failure(400, "missing_required_parameter", param="messages" if model else "model")
    if model in RETIRED:
        return Failure(404, "model_not_found")
    if "stream_options" in body and not body.get("stream"):
        return Failure(400, param="stream_options")
    schema = body.get("response_format", {}).get("json_schema", {})
    if schema.get("strict") and not _is_strict(schema.get("schema")):
        return Failure(400, "invalid_json_schema", param="response_format")
    if route != "responses" and any(tool["type"] != "function" for tool in body.get("tools", [])):
        return Failure(400, "invalid_value", param="tools[0].type")
    return _bad_tools(body) or _bad_messages(body.get("messages", [])) or _unsupported(body, route)


def _unsupported(body, route):
    model, effort = body["model"], body.get("reasoning_effort")
    refused = ["reasoning_effort"] if model.startswith("gpt-4") else []
    if model.startswith(("gpt-5", "gpt-6")):
        refused = ["max_tokens", "stop"] + ([] if effort == "none" else ["temperature", "top_p"])
    if re.match(r"gpt-6.*astra|gpt-6\.[12]-sol", model) and effort in ("none", "minimal"):
        return Failure(400, "unsupported_value", param="reasoning_effort")
    if model.startswith("gpt-6.2"):
        refused += [name for name in ("presence_penalty", "frequency_penalty") if body.get(name)]
    if re.match(r"gpt-4|gpt-5\.[1-5]", model):
        refused.append("prompt_cache_options")
        if "'prompt_cache_breakpoint'" in repr(body.get("messages")):
            return Failure(400, "invalid_parameter", param="prompt_cache_breakpoint")
    reasons = model.startswith("gpt-6") and (effort != "none" or model == "gpt-6.1-terra")
    if reasons and "tools" in body and route != "responses":
        message = f"Function tools with reasoning_effort are not supported for {model}. Use /v1/responses."
        return Failure(400, param="reasoning_effort", message=message)
    return next((Failure(400, "unsupported_parameter", param=p) for p in refused if p in body), None)


def _bad_tools(body):
    if "tools" not in body:
        return Failure(400, param="tool_choice") if "tool_choice" in body else None
    if not body["tools"]:
        return Failure(400, "empty_array", param="tools")
    for index, tool in enumerate(body["tools"]):
        if tool["type"] == "web_search":
            continue
        function = tool["function"]
        if not re.fullmatch(r"[\w-]{1,64}", function["name"], re.ASCII):
            return Failure(400, "invalid_value", param=f"tools[{index}].function.name")
        parameters = function.get("parameters", {"type": "object"})
        if parameters.get("type") != "object" or (function.get("strict") and not _is_strict(parameters)):
            return Failure(400, "invalid_function_parameters", param=f"tools[{index}].function.parameters")
    return None


def _bad_messages(messages):
    """Each call must be answered once, by the messages straight after it."""
    unanswered = set()
    for index, message in enumerate(messages):
        if message["role"] == "tool":
            if message["tool_call_id"] not in unanswered:
                return Failure(400, param=f"messages.[{index}].role")
            unanswered.remove(message["tool_call_id"])
        elif unanswered:
            break
        else:
            unanswered = {call["id"] for call in message.get("tool_calls", [])}
        if message.get("content") is None and not message.get("tool_calls"):
            return Failure(400, param=f"messages.[{index}].content")
    return Failure(400, param="messages") if unanswered else None


def _is_strict(node):
    if isinstance(node, list):
        return all(map(_is_strict, node))
    if not isinstance(node, dict):
        return True
    closed = node.get("additionalProperties") is False
    if node.get("type") == "object" and not (closed and {*node.get("required", [])} == {*node["properties"]}):
        return False
    return _is_strict(list(node.values()))
