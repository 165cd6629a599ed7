"""A model's server: its address, its key, and reading its reply, or each event of its stream, as JSON.

`requests` is imported on first use, since that is slow and some functions never call a model.
"""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any
from urllib.parse import SplitResult, quote, urlsplit

from omoide.adapters.models.failures import PassingError, failure, retry, too_slow
from omoide.base.errors import ModelError, SettingsError
from omoide.base.providers import PROVIDERS
from omoide.base.settings import Settings
from omoide.ports import Deadline

if TYPE_CHECKING:
    import requests

_READ_BYTES = 65536


class Endpoint:
    def __init__(
        self,
        settings: Settings,
        key: Callable[[], str],
        other_url: str = "",
        headers: Mapping[str, str] | None = None,
    ) -> None:
        """Reach the configured provider, or `other_url`, which gets the key only if it is the same server."""
        row = settings.provider_of()
        if row.dialect in ("converse", "embedded"):  # which have no server, but may embed at one
            row = PROVIDERS["openai"]
        home = _address(settings.base_url or row.address, "OPENAI_BASE_URL")
        self._base = _address(other_url, "OMOIDE_EMBEDDING_URL") if other_url else home
        at_home = (self._base.scheme, self._base.netloc) == (home.scheme, home.netloc)
        if not self._base.path and settings.provider != "openai":
            self._base = self._base._replace(path=urlsplit(row.address).path if at_home else "/v1")
        self._row, self._headers = row, headers or {}
        self._key = key if at_home else lambda: ""
        self._is_azure = at_home and settings.provider == "azure"
        is_vendors_own = row.is_hosted and self._base.hostname == urlsplit(row.address).hostname
        self._needs_key = self._is_azure or is_vendors_own

    def prepare(self) -> None:
        """Do now what the first request would have to do before it is sent."""
        _ = self._session
        self._key_headers()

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
        """Yield the reply, or each event if it is a stream; then None, if the server says that it is whole.

        `connected` is given a function that hangs up.
        """
        import requests
        import urllib3

        if not (seconds := deadline.left):
            raise too_slow()
        method, url = ("POST", self._url(route, body["model"])) if body else ("GET", self._url(route))
        headers, host = {**self._headers, **self._key_headers()}, self._base.hostname
        try:
            with self._session.request(
                method, url, json=body, headers=headers, timeout=seconds, allow_redirects=False
            ) as response:
                connected(response.raw.shutdown)
                yield from self._documents(response, deadline)
        except (requests.Timeout, urllib3.exceptions.TimeoutError):
            raise too_slow() from None
        except requests.exceptions.SSLError:
            raise ModelError(f"TLS with {host} failed. Check its certificate.") from None
        except (requests.RequestException, urllib3.exceptions.HTTPError):
            raise PassingError(
                f"The connection to {host} failed. Check that the model's server is running."
            ) from None

    @cached_property
    def _session(self) -> "requests.Session":
        import requests

        session = requests.Session()
        # The proxy and the certificates are read from the environment once. ~/.netrc is never read.
        found = session.merge_environment_settings(self._base.geturl(), {}, True, None, None)
        session.proxies, session.verify, session.stream = found["proxies"], found["verify"], True
        session.trust_env = False
        session.auth = lambda request: request  # else a login in the address would replace the key
        return session

    def _url(self, route: str, model: str = "") -> str:
        path = self._base.path
        if self._is_azure:
            deployment = f"/deployments/{quote(model, safe='')}" if model and route != "responses" else ""
            dated = "api-version=20" in self._base.query
            path = path.partition("/openai")[0] + "/openai" + (deployment if dated else "/v1")
        return self._base._replace(path=f"{path}/{route}").geturl()

    def _key_headers(self) -> dict[str, str]:
        key, header, variable = self._key().strip(), self._row.key_header, self._row.key_variable
        if not (key.isascii() and key.isprintable()):
            raise ModelError(f"The model's key holds characters that no key has. Set {variable} again.")
        if key:
            return {header: f"Bearer {key}" if header == "Authorization" else key}
        if self._needs_key:
            raise ModelError(f"{self._base.hostname} needs a key. Set {variable}, or run `omoide setup`.")
        return {}

    def _documents(self, response: "requests.Response", deadline: Deadline) -> Iterator[Any]:
        is_stream = "text/event-stream" in response.headers.get("Content-Type", "")
        lines = (line.decode(errors="replace") for line in _lines(_chunks(response, is_stream), deadline))
        if response.status_code != 200:
            wait = response.headers.get("Retry-After", "")
            seconds = int(wait) if wait.isdecimal() else 0
            raise failure(response.status_code, "".join(lines), seconds, self._row.key_variable)
        if is_stream:
            texts = (line.removeprefix("data:").strip() for line in lines if line.startswith("data:"))
        else:
            texts = (text for text in ["".join(lines), "[DONE]"])
        for text in texts:
            yield None if text == "[DONE]" else _unless_an_error(json.loads(text))


@contextmanager
def understood() -> Iterator[None]:
    """Surround the code that picks a reply apart."""
    try:
        yield
    except (AttributeError, LookupError, TypeError, ValueError):
        raise ModelError(
            "The server's reply is not in the provider's format. Check OPENAI_BASE_URL and OMOIDE_PROVIDER."
        ) from None


def _address(url: str, variable: str) -> SplitResult:
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return parts._replace(path=parts.path.rstrip("/"))
    raise SettingsError(f"{variable} must be the server's address, starting with https:// or http://.")


def _unless_an_error(document: Any) -> Any:
    """After the status line has gone out, a server fails with an error in the body; Gemini, in a list."""
    error = (document[0] if isinstance(document, list) else document).get("error")
    if not error:
        return document
    code = error.get("code") if isinstance(error, dict) else None
    raise failure(code if isinstance(code, int) and 400 <= code < 600 else 500, json.dumps(error))


def _chunks(response: "requests.Response", is_stream: bool) -> Iterator[bytes]:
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
