"""Streamed and cacheable responses, through the local server, on routes made for the test."""

import json
import threading
import time
from math import ceil

import pytest

from omoide.base.errors import ModelUnavailableError
from omoide_clients import local
from omoide_clients.server import gateway_event
from omoide_functions.function import Function
from omoide_functions.web import Response, server_sent_event


@pytest.fixture
def serve(app, monkeypatch):
    """Put an action at POST /trial, and return a function that calls it."""

    def serve(action):
        function = Function()
        function.route("POST", "/trial", streams=True)(action)
        monkeypatch.setattr(local, "FUNCTIONS", (function,))
        app.restart()
        return lambda **options: app.call("POST", "/trial", stream=True, **options)

    return serve


def streaming(pieces):
    return lambda request: Response.stream(pieces(request))


def test_each_piece_arrives_before_the_next_is_made(serve):
    received = threading.Event()

    def pieces(request):
        yield "one"
        assert received.wait(10)
        yield ""
        yield f"二 for {request.account.user}"

    reply = serve(streaming(pieces))()
    chunks = reply.iter_content(None, decode_unicode=True)
    assert next(chunks) == "one"
    received.set()
    assert list(chunks) == ["二 for demo"]


def test_only_a_response_that_can_stream_has_five_minutes(serve, app):
    def pieces(request):
        yield "minutes: "
        yield str(ceil(request.deadline.left / 60))

    assert serve(streaming(pieces))().text == "minutes: 5"
    assert app.laptop.request(gateway_event("POST", "/trial", {}, b""), "demo")["body"] == "minutes: 1"


@pytest.mark.parametrize("piece", ["", "word "])
def test_stream_is_closed_when_its_client_leaves(serve, piece):
    closed = threading.Event()

    def pieces(request):
        try:
            while request.deadline.left:
                yield piece
                time.sleep(0.01)
        finally:
            closed.set()

    serve(streaming(pieces))().close()
    assert closed.wait(10)


def test_error_before_the_first_piece_has_its_status(serve):
    def pieces(request):
        raise ModelUnavailableError("The model is busy.")
        yield

    reply = serve(streaming(pieces))()
    assert (reply.status_code, reply.json()["error"]["code"]) == (503, "model_unavailable")


def test_bug_inside_a_stream_is_an_error_event_that_quotes_nothing(serve, capsys):
    def pieces(request):
        yield server_sent_event({"text": "line\u2028"}, "text")
        raise ValueError("my PIN is 4455")

    text, error, _ = serve(streaming(pieces))().text.split("\n\n")
    assert text == 'event: text\ndata: {"text": "line\\u2028"}'
    assert json.loads(error.removeprefix("event: error\ndata: "))["error"]["code"] == "internal_error"
    assert "PIN" not in error + capsys.readouterr().err


def test_cacheable_body_is_sent_once_to_a_client_that_keeps_it(serve):
    call = serve(lambda request: Response.json(request.body).cacheable(request, 60))
    first = call(data="1")
    assert (first.text, first.headers["Cache-Control"]) == ("1", "public, max-age=60")
    kept = {"If-None-Match": first.headers["ETag"]}
    assert call(data="1", headers=kept).status_code == 304
    assert call(data="2", headers=kept).text == "2"


def test_error_names_its_field_limit_and_reason(app):
    error = app.call("POST", "/keys", {"label": "x" * 101}).json()["error"]
    assert (error["field"], error["limit"], error["reason"]) == ("label", 100, "too_many_bytes")
