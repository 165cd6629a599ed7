"""What a test can script the stand-in model to say."""

import json
import select
import threading
from dataclasses import dataclass, field
from itertools import count

from tests.standins.server import Response

_PIECE_LENGTH = 8
_call_numbers = count(1)


@dataclass
class Failure:
    status: int
    code: str | None = None
    type: str = "invalid_request_error"
    param: str | None = None
    message: str = "The provider's own words."
    headers: dict = field(default_factory=dict)

    def response(self):
        error = {"message": self.message, "type": self.type, "param": self.param, "code": self.code}
        return Response(self.status, {"error": error}, self.headers)


@dataclass
class Reply:
    text: str | None = ""
    finish: str = "stop"
    refusal: str | None = None
    calls = ()
    pages = ()

    def pieces(self, request):
        """Yield the text as a model writes it."""
        yield from in_pieces(self.text or "")


@dataclass
class Cut(Reply):
    finish: str = "length"


class Stall(Reply):
    """Write the text, then hang until the client leaves."""

    def pieces(self, request):
        yield from super().pieces(request)
        request.hang()


class Break(Reply):
    """Write the text, then drop the connection."""

    def pieces(self, request):
        yield from super().pieces(request)
        raise ConnectionAbortedError


class Calls(Reply):
    """Call tools, each given as (name, arguments). Arguments that are a text are sent as they are."""

    def __init__(self, *calls, text=None):
        super().__init__(text, "tool_calls")
        self.calls = [
            {"id": f"call_{next(_call_numbers)}", "name": name, "arguments": as_text(arguments)}
            for name, arguments in calls
        ]


class Found(Reply):
    """What a search of the web found, citing pages that are each given as (title, url)."""

    def __init__(self, text, *pages):
        super().__init__(text)
        self.pages = [{"title": title, "url": url} for title, url in pages]


class Slow(Reply):
    """Take steps: send a text as one piece, wait a number of seconds or for an Event, or call a function."""

    def __init__(self, *steps):
        super().__init__("".join(step for step in steps if isinstance(step, str)))
        self._steps = steps

    def pieces(self, request):
        for step in self._steps:
            if isinstance(step, str):
                yield step
            elif isinstance(step, threading.Event):
                while not step.wait(0.02):
                    _wait_unless_client_leaves(request, 0)
            elif callable(step):
                step()
            else:
                _wait_unless_client_leaves(request, step)


def as_text(value):
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def in_pieces(text):
    return [text[start : start + _PIECE_LENGTH] for start in range(0, len(text), _PIECE_LENGTH)]


def _wait_unless_client_leaves(request, seconds):
    if select.select([request.connection], [], [], seconds)[0]:
        raise ConnectionAbortedError
