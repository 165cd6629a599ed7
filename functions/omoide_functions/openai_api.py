"""Answering in the format of OpenAI's Chat Completions, whole or as a stream."""

import json
from collections.abc import Generator
from contextlib import closing
from typing import Any

from omoide.apps.completing import completing
from omoide.base.fields import Fields
from omoide.base.model_calls import ToolCall
from omoide.chat.answers import Answer
from omoide.chat.ask import Event, final_answer
from omoide.chat.question import Question
from omoide.journal.messages import Message, message_id
from omoide_functions.openai_request import app_request
from omoide_functions.web import Request, Response, server_sent_event


def complete(request: Request) -> Response:
    sent, services = app_request(request), request.services
    question = sent.question
    with_usage = Fields(request.given.values.get("stream_options") or {}, "stream_options").flag(
        "include_usage"
    )
    deadline = request.deadline if question.streamed else request.deadline.within(services.settings.timeout)
    events = completing(request.account, sent, deadline, services)
    if question.streamed:
        return Response.stream(_chunks(events, _head(request, question, message_id()), question, with_usage))
    answer = final_answer(events)
    message: dict[str, Any] = {"role": "assistant", "content": _content(answer, question) or None}
    if answer.app_calls:
        message["tool_calls"] = [*map(_call_json, answer.app_calls)]
    choice = {"index": 0, "message": message, "finish_reason": _finish_reason(answer)}
    body = {"object": "chat.completion", "choices": [choice], "usage": _usage(answer.message)}
    return Response.json(_head(request, question, answer.message.id) | body | _receipts(answer))


def _chunks(
    events: Generator[Event], head: dict[str, Any], question: Question, with_usage: bool
) -> Generator[str]:
    """Yield nothing before the first piece, so that a failure until then is an HTTP status.

    A reply in a format comes in one piece, since any text before a call to omoide's tools would spoil it.
    """
    head = head | {"object": "chat.completion.chunk"}
    role = {"role": "assistant"}
    in_one_piece = bool(question.call.response_format)

    def chunk(delta: dict[str, Any], finish_reason: str | None = None, **more: Any) -> str:
        choice = {"index": 0, "delta": role | delta, "finish_reason": finish_reason}
        role.clear()
        return server_sent_event(head | {"choices": [choice]} | more)

    with closing(events):
        for event in events:
            if isinstance(event, Answer):
                answer = event
            elif isinstance(event, str) and (event or not role):
                yield chunk({"content": "" if in_one_piece else event}) if event else ""
    if rest := _content(answer, question).removeprefix("" if in_one_piece else answer.message.content):
        yield chunk({"content": rest})
    for place, call in enumerate(answer.app_calls):
        yield chunk({"tool_calls": [{"index": place, **_call_json(call)}]})
    yield chunk({}, _finish_reason(answer), **_receipts(answer))
    if with_usage:
        yield server_sent_event(head | {"choices": [], "usage": _usage(answer.message)})
    yield "data: [DONE]\n\n"


def _content(answer: Answer, question: Question) -> str:
    """Return the reply's text. Receipts end it, unless they would spoil its format."""
    if not question.call.response_format:
        return answer.text
    is_by_code = not answer.message.model  # a fixed command
    return json.dumps({"answer": answer.text}) if is_by_code else answer.message.content


def _receipts(answer: Answer) -> dict[str, Any]:
    return {"receipts": list(answer.receipts)} if answer.receipts else {}


def _call_json(call: ToolCall) -> dict[str, Any]:
    return {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}


def _head(request: Request, question: Question, id: str) -> dict[str, Any]:
    model = question.persona if question.record else request.given.text("model") or question.persona
    return {"id": f"chatcmpl-{id}", "created": int(request.now.timestamp()), "model": model}


def _finish_reason(answer: Answer) -> str:
    if answer.app_calls:
        return "tool_calls"
    return "length" if answer.message.cut else "stop"


def _usage(said: Message) -> dict[str, int]:
    return {
        "prompt_tokens": said.input_tokens,
        "completion_tokens": said.output_tokens,
        "total_tokens": said.input_tokens + said.output_tokens,
    }
