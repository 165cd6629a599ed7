"""The base of the stand-ins: a threaded HTTP/1.1 server on loopback. Subclass it and write `handle`."""

import json
import select
import threading
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socket import SHUT_RDWR, socket
from typing import Any, BinaryIO
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Request:
    method: str
    path: str
    query: dict[str, str]
    headers: Message
    body: bytes
    connection: socket
    reader: BinaryIO  # for a body sent in chunks, which `body` lacks

    @property
    def json(self):
        return json.loads(self.body)

    def hang(self):
        """Block until the client leaves or the server stops, then drop the connection."""
        select.select([self.connection], [], [])
        raise ConnectionAbortedError


@dataclass
class Response:
    status: int = 200
    body: Any = b""  # bytes, text, or anything else as JSON
    headers: dict[str, str] = field(default_factory=dict)
    chunks: Iterable[bytes] | None = None  # in place of a body, sent as they come


class StandIn:
    """Use it as a context manager. `calls` holds every request received."""

    prefix = ""

    def __init__(self):
        self.calls: list[Request] = []

    def handle(self, request: Request) -> Response:
        """Answer, or raise ConnectionError to drop the connection."""
        raise NotImplementedError

    def __enter__(self):
        self._server = _Server(self)
        self.url = f"http://127.0.0.1:{self._server.server_port}{self.prefix}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
        for connection in list(self._server.connections):
            with suppress(OSError):
                connection.shutdown(SHUT_RDWR)


class _Server(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, stand_in):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.stand_in = stand_in
        self.connections = set()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.server.connections.add(self.connection)
        with suppress(ConnectionError):
            super().handle()
        self.server.connections.discard(self.connection)

    def respond(self):
        url = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        query = dict(parse_qsl(url.query))
        request = Request(self.command, url.path, query, self.headers, body, self.connection, self.rfile)
        self.server.stand_in.calls.append(request)
        response = self.server.stand_in.handle(request)

        content, headers = response.body, {}
        if not isinstance(content, bytes | str):
            content, headers = json.dumps(content), {"Content-Type": "application/json"}
        if isinstance(content, str):
            content = content.encode()
        if response.chunks is None:
            headers["Content-Length"] = str(len(content))
        else:
            headers["Transfer-Encoding"] = "chunked"
        self.send_response(response.status)
        for name, value in (headers | response.headers).items():
            self.send_header(name, value)
        self.end_headers()
        if response.chunks is None:
            self.wfile.write(content)
        else:
            for chunk in response.chunks:
                self.wfile.write(b"%x\r\n%b\r\n" % (len(chunk), chunk))
            self.wfile.write(b"0\r\n\r\n")

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = respond  # noqa: N815

    def log_message(self, *_):
        pass
