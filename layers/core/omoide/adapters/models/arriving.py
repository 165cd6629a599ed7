"""A reply while it arrives. One thread writes it, so that the caller's can keep time and leave at once."""

import codecs
import json
import os
import re
import threading
from collections.abc import Callable, Collection, Generator, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from queue import Empty, SimpleQueue
from typing import Any

from omoide.adapters.models.failures import too_slow
from omoide.adapters.models.shaping import fingerprint, restored
from omoide.base.errors import BadReplyError, ModelError, ModelRefusedError
from omoide.base.model_calls import Citation, ModelReply, ModelRequest, Spent, ToolCall
from omoide.base.text import tokens
from omoide.ports import Deadline

TICK_SECONDS = 1.0
_GATHERING_SECONDS = 0.01  # passing on each word of a quick model alone costs more than reading it
_MOST_TOKENS = 100_000_000
_OPEN, _CLOSE = "<think>", "</think>"
_CLOSING_LINE = re.compile(rf"^{_CLOSE}\n", re.MULTILINE)
_CALL_START_LENGTH = 100
_CALL_OPENING = re.compile(r"[{\[<`]")
_CALL_WRAPPING = re.compile(r"\A(<tool_call>|```(json)?)|(</tool_call>|```)\Z")
Stream = Generator[str | ModelReply, None, None]
_Arrival = str | Exception | None  # a piece of text, or how the writer ended


class AbandonedError(Exception):
    """Nobody waits for the reply any more."""


@dataclass
class PartialCall:
    id: str
    name: str = ""
    arguments: str = ""


@dataclass
class TokenCounts:
    """As the server gave them; 0 where it gave none."""

    input: int = 0
    output: int = 0
    cached: int = 0


class Draft:
    def __init__(
        self, request: ModelRequest, model: str, *, streamed: bool, expects_unopened_thoughts: bool = False
    ) -> None:
        self.request, self.model, self.streamed = request, model, streamed
        tools = () if request.wants_format else [tool.name for tool in request.tools]
        self.text = VisibleText(request.stop, expects_unopened_thoughts, tools)
        self.calls: list[PartialCall] = []
        self.reasoning: list[Mapping[str, Any]] = []
        self.citations: dict[str, Citation] = {}  # by address
        self.counts = TokenCounts()
        self.started = self.finished = self.capped = self.refused = self.abandoned = False
        self._hang_up: Callable[[], None] = lambda: None
        self._arrivals: SimpleQueue[_Arrival] = SimpleQueue()
        self._ended = threading.Event()

    def write(self, piece: str) -> None:
        self.check_wanted()
        if piece:
            self.started = True
            self._arrivals.put(piece)

    def cite(self, page: Mapping[str, Any]) -> None:
        if url := page.get("url"):
            self.citations.setdefault(str(url), Citation(str(page.get("title") or ""), str(url)))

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
        self.calls += self.text.take_written_calls()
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
        spent = self._spent()
        reply = ModelReply(
            text,
            self.model,
            spent.input_tokens,
            spent.output_tokens,
            cut=cut,
            calls=calls,
            cached_tokens=spent.cached_tokens,
            reasoning=tuple(self.reasoning),
            citations=tuple(self.citations.values()),
        )
        if not (calls and self.reasoning):
            return reply
        return replace(
            reply, reasoning_follows=fingerprint(self.request, [*self.request.turns, reply.as_turn()])
        )

    def _spent(self) -> Spent:
        """Return the counts of tokens, estimated where the server gave none."""
        written = self.text.whole + "".join(call.name + call.arguments for call in self.calls)
        counts = self.counts
        return Spent(
            counts.input or self.request.estimated_tokens, counts.output or tokens(written), counts.cached
        )

    def _failed(self, error: BadReplyError) -> BadReplyError:
        error.spent = self._spent()
        return error


def final_reply(stream: Stream) -> ModelReply:
    with closing(stream):
        return next(item for item in stream if isinstance(item, ModelReply))


def token_count(counted: Any, *path: str) -> int:
    """Return the count at that path in a server's reply, or 0 if it is missing or absurd."""
    for name in path:
        counted = counted.get(name) if isinstance(counted, Mapping) else None
    return int(counted) if type(counted) in (int, float) and 0 < counted < _MOST_TOKENS else 0


class VisibleText:
    """Takes what a person should see out of a model's pieces, with as little delay as possible.

    It drops thoughts, the white space around the text, and all from a stop sequence on. It holds back a
    text that may be a call of one of `tools`.

    Some templates open the thoughts in the prompt, so that the reply only closes them. Unless
    `expects_unopened_thoughts`, those pass for text until their end, and only `whole` is free of them.
    """

    def __init__(
        self, stops: Sequence[str], expects_unopened_thoughts: bool, tools: Collection[str] = ()
    ) -> None:
        self.stopped = False
        self._tools = tools
        self._stops = [stop for stop in stops if stop]
        self._expects_unopened_thoughts = expects_unopened_thoughts
        # Through UTF-16, the halves of a split emoji join, and a lone half is replaced.
        self._decoder = codecs.getincrementaldecoder("utf-16-le")("replace")
        self._received: list[str] = []
        self._opening: str | None = ""  # None once the thoughts are known to be over
        self._last_character = ""
        self._waiting = ""
        self._shown: list[str] = []

    @property
    def begun(self) -> bool:
        return bool(self._shown)

    @property
    def had_unopened_thoughts(self) -> bool:
        return _after_unopened_thoughts("".join(self._received)) is not None

    @property
    def whole(self) -> str:
        shown = "".join(self._shown)
        answer = _after_unopened_thoughts(shown) if self.had_unopened_thoughts else None
        return shown if answer is None else answer.lstrip()

    def add(self, piece: str) -> str:
        """Return what can be shown now."""
        text = self._decoder.decode(piece.encode("utf-16-le", "surrogatepass"))
        self._received.append(text)
        self._add_waiting(self._after_thoughts(text))
        if not self.begun and _may_be_a_call(self._waiting, self._tools):
            return ""
        return self._show(self._start_of_possible_stop())

    def take_written_calls(self) -> list[PartialCall]:
        """Now that no more will come, return the calls that were held back, which are then no text."""
        calls = [] if self.begun else _calls_written_in(self._waiting, self._tools)
        if calls:
            self._waiting = ""
        return calls

    def rest(self) -> str:
        """Return what was still waiting, now that no more will come."""
        if self._opening and not self._opening.lstrip().startswith(_OPEN):
            self._add_waiting(self._opening)
        return self._show(len(self._waiting))

    def _after_thoughts(self, text: str) -> str:
        if self._opening is None:
            return text
        self._opening += text
        start = self._opening.lstrip()
        if start.startswith(_OPEN):
            answer = start.partition(_CLOSE)[2] if _CLOSE in start else None
        else:
            answer = _after_unopened_thoughts(start)
            if answer is None and not (self._expects_unopened_thoughts or _OPEN.startswith(start)):
                answer = start
        if answer is not None:
            self._opening = None
        return answer or ""

    def _add_waiting(self, text: str) -> None:
        if self.stopped or not text:
            return
        self._waiting += restored(self._last_character + text).removeprefix(self._last_character)
        self._last_character = text[-1]
        if not self.begun:
            self._waiting = self._waiting.lstrip()
        if places := [self._waiting.index(stop) for stop in self._stops if stop in self._waiting]:
            self._waiting, self.stopped = self._waiting[: min(places)], True

    def _start_of_possible_stop(self) -> int:
        end = len(self._waiting)
        longest = max(map(len, self._stops), default=0)
        for start in range(max(0, end - longest), end):
            if any(stop.startswith(self._waiting[start:]) for stop in self._stops):
                return start
        return end

    def _show(self, end: int) -> str:
        text = self._waiting[:end].rstrip()
        self._waiting = self._waiting[len(text) :]
        if text:
            self._shown.append(text)
        return text


def _after_unopened_thoughts(text: str) -> str | None:
    closing = _CLOSING_LINE.search(text)
    return text[closing.end() :] if closing and _OPEN not in text[: closing.start()] else None


def _may_be_a_call(text: str, tools: Collection[str]) -> bool:
    """Return whether a text that starts so may turn out to be a tool call, which a weak model writes out."""
    start = text.lstrip()[:_CALL_START_LENGTH]
    if not tools or not _CALL_OPENING.match(start):
        return False
    return len(start) < _CALL_START_LENGTH or any(f'"{name}"' in start for name in tools)


def _calls_written_in(text: str, tools: Collection[str]) -> list[PartialCall]:
    """Return the calls, if the whole text is nothing but calls of these tools, as JSON."""
    try:
        written = json.loads(_CALL_WRAPPING.sub("", text.strip()))
    except (ValueError, RecursionError):
        return []
    calls = []
    for each in written if isinstance(written, list) else [written]:
        match each:
            case (
                {"name": str(name), "arguments": arguments}
                | {"name": str(name), "parameters": arguments}
                | {"function": {"name": str(name), "arguments": arguments}}
            ) if name in tools:
                calls.append(PartialCall(new_call_id(), name, as_json_text(arguments)))
            case _:
                return []
    return calls


def new_call_id() -> str:
    return f"call_{os.urandom(12).hex()}"


def as_json_text(arguments: Any) -> str:
    return arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
