"""What defines a tool, and what the tools of one answer share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, ClassVar, NamedTuple, TypeVar

from omoide.accounts.users import Account
from omoide.base.errors import IndexBuildingError, InvalidInputError
from omoide.base.fields import Fields, unquoted_list
from omoide.base.model_calls import Tool
from omoide.chat.tools.phrases import Phrase
from omoide.index.store import Index
from omoide.journal.entries import Memory
from omoide.journal.messages import Message, Receipt
from omoide.journal.operations import Operation
from omoide.memory.commits import current
from omoide.memory.services import Services
from omoide.ports import Deadline
from omoide.recall.sections import SHORT_ID_LENGTH, short_id
from omoide.web.links import LookedUp

Result = dict[str, Any]  # for the model. Each thing of the memory in it is an object with an `id`.
_Tool = TypeVar("_Tool", bound="OwnTool")
_NAMES_FOR_IDS = ("id", "ids", "replaces", "also", "except")


class Change(NamedTuple):
    operations: tuple[Operation, ...] = ()
    receipts: tuple[Receipt, ...] = ()


@dataclass(frozen=True)
class OverMcp:
    """A tool as another app's model has it. With no conversation, each call stands alone."""

    schema: Tool
    run: Callable[[Memory, Fields, datetime, Services], Result]
    hints: Mapping[str, bool]


class OwnTool(ABC):
    """A tool during one answer. A subclass is its whole definition: schema, work, receipt and undo.

    One that only reads needs just `schema` and `run`.
    """

    schema: ClassVar[Tool]
    over_mcp: ClassVar[OverMcp | None] = None
    works_off_the_record: ClassVar[bool] = True
    # False if it acts on whatever is latest, so that asking the same again would take one thing more.
    is_safe_to_repeat: ClassVar[bool] = True
    reads_the_web: ClassVar[bool] = False
    receipt_openings: ClassVar[tuple[Phrase, ...]] = ()  # all that `receipt_text` may start with

    def __init__(self, work: "ToolWork") -> None:
        self.work = work

    @property
    def is_offered(self) -> bool:
        return True

    def may_follow_the_web(self, given: Fields) -> bool:
        """Say whether a call would do no harm if a web page, and not the person, had asked for it."""
        return False

    @abstractmethod
    def run(self, given: Fields, room: int) -> Result:
        """Carry out a call, in a result of about `room` bytes. A change waits for `decide`."""

    def result_now(self, result: Result) -> Result:
        """Return one of its results as it reads after the calls that followed it."""
        return result

    def may_show_arguments(self, result: Result) -> bool:
        """Say whether a call's arguments are sure to repeat nothing that this answer hides."""
        found = ids_in(result)
        return bool(found) and self.work.hidden.isdisjoint(found)

    @property
    def has_changes(self) -> bool:
        return False

    def cancel(self) -> bool:
        """Drop what it was going to change, and return whether there was anything."""
        return False

    def decide(self, index: Index, answer_id: str) -> Change:
        """Return what its calls change in the memory as it is now. The receipts' kind is its name."""
        return Change()

    @staticmethod
    def receipt_text(index: Index, receipt: Receipt, japanese: bool) -> str:
        """Return what one of its receipts says now, without the full stop."""
        return ""

    @classmethod
    def receipt_speech(cls, index: Index, receipt: Receipt, japanese: bool) -> str:
        """Return the same, as it may be read aloud."""
        return cls.receipt_text(index, receipt, japanese)

    @staticmethod
    def taking_back(index: Index, receipt: Receipt) -> list[Operation]:
        """Return the operations that undo one of its receipts, or none if that is no longer in force."""
        return []


class ToolWork:
    """The tools of one answer. Nothing that they change is stored until the answer is, and then at once."""

    def __init__(
        self,
        tools: Iterable[type[OwnTool]],
        account: Account,
        memory: Memory,
        asked: Message,
        deadline: Deadline,
        services: Services,
        *,
        superseded: frozenset[str],
        recorded: bool,
        has_stored_turns: bool,
    ) -> None:
        self.account, self.memory, self.asked, self.services = account, memory, asked, services
        self.recorded, self.has_stored_turns = recorded, has_stored_turns
        self.deadline, self.looked_up = deadline, LookedUp()
        self.superseded = superseded  # what a regeneration or an edit is to replace
        # All that this answer takes out of sight. The question is in it only if it holds what to forget.
        self.hidden: frozenset[str] = frozenset()
        self.tools = {tool.schema.name: tool(self) for tool in tools}

    @property
    def unseen(self) -> frozenset[str]:
        """What is visible until the answer is stored, and is not to be shown to the model."""
        return self.hidden | self.superseded

    def tool(self, kind: type[_Tool]) -> _Tool:
        return next(tool for tool in self.tools.values() if isinstance(tool, kind))

    @property
    def has_changes(self) -> bool:
        return any(tool.has_changes for tool in self.tools.values())

    def decide(self, index: Index, answer_id: str) -> Change:
        if self.has_changes and not index.is_whole:
            raise IndexBuildingError
        changes = [tool.decide(index, answer_id) for tool in self.tools.values() if tool.has_changes]
        return Change(
            tuple(operation for change in changes for operation in change.operations),
            tuple(receipt for change in changes for receipt in change.receipts),
        )


def ids_in(result: Any) -> list[str]:
    """Return the ids of all the things in a result."""
    if isinstance(result, list):
        return [id for part in result for id in ids_in(part)]
    if isinstance(result, dict):
        return [*([result["id"]] if "id" in result else []), *ids_in(list(result.values()))]
    return []


def schema(name: str, description: str, /, *required: str, **arguments: Any) -> Tool:
    return Tool(name, description, {"type": "object", "properties": arguments, "required": list(required)})


def extended(tool: Tool, sentence: str = "", /, *required: str, **arguments: Any) -> Tool:
    """Return the schema with one more sentence, and more arguments."""
    description = f"{tool.description} {sentence}".rstrip()
    all_required = [*tool.parameters["required"], *required]
    return schema(tool.name, description, *all_required, **tool.parameters["properties"] | arguments)


def text(description: str) -> dict[str, Any]:
    return {"type": "string", "description": description}


def texts(description: str) -> dict[str, Any]:
    return {"type": "array", "items": {"type": "string"}, "description": description}


def flag(description: str) -> dict[str, Any]:
    return {"type": "boolean", "description": description}


def number(description: str) -> dict[str, Any]:
    return {"type": "integer", "description": description}


def with_long_ids(arguments: Any, shown: Collection[str], memory: Memory, services: Services) -> Fields:
    """Return a call's arguments with the long form of each id. A prompt has only the short one.

    A short id means what was `shown` under it, or else what is stored.
    """

    def long_id(id: str) -> str:
        if len(id) != SHORT_ID_LENGTH:
            return id
        meant = {each for each in shown if short_id(each) == id}
        if not meant:
            with current(memory, services, partial=True) as index:
                meant = index.visible(index.messages.ids_starting_with(id))
        if len(meant) > 1:
            raise InvalidInputError(f"Several things have the id {id}: {', '.join(sorted(meant))}.")
        return next(iter(meant), id)

    return Fields(_with_ids_changed(arguments, long_id), "The arguments")


def _with_ids_changed(value: Any, change: Callable[[str], str], name: str = "") -> Any:
    if name in _NAMES_FOR_IDS:
        value = unquoted_list(value)
    if isinstance(value, dict):
        return {key: _with_ids_changed(part, change, key) for key, part in value.items()}
    if isinstance(value, list):
        return [_with_ids_changed(part, change, name) for part in value]
    return change(value) if isinstance(value, str) and name in _NAMES_FOR_IDS else value
