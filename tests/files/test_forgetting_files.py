"""A file is hidden and erased with its message, and by itself: always its bytes and its text together."""

import json

import pytest

from omoide_clients.server import gateway_event
from tests.files.samples import file_ids, holds, pdf, picture, sent
from tests.harness import Client, Gate, fact
from tests.standins.replies import Calls

SECRET = "Lab result: the biopsy of Quillfeather shows sarcoidosis."
REPORT = pdf("Clinic letter.", SECRET)


def is_stored(app):
    return [trace in app.stored_bytes() for trace in (REPORT, b"arcoidosis", b"biopsy.pdf")]


@pytest.fixture
def asked(app, model):
    model.answer("It is a lab result.")
    files = [sent("biopsy.pdf", REPORT), sent("list.txt", b"Oat milk and lentils.")]
    reply = app.ask("What does this say?", files=files, conversation="clinic")
    app.settle()
    assert is_stored(app) == [True] * 3
    return reply["question_id"]


def test_a_hidden_file_is_nowhere_until_it_is_restored(app, model, asked):
    report, _ = file_ids(app)

    hide = app.post("/hide", ids=[asked])["hide"]

    assert app.call("GET", f"/files/{report}").status_code == 404
    assert "sarcoidosis" not in app.prompt_for("What did the biopsy show?", conversation="clinic")
    assert not holds(model.asks[-1], REPORT)
    app.post("/restore", hide=hide)
    assert app.call("GET", f"/files/{report}").content == REPORT
    assert "sarcoidosis" in app.prompt_for("What did the biopsy show?", conversation="other")


@pytest.mark.parametrize("way", ["question", "conversation", "file", "word", "quote", "name"])
def test_an_erase_takes_the_bytes_and_the_text(app, asked, way):
    report, other = file_ids(app)
    [text] = app.get("/search", q="sarcoidosis")["results"]
    target = {
        "question": {"ids": [asked]},
        "conversation": {"conversation": "clinic"},
        "file": {"ids": [report]},
        "word": {"text": "Quillfeather"},
        "quote": {"parts": [{"id": text["id"], "quote": "shows sarcoidosis"}]},
        "name": {"text": "biopsy.pdf"},
    }[way]

    assert app.post("/forget", **target, confirm=True)["done"]

    assert is_stored(app) == [False] * 3
    question_stays = way not in ("question", "conversation")
    assert [each["content"] for each in app.history()] == ["What does this say?"] * question_stays
    assert app.call("GET", f"/files/{other}").ok == question_stays


def test_a_file_can_be_spared_and_then_stays_whole(app, asked):
    report, _ = file_ids(app)

    app.post("/forget", ids=[asked], confirm=True, **{"except": [report]})

    assert app.call("GET", f"/files/{report}").content == REPORT
    assert len(app.get("/search", q="sarcoidosis")["results"]) == 1
    assert b"lentils" not in app.stored_bytes()


def test_erasing_a_file_takes_its_copy_in_a_regenerated_exchange_and_what_later_answers_repeat(
    app, model, asked
):
    app.ask("What does this say?", replaces=asked)
    model.answer("Do not worry. Sarcoidosis often clears by itself.")
    app.ask("Is that bad?", conversation="clinic")

    app.post("/forget", ids=file_ids(app)[:1], confirm=True)

    assert is_stored(app) == [False] * 3
    assert app.history()[-1]["content"].startswith("Do not worry.")


@pytest.mark.parametrize("path", ["/memory?persona=clinic", "/personas/clinic?", "/users/ann?"])
def test_a_wipe_an_erased_persona_and_an_erased_user_leave_no_file_and_no_piece(app, path):
    ann = app.user("ann")
    ann.put("/personas/clinic", prompt="You are a nurse.")
    ann.ask("Read it.", files=[sent("biopsy.pdf", REPORT), sent("a.png", picture())], persona="clinic")
    ann.post("/files/pieces", data=sent("", REPORT)["data"], persona="clinic")
    assert is_stored(app) == [True] * 3

    assert (app if "users" in path else ann).call("DELETE", f"{path}&confirm=true").json()["done"]
    app.sweep()

    assert is_stored(app) == [False] * 3
    assert app.laptop.services.files.names("") == []
    assert list(app.laptop.services.records.find("files unread")) == []


def test_on_aws_a_file_is_kept_apart_from_the_index_and_erased(app, aws):
    def call(method, path, **body):
        return app.laptop.request(gateway_event(method, path, {}, json.dumps(body).encode()), user="demo")

    call("POST", "/ask", text="Read it.", files=[sent("biopsy.pdf", REPORT)])
    [name] = aws.files.names("")
    assert aws.files.get(name) == REPORT
    assert aws.snapshots.get(name) is None

    call("POST", "/forget", text="Quillfeather", confirm=True)

    assert aws.files.names("") == []


def test_a_picture_that_is_erased_while_the_model_reads_it_leaves_no_text(app, model, meanwhile):
    reading = Gate(SECRET)
    model.answer("A letter.", reading)
    question = app.ask("Keep this.", files=[sent("a.png", picture())])["question_id"]

    work = meanwhile(app.settle)
    with reading:
        app.post("/forget", ids=[question], confirm=True)
    work.result()

    assert b"sarcoidosis" not in app.stored_bytes()


def test_a_hidden_picture_is_shown_to_no_model_until_it_is_restored(app, model):
    model.answer("A letter.", SECRET)
    question = app.ask("Keep this.", files=[sent("a.png", picture())])["question_id"]
    hide = app.post("/hide", ids=[question])["hide"]

    app.sweep()
    assert len(model.asks) == 1
    app.post("/restore", hide=hide)
    app.sweep()

    assert len(app.get("/search", q="sarcoidosis")["results"]) == 1


def test_bytes_that_arrive_after_their_erase_are_deleted(app, monkeypatch, meanwhile):
    store, putting = app.laptop.services.files, Gate()
    put = store.put
    monkeypatch.setattr(store, "put", lambda name, data: putting(None) or put(name, data))

    asking = meanwhile(app.call, "POST", "/ask", {"text": "Read it.", "files": [sent("biopsy.pdf", REPORT)]})
    with putting:
        app.delete("/memory", confirm=True)

    assert asking.result().status_code == 409
    assert is_stored(app) == [False] * 3


@pytest.mark.parametrize("said", ["Read this. My PIN is Zq4471x.", "My PIN is Zq4471x."])
@pytest.mark.parametrize("way", ["part", "fact"])
def test_a_file_stays_and_is_offered_when_only_words_of_its_question_go(app, said, way):
    app.learn(said, fact("The PIN is Zq4471x", "My PIN is Zq4471x."), files=[sent("biopsy.pdf", REPORT)])
    [report], [pin] = file_ids(app), app.get("/memory")["facts"]
    part = {"id": app.history()[0]["id"], "quote": "My PIN is Zq4471x."}

    gone = app.post("/forget", confirm=True, **({"parts": [part]} if way == "part" else {"ids": [pin["id"]]}))
    app.sweep()

    assert b"4471x" not in app.stored_bytes() and report in [each["id"] for each in gone["maybe"]]
    assert file_ids(app) == [report] and app.call("GET", f"/files/{report}").content == REPORT
    assert "sarcoidosis" in app.prompt_for("What did the biopsy show?", conversation="other")


def test_a_confined_key_does_not_get_the_file_that_came_with_a_secret(app):
    app.learn("Hi. This has my PIN.", fact("This has my PIN", secret=True), files=[sent("a.pdf", REPORT)])
    confined = Client(app.url, app.post("/keys", persona="default")["key"])

    assert confined.call("GET", f"/files/{file_ids(app)[0]}").status_code == 404
    assert confined.get("/search", q="sarcoidosis")["results"] == []


def test_a_file_counts_once_and_not_as_a_message(app, model, asked):
    count = {"messages": 2, "files": 2, "facts": 0}
    preview = app.post("/forget", ids=[asked])

    assert preview["count"] == app.delete("/memory")["count"] == count
    assert len(preview["messages"]) == 4
    assert SECRET in json.dumps(app.post("/forget", text="Quillfeather")["messages"])
    model.answer(Calls(("hide", {"ids": [asked]})), "Done.")
    assert "(in all, 2 messages, 2 files)" in app.ask("Forget the letter.")["answer"]
