"""What is known of the messages without reading them: their order, their conversations and their stages.

Each look-up follows an index, in every segment.
"""

from collections.abc import Iterable, Sequence
from datetime import datetime
from math import inf
from typing import NamedTuple

from omoide.base.errors import InvalidInputError
from omoide.index.hides import USABLE, VISIBLE, Hides
from omoide.index.tables import IN, IN_RUNS, Runs, Tables, json_list
from omoide.journal.messages import Author, Origin, Role, Stage

COLUMNS = "id, role, origin, conversation, reply_to, time, seq, size, entry"
OLDEST_FIRST = "order by time, seq"
NEWEST_FIRST = "order by time desc, seq desc"
_MOST_TURNS_SINCE = 1000  # what was said elsewhere before so many turns of a conversation is not recent
# Each is the label of some runs. A message in none of them is "done".
UNFINISHED: tuple[Stage, ...] = ("new", "held", "backlog")
BATCH_EXCHANGES = 5  # how many are summarized together


def seq_of_passage(place: str, number: str) -> str:
    """Return the SQL for the seq of the message that has a passage, in the head or in a segment."""
    return f"(select seq from {place}.headers where passage <= {number} order by passage desc limit 1)"


class Header(NamedTuple):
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


class Headers(Tables):
    def headers(self, ids: Iterable[str]) -> list[Header]:
        # Most are recent, and then no segment need be asked.
        wanted = set(ids)
        recent = self._rows(f"select {COLUMNS} from main.headers where id {IN}", json_list(wanted))
        found = list(map(Header._make, recent))
        if older := wanted.difference(header.id for header in found):
            found += self._headers(f"id {IN}", json_list(older))
        return sorted(found, key=lambda header: header.order)

    def ids_starting_with(self, start: str) -> list[str]:
        """Return the ids of messages and of facts."""
        starting = "id >= ?1 and id < ?1 || '~'"
        sql = f"select id from messages where {starting} union select id from facts where {starting}"
        return self._column(sql, start)

    def _by_seq(self, seqs: Iterable[int]) -> list[Header]:
        return self._headers(f"seq {IN}", json_list(seqs))

    def _headers(self, condition: str, *values: object) -> list[Header]:
        return list(
            map(Header._make, self._rows(f"select {COLUMNS} from messages where {condition}", *values))
        )

    def _first(self, condition: str, *values: object) -> Header | None:
        return next(iter(self._headers(f"{condition} limit 1", *values)), None)


class Timeline(Headers):
    def page(
        self,
        after: str,
        limit: int,
        *,
        newest_first: bool = False,
        conversation: str = "",
        start: datetime | None = None,
        only_visible: bool = True,
    ) -> list[Header]:
        """Return the messages after that id, or from the time `start` on, in the order asked for.

        The visible ones are without files, which are shown with their questions.
        """
        beyond, order = ("<", NEWEST_FIRST) if newest_first else (">", OLDEST_FIRST)
        conditions, values = [f"{VISIBLE} and role != 'file'" if only_visible else "true"], list[object]()
        if after:
            if not (last := self.headers([after])):
                raise InvalidInputError('"after" names none of the messages. Start again without it.')
            conditions.append(f"(time, seq) {beyond} (?, ?)")
            values += last[0].order
        if start:
            conditions.append(f"time {beyond}= ?")
            values.append(start.timestamp())
        if conversation:
            conditions.append("conversation = ?")
            values.append(conversation)
        return self._headers(f"{' and '.join(conditions)} {order} limit ?", *values, limit)

    def in_conversation(self, conversation: str) -> list[Header]:
        return self._headers(f"conversation = ? {OLDEST_FIRST}", conversation)

    def latest_turns(self, conversation: str, limit: int) -> list[Header]:
        """Return the last messages of a conversation that a model may be shown."""
        return self._headers(f"conversation = ? and {USABLE} {NEWEST_FIRST} limit ?", conversation, limit)[
            ::-1
        ]

    def latest_elsewhere(self, conversation: str, limit: int) -> list[Header]:
        """Return the last messages of other conversations that a model may be shown.

        None is from before a refused question: it may have been the cause, and would fail every later one.
        """
        sql = "select time from messages where conversation = ? order by time desc limit 1 offset ?"
        since = self._value(sql, conversation, _MOST_TURNS_SINCE) or -inf
        if refused := Hides(self._db).all_refused():
            since = max([since, *(header.time for header in self.headers(refused))])
        clause = f"time >= ? and conversation not in ('', ?) and {USABLE} {NEWEST_FIRST} limit ?"
        return self._headers(clause, since, conversation, limit)[::-1]

    def latest_question(self, key: str) -> Header | None:
        """Return the last thing that was asked with this key."""
        return next(iter(self.latest_questions(key, 1)), None)

    def latest_questions(self, key: str, limit: int) -> list[Header]:
        """Return the last things that were asked with this key, newest first."""
        return self._headers(
            "key = ? and role = 'user' and origin = 'chat' order by seq desc limit ?", key, limit
        )

    def hidden_of_sizes(self, sizes: Iterable[int]) -> list[Header]:
        wanted = set(sizes)
        hidden = Hides(self._db).all_hidden() if wanted else ()
        return self._headers(f"id {IN} and +size {IN}", json_list(hidden), json_list(wanted))

    def neighbours(self, header: Header) -> tuple[str, str]:
        """Return the ids of the usable messages before and after one in its conversation, or "" for none."""
        if not header.conversation:
            return "", ""
        beside = f"conversation = ? and {USABLE} and (time, seq)"
        before = self._first(f"{beside} < (?, ?) {NEWEST_FIRST}", header.conversation, *header.order)
        after = self._first(f"{beside} > (?, ?) {OLDEST_FIRST}", header.conversation, *header.order)
        return before.id if before else "", after.id if after else ""

    def replies_to(self, ids: Iterable[str], since: float = -inf) -> list[Header]:
        """Return the answers to these questions. It reads every header from that time on."""
        if not (questions := list(ids)):
            return []
        answers = f"time >= ? and role != 'file' and reply_to != '' and reply_to {IN}"
        return self._headers(answers, since, json_list(questions))

    def files_from(self, id: str, limit: int) -> list[str]:
        """Return the ids of the files, in order from that one, without those of their text."""
        of_files = "select id from messages where role = 'file'"
        return self._column(
            f"{of_files} and id >= ? and reply_to not in ({of_files}) order by id limit ?", id, limit
        )

    def with_files(self, ids: Iterable[str]) -> tuple[str, ...]:
        """Return these ids, and those of the files that go where they go."""
        given = tuple(ids)
        return tuple(dict.fromkeys([*given, *(each.id for each in self.whole_files(given))]))

    def of_files(self) -> list[Header]:
        """Return every file, and every part of one's text."""
        return self._headers("role = 'file'")

    def whole_files(self, ids: Iterable[str]) -> list[Header]:
        """Return the files that came with these messages, or that they are parts of, with all their text."""
        given = [header for header in self.headers(ids) if header.role != "assistant"]
        since = min((header.time for header in given), default=inf)  # a file and its text have one time
        later = {header.id: header for header in self._headers("time >= ? and role = 'file'", since)}
        named = {header.id for header in given} | {
            header.reply_to for header in given if header.reply_to in later
        }
        files = {id for id, header in later.items() if id in named or header.reply_to in named}
        return [header for id, header in later.items() if id in files or header.reply_to in files]

    def conversations(self, after: str, limit: int) -> list[tuple[Header, Header]]:
        """Return the first and the last visible message of each conversation, the latest to be used first."""
        found: list[tuple[Header, Header]] = []
        start = self.ends_of(after) if after else None
        place, met = start[1].order if start else (inf, 0), ["", after if start else ""]
        earlier = f"(time, seq) < (?, ?) and conversation not {IN} and {VISIBLE} {NEWEST_FIRST}"
        while len(found) < limit and (header := self._first(earlier, *place, json_list(met))):
            place = header.order
            met.append(header.conversation)
            ends = self.ends_of(header.conversation)
            if ends and ends[1] == header:  # otherwise it went on later, and was on an earlier page
                found.append(ends)
        return found

    def ends_of(self, conversation: str) -> tuple[Header, Header] | None:
        """Return a conversation's first and last visible messages, if it has any."""
        first = self._first(f"conversation = ? and {VISIBLE} {OLDEST_FIRST}", conversation)
        last = self._first(f"conversation = ? and {VISIBLE} {NEWEST_FIRST}", conversation)
        return (first, last) if first and last else None


class Stages(Headers):
    def stages(self, ids: Iterable[str]) -> dict[str, Stage]:
        runs = Runs(self._db)
        return {
            header.id: next((stage for stage in UNFINISHED if runs.has(stage, header.seq)), "done")
            for header in self.headers(ids)
        }

    def waiting(self, stage: Stage, limit: int) -> list[Header]:
        """Return the oldest messages at an unfinished stage that a model may be shown."""
        # The inner limit makes SQLite keep only the oldest as it goes, and not sort every segment whole.
        at_stage = f"select {COLUMNS} from {IN_RUNS} where label = ? and {USABLE} limit -1"
        return list(
            map(Header._make, self._rows(f"select * from ({at_stage}) {OLDEST_FIRST} limit ?", stage, limit))
        )

    def count_waiting(self, stage: Stage | None = None, role: Role | None = None, most: int = -1) -> int:
        """Return how many messages are still to be summarized, counting no further than `most`."""
        stages = [each for each in ("new", "backlog") if stage in (None, each)]
        found = f"select 1 from {IN_RUNS} where label {IN} and role = coalesce(?, role) and {USABLE} limit ?"
        return int(self._value(f"select count(*) from ({found})", json_list(stages), role, most))

    def count_held(self) -> int:
        """Return how many imported messages wait for the person to agree to the cost."""
        return int(self._value(f"select count(*) from {IN_RUNS} where label = 'held' and {USABLE}"))

    def has_imports_without_notes(self) -> bool:
        return bool(
            self._value(f"select 1 from {IN_RUNS} where label in ('held', 'backlog') and {USABLE} limit 1")
        )

    def completes_batch(self) -> bool:
        """Say whether the latest answer is a fifth one. Lagging summaries must not draw an event an ask."""
        return self.count_waiting("new", "assistant") % BATCH_EXCHANGES == 0

    def set_stage(self, ids: Sequence[str], stage: Stage) -> None:
        runs, seqs = Runs(self._db), [header.seq for header in self.headers(ids)]
        runs.remove(UNFINISHED, seqs)
        if stage in UNFINISHED:
            runs.add(stage, seqs)

    def queue_imports(self) -> None:
        Runs(self._db).relabel("held", "backlog")


def without_file_texts(headers: Sequence[Header]) -> list[Header]:
    """Return what a person would count: a file is one thing, however many parts its text has."""
    files = {header.id for header in headers if header.role == "file"}
    return [header for header in headers if header.reply_to not in files]


def count_messages(headers: Sequence[Header]) -> dict[str, int]:
    """Return how many are "messages" and, if there are any, how many "files"."""
    things = without_file_texts(headers)
    files = sum(header.role == "file" for header in things)
    return {"messages": len(things) - files} | ({"files": files} if files else {})
