"""A receipt says what a tool changed. Code words it, in the person's language, and no model sees it."""

import re
from typing import Any, NamedTuple

from omoide.chat.conversations import first_words
from omoide.chat.undoing import taking_back
from omoide.index.store import Index
from omoide.journal.facts import MAX_FACT_BYTES
from omoide.journal.messages import Receipt

_MOST_QUOTED = 3
_MOST_READ = 20
_WORDS_BYTES = 60


class Wording(NamedTuple):
    hidden: str
    remembered: str
    instructed: str
    restored: str
    unsaved: str
    quote: str
    between: str
    others: str
    something: str
    end: str
    how_to_undo: str
    acknowledged: str
    nothing_to_forget: str

    @property
    def openings(self) -> tuple[str, ...]:
        return self.hidden, self.remembered, self.instructed, self.restored, self.unsaved


ENGLISH = Wording(
    hidden="Hidden from memory: ",
    remembered="Saved to memory: ",
    instructed="Saved as an instruction: ",
    restored="Back in memory: ",
    unsaved="No longer saved: ",
    quote="“{}”",
    between=", ",
    others=" and {} more",
    something="something that has since been forgotten",
    end=".",
    how_to_undo=' Say "undo that" to take this back.',
    acknowledged="OK.",
    nothing_to_forget="Nothing from this conversation is in my memory, so nothing was hidden.",
)
JAPANESE = Wording(
    hidden="記憶から隠しました：",
    remembered="記憶しました：",
    instructed="指示として記憶しました：",
    restored="記憶に戻しました：",
    unsaved="記憶を取り消しました：",
    quote="「{}」",
    between="、",
    others="ほか{}件",
    something="その後に忘れた内容",
    end="。",
    how_to_undo="「元に戻して」で取り消せます。",
    acknowledged="わかりました。",
    nothing_to_forget="この会話の内容は記憶にないので、何も隠していません。",
)
_OPENINGS = "|".join(map(re.escape, ENGLISH.openings + JAPANESE.openings))
_RECEIPT = re.compile(rf"\n\n(?:{_OPENINGS}).*")


def wording(japanese: bool) -> Wording:
    return JAPANESE if japanese else ENGLISH


def receipt_json(index: Index, receipt: Receipt, words: Wording, *, in_chat: bool = True) -> dict[str, Any]:
    """Return the receipt as it reads now. Only `in_chat` can the person undo it by saying so."""
    undoable = bool(taking_back(index, receipt))
    text = _opening(index, receipt, words) + _listing(index, receipt, words) + words.end
    if undoable and in_chat:
        text += words.how_to_undo
    return {"id": receipt.id, "kind": receipt.kind, "text": text, "undoable": undoable}


def without_receipts(answer: str) -> str:
    """Return an answer that a client has sent back, as the model wrote it."""
    return _RECEIPT.sub("", answer)


def _opening(index: Index, receipt: Receipt, words: Wording) -> str:
    if receipt.kind == "hide":
        return words.hidden
    if receipt.kind == "undo":
        return words.restored if index.visible(receipt.items) else words.unsaved
    is_instruction = any(fact.instruction for fact in index.facts.many(receipt.items))
    return words.instructed if is_instruction else words.remembered


def texts_of(index: Index, receipt: Receipt) -> list[str]:
    """Return what its first few items say. Only a hide's own receipt may quote what is hidden."""
    ids = set(receipt.items[:_MOST_READ])
    if receipt.kind != "hide":
        ids -= index.hides.hidden(ids)
    messages = sorted(index.messages.many(ids), key=lambda message: message.role != "user")
    return [*(fact.text for fact in index.facts.many(ids)), *(message.content for message in messages)]


def _listing(index: Index, receipt: Receipt, words: Wording) -> str:
    """Return the first words of its items, and how many more there are."""
    # All of a saved fact is read back, since it will be acted on.
    most = MAX_FACT_BYTES if receipt.kind == "remember" else _WORDS_BYTES
    quotes = list(
        dict.fromkeys(words.quote.format(first_words(text, most)) for text in texts_of(index, receipt))
    )
    left_out = len(quotes[_MOST_QUOTED:]) + len(receipt.items[_MOST_READ:])
    others = words.others.format(left_out) if left_out else ""
    return words.between.join(quotes[:_MOST_QUOTED]) + others or words.something
