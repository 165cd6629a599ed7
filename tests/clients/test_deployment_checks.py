"""`omoide doctor` tells a deployment that streams from one that only seems to, and tries discovery."""

import pytest

from omoide_clients.deployment_checks import check_discovery, check_streaming
from tests.harness import Client
from tests.standins.server import Response, StandIn


class BufferingProxy(StandIn):
    def __init__(self, app):
        super().__init__()
        self._app = app

    def handle(self, request):
        reply = self._app.call(request.method, request.path)
        return Response(reply.status_code, reply.content)


def test_server_that_streams_passes(app):
    assert check_streaming(app.url, app.key)["ok"]


def test_proxy_that_buffers_is_found_out(app, stream_clock):
    stream_clock.has_first_piece.set()
    with BufferingProxy(app) as proxy:
        check = check_streaming(proxy.url, app.key)

    assert (check["ok"], "only once they are whole" in check["message"]) == (False, True)


def test_deployment_without_the_function_fails_with_a_remedy(app):
    assert "make deploy" in check_streaming(f"{app.url}/older", app.key)["message"]


class Gateway(StandIn):
    """It passes on only the status and the body, and only under these paths."""

    def __init__(self, app, passed):
        super().__init__()
        self._app, self._passed = Client(app.url.removesuffix("/v1"), ""), passed

    def handle(self, request):
        if not request.path.startswith(self._passed):
            return Response(403)
        reply = self._app.call(request.method, request.path)
        return Response(reply.status_code, reply.content)


def test_doctor_gives_the_address_for_connectors(app, omoide, shell):
    origin = app.url.removesuffix("/v1")
    app.restart(OMOIDE_PUBLIC_URL=origin)
    shell.setenv("OMOIDE_URL", app.url)
    shell.setenv("OMOIDE_KEY", app.key)

    assert f"ok    connectors: Paste {origin}/mcp into ChatGPT or Claude.\n" in omoide("doctor").out


@pytest.mark.parametrize(("passed", "ok", "said"), [("/", True, "renames"), ("/mcp", False, "cannot find")])
def test_gateway_that_hinders_discovery_is_found_out(app, passed, ok, said):
    with Gateway(app, passed) as gateway:
        app.restart(OMOIDE_PUBLIC_URL=gateway.url)
        check = check_discovery(f"{gateway.url}/mcp")

    assert (check["ok"], said in check["message"]) == (ok, True)
