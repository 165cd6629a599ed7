"""Servers that speak OpenAI's protocol: what to send them, and by which route."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import date
from typing import Any

from omoide.adapters.models import chat_completions, responses
from omoide.adapters.models.arriving import Draft
from omoide.adapters.models.endpoint import Endpoint, understood
from omoide.adapters.models.failures import TOO_LONG, NoSuchModelError, RejectedError, broke_off
from omoide.adapters.models.remote_model import STREAM, Choices, Need, Option, RemoteModel
from omoide.adapters.models.shaping import (
    MOST_CACHE_MARKS,
    alternating,
    chatml,
    defused_turns,
    marked_at,
    schema_in_words,
    with_one_system_turn,
    without_tools,
)
from omoide.base.errors import ContextTooLongError, ModelError, ModelUnavailableError
from omoide.base.model_calls import ModelRequest, Turn
from omoide.base.settings import Settings
from omoide.ports import Deadline

_RESPONSES = Option("responses", called="no such route as responses")
_TOOLS_IN_CHAT = Option("tools in chat", called="/responses|Responses API")
_LATER_SYSTEM_TURN = Option("later system turn", need=Need.SOME, called=r"\bsystem\b|alternate")
_SAMPLING = {  # with how an error names each
    "temperature": "temperature",
    "top_p": "top_p",
    "presence_penalty": r"presence.?penalty|\bpenalty",
    "frequency_penalty": r"frequency.?penalty|\bpenalty",
}


class Chat(RemoteModel):
    def __init__(self, settings: Settings, key: Callable[[], str]) -> None:
        super().__init__(settings)
        self._endpoint = Endpoint(settings, key)
        self._served = ""
        self._template_has_tools: bool | None = None

    def prepare(self) -> None:
        self._endpoint.prepare()

    def retirement(self, deadline: Deadline) -> date | None:
        model = self._settings.default_model or self._default_model(deadline)
        with understood():
            day = self.models(deadline).get(model, {}).get("shutdown_date")
            return date.fromisoformat(day[:10]) if day else None

    def models(self, deadline: Deadline) -> dict[str, Any]:
        """Return what the server lists, by name."""
        with understood():
            listing = self._endpoint.fetch("models", None, deadline)
            return {model["id"]: model for model in listing["data"] or []}

    def _default_model(self, deadline: Deadline) -> str:
        if not self._served and not self._settings.provider_of().is_hosted:
            served = list(self.models(deadline))
            self._served = served[0] if len(served) == 1 else ""
        return self._served or super()._default_model(deadline)

    def _outlives_changes(self, thought: Mapping[str, Any]) -> bool:
        return chat_completions.is_always_wanted_back(thought)

    def _send(self, draft: Draft, choices: Choices, deadline: Deadline) -> None:
        provider = choices.provider
        if provider.cuts_long_prompts_silently and draft.request.estimated_tokens > self._settings.context:
            raise ContextTooLongError(TOO_LONG)
        if provider.drops_tools_silently and draft.request.tools and not self._has_tools(deadline):
            draft.request = without_tools(draft.request)
        request = _Request(draft, choices)
        try:
            self._post(request.route, request.body(), draft, deadline)
        except NoSuchModelError:
            if request.route == "responses" and not draft.request.search:  # a proxy may lack it
                raise RejectedError(404, _RESPONSES.called) from None
            raise

    def _has_tools(self, deadline: Deadline) -> bool:
        if self._template_has_tools is None:
            try:
                with understood():
                    abilities = self._endpoint.fetch("../props", None, deadline)["chat_template_caps"]
                    self._template_has_tools = bool(abilities["supports_tools"])
            except ModelUnavailableError:
                raise
            except ModelError:  # an older server, or a proxy
                self._template_has_tools = True
        return self._template_has_tools

    def _post(self, route: str, body: dict[str, Any], draft: Draft, deadline: Deadline) -> None:
        reader = responses.Reader(draft) if route == "responses" else chat_completions.Reader(draft)
        with understood():
            for event in self._endpoint.events(route, body, deadline, draft.connected):
                if event is None:
                    draft.finished = True
                else:
                    reader.read(event)
        if not draft.finished:
            raise broke_off()


class ChatML(Chat):
    """A ChatML model behind plain Completions."""

    def _send(self, draft: Draft, choices: Choices, deadline: Deadline) -> None:
        body = {
            "model": draft.model,
            "prompt": chatml(draft.request),
            "stop": ["<|im_end|>", "<|im_start|>"],
            "max_tokens": choices.cap(draft.request, "none"),
            **_sampling(draft.request, choices),
            **_streaming(draft, choices),
        }
        self._post("completions", body, draft, deadline)


class _Request:
    """One try's route and body."""

    def __init__(self, draft: Draft, choices: Choices) -> None:
        self._draft, self._choices, self._provider = draft, choices, choices.provider
        self._is_for_openai = self._provider.dialect == "openai"
        request = draft.request
        if request.tool_choice == "none" and self._provider.ignores_tool_choice:
            request = replace(request, tools=())
        if request.tools and not choices.allows_tools(request):
            request = without_tools(request)
        self._request = request
        chat_takes_tools = self._chat_takes_tools()  # before the effort, so that it is blamed first
        self._effort = choices.effort(request)
        self._reasons = self._effort not in ("", "none")
        tools_need_responses = request.tools and (self._reasons or not chat_takes_tools)
        if self._is_for_openai and (request.search or (tools_need_responses and choices.allows(_RESPONSES))):
            self.route = "responses"
        else:
            self.route = "chat/completions"

    def body(self) -> dict[str, Any]:
        cap = self._choices.cap(self._request, self._effort)
        own = self._responses_body(cap) if self.route == "responses" else self._chat_body(cap)
        storage = self._choices.allowed({"store": False} if self._is_for_openai else {})
        return {"model": self._draft.model, **own, **self._caching(), **storage}

    def _chat_body(self, cap: int) -> dict[str, Any]:
        request, response_format = self._request, self._response_format()
        body = {
            "messages": [
                chat_completions.message(turn, self._provider) for turn in self._turns(response_format)
            ],
            self._cap_name(): cap,
            **self._sampling(),
            **_streaming(self._draft, self._choices),
        }
        if self._effort:
            body["reasoning_effort"] = self._effort
        if self._provider.template_can_stop_thinking:
            body |= self._choices.allowed({"chat_template_kwargs": {"enable_thinking": self._reasons}})
        if request.stop:  # the draft stops there in any case
            body |= self._choices.allowed({"stop": list(request.stop)})
        if response_format:
            body["response_format"] = response_format
        if request.search:
            body["tools"] = [chat_completions.search_tool(request.search, self._provider.search_tool)]
        elif request.tools:
            body["tools"] = [chat_completions.tool(each) for each in request.tools]
            if request.tool_choice is not None:
                body["tool_choice"] = request.tool_choice
        return body

    def _responses_body(self, cap: int) -> dict[str, Any]:
        request, response_format = self._request, self._response_format()
        body = {
            "input": [item for turn in self._turns(response_format) for item in responses.items(turn)],
            "max_output_tokens": max(cap, responses.FEWEST_TOKENS),
            **{name: value for name, value in self._sampling().items() if "penalty" not in name},
        }
        if request.search:
            body["tools"] = [{"type": self._provider.search_tool, **request.search.location}]
            body |= self._choices.allowed({"max_tool_calls": request.search.most_queries})
        else:
            body["tools"] = [responses.tool(each) for each in request.tools]
            body["include"] = ["reasoning.encrypted_content"]
        if self._draft.streamed and self._choices.allows(STREAM):
            body["stream"] = True
        if self._effort:
            body["reasoning"] = {"effort": self._effort}
        if response_format:
            body["text"] = {"format": responses.flattened(response_format)}
        if request.tool_choice is not None:
            body["tool_choice"] = responses.flattened(request.tool_choice)
        return body

    def _chat_takes_tools(self) -> bool:
        if not (self._request.tools and self._is_for_openai):
            return True
        return not self._choices.family.tools_need_responses and self._choices.allows(_TOOLS_IN_CHAT)

    def _cap_name(self) -> str:
        """Return the name of the cap on tokens.

        OpenAI's models refuse max_tokens, and Ollama ignores max_completion_tokens.
        """
        old, new = "max_tokens", "max_completion_tokens"
        usual, other = (new, old) if self._is_for_openai else (old, new)
        return usual if self._choices.allows(Option(usual)) else other

    def _sampling(self) -> dict[str, float]:
        return {} if self._is_for_openai and self._reasons else _sampling(self._request, self._choices)

    def _response_format(self) -> Mapping[str, Any] | None:
        if self._request.wants_format:
            self._choices.require("response_format", r"response_format|text\.format|json_(schema|object)")
            return self._request.response_format
        if self._request.schema is None:
            return None
        if self._choices.allows(Option("response_format", "json_schema", called="response.?format|schema")):
            strict = {"name": "reply", "strict": True, "schema": self._request.schema}
            return {"type": "json_schema", "json_schema": strict}
        if self._choices.allows(
            Option("response_format", "json_object", called="response.?format|json_object")
        ):
            return {"type": "json_object"}
        return None

    def _turns(self, response_format: Mapping[str, Any] | None) -> list[Turn]:
        is_enforced = self._provider.enforces_schemas and "json_schema" in (response_format or {})
        turns: Sequence[Turn] = (self._request if is_enforced else schema_in_words(self._request)).turns
        if any(turn.role == "system" for turn in turns[1:]) and not self._takes_later_system_turn():
            turns = with_one_system_turn(turns)
        turns = alternating(turns)
        if self._choices.family.reads_control_tokens:
            turns = defused_turns(turns)
        return marked_at(turns, _places_to_mark(turns) if self._choices.allows_cache_marks() else [])

    def _takes_later_system_turn(self) -> bool:
        return self._provider.takes_later_system_turns and self._choices.allows(_LATER_SYSTEM_TURN)

    def _caching(self) -> dict[str, Any]:
        caching: dict[str, Any] = {}
        if self._provider.cache_key_field and self._request.cache_key:
            caching |= self._choices.allowed({self._provider.cache_key_field: self._request.cache_key})
        if self._is_for_openai and self._choices.allows_cache_marks():
            # Otherwise OpenAI also charges for caching the end, which is never read back.
            caching["prompt_cache_options"] = {"mode": "explicit"}
        return caching


def _sampling(request: ModelRequest, choices: Choices) -> dict[str, float]:
    given = {name: request.sampling[name] for name in _SAMPLING if name in request.sampling}
    return {
        name: value
        for name, value in given.items()
        if choices.allows(Option(name, value, called=_SAMPLING[name]))
    }


def _streaming(draft: Draft, choices: Choices) -> dict[str, Any]:
    if not (draft.streamed and choices.allows(STREAM)):
        return {}
    return {"stream": True, **choices.allowed({"stream_options": {"include_usage": True}})}


def _places_to_mark(turns: Sequence[Turn]) -> list[int]:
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
    return sorted(places)[-MOST_CACHE_MARKS:]
