"""What comes back from an OpenAI-style provider, and how it fails."""

import pytest

from omoide.base.errors import (
    BadReplyError,
    ContextTooLongError,
    ModelError,
    ModelRefusedError,
    ModelTimeoutError,
    ModelUnavailableError,
)
from tests.adapters.models.calling import KEY, SSE, ask, ask_until_out_of_time, connect
from tests.standins.model import Cut, Failure, Reply, Response, Stall


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize(
    ("sent", "text"),
    [
        ("こんにちは、世界。\u2028今日は晴れです。", "こんにちは、世界。\u2028今日は晴れです。"),
        ("<think>\nHmm.\n</think>\n\nYes.", "Yes."),
        ("Write <think> and </think>\naround it.", "Write <think> and </think>\naround it."),
        ("It ends with </think>\nas a rule.", "It ends with </think>\nas a rule."),
        ("Half \ud83d an emoji", "Half \ufffd an emoji"),
        ("Split: \ud83d\ude00", "Split: 😀"),
    ],
)
def test_reply_is_clean_text(model, sent, text, streamed):
    model.answer(sent)

    reply = ask(connect(model), streamed=streamed)

    assert (reply.text, reply.cut, reply.output_tokens) == (text, False, len(sent) // 4 + 1)


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize(
    ("sent", "error", "words"),
    [
        (Reply(None), BadReplyError, "empty"),
        (Cut("<think>Let me"), BadReplyError, "Raise max_tokens"),
        (Reply(None, refusal="No."), ModelRefusedError, "declined"),
        (Reply("Well", finish="content_filter"), ModelRefusedError, "declined"),
        (Failure(400, "content_filter"), ModelRefusedError, "filter"),
        (Failure(400, "invalid_prompt"), ModelRefusedError, "filter"),
        (Failure(400, "bio_policy"), ModelRefusedError, "filter"),
        (Failure(400, "cyber_policy"), ModelRefusedError, "filter"),
        (Failure(400, "context_length_exceeded"), ContextTooLongError, "context"),
        (Failure(400, type="exceed_context_size_error"), ContextTooLongError, "context"),
        (
            Failure(400, message="max_tokens is over the maximum context length"),
            ContextTooLongError,
            "context",
        ),
        (Failure(401, message=f"Incorrect key {KEY}"), ModelError, "OPENAI_API_KEY"),
        (Failure(404, "model_not_found"), ModelError, "OMOIDE_MODEL"),
        (Failure(429, type="insufficient_quota"), ModelError, "billing"),
        (Failure(429, "project_spend_limit_exceeded"), ModelError, "billing"),
        (Failure(429, headers={"Retry-After": "60"}), ModelUnavailableError, "rate limit"),
        (Response(307, headers={"Location": "/elsewhere"}), ModelError, "OPENAI_BASE_URL"),
        (Response(200, "<html>Welcome</html>"), ModelError, "OPENAI_BASE_URL"),
        (Response(200, {"choices": [1]}), ModelError, "OPENAI_BASE_URL"),
    ],
)
def test_hopeless_failure_is_named_and_not_retried(model, sent, error, words, streamed):
    model.answer(sent)

    with pytest.raises(error, match=words) as raised:
        ask(connect(model), streamed=streamed)

    assert isinstance(raised.value, ModelUnavailableError) == (error is ModelUnavailableError)
    assert isinstance(raised.value, BadReplyError) == issubclass(error, BadReplyError)
    assert KEY not in str(raised.value) and "own words" not in str(raised.value)
    assert len(model.calls) == 1


def hang_up(_):
    raise ConnectionError


@pytest.mark.parametrize(
    "failure",
    [
        Failure(429, "rate_limit_exceeded"),
        Response(502, "<html>Bad gateway</html>"),
        Response(200, 'data: {"error": {"code": "server_is_overloaded"}}\n\n', SSE),
        hang_up,
    ],
)
def test_passing_failure_is_retried(model, failure):
    model.answer(failure, "Here.")

    assert ask(connect(model)).text == "Here."


def test_retries_end(model):
    model.default_answer = Failure(503, "server_is_overloaded")

    with pytest.raises(ModelUnavailableError, match="503"):
        ask(connect(model))
    assert len(model.calls) == 3


@pytest.mark.parametrize("count", ["Infinity", "NaN", "-5", '"many"', "1e30", "[1]", "true"])
def test_absurd_count_of_tokens_is_replaced_by_an_estimate(model, count):
    usage = f'{{"prompt_tokens": {count}, "completion_tokens": {count}, "prompt_tokens_details": {count}}}'
    model.answer(
        Response(200, f'{{"choices": [{{"message": {{"content": "Hello you"}}}}], "usage": {usage}}}')
    )

    assert ask(connect(model)).spent == (5, 3, 0)


def test_reply_at_the_token_cap_is_marked(model):
    model.answer(Cut("One. Tw"))

    assert ask(connect(model)).cut


def test_deadline_returns_the_stream_so_far_with_estimated_usage(model):
    model.answer(Stall("一日目は京都です。二日目は"))

    reply = ask_until_out_of_time(connect(model), "一日目は京都です。二日目は")

    assert (reply.text, reply.cut) == ("一日目は京都です。二日目は", True)
    assert reply.input_tokens > 0 and reply.output_tokens > 0


def test_broken_stream_keeps_what_came(model):
    model.answer(Response(200, 'data: {"choices": [{"delta": {"content": "One. Tw"}}]}\r\n\r\n', SSE))

    reply = ask(connect(model), streamed=True)

    assert (reply.text, reply.cut, len(model.calls)) == ("One. Tw", True, 1)


@pytest.mark.parametrize(
    ("sent", "streamed"),
    [
        (Stall("Not asked for in part."), False),
        (Stall("<think>Still thinking"), True),
        (Response(200, chunks=iter(lambda: b" ", None)), False),
    ],
)
def test_deadline_holds_against_silence_and_against_endless_bytes(model, sent, streamed):
    model.answer(sent)

    with pytest.raises(ModelTimeoutError):
        ask(connect(model), seconds=0.2, streamed=streamed)
