"""The files that come with a question: checked before anything is stored, and stored after the question."""

import hashlib
import re
from base64 import b64decode
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from typing import Self

from omoide.base.errors import ConflictError, NotFoundError, StoreUnavailableError, TooLargeError
from omoide.base.fields import Fields
from omoide.base.model_calls import SentFile, Turn
from omoide.base.text import clip, one_line
from omoide.files import keeping
from omoide.files.contents import Contents, check_size, contents_of, media_type_of
from omoide.files.transcribing import set_unread, store_parts, text_part
from omoide.index.store import Index
from omoide.journal import operations as op
from omoide.journal.entries import Memory
from omoide.journal.messages import MAX_FILE_BYTES, MAX_FILES, MAX_NAME_BYTES, Message
from omoide.memory.commits import commit, current, publish
from omoide.memory.services import Services

_MOST_PIECES = 100
_PIECE_ID = r"[0-9]{1,12}-[0-9a-f]{16}"
_PARTS_AT_ONCE = 150  # of one question's files; any more are stored in the background


@dataclass(frozen=True)
class Attachment:
    """A file that has passed the checks. Ten can be more than a function holds, so each is loaded in turn."""

    name: str
    contents: Contents
    length: int
    sha256: str
    load: Callable[[], bytes]
    pieces: Sequence[str] = ()  # the ids of those that it was sent in

    @classmethod
    def checked(cls, name: str, load: Callable[[], bytes]) -> Self:
        without_folders = re.split(r"[/\\]", name)[-1]
        name = clip(one_line(without_folders), MAX_NAME_BYTES) or "file"
        data = load()
        return cls(name, contents_of(name, data), len(data), hashlib.sha256(data).hexdigest(), load)

    def as_message(self, id: str, at: datetime) -> Message:
        return Message(
            id,
            "file",
            self.name,
            at,
            "file",
            media_type=self.contents.media_type,
            file_bytes=self.length,
            sha256=self.sha256,
            pages=self.contents.pages,
            text_parts=len(self.contents.parts),
        )

    def text_messages(self, file: Message) -> Iterator[Message]:
        """Yield the parts of its text that need no model."""
        parts = enumerate(self.contents.parts)
        return (text_part(file, place, part) for place, part in parts if isinstance(part, str))


def sent_file(given: Fields) -> SentFile:
    """Read one of a request's `files`: it has its `data`, or its `pieces`, or the `id` of a stored one."""
    if given.has("id"):
        return SentFile("", id=given.text("id", 100))
    name = given.text("name", 1000, required=True)
    if not given.has("pieces"):
        return SentFile(name, given.base64("data", MAX_FILE_BYTES))
    pieces = given.texts("pieces", _MOST_PIECES, 100)
    if not all(re.fullmatch(_PIECE_ID, id) for id in pieces):
        raise given.error("pieces", "must hold ids from POST /files/pieces", "bad_format")
    return SentFile(name, pieces=pieces)


def sent_by_app(turn: Turn) -> tuple[SentFile, ...]:
    """Return what is kept of an app's turn. Other pictures, as at an address, are only passed on."""
    if len(turn.documents) > MAX_FILES:
        message = f"A message can have {MAX_FILES} files."
        raise TooLargeError(message, field="messages", limit=MAX_FILES, reason="too_many_items")
    files = list(turn.documents)
    for image in turn.images:
        with suppress(ValueError):
            data = b64decode(image.url.partition(";base64,")[2])
            if (media_type := media_type_of(data)).startswith("image/"):
                files.append(SentFile(media_type.replace("/", "."), data))
    return tuple(files[:MAX_FILES])


def check_all(
    memory: Memory, asked: Message, sent: Sequence[SentFile], services: Services
) -> list[Attachment]:
    """Return a question's files, or refuse the first that is bad."""
    try:
        return [check(memory, each, services) for each in sent]
    except NotFoundError:
        with current(memory, services, partial=True) as index:
            if len(index.visible(asked.files)) < len(sent):
                raise
    # The request is a repeat, and the first used up the pieces.
    return [check(memory, SentFile("", id=id), services) for id in asked.files]


def check(memory: Memory, sent: SentFile, services: Services) -> Attachment:
    """Return the file as it can be attached, or refuse it by name."""
    if not sent.id:
        checked = Attachment.checked(sent.name, partial(_joined, memory, sent, services))
        return replace(checked, pieces=sent.pieces)
    file, _ = keeping.open_file(memory, sent.id, services)
    return Attachment.checked(file.content, partial(_stored_bytes, memory, file, services))


def _joined(memory: Memory, sent: SentFile, services: Services) -> bytes:
    data = bytearray(sent.data)
    for id in sent.pieces:
        if not (piece := keeping.sent_piece(memory, id, services)):
            message = f"{sent.name} has expired, or an erase has removed it. Attach it again."
            raise NotFoundError(message, field="files", reason="expired")
        data += piece
        check_size(sent.name, len(data))
    return bytes(data)


def attach(
    memory: Memory, asked: Message, attachments: Sequence[Attachment], services: Services
) -> list[Attachment]:
    """Store the files of a question that has been stored, and return them as they are now to be loaded.

    A repeat finishes what a failure left.
    """
    files = [
        replace(each.as_message(id, asked.at), reply_to=asked.id, key=asked.key)
        for id, each in zip(asked.files, attachments, strict=True)
    ]
    kept: set[str] = set()

    def decide(index: Index) -> list[op.Operation]:
        kept.clear()
        if not index.visible([asked.id]):
            return []
        _check_is_same(index, asked.id, files)
        known = index.known(file.id for file in files)
        new = tuple(file for file in files if file.id not in known)
        kept.update(index.visible(known), (file.id for file in new))
        return [op.AddMessages(new)] if new else []

    commit(memory, decide, services, partial=True)
    for file, each in zip(files, attachments, strict=True):
        if file.id in kept:
            _store(memory, file, each, _PARTS_AT_ONCE // len(files), services)
    let_go(memory, attachments, services)
    return [
        replace(each, load=partial(_stored_bytes, memory, file, services))
        for file, each in zip(files, attachments, strict=True)
    ]


def _stored_bytes(memory: Memory, file: Message, services: Services) -> bytes:
    return keeping.bytes_of(memory, file, services) or b""


def _check_is_same(index: Index, question: str, files: Sequence[Message]) -> None:
    stored = {each.id: each for each in index.messages.many([question, *(file.id for file in files)])}
    are_others = any(stored.get(file.id, file).sha256 != file.sha256 for file in files)
    if are_others or stored[question].files != tuple(file.id for file in files):
        message = 'This "request_id" was already used with other files.'
        raise ConflictError(message, field="request_id", reason="request_id_reused")


def _store(memory: Memory, file: Message, attachment: Attachment, most: int, services: Services) -> None:
    parts = list(attachment.text_messages(file))[:most]
    set_unread(memory, file.id, services)  # even if none is left over: a hide or a crash may come between
    keeping.keep(memory, file.id, keeping.pieces_of(attachment.load()), services)
    store_parts(memory, parts, services)
    if len(parts) < file.text_parts:
        publish("FilesDue", memory, 0, services)


def let_go(memory: Memory, attachments: Sequence[Attachment], services: Services) -> None:
    """Delete the pieces that these files came in. If that fails, they soon expire."""
    with suppress(StoreUnavailableError):
        keeping.delete_sent_pieces(memory, [id for each in attachments for id in each.pieces], services)
