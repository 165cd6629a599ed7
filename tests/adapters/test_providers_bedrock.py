"""Bedrock through the real boto3, against a stand-in for Converse."""

import json
import struct
import zlib
from collections import deque
from urllib.parse import unquote

import pytest

from omoide.adapters.models import chat_model
from omoide.base.errors import ContextTooLongError, ModelError, ModelRefusedError
from omoide.base.model_calls import Turn
from omoide.base.settings import Settings
from tests.adapters.test_providers import SCHEMA, ask
from tests.standins.server import Response, StandIn

MODEL = "us.amazon.nova-lite-v1:0"
USAGE = {"inputTokens": 11, "outputTokens": 7, "totalTokens": 18}


class StandInBedrock(StandIn):
    def __init__(self):
        super().__init__()
        self.replies = deque()

    def handle(self, request):
        body = request.json
        roles = [message["role"] for message in body["messages"]]
        blocks = [block for message in body["messages"] for block in message["content"]] + body["system"]
        if roles != ["user", "assistant"] * (len(roles) // 2) + ["user"]:
            return error(400, "ValidationException", "A conversation must alternate.")
        if not all(block["text"].strip() for block in blocks):
            return error(400, "ValidationException", "The text field is blank.")
        reply = self.replies.popleft() if self.replies else said("Noted.")
        return reply(request) if callable(reply) else reply


def said(text, stop="end_turn"):
    content = [{"reasoningContent": {"reasoningText": {"text": "Hmm."}}}, {"text": text}]
    message = {"role": "assistant", "content": content}
    return Response(200, {"output": {"message": message}, "stopReason": stop, "usage": USAGE})


def error(status, name, message="Bedrock's own words."):
    return Response(status, {"message": message}, {"x-amzn-ErrorType": name})


def frame(name, payload, kind="event"):
    pairs = [(":message-type", kind), (f":{kind}-type", name)]
    headers = b"".join(
        struct.pack(f">B{len(k)}sBH", len(k), k.encode(), 7, len(v)) + v.encode() for k, v in pairs
    )
    body = json.dumps(payload).encode()
    prelude = struct.pack(">II", 16 + len(headers) + len(body), len(headers))
    message = prelude + struct.pack(">I", zlib.crc32(prelude)) + headers + body
    return message + struct.pack(">I", zlib.crc32(message))


def delta(text):
    return frame("contentBlockDelta", {"delta": {"text": text}, "contentBlockIndex": 0})


@pytest.fixture
def bedrock(monkeypatch):
    with StandInBedrock() as server:
        monkeypatch.delenv("AWS_PROFILE", raising=False)
        monkeypatch.setenv("AWS_ENDPOINT_URL_BEDROCK_RUNTIME", server.url)
        monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        monkeypatch.setenv("AWS_DEFAULT_REGION", "us-east-1")
        monkeypatch.setenv("AWS_ACCESS_KEY_ID", "testing")
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "testing")
        yield server


@pytest.fixture
def chat(bedrock):
    return chat_model(Settings(provider="bedrock", model=MODEL), lambda: pytest.fail("It needs no key."))


def test_any_history_is_accepted_and_thoughts_are_left_out(bedrock, chat):
    before = [Turn("assistant", "Hi."), Turn("user", "One"), Turn("assistant", " "), Turn("user", "Two")]

    reply = ask(chat, before=before, sampling={"temperature": 1.5, "top_p": 0.5, "presence_penalty": 1})

    assert (reply.text, reply.model, reply.input_tokens, reply.cut) == ("Noted.", MODEL, 11, False)
    [call] = bedrock.calls
    assert unquote(call.path) == f"/model/{MODEL}/converse"
    assert call.headers["Authorization"].startswith("AWS4-HMAC-SHA256")
    assert call.json["inferenceConfig"] == {"maxTokens": 100, "temperature": 1}


def test_schema_is_enforced_or_else_asked_for_in_words(bedrock, chat):
    bedrock.replies.append(error(400, "ValidationException", "This model doesn't support outputConfig."))

    ask(chat, schema=SCHEMA)
    ask(chat, schema=SCHEMA)

    first, second, third = (call.json for call in bedrock.calls)
    assert json.loads(first["outputConfig"]["textFormat"]["structure"]["jsonSchema"]["schema"]) == SCHEMA
    assert second == third and json.dumps(SCHEMA) in third["system"][0]["text"]


@pytest.mark.parametrize(
    ("sent", "raised", "words"),
    [
        (said("Blocked.", "guardrail_intervened"), ModelRefusedError, "declined"),
        (
            error(400, "ValidationException", "Input is too long for this model."),
            ContextTooLongError,
            "context",
        ),
        (error(400, "ValidationException", "Use an inference profile."), ModelError, "OMOIDE_MODEL"),
        (error(403, "AccessDeniedException"), ModelError, "bedrock:InvokeModel"),
    ],
)
def test_hopeless_failure_is_named_and_not_retried(bedrock, chat, sent, raised, words):
    bedrock.replies.append(sent)

    with pytest.raises(raised, match=words):
        ask(chat)
    assert len(bedrock.calls) == 1


def test_throttling_is_retried(bedrock, chat):
    bedrock.replies += [error(429, "ThrottlingException"), said("One. Tw", "max_tokens")]

    reply = ask(chat)

    assert (reply.text, reply.cut) == ("One. Tw", True)


def test_stream_is_read_whole_after_a_failure_inside_it(bedrock, chat):
    end = [frame("messageStop", {"stopReason": "end_turn"}), frame("metadata", {"usage": USAGE})]
    bedrock.replies.append(Response(chunks=[frame("throttlingException", {"message": "Wait."}, "exception")]))
    bedrock.replies.append(Response(chunks=[delta("京都"), delta("です。"), *end]))

    reply = ask(chat, partial=True)

    assert (reply.text, reply.output_tokens, reply.cut) == ("京都です。", 7, False)


def test_deadline_returns_the_stream_so_far(bedrock, chat):
    def stalling(request):
        yield delta("One. Tw")
        request.hang()

    ask(chat)  # so that making the client is not part of the second
    bedrock.replies.append(lambda request: Response(chunks=stalling(request)))

    reply = ask(chat, seconds=1, partial=True)

    assert (reply.text, reply.cut) == ("One. Tw", True)
