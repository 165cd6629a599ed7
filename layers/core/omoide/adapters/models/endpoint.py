"""A server that speaks OpenAI's protocol: its address, its key, and asking it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any
from urllib.parse import SplitResult, quote, urlsplit

from omoide.adapters.models.failures import retry
from omoide.base.errors import ModelError, SettingsError
from omoide.base.settings import Settings
from omoide.ports import Deadline

if TYPE_CHECKING:
    from omoide.adapters.models.connection import Connection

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

    @cached_property
    def _connection(self) -> "Connection":
        from omoide.adapters.models.connection import Connection  # here, since `requests` is slow to import

        return Connection(self._base, self._key_headers)

    def prepare(self) -> None:
        """Do now what the first request would have to do before it is sent."""
        self._connection.key_headers()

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
        """Yield as `Connection.events` does."""
        url = self._url(route, body["model"] if body else "")
        return self._connection.events(url, body, deadline, connected)

    def _url(self, route: str, model: str = "") -> str:
        path = self._base.path
        if self._azure:
            deployment = f"/deployments/{quote(model, safe='')}" if model and route != "responses" else ""
            dated = "api-version=20" in self._base.query
            path = path.partition("/openai")[0] + "/openai" + (deployment if dated else "/v1")
        return self._base._replace(path=f"{path}/{route}").geturl()

    def _key_headers(self) -> dict[str, str]:
        key = self._key().strip()
        if not (key.isascii() and key.isprintable()):
            raise ModelError("The model's key holds characters that no key has. Set OPENAI_API_KEY again.")
        if key:
            return {"api-key": key} if self._azure else {"Authorization": f"Bearer {key}"}
        if self.is_openai or self._azure:
            raise ModelError(
                f"{self._base.hostname} needs a key. Set OPENAI_API_KEY and OPENAI_BASE_URL for it."
            )
        return {}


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
