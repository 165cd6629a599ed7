"""The messages: reading them, finding them by what they hold, and adding and erasing them."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import apsw

from omoide.base.errors import TooLargeError
from omoide.base.text import batches, size
from omoide.index.heads import NEWEST_FIRST, Head
from omoide.index.passages import Passages
from omoide.index.runs import Runs
from omoide.index.segments import Revision, Segments
from omoide.index.stages import UNFINISHED, Stages
from omoide.index.texts import Texts
from omoide.index.timeline import Timeline
from omoide.index.totals import Totals
from omoide.index.wording import Wording, pieces_of
from omoide.journal.messages import FIRST_STAGE, PAUSE, Message, conversation_id

# How many sealed messages one request can read, and how many it will only to count partial matches.
MOST_READ = 15_000
MOST_READ_TO_COUNT = 3000
_BYTES_READ_AT_ONCE = 1_000_000


class Messages(Timeline, Stages):
    """All that was said.

    Lists are oldest first, and hold hidden and replaced messages too, unless a method says otherwise.

    Heads cost nothing to read. A call that returns messages may take one round trip to the journal.
    """

    def __init__(self, db: apsw.Connection, segments: Segments, texts: Texts, passages: Passages) -> None:
        super().__init__(db)
        self._segments, self._texts, self._passages = segments, texts, passages
        self._wording, self._runs, self._totals = Wording(db, segments), Runs(db), Totals(db)

    def get(self, id: str) -> Message | None:
        return next(iter(self.many([id])), None)

    def many(self, ids: Iterable[str]) -> list[Message]:
        """Return the messages, less any that another process has just erased."""
        return self._texts.of(self.heads(ids))

    def as_stored(self, ids: Iterable[str]) -> list[Message]:
        """Return them with their hidden parts, and with spaces for their erased ones. Not for showing."""
        return self._texts.as_stored(self.heads(ids))

    def count(self) -> int:
        return self._totals.get("messages")

    def of_import(self, import_id: str, limit: int) -> list[Head]:
        return self._heads("batch = ? limit ?", import_id, limit)

    def typed_by_hand(self) -> list[str]:
        return self._column("select id from messages where origin = 'note'")

    def answers_shown(self, ids: Iterable[str]) -> set[str]:
        """Return the ids of the answers that were shown any of these items."""
        if not (items := list(ids)):
            return set()
        sealed = self._segments.retrying(lambda: self._wording.showing(items))
        return {head.id for head in self._by_seq(sealed + self._texts.showing(items))}

    def holding(self, terms: Collection[str]) -> list[Head]:
        """Return, in no order, the messages with a passage that holds all of these terms."""
        return self._by_seq(self._passages.seqs_holding(terms))

    def that_may_hold(self, text: str, *, partial: bool = False) -> Iterator[Message]:
        """Yield, as stored, every message whose content or speaker's name holds the text as whole words.

        Others come too, among them those that hold it within a word: all with `partial`, or else the newest.
        """
        whole, within = self._segments.retrying(lambda: self._wording.may_hold(text))
        sealed = whole + (within if partial else within[::-1][:MOST_READ_TO_COUNT])
        if len(sealed if partial else whole) > MOST_READ:
            raise TooLargeError(
                f"Over {MOST_READ:,} messages have those words. Add a rarer one, or erase everything.",
                field="text",
                limit=MOST_READ,
            )
        heads = sorted(self._by_seq(self._texts.unsealed() + sealed), key=lambda head: head.seq)
        for some in batches(heads, lambda head: head.size, _BYTES_READ_AT_ONCE):
            yield from self._texts.as_stored(some)

    def add(self, messages: Sequence[Message], entries: Mapping[str, int]) -> range:
        """Store messages whose ids are new, given each one's entry by its id, and return their seqs."""
        first = self._totals.get("last_seq") + 1
        in_order = sorted(messages, key=lambda message: (entries[message.id], message.at))
        by_seq = dict(enumerate(in_order, first))
        passages = self._passages.add(by_seq)
        for seq, message in by_seq.items():
            placed = self._placed(message)
            self._rows(
                "insert into main.heads values (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                *(seq, message.id, entries[message.id], message.at.timestamp(), message.role, message.origin),
                *(placed.conversation, placed.reply_to, message.key, message.batch, message.speaker),
                *(size(message.content), *passages[seq]),
            )
            self._texts.add(seq, message)
        for stage in UNFINISHED:
            self._runs.add(stage, (seq for seq, each in by_seq.items() if FIRST_STAGE[each.origin] == stage))
        self._totals.add("last_seq", len(messages))
        self._totals.add("messages", len(messages))
        return range(first, first + len(messages))

    def _placed(self, message: Message) -> Message:
        """Return the message with a conversation, and a reply with its question, where it names none."""
        if message.origin in ("note", "file") or (
            message.conversation and (message.reply_to or message.role == "user")
        ):
            return message
        if message.reply_to and (asked := self.heads([message.reply_to])):
            return replace(message, conversation=asked[0].conversation)
        if message.conversation:
            previous = self._first(f"conversation = ? {NEWEST_FIRST}", message.conversation)
        else:
            since, until = (message.at - PAUSE).timestamp(), message.at.timestamp()
            near = f"origin = ? and time between ? and ? {NEWEST_FIRST}"
            previous = self._first(near, message.origin, since, until)
        if not previous:
            return replace(message, conversation=message.conversation or conversation_id(message.id))
        question = ""
        if message.role == "assistant":
            question = previous.id if previous.role == "user" else previous.reply_to
        return replace(message, conversation=previous.conversation, reply_to=message.reply_to or question)

    def revise(self, heads: Sequence[Head]) -> None:
        """Index these messages anew, since a part of each has been hidden, restored or erased."""
        seqs = {head.id: head.seq for head in heads}
        # An erase by text must still find a hidden part.
        pieces = {each.id: pieces_of(each.content, each.name) for each in self._texts.as_stored(heads)}
        self._segments.revise(
            [
                Revision(seqs[shown.id], *self._passages.of_revised(seqs[shown.id], shown), pieces[shown.id])
                for shown in self._texts.of(heads)
            ]
        )

    def erase(self, heads: Sequence[Head]) -> None:
        seqs = [head.seq for head in heads]
        self._passages.discount(seqs)
        self._segments.erase(seqs)
        self._runs.remove(UNFINISHED, seqs)
        self._totals.add("messages", -len(heads))
        self._texts.empty_cache()

    def erase_all(self) -> None:
        self._segments.erase_all()
        self._passages.discount_all()
        self._runs.clear()
        self._totals.reset("messages")
        self._texts.empty_cache()
