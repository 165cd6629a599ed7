"""What is kept but left out (hidden, replaced or refused), and what is erased and still to be blanked."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from omoide.index.tables import IN, Tables, json_list
from omoide.journal.entries import Entry
from omoide.journal.operations import REPLACEMENT, Hide, Scrubbed
from omoide.journal.parts import Part, parts_among

SCHEMA = """
create table hides(seq integer primary key, id text unique, at text, key text);
-- `reason` is the id of a hide, 'replaced' or 'refused'. `request` marks the exchange that asked for a hide.
create table left_out(id text, reason text, request int, primary key(id, reason)) without rowid;
create index left_out_by_reason on left_out(reason);
-- Entries with a fact, a line or a title; or with a quote or a second copy of a message.
create table holders(id text, entry int, primary key(id, entry)) without rowid;
-- Summary lines and titles that are no longer in use, but are still in the journal.
create table dropped(id text primary key, entry int, time real) without rowid;
-- `asked` is the entry that asked for the blanking.
create table to_blank(entry int, id text, asked int, primary key(entry, id)) without rowid;
-- After a wipe, every entry from `first` to the one that asked is to be blanked of everything.
create table to_empty(first int, asked int);
-- So that a retry, a second import or an old Gist revision cannot bring them back.
create table erased(id text primary key) without rowid;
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


class _Everything(Collection[str]):
    """Holds every id, and lists none."""

    def __contains__(self, id: object) -> bool:
        return True

    def __iter__(self) -> Iterator[str]:
        return iter(())

    def __len__(self) -> int:
        return 0


class Erasures(Tables):
    """Which entries hold which items' words, and which of those entries are still to be blanked."""

    def erased(self, ids: Iterable[str]) -> set[str]:
        """Return those of the ids that have been erased."""
        return set(self._column(f"select id from erased where id {IN}", json_list(ids)))

    def has_any(self) -> bool:
        """Return whether anything has been erased for good since the memory was last wiped."""
        return bool(self._value("select exists (select 1 from erased)"))

    def to_blank(self, limit: int) -> dict[int, Collection[str]]:
        """Return the ids that are to be blanked, by entry, the first entries first."""
        listed = defaultdict(set)
        entries = "select distinct entry from to_blank order by entry limit ?"
        for entry, id in self._rows(f"select entry, id from to_blank where entry in ({entries})", limit):
            listed[entry].add(id)
        found: dict[int, Collection[str]] = dict(listed)
        for first, asked in self._rows("select * from to_empty"):
            found |= dict.fromkeys(range(first, asked)[:limit], _Everything())
        return {entry: found[entry] for entry in sorted(found)[:limit]}

    def last_drop_before(self, time: datetime) -> int:
        """Return the last entry before that time to drop a line or a title that is still in the journal."""
        return int(self._value("select max(entry) from dropped where time < ?", time.timestamp()) or 0)

    def hold(self, ids: Iterable[str], entry: Entry) -> None:
        self._rows("replace into holders select value, ? from json_each(?)", entry.number, json_list(ids))

    def drop(self, ids: Iterable[str], entry: Entry) -> None:
        sql = "replace into dropped select value, ?, ? from json_each(?)"
        self._rows(sql, entry.number, entry.at.timestamp(), json_list(ids))

    def keep(self, ids: Iterable[str]) -> None:
        """Record that these are in use, even if they had been dropped."""
        self._rows(f"delete from dropped where id {IN}", json_list(ids))

    def prune(self, through: int, entry: Entry) -> None:
        self.blank(self._column("select id from dropped where entry <= ?", through), [], entry)
        self._rows("delete from dropped where entry <= ?", through)

    def blank(self, ids: Iterable[str], messages: Iterable[tuple[int, str]], entry: Entry) -> None:
        """Record the entries to blank. `messages` has an entry and an id for each message or vector."""
        listed = json_list(ids)
        self._db.executemany(
            "replace into to_blank values (?, ?, ?)", [(*row, entry.number) for row in messages]
        )
        self._rows(
            f"replace into to_blank select entry, id, ? from holders where id {IN}", entry.number, listed
        )
        self._rows(f"delete from holders where id {IN}", listed)

    def blank_within(self, item: str, ids: Iterable[str], entry: Entry) -> None:
        """Record the entries to blank of something within an item that stays: a version, a quote, a part."""
        sql = "replace into to_blank select entry, value, ? from holders, json_each(?) where holders.id = ?"
        self._rows(sql, entry.number, json_list(ids), item)

    def remember(self, ids: Iterable[str]) -> None:
        self._rows("replace into erased select value from json_each(?)", json_list(ids))

    def wipe(self, entry: Entry) -> None:
        """Record that all earlier entries are to be blanked. Ids are let go, so a backup can be imported."""
        self._rows("delete from erased; delete from holders; delete from to_blank; delete from to_empty")
        self._rows("insert into to_empty values (1, ?)", entry.number)

    def finish(self, done: Scrubbed) -> None:
        self._rows("delete from to_blank where entry <= ? and asked <= ?", done.blanked, done.through)
        self._rows(
            "update to_empty set first = max(first, ? + 1) where asked <= ?", done.blanked, done.through
        )
