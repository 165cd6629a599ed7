"""What all remote models share: finding the optional parameters that a server takes, and the deadline."""

import json
from abc import ABC, abstractmethod
from collections.abc import Generator
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

from omoide.adapters.models.failures import RejectedError, retry
from omoide.adapters.models.turns import Draft
from omoide.base.errors import ModelError, ModelUnavailableError
from omoide.base.model_calls import ModelReply, ModelRequest, Turn
from omoide.base.settings import Settings
from omoide.ports import Deadline

THINKING_TOKENS = 4096  # added to the cap of a model that reasons, because its thoughts count against it


@dataclass(frozen=True)
class Option:
    """A parameter that a request can do without. Of several with one name, the first not refused is sent."""

    name: str
    value: Any
    suspect: bool = False  # dropped as well when a server rejects a request without saying why


class Provider(ABC):
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._refused: set[tuple[str, str]] = set()

    @abstractmethod
    def _options(self, request: ModelRequest, model: str) -> list[Option]:
        """Return them with the least missed first."""

    @abstractmethod
    def _send(self, draft: Draft, model: str, options: dict[str, Any], deadline: Deadline) -> None:
        """Make one request, and write the reply into the draft as it arrives."""

    def _default_model(self, deadline: Deadline) -> str:
        raise ModelError(f"The provider {self._settings.provider} has no default model. Set OMOIDE_MODEL.")

    def retirement(self, deadline: Deadline) -> date | None:
        return None

    def stream(self, request: ModelRequest, deadline: Deadline) -> Generator[str | ModelReply, None, None]:
        reply = self.complete(replace(request, partial=True), deadline)
        yield reply.text
        yield reply

    def complete(self, request: ModelRequest, deadline: Deadline) -> ModelReply:
        model = request.model or self._settings.model or self._default_model(deadline)
        draft = Draft(request, model)

        def attempt() -> None:
            draft.parts.clear()
            try:
                self._negotiate(draft, model, deadline)
            except ModelUnavailableError:
                if not draft.usable:  # else keep it: a second try would start from nothing
                    raise

        try:
            retry(attempt, deadline)
        except ModelUnavailableError:
            if not draft.usable:
                raise
        return draft.reply()

    def _negotiate(self, draft: Draft, model: str, deadline: Deadline) -> None:
        offered = self._options(draft.request, model)
        options = [option for option in offered if (model, repr(option)) not in self._refused]
        while True:
            sent: dict[str, Option] = {}
            for option in options:
                sent.setdefault(option.name, option)
            try:
                self._send(draft, model, {name: option.value for name, option in sent.items()}, deadline)
                break
            except RejectedError as error:
                named = [option for option in sent.values() if option.name in error.words]
                blamed = named[:1] or [option for option in sent.values() if option.suspect]
                if not blamed:
                    raise
                options = [option for option in options if option not in blamed]
        # Only a success shows that they were to blame.
        self._refused.update((model, repr(option)) for option in offered if option not in options)


def schema_in_words(request: ModelRequest) -> ModelRequest:
    """For a server that cannot enforce the schema, ask for it in the system turn."""
    if request.schema is None:
        return request
    wish = Turn("system", f"Reply with one JSON object only, in this schema: {json.dumps(request.schema)}")
    return replace(request, turns=(request.turns[0], wish, *request.turns[1:]))
