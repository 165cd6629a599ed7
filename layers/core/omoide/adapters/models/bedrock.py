"""Amazon Bedrock through Converse, signed with the AWS credentials at hand."""

import json
from functools import cached_property
from typing import Any

import boto3
import urllib3
from botocore import exceptions
from botocore.config import Config

from omoide.adapters.models.failures import PassingError, failure, too_slow
from omoide.adapters.models.provider import THINKING_TOKENS, Option, Provider, schema_in_words
from omoide.adapters.models.turns import Draft, alternating
from omoide.base.errors import ModelError
from omoide.base.model_calls import ModelRequest
from omoide.ports import Deadline

_INSIDE_STREAM = {"throttlingException": 429, "validationException": 400}  # these come without a status


class Bedrock(Provider):
    @cached_property
    def _client(self) -> Any:
        config = Config(connect_timeout=5, read_timeout=300, retries={"total_max_attempts": 1})
        return boto3.Session().client("bedrock-runtime", config=config)

    def _options(self, request: ModelRequest, model: str) -> list[Option]:
        options = []
        # Claude refuses the two together. Converse has no penalties, and no temperature above 1.
        if "temperature" in request.sampling:
            options.append(Option("temperature", min(request.sampling["temperature"], 1), suspect=True))
        elif "top_p" in request.sampling:
            options.append(Option("topP", request.sampling["top_p"], suspect=True))
        if self._settings.reasoning_effort not in ("", "none"):
            options.append(Option("effort", self._settings.reasoning_effort, suspect=True))
        if request.schema is not None:
            structure = {"jsonSchema": {"name": "reply", "schema": json.dumps(request.schema)}}
            options.append(
                Option("textFormat", {"type": "json_schema", "structure": structure}, suspect=True)
            )
        return options

    def _send(self, draft: Draft, model: str, options: dict[str, Any], deadline: Deadline) -> None:
        arguments = {"modelId": model, **_arguments(draft.request, options)}
        try:
            if draft.request.partial:
                _read_stream(self._client.converse_stream(**arguments)["stream"], draft, deadline)
            else:
                reply = self._client.converse(**arguments)
                draft.parts += [block.get("text", "") for block in reply["output"]["message"]["content"]]
                _take(reply, draft)
        except exceptions.ClientError as error:
            raise _failure(error.response) from None
        except (exceptions.ConnectionError, exceptions.HTTPClientError, urllib3.exceptions.HTTPError):
            raise PassingError("The connection to Bedrock failed. Try again shortly.") from None
        except exceptions.BotoCoreError as error:
            cause = type(error).__name__
            raise ModelError(f"Bedrock was not called ({cause}). Check the AWS region and sign-in.") from None
        if not draft.finished:
            raise PassingError("The model's reply broke off. Ask again.")


def _arguments(request: ModelRequest, options: dict[str, Any]) -> dict[str, Any]:
    turns = alternating((request if "textFormat" in options else schema_in_words(request)).turns)
    sampling = {name: options[name] for name in ("temperature", "topP") if name in options}
    output = {name: options[name] for name in ("effort", "textFormat") if name in options}
    cap = request.max_tokens + ("effort" in options) * THINKING_TOKENS
    return {
        "system": [{"text": turn.content} for turn in turns if turn.role == "system"],
        "messages": [{"role": t.role, "content": [{"text": t.content}]} for t in turns if t.role != "system"],
        "inferenceConfig": {"maxTokens": cap, **sampling},
        **({"outputConfig": output} if output else {}),
    }


def _read_stream(stream: Any, draft: Draft, deadline: Deadline) -> None:
    try:
        for event in stream:
            draft.parts.append(event.get("contentBlockDelta", {}).get("delta", {}).get("text", ""))
            _take(event.get("messageStop") or event.get("metadata") or {}, draft)
            if not deadline.left:
                raise too_slow()
    finally:
        stream.close()


def _take(outcome: dict[str, Any], draft: Draft) -> None:
    if usage := outcome.get("usage"):
        draft.input_tokens, draft.output_tokens = usage["inputTokens"], usage["outputTokens"]
    if stop := outcome.get("stopReason"):
        draft.finished = True
        draft.capped = stop in ("max_tokens", "model_context_window_exceeded")
        draft.refused = stop in ("guardrail_intervened", "content_filtered")


def _failure(response: dict[str, Any]) -> ModelError:
    error = response["Error"]
    status = response.get("ResponseMetadata", {}).get("HTTPStatusCode") or _INSIDE_STREAM.get(
        error["Code"], 500
    )
    said = error.get("Message") or ""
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
