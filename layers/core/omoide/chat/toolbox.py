"""The tools of one answer: which are offered, running their calls, and telling the model what came of them.

omoide's own tools run here. Calls to an app's tools go back to the app.
"""

import json
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from omoide.base.errors import ForbiddenError, IndexBuildingError, InvalidInputError, NotFoundError
from omoide.base.fields import parse_json
from omoide.base.model_calls import ModelReply, Tool, ToolCall, Turn
from omoide.base.text import BYTES_PER_TOKEN
from omoide.chat.exchange import Exchange
from omoide.chat.receipts import are_safe_to_repeat
from omoide.chat.tools.definition import OwnTool, Result, ToolWork, extended, ids_in, with_long_ids
from omoide.chat.tools.recall import RESULT_BYTES

MAX_TOOLS = 128  # that OpenAI takes in one request
MAX_CALLS = 10  # in one round
ROUNDS, VOICE_ROUNDS = 3, 2
_ON_ROUNDS = f"An answer has {ROUNDS} rounds of tool calls ({VOICE_ROUNDS} by voice), each of several calls."
_PREFIX = "omoide_"


class _Round(NamedTuple):
    reply: ModelReply
    results: list[Result]


class Toolbox:
    def __init__(self, exchange: Exchange, work: ToolWork) -> None:
        self._work, self._app = work, exchange.question.call
        self._app_names = {tool.name for tool in self._app.tools}
        self._own = {self._free_name(tool.schema.name): tool for tool in self._usable(exchange)}
        self._room = min(RESULT_BYTES, exchange.services.settings.context * BYTES_PER_TOKEN // 8)
        self._most_rounds = VOICE_ROUNDS if exchange.question.voice else ROUNDS
        self._rounds: list[_Round] = []
        self._has_read_the_web = False  # not yet within that round, whose calls were all written before

    def _usable(self, exchange: Exchange) -> list[OwnTool]:
        own = [tool for tool in self._work.tools.values() if self._work.recorded or tool.works_off_the_record]
        if not are_safe_to_repeat(exchange.earlier_receipts):  # from before the app ran its tools
            own = [tool for tool in own if tool.is_safe_to_repeat]
        own = [tool for tool in own if tool.is_offered]
        if self._app.tools or self._app.response_format:  # a page could steer those, and links spoil a format
            own = [tool for tool in own if not tool.reads_the_web]
        # An app that forces or forbids a call means its own tools, and ours would defeat that.
        if self._app.tool_choice not in (None, "auto") or len(own) + len(self._app_names) > MAX_TOOLS:
            return []
        return own

    def _free_name(self, name: str) -> str:
        while name in self._app_names:
            name = _PREFIX + name
        return name

    def offered(self, *, is_last: bool = False) -> tuple[Tool, ...]:
        if is_last and self._app.tools:
            return self._app.tools
        own = [replace(tool.schema, name=name) for name, tool in self._own.items()]
        if own:  # the model is told once
            own[0] = extended(own[0], _ON_ROUNDS)
        return (*self._app.tools, *own)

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

    def run(self, reply: ModelReply, shown: Collection[str]) -> None:
        """Run a round of calls. One that fails changes nothing, and its result says so."""
        room = self._room // min(len(reply.calls), MAX_CALLS)
        results = []
        for place, call in enumerate(reply.calls):
            try:
                if place >= MAX_CALLS:
                    raise InvalidInputError(f"Make at most {MAX_CALLS} calls at once.")
                results.append(self._result(call, room, shown))
            except (InvalidInputError, NotFoundError, ForbiddenError, IndexBuildingError) as error:
                results.append({"error": f"This call failed, and changed nothing. {error}"})
        self._rounds.append(_Round(reply, results))
        self._has_read_the_web = bool(self._work.looked_up.queries)

    def _result(self, call: ToolCall, room: int, shown: Collection[str]) -> Result:
        if not (tool := self._own.get(call.name)):
            raise InvalidInputError(f"That tool is not offered here. Choose from: {', '.join(self._own)}.")
        arguments = parse_json(call.arguments, "The arguments' text")
        given = with_long_ids(arguments, shown, self._work.memory, self._work.services)
        if self._has_read_the_web and not tool.may_follow_the_web(given):
            raise ForbiddenError(
                "That cannot be done after a look-up. The user can ask for it in a new message."
            )
        return tool.run(given, room)

    @property
    def rounds_left(self) -> int:
        return self._most_rounds - len(self._rounds)

    @property
    def shown(self) -> list[str]:
        """The ids of all that the results have shown."""
        return ids_in([each.results for each in self._rounds])

    def turns(self) -> list[Turn]:
        """Return the calls and their results, with nothing left in them of what has since been hidden."""
        hidden, turns = self._work.hidden, []
        for number, each in enumerate(self._rounds, 1):
            turns.append(self._without_words(each) if hidden else each.reply.as_turn())
            for call, result in zip(each.reply.calls, each.results, strict=True):
                now = result if "error" in result else self._own[call.name].result_now(result)
                told = _without_things(now, self._work.unseen)
                if call is each.reply.calls[-1]:
                    told["rounds_left"] = self._most_rounds - number
                content = json.dumps(told, ensure_ascii=False)
                turns.append(Turn("tool", content, call_id=call.id))
        return turns

    def _without_words(self, done: _Round) -> Turn:
        """Return the model's turn without its text, or any arguments that may repeat what it then hid."""
        calls = []
        for call, result in zip(done.reply.calls, done.results, strict=True):
            tool = self._own.get(call.name)
            calls.append(call if tool and tool.may_show_arguments(result) else replace(call, arguments="{}"))
        return replace(done.reply.as_turn(), content="", calls=tuple(calls))


def _without_things(result: Any, ids: Collection[str]) -> Any:
    """Return a result with these things reduced to their ids."""
    if isinstance(result, list):
        return [_without_things(part, ids) for part in result]
    if not isinstance(result, dict):
        return result
    if result.get("id") in ids:
        return {"id": result["id"], "hidden": True}
    return {name: _without_things(part, ids) for name, part in result.items()}
