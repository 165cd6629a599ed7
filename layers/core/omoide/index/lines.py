"""The lines of the summary."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import replace

from omoide.index.hides import VISIBLE
from omoide.index.tables import IN, Tables, json_list
from omoide.journal.messages import Message
from omoide.journal.records import dumps, load
from omoide.journal.summary import Line, identity, is_heading

SCHEMA = """
create table lines(id text primary key, place real, record text);
-- What the person has typed, which tells whose a line of format 1 is.
create table typed(id text primary key, wording text) without rowid;
create index typed_by_wording on typed(wording);
"""


class Lines(Tables):
    def visible(self) -> list[Line]:
        return self._lines(VISIBLE)

    def text(self) -> str:
        """Return the summary as the person sees it."""
        return "\n".join(line.text for line in self.visible())

    def everything(self) -> list[Line]:
        """Return the hidden and the replaced lines too."""
        return self._lines("true")

    def many(self, ids: Iterable[str]) -> list[Line]:
        return self._lines(f"id {IN}", json_list(ids))

    def last_place(self) -> float:
        return float(self._value("select max(place) from lines") or 0)

    def all_ids(self) -> list[str]:
        return self._column("select id from lines")

    def visible_among(self, ids: Iterable[str]) -> list[str]:
        return self._column(f"select id from lines where {VISIBLE} and id {IN}", json_list(ids))

    def _lines(self, condition: str, *values: object) -> list[Line]:
        records = self._column(f"select record from lines where {condition} order by place, rowid", *values)
        lines = (load(Line, json.loads(record)) for record in records)
        return [line for line in lines if line.text]  # a replay meets blanked ones before they are dropped

    def put(self, lines: Iterable[Line]) -> None:
        for line in map(self._with_inherited_sources, lines):
            self._rows("replace into lines values (?, ?, ?)", line.id, line.place, dumps(line))

    def _with_inherited_sources(self, line: Line) -> Line:
        records = self._column(f"select record from lines where id {IN}", json_list(line.sources))
        parents = {parent.id: parent for parent in (load(Line, json.loads(record)) for record in records)}
        own = [source for source in line.sources if source not in parents]
        inherited = [source for parent in parents.values() for source in parent.sources]
        untraced = line.untraced or any(parent.untraced for parent in parents.values())
        earlier = [id for parent in parents.values() for id in (*parent.earlier, parent.id)]
        return replace(
            line,
            sources=tuple(dict.fromkeys(inherited + own)),
            earlier=tuple(dict.fromkeys([*earlier, *line.earlier])),
            untraced=untraced,
        )

    def note_typed(self, messages: Iterable[Message]) -> None:
        rows = [(message.id, identity(message.content)) for message in messages if message.origin == "note"]
        self._db.executemany("replace into typed values (?, ?)", rows)

    def with_author(self, line: Line) -> Line:
        """Return a line of format 1 as the person's if they typed it. Models wrote no headings."""
        if notes := self._column("select id from typed where wording = ?", identity(line.text)):
            return replace(line, author="person", sources=tuple(notes), untraced=False)
        return replace(line, author="person") if is_heading(line.text) else line

    def remove(self, ids: Sequence[str]) -> None:
        for table in ("lines", "typed"):
            self._rows(f"delete from {table} where id {IN}", json_list(ids))
