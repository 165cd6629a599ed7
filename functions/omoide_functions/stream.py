"""The function whose answers stream. On AWS, `runtime` serves it; any other caller gets them in one piece."""

import time
from collections.abc import Generator

from omoide_functions import ask_events, openai_api
from omoide_functions.function import Function
from omoide_functions.web import Request, Response, server_sent_event

handler = Function()
_CHECK_PAUSE_SECONDS = 1


@handler.route("POST", "/ask/stream", "prepaid", scope="chat", streams=True)
def post_ask_stream(request: Request) -> Response:
    return Response.stream(ask_events.framed(ask_events.named_events(request)))


@handler.route("POST", "/chat/completions", "prepaid", scope="chat", streams=True)
def post_chat_completions(request: Request) -> Response:
    return openai_api.complete(request)


@handler.route("POST", "/doctor/stream", streams=True)
def post_doctor_stream(request: Request) -> Response:
    """Send two events with a pause between them, so that a client can tell whether pieces reach it apart."""

    def events() -> Generator[str]:
        yield server_sent_event({"pause": _CHECK_PAUSE_SECONDS}, "start")
        time.sleep(_CHECK_PAUSE_SECONDS)
        yield server_sent_event({}, "done")

    return Response.stream(events())
