"""Between which entries each fact and summary line was current and visible: the base of a merge."""

from collections.abc import Collection, Iterable

from omoide.index.tables import IN, Tables, json_list

SCHEMA = """
create table listed(id text, since int, until int, primary key(id, since)) without rowid;
"""


class Listings(Tables):
    def at(self, entry: int) -> set[str]:
        """Return the ids that were listed as of that entry."""
        return set(
            self._column("select id from listed where since <= ?1 and coalesce(until > ?1, true)", entry)
        )

    def since(self, entry: int) -> dict[str, int]:
        """Return the listed ids whose listing began after that entry, with when it did; oldest first."""
        return dict(
            self._rows("select id, since from listed where until is null and since > ? order by 2", entry)
        )

    def spans(self, ids: Iterable[str]) -> list[tuple[int, int | None]]:
        """Return the entry at which each listing of these ids began, and the one that ended it, if any."""
        return self._rows(f"select since, until from listed where id {IN}", json_list(ids))

    def update(self, ids: Iterable[str], listed: Collection[str], entry: int) -> bool:
        """Record which of the ids are now listed, and return whether that is a change."""
        before = set(self._column(f"select id from listed where until is null and id {IN}", json_list(ids)))
        gone, new = before.difference(listed), set(listed) - before
        self._rows(f"update listed set until = ? where until is null and id {IN}", entry, json_list(gone))
        self._rows("replace into listed select value, ?, null from json_each(?)", entry, json_list(new))
        return bool(gone or new)
