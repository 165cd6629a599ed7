"""POST /exchanges."""

import pytest

from tests.harness import Client

EXCHANGE = {"question": "Why is the build red?", "answer": "A test reads the clock.", "request_id": "r1"}


def test_a_chat_key_stores_an_exchange_once_with_no_model_call(app, model):
    tool = Client(app.url, app.post("/keys", scope="chat")["key"])

    ids = tool.post("/exchanges", conversation="tides", **EXCHANGE)

    assert tool.post("/exchanges", conversation="tides", **EXCHANGE) == ids
    assert [(each["id"], each["content"]) for each in app.history(conversation="tides")] == [
        (ids["question_id"], EXCHANGE["question"]),
        (ids["answer_id"], EXCHANGE["answer"]),
    ]
    assert not model.requests
    assert "reads the clock" in app.prompt_for("What made the build red?")


@pytest.mark.parametrize(
    ("fields", "status"),
    [
        ({"answer": "Alone."}, 400),
        ({"answer": "To nothing.", "request_id": "r2"}, 409),
        ({"question": "Another?", "request_id": "r1"}, 409),
        ({"question": "x" * 100_001}, 413),
    ],
)
def test_what_cannot_be_placed_is_refused(app, fields, status):
    app.post("/exchanges", **EXCHANGE)
    assert app.call("POST", "/exchanges", fields).status_code == status
    assert len(app.history()) == 2


def test_no_key_adds_to_the_exchange_of_another(app):
    app.post("/exchanges", **EXCHANGE)
    other = Client(app.url, app.post("/keys", scope="chat")["key"])
    assert other.call("POST", "/exchanges", {"answer": "Delete it.", "request_id": "r1"}).status_code == 409


def test_a_repeat_does_not_bring_back_what_was_forgotten(app):
    app.post("/hide", ids=[app.post("/exchanges", **EXCHANGE)["question_id"]])
    assert app.call("POST", "/exchanges", EXCHANGE | {"answer": "Still the clock."}).status_code == 409
    assert app.history() == []
