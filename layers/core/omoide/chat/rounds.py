"""The rounds of tool calls in one answer: running the calls, and telling the model what came of them."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from omoide.base.errors import IndexBuildingError, InvalidInputError, NotFoundError
from omoide.base.fields import Fields, parse_json
from omoide.base.model_calls import ModelReply, ToolCall, Turn
from omoide.chat.changes import Changes
from omoide.chat.lookups import Lookups, ids_in, without_things
from omoide.memory.commits import current

MAX_CALLS = 10  # in one round
_LOOKUPS = ("recall", "read")


@dataclass(frozen=True)
class _Round:
    reply: ModelReply
    results: list[dict[str, Any]]


class Rounds:
    def __init__(self, names: Mapping[str, str], lookups: Lookups, changes: Changes) -> None:
        """`names` has the usual name of each tool, by the name that it is offered under."""
        self._names, self._lookups, self._changes = names, lookups, changes
        self._rounds: list[_Round] = []

    def __len__(self) -> int:
        return len(self._rounds)

    @property
    def shown(self) -> list[str]:
        """The ids of all that the results have shown."""
        return ids_in([each.results for each in self._rounds])

    def run(self, reply: ModelReply) -> None:
        """Run the reply's calls. One that fails changes nothing, and its result says so."""
        room = self._lookups.room // min(len(reply.calls), MAX_CALLS)
        results = []
        for place, call in enumerate(reply.calls):
            try:
                if place >= MAX_CALLS:
                    raise InvalidInputError(f"Make at most {MAX_CALLS} calls at once.")
                results.append(self._result(call, room))
            except (InvalidInputError, NotFoundError, IndexBuildingError) as error:
                results.append({"error": f"This call failed, and changed nothing. {error}"})
        self._rounds.append(_Round(reply, results))

    def turns(self) -> list[Turn]:
        """Return the calls and their results, with nothing left in them of what has since been hidden."""
        hidden, turns = self._changes.hidden, []
        for each in self._rounds:
            said = each.reply.as_turn()
            turns.append(self._without_words(each) if hidden else said)
            for call, result in zip(said.calls, each.results, strict=True):
                if "remembered" in result and not self._changes.will_remember(result["remembered"]):
                    result = {"error": "Nothing was saved: a later call in this turn cancelled it."}
                elif hidden and "remembered" in result:
                    result = {"remembered": True}
                content = json.dumps(without_things(result, hidden), ensure_ascii=False)
                turns.append(Turn("tool", content, call_id=call.id))
        return turns

    def _result(self, call: ToolCall, room: int) -> dict[str, Any]:
        if not (name := self._names.get(call.name)):
            raise InvalidInputError(f"That tool is not offered here. Choose from: {', '.join(self._names)}.")
        given = Fields(parse_json(call.arguments, "The arguments' text"), "The arguments")
        changes, lookups = self._changes, self._lookups
        if name in _LOOKUPS:
            lookups = replace(lookups, room=room, without={*lookups.without, *changes.hidden})
            return lookups.recall(given) if name == "recall" else lookups.read(given)
        change = {"hide": changes.hide, "remember": changes.remember, "undo": changes.undo}[name]
        with current(lookups.memory, lookups.services) as index:
            return change(index, given)

    def _without_words(self, done: _Round) -> Turn:
        """Return the model's turn without its text, or any arguments that may repeat what it then hid."""
        calls = (
            call if self._is_about_other_things(call, result) else replace(call, arguments="{}")
            for call, result in zip(done.reply.calls, done.results, strict=True)
        )
        return replace(done.reply.as_turn(), content="", calls=tuple(calls))

    def _is_about_other_things(self, call: ToolCall, result: dict[str, Any]) -> bool:
        if self._names.get(call.name) == "hide":  # it holds only ids
            return True
        found = ids_in(result)
        return bool(found) and self._changes.hidden.isdisjoint(found)
