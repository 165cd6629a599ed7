"""A reply while it arrives. One thread writes it, so that the caller's can keep time and leave at once."""

import threading
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from typing import Any

from omoide.adapters.models.failures import too_slow
from omoide.adapters.models.turns import restored
from omoide.adapters.models.visible_text import VisibleText
from omoide.base.errors import BadReplyError, ModelError, ModelRefusedError
from omoide.base.model_calls import ModelReply, ModelRequest, Spent, ToolCall
from omoide.base.text import tokens
from omoide.ports import Deadline

TICK_SECONDS = 1.0
_GATHERING_SECONDS = 0.01  # passing on each word of a quick model alone costs more than reading it
Stream = Generator[str | ModelReply, None, None]
_Arrival = str | Exception | None  # a piece of text, or how the writer ended


class AbandonedError(Exception):
    """Nobody waits for the reply any more."""


@dataclass
class PartialCall:
    id: str
    name: str = ""
    arguments: str = ""


class Draft:
    def __init__(
        self, request: ModelRequest, model: str, *, streamed: bool, expects_unopened_thoughts: bool = False
    ) -> None:
        self.request, self.model, self.streamed = request, model, streamed
        self.text = VisibleText(request.stop, expects_unopened_thoughts)
        self.calls: list[PartialCall] = []
        self.reasoning: list[Mapping[str, Any]] = []
        self.input_tokens = self.output_tokens = self.cached_tokens = 0
        self.started = self.finished = self.capped = self.refused = self.abandoned = False
        self._hang_up: Callable[[], None] = lambda: None
        self._arrivals: SimpleQueue[_Arrival] = SimpleQueue()
        self._ended = threading.Event()

    def write(self, piece: str) -> None:
        self.check_wanted()
        if piece:
            self.started = True
            self._arrivals.put(piece)

    def check_wanted(self) -> None:
        if self.abandoned:
            raise AbandonedError

    def connected(self, hang_up: Callable[[], None]) -> None:
        """Take the function that ends the writer's wait for the server, from another thread."""
        self._hang_up = hang_up
        self.check_wanted()

    def relay(self, writer: Callable[["Draft"], None], deadline: Deadline) -> Stream:
        """Run the writer, and yield as `Model.stream` does. Unless streamed, a break is an error."""
        if not deadline.left:
            raise too_slow()
        threading.Thread(target=self._run, args=(writer,), daemon=True).start()
        try:
            yield from self._pieces(deadline)
        except ModelRefusedError:
            raise
        except ModelError:
            if not (self.finished or (self.streamed and self.text.begun)):
                raise
        finally:
            self._abandon()
        if self.refused:
            raise self._failed(
                ModelRefusedError("The model, or its content filter, declined. Try other words.")
            )
        if rest := self.text.rest():
            yield rest
        yield self._reply()

    def _run(self, writer: Callable[["Draft"], None]) -> None:
        try:
            writer(self)
        except Exception as error:
            self._arrivals.put(error)
        else:
            self._arrivals.put(None)
        self._ended.set()

    def _pieces(self, deadline: Deadline) -> Iterator[str]:
        tick = Deadline(TICK_SECONDS)
        while True:
            arrivals = self._arrived(min(tick.left, deadline.left))
            text, last = "".join(each for each in arrivals if isinstance(each, str)), arrivals[-1]
            if (visible := self.text.add(text)) or not tick.left:
                yield visible
                tick = Deadline(TICK_SECONDS)
            if last is None or self.text.stopped:
                return
            if isinstance(last, Exception):
                raise last
            if not deadline.left and not self.finished:
                raise too_slow()
            if not deadline.left and self._arrivals.empty():
                return

    def _arrived(self, seconds: float) -> list[_Arrival]:
        """Wait that long for an arrival. Once the text has begun, return it with all that soon follow."""
        try:
            first = self._arrivals.get(timeout=seconds)
        except Empty:
            return [""]
        if not self.text.begun:
            return [first]
        self._ended.wait(_GATHERING_SECONDS)
        return [first, *(self._arrivals.get() for _ in range(self._arrivals.qsize()))]

    def _abandon(self) -> None:
        self.abandoned = True
        with suppress(OSError, RuntimeError, ValueError):  # how urllib3 says that the reply is over already
            self._hang_up()

    def _reply(self) -> ModelReply:
        text = self.text.whole
        cut = not self.text.stopped and (self.capped or not self.finished)
        whole_calls = [] if cut or self.text.stopped else self.calls
        calls = tuple(ToolCall(call.id, call.name, restored(call.arguments) or "{}") for call in whole_calls)
        if not (text or calls):
            remedy = "Raise max_tokens or lower OMOIDE_REASONING_EFFORT." if self.capped else "Ask again."
            raise self._failed(BadReplyError(f"The model's reply was empty. {remedy}"))
        return ModelReply(
            text, self.model, *self._tokens(), cut, calls, self.cached_tokens, tuple(self.reasoning)
        )

    def _tokens(self) -> tuple[int, int]:
        """Return the counts of input and output, estimated where the server gave none."""
        written = self.text.whole + "".join(call.name + call.arguments for call in self.calls)
        return self.input_tokens or self.request.estimated_tokens, self.output_tokens or tokens(written)

    def _failed(self, error: BadReplyError) -> BadReplyError:
        error.spent = Spent(*self._tokens(), self.cached_tokens)
        return error


def final_reply(stream: Stream) -> ModelReply:
    with closing(stream):
        return next(item for item in stream if isinstance(item, ModelReply))
