"""A CSV or TSV file of messages, whatever its name, its delimiter or the lines above its heading."""

import csv
import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice, zip_longest
from typing import TextIO

from omoide.transfer.readers.items import refusal
from omoide.transfer.readers.json_records import FENCE, MAX_RECORD_CHARACTERS
from omoide.transfer.readers.lists import ROLE_FIELDS, TEXT_FIELDS, field_name
from omoide.transfer.spreadsheet import FIRST_COLUMNS, continues, unguarded

DELIMITERS = ",\t;|"
_LINES_ABOVE_HEADING = 20
_MAX_EMPTY_ROWS = 2**20  # as many as a spreadsheet has
_Row = tuple[str, dict[str, str]]


@dataclass(frozen=True)
class Heading:
    line: int
    delimiter: str
    names: list[str]

    @property
    def is_ours(self) -> bool:
        return set(FIRST_COLUMNS.split(",")) <= set(self.names)

    def is_repeated_in(self, cells: list[str]) -> bool:
        """Return whether a row is the heading again, as where two files were joined."""
        return all(field_name(cell[:100]) == name for cell, name in zip(cells, self.names, strict=False))


def find_heading(start: str) -> Heading | None:
    """Return the line near the start of a file that names a column of roles and one of texts."""
    for number, line in enumerate(islice(io.StringIO(start, newline=""), _LINES_ABOVE_HEADING), 1):
        for delimiter in DELIMITERS:
            names = [field_name(cell.strip().strip('"')) for cell in line[:2000].split(delimiter)]
            if set(names) & set(ROLE_FIELDS) and set(names) & set(TEXT_FIELDS):
                return Heading(number, delimiter, names)
    return None


def rows_of(text: TextIO, name: str, heading: Heading) -> Iterator[_Row]:
    """Yield the position and the cells of each message."""
    rows = _rows(text, name, heading)
    return _as_exported(rows) if heading.is_ours else rows


def _rows(text: TextIO, name: str, heading: Heading) -> Iterator[_Row]:
    csv.field_size_limit(MAX_RECORD_CHARACTERS)
    lines = islice(iter(lambda: text.readline(MAX_RECORD_CHARACTERS), ""), heading.line, None)
    reader = csv.reader(lines, delimiter=heading.delimiter, strict=True, skipinitialspace=True)
    empty_rows = 0
    while empty_rows <= _MAX_EMPTY_ROWS:
        where = f"{name}, line {heading.line + reader.line_num + 1}"
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            raise refusal("bad_record", f"{where}: a cell's quotation marks do not match.") from None
        if not any(map(str.strip, cells)) or (len(cells) == 1 and FENCE.fullmatch(cells[0])):
            empty_rows += 1
            continue
        if any(cell.strip() for cell in cells[len(heading.names) :]):
            raise refusal("bad_record", f"{where} has more cells than the heading. Put its text in quotes.")
        if not heading.is_repeated_in(cells):
            yield where, dict(zip_longest(heading.names, cells[: len(heading.names)], fillvalue=""))
    raise refusal("empty", f"{name} has over {_MAX_EMPTY_ROWS:,} empty rows.")


def _as_exported(rows: Iterable[_Row]) -> Iterator[_Row]:
    """Undo what the export does for a spreadsheet: it guards formulas, and splits a long text over rows."""
    message: _Row | None = None
    previous: dict[str, str] = {}
    for where, guarded in rows:
        row = {name: unguarded(cell) for name, cell in guarded.items()}
        if message and continues(previous, row):
            message[1]["text"] += row["text"]
        else:
            if message:
                yield message
            message = where, dict(row)
        previous = row
    if message:
        yield message
