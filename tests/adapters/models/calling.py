"""Calling a model as the use cases do."""

from omoide.adapters.models import chat_model
from omoide.base.model_calls import Image, ModelRequest, Tool, Turn
from omoide.base.settings import Settings
from omoide.ports import Deadline

KEY = "sk-secret"
SCHEMA = {
    "type": "object",
    "properties": {"summary": {"type": "string"}},
    "required": ["summary"],
    "additionalProperties": False,
}
SSE = {"Content-Type": "text/event-stream"}
RECALL = Tool("recall", "Search the memory.", {"type": "object", "properties": {"query": {"type": "string"}}})
PICTURE = Image("data:image/png;base64,iVBORw0KGgo=", "low")


def connect(server, key=KEY, **given):
    return chat_model(Settings(**{"base_url": server.url} | given), lambda: key)


def request_for(text="Hello", before=(), after=(), max_tokens=100, **fields):
    return ModelRequest(
        (Turn("system", "Be brief."), *before, Turn("user", text), *after), max_tokens, **fields
    )


def stream(chat, text="Hello", seconds=10, **fields):
    return chat.stream(request_for(text, **fields), Deadline(seconds))


def ask(chat, text="Hello", seconds=10, streamed=False, **fields):
    if not streamed:
        return chat.complete(request_for(text, **fields), Deadline(seconds))
    *pieces, reply = stream(chat, text, seconds, **fields)
    assert "".join(pieces) == reply.text
    return reply


class DeadlineByHand(Deadline):
    left = 60.0  # until a test sets it to 0


def ask_until_out_of_time(chat, written):
    """Return the reply to a streamed call whose time runs out once that text has arrived."""
    deadline, text = DeadlineByHand(60), ""
    pieces = chat.stream(request_for(), deadline)
    while text != written:
        text += next(pieces)
    deadline.left = 0
    *_, reply = pieces
    return reply


def next_text(pieces):
    return next(filter(None, pieces))


def results(reply, text="Found."):
    """Return the turns that follow a reply's calls."""
    return (reply.as_turn(), *(Turn("tool", text, call_id=call.id) for call in reply.calls))


def conversation(exchanges, time):
    """Return a request whose stable part holds that many exchanges."""
    turns = [Turn("system", "Be brief.", ends_stable_part=True)]
    for number in range(exchanges):
        last = number == exchanges - 1
        turns += [Turn("user", f"Q{number}"), Turn("assistant", f"A{number}", ends_stable_part=last)]
    turns += [Turn("system", f"It is {time}."), Turn("user", f"Q{exchanges}")]
    return ModelRequest(tuple(turns), 100, cache_key="abc")
