"""One HTTP request and its response: as API Gateway carries them, from other sites, and in chunks."""

import base64
import json
import re
import select
from collections.abc import Generator, Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from socket import MSG_PEEK, socket
from typing import Any

from aws_lambda_powertools.utilities.data_classes.api_gateway_proxy_event import (
    APIGatewayProxyEvent,
    APIGatewayProxyEventV2,
)

from omoide.accounts.users import Account, account_of, open_account
from omoide.base import errors
from omoide.base.fields import Fields, parse_json
from omoide.base.text import digest, is_japanese
from omoide.journal.entries import Memory
from omoide.language.speech import spoken_error
from omoide.memory.services import Services
from omoide.ports import Deadline

MAX_BODY_BYTES = 6 * 2**20  # what Lambda takes
COOKIE = "omoide"
_STATUSES: dict[type[errors.OmoideError], int] = {
    errors.InvalidInputError: 400,
    errors.GistTokenError: 400,
    errors.UnauthorizedError: 401,
    errors.ForbiddenError: 403,
    errors.NotFoundError: 404,
    errors.WrongMethodError: 405,
    errors.ConflictError: 409,
    errors.TooLargeError: 413,
    errors.ContextTooLongError: 413,
    errors.ModelRefusedError: 422,
    errors.DailyLimitError: 429,
    errors.ThrottledError: 429,
    errors.OmoideError: 500,
    errors.ModelError: 502,
    errors.GistError: 502,
    errors.StoreUnavailableError: 503,
    errors.ModelUnavailableError: 503,
    errors.ModelTimeoutError: 504,
}
ANY_ORIGIN = {"Access-Control-Allow-Origin": "*", "Access-Control-Expose-Headers": "*"}
_LOOPBACK_ORIGIN = re.compile(r"\w+://(localhost|127\.0\.0\.1|\[::1\])(:\d+)?")
LAST_CHUNK = b"0\r\n\r\n"


def server_sent_event(data: Any, name: str = "") -> str:
    """Return one event, with its data as JSON: in ASCII, as some readers also end a line at U+2028."""
    heading = f"event: {name}\n" if name else ""
    return f"{heading}data: {json.dumps(data)}\n\n"


@dataclass(frozen=True)
class Response:
    """A generator as the body is a stream of server-sent events, which is closed if the client leaves.

    Its first piece sends the status, so an error before that is an ordinary failure, and one after it is an
    `error` event. An empty piece sends nothing: it is the chance to notice that the client has left.
    """

    body: str | bytes | Generator[str]
    status: int = 200
    content_type: str = "application/json"
    headers: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def json(cls, value: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> "Response":
        return cls(json.dumps(value, ensure_ascii=False), status, headers=headers or {})

    @classmethod
    def stream(cls, events: Generator[str]) -> "Response":
        return cls(events, 200, "text/event-stream")

    def with_headers(self, headers: Mapping[str, str]) -> "Response":
        return replace(self, headers={**self.headers, **headers})

    def cacheable(self, request: "Request", seconds: int = 0) -> "Response":
        """Return this response for any cache to keep that long, or a 304 if the client already has it."""
        etag = f'"{digest(self.text(), length=32)}"'
        kept = self.with_headers({"ETag": etag, "Cache-Control": f"public, max-age={seconds}"})
        return (
            replace(kept, body="", status=304) if etag in request.headers.get("if-none-match", "") else kept
        )

    def text(self) -> str:
        """Return the whole body, waiting for the end of a stream."""
        if isinstance(self.body, bytes):
            return self.body.decode(errors="replace")
        return self.body if isinstance(self.body, str) else "".join(self.body)

    def data(self) -> bytes:
        return self.body if isinstance(self.body, bytes) else self.text().encode()

    @property
    def all_headers(self) -> dict[str, str]:
        charset = "" if isinstance(self.body, bytes) else "; charset=utf-8"
        return {
            "Content-Type": self.content_type + charset,
            "Cache-Control": "no-store",
            "X-Content-Type-Options": "nosniff",
            **self.headers,
        }

    def as_event(self) -> dict[str, Any]:
        """Return what an ordinary invocation gives API Gateway."""
        is_binary = isinstance(self.body, bytes)
        return {
            "statusCode": self.status,
            "headers": self.all_headers,
            "body": base64.b64encode(self.data()).decode() if is_binary else self.text(),
            "isBase64Encoded": is_binary,
        }


def is_request(event: Mapping[str, Any]) -> bool:
    return "httpMethod" in event or "rawPath" in event


class Request:
    services: Services
    deadline: Deadline
    account: Account

    def __init__(self, event: Mapping[str, Any], *, can_stream: bool = False) -> None:
        """Without `can_stream`, the pieces of a streamed response reach the client together, at its end."""
        self.is_at_door = "rawPath" in event  # which is an HTTP API, with events of its own shape
        self.event: APIGatewayProxyEvent | APIGatewayProxyEventV2 = (
            APIGatewayProxyEventV2 if self.is_at_door else APIGatewayProxyEvent
        )(dict(event))
        self.can_stream = can_stream
        self.headers = self.event.headers
        self.query = self.event.query_string_parameters

    @cached_property
    def data(self) -> bytes:
        raw = self.event.body or ""
        data = base64.b64decode(raw) if self.event.is_base64_encoded else raw.encode(errors="surrogatepass")
        if len(data) > MAX_BODY_BYTES:
            message = f"The body is over the limit of {MAX_BODY_BYTES // 2**20} MB."
            raise errors.TooLargeError(message, limit=MAX_BODY_BYTES, reason="too_many_bytes")
        return data

    @cached_property
    def body(self) -> Any:
        """The body, read as JSON."""
        return parse_json(self.data, "The body") if self.data.strip() else {}

    @cached_property
    def given(self) -> Fields:
        """The fields of the query and of the body together."""
        body = Fields(self.body)
        return Fields(
            {**self.query, **{name: value for name, value in body.values.items() if body.has(name)}}
        )

    def subject(self, *, create: bool = False) -> Account:
        """Return the caller's account, or the one that the operator names in `user`."""
        user = self.account.may_act_for(self.given.text("user"))
        if user == self.account.user:
            return self.account
        self.account.require_scope("full")
        return (open_account if create else account_of)(user, self.services)

    @property
    def memory(self) -> Memory:
        return self.account.memory(self.given.text("persona"))

    @property
    def now(self) -> datetime:
        now = self.account.now(self.services)
        return now.astimezone(self.given.zone("timezone") or now.tzinfo)

    @property
    def key(self) -> str:
        scheme, _, key = self.headers.get("authorization", "").strip().partition(" ")
        if scheme.lower() == "bearer":
            return key.strip()
        cookie = re.search(rf"(?:^|;)\s*{COOKIE}=(\w+)", self.headers.get("cookie", ""))
        return cookie[1] if cookie and self.is_from_our_page else ""

    @property
    def is_from_our_page(self) -> bool:
        """No other site can make a browser send this header with the cookie: see `preflight`."""
        return "x-omoide" in self.headers

    @property
    def is_over_https(self) -> bool:
        """Behind a tunnel, all is but the laptop's own browser, where Safari would drop a Secure cookie."""
        is_public = self.services.settings.public_url.startswith("https:")
        is_on_loopback = _LOOPBACK_ORIGIN.fullmatch(self.headers.get("origin", ""))
        return self.services.host.serves_https or (is_public and not is_on_loopback)

    def failure(self, error: errors.OmoideError) -> Response:
        status = next(_STATUSES[kind] for kind in type(error).__mro__ if kind in _STATUSES)
        # OpenAI's clients would repeat a failed question, which is already stored.
        headers = {"X-Should-Retry": "false"} | (
            {"WWW-Authenticate": self._challenge()} if status == 401 else {}
        )
        return Response.json(self.error_json(error), status, headers | getattr(error, "headers", {}))

    def _challenge(self) -> str:
        """Only the door offers OAuth. Where it is offered, Cursor ignores the key that it was given."""
        if not self.is_at_door:
            return "Bearer"
        metadata = f"{self.services.settings.public_url}/.well-known/oauth-protected-resource/mcp"
        return f'Bearer resource_metadata="{metadata}"'

    def error_json(self, error: errors.OmoideError) -> dict[str, Any]:
        return {"error": error.as_json(), "speech": spoken_error(error, self._japanese())}

    def _japanese(self) -> bool:
        """Go by what the person said; failing that, by their device's language or time zone."""
        try:
            text, zone = (str(self.given.values.get(name) or "") for name in ("text", "timezone"))
        except errors.InvalidInputError:
            text = zone = ""
        if text.strip():
            return is_japanese(text[:1000])
        language = self.headers.get("accept-language")
        return language.lower().startswith("ja") if language else zone == "Asia/Tokyo"


def preflight(request: Request) -> Response:
    """Allow the headers that were asked for, unless one is the header that makes the cookie count.

    A page on another site may do anything with a key that it holds, and nothing with our cookie: a browser
    never sends one where the allowed origin is "*". On AWS, the gateway answers the preflights.
    """
    asked = re.findall(
        r"[\w.-]+", request.headers.get("access-control-request-headers", "").lower(), re.ASCII
    )
    if "x-omoide" in asked:
        return Response("", 204, "text/plain")
    allowed = {
        "Access-Control-Allow-Methods": "GET, POST, PUT, DELETE",
        "Access-Control-Allow-Headers": ", ".join(sorted({"authorization", "content-type", *asked})),
        "Access-Control-Max-Age": "7200",
    }
    return Response("", 204, "text/plain", ANY_ORIGIN | allowed)


def readable_by_key_holder(response: Response, request: Request) -> Response:
    return response.with_headers(ANY_ORIGIN) if "authorization" in request.headers else response


def is_from_another_site(request: Request) -> bool:
    """Say whether a page sent this, other than ours or one on the person's own machine.

    A site that points its name at a laptop's server also matches the Host header, but cannot use HTTPS.
    """
    origin = request.headers.get("origin")
    if origin is None or origin in (
        f"https://{request.headers.get('host')}",
        request.services.settings.public_url,
    ):
        return False
    return not _LOOPBACK_ORIGIN.fullmatch(origin)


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
