"""How a command reaches omoide: a deployment over HTTPS, or the same handlers in this process."""

import codecs
import json
import os
import re
import sys
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import urlencode

import requests
from tzlocal import get_localzone_name

from omoide.adapters.bearer import Bearer
from omoide.base.errors import IndexBuildingError, OmoideError, SettingsError
from omoide.base.settings import Settings
from omoide_clients import DEFAULT_PORT, model_choice
from omoide_clients.embedded import embedded_model
from omoide_clients.local import Laptop
from omoide_clients.server import gateway_event

# On two cores, the embedded model takes half a minute to read even this much.
_EMBEDDED = {"OMOIDE_PROVIDER": "embedded", "OMOIDE_PROMPT_TOKENS": "1000", "OMOIDE_TIMEOUT": "300"}
_REMOTE_SECONDS = (10, 330)
_SAFE_URL = re.compile(r"https://|http://(127\.0\.0\.1|localhost|\[::1\])(:\d+)?/", re.IGNORECASE)
_ORIGIN = re.compile(r"https?://[a-z0-9.-]+(:[0-9]{1,5})?")
Headers = Mapping[str, str]
_Arriving = tuple[int, Headers, Iterable[str]]  # a reply's status, and its body in pieces


@dataclass(frozen=True)
class Reply:
    headers: Headers
    text: str


@dataclass(frozen=True)
class Served:
    port: int = DEFAULT_PORT
    public_url: str = ""

    @property
    def url(self) -> str:
        return f"{self.public_url or f'http://127.0.0.1:{self.port}'}/v1"


def public_origin(typed: str) -> str:
    """Return the origin of a tunnel's address, as a browser would write it."""
    origin = typed.strip().lower().rstrip("/").removesuffix("/v1")
    if not (_SAFE_URL.match(f"{origin}/") and _ORIGIN.fullmatch(origin)):
        raise SettingsError("--public-url takes https:// and a host, with no path: https://me.example.ts.net")
    return origin.removesuffix(":443")


class Connection:
    def __init__(self, persona: str, *, url: str, key: str) -> None:
        """A blank `url` means this machine's own data."""
        self.persona, self.key = persona, key.strip()
        url = url.strip().rstrip("/")
        self.url = url and f"{url.removesuffix('/v1')}/v1"
        if self.url and not _SAFE_URL.match(self.url):
            raise SettingsError("OMOIDE_URL must start with https://, or the key would travel in the clear.")
        self.embedded = embedded_model() if model_choice.needs_embedded_model() else None
        self._session = requests.Session()

    @cached_property
    def timezone(self) -> str:
        return os.environ.get("OMOIDE_TIMEZONE") or get_localzone_name() or "UTC"

    @cached_property
    def laptop(self) -> Laptop:
        defaults = {"OMOIDE_TIMEZONE": self.timezone} | (_EMBEDDED if self.embedded else {})
        return Laptop(Settings.parse(defaults | model_choice.variables()), model_choice.home(), self.embedded)

    @property
    def served(self) -> Served:
        """Where `omoide serve` last served this machine's data."""
        return Served(**self.laptop.services.records.get("jobs", "serve"))

    @served.setter
    def served(self, where: Served) -> None:
        self.laptop.services.records.update("jobs", "serve", vars(where))

    def call(self, method: str, path: str, /, **fields: Any) -> Any:
        return json.loads(self.send(method, path, **fields).text)

    def pages(self, path: str, /, **fields: Any) -> Iterator[Any]:
        """Yield each page of a listing."""
        after = ""
        while after is not None:
            page = self.call("GET", path, after=after, **fields)
            yield page
            after = page["next"]

    def send(self, method: str, path: str, /, **fields: Any) -> Reply:
        with self._open(method, path, fields) as (headers, pieces):
            return Reply(headers, "".join(pieces))

    def post(self, path: str, body: bytes, headers: Headers | None = None) -> tuple[int, str]:
        """Send a body as it is, and return the reply's status and text, whatever they are."""
        with self._request("POST", path, body, headers or {}) as (status, _, pieces):
            return status, "".join(pieces)

    def finish(self) -> None:
        """On a laptop, do the background work that should not wait for the next run."""
        if "laptop" in vars(self):
            self.laptop.finish()

    def events(self, path: str, /, **fields: Any) -> Iterator[tuple[str, Any]]:
        """Yield the name and the data of each server-sent event, as it arrives."""
        arrived = ""
        with self._open("POST", path, fields) as (_, pieces):
            for piece in pieces:
                *events, arrived = (arrived + piece).split("\n\n")
                for name, data in re.findall(r"^event: (.*)\ndata: (.*)$", "\n".join(events), re.MULTILINE):
                    if name == "error":
                        raise self._refusal(500, data)
                    yield name, json.loads(data)

    @contextmanager
    def _open(
        self, method: str, path: str, fields: Mapping[str, Any]
    ) -> Iterator[tuple[Headers, Iterable[str]]]:
        fields = {
            name: value for name, value in {"persona": self.persona, **fields}.items() if value is not None
        }
        in_query = method in ("GET", "DELETE")
        target = f"{path}?{urlencode(fields, errors='replace')}" if in_query else path
        body = b"" if in_query else json.dumps(fields, ensure_ascii=False).encode(errors="backslashreplace")
        with self._request(method, target, body, {}) as (status, headers, pieces):
            if status != 200:
                raise self._refusal(status, "".join(pieces))
            yield headers, pieces

    def _request(
        self, method: str, target: str, body: bytes, headers: Headers
    ) -> AbstractContextManager[_Arriving]:
        return (self._remote if self.url else self._local)(method, target, body, headers)

    def _refusal(self, status: int, body: str) -> OmoideError:
        try:
            return OmoideError(json.loads(body)["error"]["message"])
        except (ValueError, LookupError, TypeError):
            return OmoideError(f"{self.url} answered {status}, and not as omoide would. Check OMOIDE_URL.")

    @contextmanager
    def _local(self, method: str, target: str, body: bytes, headers: Headers) -> Iterator[_Arriving]:
        """Answer a request in this process.

        Whoever can open the files needs no key. With one, the terminal acts as that key's user.
        """
        event = gateway_event(method, target, {**headers, "Authorization": f"Bearer {self.key}"}, body)
        for may_wait in (True, False):
            with self.laptop.respond(event, "" if self.key else "me") as response:
                if not (may_wait and response.status == 503 and IndexBuildingError.code in response.text()):
                    pieces = response.body if isinstance(response.body, Generator) else [response.text()]
                    yield response.status, response.headers, pieces
                    return
            print("Rebuilding the index, which takes a minute for each 100,000 messages…", file=sys.stderr)
            self.laptop.wait_for_indexes()

    @contextmanager
    def _remote(self, method: str, target: str, body: bytes, headers: Headers) -> Iterator[_Arriving]:
        if not (self.key.isascii() and self.key.isidentifier()):
            raise SettingsError("With OMOIDE_URL, set OMOIDE_KEY to your key.")
        try:
            with self._session.request(
                method,
                self.url + target,
                data=body,
                headers={**headers, "Content-Type": "application/json"},
                auth=Bearer(self.key),
                timeout=_REMOTE_SECONDS,
                stream=True,
            ) as reply:
                pieces = codecs.iterdecode(reply.iter_content(None), "utf-8", "replace")
                yield reply.status_code, reply.headers, pieces
        except requests.RequestException as error:  # its text would show the query
            raise OmoideError(f"Cannot reach {self.url} ({type(error).__name__}).") from None


@contextmanager
def connect(persona: str) -> Iterator[Connection]:
    connection = Connection(
        persona, url=os.environ.get("OMOIDE_URL", ""), key=os.environ.get("OMOIDE_KEY", "")
    )
    try:
        yield connection
        connection.finish()
    finally:
        if connection.embedded:
            connection.embedded.close()
