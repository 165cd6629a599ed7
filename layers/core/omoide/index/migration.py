"""Whose a summary line of format 1 is. That format did not record it, so what the person typed must tell."""

from collections.abc import Iterable
from dataclasses import replace

from omoide.index.tables import IN, Tables, json_list
from omoide.journal.messages import Message
from omoide.journal.summary import Line, identity, is_heading

SCHEMA = """
create table typed(id text primary key, wording text) without rowid;
create index typed_by_wording on typed(wording);
"""


class Typed(Tables):
    def add(self, messages: Iterable[Message]) -> None:
        rows = [(message.id, identity(message.content)) for message in messages if message.origin == "note"]
        self._db.executemany("replace into typed values (?, ?)", rows)

    def with_author(self, line: Line) -> Line:
        """Return a line of format 1 as the person's if they typed it. Models wrote no headings."""
        if notes := self._column("select id from typed where wording = ?", identity(line.text)):
            return replace(line, author="person", sources=tuple(notes), untraced=False)
        return replace(line, author="person") if is_heading(line.text) else line

    def erase(self, ids: Iterable[str]) -> None:
        self._rows(f"delete from typed where id {IN}", json_list(ids))

    def erase_all(self) -> None:
        self._rows("delete from typed")
