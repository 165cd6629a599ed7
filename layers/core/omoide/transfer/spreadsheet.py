"""The history as a CSV file that a spreadsheet opens safely."""

import csv
import io
from collections.abc import Iterator, Mapping, Sequence

from omoide.base.text import plain
from omoide.journal.entries import Memory
from omoide.journal.messages import Message
from omoide.memory.commits import current
from omoide.memory.services import Services

_CELL = 32_000  # characters; what Excel cannot hold in one cell would start another, unguarded
# A file with these columns is one of ours. Scripts may count on their order, so others come after them.
FIRST_COLUMNS = "time,user,persona,role,text,model,input_tokens,output_tokens"
_COLUMNS = f"{FIRST_COLUMNS},conversation,title,name,id"


def history_csv(memory: Memory, messages: Sequence[Message], services: Services, *, heading: bool) -> str:
    with current(memory, services) as index:
        titles = index.titles.visible({message.conversation for message in messages})
    out = io.StringIO()
    rows = csv.writer(out, quoting=csv.QUOTE_NONNUMERIC)
    if heading:
        out.write(f"\ufeff{_COLUMNS}\r\n")  # without the mark, Excel reads UTF-8 in the system's code page
    for message in messages:
        rows.writerows(_rows_of(message, memory, titles.get(message.conversation, "")))
    return out.getvalue()


def _rows_of(message: Message, memory: Memory, title: str) -> Iterator[list[str | int]]:
    before = (message.at.isoformat("T", "seconds"), memory.user, memory.persona, message.role)
    after = (message.conversation, title, message.name, message.id)
    text, counts = message.content, (message.input_tokens, message.output_tokens)
    step = _CELL if max(text, default="") <= "\uffff" else _CELL // 2  # Excel counts in UTF-16
    for start in range(0, len(text), step):
        cells = (*before, text[start : start + step], message.model)
        yield [*map(_guarded, cells), *counts, *map(_guarded, after)]
        counts = (0, 0)


def continues(previous: Mapping[str, str], row: Mapping[str, str]) -> bool:
    """Return whether a row holds more of the message in the row before it."""
    is_full = len(previous["text"]) in (_CELL, _CELL // 2)
    return is_full and all(row.get(name) == previous.get(name) for name in ("time", "role", "id"))


def _guarded(text: str) -> str:
    """Keep a spreadsheet from running the text as a formula."""
    return f"'{text}" if _needs_guard(text) else text


def unguarded(cell: str) -> str:
    return cell.removeprefix("'") if _needs_guard(cell) else cell


def _needs_guard(text: str) -> bool:
    """Return whether a text could run as a formula.

    A text that looks guarded already is guarded again, so that `unguarded` gives it back as it was.
    """
    text = text.lstrip("'")
    return text.startswith(("\t", "\r")) or plain(text).startswith(("=", "+", "-", "@"))
