"""The built function that streams, under our own runtime loop, against a Runtime API on loopback."""

import json
import sys
import threading

import pytest

from tests.stack.ministack import eventually
from tests.stack.runtime import StreamingRuntime
from tests.standins.model import Slow, Stall

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="The layer holds Linux binaries.")


@pytest.fixture
def question(sandbox):
    return json.loads((sandbox / "local/stream/post-ask-stream.json").read_bytes())


def read_until(chunks, words):
    assert any(chunk.startswith(b"event: text") and words in chunk for chunk in chunks)


def test_pieces_leave_the_function_as_the_model_writes_them(variables, model, question):
    model.answer(Slow("It is ", received := threading.Event(), "forty-two."))
    with StreamingRuntime(variables) as function:
        with function.stream(question) as (prelude, chunks):
            read_until(chunks, b"It is")
            received.set()
            *_, done = chunks

        assert prelude["statusCode"] == 200
        assert prelude["headers"]["Content-Type"].startswith("text/event-stream")
        assert json.loads(done.removeprefix(b"event: done\ndata: "))["answer"] == "It is forty-two."

        with function.stream(question | {"headers": {}}) as (prelude, chunks):
            assert (prelude["statusCode"], json.loads(b"".join(chunks))["error"]["code"]) == (
                401,
                "unauthorized",
            )
        assert "POST /ask/stream" in function.log


def test_a_caller_that_hangs_up_stops_the_model_and_the_next_is_served(variables, model, question):
    model.answer(Stall("Halfway"))
    with StreamingRuntime(variables) as function:
        with function.stream(question) as (_, chunks):
            read_until(chunks, b"Halfway")
        eventually(model.cut_off.is_set)

        with function.stream(question) as (_, chunks):
            assert b"event: done" in b"".join(chunks)

    assert "Halfway" in model.prompt


def test_sam_local_gets_the_answer_in_one_piece(variables, question):
    with StreamingRuntime(variables | {"AWS_SAM_LOCAL": "true"}) as function:
        reply = function.invoke(question)

    assert (reply["statusCode"], "event: done" in reply["body"]) == (200, True)


def test_an_event_wakes_it_and_each_line_of_its_log_names_the_request(variables, sandbox, question):
    with StreamingRuntime(variables) as function:
        assert function.invoke(json.loads((sandbox / "local/stream/wake.json").read_bytes())) is None
        with function.stream(question) as (_, chunks):
            assert b"event: done" in b"".join(chunks)

        [line] = map(json.loads, function.log.splitlines())
    assert (line["message"], line["cold_start"], len(line["function_request_id"])) == (
        "POST /ask/stream",
        False,
        36,
    )
