"""Writing the journal's records as JSON, and reading them back."""

import json
from collections.abc import Callable, Mapping
from datetime import date, datetime
from typing import Any, TypeVar

from omoide.journal.facts import Fact
from omoide.journal.messages import Message, Receipt, Title
from omoide.journal.summary import Line

_Record = TypeVar("_Record")
_STORED_IMPORT_ID = "batch"
# A field's name has one type, whichever record it is in.
_RECORDS: dict[str, type] = {
    "messages": Message,
    "facts": Fact,
    "lines": Line,
    "titles": Title,
    "receipts": Receipt,
}
_TIMES: dict[str, Callable[[str], date]] = {
    "at": datetime.fromisoformat,
    "ended": datetime.fromisoformat,
    "restated": datetime.fromisoformat,
    "snoozed": datetime.fromisoformat,
    "until": date.fromisoformat,
}


def as_plain(value: Any) -> Any:
    """Return a date as text, and a record as a dict without its defaults."""
    if isinstance(value, date):
        return value.isoformat()
    fields = value.__dataclass_fields__
    plain = {name: each for name, each in vars(value).items() if each != fields[name].default}
    if "import_id" in plain:
        plain[_STORED_IMPORT_ID] = plain.pop("import_id")
    return plain


def dumps(value: Any) -> str:
    return json.dumps(value, default=as_plain, ensure_ascii=False, separators=(",", ":"))


def load(kind: type[_Record], data: Mapping[str, Any]) -> _Record:
    """Return the record that `as_plain` made this dict from."""
    fields = dict(data)
    for name, value in data.items():
        if name in _TIMES:
            fields[name] = _TIMES[name](value)
        elif name == _STORED_IMPORT_ID:
            fields["import_id"] = fields.pop(name)
        elif name in _RECORDS:
            fields[name] = tuple(load(_RECORDS[name], each) for each in value)
        elif isinstance(value, list):
            fields[name] = tuple(value)
    return kind(**fields)
