"""A prompt has the short form of each id. Tools work with the long one, so it is put into their arguments."""

from collections.abc import Callable, Collection
from typing import Any

from omoide.base.errors import InvalidInputError
from omoide.base.fields import Fields, unquoted_list
from omoide.journal.entries import Memory
from omoide.memory.commits import current
from omoide.memory.services import Services
from omoide.recall.sections import SHORT_ID_LENGTH, short_id

_NAMES_FOR_IDS = ("id", "ids", "replaces", "also", "except")


def with_long_ids(arguments: Any, shown: Collection[str], memory: Memory, services: Services) -> Fields:
    """Return a call's arguments. A short id means what was `shown` under it, or else what is stored."""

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
