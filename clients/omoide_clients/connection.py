"""How a command reaches omoide: a deployment over HTTPS, or the same handlers in this process."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import urlencode

import requests
from tzlocal import get_localzone_name

from omoide.adapters.bearer import Bearer
from omoide.base.errors import OmoideError, SettingsError
from omoide.base.settings import Settings
from omoide_clients import DEFAULT_PORT, model_choice
from omoide_clients.embedded import embedded_model
from omoide_clients.local import Laptop
from omoide_clients.server import gateway_event

# On two cores, the embedded model takes half a minute to read even this much.
_EMBEDDED = {"OMOIDE_PROVIDER": "embedded", "OMOIDE_PROMPT_TOKENS": "1000", "OMOIDE_TIMEOUT": "300"}
_REMOTE_SECONDS = (10, 330)
_SAFE_URL = re.compile(r"https://|http://(127\.0\.0\.1|localhost|\[::1\])(:\d+)?/", re.IGNORECASE)


@dataclass(frozen=True)
class Reply:
    status: int
    headers: Mapping[str, str]
    text: str


class Connection:
    def __init__(self, persona: str) -> None:
        self.persona = persona
        url = os.environ.get("OMOIDE_URL", "").strip().rstrip("/")
        self.url = url and f"{url.removesuffix('/v1')}/v1"
        if self.url and not _SAFE_URL.match(self.url):
            raise SettingsError("OMOIDE_URL must start with https://, or the key would travel in the clear.")
        self.embedded = embedded_model() if model_choice.needs_embedded_model() else None
        self.key = os.environ.get("OMOIDE_KEY", "").strip()
        self._session = requests.Session()

    @cached_property
    def timezone(self) -> str:
        return os.environ.get("OMOIDE_TIMEZONE") or get_localzone_name() or "UTC"

    @cached_property
    def laptop(self) -> Laptop:
        defaults = {"OMOIDE_TIMEZONE": self.timezone} | (_EMBEDDED if self.embedded else {})
        return Laptop(Settings.parse(defaults | model_choice.variables()), model_choice.home(), self.embedded)

    @property
    def served_port(self) -> int:
        """The port on which `omoide serve` last served this machine's data."""
        return int(self.laptop.services.records.get("jobs", "serve").get("port", DEFAULT_PORT))

    @served_port.setter
    def served_port(self, port: int) -> None:
        self.laptop.services.records.update("jobs", "serve", {"port": port})

    def call(self, method: str, path: str, /, **fields: Any) -> Any:
        return json.loads(self.send(method, path, **fields).text)

    def send(self, method: str, path: str, /, **fields: Any) -> Reply:
        fields = {
            name: value for name, value in {"persona": self.persona, **fields}.items() if value is not None
        }
        in_query = method in ("GET", "DELETE")
        target = f"{path}?{urlencode(fields, errors='replace')}" if in_query else path
        body = b"" if in_query else json.dumps(fields, ensure_ascii=False).encode(errors="backslashreplace")
        reply = (self._remote if self.url else self._local)(method, target, body)
        if reply.status == 200:
            return reply
        try:
            message = json.loads(reply.text)["error"]["message"]
        except (ValueError, LookupError, TypeError):
            message = f"{self.url} answered {reply.status}, and not as omoide would. Check OMOIDE_URL."
        raise OmoideError(message)

    def _local(self, method: str, target: str, body: bytes) -> Reply:
        """Whoever can open the files needs no key. With one, the terminal acts as that key's user."""
        event = gateway_event(method, target, {"Authorization": f"Bearer {self.key}"}, body)
        reply = self.laptop.request(event, "" if self.key else "me")
        return Reply(reply["statusCode"], reply["headers"], reply["body"])

    def _remote(self, method: str, target: str, body: bytes) -> Reply:
        if not (self.key.isascii() and self.key.isidentifier()):
            raise SettingsError("With OMOIDE_URL, set OMOIDE_KEY to your key.")
        try:
            reply = self._session.request(
                method,
                self.url + target,
                data=body,
                headers={"Content-Type": "application/json"},
                auth=Bearer(self.key),
                timeout=_REMOTE_SECONDS,
            )
        except requests.RequestException as error:  # its text would show the query
            raise OmoideError(f"Cannot reach {self.url} ({type(error).__name__}).") from None
        return Reply(reply.status_code, reply.headers, reply.content.decode(errors="replace"))


@contextmanager
def connect(persona: str) -> Iterator[Connection]:
    connection = Connection(persona)
    try:
        yield connection
        if "laptop" in vars(connection):
            connection.laptop.finish()
    finally:
        if connection.embedded:
            connection.embedded.close()
