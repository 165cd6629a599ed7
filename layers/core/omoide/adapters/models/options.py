"""Finding out what a server takes: a request is built from options, and a rejection is blamed on one."""

import re
import time
from collections.abc import Collection
from enum import IntEnum
from typing import Any, NamedTuple

from omoide.adapters.models.failures import cannot_take
from omoide.base.model_calls import ModelRequest

_MODEST_CAP = 4096  # what any current model may write
# A model's thoughts count against its cap. An effort that is not named here is high, or unknown.
_THINKING_TOKENS = {"none": 0, "minimal": 4096, "low": 4096, "medium": 8192}
_MOST_THINKING_TOKENS = 16_384
_REMEMBER_SECONDS = 3600  # a server may be upgraded, or an option wrongly blamed


class Need(IntEnum):
    """How much an option is missed. The least missed is blamed first."""

    LITTLE = 0
    SOME = 1
    MUCH = 2
    REQUIRED = 3


class Option(NamedTuple):
    name: str
    value: Any = None  # a server may refuse one value and take another
    need: Need = Need.LITTLE
    called: str = ""  # a pattern for it in a server's error, if that is not just its name

    def is_named_in(self, said: str) -> bool:
        return bool(re.search(self.called or rf"\b{self.name}\b", said, re.IGNORECASE))


_LARGE_CAP = Option("large cap", called=r"tokens.{0,80}(too (large|high)|at most|(less|lower) than|exceed)")
STREAM = Option("stream", need=Need.SOME, called=r"\bstream(ing)?\b")
_TOOLS = r"\btools\b|\btool[ -](use|call|choice)|function.call|toolConfig"


class Refusals:
    """The options that one model has lately been found to refuse."""

    def __init__(self) -> None:
        self._until: dict[Option, float] = {}

    def remember(self, options: Collection[Option]) -> None:
        self._until = self._until | dict.fromkeys(options, time.monotonic() + _REMEMBER_SECONDS)

    def current(self) -> set[Option]:
        return {option for option, until in self._until.items() if until > time.monotonic()}


class Choices:
    """Tells the code that builds a request which options to use, and leaves more out after each rejection."""

    def __init__(self, refusals: Refusals) -> None:
        self._refusals = refusals
        self._left_out = refusals.current()
        self._used: list[Option] = []
        self._suspects: list[Option] = []
        self._named: list[Option] = []
        self._last_guess: list[Option] = []

    def allows(self, option: Option, *, suspect: bool = False) -> bool:
        """Return whether to send the option.

        A suspect is blamed as well when a server rejects a request without saying why.
        """
        if option in self._left_out:
            return False
        self._used.append(option)
        if suspect:
            self._suspects.append(option)
        return True

    def allowed(self, values: dict[str, Any], *, suspect: bool = False) -> dict[str, Any]:
        """Return those of the parameters that are allowed."""
        return {name: value for name, value in values.items() if self.allows(Option(name), suspect=suspect)}

    def allows_tools(self, request: ModelRequest, *, suspect: bool) -> bool:
        if not request.tools:
            return False
        if request.without_tools:
            return self.allows(Option("tools", need=Need.MUCH, called=_TOOLS), suspect=suspect)
        if request.tool_choice is not None:
            self.require("tool_choice", "tool_?choice")
        self.require("tools", _TOOLS)
        return True

    def require(self, name: str, called: str) -> None:
        """Note a part of the caller's request, to refuse it by name if the server does."""
        self._used.append(Option(name, need=Need.REQUIRED, called=called))

    def require_images(self, request: ModelRequest) -> None:
        if any(turn.images for turn in request.turns):
            self.require("images", "image|vision|multi-?modal")

    def cap(self, request: ModelRequest, effort: str, context: int) -> int:
        """Return the most tokens that the model may write, with room for its thoughts at that effort."""
        spare = max(0, context - request.estimated_tokens - request.max_tokens)
        wanted = request.max_tokens + min(spare, _THINKING_TOKENS.get(effort, _MOST_THINKING_TOKENS))
        modest = min(request.max_tokens, _MODEST_CAP)
        return wanted if wanted > modest and self.allows(_LARGE_CAP) else modest

    def blame(self, said: str) -> bool:
        """Leave out what the server's rejection names, or else suspects. Return whether there was any."""
        if named := [option for option in self._used if option.is_named_in(said)]:
            option = min(named, key=lambda option: option.need)
            if option.need is Need.REQUIRED:
                raise cannot_take(option.name)
            self._named.append(option)
            return self._leave_out([option])
        least = min((option.need for option in self._suspects), default=None)
        self._last_guess = [option for option in self._suspects if option.need is least]
        return self._leave_out(self._last_guess)

    def lower_cap(self) -> bool:
        """Return whether the cap can be lowered, for a server that counts it against the context."""
        return _LARGE_CAP in self._used and self._leave_out([_LARGE_CAP])

    def accepted(self) -> None:
        """Remember what was to blame. A guess that was followed by another proved nothing."""
        self._refusals.remember(self._named + self._last_guess)

    def _leave_out(self, options: list[Option]) -> bool:
        self._left_out.update(options)
        self._used, self._suspects = [], []
        return bool(options)
