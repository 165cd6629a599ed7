"""What is known of a message without reading it."""

from collections.abc import Iterable
from typing import NamedTuple

from omoide.index.tables import IN, Tables, json_list
from omoide.journal.messages import Author, Origin

COLUMNS = "id, role, origin, conversation, reply_to, time, seq, size, entry"
OLDEST_FIRST = "order by time, seq"
NEWEST_FIRST = "order by time desc, seq desc"


def seq_of_passage(place: str, number: str) -> str:
    """Return the SQL for the seq of the message that has a passage, in the head or in a segment."""
    return f"(select seq from {place}.heads where passage <= {number} order by passage desc limit 1)"


class Head(NamedTuple):
    id: str
    role: Author
    origin: Origin
    conversation: str
    reply_to: str  # of an imported reply too
    time: float
    seq: int  # the order of arrival; two indexes of one memory may number it differently
    size: int
    entry: int

    @property
    def order(self) -> tuple[float, int]:
        return self.time, self.seq


class Heads(Tables):
    def heads(self, ids: Iterable[str]) -> list[Head]:
        # Most are recent, and then no segment need be asked.
        wanted = set(ids)
        recent = self._rows(f"select {COLUMNS} from main.heads where id {IN}", json_list(wanted))
        found = list(map(Head._make, recent))
        if older := wanted.difference(head.id for head in found):
            found += self._heads(f"id {IN}", json_list(older))
        return sorted(found, key=lambda head: head.order)

    def ids_starting_with(self, start: str) -> list[str]:
        """Return the ids of messages and of facts."""
        starting = "id >= ?1 and id < ?1 || '~'"
        sql = f"select id from messages where {starting} union select id from facts where {starting}"
        return self._column(sql, start)

    def _by_seq(self, seqs: Iterable[int]) -> list[Head]:
        return self._heads(f"seq {IN}", json_list(seqs))

    def _heads(self, condition: str, *values: object) -> list[Head]:
        return list(map(Head._make, self._rows(f"select {COLUMNS} from messages where {condition}", *values)))

    def _first(self, condition: str, *values: object) -> Head | None:
        return next(iter(self._heads(f"{condition} limit 1", *values)), None)
