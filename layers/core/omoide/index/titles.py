"""The titles that people and imports have given to conversations."""

from collections.abc import Iterable, Sequence

from omoide.index.hides import VISIBLE
from omoide.index.tables import IN, Tables, json_list
from omoide.journal.messages import Title

SCHEMA = """
create table titles(id text unique, conversation text primary key, text text);
"""


class Titles(Tables):
    def visible(self, conversations: Iterable[str]) -> dict[str, str]:
        """Return the titles that these conversations have, by conversation."""
        sql = f"select conversation, text from titles where {VISIBLE} and conversation {IN}"
        return dict(self._rows(sql, json_list(conversations)))

    def of(self, conversations: Iterable[str]) -> list[Title]:
        """Return the hidden ones too."""
        return [
            Title(*row)
            for row in self._rows(f"select * from titles where conversation {IN}", json_list(conversations))
        ]

    def many(self, ids: Iterable[str]) -> list[Title]:
        return [Title(*row) for row in self._rows(f"select * from titles where id {IN}", json_list(ids))]

    def everything(self) -> list[Title]:
        return [Title(*row) for row in self._rows("select * from titles")]

    def put(self, titles: Iterable[Title]) -> list[str]:
        """Return the ids of the titles that these take the place of."""
        former = []
        for title in titles:
            if title.text:  # a replay meets blanked ones
                former += [old.id for old in self.of([title.conversation]) if old.id != title.id]
                self._rows("replace into titles values (?, ?, ?)", title.id, title.conversation, title.text)
        return former

    def erase(self, ids: Sequence[str]) -> None:
        self._rows(f"delete from titles where id {IN}", json_list(ids))
