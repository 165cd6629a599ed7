"""The words that receipts are made of, in both languages."""

from typing import NamedTuple

from omoide.chat.conversations import first_words
from omoide.index.store import Index
from omoide.journal.messages import Receipt

_MOST_QUOTED = 3
_MOST_READ = 20
_WORDS_BYTES = 60


class Phrase(NamedTuple):
    english: str
    japanese: str

    def said(self, japanese: bool) -> str:
        return self.japanese if japanese else self.english


_QUOTE = Phrase("“{}”", "「{}」")
_BETWEEN = Phrase(", ", "、")
_OTHERS = Phrase(" and {} more", "ほか{}件")
_SOMETHING = Phrase("something that has since been forgotten", "その後に忘れた内容")


def listing(
    index: Index,
    receipt: Receipt,
    japanese: bool,
    *,
    each_bytes: int = _WORDS_BYTES,
    even_hidden: bool = False,
) -> str:
    """Return the first words of a receipt's items, and how many more there are."""
    texts = texts_of(index, receipt, even_hidden=even_hidden)
    quotes = list(
        dict.fromkeys(_QUOTE.said(japanese).format(first_words(text, each_bytes)) for text in texts)
    )
    left_out = len(quotes[_MOST_QUOTED:]) + len(receipt.items[_MOST_READ:])
    others = _OTHERS.said(japanese).format(left_out) if left_out else ""
    return _BETWEEN.said(japanese).join(quotes[:_MOST_QUOTED]) + others or _SOMETHING.said(japanese)


def texts_of(index: Index, receipt: Receipt, *, even_hidden: bool = False) -> list[str]:
    """Return what a receipt's first few items say."""
    ids = set(receipt.items[:_MOST_READ])
    if not even_hidden:
        ids -= index.hides.hidden(ids)
    messages = sorted(index.messages.many(ids), key=lambda message: message.role != "user")
    return [*(fact.text for fact in index.facts.many(ids)), *(message.content for message in messages)]
