"""How lists go into the index's SQL, and how messages go in and come out."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

from omoide.journal.entries import Message, dumps

IN = "in (select value from json_each(?))"
_OWN_COLUMNS = ("id", "role", "origin", "reply_to", "content")
MESSAGE_COLUMNS = ", ".join([*_OWN_COLUMNS, "rest"])


def json_list(values: Iterable[Any]) -> str:
    """Return the parameter for `IN`."""
    return json.dumps(list(values))


def message_row(message: Message) -> list[str]:
    rest = {name: value for name, value in vars(message).items() if value and name not in _OWN_COLUMNS}
    return [*(getattr(message, name) for name in _OWN_COLUMNS), dumps(rest)]


def message_from(row: Sequence[str]) -> Message:
    return Message.load(dict(zip(_OWN_COLUMNS, row[:-1], strict=True)) | json.loads(row[-1]))
