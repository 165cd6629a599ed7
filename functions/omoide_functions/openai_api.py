"""OpenAI's Chat Completions, translated to and from an ask. The `model` is a persona."""

from collections.abc import Generator
from contextlib import closing
from typing import Any

from omoide.accounts.personas import MAX_PROMPT_BYTES, Persona, Tuning
from omoide.accounts.users import Account
from omoide.base.errors import NotFoundError, TooLargeError
from omoide.base.fields import Fields
from omoide.base.text import size
from omoide.chat.answers import Answer
from omoide.chat.ask import answering, ask
from omoide.chat.question import Question
from omoide.journal.messages import Message, message_id
from omoide_functions.web import Request, Response, server_sent_event

_MAX_MESSAGES = 10_000
_INSTRUCTING = ("system", "developer")
_ROLES = ("user", "assistant", "tool", "function", *_INSTRUCTING)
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
    "response_format": ({"type": "text"},),
    "stop": (),
    "tool_choice": ("none", "auto"),
    "tools": (),
    "top_logprobs": (),
}


def model_json(persona: str) -> dict[str, Any]:
    return {"id": persona, "object": "model", "created": 0, "owned_by": "omoide"}


def complete(request: Request) -> Response:
    given, services = request.given, request.services
    question = _question(request)
    with_usage = Fields(given.values.get("stream_options") or {}, "stream_options").flag("include_usage")
    if question.streamed:
        return Response.stream(_chunks(request, question, with_usage))
    answer = ask(request.account, question, request.deadline.within(services.settings.timeout), services)
    message = {"role": "assistant", "content": answer.text}
    choice = {"index": 0, "message": message, "finish_reason": _finish_reason(answer)}
    body = {"object": "chat.completion", "choices": [choice], "usage": _usage(answer.message)}
    return Response.json(_head(request, question, answer.message.id) | body)


def _chunks(request: Request, question: Question, with_usage: bool) -> Generator[str]:
    """Yield nothing before the first piece, so that a failure until then is an HTTP status."""
    head = _head(request, question, message_id()) | {"object": "chat.completion.chunk"}
    role = {"role": "assistant"}

    def chunk(delta: dict[str, str], finish_reason: str | None = None) -> str:
        choice = {"index": 0, "delta": role | delta, "finish_reason": finish_reason}
        role.clear()
        return server_sent_event(head | {"choices": [choice]})

    with closing(answering(request.account, question, request.deadline, request.services)) as events:
        for event in events:
            if isinstance(event, Answer):
                answer = event
            elif isinstance(event, str) and (event or not role):
                yield chunk({"content": event}) if event else ""
    if answer.receipts_text:
        yield chunk({"content": answer.receipts_text})
    yield chunk({}, _finish_reason(answer))
    if with_usage:
        yield server_sent_event(head | {"choices": [], "usage": _usage(answer.message)})
    yield "data: [DONE]\n\n"


def _head(request: Request, question: Question, id: str) -> dict[str, Any]:
    return {"id": f"chatcmpl-{id}", "created": int(request.now.timestamp()), "model": question.persona}


def _finish_reason(answer: Answer) -> str:
    return "length" if answer.message.cut else "stop"


def _question(request: Request) -> Question:
    given = request.given
    _refuse_unsupported(given)
    persona = _persona(given, request.account)
    messages = [(each.choice("role", _ROLES), each) for each in given.objects("messages", _MAX_MESSAGES)]
    turns = [(role, each) for role, each in messages if role not in _INSTRUCTING]
    if not turns or turns[-1][0] != "user":
        raise given.error("messages", "must end with a message of the user's")
    instructions = "\n".join(_content(each) for role, each in messages if role in _INSTRUCTING)
    if size(persona.prompt + instructions) > MAX_PROMPT_BYTES:
        raise TooLargeError(
            f"The system messages and the persona's prompt are together over {MAX_PROMPT_BYTES:,} bytes."
        )
    cap = Tuning(given.integer("max_completion_tokens", 1, 128_000))
    return Question(
        Fields({"content": _content(turns[-1][1])}, "The last message").text("content", required=True),
        persona.name,
        Fields(request.headers).text("idempotency-key", 200),
        given.zone("timezone"),
        record=given.flag("record", default=True),
        streamed=given.flag("stream"),
        instructions=instructions,
        tuning=cap.over(Tuning.parse(given)),
    )


def _refuse_unsupported(given: Fields) -> None:
    for name, harmless in _UNSUPPORTED.items():
        if (value := given.values.get(name)) and value not in harmless:
            raise given.error(name, "is not supported: omoide gives one answer, in plain text")
    if given.has("web_search_options"):  # even empty, it asks for a search
        raise given.error("web_search_options", "is not supported: omoide does not search the web")


def _persona(given: Fields, account: Account) -> Persona:
    name = given.text("persona") or given.text("model", required=True)
    if persona := account.find_persona(name):
        return persona
    raise NotFoundError(f'"model" must name a persona. Choose from: {", ".join(account.personas)}.')


def _content(message: Fields) -> str:
    if not isinstance(message.values.get("content"), list):
        return message.text("content")
    parts = message.objects("content", 100)
    if any(part.values.get("type") != "text" for part in parts):
        raise message.error("content", "must hold only text: images, audio and files are not supported")
    return "\n".join(part.text("text") for part in parts)


def _usage(said: Message) -> dict[str, int]:
    return {
        "prompt_tokens": said.input_tokens,
        "completion_tokens": said.output_tokens,
        "total_tokens": said.input_tokens + said.output_tokens,
    }
