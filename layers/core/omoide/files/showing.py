"""What a model is shown of the files in a conversation: the latest ones as far as they fit, the rest by name.

    [Attached file m3f9c2a7d41e08b65: "letter.pdf", 2 page(s).]
    | Dear parents,

No line starts with what a file says, so it cannot pose as the person's words.
"""

import json
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import NamedTuple

from omoide.base.errors import InvalidInputError
from omoide.base.model_calls import IMAGE_TOKENS, PAGE_TOKENS, Image, Pdf, Turn
from omoide.base.providers import Provider
from omoide.base.text import BYTES_PER_TOKEN, clip, size
from omoide.files.attaching import Attachment, check
from omoide.files.contents import pictures_of_pages
from omoide.files.keeping import bytes_of
from omoide.index.store import Index
from omoide.journal.entries import Memory
from omoide.journal.messages import MAX_FILES, Message, text_ids, text_part_id
from omoide.memory.services import Services

_REQUEST_BYTES = 20_000_000  # of files in one request, which base64 makes a third larger
_PICTURE_ROOM = IMAGE_TOKENS * BYTES_PER_TOKEN
_LEAST_ROOM = 600
_MOST_PDFS = 5  # that Bedrock takes
_MOST_SCANS = 5  # pages of a PDF, as pictures
_NOT_SHOWN = "It is not shown here."
_CANNOT_SEE = "You cannot see it. Say so if asked about it, and do not guess."
_MORE = 'There is more: `read` gives it, with "after": "{}".'
_MORE_UNSTORED = "Only its start fits here. Say so."
_NOT_ALL_READ = "Some pages are scans, which you cannot see."


class File(NamedTuple):
    message: Message  # which has no id unless it is stored
    load: Callable[[], bytes | None]
    # Its text, in order. A part that no model has read is its page's number, or 0 if that is not known.
    parts: Callable[[], Iterable[str | int]]


@dataclass
class Showing:
    """Adds files to the turns of one prompt, the latest turn first, until the room is used up."""

    index: Index
    memory: Memory
    services: Services
    provider: Provider
    room: int  # in bytes of the prompt
    without: Collection[str]
    asked: Message
    attachments: Sequence[Attachment]  # the question's own

    def __post_init__(self) -> None:
        self._files_left, self._pdfs_left, self._bytes_left = MAX_FILES, _MOST_PDFS, _REQUEST_BYTES
        self.shown: list[Message] = []  # the stored files among them
        self.quoted: set[str] = set()  # the ids of their messages that recall need not find again
        self.cannot_see = False  # the model gets nothing of one of the question's pictures or scans

    def question(self, turn: Turn) -> Turn:
        """Return the question's turn with its files, which are shown even if there is no room."""
        if not self.attachments:  # a repeat need not send them again
            return self._added_to(turn, self._in_sight(self.asked.files), is_question=True)
        ids = self.asked.files or [""] * len(self.attachments)
        own = list(zip(ids, self.attachments, strict=False))
        if turn.images or turn.documents:  # an app's: its pictures are in it already, and come last
            own = own[: len(turn.documents)]
        gone = {*self.without, *self.index.forgotten(ids)}
        files = [_attached(each, id, self.asked) for id, each in own if id not in gone]
        return self._added_to(turn, files, is_question=True)

    def earlier(self, turn: Turn, said: Message) -> Turn:
        """Return an earlier turn with its files: the stored ones, or those that an app has sent again."""
        if said.files:
            return self._added_to(turn, self._in_sight(said.files))
        if not (turn.images or turn.documents):
            return turn
        ids = [id for question in self.index.messages.many([said.id]) for id in question.files]
        if self.index.forgotten(ids) or not set(ids).isdisjoint(self.without):
            return replace(turn, images=(), documents=())
        files = []
        for sent in turn.documents[: self._files_left]:
            with suppress(InvalidInputError):  # it was refused when it was new
                files.append(_attached(check(self.memory, sent, self.services), "", said))
        return self._added_to(turn, files)

    def _in_sight(self, ids: Sequence[str]) -> list[File]:
        files = self.index.messages.many(self.index.visible(ids).difference(self.without))
        return [self._stored(file) for file in files]

    def _stored(self, file: Message) -> File:
        def parts() -> Iterator[str | int]:
            ids = iter(text_ids(file))
            while some := list(islice(ids, 10)):
                read = {part.id: part.content for part in self.index.messages.many(some)}
                yield from (read.get(id, 0) for id in some)

        return File(file, partial(bytes_of, self.memory, file, self.services), parts)

    def _added_to(self, turn: Turn, files: Sequence[File], *, is_question: bool = False) -> Turn:
        if not files and not turn.documents:
            return turn
        shown = [_labelled(file, _NOT_SHOWN) for file in files]
        if is_question or (len(files) <= self._files_left and self.room >= _LEAST_ROOM * len(files)):
            # The small ones go first, and leave what they do not need to the others.
            by_size = sorted(enumerate(files), key=lambda each: each[1].message.text_parts)
            for done, (place, file) in enumerate(by_size):
                share = max(_LEAST_ROOM, self.room // (len(files) - done))
                shown[place] = self._show(file, share, is_question)
                self.room -= BYTES_PER_TOKEN * shown[place].estimated_tokens
            self._files_left -= len(files)
            self.shown += [file.message for file in files if file.message.id]
            self.quoted.update(file.message.id for file in files)
        return replace(
            turn,
            content="\n\n".join([*(each.content for each in shown), turn.content]),
            images=(*turn.images, *(image for each in shown for image in each.images)),
            pdfs=tuple(pdf for each in shown for pdf in each.pdfs),
            documents=(),
        )

    def _show(self, file: File, room: int, is_question: bool) -> Turn:
        message, provider = file.message, self.provider
        fits_as_picture = message.is_picture and (is_question or room >= _PICTURE_ROOM)
        if fits_as_picture and (data := self._sendable(file, provider.picture_bytes)):
            self.quoted.update(text_ids(message))
            return replace(_labelled(file), images=(Image.of(data, str(message.media_type)),))
        fits_as_pdf = self._pdfs_left and 0 < message.pages * PAGE_TOKENS * BYTES_PER_TOKEN <= room
        if fits_as_pdf and (data := self._sendable(file, provider.pdf_bytes)):
            self._pdfs_left -= 1
            self.quoted.update(text_ids(message))
            return replace(_labelled(file), pdfs=(Pdf(message.content, data, message.pages),))
        return self._as_text(file, room, is_question)

    def _sendable(self, file: File, most_bytes: int) -> bytes | None:
        if file.message.file_bytes > min(most_bytes, self._bytes_left):
            return None
        self._bytes_left -= file.message.file_bytes
        return file.load()

    def _as_text(self, file: File, room: int, is_question: bool) -> Turn:
        """Return as much of its text as fits, and pictures of its first scanned pages."""
        text, has_unseen = "", False
        scans: list[int] = []
        remarks: list[str] = []
        can_see_scans = file.message.pages and self.provider.picture_bytes
        for place, part in enumerate(file.parts()):
            left = room - size(text) - _PICTURE_ROOM * len(scans)
            if isinstance(part, str):
                quoted = "".join(f"\n| {line}" for line in part.splitlines())
                text += clip(quoted, left)
                if size(quoted) > left:
                    remarks.append(_MORE.format(place) if file.message.id else _MORE_UNSTORED)
                    break
                self.quoted.add(text_part_id(file.message.id, place))
            elif part and can_see_scans and len(scans) < _MOST_SCANS and (left >= _PICTURE_ROOM or not scans):
                scans.append(part)
            else:
                has_unseen = True
        images = self._pictures_of(file, scans)
        if has_unseen or len(images) < len(scans):
            remarks.append(_CANNOT_SEE if file.message.is_picture else _NOT_ALL_READ)
            self.cannot_see |= is_question and not (images or text)
        label = _labelled(file, *remarks)
        return replace(label, content=label.content + text, images=images)

    def _pictures_of(self, file: File, pages: Sequence[int]) -> tuple[Image, ...]:
        if not pages or not (pdf := file.load()):
            return ()
        images = []
        with suppress(InvalidInputError):
            for picture in pictures_of_pages(file.message.content, pdf, pages):
                if len(picture) <= min(self.provider.picture_bytes, self._bytes_left):
                    self._bytes_left -= len(picture)
                    images.append(Image.of(picture, "image/png"))
        return tuple(images)


def _attached(attachment: Attachment, id: str, asked: Message) -> File:
    return File(attachment.as_message(id, asked.at), attachment.load, lambda: attachment.contents.parts)


def _labelled(file: File, *remarks: str) -> Turn:
    message = file.message
    kind = "picture" if message.is_picture else "file"
    name = json.dumps(message.content, ensure_ascii=False)
    pages = f", {message.pages} page(s)" if message.pages else ""
    what = f"Attached {kind} {message.id}".rstrip()
    about = " ".join([f"{name}{pages}.", *remarks])
    return Turn("user", f"[{what}: {about}]")
