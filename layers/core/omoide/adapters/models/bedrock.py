"""Amazon Bedrock through Converse, signed with the AWS credentials at hand."""

import base64
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

import boto3
import urllib3
from botocore import exceptions
from botocore.config import Config

from omoide.adapters.models.arriving import Draft, PartialCall, TokenCounts, token_count
from omoide.adapters.models.failures import PassingError, RejectedError, broke_off, cannot_take, failure
from omoide.adapters.models.remote_model import CACHE_MARKS, STREAM, Choices, Option, RemoteModel
from omoide.adapters.models.shaping import (
    alternating,
    arguments_of,
    defused_turns,
    in_blocks,
    parts_of_data_url,
    with_cache_marks,
    with_one_system_turn,
    without_tools,
)
from omoide.base.errors import InvalidInputError, ModelError
from omoide.base.model_calls import Image, ModelRequest, Tool, Turn
from omoide.ports import Deadline

_INSIDE_STREAM = {"throttlingException": 429, "validationException": 400}  # these come without a status
_IMAGE_FORMATS = {f"image/{name}": name for name in ("png", "jpeg", "gif", "webp")}
_SAMPLING_NAMES = {"temperature": "temperature", "topP": "top.?p", "stopSequences": "stop.?sequences"}


class Bedrock(RemoteModel):
    @cached_property
    def _client(self) -> Any:
        return new_client()

    def prepare(self) -> None:
        with suppress(exceptions.BotoCoreError):  # which the first request will report
            _ = self._client

    def _send(self, draft: Draft, choices: Choices, deadline: Deadline) -> None:
        arguments = _arguments(draft.request, draft.model, choices)
        with as_our_errors():
            if draft.streamed and choices.allows(STREAM):
                with closing(self._client.converse_stream(**arguments)["stream"]) as events:
                    draft.connected(events._raw_stream.shutdown)  # close() would wait for the next event
                    _read_stream(events, draft)
            else:
                _read_whole(self._client.converse(**arguments), draft)
        if not draft.finished:
            raise broke_off()


def new_client() -> Any:
    config = Config(connect_timeout=5, read_timeout=300, retries={"total_max_attempts": 1})
    return boto3.Session().client("bedrock-runtime", config=config)


@contextmanager
def as_our_errors() -> Iterator[None]:
    try:
        yield
    except exceptions.ClientError as error:
        raise _failure(error.response) from None
    except (exceptions.ConnectionError, exceptions.HTTPClientError, urllib3.exceptions.HTTPError):
        raise PassingError("The connection to Bedrock failed. Try again shortly.") from None
    except exceptions.BotoCoreError as error:
        cause = type(error).__name__
        raise ModelError(f"Bedrock was not called ({cause}). Check the AWS region and sign-in.") from None


def _arguments(request: ModelRequest, model: str, choices: Choices) -> dict[str, Any]:
    arguments: dict[str, Any] = {"modelId": model}
    if request.tool_choice == "none":  # Converse has no such choice
        request = replace(request, tools=())
    if choices.allows_tools(request):
        arguments["toolConfig"] = _tool_config(request)
    else:
        request = without_tools(request)

    output: dict[str, Any] = {}
    if effort := choices.effort(request):
        output["effort"] = effort
    request, schema = choices.with_schema(request)
    if schema:
        structure = {"jsonSchema": {"name": "reply", "schema": json.dumps(schema)}}
        output["textFormat"] = {"type": "json_schema", "structure": structure}
    if output:
        arguments["outputConfig"] = output
    arguments["inferenceConfig"] = {"maxTokens": choices.cap(request, effort), **_sampling(request, choices)}

    turns = alternating(with_one_system_turn(request.turns))
    if choices.family.reads_control_tokens:
        turns = defused_turns(turns)
    return arguments | in_blocks(with_cache_marks(turns, choices.allows_cache_marks()), _blocks)


def _sampling(request: ModelRequest, choices: Choices) -> dict[str, Any]:
    """Return the sampling settings that Converse takes.

    Claude refuses temperature with top_p. Converse has no penalties, and no temperature above 1.
    """
    sampling: dict[str, Any] = {}
    if "temperature" in request.sampling:
        sampling["temperature"] = min(request.sampling["temperature"], 1)
    elif "top_p" in request.sampling:
        sampling["topP"] = request.sampling["top_p"]
    if stops := [stop for stop in request.stop if stop.strip()]:  # the draft stops at the others
        sampling["stopSequences"] = stops
    return {
        name: value
        for name, value in sampling.items()
        if choices.allows(Option(name, called=_SAMPLING_NAMES[name]))
    }


def _blocks(turn: Turn) -> list[Mapping[str, Any]]:
    blocks: list[Mapping[str, Any]] = [*turn.reasoning, *map(_image, turn.images)]
    if turn.role == "tool":
        result = [{"text": turn.content.strip() or "(empty)"}]  # a blank text is refused
        blocks.append({"toolResult": {"toolUseId": turn.call_id, "content": result}})
    elif turn.content.strip():
        blocks.append({"text": turn.content})
    for call in turn.calls:
        blocks.append({"toolUse": {"toolUseId": call.id, "name": call.name, "input": arguments_of(call)}})
    if turn.ends_stable_part:
        blocks.append({"cachePoint": {"type": "default"}})
    return blocks


def _image(image: Image) -> dict[str, Any]:
    media_type, data = parts_of_data_url(image.url)
    with suppress(KeyError, ValueError):
        return {"image": {"format": _IMAGE_FORMATS[media_type], "source": {"bytes": base64.b64decode(data)}}}
    message = "Bedrock takes images only as data: URLs that hold a PNG, JPEG, GIF or WebP in base64."
    raise InvalidInputError(message, field="messages", reason="unsupported")


def _tool_config(request: ModelRequest) -> dict[str, Any]:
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


def _read_whole(reply: Mapping[str, Any], draft: Draft) -> None:
    _read_outcome(reply, draft)
    for block in reply["output"]["message"]["content"]:
        if "reasoningContent" in block:
            draft.reasoning.append(block)
        elif use := block.get("toolUse"):
            draft.calls.append(PartialCall(use["toolUseId"], use["name"], json.dumps(use["input"])))
        elif not draft.refused:
            draft.write(block.get("text", ""))
    draft.finished = True


def _read_stream(events: Any, draft: Draft) -> None:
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
        cached = token_count(usage, "cacheReadInputTokens")
        read = token_count(usage, "inputTokens") + cached + token_count(usage, "cacheWriteInputTokens")
        draft.counts = TokenCounts(read, token_count(usage, "outputTokens"), cached)
    if stop := outcome.get("stopReason"):
        draft.capped = stop in ("max_tokens", "model_context_window_exceeded")
        draft.refused = stop in ("guardrail_intervened", "content_filtered")
        if stop.startswith("malformed"):
            draft.calls.clear()


def _failure(response: dict[str, Any]) -> ModelError:
    error = response["Error"]
    status = response.get("ResponseMetadata", {}).get("HTTPStatusCode") or _INSIDE_STREAM.get(
        error["Code"], 500
    )
    said = error.get("Message") or ""
    if re.search("use.case", said, re.IGNORECASE):
        return ModelError(
            "Bedrock needs this account's use case form before the model's first use. "
            "Submit it from the model catalog in the Bedrock console, and try again some minutes later."
        )
    if status == 403 and CACHE_MARKS.is_named_in(said):
        return RejectedError(status, said)
    if status in (401, 403):
        return ModelError(
            "Bedrock denied access. Allow bedrock:InvokeModel and bedrock:InvokeModelWithResponseStream "
            "for the model, and check that the AWS sign-in has not expired. If the model is not Amazon's, "
            "an administrator must first use it once, which subscribes the account."
        )
    if status == 404 or "inference profile" in said or "model identifier" in said:
        return ModelError(
            "Bedrock has no such model in this region. Set OMOIDE_MODEL to a current id; "
            "most start with us., eu. or global."
        )
    return failure(status, said)
