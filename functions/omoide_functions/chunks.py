"""Writing a stream to a socket in HTTP's chunks, for the local server and for Lambda's Runtime API."""

import select
from collections.abc import Iterable
from socket import MSG_PEEK, socket

LAST_CHUNK = b"0\r\n\r\n"


def chunk(data: bytes) -> bytes:
    return b"%x\r\n%b\r\n" % (len(data), data)


def send_pieces(pieces: Iterable[str], connection: socket) -> None:
    """Send each piece as it comes. Raise ConnectionError once the other end has left."""
    for piece in pieces:
        if piece:
            connection.sendall(chunk(piece.encode()))
        elif _has_left(connection):
            raise ConnectionAbortedError


def _has_left(connection: socket) -> bool:
    readable, _, _ = select.select([connection], [], [], 0)
    return bool(readable) and not connection.recv(1, MSG_PEEK)
