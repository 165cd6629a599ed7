"""Sending a request to a model's server, and reading its reply, or each event of its stream, as JSON."""

import json
from collections.abc import Callable, Iterator, Mapping
from typing import Any
from urllib.parse import SplitResult

import requests
import urllib3

from omoide.adapters.models.failures import PassingError, failure, too_slow
from omoide.base.errors import ModelError
from omoide.ports import Deadline

_READ_BYTES = 65536


class Connection:
    def __init__(self, server: SplitResult, key_headers: Callable[[], Mapping[str, str]]) -> None:
        self._host, self.key_headers = server.hostname, key_headers
        self._session = requests.Session()
        self._session.auth = self._sign
        # The proxy and the certificates are read from the environment here, instead of on every call.
        self._options = self._session.merge_environment_settings(server.geturl(), {}, True, None, None)
        self._session.trust_env = False

    def events(
        self,
        url: str,
        body: dict[str, Any] | None,
        deadline: Deadline,
        connected: Callable[[Callable[[], None]], None],
    ) -> Iterator[Any]:
        """Yield the reply, or each event if it is a stream; then None, if the server says that it is whole.

        `connected` is given a function that hangs up.
        """
        if not (seconds := deadline.left):
            raise too_slow()
        method = "POST" if body else "GET"
        try:
            with self._session.request(
                method, url, json=body, timeout=seconds, allow_redirects=False, **self._options
            ) as response:
                connected(response.raw.shutdown)
                yield from _documents(response, deadline)
        except (requests.Timeout, urllib3.exceptions.TimeoutError):
            raise too_slow() from None
        except requests.exceptions.SSLError:
            raise ModelError(f"TLS with {self._host} failed. Check its certificate.") from None
        except (requests.RequestException, urllib3.exceptions.HTTPError):
            raise PassingError(
                f"The connection to {self._host} failed. Check that the model's server is running."
            ) from None

    def _sign(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers.update(self.key_headers())
        return request


def _documents(response: requests.Response, deadline: Deadline) -> Iterator[Any]:
    is_stream = "text/event-stream" in response.headers.get("Content-Type", "")
    lines = (line.decode(errors="replace") for line in _lines(_arriving(response, is_stream), deadline))
    if response.status_code != 200:
        wait = response.headers.get("Retry-After", "")
        raise failure(response.status_code, "".join(lines), int(wait) if wait.isdecimal() else 0)
    if is_stream:
        texts = (line.removeprefix("data:").strip() for line in lines if line.startswith("data:"))
    else:
        texts = (text for text in ["".join(lines), "[DONE]"])
    for text in texts:
        if text == "[DONE]":
            yield None
            continue
        document = json.loads(text)
        if document.get("error"):  # after the status line has gone out, this is how a server fails
            raise failure(500, json.dumps(document["error"]))
        yield document


def _arriving(response: requests.Response, is_stream: bool) -> Iterator[bytes]:
    """Yield the body as it arrives. iter_content() would hold back a stream that is not chunked."""
    if is_stream and response.raw.chunked:  # which is quicker for each of its many events
        return response.raw.read_chunked(_READ_BYTES, decode_content=True)
    return iter(lambda: response.raw.read1(_READ_BYTES, decode_content=True), b"")


def _lines(chunks: Iterator[bytes], deadline: Deadline) -> Iterator[bytes]:
    line = bytearray()
    for chunk in chunks:
        for piece in chunk.splitlines(keepends=True):
            line += piece
            if piece.endswith((b"\n", b"\r")):
                yield bytes(line)
                line.clear()
        if not deadline.left:
            raise too_slow()
    yield bytes(line)
