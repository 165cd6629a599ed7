"""Chat Completions, as OpenAI, Azure and local servers speak it, and ChatML over plain Completions."""

import re
from collections.abc import Callable
from datetime import date
from typing import Any

from omoide.adapters.models.endpoint import Endpoint, understood
from omoide.adapters.models.failures import TOO_LONG, PassingError, retry
from omoide.adapters.models.provider import THINKING_TOKENS, Option, Provider, schema_in_words
from omoide.adapters.models.turns import Draft, alternating, chatml
from omoide.base.errors import ContextTooLongError
from omoide.base.model_calls import ModelRequest
from omoide.base.settings import Settings
from omoide.ports import Deadline

DEFAULT_MODEL = "gpt-6-luna"
_SAMPLING = ("temperature", "top_p", "presence_penalty", "frequency_penalty")
_OPENAI_MODEL = re.compile(r"(openai/|ft:)?(gpt-[4-9]|o\d)")
_TAKES_NO_EFFORT = re.compile(r"gpt-4|-chat-latest|-pro\b")
_ALWAYS_THINKS = re.compile(r"gpt-6[\d.]*-astra|gpt-6\.\d+-sol|gpt-oss|-codex")


class Chat(Provider):
    _route = "chat/completions"

    def __init__(self, settings: Settings, key: Callable[[], str]) -> None:
        super().__init__(settings)
        self._endpoint = Endpoint(settings, key)
        self._served = ""

    def retirement(self, deadline: Deadline) -> date | None:
        model = self._settings.model or self._default_model(deadline)
        with understood():
            day = self._models(deadline).get(model, {}).get("shutdown_date")
            return date.fromisoformat(day[:10]) if day else None

    def _models(self, deadline: Deadline) -> dict[str, Any]:
        [listing] = retry(lambda: list(self._endpoint.call("models", None, deadline)), deadline)
        return {model["id"]: model for model in listing["data"]}

    def _default_model(self, deadline: Deadline) -> str:
        if self._settings.provider == "openai":
            return DEFAULT_MODEL
        if not self._served and self._settings.provider != "azure":
            with understood():
                served = list(self._models(deadline))
            self._served = served[0] if len(served) == 1 else ""
        return self._served or super()._default_model(deadline)

    def _by_openai(self, model: str) -> bool:
        hosted = self._endpoint.is_openai or self._settings.provider == "azure"
        return hosted or bool(_OPENAI_MODEL.match(model))

    def _options(self, request: ModelRequest, model: str) -> list[Option]:
        by_openai, chosen = self._by_openai(model), self._settings.reasoning_effort
        if _ALWAYS_THINKS.search(model):
            efforts = ["low"]
        elif by_openai:
            efforts = [] if _TAKES_NO_EFFORT.search(model) else ["none", "low"]
        else:
            efforts = ["none"]
        options = _common_options(request, strange=not by_openai)
        options += [Option("reasoning_effort", each, not by_openai) for each in (chosen, *efforts) if each]
        if self._settings.provider in ("llama.cpp", "vllm") and chosen in ("", "none"):
            options.append(Option("chat_template_kwargs", {"enable_thinking": False}, suspect=True))
        if by_openai:
            options.append(Option("store", False))
        # OpenAI's models refuse max_tokens, and Ollama ignores max_completion_tokens.
        options.append(Option("max_completion_tokens" if by_openai else "max_tokens", None))
        if request.schema is not None:
            strict = {"name": "reply", "strict": True, "schema": request.schema}
            options.append(Option("response_format", {"type": "json_schema", "json_schema": strict}))
            options.append(Option("response_format", {"type": "json_object"}))
        return options

    def _body(self, request: ModelRequest, model: str, options: dict[str, Any]) -> dict[str, Any]:
        if "json_schema" not in options.get("response_format", {}):
            request = schema_in_words(request)
        thinks = options.get("reasoning_effort", "none") != "none"
        if thinks and self._by_openai(model):
            options = {name: value for name, value in options.items() if name not in _SAMPLING}
        caps = ["max_tokens", "max_completion_tokens"][:: -1 if self._by_openai(model) else 1]
        cap = caps[0] if caps[0] in options else caps[1]
        messages = [{"role": turn.role, "content": turn.content} for turn in alternating(request.turns)]
        return {"messages": messages, **options, cap: request.max_tokens + thinks * THINKING_TOKENS}

    def _send(self, draft: Draft, model: str, options: dict[str, Any], deadline: Deadline) -> None:
        if self._settings.provider == "ollama" and draft.request.estimated_tokens > self._settings.context:
            raise ContextTooLongError(TOO_LONG)  # it would not say so
        body = {"model": model, **self._body(draft.request, model, options)}
        if "stream" not in body:
            body.pop("stream_options", None)
        with understood():
            for event in self._endpoint.call(self._route, body, deadline):
                _take(event, draft)
                draft.finished |= "stream" not in body
        if not draft.finished:
            raise PassingError("The model's reply broke off. Ask again.")


class ChatML(Chat):
    _route = "completions"

    def _options(self, request: ModelRequest, model: str) -> list[Option]:
        return _common_options(request, strange=True)

    def _body(self, request: ModelRequest, model: str, options: dict[str, Any]) -> dict[str, Any]:
        prompt = chatml(schema_in_words(request).turns)
        stop = ["<|im_end|>", "<|im_start|>"]
        return {"prompt": prompt, "stop": stop, "max_tokens": request.max_tokens, **options}


def _common_options(request: ModelRequest, strange: bool) -> list[Option]:
    streaming = [Option("stream_options", {"include_usage": True}, strange), Option("stream", True)]
    sampling = [Option(name, request.sampling[name]) for name in _SAMPLING if name in request.sampling]
    return sampling + (streaming if request.partial else [])


def _take(event: Any, draft: Draft) -> None:
    """Add a whole reply, or one event of a stream, to the draft."""
    draft.model = str(event.get("model") or draft.model)
    if usage := event.get("usage"):
        draft.input_tokens = int(usage.get("prompt_tokens") or 0)
        draft.output_tokens = int(usage.get("completion_tokens") or 0)
    for choice in event["choices"][:1]:
        message = choice.get("message") or choice.get("delta") or {}
        content = message.get("content") or choice.get("text") or ""
        if not isinstance(content, str):
            content = "".join(part["text"] for part in content if part["type"] == "text")
        draft.parts.append(content)
        finish = choice.get("finish_reason")
        draft.refused |= bool(message.get("refusal")) or finish == "content_filter"
        draft.capped |= finish == "length"
        draft.finished |= bool(finish)
