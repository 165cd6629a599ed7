"""The messages themselves. The head has the newest; the rest are read from the journal."""

import json
from collections import OrderedDict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import apsw

from omoide.index import sizes
from omoide.index.heads import Head
from omoide.index.hides import Hides
from omoide.index.tables import IN, Tables, json_list
from omoide.journal.messages import Message
from omoide.journal.parts import with_blanks, with_gaps
from omoide.journal.records import as_plain, dumps, load

SCHEMA = """
create table texts(seq integer primary key, content text, rest text);
create trigger text_goes_with_head after delete on heads begin delete from texts where seq = old.seq; end;
"""
# Given entry numbers and ids, it yields those messages of those entries.
Read = Callable[[Collection[int], Collection[str]], Iterator[Message]]
_WEIGHT = "octet_length(content) + octet_length(rest)"
_OVERHEAD = 500  # of a message in Python


class Texts(Tables):
    def __init__(self, db: apsw.Connection, read: Read) -> None:
        super().__init__(db)
        self._read, self._hides = read, Hides(db)
        self._cache: OrderedDict[str, Message] = OrderedDict()
        self._cached_bytes = 0

    def of(self, heads: Sequence[Head]) -> list[Message]:
        """Return the messages as they are shown: with a gap for each part that is hidden or erased."""
        messages = self.as_stored(heads)
        parts = self._hides.parts(message.id for message in messages) if messages else {}
        return [
            replace(m, content=with_gaps(m.content, parts[m.id])) if m.id in parts else m for m in messages
        ]

    def as_stored(self, heads: Sequence[Head]) -> list[Message]:
        """Return the messages in the same order, less any that another process has just erased."""
        found = {head.id: self._cache[head.id] for head in heads if head.id in self._cache}
        for read in (self._from_head, self._from_journal):
            if unread := {head.id: head for head in heads if head.id not in found}:
                found |= {each.id: _placed(each, unread[each.id]) for each in read(unread)}
        self._keep(found.values())
        return [found[head.id] for head in heads if head.id in found]

    def _from_head(self, heads: Mapping[str, Head]) -> Iterator[Message]:
        seqs = json_list(head.seq for head in heads.values())
        for content, rest in self._rows(f"select content, rest from texts where seq {IN}", seqs):
            yield load(Message, json.loads(rest) | {"content": content})

    def _from_journal(self, heads: Mapping[str, Head]) -> Iterator[Message]:
        erased = self._hides.erased_parts(heads)  # which the journal holds until it is scrubbed
        for each in self._read({head.entry for head in heads.values()}, heads.keys()):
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

    def blank(self, heads: Sequence[Head]) -> None:
        """Overwrite the erased parts of these messages."""
        erased = self._hides.erased_parts(head.id for head in heads)
        for head in heads:
            if (text := self._value("select content from texts where seq = ?", head.seq)) is not None:
                blanked = with_blanks(text, erased[head.id])
                self._rows("update texts set content = ? where seq = ?", blanked, head.seq)
        self.empty_cache()

    def empty_cache(self) -> None:
        self._cache.clear()
        self._cached_bytes = 0


def _placed(message: Message, head: Head) -> Message:
    if message.conversation == head.conversation:
        return message
    return replace(message, conversation=head.conversation)
