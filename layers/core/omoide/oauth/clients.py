"""The apps that may ask for access, and where each may send the browser back to.

A registered app's id is its registration, so nothing is stored, and no flood can fill a table or push a real
app out. Anyone may register, so signing the id would prove nothing. No address is ever fetched.
"""

import json
import re
from base64 import urlsafe_b64decode, urlsafe_b64encode
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from omoide.base.errors import InvalidInputError
from omoide.base.fields import Fields, parse_json
from omoide.base.text import clip, one_line

_MAX_REDIRECTS, _MAX_REDIRECT_BYTES, _MAX_NAME_BYTES = 10, 300, 60
_PREFIX = "app_"
# Narrow enough that a browser reads the host as we do. The page goes there by script, so the scheme must
# be one that cannot run any: the web's, a desktop editor's, or an app's own reversed domain.
_REST = r"([/?][\w./?=&%~:@+,;-]*)?"
_ON_THIS_DEVICE = re.compile(rf"http://(localhost|127\.0\.0\.1|\[::1\])(?::\d{{1,5}})?{_REST}", re.ASCII)
_ELSEWHERE = re.compile(
    rf"https://[\w.-]+(:\d{{1,5}})?{_REST}|(cursor|vscode|[a-z]+(\.[a-z0-9-]+)+):(//[\w.-]+)?{_REST}",
    re.ASCII,
)
_LOOPBACK = ("http://localhost/callback", "http://127.0.0.1/callback")


@dataclass(frozen=True)
class Client:
    client_id: str
    name: str
    redirects: tuple[str, ...]

    def may_return_to(self, address: str) -> bool:
        return _without_port(address) in map(_without_port, self.redirects)

    def is_vouched_for(self, address: str) -> bool:
        """Say whether only an app of this name can get what is sent there. Any program can on loopback."""
        owners = {client.name for client in _KNOWN.values() if address in client.redirects}
        return self.name in owners and not _ON_THIS_DEVICE.fullmatch(address)

    def label(self, address: str) -> str:
        """Return what its key and its notes go by. A name that it only gave itself comes with its place."""
        is_named_by_us = self.client_id in _KNOWN or self.is_vouched_for(address)
        return self.name if is_named_by_us else clip(f"{self.name} ({place_of(address)})", 100)


# Each of these publishes its registration at the address that is its id.
_KNOWN = {
    client.client_id: client
    for client in (
        Client(
            "https://claude.ai/oauth/mcp-oauth-client-metadata",
            "Claude",
            ("https://claude.ai/api/mcp/auth_callback",),
        ),
        Client(
            "https://chatgpt.com/oauth/client.json",
            "ChatGPT",
            ("https://chatgpt.com/connector_platform_oauth_redirect",),
        ),
        Client("https://claude.ai/oauth/claude-code-client-metadata", "Claude Code", _LOOPBACK),
        Client("https://chatgpt.com/oauth/codex/client.json", "Codex", _LOOPBACK),
    )
}


def register(given: Fields) -> dict[str, Any]:
    """Return the reply to a registration (RFC 7591). Whatever an app asks for, it has no secret."""
    name, redirects = _registration(given)
    packed = json.dumps([name, *redirects], ensure_ascii=False, separators=(",", ":")).encode()
    return {
        "client_id": _PREFIX + urlsafe_b64encode(packed).decode().rstrip("="),
        "client_name": name,
        "redirect_uris": redirects,
        "token_endpoint_auth_method": "none",
        "grant_types": ["authorization_code", "refresh_token"],
        "response_types": ["code"],
    }


def find_client(id: str) -> Client | None:
    if not id.startswith(_PREFIX):
        return _KNOWN.get(id)
    try:  # anyone can write such an id, so it is checked again
        name, *redirects = parse_json(urlsafe_b64decode(id.removeprefix(_PREFIX) + "=="), "The id")
        return Client(id, *_registration(Fields({"client_name": name, "redirect_uris": redirects})))
    except (InvalidInputError, ValueError, TypeError):
        return None


def place_of(address: str) -> str:
    """Return where an address leads: a host, or the scheme of the app that opens it."""
    parts = urlsplit(address)
    return str(parts.hostname) if parts.scheme in ("http", "https") else f"{parts.scheme}:"


def _registration(given: Fields) -> tuple[str, tuple[str, ...]]:
    redirects = given.texts("redirect_uris", _MAX_REDIRECTS, _MAX_REDIRECT_BYTES)
    if not redirects or not all(
        _ELSEWHERE.fullmatch(each) or _ON_THIS_DEVICE.fullmatch(each) for each in redirects
    ):
        raise given.error(
            "redirect_uris", "must be HTTPS, loopback or an app's own addresses, with no fragment"
        )
    name = "".join(filter(str.isprintable, one_line(given.text("client_name", 1000))))
    return clip(name, _MAX_NAME_BYTES) or "An app", redirects


def _without_port(address: str) -> str:
    """A program on the person's device listens on whichever port is free (RFC 8252)."""
    found = _ON_THIS_DEVICE.fullmatch(address)
    return f"http://{found[1]}{found[2] or ''}" if found else address
