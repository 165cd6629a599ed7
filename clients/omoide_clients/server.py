"""The local HTTP server, in API Gateway's place."""

import base64
import sys
import threading
import time
from collections.abc import Generator, Mapping
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl

from omoide.base.errors import InvalidInputError, OmoideError, ThrottledError, TooLargeError
from omoide_clients.local import Laptop
from omoide_functions.web import LAST_CHUNK, Request, Response, send_pieces

_GATEWAY_BYTES = 10 * 2**20
_REQUESTS_PER_SECOND, _BURST = 50, 100  # as in template.yaml
_HOME_PATHS = ("/", "/v1", "/v1/", "/v1/app/")


def gateway_event(method: str, target: str, headers: Mapping[str, str], body: bytes) -> dict[str, Any]:
    path, _, query = target.partition("?")
    return {
        "httpMethod": method,
        "path": path,
        "queryStringParameters": dict(parse_qsl(query)),
        "headers": dict(headers),
        "body": base64.b64encode(body).decode(),
        "isBase64Encoded": True,
    }


def door_event(event: Mapping[str, Any], query: str, api_url: str) -> dict[str, Any]:
    """Return the same request as an HTTP API would pass it on."""
    return {name: event[name] for name in ("headers", "queryStringParameters", "body", "isBase64Encoded")} | {
        "rawPath": event["path"],
        "rawQueryString": query,
        "requestContext": {"stage": "$default", "http": {"method": event["httpMethod"]}},
        "stageVariables": {"api": api_url},
    }


class _Throttle:
    """The gateway's token bucket, for a server that the whole internet can reach."""

    def __init__(self) -> None:
        self._lock, self._tokens, self._at = threading.Lock(), float(_BURST), time.monotonic()

    def take(self) -> None:
        with self._lock:
            now = time.monotonic()
            self._tokens, self._at = min(_BURST, self._tokens + (now - self._at) * _REQUESTS_PER_SECOND), now
            if self._tokens < 1:
                raise ThrottledError("There are too many requests. Try again shortly.")
            self._tokens -= 1


class Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, laptop: Laptop, port: int) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.laptop, self.throttle = laptop, _Throttle()
        self.url = f"http://127.0.0.1:{self.server_port}/v1"

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), OSError):  # a client that hangs up is no news
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    server: Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    timeout = 120

    def __getattr__(self, name: str) -> Any:
        if name.startswith("do_"):  # every method, so that the routes decide which are allowed
            return self._answer
        raise AttributeError(name)

    def _answer(self) -> None:
        headers = dict(self.headers.items())
        try:
            if self.server.laptop.services.settings.public_url.startswith("https:"):
                self.server.throttle.take()
            # The request line was read as Latin-1, but curl sends a query in raw UTF-8.
            target = self.path.encode("latin-1").decode(errors="replace")
            event = gateway_event(self.command, target, headers, self._body())
        except OmoideError as error:
            self.close_connection = True
            return self._send_whole(Request({"headers": headers}).failure(error))
        if event["path"] in _HOME_PATHS:
            return self._send_whole(Response("", 302, "text/plain", {"Location": "/v1/app"}))
        laptop = self.server.laptop
        if laptop.is_door(event["path"]):
            event = door_event(event, target.partition("?")[2], f"{laptop.services.settings.public_url}/v1")
        with laptop.respond(event) as response:
            if not isinstance(response.body, Generator):
                return self._send_whole(response)
            self._send_status_and_headers(response, {"Transfer-Encoding": "chunked"})
            send_pieces(response.body, self.connection)
        self.wfile.write(LAST_CHUNK)  # only once all is stored and counted
        return None

    def _send_status_and_headers(self, response: Response, framing: Mapping[str, str]) -> None:
        self.send_response(response.status)
        for name, value in {**response.all_headers, **framing}.items():
            self.send_header(name, value)
        self.end_headers()

    def _send_whole(self, response: Response) -> None:
        body = response.data()
        self._send_status_and_headers(response, {"Content-Length": str(len(body))})
        if self.command != "HEAD":
            self.wfile.write(body)

    def _body(self) -> bytes:
        if "chunked" not in self.headers.get("Transfer-Encoding", "").lower():
            return self._read(self.headers.get("Content-Length", "0"), 10, 0)
        body = bytearray()
        while chunk := self._read(self.rfile.readline(100).split(b";")[0].decode("latin-1"), 16, len(body)):
            body += chunk
            self.rfile.readline(2)
        self.rfile.readline(2)
        return bytes(body)

    def _read(self, length: str, base: int, so_far: int) -> bytes:
        try:
            count = max(0, int(length, base))
        except ValueError:
            raise InvalidInputError("The body's length is not a number.") from None
        if so_far + count > _GATEWAY_BYTES:
            raise TooLargeError("The body is too large.")
        return self.rfile.read(count)

    def log_message(self, format: str, *args: Any) -> None:
        """Log nothing, since a URL can hold a search."""
