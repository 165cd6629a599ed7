"""A laptop behind a tunnel. The tests stand where the tunnel would, on loopback."""

import subprocess
from types import SimpleNamespace

import pytest
import requests

from omoide_clients import server
from tests.terminal import COMMAND

PUBLIC = "https://me.example.ts.net"


def test_links_shortcuts_and_connectors_get_the_public_address(omoide, tmp_path):
    command = [*COMMAND, "serve", "--port", "0", "--public-url", "https://Me.example.ts.net/"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as serving:
        try:
            origin = serving.stdout.readline().split()[-1].removesuffix("/v1")
            resource = requests.get(f"{origin}/.well-known/oauth-protected-resource").json()["resource"]
        finally:
            serving.terminate()

    assert (origin.startswith("http://127.0.0.1:"), resource) == (True, f"{PUBLIC}/mcp")
    assert omoide("signin").out.startswith(f"{PUBLIC}/v1/app#code_")
    omoide("shortcut", tmp_path / "omoide.shortcut")
    assert f"{PUBLIC}/v1/ask".encode() in (tmp_path / "omoide.shortcut").read_bytes()


@pytest.mark.parametrize("url", ["http://me.example.ts.net", "me.example.ts.net", f"{PUBLIC}/omoide"])
def test_an_address_that_is_not_a_secure_origin_is_refused(omoide, url):
    assert "takes https://" in omoide("serve", "--public-url", url, status=1).err


@pytest.mark.parametrize(
    ("origin", "is_secure"), [(PUBLIC, True), (None, True), ("http://127.0.0.1:8765", False)]
)
def test_the_cookie_is_secure_but_for_the_laptops_own_browser(app, origin, is_secure):
    app.restart(OMOIDE_PUBLIC_URL=PUBLIC)
    body, headers = {"code": app.post("/signin")["code"]}, {"X-Omoide": "1", "Origin": origin}

    cookie = requests.post(f"{app.url}/session", json=body, headers=headers).headers["Set-Cookie"]

    assert ("; Secure" in cookie) == is_secure


def test_a_flood_is_throttled_as_on_aws(start_app, monkeypatch):
    clock = SimpleNamespace(monotonic=lambda: 0)
    monkeypatch.setattr(server, "time", clock)
    app = start_app(OMOIDE_PUBLIC_URL=PUBLIC)

    replies = [requests.get(f"{app.url}/account") for _ in range(101)]

    assert [reply.status_code for reply in replies] == [401] * 100 + [429]
    assert replies[-1].json()["speech"]
    clock.monotonic = lambda: 1
    assert app.get("/account")["connector_url"] == f"{PUBLIC}/mcp"
