"""The function whose answers stream. On AWS, `runtime` serves it; any other caller gets them in one piece."""

import time
from collections.abc import Generator
from contextlib import closing
from dataclasses import replace
from typing import Any
from urllib.parse import quote

from omoide.chat.answers import Answer, Started
from omoide.chat.ask import answering, exchange_for
from omoide.chat.question import Question
from omoide.jobs.waking import wake
from omoide_functions import openai_api
from omoide_functions.function import Function, Task, stay_awake
from omoide_functions.rendering import LiveRendering, render
from omoide_functions.web import Request, Response, server_sent_event

handler = Function()
_CHECK_PAUSE_SECONDS = 1
NamedEvent = tuple[str, dict[str, Any]]  # a blank name only says that work goes on


@handler.route("POST", "/ask/stream", "prepaid", scope="chat", streams=True)
def post_ask_stream(request: Request) -> Response:
    return Response.stream(_framed(_named_events(request)))


@handler.route("POST", "/chat/completions", "prepaid", scope="chat", streams=True)
def post_chat_completions(request: Request) -> Response:
    return openai_api.complete(request)


@handler.route("POST", "/wake", scope="chat")
def post_wake(request: Request) -> dict[str, bool]:
    """Get ready for a question. The page asks for this when it opens."""
    request.services.prepare()
    wake(request.memory, request.services)
    render("Ready.")
    return {"awake": True}


@handler.task("Wake")
def on_wake(task: Task) -> None:
    stay_awake(task)
    render("Ready.")


@handler.route("GET", "/files/{id}", scope="chat", streams=True)
def get_file(request: Request, id: str) -> Response:
    """Send a file so that no browser runs it. It is here since only a stream may be over 6 MB."""
    from omoide.files.keeping import open_file  # here, so that it costs the cold start of an ask nothing

    file, data = open_file(request.memory, id, request.services)
    headers = {
        "Content-Disposition": f"attachment; filename*=UTF-8''{quote(file.content, safe='')}",
        "Content-Security-Policy": "sandbox; default-src 'none'",
    }
    return Response(data, 200, str(file.media_type), headers)


@handler.route("POST", "/doctor/stream", streams=True)
def post_doctor_stream(request: Request) -> Response:
    """Send two events with a pause between them, so that a client can tell whether pieces reach it apart."""

    def events() -> Generator[str]:
        yield server_sent_event({"pause": _CHECK_PAUSE_SECONDS}, "start")
        time.sleep(_CHECK_PAUSE_SECONDS)
        yield server_sent_event({}, "done")

    return Response.stream(events())


def _named_events(request: Request) -> Generator[NamedEvent]:
    """Yield `text` events that add up to the answer, then `done`.

    The web page asks for `rendered`. It also gets `start`, and shows the receipts apart from the text.
    """
    question = replace(Question.parse(request.given), streamed=True)
    live = LiveRendering() if request.given.flag("rendered") else None
    exchange = exchange_for(request.account, question, request.services)
    with closing(answering(exchange, request.deadline)) as events:
        for event in events:
            match event:
                case Started(conversation, question_id) if live:
                    yield "start", {"conversation": conversation, "question_id": question_id or None}
                case Answer() if live:
                    yield "done", event.as_json() | {"rendered": render(event.words)}
                case Answer():
                    if event.receipts_text:
                        yield "text", {"text": event.receipts_text}
                    yield "done", event.as_json()
                case Started() | "":
                    yield "", {}
                case piece:
                    yield "text", {"text": piece} | (live.add(piece) if live else {})


def _framed(events: Generator[NamedEvent]) -> Generator[str]:
    with closing(events):
        for name, data in events:
            yield server_sent_event(data, name) if name else ""
