"""What all remote models share: retrying before the first piece, and asking without what a server refuses."""

import time
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from functools import partial
from itertools import count

from omoide.adapters.models.draft import TICK_SECONDS, Draft, Stream, final_reply
from omoide.adapters.models.failures import PassingError, RejectedError, seconds_before_retry
from omoide.adapters.models.options import Choices, Refusals
from omoide.base.errors import ContextTooLongError, ModelError
from omoide.base.model_calls import ModelReply, ModelRequest
from omoide.base.settings import Settings
from omoide.ports import Deadline


class Provider(ABC):
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._refusals: defaultdict[str, Refusals] = defaultdict(Refusals)
        self._had_unopened_thoughts: dict[str, bool] = {}

    @abstractmethod
    def _send(self, draft: Draft, choices: Choices, deadline: Deadline) -> None:
        """Make one request, and write the reply into the draft as it arrives, until it is finished."""

    @abstractmethod
    def prepare(self) -> None:
        """Load what the first request will need, such as its client and its key."""

    def _default_model(self, deadline: Deadline) -> str:
        raise ModelError(f"The provider {self._settings.provider} has no default model. Set OMOIDE_MODEL.")

    def retirement(self, deadline: Deadline) -> date | None:
        return None

    def stream(self, request: ModelRequest, deadline: Deadline) -> Stream:
        return self._call(request, deadline, streamed=True)

    def complete(self, request: ModelRequest, deadline: Deadline) -> ModelReply:
        return final_reply(self._call(request, deadline, streamed=False))

    def _call(self, request: ModelRequest, deadline: Deadline, *, streamed: bool) -> Stream:
        model = request.model or self._settings.model or self._default_model(deadline)
        expected = self._had_unopened_thoughts.get(model, False)
        for attempt in count(1):
            draft = Draft(request, model, streamed=streamed, expects_unopened_thoughts=expected)
            try:
                yield from draft.relay(partial(self._send_until_accepted, deadline=deadline), deadline)
                return
            except PassingError as error:
                yield from _ticks(seconds_before_retry(error, attempt, deadline))
            finally:
                if draft.finished:
                    self._had_unopened_thoughts[model] = draft.text.had_unopened_thoughts

    def _send_until_accepted(self, draft: Draft, deadline: Deadline) -> None:
        choices = Choices(self._refusals[draft.model])
        while not draft.finished:
            draft.check_wanted()
            try:
                self._send(draft, choices, deadline)
            except RejectedError as error:
                if draft.started or not choices.blame(error.said):
                    raise
            except ContextTooLongError:
                if draft.started or not choices.lower_cap():
                    raise
            finally:
                if draft.started or draft.finished:
                    choices.accepted()


def _ticks(seconds: float) -> Iterator[str]:
    wait = Deadline(seconds)
    while wait.left > TICK_SECONDS:
        time.sleep(TICK_SECONDS)
        yield ""
    time.sleep(wait.left)
