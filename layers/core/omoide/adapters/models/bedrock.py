"""Amazon Bedrock through Converse, signed with the AWS credentials at hand."""

import re
from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

import boto3
import urllib3
from botocore import exceptions
from botocore.config import Config

from omoide.adapters.models import converse
from omoide.adapters.models.draft import Draft
from omoide.adapters.models.failures import PassingError, RejectedError, broke_off, cannot_take, failure
from omoide.adapters.models.options import STREAM, Choices, Option
from omoide.adapters.models.provider import Provider
from omoide.adapters.models.turns import (
    alternating,
    defused_turns,
    schema_in_words,
    with_one_system_turn,
    without_tools,
)
from omoide.base.errors import ModelError
from omoide.base.model_calls import ModelRequest, Turn
from omoide.ports import Deadline

_INSIDE_STREAM = {"throttlingException": 429, "validationException": 400}  # these come without a status
_THINKS_BY_DEFAULT = re.compile(r"claude-[a-z]+-([5-9]|preview)")
_THINKS_ONLY_IF_ASKED = re.compile(r"amazon\.|meta\.|cohere\.|claude-3|claude-[a-z]+-4")
_HAS_CACHE = re.compile(r"claude|nova")
_CACHE_POINTS = Option("cache points", called="cach(e|ing)")
_MOST_CACHE_POINTS = 4


class Bedrock(Provider):
    @cached_property
    def _client(self) -> Any:
        config = Config(connect_timeout=5, read_timeout=300, retries={"total_max_attempts": 1})
        return boto3.Session().client("bedrock-runtime", config=config)

    def prepare(self) -> None:
        with suppress(exceptions.BotoCoreError):  # which the first request will report
            _ = self._client

    def _send(self, draft: Draft, choices: Choices, deadline: Deadline) -> None:
        arguments = self._arguments(draft.request, draft.model, choices)
        try:
            if draft.streamed and choices.allows(STREAM):
                with closing(self._client.converse_stream(**arguments)["stream"]) as events:
                    draft.connected(events._raw_stream.shutdown)  # close() would wait for the next event
                    converse.read_stream(events, draft)
            else:
                converse.read_whole(self._client.converse(**arguments), draft)
        except exceptions.ClientError as error:
            raise _failure(error.response) from None
        except (exceptions.ConnectionError, exceptions.HTTPClientError, urllib3.exceptions.HTTPError):
            raise PassingError("The connection to Bedrock failed. Try again shortly.") from None
        except exceptions.BotoCoreError as error:
            cause = type(error).__name__
            raise ModelError(f"Bedrock was not called ({cause}). Check the AWS region and sign-in.") from None
        if not draft.finished:
            raise broke_off()

    def _arguments(self, request: ModelRequest, model: str, choices: Choices) -> dict[str, Any]:
        arguments: dict[str, Any] = {"modelId": model}
        if request.tool_choice == "none":  # Converse has no such choice
            request = replace(request, tools=())
        if choices.allows_tools(request, suspect=False):
            arguments["toolConfig"] = converse.tool_config(request)
        else:
            request = without_tools(request)
        choices.require_images(request)

        output: dict[str, Any] = {}
        if effort := self._effort(model, choices):
            output["effort"] = effort
        if schema := _enforced_schema(request, choices):
            output["textFormat"] = converse.text_format(schema)
        else:
            request = schema_in_words(request)
        if output:
            arguments["outputConfig"] = output

        thinking = "none" if not effort and _THINKS_ONLY_IF_ASKED.search(model) else effort
        cap = choices.cap(request, thinking, self._settings.context)
        arguments["inferenceConfig"] = {"maxTokens": cap, **_sampling(request, choices)}
        return arguments | converse.messages(_turns(request, model, choices))

    def _effort(self, model: str, choices: Choices) -> str:
        """Return the reasoning effort to ask for, or "".

        Converse has no effort `none`, and a model that thinks by default does so at `high`.
        """
        effort = self._settings.reasoning_effort
        if effort in ("", "none"):
            effort = "low" if _THINKS_BY_DEFAULT.search(model) else ""
        return effort if effort and choices.allows(Option("effort", effort), suspect=True) else ""


def _enforced_schema(request: ModelRequest, choices: Choices) -> Mapping[str, Any] | None:
    if not request.wants_format:
        return (
            request.schema if request.schema and choices.allows(Option("textFormat"), suspect=True) else None
        )
    match request.response_format:
        case {"json_schema": {"schema": dict(schema)}}:
            choices.require("response_format", "output_?config|format|schema")
            return schema
    raise cannot_take("response_format")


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
    return choices.allowed(sampling, suspect=True)


def _turns(request: ModelRequest, model: str, choices: Choices) -> list[Turn]:
    turns = defused_turns(alternating(with_one_system_turn(request.turns)))
    places = [place for place, turn in enumerate(turns) if turn.ends_stable_part][-_MOST_CACHE_POINTS:]
    if places and not (_HAS_CACHE.search(model) and choices.allows(_CACHE_POINTS, suspect=True)):
        places = []
    return [replace(turn, ends_stable_part=place in places) for place, turn in enumerate(turns)]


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
    if status == 403 and _CACHE_POINTS.is_named_in(said):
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
