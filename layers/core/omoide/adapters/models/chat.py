"""Servers that speak OpenAI's protocol: OpenAI, Azure and local ones, and ChatML over plain Completions."""

from collections.abc import Callable
from datetime import date
from typing import Any

from omoide.adapters.models import chat_completions, responses
from omoide.adapters.models.chat_request import NO_RESPONSES_ROUTE, ChatRequest, sampling, streaming
from omoide.adapters.models.draft import Draft
from omoide.adapters.models.endpoint import Endpoint, understood
from omoide.adapters.models.failures import TOO_LONG, NoSuchModelError, RejectedError, broke_off
from omoide.adapters.models.openai_models import DEFAULT_MODEL, is_by_openai
from omoide.adapters.models.options import Choices
from omoide.adapters.models.provider import Provider
from omoide.adapters.models.turns import chatml, without_tools
from omoide.base.errors import ContextTooLongError, ModelError, ModelUnavailableError
from omoide.base.settings import Settings
from omoide.ports import Deadline


class Chat(Provider):
    def __init__(self, settings: Settings, key: Callable[[], str]) -> None:
        super().__init__(settings)
        self._endpoint = Endpoint(settings, key)
        self._served = ""

    def prepare(self) -> None:
        self._endpoint.prepare()

    def retirement(self, deadline: Deadline) -> date | None:
        model = self._settings.model or self._default_model(deadline)
        with understood():
            day = self.models(deadline).get(model, {}).get("shutdown_date")
            return date.fromisoformat(day[:10]) if day else None

    def models(self, deadline: Deadline) -> dict[str, Any]:
        """Return what the server lists, by name."""
        with understood():
            listing = self._endpoint.fetch("models", None, deadline)
            return {model["id"]: model for model in listing["data"] or []}

    def _default_model(self, deadline: Deadline) -> str:
        if self._settings.provider == "openai":
            return DEFAULT_MODEL
        if not self._served and self._settings.provider != "azure":
            served = list(self.models(deadline))
            self._served = served[0] if len(served) == 1 else ""
        return self._served or super()._default_model(deadline)

    def _send(self, draft: Draft, choices: Choices, deadline: Deadline) -> None:
        if self._settings.provider == "ollama" and draft.request.estimated_tokens > self._settings.context:
            raise ContextTooLongError(TOO_LONG)  # it would not say so
        by_openai = (
            self._endpoint.is_openai or self._settings.provider == "azure" or is_by_openai(draft.model)
        )
        request = ChatRequest(draft, choices, self._settings, by_openai)
        try:
            self._post(request.route, request.body(), draft, deadline)
        except NoSuchModelError:
            if request.route == "responses":  # a proxy may lack it
                raise RejectedError(404, NO_RESPONSES_ROUTE) from None
            raise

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
    def _send(self, draft: Draft, choices: Choices, deadline: Deadline) -> None:
        body = {
            "model": draft.model,
            "prompt": chatml(draft.request),
            "stop": ["<|im_end|>", "<|im_start|>"],
            "max_tokens": choices.cap(draft.request, "none", self._settings.context),
            **sampling(draft.request, choices),
            **streaming(draft, choices, suspect=True),
        }
        self._post("completions", body, draft, deadline)


class LlamaCpp(Chat):
    """A llama.cpp server.

    It drops tools without a word where the model's template has no place for them, so ask it first.
    """

    _has_tools: bool | None = None

    def _send(self, draft: Draft, choices: Choices, deadline: Deadline) -> None:
        if draft.request.tools:
            if self._has_tools is None:
                self._has_tools = self._template_has_tools(deadline)
            if not self._has_tools:
                draft.request = without_tools(draft.request)
        super()._send(draft, choices, deadline)

    def _template_has_tools(self, deadline: Deadline) -> bool:
        try:
            with understood():
                return bool(
                    self._endpoint.fetch("../props", None, deadline)["chat_template_caps"]["supports_tools"]
                )
        except ModelUnavailableError:
            raise
        except ModelError:  # an older server, or a proxy
            return True
