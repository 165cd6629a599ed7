"""What all remote models share: retrying before the first piece, and asking without what a server refuses.

A request is built from options. When a server's error names one, the request goes again without it.
"""

import re
import time
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from enum import IntEnum
from functools import partial
from itertools import count
from typing import Any, NamedTuple

from omoide.adapters.models.arriving import TICK_SECONDS, Draft, Stream, final_reply
from omoide.adapters.models.failures import PassingError, RejectedError, cannot_take, seconds_before_retry
from omoide.adapters.models.shaping import schema_in_words, without_stale_thoughts
from omoide.base.errors import ContextTooLongError, ModelError
from omoide.base.model_calls import ModelReply, ModelRequest
from omoide.base.settings import Settings
from omoide.ports import Deadline

_MODEST_CAP = 4096  # what any current model may write
# A model's thoughts count against its cap. An effort that is not named here is high, or unknown.
_THINKING_TOKENS = {"none": 0, "minimal": 4096, "low": 4096, "medium": 8192}
_MOST_THINKING_TOKENS = 16_384
_REMEMBER_SECONDS = 3600  # a server may be upgraded, or an option wrongly blamed


class RemoteModel(ABC):
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._learned: defaultdict[str, _Learned] = defaultdict(_Learned)

    @abstractmethod
    def _send(self, draft: Draft, choices: "Choices", deadline: Deadline) -> None:
        """Make one request, and write the reply into the draft as it arrives, until it is finished."""

    @abstractmethod
    def prepare(self) -> None:
        """Load what the first request will need, such as its client and its key."""

    def _default_model(self, deadline: Deadline) -> str:
        raise ModelError(f"The provider {self._settings.provider} has no default model. Set OMOIDE_MODEL.")

    def _outlives_changes(self, thought: Mapping[str, Any]) -> bool:
        """Return whether to send this part of a turn's reasoning back even after the prompt has changed."""
        return False

    def retirement(self, deadline: Deadline) -> date | None:
        return None

    def stream(self, request: ModelRequest, deadline: Deadline) -> Stream:
        return self._call(request, deadline, streamed=True)

    def complete(self, request: ModelRequest, deadline: Deadline) -> ModelReply:
        return final_reply(self._call(request, deadline, streamed=False))

    def _call(self, request: ModelRequest, deadline: Deadline, *, streamed: bool) -> Stream:
        model = request.model or self._settings.default_model or self._default_model(deadline)
        request = without_stale_thoughts(request, keep=self._outlives_changes)
        learned = self._learned[model]
        for attempt in count(1):
            draft = Draft(
                request, model, streamed=streamed, expects_unopened_thoughts=learned.omits_think_tag
            )
            choices = Choices(self._settings, model, learned)
            try:
                yield from draft.relay(partial(self._send_until_accepted, choices, deadline), deadline)
                return
            except PassingError as error:
                yield from _ticks(seconds_before_retry(error, attempt, deadline))
            finally:
                if draft.finished:
                    learned.omits_think_tag = draft.text.had_unopened_thoughts
                    learned.has_called_tools |= bool(draft.calls)

    def _send_until_accepted(self, choices: "Choices", deadline: Deadline, draft: Draft) -> None:
        # With tools, what the model wrote may be at fault, and it may write better the second time.
        has_second_try = bool(draft.request.tools)
        while not draft.finished:
            draft.check_wanted()
            draft.request = choices.start(draft.request)
            try:
                self._send(draft, choices, deadline)
            except RejectedError as error:
                if draft.started:
                    raise
                if not choices.blame(error.said):
                    if not has_second_try:
                        raise
                    has_second_try = False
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


class Need(IntEnum):
    """How much an option is missed. Of those that an error names, the least missed is blamed."""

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


STREAM = Option("stream", need=Need.SOME, called=r"\bstream(ing)?\b")
CACHE_MARKS = Option("cache marks", called=r"cache_(control|breakpoint|options)|cachePoint|caching")
_LARGE_CAP = Option(
    "large cap", called=r"tokens.{0,80}(too (large|high)|at most|(less|lower) than|exceed|> \d)"
)
_OUTPUT_CONFIG = r"output_?config(?!\.\w)"  # as a whole, which holds both the effort and the schema
_THOUGHTS = Option("thoughts", called=r"thinking\W{1,3}block")
_TOOLS = Option(
    "tools",
    need=Need.MUCH,
    called=r"\btools\b|toolConfig|(support|enable).{0,30}(tool|function.call)"
    r"|(tool|function.call).{0,30}(not supported|unsupported)",
)


@dataclass
class _Learned:
    """What this process has found out about one model."""

    refuses_until: dict[Option, float] = field(default_factory=dict)
    has_called_tools: bool = False
    omits_think_tag: bool = False  # its template opens the thoughts, so its reply only closes them


class Choices:
    """Tells the code that builds a request which options to use, and leaves more out after each rejection."""

    def __init__(self, settings: Settings, model: str, learned: _Learned) -> None:
        self.provider = settings.provider_of(model)
        self.family = self.provider.family_of(model)
        self._settings, self._model, self._learned = settings, model, learned
        self._refused = {each for each, until in learned.refuses_until.items() if until > time.monotonic()}
        self._used: list[Option] = []
        self._blamed: list[Option] = []

    def start(self, request: ModelRequest) -> ModelRequest:
        """Begin a try, and return the request to send. Refuse what the provider is known not to take."""
        self._used = []
        if any(turn.images for turn in request.turns):
            self.require("images", "image|vision|multi-?modal")
        if any(turn.pdfs for turn in request.turns):
            if not self.provider.pdf_bytes:
                raise cannot_take("PDFs")
            self.require("PDFs", r"\b(pdf|file|document)s?\b")
        if request.search:
            if not self.provider.search_tool:
                raise cannot_take("web search")
            self.require("web search", "web.search")
        if any(turn.reasoning for turn in request.turns) and not self.allows(_THOUGHTS):
            return replace(request, turns=tuple(replace(turn, reasoning=()) for turn in request.turns))
        return request

    def allows(self, option: Option) -> bool:
        """Return whether to send the option."""
        if option in self._refused:
            return False
        self._used.append(option)
        return True

    def allowed(self, values: dict[str, Any]) -> dict[str, Any]:
        """Return those of the parameters that are allowed."""
        return {name: value for name, value in values.items() if self.allows(Option(name))}

    def require(self, name: str, called: str) -> None:
        """Record a part of the caller's request, to refuse it by name if the server does."""
        self._used.append(Option(name, need=Need.REQUIRED, called=called))

    def allows_tools(self, request: ModelRequest) -> bool:
        if not request.tools:
            return False
        if request.without_tools:
            return self.provider.always_has_tools or self._learned.has_called_tools or self.allows(_TOOLS)
        if request.tool_choice is not None:
            self.require("tool_choice", "tool_?choice")
        self.require("tools", _TOOLS.called)
        return True

    def allows_cache_marks(self) -> bool:
        return self.family.takes_cache_marks and self.allows(CACHE_MARKS)

    def effort(self, request: ModelRequest) -> str:
        """Return the reasoning effort to ask for, or "". `none` stands for the least that the model takes."""
        chosen = request.effort or self._settings.reasoning_effort
        if chosen == "off":  # for a server that refuses the parameter without naming it
            return ""
        least = self.family.least_efforts
        for effort in least if chosen in ("", "none") else (chosen, *least):
            if self.allows(Option("effort", effort, called=f"effort|support thinking|{_OUTPUT_CONFIG}")):
                return effort
        return ""

    def cap(self, request: ModelRequest, effort: str) -> int:
        """Return the most tokens that the model may write, with room for its thoughts at that effort."""
        thinks = effort or self.family.thinks_unasked
        thoughts = _THINKING_TOKENS.get(effort, _MOST_THINKING_TOKENS) if thinks else 0
        spare = max(0, self._settings.context - request.estimated_tokens - request.max_tokens)
        wanted, modest = request.max_tokens + min(spare, thoughts), min(request.max_tokens, _MODEST_CAP)
        return wanted if wanted > modest and self.allows(_LARGE_CAP) else modest

    def with_schema(self, request: ModelRequest) -> tuple[ModelRequest, Mapping[str, Any] | None]:
        """Return the request and the schema to enforce, for a dialect whose only format is a schema."""
        called = f"format|schema|{_OUTPUT_CONFIG}"
        match request.response_format:
            case {"json_schema": {"schema": dict(schema)}}:
                self.require("response_format", called)
                return request, schema
        if request.wants_format:
            raise cannot_take("response_format")
        if request.schema and self.allows(Option("schema", called=called)):
            return request, request.schema
        return schema_in_words(request), None

    def blame(self, said: str) -> bool:
        """Leave out what the server's rejection names, and return whether it names anything."""
        named = [option for option in self._used if option.is_named_in(said)]
        if not named:
            return False
        option = min(named, key=lambda option: option.need)
        if option.need is Need.REQUIRED:
            raise cannot_take(option.name)
        self._refused.add(option)
        self._blamed.append(option)
        return True

    def lower_cap(self) -> bool:
        """Return whether the cap can be lowered, for a server that counts it against the context."""
        self._refused.add(_LARGE_CAP)
        return _LARGE_CAP in self._used

    def accepted(self) -> None:
        """Remember what was to blame. Thoughts that were refused say nothing of other requests' thoughts."""
        lasting = (option for option in self._blamed if option != _THOUGHTS)
        until = dict.fromkeys(lasting, time.monotonic() + _REMEMBER_SECONDS)
        self._learned.refuses_until = self._learned.refuses_until | until
