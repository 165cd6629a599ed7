"""OpenAI's Chat Completions: reading a request, and answering it, whole or as a stream."""

import json
from collections.abc import Generator, Mapping
from contextlib import closing
from typing import Any

from omoide.accounts.personas import OFF_THE_RECORD, Persona, Tuning
from omoide.accounts.users import Account
from omoide.apps.completing import AppRequest, completing
from omoide.apps.sent import exchanges_in
from omoide.base.errors import NotFoundError
from omoide.base.fields import Fields
from omoide.base.model_calls import Image, SentFile, Tool, ToolCall, Turn
from omoide.chat.answers import Answer
from omoide.chat.ask import Event, final_answer
from omoide.chat.question import MAX_HISTORY_TURNS, AppCall, Question
from omoide.chat.receipts import without_receipts
from omoide.journal.messages import MAX_NAME_BYTES, Message, message_id
from omoide_functions.web import MAX_BODY_BYTES, Request, Response, server_sent_event

_MAX_PARTS = 1000  # of a message; also of its calls, and of the tools
_INSTRUCTING = ("system", "developer")
_ROLES = ("user", "assistant", "tool", *_INSTRUCTING)
# Ignoring one of these would change what the reply means. Clients often send them empty, or with
# these values, which ask for nothing. Any other parameter is a hint, and is ignored.
_UNSUPPORTED: dict[str, tuple[Any, ...]] = {
    "audio": (),
    "function_call": ("none", "auto"),
    "functions": (),
    "logit_bias": (),
    "logprobs": (),
    "modalities": (["text"],),
    "moderation": (),
    "n": (1,),
    "top_logprobs": (),
}


def complete(request: Request) -> Response:
    sent, services = app_request(request), request.services
    question = sent.question
    with_usage = Fields(request.given.values.get("stream_options") or {}, "stream_options").flag(
        "include_usage"
    )
    deadline = request.deadline if question.streamed else request.deadline.within(services.settings.timeout)
    events = completing(request.account, sent, deadline, services)
    if question.streamed:
        return Response.stream(
            _chunks(events, _envelope(request, question, message_id()), question, with_usage)
        )
    answer = final_answer(events)
    message: dict[str, Any] = {"role": "assistant", "content": _content(answer, question) or None}
    if answer.app_calls:
        message["tool_calls"] = [*map(_call_json, answer.app_calls)]
    choice = {"index": 0, "message": message, "finish_reason": _finish_reason(answer)}
    body = {"object": "chat.completion", "choices": [choice], "usage": _usage(answer.message)}
    return Response.json(_envelope(request, question, answer.message.id) | body | _receipts(answer))


def _chunks(
    events: Generator[Event], envelope: dict[str, Any], question: Question, with_usage: bool
) -> Generator[str]:
    """Yield nothing before the first piece, so that a failure until then is an HTTP status.

    A reply in a format comes in one piece, since any text before a call to omoide's tools would spoil it.
    """
    envelope = envelope | {"object": "chat.completion.chunk"}
    role = {"role": "assistant"}
    in_one_piece = bool(question.call.response_format)

    def chunk(delta: dict[str, Any], finish_reason: str | None = None, **more: Any) -> str:
        choice = {"index": 0, "delta": role | delta, "finish_reason": finish_reason}
        role.clear()
        return server_sent_event(envelope | {"choices": [choice]} | more)

    with closing(events):
        for event in events:
            if isinstance(event, Answer):
                answer = event
            elif isinstance(event, str) and (event or not role):
                yield chunk({"content": "" if in_one_piece else event}) if event else ""
    if rest := _content(answer, question).removeprefix("" if in_one_piece else answer.words):
        yield chunk({"content": rest})
    for place, call in enumerate(answer.app_calls):
        yield chunk({"tool_calls": [{"index": place, **_call_json(call)}]})
    yield chunk({}, _finish_reason(answer), **_receipts(answer))
    if with_usage:
        yield server_sent_event(envelope | {"choices": [], "usage": _usage(answer.message)})
    yield "data: [DONE]\n\n"


def _content(answer: Answer, question: Question) -> str:
    """Return the reply's text. Receipts end it, unless they would spoil its format."""
    if not question.call.response_format:
        return answer.text_with_links
    is_by_code = not answer.message.model  # a fixed command
    return json.dumps({"answer": answer.text}) if is_by_code else answer.message.content


def _receipts(answer: Answer) -> dict[str, Any]:
    return {"receipts": list(answer.receipts)} if answer.receipts else {}


def _call_json(call: ToolCall) -> dict[str, Any]:
    return {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}


def _envelope(request: Request, question: Question, id: str) -> dict[str, Any]:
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


def app_request(request: Request) -> AppRequest:
    given = request.given
    _refuse_unsupported(given)
    persona, is_off_the_record = _model(given, request.account)
    messages = [(each.choice("role", _ROLES), each) for each in given.objects("messages", MAX_HISTORY_TURNS)]
    talk = [each for role, each in messages if role not in _INSTRUCTING]
    instructions = "\n".join("\n".join(_texts(each)) for role, each in messages if role in _INSTRUCTING)
    if is_only_system := bool(instructions) and not talk:  # as some apps ask for a title
        talk, instructions = [Fields({"role": "user", "content": instructions})], ""
    exchanges = exchanges_in([*map(_turn, talk)])
    if not exchanges or exchanges[-1].turns[0].role != "user" or exchanges[-1].turns[-1].role == "assistant":
        raise given.error("messages", "must end with a message of the user's, or with the results of tools")
    last = exchanges[-1]
    if not last.question.strip():
        raise given.error("messages", "ends with a message that is blank", "missing")
    cap = Tuning(given.integer("max_completion_tokens", 1, 128_000))
    question = Question(
        last.question,
        persona.name,
        Fields(request.headers).text("idempotency-key", MAX_NAME_BYTES),
        given.zone("timezone"),
        record=given.flag("record", default=True)
        and not is_off_the_record
        and not _is_temporary_chat(request),
        conversation=given.text("conversation", MAX_NAME_BYTES),
        history=(),
        streamed=given.flag("stream"),
        instructions=instructions,
        tuning=cap.over(Tuning.parse(given)),
        app=_call(given, last.turns),
        files=_files_in(last.turns[0]),
    )
    has_other_text = last.question != last.turns[0].content or len(_texts(talk[-len(last.turns)])) > 1
    return AppRequest(
        question, exchanges, request.key, with_document=has_other_text, is_only_system=is_only_system
    )


def _refuse_unsupported(given: Fields) -> None:
    for name, harmless in _UNSUPPORTED.items():
        if (value := given.values.get(name)) and value not in harmless:
            problem = 'is not supported: omoide gives one answer, in text or as calls to "tools"'
            raise given.error(name, problem, "unsupported")
    if given.has("web_search_options"):  # even empty, it asks for a search
        problem = "is not supported: a persona looks things up by itself, where its provider can"
        raise given.error("web_search_options", problem, "unsupported")


def _is_temporary_chat(request: Request) -> bool:
    """Open WebUI tells one by its id, if it is set to forward that."""
    return str(request.headers.get("x-openwebui-chat-id", "")).startswith(("temporary:", "local:"))


def _model(given: Fields, account: Account) -> tuple[Persona, bool]:
    """Return the persona, and whether it is asked off the record."""
    model = given.text("model", required=not given.has("persona"))
    name = given.text("persona") or model
    if persona := account.find_persona(name.removesuffix(OFF_THE_RECORD)):
        return persona, name.endswith(OFF_THE_RECORD) or model.endswith(OFF_THE_RECORD)
    message = f'"model" must name a persona. Choose from: {", ".join(account.personas)}.'
    raise NotFoundError(message, field="model", reason="no_such_persona")


def _call(given: Fields, turns: tuple[Turn, ...]) -> AppCall:
    tools = tuple(map(_tool, given.objects("tools", _MAX_PARTS)))
    stop = Fields({"stop": [given.values["stop"]]}) if isinstance(given.values.get("stop"), str) else given
    response_format = _object(given, "response_format")
    is_text = (
        not response_format
        or Fields(response_format, "response_format").text("type", required=True) == "text"
    )
    return AppCall(
        turns,
        tools,
        _tool_choice(given, tools),
        one_call_at_a_time=not given.flag("parallel_tool_calls", default=True),
        # A line break is a common stop, and `texts` would refuse it as blank.
        stop=tuple(filter(None, (Fields({"stop": each}).text("stop") for each in stop.items("stop", 100)))),
        response_format=None if is_text else response_format,
    )


def _tool_choice(given: Fields, tools: tuple[Tool, ...]) -> str | Mapping[str, Any] | None:
    if not given.has("tool_choice"):
        return None
    is_object = isinstance(given.values["tool_choice"], Mapping)
    choice = (
        _object(given, "tool_choice")
        if is_object
        else given.choice("tool_choice", ("auto", "none", "required"))
    )
    if not tools and choice not in ("auto", "none"):
        raise given.error("tool_choice", 'needs "tools"')
    return choice if tools else None


def _tool(given: Fields) -> Tool:
    given.choice("type", ("function",), "function")
    function = Fields(_object(given, "function"), "A tool's function")
    return Tool(
        function.text("name", required=True),
        function.text("description", MAX_BODY_BYTES),
        _object(function, "parameters"),
        function.flag("strict") if function.has("strict") else None,
    )


def _turn(message: Fields) -> Turn:
    role, content = message.values["role"], "\n".join(_texts(message))
    if role == "user":
        images, documents = map(_image, _parts(message, "image_url")), map(_document, _parts(message, "file"))
        return Turn("user", content, tuple(images), documents=tuple(documents))
    if role == "tool":
        return Turn("tool", content, call_id=message.text("tool_call_id", required=True))
    calls = tuple(map(_tool_call, message.objects("tool_calls", _MAX_PARTS)))
    return Turn("assistant", without_receipts(content), calls=calls)


def _tool_call(given: Fields) -> ToolCall:
    function = Fields(_object(given, "function"), "A tool call's function")
    arguments = function.text("arguments", MAX_BODY_BYTES)
    return ToolCall(given.text("id", required=True), function.text("name", required=True), arguments)


def _texts(message: Fields) -> list[str]:
    if not isinstance(message.values.get("content"), list):
        return [message.text("content", MAX_BODY_BYTES)]
    return [part.text("text", MAX_BODY_BYTES) for part in _parts(message, "text")]


def _parts(message: Fields, kind: str) -> list[Fields]:
    if not isinstance(message.values.get("content"), list):
        return []
    parts = message.objects("content", _MAX_PARTS)
    kinds = ("text", "image_url", "file") if message.values["role"] == "user" else ("text", "refusal")
    if any(part.values.get("type") not in kinds for part in parts):
        problem = "must hold only text, and in a user message images and files: audio is not supported"
        raise message.error("content", problem, "unsupported")
    return [part for part in parts if part.values["type"] == kind]


def _image(part: Fields) -> Image:
    value = part.values.get("image_url")
    image = Fields({"url": value} if isinstance(value, str) else value, '"image_url"')
    return Image(image.text("url", MAX_BODY_BYTES, required=True), image.text("detail", 100))


def _document(part: Fields) -> SentFile:
    file = Fields(part.values.get("file"), '"file"')
    if not file.has("file_data"):
        raise file.error("file_data", 'is needed: omoide has no files to name by "file_id"', "unsupported")
    data = Fields({"file_data": file.text("file_data", MAX_BODY_BYTES).rpartition(",")[2]})  # bare, or a URL
    return SentFile(file.text("filename", 1000) or "file", data.base64("file_data", MAX_BODY_BYTES))


def _files_in(turn: Turn) -> tuple[SentFile, ...]:
    if not (turn.images or turn.documents):
        return ()
    from omoide.files.attaching import sent_by_app  # here, so that an ask with no file loads none of it

    return sent_by_app(turn)


def _object(given: Fields, name: str) -> Mapping[str, Any]:
    """Return an object that is passed on unread, once it is known that it can be sent."""
    values = Fields(given.values.get(name) or {}, f'"{name}"').values
    try:
        json.dumps(values, ensure_ascii=False, allow_nan=False).encode()
    except ValueError:
        raise given.error(name, "holds NaN, Infinity or half of a surrogate pair", "bad_format") from None
    return values
