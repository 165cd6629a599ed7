"""Bedrock through the real boto3, against a stand-in for Converse."""

import json
import threading
from urllib.parse import unquote

import pytest

from omoide.adapters.models import chat_model
from omoide.base.errors import ContextTooLongError, InvalidInputError, ModelError, ModelRefusedError
from omoide.base.model_calls import Image, Turn
from omoide.base.settings import Settings
from omoide.ports import Deadline
from tests.adapters.models.calling import (
    PICTURE,
    RECALL,
    SCHEMA,
    ask,
    ask_until_out_of_time,
    conversation,
    next_text,
    results,
    stream,
)
from tests.standins.bedrock import USAGE, StandInBedrock, block, delta, error, frame, said
from tests.standins.server import Response

MODEL = "us.amazon.nova-lite-v1:0"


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
        (
            error(404, "ResourceNotFoundException", "Model use case details are not submitted."),
            ModelError,
            "form",
        ),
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

    reply = ask(chat, streamed=True)

    assert (reply.text, reply.output_tokens, reply.cut) == ("京都です。", 7, False)


def test_deadline_returns_the_stream_so_far(bedrock, chat):
    def stalling(request):
        yield delta("One. Tw")
        request.hang()

    bedrock.replies.append(lambda request: Response(chunks=stalling(request)))

    reply = ask_until_out_of_time(chat, "One. Tw")

    assert (reply.text, reply.cut) == ("One. Tw", True)


def test_pieces_come_apart_and_closing_hangs_up(bedrock, chat):
    left = threading.Event()

    def stalling(request):
        yield delta("One.")
        try:
            request.hang()
        finally:
            left.set()

    bedrock.replies.append(lambda request: Response(chunks=stalling(request)))
    pieces = stream(chat, seconds=60)

    assert next_text(pieces) == "One."
    pieces.close()
    assert left.wait(10)


def test_tool_round_returns_the_thoughts_with_the_results(bedrock, chat):
    chunks = [
        *(
            block("Delta", delta={"reasoningContent": part})
            for part in ({"text": "Hm"}, {"text": "m."}, {"signature": "s"})
        ),
        block("Stop"),
        *(
            event
            for call_id in "ab"
            for event in (
                block("Start", start={"toolUse": {"toolUseId": call_id, "name": "recall"}}),
                block("Delta", delta={"toolUse": {"input": '{"query": '}}),
                block("Delta", delta={"toolUse": {"input": '"cat"}'}}),
                block("Stop"),
            )
        ),
        frame("messageStop", {"stopReason": "tool_use"}),
    ]
    bedrock.replies.append(Response(chunks=chunks))

    reply = ask(chat, streamed=True, tools=(RECALL,), tool_choice="required")
    ask(chat, tools=(RECALL,), after=results(reply))

    assert bedrock.calls[0].json["toolConfig"]["toolChoice"] == {"any": {}}
    _, called, answered = (message["content"] for message in bedrock.calls[1].json["messages"])
    assert called[0] == {"reasoningContent": {"reasoningText": {"text": "Hmm.", "signature": "s"}}}
    assert [each["toolUse"]["input"] for each in called[1:]] == [{"query": "cat"}] * 2
    assert [each["toolResult"]["toolUseId"] for each in answered] == ["a", "b"]

    assert ask(chat, tools=(RECALL,), tool_choice="none", after=results(reply)).text == "Noted."
    assert "Found." in bedrock.calls[2].json["messages"][-1]["content"][0]["text"]


def test_model_that_cannot_stream_with_tools_keeps_the_tools(bedrock, chat):
    bedrock.replies.append(
        error(400, "ValidationException", "This model doesn't support tool use in streaming mode.")
    )

    assert ask(chat, streamed=True, tools=(RECALL,), without_tools="No tools.").text == "Noted."
    assert "toolConfig" in bedrock.calls[1].json


def test_stable_start_ends_in_cache_points_and_cached_tokens_are_counted(bedrock, chat):
    sent = said("Fine.")
    sent.body["usage"] = USAGE | {"cacheReadInputTokens": 1000, "cacheWriteInputTokens": 50}
    bedrock.replies.append(sent)

    reply = chat.complete(conversation(1, "noon"), Deadline(10))

    body, point = bedrock.calls[0].json, {"cachePoint": {"type": "default"}}
    assert body["system"] == [{"text": "Be brief."}, point]
    assert [each["content"] for each in body["messages"][1:]] == [
        [{"text": "A0"}, point],
        [{"text": "It is noon.\n\nQ1"}],
    ]
    assert (reply.input_tokens, reply.cached_tokens) == (1061, 1000)


@pytest.mark.parametrize(
    ("name", "effort"), [("us.anthropic.claude-sonnet-5", "low"), ("us.deepseek.r1-v1:0", None)]
)
def test_model_that_thinks_by_default_gets_room_for_it(bedrock, chat, name, effort):
    ask(chat, model=name)

    body = bedrock.calls[0].json
    assert body["inferenceConfig"]["maxTokens"] >= 100 + 4096
    assert body.get("outputConfig", {}).get("effort") == effort


def test_image_is_sent_as_bytes(bedrock, chat):
    ask(chat, before=[Turn("user", "", images=(PICTURE,))])

    image = {"format": "png", "source": {"bytes": "iVBORw0KGgo="}}
    assert bedrock.calls[0].json["messages"][0]["content"] == [{"image": image}, {"text": "Hello"}]


@pytest.mark.parametrize(
    ("fields", "name"),
    [
        ({"before": [Turn("user", "", images=(Image("https://example.com/a.png"),))]}, "images"),
        ({"response_format": {"type": "json_object"}}, "response_format"),
    ],
)
def test_what_converse_lacks_is_refused_by_name(bedrock, chat, fields, name):
    with pytest.raises(InvalidInputError, match=name):
        ask(chat, **fields)
    assert not bedrock.calls
