"""Talking: what is stored, what the model is shown, and what happens when it fails."""

import pytest

from omoide.base.text import is_japanese
from tests.harness import Client, material
from tests.standins.model import Stall


def test_another_device_knows_what_was_said_before_a_restart(app, model):
    model.answer("Nice to meet you, Aki.")
    reply = app.ask("My name is Aki.")
    app.restart()

    prompt = app.prompt_for("Who am I?")

    assert (reply["answer"], reply["speech"], reply["more"]) == ("Nice to meet you, Aki.",) * 2 + (False,)
    assert reply["usage"]["input_tokens"] > 0
    assert "My name is Aki." in prompt
    assert [m["role"] for m in app.user("demo").history()] == ["user", "assistant"]


def test_prompt_holds_persona_date_summary_and_the_conversation(app, model):
    app.set_clock("2026-03-14T12:00:00+00:00")
    app.put("/personas/tutor", prompt="You are a patient tutor.", temperature="0.3", max_tokens=77)
    app.put("/summary", summary="- user: is learning the cello", persona="tutor")
    for n in range(12):
        app.ask(f"Lesson {n}.", persona="tutor")

    prompt = app.prompt_for("Hello", persona="Tutor")

    assert all(part in prompt for part in ("You are a patient tutor.", "2026-03-14", "is learning the cello"))
    turns = [text for role, text in model.turns if role == "user"]
    assert turns == [*(f"Lesson {n}." for n in range(12)), "Hello"]
    assert (model.asks[-1]["temperature"], model.asks[-1]["max_completion_tokens"]) == (0.3, 77)


def test_question_survives_a_model_that_times_out(start_app, model):
    app = start_app(OMOIDE_TIMEOUT="1")
    model.answer(Stall())

    reply = app.call("POST", "/ask", {"text": "My parking spot is B7; now write a long story."})

    assert (reply.status_code, reply.json()["error"]["code"]) == (504, "model_timeout")
    assert reply.json()["speech"] == "That took too long. Please ask again."
    assert "B7" in app.prompt_for("Hello?")


def test_two_devices_at_once_are_all_stored_in_one_order(app, start_app, meanwhile):
    other = start_app()
    other.home = app.home  # a second process over the same files
    other.restart()
    devices = {"phone": app, "laptop": Client(other.url, app.key)}

    def state(name):
        return [devices[name].ask(f"{name} {n}") for n in range(10)]

    for done in [meanwhile(state, name) for name in devices]:
        done.result()

    assert devices["phone"].history() == devices["laptop"].history()
    assert len(app.history()) == 40
    for name in devices:
        assert [text for text in app.said() if name in text] == [f"{name} {n}" for n in range(10)]


def test_a_hundred_exchanges_cost_at_most_121_model_calls_and_no_github_call(app, model, github):
    app.link()
    for n in range(100):
        calls = len(github.calls), len(model.requests)
        app.ask(f"Exchange {n}")
        assert (len(github.calls), len(model.requests)) == (calls[0], calls[1] + 1)
        app.settle()
    app.sweep()

    assert len(model.requests) <= 121
    assert app.get("/memory")["pending"] == 0


def test_day_is_the_persons_own_and_the_zone_is_remembered(app, model):
    app.set_clock("2026-12-31T22:30:00+00:00")

    app.ask("今朝、初詣に行った。", timezone="Asia/Tokyo")
    app.post("/summarize")

    assert app.history()[0]["at"].startswith("2027-01-01T07:30")
    assert material(model.note_requests[0])["messages"][0]["date"].startswith("2027-01-01")
    assert "2027-01-01" in app.prompt_for("今日は何日？")


@pytest.mark.parametrize("record", [False, "No", 0, "false"])
def test_off_the_record_stores_only_usage(app, record):
    app.ask("A passing thought about walruses.", record=record, request_id="", timezone="", persona="")

    assert app.history() == []
    assert b"walrus" not in app.stored_bytes()
    assert [(row["purpose"], row["calls"]) for row in app.get("/usage")["usage"]] == [("ask", 1)]


def test_operator_can_forbid_going_off_the_record(start_app, model):
    app = start_app(OMOIDE_REQUIRE_RECORD="true")

    assert app.call("POST", "/ask", {"text": "Psst", "record": False}).status_code == 403
    assert model.requests == []


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b"text=secret", 400, "not JSON"),
        (b'{"text": "secret \xff"}', 400, "UTF-8"),
        (b'["secret"]', 400, "JSON object"),
        (b"[" * 200_000, 413, "nested"),
        (b'{"text": " \\n"}', 400, '"text"'),
        (b'{"text": ["secret"]}', 400, '"text"'),
        (b'{"text": "secret \\ud83d"}', 400, "surrogate"),
        (b'{"text": "%b"}' % (b"secret" * 16_667), 413, "100,000"),
        (b'{"text": "secret", "persona": "mkia"}', 404, "Choose from: default"),
        (b'{"text": "secret", "timezone": "Mars/Olympus"}', 400, '"timezone"'),
        (b'{"text": "secret", "timezone": "../../etc/passwd"}', 400, '"timezone"'),
        (b'{"text": "secret", "record": "perhaps"}', 400, '"record"'),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_input_names_its_cause_and_stores_nothing(start_app, model, body, status, cause):
    app = start_app(OMOIDE_DAILY_LIMIT="1")

    reply = app.call("POST", "/ask", data=body)

    assert reply.status_code == status
    assert cause in reply.json()["error"]["message"]
    assert reply.json()["speech"]
    assert "secret" not in reply.text
    assert (app.history(), model.requests) == ([], [])
    assert app.ask("The day's one call is still there.")["answer"]


def test_errors_speak_the_persons_language(app):
    stranger = Client(app.url, "wrong")

    def speech(text, **options):
        return stranger.call("POST", "/ask", {"text": text}, **options).json()["speech"]

    assert is_japanese(speech("こんにちは"))
    assert is_japanese(speech("", headers={"Accept-Language": "ja-JP"}))
    assert not is_japanese(speech("Hello", headers={"Accept-Language": "ja-JP"}))


def test_a_bug_tells_its_place_but_not_the_words(app, capfd):
    def broken(request, _deadline):
        raise ValueError(request.turns[-1].content)

    app.laptop.services.model.stream = broken

    reply = app.call("POST", "/ask", {"text": "my diagnosis"})

    logged = capfd.readouterr().err
    assert (reply.status_code, "ValueError" in logged) == (500, True)
    assert "diagnosis" not in reply.text + logged
