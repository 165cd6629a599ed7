"""The messages by time and by conversation. Each look-up follows an index, in every segment."""

from collections.abc import Iterable
from datetime import datetime
from math import inf

from omoide.base.errors import InvalidInputError
from omoide.index.heads import NEWEST_FIRST, OLDEST_FIRST, Head, Heads
from omoide.index.hides import USABLE, VISIBLE, Hides
from omoide.index.tables import IN, json_list

_MOST_TURNS_SINCE = 1000  # what was said elsewhere before so many turns of a conversation is not recent


class Timeline(Heads):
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
        """Return the messages after that id, or from the time `start` on, in the order asked for.

        The visible ones are without files, which are shown with their questions.
        """
        beyond, order = ("<", NEWEST_FIRST) if newest_first else (">", OLDEST_FIRST)
        conditions, values = [f"{VISIBLE} and role != 'file'" if only_visible else "true"], list[object]()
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
        return self._heads(f"{' and '.join(conditions)} {order} limit ?", *values, limit)

    def in_conversation(self, conversation: str) -> list[Head]:
        return self._heads(f"conversation = ? {OLDEST_FIRST}", conversation)

    def latest_turns(self, conversation: str, limit: int) -> list[Head]:
        """Return the last messages of a conversation that a model may be shown."""
        return self._heads(f"conversation = ? and {USABLE} {NEWEST_FIRST} limit ?", conversation, limit)[::-1]

    def latest_elsewhere(self, conversation: str, limit: int) -> list[Head]:
        """Return the last messages of other conversations that a model may be shown.

        None is from before a refused question: it may have been the cause, and would fail every later one.
        """
        sql = "select time from messages where conversation = ? order by time desc limit 1 offset ?"
        since = self._value(sql, conversation, _MOST_TURNS_SINCE) or -inf
        if refused := Hides(self._db).all_refused():
            since = max([since, *(head.time for head in self.heads(refused))])
        clause = f"time >= ? and conversation not in ('', ?) and {USABLE} {NEWEST_FIRST} limit ?"
        return self._heads(clause, since, conversation, limit)[::-1]

    def latest_question(self, key: str) -> Head | None:
        """Return the last thing that was asked with this key."""
        return next(iter(self.latest_questions(key, 1)), None)

    def latest_questions(self, key: str, limit: int) -> list[Head]:
        """Return the last things that were asked with this key, newest first."""
        return self._heads(
            "key = ? and role = 'user' and origin = 'chat' order by seq desc limit ?", key, limit
        )

    def hidden_of_sizes(self, sizes: Iterable[int]) -> list[Head]:
        wanted = set(sizes)
        hidden = Hides(self._db).all_hidden() if wanted else ()
        return self._heads(f"id {IN} and +size {IN}", json_list(hidden), json_list(wanted))

    def neighbours(self, head: Head) -> tuple[str, str]:
        """Return the ids of the usable messages before and after one in its conversation, or "" for none."""
        if not head.conversation:
            return "", ""
        beside = f"conversation = ? and {USABLE} and (time, seq)"
        before = self._first(f"{beside} < (?, ?) {NEWEST_FIRST}", head.conversation, *head.order)
        after = self._first(f"{beside} > (?, ?) {OLDEST_FIRST}", head.conversation, *head.order)
        return before.id if before else "", after.id if after else ""

    def replies_to(self, ids: Iterable[str], since: float = -inf) -> list[Head]:
        """Return the answers to these questions. It reads every head from that time on."""
        if not (questions := list(ids)):
            return []
        answers = f"time >= ? and role != 'file' and reply_to != '' and reply_to {IN}"
        return self._heads(answers, since, json_list(questions))

    def with_files(self, ids: Iterable[str]) -> tuple[str, ...]:
        """Return these ids, and those of the files that go where they go."""
        given = tuple(ids)
        return tuple(dict.fromkeys([*given, *(each.id for each in self.whole_files(given))]))

    def whole_files(self, ids: Iterable[str]) -> list[Head]:
        """Return the files that came with these messages, or that they are parts of, with all their text."""
        given = [head for head in self.heads(ids) if head.role != "assistant"]
        since = min((head.time for head in given), default=inf)  # a file and its text have one time
        later = {head.id: head for head in self._heads("time >= ? and role = 'file'", since)}
        named = {head.id for head in given} | {head.reply_to for head in given if head.reply_to in later}
        files = {id for id, head in later.items() if id in named or head.reply_to in named}
        return [head for id, head in later.items() if id in files or head.reply_to in files]

    def conversations(self, after: str, limit: int) -> list[tuple[Head, Head]]:
        """Return the first and the last visible message of each conversation, the latest to be used first."""
        found: list[tuple[Head, Head]] = []
        start = self.ends_of(after) if after else None
        place, met = start[1].order if start else (inf, 0), ["", after if start else ""]
        earlier = f"(time, seq) < (?, ?) and conversation not {IN} and {VISIBLE} {NEWEST_FIRST}"
        while len(found) < limit and (head := self._first(earlier, *place, json_list(met))):
            place = head.order
            met.append(head.conversation)
            ends = self.ends_of(head.conversation)
            if ends and ends[1] == head:  # otherwise it went on later, and was on an earlier page
                found.append(ends)
        return found

    def ends_of(self, conversation: str) -> tuple[Head, Head] | None:
        """Return a conversation's first and last visible messages, if it has any."""
        first = self._first(f"conversation = ? and {VISIBLE} {OLDEST_FIRST}", conversation)
        last = self._first(f"conversation = ? and {VISIBLE} {NEWEST_FIRST}", conversation)
        return (first, last) if first and last else None
