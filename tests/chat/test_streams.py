"""An answer that streams, is stopped, runs out of time, or is asked for more than once."""

import threading

import pytest

from tests.chat.streams import eventually, streamed, streaming
from tests.harness import Client, Gate
from tests.standins.model import Break, Calls, Failure, Slow, Stall


def contents(app):
    return [message["content"] for message in app.history()]


def test_pieces_arrive_as_they_are_written_and_then_the_whole_reply(app, model):
    go_on = threading.Event()
    model.answer(Slow("Once", go_on, " upon a time."))

    with streaming(app, "A story?", conversation="tales") as events:
        first = next(events)
        assert (first, app.said()) == (("text", {"text": "Once"}), ["A story?"])
        go_on.set()
        *pieces, (name, done) = events

    assert "Once" + "".join(data["text"] for _, data in pieces) == done["answer"] == "Once upon a time."
    assert (name, done["conversation"]) == ("done", "tales")
    assert [message["id"] for message in app.history()] == [done["question_id"], done["answer_id"]]
    assert model.asks[-1]["max_completion_tokens"] > 10_000


def test_a_stream_outlasts_the_timeout_while_ask_returns_the_part_so_far(start_app, model):
    app = start_app(OMOIDE_TIMEOUT="1")
    model.answer(Slow("Part one.", 1.3, " Part two."), Stall("Part one."))

    assert streamed(app, "Long?")[-1][1]["answer"] == "Part one. Part two."
    reply = app.ask("Again?")

    assert (reply["answer"], reply["more"], app.history()[-1]["cut"]) == ("Part one.", True, True)


def test_what_was_written_is_kept_when_the_client_leaves(app, model):
    model.answer(Stall("Half"))
    with streaming(app, "Go") as events:
        next(events)

    eventually(lambda: contents(app) == ["Go", "Half"])
    assert model.cut_off.wait(10)


@pytest.mark.parametrize("record", [True, False])
def test_another_process_can_stop_an_answer(app, start_app, model, record):
    other = start_app()
    other.home = app.home
    other.restart()
    model.answer(Stall("Half"))

    with streaming(app, "Go", request_id="r", record=record) as events:
        next(events)
        Client(other.url, app.key).post("/ask/stop", request_id="r")
        [(name, done)] = events

    assert (name, done["answer"], done["more"]) == ("done", "Half", True)
    assert contents(app) == (["Go", "Half"] if record else [])


def test_an_answer_stopped_before_its_first_word_can_be_asked_for_again(app, model):
    model.answer(Stall(), "Here.")
    with streaming(app, "Go", request_id="r") as events:
        app.post("/ask/stop", request_id="r")
        [(_, done)] = events

    assert (done["answer"], done["answer_id"]) == ("", None)
    assert app.ask("Go", request_id="r")["answer"] == "Here."


@pytest.mark.parametrize("ending", [Break("So far"), Calls(("recall", {}), text="So far")])
def test_a_stream_that_breaks_keeps_its_text_and_is_not_started_again(app, model, ending):
    model.answer(ending, Failure(401))

    name, done = streamed(app, "Go")[-1]

    assert (name, done["answer"], done["more"]) == ("done", "So far", True)
    assert contents(app) == ["Go", "So far"]


def test_a_failure_is_a_status_until_the_question_is_stored_and_then_an_event(app, model):
    model.answer(Failure(401))

    assert app.call("POST", "/ask/stream", {"text": " "}).status_code == 400
    assert [name for name, _ in streamed(app, "Go")] == ["error"]


@pytest.mark.parametrize(("route", "fields"), [("/hide", {}), ("/forget", {"confirm": True})])
def test_forgetting_stops_an_answer_that_streams_and_it_is_not_stored(app, model, route, fields):
    app.ask("My PIN is 4471.")
    model.answer(Stall("4471"))

    with streaming(app, "Which number?") as events:
        next(events)
        app.post(route, text="PIN", **fields)
        [(name, failure)] = events

    assert (name, failure["error"]["reason"]) == ("error", "forgotten_meanwhile")
    assert contents(app) == ["Which number?"]


def test_an_answer_of_which_nothing_was_sent_is_made_again_after_a_hide(app, model):
    app.ask("My PIN is 4471.")
    model.answer(Slow("It is 4471.", lambda: app.post("/hide", text="PIN")), "I do not know.")

    assert app.ask("Which number?")["answer"] == "I do not know."
    assert "4471" not in model.prompt


def test_an_answer_is_not_stored_once_its_question_has_been_replaced(app, model, meanwhile):
    slow = Gate("To the typo.")
    model.answer(slow, "To the edit.")
    first = meanwhile(app.call, "POST", "/ask", {"text": "Tpyo"})
    with slow:
        app.ask("Typo", replaces=app.history()[0]["id"])

    assert first.result().json()["error"]["reason"] == "replaced"
    assert contents(app) == ["Typo", "To the edit."]


def test_twenty_requests_with_one_id_make_one_model_call(app, model, meanwhile):
    model.answer(Slow("One", 0.5, " answer."))

    replies = [meanwhile(app.ask, "Hello", request_id="r") for _ in range(20)]

    assert {reply.result()["answer"] for reply in replies} == {"One answer."}
    assert (len(model.asks), contents(app)) == (1, ["Hello", "One answer."])
    assert streamed(app, "Hello", request_id="r")[0] == ("text", {"text": "One answer."})
    assert app.call("POST", "/ask", {"text": "Other words", "request_id": "r"}).status_code == 409


def test_a_repeat_waits_for_a_long_answer_that_is_still_being_written(app, model, meanwhile):
    def later():
        app.wait(seconds=3)

    model.answer(Slow("One", later, 1.2, later, 1.2, " answer."))
    with streaming(app, "Hello", request_id="r") as events:
        next(events)
        repeat = meanwhile(app.ask, "Hello", request_id="r")
        list(events)

    assert (repeat.result()["answer"], len(model.asks)) == ("One answer.", 1)


def test_a_repeat_resumes_after_a_failure_and_after_a_crash(app, model, monkeypatch):
    model.answer(Failure(401), Failure(401), "Here now.")
    assert app.call("POST", "/ask", {"text": "Hello", "request_id": "r"}).status_code == 502
    with monkeypatch.context() as crashing:  # so that it leaves no word of its end
        crashing.setattr("omoide.chat.attempts.Attempt.failed", lambda _: None)
        assert app.call("POST", "/ask", {"text": "Hello", "request_id": "r"}).status_code == 502
    app.wait(seconds=5)

    app.ask("Hello", request_id="r")

    assert contents(app) == ["Hello", "Here now."]


@pytest.mark.parametrize(("request_id", "expected"), [("", "update append"), ("r", "update update append")])
def test_the_model_is_called_after_two_or_three_round_trips_to_the_store(app, model, request_id, expected):
    for n in range(3):
        app.ask(f"Warming up {n}.", conversation=f"c{n % 2}")
    services, trips = app.laptop.services, []

    class Counted:
        def __init__(self, store):
            self.store = store

        def __getattr__(self, name):
            def call(*arguments, **options):
                if arguments != ([],):  # a batch of nothing
                    trips.append(name)
                return getattr(self.store, name)(*arguments, **options)

            return call

    for store in ("journal", "records", "leases", "snapshots"):
        setattr(services, store, Counted(getattr(services, store)))
    model.answer(lambda _: " ".join(trips))

    assert app.ask("Still warming up?", request_id=request_id)["answer"] == expected


@pytest.mark.parametrize("route", ["/hide", "/forget"])
@pytest.mark.parametrize(("gone", "last_event"), [("walrus", "done"), ("4471", "error")])
def test_a_stream_is_dropped_only_for_what_its_own_prompt_held(app, model, route, gone, last_event):
    ids = {"walrus": app.ask("I saw a walrus.", conversation="zoo")["question_id"]}
    app.move_on(conversation="other")
    ids["4471"] = app.ask("I moved. My PIN is 4471.", conversation="bank")["question_id"]
    part = {"id": ids[gone], "quote": gone}
    model.answer(Slow("One", lambda: app.post(route, parts=[part], confirm=True), " answer."))

    events = streamed(app, "Which number?", conversation="bank")

    assert "walrus" not in model.prompt and events[-1][0] == last_event
