"""Tokens that were paid for are counted, whatever came of them."""

import pytest

from omoide.accounts.keys import signed_in
from omoide.accounts.usage import stream_model
from omoide.ports import Deadline
from tests.adapters.models.calling import next_text, request_for
from tests.standins.model import Reply, Stall


@pytest.mark.parametrize("sent", [Reply(""), Reply(None, refusal="No.")])
def test_empty_or_refused_reply_is_counted(app, model, sent):
    model.answer(sent)

    assert not app.call("POST", "/ask", {"text": "Hello"}).ok

    [row] = app.get("/usage")["usage"]
    assert row["calls"] == 1 and row["input_tokens"] > 0


def test_cached_tokens_are_counted(app, model):
    model.cached_tokens = 20

    app.ask("Hello")
    app.ask("Hello again")

    assert app.get("/usage")["usage"][0]["cached_tokens"] == 40


def test_stream_that_is_closed_early_is_counted_by_estimate(app, model):
    model.answer(Stall("12345678"))
    services = app.laptop.services

    with signed_in(app.key, services) as account:
        pieces = stream_model(account, "default", "ask", request_for(), Deadline(10), services)
        next_text(pieces)
        pieces.close()

    assert app.get("/usage")["usage"][0]["output_tokens"] == 2
