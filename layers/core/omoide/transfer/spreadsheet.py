"""The history as a CSV file that a spreadsheet opens safely."""

import csv
import io
from collections.abc import Mapping, Sequence

from omoide.base.text import plain
from omoide.journal.entries import Memory
from omoide.journal.messages import Message

_CELL = 32_000  # characters; what Excel cannot hold in one cell would start another, unguarded
COLUMNS_OF_EVERY_EXPORT = (
    "time",
    "user",
    "persona",
    "role",
    "text",
    "model",
    "input_tokens",
    "output_tokens",
)


def history_csv(memory: Memory, messages: Sequence[Message], *, heading: bool) -> str:
    out = io.StringIO()
    rows = csv.writer(out, quoting=csv.QUOTE_NONNUMERIC)
    if heading:
        out.write("\ufeff")  # without it, Excel reads UTF-8 in the system's code page
        out.write("time,user,persona,role,text,model,input_tokens,output_tokens\r\n")
    for m in messages:
        about = (m.at.isoformat("T", "seconds"), memory.user, memory.persona, m.role)
        counts = (m.input_tokens, m.output_tokens)
        step = _CELL // (1 if max(m.content, default="") <= "\uffff" else 2)  # Excel counts in UTF-16
        for start in range(0, len(m.content), step):
            rows.writerow([*map(_guarded, (*about, m.content[start : start + step], m.model)), *counts])
            counts = (0, 0)
    return out.getvalue()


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
    """A text that looks guarded already is guarded again, so that `unguarded` gives it back as it was."""
    text = text.lstrip("'")
    return text.startswith(("\t", "\r")) or plain(text).startswith(("=", "+", "-", "@"))
