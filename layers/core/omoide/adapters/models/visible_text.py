"""Taking the text that a person should see out of a model's pieces, with as little delay as possible."""

import codecs
import re
from collections.abc import Sequence

from omoide.adapters.models.turns import restored

_OPEN, _CLOSE = "<think>", "</think>"
_CLOSING_LINE = re.compile(rf"^{_CLOSE}\n", re.MULTILINE)


class VisibleText:
    """Drops thoughts, the white space around the text, and all from a stop sequence on.

    Some templates open the thoughts in the prompt, so that the reply only closes them. Unless
    `expects_unopened_thoughts`, those pass for text until their end, and only `whole` is free of them.
    """

    def __init__(self, stops: Sequence[str], expects_unopened_thoughts: bool) -> None:
        self.stopped = False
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
        return self._show(self._start_of_possible_stop())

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
