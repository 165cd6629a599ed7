"""Tools, and the other parts of an app's request, on OpenAI-style providers."""

import json

import pytest
from openai.types.chat.completion_create_params import CompletionCreateParamsStreaming
from openai.types.responses.response_create_params import ResponseCreateParamsStreaming
from pydantic import TypeAdapter

from omoide.base.errors import BadReplyError, InvalidInputError, ModelRefusedError
from omoide.base.model_calls import Turn
from tests.adapters.models.calling import PICTURE, RECALL, SCHEMA, SSE, ask, connect, results
from tests.standins.model import Calls, Failure, Reply
from tests.standins.responses import THOUGHTS
from tests.standins.server import Response

OURS = {"tools": (RECALL,), "without_tools": "You cannot forget."}
FORMAT = {"type": "json_schema", "json_schema": {"name": "theirs", "strict": True, "schema": SCHEMA}}


def routes(model):
    return [call.path.rpartition("/")[2] for call in model.calls]


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize(
    ("settings", "route"),
    [
        ({}, "completions"),
        ({"provider": "ollama", "model": "qwen3"}, "completions"),
        ({"reasoning_effort": "high"}, "responses"),
        ({"model": "gpt-6.1-terra"}, "responses"),
        ({"model": "gpt-6.3-astra"}, "responses"),
    ],
)
def test_tool_round_takes_one_call_by_the_route_that_the_model_needs(model, settings, route, streamed):
    model.answer(
        Calls(("recall", {"query": "猫の名前は何でしたか"}), ("recall", ""), text="Looking."), "Mochi."
    )
    chat = connect(model, **settings)

    first = ask(chat, streamed=streamed, **OURS)
    second = ask(chat, streamed=streamed, after=results(first), tool_choice="none", **OURS)

    assert [json.loads(call.arguments) for call in first.calls] == [{"query": "猫の名前は何でしたか"}, {}]
    assert (first.text, first.cut, second.text, second.calls) == ("Looking.", False, "Mochi.", ())
    assert model.tool_results == ["Found.", "Found."]
    assert model.tools == ([] if settings.get("provider") == "ollama" else ["recall"])  # it has no "none"
    assert routes(model) == [route, route]


def test_reasoning_is_carried_between_rounds_and_not_stored(model):
    model.answer(Calls(("recall", {})))
    chat = connect(model, reasoning_effort="low")

    ask(chat, after=results(ask(chat, streamed=True, **OURS)), **OURS)

    body = model.calls[-1].json
    assert body["input"][2] == THOUGHTS and body["store"] is False


@pytest.mark.parametrize(
    ("effort", "shape"), [("none", CompletionCreateParamsStreaming), ("low", ResponseCreateParamsStreaming)]
)
def test_all_that_an_app_sends_goes_out_as_the_sdk_describes_it(model, effort, shape):
    model.answer(Calls(("recall", {}), text="Looking."))
    chat = connect(model, reasoning_effort=effort)
    forced = {"type": "function", "function": {"name": "recall"}}
    fields = {"tools": (RECALL,), "tool_choice": forced, "response_format": FORMAT, "cache_key": "abc"}
    before = [Turn("user", "Look.", (PICTURE,), ends_stable_part=True), Turn("assistant", "Nice.")]

    ask(chat, streamed=True, before=before, after=results(ask(chat, **fields)), **fields)

    body, adapter = model.calls[-1].json, TypeAdapter(shape)
    assert without_unknown_fields(adapter.validate_python(body)) == body
    assert all(
        part in json.dumps(body) for part in (PICTURE.url, "theirs", "tool_choice", "cache_breakpoint")
    )


def without_unknown_fields(validated):
    """Pydantic has dropped those, but checks a list only as it is read."""
    return json.loads(json.dumps(validated, default=list))


def test_deployment_that_asks_for_the_responses_api_gets_it_from_then_on(model):
    model.answer(Failure(400, param="reasoning_effort", message="Function tools need /v1/responses."))
    chat = connect(model, provider="azure", model="mine")

    ask(chat, **OURS)
    ask(chat, **OURS)

    assert routes(model) == ["completions", "responses", "responses"]


def test_proxy_without_the_responses_api_still_answers(model):
    model.has_responses = False

    assert ask(connect(model, reasoning_effort="high"), **OURS).text == "Noted."
    assert model.tools == ["recall"]


@pytest.mark.parametrize("sent", [Reply(None, refusal="No."), Reply("Well", finish="content_filter")])
def test_refusal_through_the_responses_api_is_a_refusal(model, sent):
    model.answer(sent)

    with pytest.raises(ModelRefusedError):
        ask(connect(model, reasoning_effort="low"), streamed=True, **OURS)


@pytest.mark.parametrize(
    "failure",
    [
        Failure(400, message="gemma3 does not support tools"),
        Failure(400, message='"auto" tool choice requires --enable-auto-tool-choice'),
        Failure(500, message="tools param requires --jinja flag"),
        Failure(404, message="No endpoints found that support tool use."),
    ],
)
def test_server_that_refuses_tools_is_asked_without_them_from_then_on(model, failure):
    model.default_answer = lambda body: failure if "tools" in body else "Fine."
    chat = connect(model, model="gemma3")

    assert [ask(chat, **OURS).text for _ in range(2)] == ["Fine.", "Fine."]

    assert len(model.asks) == 3 and model.turns[0] == ("system", "Be brief.\n\nYou cannot forget.")
    with pytest.raises(InvalidInputError, match="tools"):
        ask(chat, tools=(RECALL,))


def test_llama_cpp_is_asked_once_whether_its_template_has_tools(model):
    model.takes_tools = False
    chat = connect(model, provider="llama.cpp", model="smol")

    ask(chat, **OURS)
    ask(chat, **OURS)

    assert routes(model) == ["props", "completions", "completions"]
    assert "You cannot forget." in model.prompt


@pytest.mark.parametrize("provider", ["llama.cpp", "chatml"])
@pytest.mark.parametrize(
    ("fields", "name", "failure"),
    [
        ({"tools": (RECALL,)}, "tools", Failure(400, param="tools")),
        ({"response_format": FORMAT}, "response_format", Failure(400, param="response_format")),
        (
            {"before": [Turn("user", "", (PICTURE,))]},
            "images",
            Failure(500, message="image input is not supported"),
        ),
    ],
)
def test_what_a_model_cannot_take_is_refused_by_name(model, provider, fields, name, failure):
    model.answer(failure)

    with pytest.raises(InvalidInputError, match=name):
        ask(connect(model, provider=provider, model="small"), **fields)


def test_calls_without_index_or_id_stay_apart_and_keep_what_the_server_attached(model):
    calls = [
        {"function": {"name": "recall", "arguments": {"query": word}}, "extra_content": word} for word in "ab"
    ]
    delta = {"tool_calls": calls, "reasoning_content": "Hm."}
    model.answer(
        Response(200, f"data: {json.dumps({'choices': [{'delta': delta}]})}\n\ndata: [DONE]\n\n", SSE)
    )
    chat = connect(model, model="other")

    reply = ask(chat, streamed=True, **OURS)
    ask(chat, after=results(reply), **OURS)

    assert [json.loads(call.arguments)["query"] for call in reply.calls] == ["a", "b"]
    called = model.asks[-1]["messages"][2]
    assert [call["extra_content"] for call in called["tool_calls"]] == ["a", "b"]
    assert called["reasoning_content"] == "Hm."


def test_call_cut_off_by_the_cap_is_not_made(model):
    cut = Calls(("hide", '{"ids": ["m1"'))
    cut.finish = "length"
    model.answer(cut)

    with pytest.raises(BadReplyError, match="Raise max_tokens"):
        ask(connect(model), streamed=True, **OURS)


@pytest.mark.parametrize(
    "failure",
    [
        Failure(400, "tool_use_failed", message="Failed to call a function: context length of tools"),
        Failure(400, message="messages.2: a result for each of the tools is required"),
    ],
)
def test_one_failed_round_is_tried_again_and_switches_off_no_tools(model, failure):
    model.answer(Calls(("recall", {})), failure, "Here.")
    chat = connect(model, model="other")

    assert ask(chat, after=results(ask(chat, **OURS)), **OURS).text == "Here."
    ask(chat, **OURS)

    assert ["tools" in body for body in model.asks] == [True] * 4


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize(
    "written",
    [
        '{"name": "recall", "arguments": {"query": "猫"}}',
        '```json\n[{"name": "recall", "parameters": {"query": "猫"}}]\n```',
        '<tool_call>\n{"name": "recall", "arguments": "{\\"query\\": \\"猫\\"}"}\n</tool_call>',
    ],
)
def test_call_written_out_as_text_is_a_call_and_no_answer(model, written, streamed):
    model.answer(written)

    reply = ask(connect(model, model="small"), streamed=streamed, **OURS)

    assert reply.text == ""
    assert [(call.name, json.loads(call.arguments)) for call in reply.calls] == [("recall", {"query": "猫"})]


@pytest.mark.parametrize(
    "text",
    [
        '{"name": "Mochi", "arguments": {}}',
        '{"name": "recall", "arguments": {}} is how a call looks.',
        "[1] " + "A footnote. " * 20,
    ],
)
def test_answer_that_only_looks_like_a_call_is_shown(model, text):
    model.answer(text)

    reply = ask(connect(model), streamed=True, **OURS)

    assert (reply.text, reply.calls) == (text.strip(), ())
