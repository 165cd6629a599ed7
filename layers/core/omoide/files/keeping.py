"""Where a file's bytes lie: in pieces, under the id of its message, for as long as that is stored.

The message is written first, so an erase finds every piece. Whoever writes one looks afterwards whether the
file is still there. A piece that has been sent for a question to come has no message yet, and goes soon.
"""

import secrets
from collections.abc import Mapping, Sequence
from datetime import timedelta

from omoide.base.errors import NotFoundError, TooLargeError
from omoide.index.store import Index
from omoide.journal.entries import Memory
from omoide.journal.messages import Message
from omoide.memory.commits import current
from omoide.memory.services import Services

STORED_PIECE_BYTES = 1_000_000  # one fits in a page of an export
SENT_PIECE_BYTES = 3 * 2**20  # in base64 it is 4 MB, of the 6 that Lambda takes
SENT_PIECES_LAST = timedelta(hours=6)
_MOST_SENT_PIECES = 200  # twice what the largest message needs
_SENT = "sent-"  # the template's bucket also expires these


def open_file(memory: Memory, id: str, services: Services) -> tuple[Message, bytes]:
    """Return a file that is in sight, and its bytes."""
    with current(memory, services) as index:
        file = visible_file(index, id)
    if not file:
        raise NotFoundError("There is no such file. It may have been hidden or erased.", reason="no_file")
    if (data := bytes_of(memory, file, services)) is None:
        raise NotFoundError("This file did not arrive whole. Attach it again.", reason="no_file")
    return file, data


def visible_file(index: Index, id: str) -> Message | None:
    """Return the file with that id, or that has this message as a part of its text."""
    message = index.messages.get(id)
    if message and message.file_id not in ("", id):
        message = index.messages.get(message.file_id)
    return message if message and message.media_type and index.visible([message.id]) else None


def bytes_of(memory: Memory, file: Message, services: Services) -> bytes | None:
    names = [_name(memory, file.id, number) for number, _ in enumerate(piece_sizes(file))]
    data = b"".join(piece or b"" for piece in services.files.get_all(names))
    return data if len(data) == file.file_bytes else None


def piece_of(memory: Memory, id: str, number: int, services: Services) -> bytes | None:
    return services.files.get(_name(memory, id, number))


def piece_sizes(file: Message) -> list[int]:
    return [min(left, STORED_PIECE_BYTES) for left in range(file.file_bytes, 0, -STORED_PIECE_BYTES)]


def pieces_of(data: bytes) -> dict[int, bytes]:
    starts = range(0, len(data), STORED_PIECE_BYTES)
    return {number: data[start : start + STORED_PIECE_BYTES] for number, start in enumerate(starts)}


def keep(memory: Memory, id: str, pieces: Mapping[int, bytes], services: Services) -> None:
    """Store pieces of a file whose message is stored. One that is there already stays as it is."""
    there = set(services.files.names(f"{memory.key}-{id}-"))
    named = {_name(memory, id, number): piece for number, piece in pieces.items()}
    try:
        for name in sorted(named.keys() - there):
            services.files.put(name, named[name])
    finally:
        with current(memory, services, partial=True) as index:
            is_erased = not index.messages.headers([id])
        for name in named.keys() - there if is_erased else ():
            services.files.delete(name)


def delete_erased(memory: Memory, services: Services) -> None:
    """Delete the bytes of the files that have been erased, and all sent pieces, which may be copies."""
    ids = {name: name.split("-")[1] for name in services.files.names(f"{memory.key}-")}
    if ids:
        with current(memory, services) as index:  # which, read after the names, has all their messages
            staying = {header.id for header in index.messages.headers(set(ids.values()))}
        for name in (name for name, id in ids.items() if id not in staying):
            services.files.delete(name)
    for name in services.files.names(_sent_name(memory)):
        services.files.delete(name)


def _name(memory: Memory, id: str, number: int) -> str:
    return f"{memory.key}-{id}-{number}"


def put_sent_piece(memory: Memory, data: bytes, services: Services) -> str:
    """Hold a piece of a file until a question names it, and return its id."""
    if len(delete_old_sent_pieces(services, memory)) >= _MOST_SENT_PIECES:
        message = "Too many pieces are waiting for a question. Send that, or try again in some hours."
        raise TooLargeError(message, limit=_MOST_SENT_PIECES, reason="too_many_pieces")
    id = f"{int(services.now().timestamp())}-{secrets.token_hex(8)}"
    services.files.put(_sent_name(memory, id), data)
    return id


def sent_piece(memory: Memory, id: str, services: Services) -> bytes | None:
    return services.files.get(_sent_name(memory, id))


def delete_sent_pieces(memory: Memory, ids: Sequence[str], services: Services) -> None:
    for id in ids:
        services.files.delete(_sent_name(memory, id))


def delete_old_sent_pieces(services: Services, memory: Memory | None = None) -> list[str]:
    """Delete those that no question came for, and return the names of the rest."""
    oldest = (services.now() - SENT_PIECES_LAST).timestamp()
    waiting = []
    for name in services.files.names(_sent_name(memory) if memory else _SENT):
        if int(name.split("-")[2]) < oldest:
            services.files.delete(name)
        else:
            waiting.append(name)
    return waiting


def _sent_name(memory: Memory, id: str = "") -> str:
    return f"{_SENT}{memory.key}-{id}"
