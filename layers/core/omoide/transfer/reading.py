"""Reading a file into pages for POST /import, and counting what it holds on the way."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import Any

from omoide.accounts.personas import Persona
from omoide.base.errors import TooLargeError
from omoide.base.text import batches, size
from omoide.transfer.export_file import ExportFile
from omoide.transfer.found import Found
from omoide.transfer.placing import MAX_MESSAGE_BYTES, MESSAGE_ID, Placing
from omoide.transfer.readers.archives import File, history_files
from omoide.transfer.readers.chatgpt import MARKUP, without_markup
from omoide.transfer.readers.files import read_file
from omoide.transfer.readers.items import Exported, Item, Said, Saved, Skipped, Written, WrittenBy, refusal
from omoide.transfer.readers.times import TimeOptions, Times
from omoide.transfer.records import MAX_RECORDS
from omoide.transfer.saved_memories import SavedMemories

Page = dict[str, Any]
MAX_MESSAGES = 1_000_000
_PAGE_BYTES = 800_000  # JSON can spell a byte with six, and Lambda takes 6 MB
_PIECE = MAX_MESSAGE_BYTES // 4  # characters, of up to four bytes
_HALF_EMOJI = re.compile("[\ud800-\udfff]")


class Reading:
    """One pass over a file or a folder. Nothing may be imported until `pages` has ended without an error."""

    def __init__(self, name: str, files: Sequence[File], options: TimeOptions) -> None:
        self._name, self._files, self._options = name, files, options
        self.found = Found()
        self._placing, self._saved = Placing(), SavedMemories()
        self._export = ExportFile(name, self.found, options.now)
        self._titles: dict[str, str] = {}

    @property
    def personas(self) -> list[Persona]:
        """Return the personas of an omoide export. Its pages name theirs; other files' pages name none."""
        return self._export.personas

    def pages(self) -> Iterator[Page]:
        if self._options.date:
            Times(self._options).undated("")
        with history_files(self._name, self._files) as files:
            yield from self._pages_of(item for file in files for item in read_file(file, self._options))
        self._export.check_is_whole()
        facts = [{"text": _whole(text), "at": at.isoformat()} for text, at in self._saved.facts()]
        self.found.facts += len(facts)
        self.found.skip(Skipped("outdated_memories", self._saved.outdated))
        yield from _in_pages("facts", facts)
        yield from _in_pages(
            "conversations", [{"id": id, "title": text} for id, text in self._titles.items()]
        )
        if self.found.is_nothing:
            raise self._why_nothing()

    def _pages_of(self, items: Iterable[Item]) -> Iterator[Page]:
        messages: list[dict[str, str]] = []
        weight = 0
        for item in items:
            if not isinstance(item, Said):
                yield from self._take(item)
                continue
            for message in self._messages_of(item):
                messages.append(message)
                weight += size(message["content"])
                if len(messages) == MAX_RECORDS or weight > _PAGE_BYTES - MAX_MESSAGE_BYTES:
                    yield {"messages": messages}
                    messages, weight = [], 0
        if messages:
            yield {"messages": messages}

    def _take(self, item: Item) -> Iterator[Page]:
        match item:
            case WrittenBy(source):
                self.found.source = source
            case Skipped():
                self.found.skip(item)
            case Saved():
                self._saved.add(item)
            case Written(text):
                self.found.lines += len(text.splitlines())
                yield {"summary": text}
            case Exported():
                yield from self._export.pages_of(item)

    def _messages_of(self, said: Said) -> Iterator[dict[str, str]]:
        for piece in map(self._placing.place, self._pieces_of(said)):
            self.found.add_message(piece.conversation, piece.at)
            if self.found.messages > MAX_MESSAGES:
                message = f"{self._name} holds over {MAX_MESSAGES:,} messages. Split it."
                raise TooLargeError(message, limit=MAX_MESSAGES, reason="too_large")
            if piece.title:
                self._titles[piece.conversation] = piece.title
            fields = {
                name: getattr(piece, name) for name in ("id", "role", "name", "conversation", "reply_to")
            }
            yield fields | {"content": piece.text, "at": piece.at.isoformat()}

    def _pieces_of(self, said: Said) -> Iterator[Said]:
        """Yield a message as it will be stored: without ChatGPT's markup, and in pieces if it is long.

        An id comes from the text with no markup at all, so it does not depend on what we keep of that.
        """
        if re.fullmatch(MESSAGE_ID, said.id) and size(said.text) <= MAX_MESSAGE_BYTES:
            yield said
            return
        shown, bare = _split(without_markup(said.text)), _split(MARKUP.sub("", said.text))
        for text, bare_text in zip_longest(shown, bare[: len(shown)]):
            id = self._placing.new_id(replace(said, text=bare_text or text))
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
