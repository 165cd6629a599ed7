"""An answer as its asker sees it: its text, its receipts, and the sources that it was shown."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from omoide.base.model_calls import ToolCall
from omoide.base.text import clip, is_japanese
from omoide.chat.receipts import receipt_json
from omoide.index.store import Index
from omoide.journal.facts import Fact
from omoide.journal.messages import Message
from omoide.journal.parts import parts_among
from omoide.language.distinctive import is_number, words_in_all, words_of
from omoide.language.speech import spoken_answer
from omoide.language.stretches import sentences
from omoide.memory.views import source_json
from omoide.recall.sections import Item
from omoide.web.links import split_answer, words_in

SOURCE_BYTES = 300
Source = Message | Fact


@dataclass(frozen=True)
class Started:
    """The question is stored, unless it is off the record."""

    conversation: str
    question_id: str


@dataclass(frozen=True)
class Answer:
    question: Message
    message: Message  # blank, and not stored, if it was stopped before its first word
    sources: Sequence[Source] = ()
    receipts: Sequence[dict[str, Any]] = ()
    recorded: bool = True
    indexing: bool = False  # the index was being built, so older memories were out of reach
    app_calls: Sequence[ToolCall] = ()  # if there are any, it is not final, and is not stored
    aloud: str = ""  # what is read out in place of its text, if that may tell of what it hid

    @property
    def words(self) -> str:
        """What the model wrote."""
        return words_in(self.message)

    @property
    def text(self) -> str:
        return self.words + self.receipts_text

    @property
    def text_with_links(self) -> str:
        """For an app, which can show only text."""
        return self.message.content + self.receipts_text

    @property
    def receipts_text(self) -> str:
        return "".join(f"\n\n{receipt['text']}" for receipt in self.receipts)

    def as_json(self) -> dict[str, Any]:
        said = self.message
        _, looked_up = split_answer(said)
        return {
            "answer": self.text,
            "speech": spoken_answer(self.aloud or self.text, self.question.content) if self.text else "",
            "more": said.cut,
            "pending": False,
            "conversation": self.question.conversation,
            "question_id": self.question.id if self.recorded else None,
            "answer_id": said.id if self.recorded and said.content else None,
            "receipts": list(self.receipts),
            **looked_up.as_json(),
            "indexing": self.indexing,
            "sources": [source_json(source) for source in self.sources],
            "usage": {
                "model": said.model,
                "input_tokens": said.input_tokens,
                "output_tokens": said.output_tokens,
            },
        }


def answer_of(
    index: Index, question: Message, message: Message, in_hand: Iterable[Item] = (), *, recorded: bool = True
) -> Answer:
    """Return the answer as it reads now. What is `in_hand` is not read again, and may be a quoted part."""
    japanese = is_japanese(question.content)
    receipts = [receipt_json(index, each, japanese, in_chat=recorded) for each in message.receipts]
    sources = visible_sources(index, message.shown, in_hand)
    in_order = [sources[id] for id in message.shown if id in sources]
    answer = Answer(question, message, in_order, receipts, recorded, indexing=not index.is_whole)
    if not (hidden := [id for each in message.receipts if each.kind == "hide" for id in each.items]):
        return answer
    spoken = (receipt_json(index, each, japanese, in_chat=recorded, aloud=True) for each in message.receipts)
    said = _without_words_of(index, hidden, answer.words, question.content)
    return replace(answer, aloud="\n\n".join([said, *(receipt["text"] for receipt in spoken)]))


def _without_words_of(index: Index, hidden: Sequence[str], answer: str, question: str) -> str:
    """Return the answer's sentences, less those with a word of the hidden things that was not just said."""
    parts = parts_among(hidden)
    texts = [fact.text for fact in index.facts.many(hidden)]
    texts += [message.content for message in index.messages.as_stored([*hidden, *parts])]
    unspoken = words_in_all(texts) - {word for word in words_of(question) if not is_number(word)}
    kept = (answer[start:end] for start, end in sentences(answer))
    return "\n".join(sentence for sentence in kept if unspoken.isdisjoint(words_of(sentence)))


def visible_sources(index: Index, ids: Iterable[str], in_hand: Iterable[Item] = ()) -> dict[str, Source]:
    """Return, by id, the facts and the starts of the messages among these that are still visible."""
    given = {item.id: item for item in reversed([*in_hand])}  # a quote comes before the same said lately
    wanted = set(ids)
    wanted -= index.forgotten(wanted) | index.hides.replaced(wanted)
    unread = wanted - given.keys()
    messages = (replace(m, content=clip(m.content, SOURCE_BYTES)) for m in index.messages.many(unread))
    found = [*(given[id] for id in wanted - unread), *index.facts.many(unread), *messages]
    return {item.id: item for item in found if isinstance(item, Source)}
