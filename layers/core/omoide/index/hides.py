"""What is kept but left out: hidden, replaced or refused."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from omoide.index.tables import IN, Tables, json_list
from omoide.journal.entries import Entry
from omoide.journal.operations import REPLACEMENT, Hide
from omoide.journal.parts import Part, parts_among

SCHEMA = """
create table hides(seq integer primary key, id text unique, at text, key text);
-- `reason` is the id of a hide, 'replaced' or 'refused'. `request` marks the exchange that asked for a hide.
create table left_out(id text, reason text, request int, primary key(id, reason)) without rowid;
create index left_out_by_reason on left_out(reason);
"""
REPLACED, REFUSED = "replaced", "refused"
# Conditions on a row with an `id`. The person sees what is visible; a model may be shown what is usable.
VISIBLE = f"""not exists (select 1 from (select id as item, reason as why from left_out)
                          where item = id and why != '{REFUSED}')"""
USABLE = "id not in (select id from left_out)"
_BY_REPLACING = f"(reason = '{REPLACED}' or reason glob '{REPLACEMENT}*')"
_BY_A_HIDE = f"(reason != '{REFUSED}' and not {_BY_REPLACING})"


class Act(NamedTuple):
    """A hide or a replacement, as far as it is still in force."""

    id: str
    at: datetime
    ids: tuple[str, ...]
    request: tuple[str, ...]
    key: str

    @property
    def is_replacement(self) -> bool:
        return self.id.startswith(REPLACEMENT)


class Hides(Tables):
    def hidden(self, ids: Iterable[str]) -> set[str]:
        """Return those of the ids that are hidden."""
        return set(self._column(f"select id from left_out where {_BY_A_HIDE} and id {IN}", json_list(ids)))

    def replaced(self, ids: Iterable[str]) -> set[str]:
        return set(self._column(f"select id from left_out where {_BY_REPLACING} and id {IN}", json_list(ids)))

    def refused(self, ids: Iterable[str]) -> set[str]:
        return set(
            self._column(f"select id from left_out where reason = ? and id {IN}", REFUSED, json_list(ids))
        )

    def parts(self, messages: Iterable[str]) -> dict[str, list[Part]]:
        """Return the parts of these messages that are hidden or erased, by the id of their message."""
        listed = json_list(messages)
        return parts_among(self._column(f"{_parts_in('left_out')} union {_parts_in('erased')}", listed))

    def hidden_parts(self, messages: Iterable[str]) -> dict[str, list[Part]]:
        return parts_among(self._column(_parts_in("left_out"), json_list(messages)))

    def erased_parts(self, messages: Iterable[str]) -> dict[str, list[Part]]:
        return parts_among(self._column(_parts_in("erased"), json_list(messages)))

    def all_hidden(self) -> set[str]:
        return set(self._column(f"select id from left_out where {_BY_A_HIDE}"))

    def all_replaced(self) -> set[str]:
        return set(self._column(f"select id from left_out where {_BY_REPLACING}"))

    def all_refused(self) -> set[str]:
        return set(self._column("select id from left_out where reason = ?", REFUSED))

    def all_left_out(self) -> set[str]:
        return set(self._column("select id from left_out"))

    def act(self, id: str) -> Act | None:
        return next(iter(self._acts("where id = ?", id)), None)

    def acts(self, after: str, limit: int) -> list[Act]:
        """Return the acts in force, newest first, from after the one with that id."""
        return self._acts(
            """where seq < coalesce((select seq from hides where id = ?), 1e18)
               and exists (select 1 from left_out where reason = hides.id) order by seq desc limit ?""",
            *(after, limit),
        )

    def acts_hiding(self, ids: Iterable[str]) -> list[Act]:
        return self._acts_listing(ids, _BY_A_HIDE)

    def acts_replacing(self, ids: Iterable[str]) -> list[Act]:
        return self._acts_listing(ids, _BY_REPLACING)

    def _acts_listing(self, ids: Iterable[str], kind: str) -> list[Act]:
        listing = f"select reason from left_out where {kind} and id {IN}"
        return self._acts(f"where id in ({listing}) order by seq", json_list(ids))

    def _acts(self, clause: str, *values: object) -> list[Act]:
        listed = "select id from left_out where reason = ? and request = ?"
        return [
            Act(
                id,
                datetime.fromisoformat(at),
                ids=tuple(self._column(listed, id, False)),
                request=tuple(self._column(listed, id, True)),
                key=key,
            )
            for id, at, key in self._rows(f"select id, at, key from hides {clause}", *values)
        ]

    def add(self, hide: Hide, entry: Entry) -> None:
        row = (hide.id, entry.at.isoformat(), hide.key)
        self._rows("insert or ignore into hides values (null, ?, ?, ?)", *row)
        self.leave_out(hide.ids, hide.id)
        self.leave_out(hide.request, hide.id, request=True)

    def leave_out(self, ids: Sequence[str], reason: str, *, request: bool = False) -> None:
        self._rows(
            "replace into left_out select value, ?, ? from json_each(?)", reason, request, json_list(ids)
        )

    def let_in(self, ids: Sequence[str], reason: str) -> None:
        """Take back one reason for leaving these out; if it is blank, every hide."""
        which = f"(reason = ?1 or (?1 = '' and {_BY_A_HIDE}))"
        self._rows(f"delete from left_out where {which} and id {IN}", reason, json_list(ids))

    def erase(self, ids: Sequence[str]) -> None:
        """Take these off every list, with the hidden parts that lie within them."""
        erased = parts_among(ids)
        within = [part for parts in self.hidden_parts(ids).values() for part in parts]
        for message, parts in self.hidden_parts(erased).items():
            within += [part for part in parts if part.lies_in(erased[message])]
        self._rows(f"delete from left_out where id {IN}", json_list([*ids, *(part.id for part in within)]))


def _parts_in(table: str) -> str:
    """Return the SQL for a table's ids of parts, given a list of messages. Each starts with its message's."""
    starts_so = "part.id > message.value || ':' and part.id < message.value || ';'"
    return f"select part.id from json_each(?1) as message cross join {table} as part on {starts_so}"
