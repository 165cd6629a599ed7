"""All that was said: reading the messages, finding them by what they hold, and the conversations' titles.

The head has the newest messages' texts; the rest are read from the journal.
"""

import json
from collections import OrderedDict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import apsw

from omoide.base.errors import TooLargeError
from omoide.base.text import chunks, size
from omoide.index import sizes
from omoide.index.headers import NEWEST_FIRST, UNFINISHED, Header, Stages, Timeline
from omoide.index.hides import VISIBLE, Hides
from omoide.index.searching import Passages
from omoide.index.segments import Revision, Segments
from omoide.index.tables import IN, Runs, Tables, Totals, json_list
from omoide.index.wording import Wording, pieces_of
from omoide.journal.messages import FIRST_STAGE, PAUSE, Message, Title, conversation_id
from omoide.journal.parts import with_blanks, with_gaps
from omoide.journal.records import as_plain, dumps, load

SCHEMA = """
create table texts(seq integer primary key, content text, rest text);
create trigger text_goes_with_header after delete on headers begin delete from texts where seq = old.seq; end;
create table titles(id text unique, conversation text primary key, text text);
"""


# Given entry numbers and ids, it yields those messages of those entries.
Read = Callable[[Collection[int], Collection[str]], Iterator[Message]]
_WEIGHT = "octet_length(content) + octet_length(rest)"
_OVERHEAD = 500  # of a message in Python
# How many sealed messages one request can read, and how many it will only to count partial matches.
MOST_READ = 15_000
MOST_READ_TO_COUNT = 3000
_BYTES_READ_AT_ONCE = 1_000_000


class Texts(Tables):
    def __init__(self, db: apsw.Connection, read: Read) -> None:
        super().__init__(db)
        self._read, self._hides = read, Hides(db)
        self._cache: OrderedDict[str, Message] = OrderedDict()
        self._cached_bytes = 0

    def of(self, headers: Sequence[Header]) -> list[Message]:
        """Return the messages as they are shown: with a gap for each part that is hidden or erased."""
        messages = self.as_stored(headers)
        parts = self._hides.parts(message.id for message in messages) if messages else {}
        return [
            replace(m, content=with_gaps(m.content, parts[m.id])) if m.id in parts else m for m in messages
        ]

    def as_stored(self, headers: Sequence[Header]) -> list[Message]:
        """Return the messages in the same order, less any that another process has just erased."""
        found = {header.id: self._cache[header.id] for header in headers if header.id in self._cache}
        for read in (self._from_head, self._from_journal):
            if unread := {header.id: header for header in headers if header.id not in found}:
                found |= {each.id: _placed(each, unread[each.id]) for each in read(unread)}
        self._keep(found.values())
        return [found[header.id] for header in headers if header.id in found]

    def _from_head(self, headers: Mapping[str, Header]) -> Iterator[Message]:
        seqs = json_list(header.seq for header in headers.values())
        for content, rest in self._rows(f"select content, rest from texts where seq {IN}", seqs):
            yield load(Message, json.loads(rest) | {"content": content})

    def _from_journal(self, headers: Mapping[str, Header]) -> Iterator[Message]:
        erased = self._hides.erased_parts(headers)  # which the journal holds until it is scrubbed
        for each in self._read({header.entry for header in headers.values()}, headers.keys()):
            yield (
                replace(each, content=with_blanks(each.content, erased[each.id]))
                if each.id in erased
                else each
            )

    def _keep(self, messages: Iterable[Message]) -> None:
        for message in messages:
            if message.id not in self._cache:
                self._cache[message.id] = message
                self._cached_bytes += len(message.content) + _OVERHEAD
            self._cache.move_to_end(message.id)
        while self._cached_bytes > sizes.TEXTS_CACHED:
            _, oldest = self._cache.popitem(last=False)
            self._cached_bytes -= len(oldest.content) + _OVERHEAD

    def unsealed(self) -> list[int]:
        return self._column("select seq from texts")

    def showing(self, ids: Collection[str]) -> list[int]:
        """Return the seqs of the unsealed answers that were shown any of these items."""
        sql = f"select distinct seq from texts, json_each(rest, '$.shown') where value {IN}"
        return self._column(sql, json_list(ids))

    def last_to_seal(self) -> int:
        """Return the seq up to which messages are due to be sealed, or 0 if the head has room."""
        if self._value(f"select total({_WEIGHT}) from texts") < sizes.SEAL_AT:
            return 0
        from_here_on = f"select seq, sum({_WEIGHT}) over (order by seq desc) as weight from texts"
        return int(self._value(f"select max(seq) from ({from_here_on}) where weight > ?", sizes.KEPT_IN_HEAD))

    def add(self, seq: int, message: Message) -> None:
        rest = {name: value for name, value in as_plain(message).items() if name != "content"}
        self._rows("insert into texts values (?, ?, ?)", seq, message.content, dumps(rest))

    def blank(self, headers: Sequence[Header]) -> None:
        """Overwrite the erased parts of these messages."""
        erased = self._hides.erased_parts(header.id for header in headers)
        for header in headers:
            if (text := self._value("select content from texts where seq = ?", header.seq)) is not None:
                blanked = with_blanks(text, erased[header.id])
                self._rows("update texts set content = ? where seq = ?", blanked, header.seq)
        self.empty_cache()

    def empty_cache(self) -> None:
        self._cache.clear()
        self._cached_bytes = 0


def _placed(message: Message, header: Header) -> Message:
    if message.conversation == header.conversation:
        return message
    return replace(message, conversation=header.conversation)


class Messages(Timeline, Stages):
    """All that was said.

    Lists are oldest first, and hold hidden and replaced messages too, unless a method says otherwise.

    Headers cost nothing to read. A call that returns messages may take one round trip to the journal.
    """

    def __init__(self, db: apsw.Connection, segments: Segments, texts: Texts, passages: Passages) -> None:
        super().__init__(db)
        self._segments, self._texts, self._passages = segments, texts, passages
        self._wording, self._runs, self._totals = Wording(db, segments), Runs(db), Totals(db)

    def get(self, id: str) -> Message | None:
        return next(iter(self.many([id])), None)

    def many(self, ids: Iterable[str]) -> list[Message]:
        """Return the messages, less any that another process has just erased."""
        return self._texts.of(self.headers(ids))

    def as_stored(self, ids: Iterable[str]) -> list[Message]:
        """Return them with their hidden parts, and with spaces for their erased ones. Not for showing."""
        return self._texts.as_stored(self.headers(ids))

    def count(self) -> int:
        return self._totals.get("messages")

    def of_import(self, import_id: str, limit: int) -> list[Header]:
        return self._headers("batch = ? limit ?", import_id, limit)

    def answers_shown(self, ids: Iterable[str]) -> set[str]:
        """Return the ids of the answers that were shown any of these items."""
        if not (items := list(ids)):
            return set()
        sealed = self._segments.retrying(lambda: self._wording.showing(items))
        return {header.id for header in self._by_seq(sealed + self._texts.showing(items))}

    def holding(self, terms: Collection[str]) -> list[Header]:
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
        headers = sorted(self._by_seq(self._texts.unsealed() + sealed), key=lambda header: header.seq)
        for some in chunks(headers, lambda header: header.size, _BYTES_READ_AT_ONCE):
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
                "insert into main.headers values (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                *(seq, message.id, entries[message.id], message.at.timestamp(), message.role, message.origin),
                *(placed.conversation, placed.reply_to, message.key, message.import_id, message.speaker),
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
        if message.reply_to and (asked := self.headers([message.reply_to])):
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

    def revise(self, headers: Sequence[Header]) -> None:
        """Index these messages anew, since a part of each has been hidden, restored or erased."""
        seqs = {header.id: header.seq for header in headers}
        # An erase by text must still find a hidden part.
        pieces = {each.id: pieces_of(each.content, each.name) for each in self._texts.as_stored(headers)}
        self._segments.revise(
            [
                Revision(seqs[shown.id], *self._passages.of_revised(seqs[shown.id], shown), pieces[shown.id])
                for shown in self._texts.of(headers)
            ]
        )

    def erase(self, headers: Sequence[Header]) -> None:
        seqs = [header.seq for header in headers]
        self._passages.discount(seqs)
        self._segments.erase(seqs)
        self._runs.remove(UNFINISHED, seqs)
        self._totals.add("messages", -len(headers))
        self._texts.empty_cache()

    def erase_all(self) -> None:
        self._segments.erase_all()
        self._passages.discount_all()
        self._runs.clear()
        self._totals.reset("messages")
        self._texts.empty_cache()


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
