"""`omoide doctor` tells a deployment that streams from one that only seems to."""

from omoide_clients.stream_check import check_streaming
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
