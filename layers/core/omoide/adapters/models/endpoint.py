"""HTTP to a server that speaks OpenAI's protocol: its address, its key, and its replies as JSON."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import SplitResult, quote, urlsplit

import requests
import urllib3

from omoide.adapters.models.failures import PassingError, failure, retry, too_slow
from omoide.base.errors import ModelError, SettingsError
from omoide.base.settings import Settings
from omoide.ports import Deadline

END = object()  # follows the events of a reply that the server says is whole
_OPENAI = "https://api.openai.com/v1"
_LOCAL = {
    "ollama": "http://127.0.0.1:11434/v1",
    "llama.cpp": "http://127.0.0.1:8080/v1",
    "chatml": "http://127.0.0.1:8080/v1",
    "vllm": "http://127.0.0.1:8000/v1",
}


class Endpoint:
    def __init__(self, settings: Settings, key: Callable[[], str], other_url: str = "") -> None:
        """Reach the configured provider, or `other_url`, which gets the key only if it is the same server."""
        default = "" if settings.provider == "azure" else _LOCAL.get(settings.provider, _OPENAI)
        home = _address(settings.base_url or default, "OPENAI_BASE_URL")
        self._base = _address(other_url, "OMOIDE_EMBEDDING_URL") if other_url else home
        at_home = (self._base.scheme, self._base.netloc) == (home.scheme, home.netloc)
        self._key = key if at_home else lambda: ""
        self._azure = at_home and settings.provider == "azure"
        if settings.provider in _LOCAL and not self._base.path:
            self._base = self._base._replace(path="/v1")
        self.is_openai = self._base.hostname == urlsplit(_OPENAI).hostname
        self._session = requests.Session()
        self._session.auth = self._sign
        # The proxy and the certificates are read from the environment here, instead of on every call.
        self._options = self._session.merge_environment_settings(self._base.geturl(), {}, True, None, None)
        self._session.trust_env = False

    def fetch(self, route: str, body: dict[str, Any] | None, deadline: Deadline) -> Any:
        """Return a reply that is not a stream, after retries if need be."""
        reply, _ = retry(lambda: list(self.events(route, body, deadline, lambda hang_up: None)), deadline)
        return reply

    def events(
        self,
        route: str,
        body: dict[str, Any] | None,
        deadline: Deadline,
        connected: Callable[[Callable[[], None]], None],
    ) -> Iterator[Any]:
        """Yield the reply, or each event if it is a stream. `connected` is given a function that hangs up."""
        if not (seconds := deadline.left):
            raise too_slow()
        method, url = ("POST", self._url(route, body["model"])) if body else ("GET", self._url(route))
        try:
            with self._session.request(
                method, url, json=body, timeout=seconds, allow_redirects=False, **self._options
            ) as response:
                connected(response.raw.shutdown)
                yield from _documents(response, deadline)
        except (requests.Timeout, urllib3.exceptions.TimeoutError):
            raise too_slow() from None
        except requests.exceptions.SSLError:
            raise ModelError(f"TLS with {self._base.hostname} failed. Check its certificate.") from None
        except (requests.RequestException, urllib3.exceptions.HTTPError):
            raise PassingError(
                f"The connection to {self._base.hostname} failed. Check that the model's server is running."
            ) from None

    def _url(self, route: str, model: str = "") -> str:
        path = self._base.path
        if self._azure:
            deployment = f"/deployments/{quote(model, safe='')}" if model and route != "responses" else ""
            dated = "api-version=20" in self._base.query
            path = path.partition("/openai")[0] + "/openai" + (deployment if dated else "/v1")
        return self._base._replace(path=f"{path}/{route}").geturl()

    def _sign(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        key = self._key().strip()
        if not (key.isascii() and key.isprintable()):
            raise ModelError("The model's key holds characters that no key has. Set OPENAI_API_KEY again.")
        if key:
            request.headers.update({"api-key": key} if self._azure else {"Authorization": f"Bearer {key}"})
        elif self.is_openai or self._azure:
            raise ModelError(
                f"{self._base.hostname} needs a key. Set OPENAI_API_KEY and OPENAI_BASE_URL for it."
            )
        return request


@contextmanager
def understood() -> Iterator[None]:
    """Surround the code that picks a reply apart."""
    try:
        yield
    except (AttributeError, LookupError, TypeError, ValueError):
        raise ModelError("The server's reply is not in OpenAI's format. Check OPENAI_BASE_URL.") from None


def _address(url: str, variable: str) -> SplitResult:
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return parts._replace(path=parts.path.rstrip("/"))
    raise SettingsError(f"{variable} must be the server's address, starting with https:// or http://.")


def _documents(response: requests.Response, deadline: Deadline) -> Iterator[Any]:
    lines = (line.decode(errors="replace") for line in _lines(response, deadline))
    if response.status_code != 200:
        wait = response.headers.get("Retry-After", "")
        raise failure(response.status_code, "".join(lines), int(wait) if wait.isdecimal() else 0)
    if "text/event-stream" in response.headers.get("Content-Type", ""):
        texts = (line.removeprefix("data:").strip() for line in lines if line.startswith("data:"))
    else:
        texts = (text for text in ["".join(lines), "[DONE]"])
    for text in texts:
        if text == "[DONE]":
            yield END
            continue
        document = json.loads(text)
        if document.get("error"):  # after the status line has gone out, this is how a server fails
            raise failure(500, json.dumps(document["error"]))
        yield document


def _lines(response: requests.Response, deadline: Deadline) -> Iterator[bytes]:
    # iter_lines() would hold back a stream that is not chunked, and cannot stop at the deadline.
    line = bytearray()
    while chunk := response.raw.read1(65536, decode_content=True):
        for piece in chunk.splitlines(keepends=True):
            line += piece
            if piece.endswith((b"\n", b"\r")):
                yield bytes(line)
                line.clear()
        if not deadline.left:
            raise too_slow()
    yield bytes(line)
