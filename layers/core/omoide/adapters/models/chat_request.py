"""Deciding what to send to a server that speaks OpenAI's protocol, and by which route."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from omoide.adapters.models import chat_completions, openai_models, responses
from omoide.adapters.models.draft import Draft
from omoide.adapters.models.options import STREAM, Choices, Need, Option
from omoide.adapters.models.turns import (
    alternating,
    defused_turns,
    schema_in_words,
    with_one_system_turn,
    without_tools,
)
from omoide.base.model_calls import ModelRequest, Turn
from omoide.base.settings import Settings

NO_RESPONSES_ROUTE = "no such route as responses"
_RESPONSES = Option("responses", called=NO_RESPONSES_ROUTE)
_TOOLS_IN_CHAT = Option("tools in chat", called="/responses|Responses API")
_LATER_SYSTEM_TURN = Option("later system turn", need=Need.SOME, called=r"\bsystem\b|alternate")
_BREAKPOINTS = Option("cache breakpoints", called="prompt_cache_(breakpoint|options)")
_MOST_BREAKPOINTS = 4
_SAMPLING = ("temperature", "top_p", "presence_penalty", "frequency_penalty")


class ChatRequest:
    """One try's route and body. OpenAI names what it refuses; elsewhere, options are suspects."""

    def __init__(self, draft: Draft, choices: Choices, settings: Settings, by_openai: bool) -> None:
        self._draft, self._choices, self._settings, self._by_openai = draft, choices, settings, by_openai
        self._model, self._request = draft.model, draft.request
        if self._request.tool_choice == "none" and settings.provider == "ollama":  # it ignores tool_choice
            self._request = replace(self._request, tools=())
        if self._request.tools and not choices.allows_tools(self._request, suspect=not by_openai):
            self._request = without_tools(self._request)
        choices.require_images(self._request)
        self.route = "chat/completions"
        may_chat = self._chat_may_have_tools()
        self._effort = self._choose_effort()
        reasons = self._effort not in ("", "none")
        if self._request.tools and by_openai and (reasons or not may_chat) and choices.allows(_RESPONSES):
            self.route = "responses"

    def body(self) -> dict[str, Any]:
        thinking = "none" if openai_models.never_thinks(self._model) else self._effort
        cap = self._choices.cap(self._request, thinking, self._settings.context)
        own = self._responses_body(cap) if self.route == "responses" else self._chat_body(cap)
        return {"model": self._model, **own, **self._caching(), **self._choices.allowed(self._storage())}

    def _chat_body(self, cap: int) -> dict[str, Any]:
        request, response_format = self._request, self._response_format()
        body = {
            "messages": [chat_completions.message(turn) for turn in self._turns(response_format)],
            self._cap_name(): cap,
            **self._sampling(),
            **streaming(self._draft, self._choices, suspect=not self._by_openai),
        }
        if self._effort:
            body["reasoning_effort"] = self._effort
        if self._settings.provider in ("llama.cpp", "vllm") and self._effort in ("", "none"):
            body |= self._choices.allowed({"chat_template_kwargs": {"enable_thinking": False}}, suspect=True)
        if request.stop:  # the draft stops there in any case
            body |= self._choices.allowed({"stop": list(request.stop)}, suspect=not self._by_openai)
        if response_format:
            body["response_format"] = response_format
        if request.tools:
            body["tools"] = [chat_completions.tool(each) for each in request.tools]
            if request.tool_choice is not None:
                body["tool_choice"] = request.tool_choice
        return body

    def _responses_body(self, cap: int) -> dict[str, Any]:
        request, response_format = self._request, self._response_format()
        body = {
            "input": [item for turn in self._turns(response_format) for item in responses.items(turn)],
            "max_output_tokens": max(cap, responses.FEWEST_TOKENS),
            "tools": [responses.tool(each) for each in request.tools],
            "include": ["reasoning.encrypted_content"],
            **{name: value for name, value in self._sampling().items() if "penalty" not in name},
        }
        if self._draft.streamed and self._choices.allows(STREAM):
            body["stream"] = True
        if self._effort:
            body["reasoning"] = {"effort": self._effort}
        if response_format:
            body["text"] = {"format": responses.flattened(response_format)}
        if request.tool_choice is not None:
            body["tool_choice"] = responses.flattened(request.tool_choice)
        return body

    def _chat_may_have_tools(self) -> bool:
        if not (self._request.tools and self._by_openai):
            return True
        return not openai_models.has_tools_only_in_responses(self._model) and self._choices.allows(
            _TOOLS_IN_CHAT
        )

    def _choose_effort(self) -> str:
        least = openai_models.least_efforts(self._model, self._by_openai)
        for effort in filter(None, [self._settings.reasoning_effort, *least]):
            option = Option("reasoning_effort", effort, called="reasoning.effort")
            if self._choices.allows(option, suspect=not self._by_openai):
                return effort
        return ""

    def _cap_name(self) -> str:
        """Return the name of the cap on tokens.

        OpenAI's models refuse max_tokens, and Ollama ignores max_completion_tokens.
        """
        old, new = "max_tokens", "max_completion_tokens"
        usual, other = (new, old) if self._by_openai else (old, new)
        return usual if self._choices.allows(Option(usual)) else other

    def _sampling(self) -> dict[str, float]:
        if self._by_openai and self._effort not in ("", "none"):
            return {}
        return sampling(self._request, self._choices)

    def _response_format(self) -> Mapping[str, Any] | None:
        if self._request.wants_format:
            self._choices.require("response_format", r"response_format|text\.format|json_(schema|object)")
            return self._request.response_format
        if self._request.schema is None:
            return None
        if self._choices.allows(Option("response_format", "json_schema")):
            strict = {"name": "reply", "strict": True, "schema": self._request.schema}
            return {"type": "json_schema", "json_schema": strict}
        return (
            {"type": "json_object"}
            if self._choices.allows(Option("response_format", "json_object"))
            else None
        )

    def _turns(self, response_format: Mapping[str, Any] | None) -> list[Turn]:
        enforced = response_format and "json_schema" in response_format
        turns: Sequence[Turn] = (self._request if enforced else schema_in_words(self._request)).turns
        if any(turn.role == "system" for turn in turns[1:]) and not self._takes_later_system_turn():
            turns = with_one_system_turn(turns)
        turns = alternating(turns)
        if not openai_models.is_by_openai(self._model):
            turns = defused_turns(turns)
        places = _breakpoint_places(turns) if self._takes_breakpoints() else []
        return [
            replace(turn, ends_stable_part=place in places)
            if turn.ends_stable_part or place in places
            else turn
            for place, turn in enumerate(turns)
        ]

    def _takes_later_system_turn(self) -> bool:
        hosted = self._settings.provider in ("openai", "azure")
        return hosted and self._choices.allows(_LATER_SYSTEM_TURN, suspect=not self._by_openai)

    def _takes_breakpoints(self) -> bool:
        return openai_models.takes_cache_breakpoints(self._model) and self._choices.allows(_BREAKPOINTS)

    def _caching(self) -> dict[str, Any]:
        caching: dict[str, Any] = {}
        if self._by_openai and self._request.cache_key:
            caching |= self._choices.allowed({"prompt_cache_key": self._request.cache_key})
        if self._takes_breakpoints():
            # Otherwise OpenAI also charges for caching the end, which is never read back.
            caching["prompt_cache_options"] = {"mode": "explicit"}
        return caching

    def _storage(self) -> dict[str, bool]:
        return {"store": False} if self._by_openai else {}


def sampling(request: ModelRequest, choices: Choices) -> dict[str, float]:
    given = {name: request.sampling[name] for name in _SAMPLING if name in request.sampling}
    return {name: value for name, value in given.items() if choices.allows(Option(name, value))}


def streaming(draft: Draft, choices: Choices, *, suspect: bool) -> dict[str, Any]:
    if not (draft.streamed and choices.allows(STREAM, suspect=suspect)):
        return {}
    return {"stream": True, **choices.allowed({"stream_options": {"include_usage": True}}, suspect=suspect)}


def _breakpoint_places(turns: Sequence[Turn]) -> list[int]:
    """Return the places of the turns to mark.

    An assistant's turn cannot carry a mark, so the turn before it does. OpenAI reads its cache only at a
    mark, so the previous prompt's mark, one question earlier, is made again.
    """
    markable = [place for place, turn in enumerate(turns) if turn.role != "assistant"]
    ends = [place for place, turn in enumerate(turns) if turn.ends_stable_part]
    places = {max(place for place in markable if place <= end) for end in ends}
    if places:
        places.update(
            [place for place in markable if place < max(places) and turns[place].role == "user"][-1:]
        )
    return sorted(places)[-_MOST_BREAKPOINTS:]
