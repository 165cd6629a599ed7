"""The messages: by id, by time, by conversation, and by where they stand with summarizing."""

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from omoide.base.errors import InvalidInputError
from omoide.index.hides import USABLE, VISIBLE
from omoide.index.passages import Passages
from omoide.index.tables import IN, Tables, json_list
from omoide.journal.entries import Entry
from omoide.journal.messages import FIRST_STAGE, PAUSE, Message, Origin, Role, Stage, conversation_id
from omoide.journal.records import as_plain, dumps, load

SCHEMA = """
create table messages(
    seq integer primary key, id text unique, entry int, time real, role text, origin text, conversation text,
    reply_to text, key text, batch text, stage text, content text, rest text);
create index messages_by_time on messages(time);
create index messages_by_conversation on messages(conversation, time);
create index messages_by_key on messages(key) where role = 'user' and origin = 'chat';
create index messages_to_summarize on messages(stage, time) where stage in ('new', 'backlog');
create index replies on messages(reply_to) where reply_to != '';
create table shown(item text, answer text, primary key(item, answer)) without rowid;
"""
_HEAD = "id, role, origin, conversation, reply_to, time, seq, octet_length(content)"
_WAITING = f"stage in ('new', 'backlog') and {USABLE}"


class Head(NamedTuple):
    """What is known of a message without reading it."""

    id: str
    role: Role
    origin: Origin
    conversation: str
    reply_to: str  # of an imported reply too
    time: float
    seq: int  # the order of arrival
    size: int

    @property
    def order(self) -> tuple[float, int]:
        return self.time, self.seq


class Messages(Tables):
    """Lists are oldest first, and hold hidden and replaced messages too, unless a method says otherwise."""

    def get(self, id: str) -> Message | None:
        return next(iter(self.many([id])), None)

    def many(self, ids: Iterable[str]) -> list[Message]:
        return self._messages(f"id {IN} order by time, seq", json_list(ids))

    def heads(self, ids: Iterable[str]) -> list[Head]:
        return self._heads(f"id {IN} order by time, seq", json_list(ids))

    def count(self) -> int:
        return int(self._value("select count(*) from messages"))

    def page(
        self,
        after: str,
        limit: int,
        *,
        newest_first: bool = False,
        conversation: str = "",
        start: datetime | None = None,
        only_visible: bool = True,
    ) -> list[Head]:
        """Return the messages after that id, or from the time `start` on, in the order asked for."""
        beyond, order = ("<", "desc") if newest_first else (">", "asc")
        conditions, values = [VISIBLE if only_visible else "true"], list[object]()
        if after:
            if not (last := self.heads([after])):
                raise InvalidInputError('"after" names none of the messages. Start again without it.')
            conditions.append(f"(time, seq) {beyond} (?, ?)")
            values += last[0].order
        if start:
            conditions.append(f"time {beyond}= ?")
            values.append(start.timestamp())
        if conversation:
            conditions.append("conversation = ?")
            values.append(conversation)
        return self._heads(
            f"{' and '.join(conditions)} order by time {order}, seq {order} limit ?", *values, limit
        )

    def in_conversation(self, conversation: str) -> list[Head]:
        return self._heads("conversation = ? order by time, seq", conversation)

    def latest_turns(self, conversation: str, limit: int) -> list[Head]:
        """Return the last messages of a conversation that a model may be shown."""
        return self._heads(
            f"conversation = ? and {USABLE} order by time desc, seq desc limit ?", conversation, limit
        )[::-1]

    def latest_elsewhere(self, conversation: str, limit: int) -> list[Head]:
        """Return the last messages of other conversations that a model may be shown."""
        clause = f"conversation not in ('', ?) and {USABLE} order by time desc, seq desc limit ?"
        return self._heads(clause, conversation, limit)[::-1]

    def latest_question(self, key: str) -> Head | None:
        """Return the last thing that was asked with this key."""
        clause = "key = ? and role = 'user' and origin = 'chat' order by seq desc limit 1"
        return next(iter(self._heads(clause, key)), None)

    def conversations(self, after: str, limit: int) -> list[tuple[Head, Head]]:
        """Return the first and the last visible message of each conversation, the latest to be used first."""
        rows = self._rows(
            f"""select conversation, max(time) from messages where conversation != '' and {VISIBLE}
                group by conversation order by 2 desc, 1"""
        )
        names = [name for name, _ in rows]
        start = names.index(after) + 1 if after in names else 0
        return [
            (
                self.page("", 1, conversation=name)[0],
                self.page("", 1, conversation=name, newest_first=True)[0],
            )
            for name in names[start : start + limit]
        ]

    def replies_to(self, ids: Iterable[str]) -> list[Head]:
        return self._heads(f"reply_to != '' and reply_to {IN}", json_list(ids))

    def answers_shown(self, ids: Iterable[str]) -> set[str]:
        """Return the ids of the answers that were shown any of these items."""
        return set(self._column(f"select answer from shown where item {IN}", json_list(ids)))

    def holding(self, terms: Collection[str], role: Role | None = None, limit: int = -1) -> list[Head]:
        """Return, in no order, the messages with a passage that holds all of these terms."""
        sides = [role == "user"] if role else [True, False]
        passages = Passages(self._db)
        return self.heads(
            id for side in sides for id in passages.messages_holding(terms, by_person=side, limit=limit)
        )

    def neighbours(self, head: Head) -> tuple[str, str]:
        """Return the ids of the usable messages before and after one in its conversation, or "" for none."""
        if not head.conversation:
            return "", ""
        sql = f"select id from messages where conversation = ? and {USABLE} and (time, seq)"
        before = self._value(
            f"{sql} < (?, ?) order by time desc, seq desc limit 1", head.conversation, *head.order
        )
        after = self._value(f"{sql} > (?, ?) order by time, seq limit 1", head.conversation, *head.order)
        return before or "", after or ""

    def that_may_hold(self, text: str) -> Iterator[Message]:
        """Yield, in no order, at least every message whose content or speaker's name holds the text."""
        return map(_message, self._db.execute("select content, conversation, rest from messages"))

    def in_batch(self, batch: str, limit: int) -> list[Head]:
        return self._heads("batch = ? limit ?", batch, limit)

    def stages(self, ids: Iterable[str]) -> dict[str, Stage]:
        return dict(self._rows(f"select id, stage from messages where id {IN}", json_list(ids)))

    def waiting(self, stage: Stage, limit: int) -> list[Head]:
        """Return the oldest messages at that stage that a model may be shown."""
        waits = _WAITING if stage in ("new", "backlog") else USABLE
        return self._heads(f"{waits} and stage = ? order by time, seq limit ?", stage, limit)

    def count_waiting(self, stage: Stage | None = None, role: Role | None = None, most: int = -1) -> int:
        """Return how many messages are still to be summarized."""
        sql = f"""select count(*) from (select 1 from messages
                  where {_WAITING} and stage = coalesce(?, stage) and role = coalesce(?, role) limit ?)"""
        return int(self._value(sql, stage, role, most))

    def _heads(self, condition: str, *values: object) -> list[Head]:
        return list(map(Head._make, self._rows(f"select {_HEAD} from messages where {condition}", *values)))

    def _messages(self, condition: str, *values: object) -> list[Message]:
        sql = f"select content, conversation, rest from messages where {condition}"
        return list(map(_message, self._rows(sql, *values)))

    def add(self, messages: Iterable[Message], entry: Entry) -> None:
        for message in messages:
            placed = self._placed(message)
            rest = {name: value for name, value in as_plain(message).items() if name != "content"}
            self._rows(
                "insert into messages values (null, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                *(message.id, entry.number, message.at.timestamp(), message.role, message.origin),
                *(placed.conversation, placed.reply_to, message.key, message.batch),
                *(FIRST_STAGE[message.origin], message.content, dumps(rest)),
            )
            if message.shown:
                self._rows(
                    "replace into shown select value, ? from json_each(?)",
                    message.id,
                    json_list(message.shown),
                )

    def _placed(self, message: Message) -> Message:
        """Return the message with a conversation, and a reply with its question, where it names none."""
        if message.origin == "note" or (
            message.conversation and (message.reply_to or message.role == "user")
        ):
            return message
        if message.reply_to and (asked := self.heads([message.reply_to])):
            return replace(message, conversation=asked[0].conversation)
        if message.conversation:
            before = self._heads(
                "conversation = ? order by time desc, seq desc limit 1", message.conversation
            )
        else:
            near = "origin = ? and time between ? and ? order by time desc, seq desc limit 1"
            before = self._heads(
                near, message.origin, (message.at - PAUSE).timestamp(), message.at.timestamp()
            )
        if not before:
            return replace(message, conversation=message.conversation or conversation_id(message.id))
        [previous] = before
        question = ""
        if message.role == "assistant":
            question = previous.id if previous.role == "user" else previous.reply_to
        return replace(message, conversation=previous.conversation, reply_to=message.reply_to or question)

    def set_stage(self, ids: Sequence[str], stage: Stage) -> None:
        self._rows(f"update messages set stage = ? where id {IN}", stage, json_list(ids))

    def queue_imports(self) -> None:
        self._rows("update messages set stage = 'backlog' where stage = 'held'")

    def all_ids(self) -> list[str]:
        return self._column("select id from messages")

    def erase(self, ids: Sequence[str]) -> list[tuple[int, str]]:
        """Remove the messages among these ids, and return each one's entry and id."""
        self._rows(f"delete from shown where answer {IN}", json_list(ids))
        return self._rows(f"delete from messages where id {IN} returning entry, id", json_list(ids))


def _message(row: Sequence[str]) -> Message:
    content, conversation, rest = row
    return load(Message, json.loads(rest) | {"content": content, "conversation": conversation})
