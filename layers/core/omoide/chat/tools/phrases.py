"""The words that receipts are made of, in both languages."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from omoide.chat.conversations import first_words
from omoide.index.store import Index
from omoide.journal.facts import Fact
from omoide.journal.messages import Message
from omoide.journal.parts import message_of, parts_among, with_gaps
from omoide.journal.summary import Line
from omoide.language.credentials import masked
from omoide.language.distinctive import is_number, words_in_all, words_of
from omoide.notes.secrecy import secret_ids

_MOST_QUOTED = 3
_MOST_READ = 20
_WORDS_BYTES = 60


class Phrase(NamedTuple):
    english: str
    japanese: str

    def said(self, japanese: bool) -> str:
        return self.japanese if japanese else self.english


_QUOTE = Phrase("“{}”", "「{}」")
_PART_OF = Phrase("part of “{}”", "「{}」の一部")
_A_SECRET = Phrase("a secret", "秘密の内容")
BETWEEN = Phrase(", ", "、")
_OTHERS = Phrase(" and {} more", "ほか{}件")
NO_LONGER_SAVED = Phrase("No longer saved: ", "記憶を取り消しました：")
_SOMETHING = Phrase("something that has since been forgotten", "その後に忘れた内容")


def listing(
    index: Index,
    ids: Sequence[str],
    japanese: bool,
    *,
    even_hidden: bool = False,
    each_bytes: int = _WORDS_BYTES,
) -> str:
    """Return the first words of these things, and how many more there are. A secret is never quoted."""
    read = set(ids[:_MOST_READ])
    if not even_hidden:
        read -= index.hides.hidden(read)
    secret, quotes = telling_secrets(index, map(message_of, read)), []
    for id, text in texts_of(index, read).items():
        words = first_words(masked(text), each_bytes)
        quote = (_PART_OF if message_of(id) != id else _QUOTE).said(japanese).format(words)
        quotes.append(_A_SECRET.said(japanese) if message_of(id) in secret else quote)
    quotes = list(dict.fromkeys(quotes))
    left_out = len(quotes[_MOST_QUOTED:]) + len(ids[_MOST_READ:])
    others = _OTHERS.said(japanese).format(left_out) if left_out else ""
    return BETWEEN.said(japanese).join(quotes[:_MOST_QUOTED]) + others or _SOMETHING.said(japanese)


def texts_of(index: Index, ids: Collection[str]) -> dict[str, str]:
    """Return what these things say, by id. For a part, that is the rest of its message."""
    messages = sorted(index.messages.many(ids), key=lambda message: message.role != "user")
    texts = {fact.id: fact.text for fact in index.facts.many(ids)} | {m.id: m.content for m in messages}
    parts = parts_among(ids)
    gaps = index.hides.parts(parts)
    for message in index.messages.as_stored(parts):
        its_parts = parts[message.id]
        texts[its_parts[0].id] = with_gaps(message.content, [*its_parts, *gaps.get(message.id, ())])
    return texts | {line.id: line.text for line in index.lines.many(ids)}


def telling_secrets(index: Index, ids: Iterable[str]) -> set[str]:
    """Return those of the ids that are of a secret note, or of a message that gave one or may repeat one."""
    lines = [line for line in index.lines.everything() if line.secret]
    notes: list[Fact | Line] = [*index.facts.secret(), *lines]
    if not notes:
        return set()
    ids = set(ids)
    sources = (source for note in notes for source in note.sources)
    # Such a key sees no repeats, and would learn from this whether a guess is right.
    repeating = () if index.is_for_a_confined_key else _repeating(index.messages.as_stored(ids), notes)
    return secret_ids(index).union(sources, repeating).intersection(ids)


def _repeating(messages: Sequence[Message], secrets: Iterable[Fact | Line]) -> Iterator[str]:
    """Yield the ids of the answers with any word of the secrets, and of other messages with their numbers."""
    words = words_in_all(note.text for note in secrets) if messages else set()
    for message in messages:
        shared = words & words_of(message.content)
        if any(message.role == "assistant" or is_number(word) for word in shared):
            yield message.id
