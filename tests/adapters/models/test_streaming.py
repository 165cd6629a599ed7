"""Replies in pieces."""

import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from omoide.adapters.models.arriving import Draft, VisibleText
from omoide.adapters.models.failures import broke_off
from omoide.base.model_calls import ModelRequest, Turn
from omoide.ports import Deadline
from tests.adapters.models.calling import RECALL, SSE, ask, connect, next_text, stream
from tests.standins.model import Break, Failure, Slow, Stall
from tests.standins.server import Response

EVERY_ROUTE = pytest.mark.parametrize(
    ("settings", "fields"),
    [
        ({}, {}),
        ({"provider": "chatml", "model": "smol"}, {}),
        ({"model": "gpt-6.1-terra"}, {"tools": (RECALL,)}),
    ],
)


@EVERY_ROUTE
def test_piece_arrives_before_the_next_is_written(model, settings, fields):
    go_on = threading.Event()
    model.answer(Slow("<think>Hm.</think>\n", "One", go_on, " two."))
    pieces = stream(connect(model, **settings), **fields)

    assert next_text(pieces) == "One"
    go_on.set()
    *rest, reply = pieces

    assert ("".join(rest), reply.text, reply.cut) == (" two.", "One two.", False)


def test_pieces_that_wait_come_together_and_before_a_break():
    go_on, written = threading.Event(), threading.Event()

    def write(draft):
        draft.write("One")
        go_on.wait(10)
        draft.write(" two")
        draft.write(" three")
        written.set()
        raise broke_off()

    pieces = Draft(ModelRequest((Turn("user", "Count."),), 100), "m", streamed=True).relay(
        write, Deadline(10)
    )
    assert next_text(pieces) == "One"
    go_on.set()
    assert written.wait(10)
    *rest, reply = pieces

    assert (rest, reply.text, reply.cut) == ([" two three"], "One two three", True)


@EVERY_ROUTE
def test_closing_hangs_up_on_a_silent_server(model, settings, fields):
    model.answer(Stall("One"))
    pieces = stream(connect(model, **settings), seconds=60, **fields)
    next_text(pieces)

    pieces.close()

    assert model.cut_off.wait(10)


@EVERY_ROUTE
def test_break_after_the_first_piece_is_not_retried(model, settings, fields):
    model.answer(Break("One"))

    reply = ask(connect(model, **settings), streamed=True, **fields)

    assert (reply.text, reply.cut, len(model.asks)) == ("One", True, 1)


def test_break_before_anything_is_shown_is_retried(model):
    model.answer(Break("<think>Let me see"), "Here.")

    assert ask(connect(model), streamed=True).text == "Here."


def test_silence_yields_ticks(model):
    model.answer(Stall(""))

    assert next(stream(connect(model), seconds=60)) == ""


def test_server_that_ignores_stream_answers_in_one_piece(model):
    model.answer(Response(200, {"choices": [{"message": {"content": "All of it."}}]}))

    piece, reply = stream(connect(model))

    assert (piece, reply.cut) == ("All of it.", False)


def test_stream_that_ends_without_a_finish_reason_is_whole(model):
    model.answer(Response(200, 'data: {"choices": [{"delta": {"content": "Hi"}}]}\n\ndata: [DONE]\n\n', SSE))

    assert not ask(connect(model), streamed=True).cut


def test_thoughts_opened_by_the_template_are_held_back_once_seen(model):
    model.default_answer = "Let me think it over.\n</think>\n\nYes."
    chat = connect(model, model="thinker")

    *_, first = stream(chat)
    *pieces, second = stream(chat)
    model.default_answer = "No thoughts today."

    assert first.text == second.text == "".join(pieces) == "Yes."
    assert ask(chat, streamed=True).text == "No thoughts today."
    assert next_text(stream(chat)) == "No thoug"


@pytest.mark.parametrize("streamed", [False, True])
def test_stop_sequence_works_on_a_model_that_refuses_it(model, streamed):
    model.answer("One, two, END three")

    reply = ask(connect(model), streamed=streamed, stop=("END",))

    assert (reply.text, reply.cut) == ("One, two,", False)


def test_stop_sequence_is_passed_on(model):
    ask(connect(model, model="qwen3"), stop=("END",))

    assert model.asks[0]["stop"] == ["END"]


def test_rejection_that_names_nothing_drops_nothing(model):
    model.answer(Failure(400))

    assert (
        ask(connect(model, model="old"), streamed=True, tools=(RECALL,), without_tools="None.").text
        == "Noted."
    )
    assert model.asks[0] == model.asks[1]


@given(
    thoughts=st.sampled_from(["", "<think>a END</think>", " <think></think>\n"]),
    words=st.lists(st.sampled_from(["a", " ", "\n", "E", "EN", "END", "<", "<\u200b|", "😀"]), max_size=12),
    length=st.integers(1, 9),
)
def test_text_is_the_same_wherever_the_pieces_are_cut(thoughts, words, length):
    said = "".join(words)
    sent = thoughts + said.replace("😀", "\ud83d\ude00")
    text = VisibleText(["END"], expects_unopened_thoughts=False)

    shown = [text.add(sent[start : start + length]) for start in range(0, len(sent), length)]

    expected = said.replace("\u200b", "").partition("END")[0].strip()
    assert "".join([*shown, text.rest()]) == text.whole == expected
