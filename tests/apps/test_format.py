import json

import openai
import pytest

from tests.apps.chats import user
from tests.standins.model import Cut, Failure


@pytest.fixture
def chat(client):
    def chat(text="Hello", **options):
        return client.chat.completions.create(**{"model": "default", "messages": [user(text)], **options})

    return chat


def test_a_transcript_is_passed_on_and_only_its_last_message_and_the_reply_are_stored(app, model, chat):
    model.answer("One.", "Two.")
    chat("My bike is green.")
    earlier = [user("Never said to omoide."), {"role": "assistant", "content": None}]

    reply = chat(messages=[*earlier, user([{"type": "text", "text": t} for t in ("Its", "colour?")])])

    assert (reply.choices[0].message.content, reply.choices[0].finish_reason) == ("Two.", "stop")
    assert [m["content"] for m in app.history()] == ["My bike is green.", "One.", "Its\ncolour?", "Two."]
    assert "green" in model.prompt and "Never said" in model.prompt
    assert reply.usage.total_tokens == reply.usage.prompt_tokens + reply.usage.completion_tokens > 0
    openai.types.chat.ChatCompletion.model_validate(reply.to_dict())


def test_models_are_personas_each_with_its_own_memory(app, model, client, chat):
    app.put("/personas/tutor", prompt="You teach.")

    assert [each.id for each in client.models.list()] == [
        "default",
        "tutor",
        "default:off-the-record",
        "tutor:off-the-record",
    ]
    assert client.models.retrieve("tutor").id == "tutor"
    assert chat("Quiz me.", model="tutor").model == "tutor"
    assert "You teach." in model.prompt
    chat("Again.", model="fixed-by-the-app", extra_query={"persona": "tutor"})
    assert (app.said(persona="tutor"), app.said()) == (["Quiz me.", "Again."], [])
    with pytest.raises(openai.NotFoundError, match="Choose from: default, tutor"):
        chat(model="gpt-6.1-sol")


def test_system_messages_and_tuning_hold_for_one_call(app, model, chat):
    messages = [
        {"role": "system", "content": "Rhyme."},
        user("Hi"),
        {"role": "developer", "content": "Shout."},
    ]

    chat(messages=messages, temperature=0, max_completion_tokens=50)
    assert "Rhyme.\nShout." in model.turns[0][1]
    assert (model.asks[-1]["temperature"], model.asks[-1]["max_completion_tokens"]) == (0, 50)

    chat("More", max_tokens=60)
    assert "temperature" not in model.asks[-1] and model.asks[-1]["max_completion_tokens"] == 60
    assert b"Rhyme" not in app.stored_bytes()


def test_parameters_that_ask_for_nothing_are_accepted(chat):
    idle = {"n": 1, "tools": [], "tool_choice": "auto", "stop": None, "logprobs": False, "logit_bias": {}}
    hints = {"user": "u", "seed": 1, "store": False, "reasoning_effort": "low", "extra_body": {"top_k": 4}}
    assert chat(**idle, **hints, response_format={"type": "text"}).choices[0].message.content == "Noted."


@pytest.mark.parametrize(
    ("options", "status", "cause"),
    [
        ({"functions": [{"name": "f"}]}, 400, '"functions" is not supported'),
        ({"tools": [{"type": "custom", "custom": {"name": "f"}}]}, 400, "must be one of: function"),
        ({"tools": [{"type": "function", "function": {}}]}, 400, '"name" is missing'),
        ({"tool_choice": "required"}, 400, 'needs "tools"'),
        ({"n": 2}, 400, '"n" is not supported'),
        ({"logprobs": True}, 400, '"logprobs"'),
        ({"stop": [7]}, 400, '"stop"'),
        ({"web_search_options": {}}, 400, '"web_search_options"'),
        ({"response_format": "json"}, 400, '"response_format"'),
        ({"temperature": 3}, 400, '"temperature"'),
        ({"stream": True, "stream_options": "usage"}, 400, "stream_options"),
        ({"messages": [user([{"type": "input_audio", "input_audio": {}}])]}, 400, "audio"),
        ({"messages": [user("Hi"), {"role": "assistant", "content": "He"}]}, 400, "must end with"),
        ({"messages": []}, 400, "must end with"),
        ({"messages": [user(" ")]}, 400, "blank"),
        ({"messages": [user([{"type": "text", "text": "x" * 60_000}] * 2)]}, 413, "over the limit"),
        ({"messages": [{"role": "tool", "tool_call_id": "a", "content": "7"}]}, 400, "must end with"),
        ({"messages": [{"role": "system", "content": "Be brief.\nRhyme."}]}, 400, "must end with"),
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(app, model, chat, options, status, cause):
    with pytest.raises(openai.APIStatusError) as refusal:
        chat(**options)

    assert refusal.value.status_code == status
    assert cause in refusal.value.body["message"]
    assert (app.history(), model.requests) == ([], [])


@pytest.mark.parametrize("value", ['"\\ud800"', "NaN"])
def test_a_schema_that_cannot_be_sent_on_is_refused(app, value):
    body = {"model": "default", "messages": [user("Hi")], "response_format": {"type": "json_schema", "a": 0}}

    reply = app.call("POST", "/chat/completions", data=json.dumps(body).replace("0", value))

    assert (reply.status_code, reply.json()["error"]["field"], app.history()) == (400, "response_format", [])


def test_a_stream_carries_the_text_its_finish_and_on_request_its_usage(app, model, chat, client):
    text = "一行目\n\ndata: [DONE]\u2028end"
    model.answer(Cut(text), text)

    *chunks, last = chat(stream=True, stream_options={"include_usage": True})
    with client.chat.completions.stream(model="default", messages=[user("Again")]) as stream:
        whole = stream.get_final_completion()
    raw = app.call(
        "POST", "/chat/completions", {"model": "default", "messages": [user("Hi")], "stream": True}
    )

    assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks) == text
    assert (chunks[-1].choices[0].finish_reason, last.choices) == ("length", [])
    assert last.usage.completion_tokens > 0
    assert (whole.choices[0].message.content, whole.usage) == (text, None)
    *events, done, _ = raw.text.split("\n\n")
    assert raw.headers["Content-Type"].startswith("text/event-stream") and done == "data: [DONE]"
    assert {json.loads(event.removeprefix("data: "))["object"] for event in events} == {
        "chat.completion.chunk"
    }


def test_an_idempotency_key_makes_a_repeat_one_exchange(app, model, chat):
    first, second = (chat(extra_headers={"Idempotency-Key": "a"}) for _ in range(2))

    assert (first, len(model.asks), app.said()) == (second, 1, ["Hello"])
    with pytest.raises(openai.ConflictError):
        chat("Other words", extra_headers={"Idempotency-Key": "a"})


def test_timezone_and_record_are_extra_fields(app, chat):
    chat("Off the record", extra_body={"record": False})
    chat("On it", extra_body={"timezone": "Asia/Tokyo"})

    assert app.said() == ["On it"]
    assert app.history()[0]["at"].endswith("+09:00")


def test_failures_are_the_clients_own_errors_and_it_does_not_store_a_question_twice(app, model, client, chat):
    model.answer(Failure(401, "invalid_api_key"))

    with pytest.raises(openai.InternalServerError) as failure:
        client.with_options(max_retries=2).chat.completions.create(
            model="default", messages=[user("Hello")], stream=True
        )
    with pytest.raises(openai.AuthenticationError):
        client.with_options(api_key="wrong").models.list()

    assert (failure.value.code, app.said()) == ("model_error", ["Hello"])
