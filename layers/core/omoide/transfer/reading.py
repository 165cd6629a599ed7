"""Reading a file into pages for POST /import, and counting what it holds on the way."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import Any

from omoide.base.errors import TooLargeError
from omoide.base.text import batches, size
from omoide.journal.messages import MAX_MESSAGE_BYTES
from omoide.transfer.export_file import ExportFile
from omoide.transfer.exporting import MAX_RECORDS
from omoide.transfer.found import Found
from omoide.transfer.placing import MessageIds, Placing
from omoide.transfer.portable import MESSAGE_ID
from omoide.transfer.readers.archives import File, Progress, history_files
from omoide.transfer.readers.chatgpt import MARKUP, without_markup
from omoide.transfer.readers.files import read_file
from omoide.transfer.readers.items import Exported, Item, Said, Saved, Skipped, Written, WrittenBy, refusal
from omoide.transfer.readers.times import TimeOptions, Times
from omoide.transfer.saved_memories import SavedMemories

Page = dict[str, Any]
MAX_MESSAGES = 1_000_000
_PAGE_BYTES = 700_000  # JSON can spell a byte with six, and Lambda takes 6 MB
_PIECE = MAX_MESSAGE_BYTES // 4  # characters, of up to four bytes
_HALF_EMOJI = re.compile("[\ud800-\udfff]")


class Reading:
    """One pass over a file or a folder. Nothing may be imported until `pages` has ended without an error."""

    def __init__(self, name: str, files: Sequence[File], options: TimeOptions) -> None:
        self._name, self._files, self._options = name, files, options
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
                for item in read_file(file, self._options):
                    yield from self._take(item)
        self._export.check_is_whole()
        yield from self._page_of_messages()
        yield from _in_pages(
            "titles", [{"conversation": id, "text": text} for id, text in self._titles.items()]
        )
        facts = [{"text": _whole(text), "at": at.isoformat()} for text, at in self._saved.facts()]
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
            case Exported(_, values):
                self.found.add_to_fingerprint(json.dumps(values))
                yield from self._export.pages_of(item)
            case WrittenBy(source):
                self.found.source = source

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
            yield {"messages": [*map(_as_json, messages)]}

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


def _whole(text: str) -> str:
    return _HALF_EMOJI.sub("\ufffd", text)


def _split(text: str) -> list[str]:
    text = _whole(text).replace("\r\n", "\n").strip()
    return [piece for start in range(0, len(text), _PIECE) if (piece := text[start : start + _PIECE]).strip()]


def _in_pages(name: str, records: Sequence[dict[str, str]]) -> Iterator[Page]:
    return ({name: part} for part in batches(records, lambda _: 1, MAX_RECORDS) if part)


def _as_json(said: Said) -> dict[str, str]:
    placed = {"id": said.id, "conversation": said.conversation, "reply_to": said.reply_to}
    return placed | {"role": said.role, "name": said.name, "content": said.text, "at": said.at.isoformat()}
