"""A small model that runs in this process, for a first try with no account."""

import atexit
import threading
from collections.abc import Generator
from contextlib import suppress
from dataclasses import replace
from datetime import date

from omoide.adapters.models.failures import too_slow
from omoide.adapters.models.turns import Draft, chatml
from omoide.base.errors import ContextTooLongError, ModelUnavailableError
from omoide.base.model_calls import ModelReply, ModelRequest
from omoide.ports import Deadline
from omoide_clients.embedded_network import Network, StoppedError
from omoide_clients.embedded_notes import write_notes

MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
NOTICE = "Using a small, English-only model. For a better one, set OPENAI_API_KEY or OPENAI_BASE_URL."


class EmbeddedModel:
    """Writes one reply at a time. Notes give way to a question, and start again after it."""

    def __init__(self, name: str = MODEL) -> None:
        self._name = name
        self._network: Network | None = None
        self._busy = threading.Lock()
        self._questions: set[object] = set()
        self._changed = threading.Condition()
        self._closed = False

    def prepare(self) -> None:
        """Download the model if need be, and load it."""
        with self._busy:
            self._load()

    def close(self) -> None:
        """Stop writing. Python aborts if it exits while another thread is inside torch."""
        self._closed = True
        if self._busy.acquire(timeout=10):
            self._busy.release()

    def retirement(self, deadline: Deadline) -> date | None:
        return None

    def stream(self, request: ModelRequest, deadline: Deadline) -> Generator[str | ModelReply, None, None]:
        reply = self.complete(replace(request, partial=True), deadline)
        yield reply.text
        yield reply

    def complete(self, request: ModelRequest, deadline: Deadline) -> ModelReply:
        ticket = object()
        if request.schema is None:
            self._questions.add(ticket)
        try:
            while not self._closed:
                with self._changed:
                    self._changed.wait_for(lambda: not self._outranked(request), deadline.left)
                if not deadline.left or not self._busy.acquire(timeout=deadline.left):
                    raise too_slow()
                draft = Draft(request, self._name)
                try:
                    with suppress(StoppedError):
                        self._write(draft, deadline)
                finally:
                    self._busy.release()
                if draft.finished or (draft.usable and not deadline.left):
                    return draft.reply()
            raise ModelUnavailableError("The embedded model has been closed.")
        finally:
            with self._changed:
                self._questions.discard(ticket)
                self._changed.notify_all()

    def _outranked(self, request: ModelRequest) -> bool:
        return request.schema is not None and bool(self._questions)

    def _load(self) -> Network:
        if self._network is None:
            self._network = Network(self._name)
            atexit.register(self.close)
        return self._network

    def _write(self, draft: Draft, deadline: Deadline) -> None:
        request, network = draft.request, self._load()
        network.must_stop = lambda: self._closed or not deadline.left or self._outranked(request)
        if request.schema is None:
            _answer(draft, network)
        else:
            draft.parts = [write_notes(request, network)]
        draft.finished = True


def _answer(draft: Draft, network: Network) -> None:
    request = draft.request
    prompt = network.encode(chatml(request.turns))
    room = min(request.max_tokens, network.context - len(prompt))
    if room <= 0:
        raise ContextTooLongError("The text is too long for the embedded model. Send a shorter one.")
    draft.input_tokens = len(prompt)
    for text in network.continuation(prompt, room, request.sampling.get("temperature", 0)):
        draft.parts = [text.rstrip("\ufffd")]  # which stands for a character not yet whole
        draft.output_tokens += 1
    draft.capped = draft.output_tokens == room
