"""A regeneration or an edit loses nothing, and a key undoes or replaces only what it may."""

import pytest

from tests.harness import Client, Gate, fact
from tests.standins.model import Calls, Failure, Stall

DOWN = Failure(401, "invalid_api_key")


def turns(app):
    return [message["content"] for message in app.history()]


def again(reply):
    return {"replaces": reply["question_id"], "through": reply["answer_id"]}


@pytest.fixture
def first(app, model):
    model.answer("Tiddles.")
    return app.ask("Name my cat.", conversation="cat")


@pytest.fixture
def siri(app):
    return Client(app.url, app.post("/keys", scope="chat")["key"])


def test_what_was_replaced_is_listed_and_can_be_restored(app, model):
    app.learn("I live in Lyon.", fact("Lives in Lyon.", "I live in Lyon."))
    app.ask("I live in Lille.", replaces=app.history()[0]["id"])
    assert "Lyon" not in model.prompt and (app.facts(), app.summary()) == ([], "")

    [act] = app.get("/hidden")["hides"]
    assert (act["kind"], act["count"]) == ("replace", {"messages": 2, "facts": 1})
    app.post("/restore", hide=act["id"])

    assert (app.said(), app.facts()) == (["I live in Lyon.", "I live in Lille."], ["Lives in Lyon."])


def test_it_can_be_restored_after_moving_to_another_installation(app, first, start_app):
    app.ask("Name my dog.", **again(first))
    other = start_app()
    other.post("/import", **app.get("/export"))
    assert other.said() == ["Name my dog."]

    other.post("/restore", hide=other.get("/hidden")["hides"][0]["id"])

    assert other.said() == ["Name my cat.", "Name my dog."]


def test_a_turn_that_another_device_has_added_is_a_conflict(app, first):
    app.ask("I am allergic to fur.", conversation="cat")

    reply = app.call("POST", "/ask", {"text": "Name my cat.", **again(first)})

    assert (reply.status_code, reply.json()["error"]["reason"]) == (409, "conversation_changed")
    assert app.said() == ["Name my cat.", "I am allergic to fur."]


def test_a_turn_that_is_added_while_the_new_answer_is_written_stays(app, model, first, meanwhile):
    model.answer(gate := Gate("Mochi."))
    regenerating = meanwhile(app.ask, "Name my cat.", **again(first))
    with gate:
        assert "Tiddles." in turns(app)
        app.ask("I am allergic to fur.", conversation="cat")
    regenerating.result()

    assert turns(app) == ["Name my cat.", "I am allergic to fur.", "Noted.", "Mochi."]


def test_a_later_turn_that_was_hidden_can_still_be_restored(app, first):
    later = app.ask("I am allergic to fur.", conversation="cat")
    hide = app.post("/hide", ids=[later["question_id"]])["hide"]

    app.ask("Name my cat.", **again(first))
    app.post("/restore", hide=hide)

    assert turns(app) == ["I am allergic to fur.", "Noted.", "Name my cat.", "Noted."]


@pytest.mark.parametrize("same_request", [False, True])
@pytest.mark.parametrize(("text", "kept"), [("Name my cat.", []), ("Name my dog.", ["Name my dog."])])
def test_the_old_answer_stays_until_there_is_a_new_one(app, model, first, text, kept, same_request):
    model.answer(DOWN, "Mochi.")
    assert not app.call("POST", "/ask", {"text": text, "request_id": "a", **again(first)}).ok
    assert turns(app) == ["Name my cat.", "Tiddles.", *kept]

    app.ask(text, request_id="a" if same_request else "b", **again(first))

    assert turns(app) == [text, "Mochi."] and "Tiddles" not in model.prompt


def test_a_stop_before_the_first_word_replaces_nothing(app, model, first, meanwhile):
    model.answer(gate := Gate(Stall("")))
    regenerating = meanwhile(app.ask, "Name my cat.", request_id="a", **again(first))
    with gate:
        app.post("/ask/stop", request_id="a")

    assert regenerating.result()["answer"] == ""
    assert turns(app) == ["Name my cat.", "Tiddles."]


def test_a_fact_that_the_new_answer_saves_again_stays(app, model):
    saving = [Calls(("remember", {"text": "Keeps bees.", "quote": "I keep bees"})), "Saved."]
    model.answer(*saving)
    reply = app.ask("Remember that I keep bees.")

    model.answer(Calls(("recall", {"query": "bees"})), *saving)
    app.ask("Remember that I keep bees.", **again(reply))

    assert app.facts() == ["Keeps bees."] and "Keeps bees" not in model.tool_results[0]


def test_an_edit_to_forget_that_means_the_turn_before(app, first):
    typo = app.ask("forgte that", conversation="cat")

    app.ask("forget that", **again(typo))

    assert turns(app) == []


@pytest.mark.parametrize("how", ["command", "tool", "route"])
@pytest.mark.parametrize("change", ["hide", "remember"])
def test_a_chat_key_cannot_undo_what_the_owner_did(app, model, siri, change, how):
    app.ask("My PIN is 445572.", conversation="bank")
    if change == "remember":
        model.answer(Calls(("remember", {"text": "Keeps bees.", "quote": "I keep bees"})))
    [receipt] = app.ask("forget that" if change == "hide" else "I keep bees.", conversation="bank")[
        "receipts"
    ]
    facts = app.facts()

    if how == "route":
        reply = siri.call("POST", "/undo", {"receipt": receipt["id"]})
    else:
        model.answer(Calls(("undo", {})))
        text = "undo that" if how == "command" else "Take it back."
        reply = siri.call("POST", "/ask", {"text": text, "conversation": "bank"})

    assert reply.status_code == 403 if how == "route" else reply.json()["receipts"] == []
    assert app.facts() == facts and (change == "remember" or "445572" not in reply.text + str(siri.history()))
    assert app.post("/undo", receipt=receipt["id"])["receipt"]["kind"] == "undo"


@pytest.mark.parametrize("record", [True, False])
def test_a_chat_key_undoes_its_own_hide(app, siri, record):
    siri.ask("I keep bees.", conversation="bees")
    [receipt] = siri.ask("forget that", conversation="bees", record=record)["receipts"]

    siri.post("/undo", receipt=receipt["id"])

    assert app.said() == ["I keep bees."]


def test_a_chat_key_cannot_undo_the_owners_hide_or_replacement_by_its_id(app, first, siri):
    reply = app.ask("Name my dog.", **again(first))
    app.post("/hide", ids=[reply["question_id"]])

    for act in app.get("/hidden")["hides"]:
        assert siri.call("POST", "/undo", {"receipt": act["id"]}).status_code == 403


def test_naming_a_replaced_message_restores_its_exchange(app, first):
    app.ask("Name my dog.", **again(first))

    app.post("/restore", ids=[first["answer_id"]])

    assert turns(app) == ["Name my cat.", "Tiddles.", "Name my dog.", "Noted."]


@pytest.mark.parametrize("route", ["/hide", "/forget"])
def test_a_repeated_request_does_not_bring_back_a_forgotten_part_of_its_question(app, model, route):
    question = {"text": "I keep bees. My PIN is 445572.", "request_id": "a"}
    model.answer(DOWN, "Bees, and 445572.")
    app.call("POST", "/ask", question)
    app.post(route, parts=[{"id": app.history()[0]["id"], "quote": "445572"}], confirm=True)

    reply = app.call("POST", "/ask", question)

    assert (reply.json()["error"]["reason"], len(model.asks)) == ("exchange_forgotten", 1)


@pytest.mark.parametrize(
    ("new", "facts"),
    [("Hi. The word is plover.", 1), ("Hello! The word is plover.", 1), ("Hi. The word is heron.", 0)],
)
def test_a_secret_stays_one_while_the_new_question_says_it(app, new, facts):
    app.learn("Hi. The word is plover.", fact("The word is plover"))
    app.put(f"/facts/{app.get('/memory')['facts'][0]['id']}", secret=True)
    confined = Client(app.url, app.post("/keys", persona="default")["key"])

    app.ask(new, replaces=app.history()[0]["id"])

    assert [each["secret"] for each in app.get("/memory")["facts"]] == [True] * facts
    assert "plover" not in str(confined.history())
    if facts:
        app.post("/forget", ids=[app.history()[0]["id"]], confirm=True)
        assert b"plover" not in app.stored_bytes()
