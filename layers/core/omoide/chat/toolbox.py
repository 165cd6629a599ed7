"""The tools of one answer: omoide's own, which run inside, and an app's, whose calls go back to it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from omoide.base.model_calls import ModelReply, Tool, ToolCall
from omoide.chat import tools
from omoide.chat.question import Question
from omoide.journal.messages import Receipt

MAX_TOOLS = 128  # that OpenAI takes in one request
_PREFIX = "omoide_"


class Toolbox:
    def __init__(self, question: Question, receipts: Sequence[Receipt]) -> None:
        """`receipts` are for what was changed for this question before the app ran its tools."""
        self._app = question.call
        self._app_names = {tool.name for tool in self._app.tools}
        own: tuple[Tool, ...] = tools.IN_CHAT if question.record else tools.OFF_THE_RECORD
        if any(receipt.kind != "remember" for receipt in receipts):  # a repeat would take one more thing
            own = tuple(tool for tool in own if tool.name not in ("hide", "undo"))
        # An app that forces or forbids a call means its own tools, and ours would defeat that.
        if self._app.tool_choice not in (None, "auto") or len(own) + len(self._app_names) > MAX_TOOLS:
            own = ()
        self.own_names = {self._free_name(tool.name): tool.name for tool in own}  # by the name offered
        self._own = tuple(replace(tool, name=self._free_name(tool.name)) for tool in own)

    def offered(self, *, is_last: bool = False) -> tuple[Tool, ...]:
        return self._app.tools if is_last and self._app.tools else (*self._app.tools, *self._own)

    def choice(self, *, is_last: bool) -> str | Mapping[str, Any] | None:
        """Return the tool_choice to send. In the last round, only an app's tools may be called."""
        if self._app.tools:
            return self._app.tool_choice
        return "none" if is_last else None

    def calls_for_app(self, reply: ModelReply) -> tuple[ToolCall, ...]:
        calls = tuple(call for call in reply.calls if call.name in self._app_names)
        return calls[:1] if self._app.one_call_at_a_time else calls

    def without_app_calls(self, reply: ModelReply) -> ModelReply:
        return replace(reply, calls=tuple(call for call in reply.calls if call.name not in self._app_names))

    def _free_name(self, name: str) -> str:
        while name in self._app_names:
            name = _PREFIX + name
        return name
