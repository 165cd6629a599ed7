"""A small model that runs in this process, for a first try with no account."""

import atexit
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import date
from functools import cache

from omoide.adapters.models.arriving import Draft, Stream, final_reply
from omoide.adapters.models.shaping import chatml
from omoide.base.errors import ContextTooLongError, ModelUnavailableError
from omoide.base.model_calls import ModelReply, ModelRequest
from omoide.ports import Deadline, Record
from omoide_clients.embedded_network import Network, StoppedError
from omoide_clients.embedded_notes import sounds_secret, write_notes

MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
NOTICE = "Using a small, English-only model. For a better one, run `omoide setup` or set OPENAI_API_KEY."


class EmbeddedModel:
    """Writes one reply at a time. Notes give way to a question, and start again after it."""

    def __init__(self, name: str = MODEL) -> None:
        self._name = name
        self._network: Network | None = None
        self._busy = threading.Lock()
        self._questions: set[Draft] = set()
        self._changed = threading.Condition()
        self._writers: list[threading.Thread] = []
        self._closed = False

    def prepare(self) -> None:
        """Download the model if need be, and load it."""
        with self._busy:
            self._load()

    def close(self) -> None:
        """Stop writing. Python aborts if it exits while another thread is in torch, even to free a tensor."""
        self._closed = True
        for writer in self._writers:
            writer.join(timeout=10)

    def retirement(self, deadline: Deadline) -> date | None:
        return None

    def stream(self, request: ModelRequest, deadline: Deadline) -> Stream:
        return self._run(self._answer, Draft(request, self._name, streamed=True), deadline)

    def complete(self, request: ModelRequest, deadline: Deadline) -> ModelReply:
        return final_reply(self._run(self._answer, Draft(request, self._name, streamed=False), deadline))

    def take_notes(self, said: Mapping[int, str], facts: Mapping[int, str], deadline: Deadline) -> Record:
        notes: Record = {}

        def write(draft: Draft) -> None:
            with self._changed:
                self._changed.wait_for(lambda: not self._questions)
            with self._busy:
                network = self._load()
                network.must_stop = lambda: self._closed or draft.abandoned or bool(self._questions)
                notes.update(write_notes(said, facts, network))
                draft.write("Done.")  # a draft keeps the time, and must not end blank
                draft.finished = True

        final_reply(self._run(write, Draft(ModelRequest((), 0), self._name, streamed=False), deadline))
        return notes

    def is_secret(self, note: str) -> bool:
        return sounds_secret(note)

    def _run(self, write: Callable[[Draft], None], draft: Draft, deadline: Deadline) -> Stream:
        """Write in another thread, and start again whenever that has had to give way."""

        def write_until_finished(draft: Draft) -> None:
            with self._changed:
                self._writers = [
                    *filter(threading.Thread.is_alive, self._writers),
                    threading.current_thread(),
                ]
            while not draft.finished:
                draft.check_wanted()
                if self._closed:
                    raise ModelUnavailableError("The embedded model has been closed.")
                with suppress(StoppedError):
                    write(draft)

        return draft.relay(write_until_finished, deadline)

    def _answer(self, draft: Draft) -> None:
        prompt = chatml(draft.request)
        self._questions.add(draft)
        try:
            with self._busy:
                network = self._load()
                network.must_stop = lambda: self._closed or draft.abandoned
                _continue(prompt, draft, network)
        finally:
            with self._changed:
                self._questions.discard(draft)
                self._changed.notify_all()

    def _load(self) -> Network:
        if self._network is None:
            self._network = Network(self._name)
            atexit.register(self.close)
        return self._network


@cache
def embedded_model() -> EmbeddedModel:
    """Return the one model of this process, so that its weights are loaded once."""
    return EmbeddedModel()


def _continue(text: str, draft: Draft, network: Network) -> None:
    prompt = network.encode(text)
    room = min(draft.request.max_tokens, network.context - len(prompt))
    if room <= 0:
        raise ContextTooLongError("The text is too long for the embedded model. Send a shorter one.")
    draft.counts.input = len(prompt)
    sent = 0
    for written in network.continuation(
        prompt, room, "answers", draft.request.sampling.get("temperature", 0)
    ):
        whole_characters = written.rstrip("\N{REPLACEMENT CHARACTER}")
        draft.write(whole_characters[sent:])
        sent = max(sent, len(whole_characters))
        draft.counts.output += 1
    draft.capped, draft.finished = draft.counts.output == room, True
