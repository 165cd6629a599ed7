"""Reading a file into pages for POST /import, and counting what it holds on the way."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import zip_longest
from typing import Any

from omoide.base.errors import TooLargeError
from omoide.base.text import chunks, one_line, plain, size
from omoide.files.attaching import Attachment
from omoide.files.keeping import pieces_of
from omoide.journal.entries import FORMAT
from omoide.journal.facts import MAX_FACT_BYTES
from omoide.journal.messages import MAX_MESSAGE_BYTES, PAUSE, conversation_id, message_id
from omoide.journal.summary import is_heading, wording
from omoide.transfer.arrivals import MessageIds
from omoide.transfer.exporting import MAX_RECORDS, MESSAGE_ID, as_exported, exported_piece
from omoide.transfer.preview import ExportFile, Found
from omoide.transfer.readers.archives import File, Progress, history_files
from omoide.transfer.readers.assistants import MARKUP, without_markup
from omoide.transfer.readers.file_kinds import read_file
from omoide.transfer.readers.items import (
    Document,
    Exported,
    Item,
    Said,
    Saved,
    Skipped,
    Written,
    WrittenBy,
    refusal,
)
from omoide.transfer.readers.times import TimeOptions, Times

Page = dict[str, Any]
MAX_MESSAGES = 1_000_000
_PAGE_BYTES = 700_000  # JSON can spell a byte with six, and Lambda takes 6 MB
_RECORD_BYTES = _PAGE_BYTES // MAX_RECORDS  # so that no page has more than that many
_PIECE = MAX_MESSAGE_BYTES // 4  # characters, of up to four bytes
_HALF_EMOJI = re.compile("[\ud800-\udfff]")
MAX_SAVED = 10_000
_BOLD_HEADING = re.compile(r"(\*{1,2})[^*.。]+\1:?")
_LONGEST_SENTENCE = MAX_FACT_BYTES // 4  # characters, of up to four bytes


class Reading:
    """One pass over a file or a folder. Nothing may be imported until `pages` has ended without an error."""

    def __init__(
        self, name: str, files: Sequence[File], options: TimeOptions, *, is_summary: bool = False
    ) -> None:
        self._name, self._files, self._options, self._is_summary = name, files, options, is_summary
        self.found, self.progress = Found(), Progress()
        self._ids, self._placing, self._saved = MessageIds(), Placing(), SavedMemories()
        self._waiting: list[Said] = []
        self._waiting_bytes = 0
        self._export = ExportFile(name, self.found, options.now)
        self._titles: dict[str, str] = {}

    def pages(self) -> Iterator[Page]:
        if self._options.date:
            Times(self._options).undated("")  # a mistyped one is refused even if no message needs it
        with history_files(self._name, self._files) as files:
            for file in self.progress.through(files):
                for item in read_file(file, self._options, is_summary=self._is_summary):
                    yield from self._take(item)
        self._export.check_is_whole()
        yield from self._page_of_messages()
        yield from _in_pages(
            "titles", [{"conversation": id, "text": text} for id, text in self._titles.items()]
        )
        facts = [*map(_fact_json, self._saved.facts())]
        self.found.facts += len(facts)
        self.found.add_to_fingerprint(*(fact["text"] for fact in facts))
        self.found.skip(Skipped("outdated_memories", self._saved.outdated))
        yield from _in_pages("facts", facts)
        if self.found.is_nothing:
            raise self._why_nothing()

    def _take(self, item: Item) -> Iterator[Page]:
        match item:
            case Said():
                for piece in self._pieces_of(item):
                    self._waiting.append(piece)
                    self._waiting_bytes += size(piece.text)
                    if len(self._waiting) == MAX_RECORDS or self._waiting_bytes > _PAGE_BYTES:
                        yield from self._page_of_messages()
            case Saved():
                self._saved.add(item)
            case Skipped():
                self.found.skip(item)
            case Written(text):
                self.found.lines += len(text.splitlines())
                self.found.add_to_fingerprint(text)
                yield {"summary": text}
            case Document():
                yield from self._pages_of_document(item)
            case Exported(_, values):
                self.found.add_to_fingerprint(json.dumps(values))
                yield from self._export.pages_of(item)
            case WrittenBy(source):
                self.found.source = source

    def _pages_of_document(self, document: Document) -> Iterator[Page]:
        """Yield it as an export would have it: a file that came with no question."""
        checked = Attachment.checked(document.name, lambda: document.data)
        file = checked.as_message(message_id("document", checked.name, checked.sha256), self._options.now)
        self.found.files += 1
        self.found.add_to_fingerprint(file.id)
        messages = (as_exported(each) | {"stage": "done"} for each in (file, *checked.text_messages(file)))
        for some in chunks(messages, lambda message: size(message["content"]) + _RECORD_BYTES, _PAGE_BYTES):
            yield {"format": FORMAT, "messages": some}
        for number, piece in pieces_of(document.data).items():
            yield {"format": FORMAT, "files": [exported_piece(file.id, number, piece)]}

    def _page_of_messages(self) -> Iterator[Page]:
        messages = list(self._placing.placed(self._waiting))
        self._waiting, self._waiting_bytes = [], 0
        for said in messages:
            self.found.add_message(said.conversation, said.at)
            if said.title:
                self._titles[said.conversation] = said.title
        if self.found.messages > MAX_MESSAGES:
            message = f"{self._name} holds over {MAX_MESSAGES:,} messages. Split it."
            raise TooLargeError(message, limit=MAX_MESSAGES, reason="too_large")
        if messages:
            self.found.add_to_fingerprint(*(said.id for said in messages))
            yield {"messages": [*map(_message_json, messages)]}

    def _pieces_of(self, said: Said) -> Iterator[Said]:
        """Yield a message as it will be stored: without ChatGPT's markup, and in pieces if it is long.

        An id comes from the text with no markup at all, so it does not depend on what we keep of that.
        """
        if re.fullmatch(MESSAGE_ID, said.id) and size(said.text) <= MAX_MESSAGE_BYTES:
            yield said
            return
        shown, bare = _split(without_markup(said.text)), _split(MARKUP.sub("", said.text))
        for text, bare_text in zip_longest(shown, bare[: len(shown)]):
            id = self._ids.next(said.role, said.name, bare_text or text, said.at)
            yield replace(said, text=text, id=id)

    def _why_nothing(self) -> Exception:
        if self.found.unreadable and (cause := self.found.unreadable[0].cause):
            return cause
        if marked := self.found.skipped["do_not_remember"]:
            return refusal("empty", f'{self._name} holds only {marked:,} chat(s) marked "do not remember".')
        return refusal("empty", f"{self._name} holds no messages from a user or an assistant.")


def _without_half_emoji(text: str) -> str:
    return _HALF_EMOJI.sub("\ufffd", text)


def _split(text: str) -> list[str]:
    text = _without_half_emoji(text).replace("\r\n", "\n").strip()
    return [piece for start in range(0, len(text), _PIECE) if (piece := text[start : start + _PIECE]).strip()]


def _in_pages(name: str, records: Sequence[dict[str, Any]]) -> Iterator[Page]:
    return ({name: part} for part in chunks(records, lambda _: 1, MAX_RECORDS) if part)


def _fact_json(saved: Saved) -> dict[str, Any]:
    return {
        "text": _without_half_emoji(saved.text),
        "at": saved.at.isoformat(),
        "instruction": saved.is_instruction,
    }


def _message_json(said: Said) -> dict[str, str]:
    placed = {"id": said.id, "conversation": said.conversation, "reply_to": said.reply_to}
    return placed | {"role": said.role, "name": said.name, "content": said.text, "at": said.at.isoformat()}


class Placing:
    """Places a file's messages a page at a time. The index could too, but only if they came oldest first."""

    def __init__(self) -> None:
        self._questions: dict[str, tuple[str, datetime]] = {}  # the latest one of each conversation
        self._unnamed: Said | None = None  # the latest message that came with no conversation

    def placed(self, page: Iterable[Said]) -> Iterator[Said]:
        for said in sorted(page, key=lambda said: said.at):
            if not said.conversation:
                said = self._unnamed = replace(said, conversation=self._by_pauses(said))
            if said.role == "user":
                self._questions[said.conversation] = said.id, said.at
                yield said
            else:
                question, asked_at = self._questions.get(said.conversation, ("", said.at))
                yield replace(said, reply_to=question if asked_at <= said.at else "")

    def _by_pauses(self, said: Said) -> str:
        if self._unnamed and abs(said.at - self._unnamed.at) <= PAUSE:
            return self._unnamed.conversation
        return conversation_id(said.id)


class SavedMemories:
    def __init__(self) -> None:
        self._single: list[Saved] = []
        self._listings: dict[str, list[Saved]] = {}  # the latest of each
        self._ever_listed: set[int] = set()

    def add(self, saved: Saved) -> None:
        if not saved.listed_at:
            self._single.append(saved)
        else:
            self._ever_listed.add(hash(saved.text))
            listing = self._listings.setdefault(saved.listing, [saved])
            listed_at = listing[0].listed_at or saved.listed_at
            if saved.listed_at > listed_at:
                self._listings[saved.listing] = [saved]
            elif saved.listed_at == listed_at and saved not in listing:
                listing.append(saved)
        _check_count(len(self._single) + sum(map(len, self._listings.values())))

    @property
    def outdated(self) -> int:
        """Return how many were listed once, and had been changed or deleted by the latest listing."""
        return len(self._ever_listed - {hash(saved.text) for saved in self._current()})

    def facts(self) -> list[Saved]:
        """Return each text once."""
        facts: dict[str, Saved] = {}
        for saved in self._current():
            for text in _fact_texts(saved.text):
                facts.setdefault(plain(text), replace(saved, text=text))
                _check_count(len(facts))
        return list(facts.values())

    def _current(self) -> list[Saved]:
        return [*self._single, *(saved for listing in self._listings.values() for saved in listing)]


def _check_count(count: int) -> None:
    if count > MAX_SAVED:
        message = f"The file has over {MAX_SAVED:,} saved memories and instructions."
        raise TooLargeError(message, limit=MAX_SAVED, reason="too_large")


def _fact_texts(text: str) -> Iterator[str]:
    """Yield each line that says something; one too long for a fact, in runs of sentences."""
    for line in map(one_line, text.splitlines()):
        if wording(line) and not is_heading(line) and not _BOLD_HEADING.fullmatch(line):
            for run in chunks(_sentences(wording(line)), size, MAX_FACT_BYTES):
                yield "".join(run).strip()


def _sentences(line: str) -> Iterator[str]:
    for sentence in filter(None, re.split(r"(?<=[。！？])|(?<=[.!?] )", line)):
        step = len(sentence) if size(sentence) <= MAX_FACT_BYTES else _LONGEST_SENTENCE
        yield from (sentence[start : start + step] for start in range(0, len(sentence), step))
