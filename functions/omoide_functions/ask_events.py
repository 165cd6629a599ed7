"""An ask's events, as /ask/stream sends them."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import replace
from typing import Any

from omoide.chat.answers import Answer, Started
from omoide.chat.ask import answering
from omoide.chat.question import Question
from omoide_functions.rendering import LiveRendering, render
from omoide_functions.web import Request, server_sent_event

NamedEvent = tuple[str, dict[str, Any]]  # a blank name only says that work goes on


def named_events(request: Request) -> Generator[NamedEvent]:
    """Yield `text` events that add up to the answer, then `done`.

    The web page asks for `rendered`. It also gets `start`, and shows the receipts apart from the text.
    """
    question = replace(Question.parse(request.given), streamed=True)
    live = LiveRendering() if request.given.flag("rendered") else None
    with closing(answering(request.account, question, request.deadline, request.services)) as events:
        for event in events:
            match event:
                case Started(conversation, question_id) if live:
                    yield "start", {"conversation": conversation, "question_id": question_id or None}
                case Answer() if live:
                    yield "done", event.as_json() | {"rendered": render(event.message.content)}
                case Answer():
                    if event.receipts_text:
                        yield "text", {"text": event.receipts_text}
                    yield "done", event.as_json()
                case Started() | "":
                    yield "", {}
                case piece:
                    yield "text", {"text": piece} | (live.add(piece) if live else {})


def framed(events: Generator[NamedEvent]) -> Generator[str]:
    with closing(events):
        for name, data in events:
            yield server_sent_event(data, name) if name else ""
