"""An ask's events, as /ask/stream sends them."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import replace
from typing import Any

from omoide.chat.answers import Answer, Started
from omoide.chat.ask import answering
from omoide.chat.question import Question
from omoide_functions.web import Request, server_sent_event

NamedEvent = tuple[str, dict[str, Any]]  # a blank name only says that work goes on


def named_events(request: Request) -> Generator[NamedEvent]:
    question = replace(Question.parse(request.given), streamed=True)
    with closing(answering(request.account, question, request.deadline, request.services)) as events:
        for event in events:
            match event:
                case Started(conversation, question_id):
                    yield "start", {"conversation": conversation, "question_id": question_id or None}
                case Answer():
                    yield "done", event.as_json()
                case piece:
                    yield ("text", {"text": piece}) if piece else ("", {})


def framed(events: Generator[NamedEvent]) -> Generator[str]:
    with closing(events):
        for name, data in events:
            yield server_sent_event(data, name) if name else ""
