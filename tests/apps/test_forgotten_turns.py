"""What is hidden or erased stays out of prompts, although the app goes on sending it."""

import openai
import pytest

from omoide.apps.sent import Hasher
from omoide.index import sizes
from omoide.journal.entries import Memory
from tests.apps.chats import Chat, assistant, conversations, talk, tool, user
from tests.standins.model import Calls, Failure

PIN = "My PIN is 4455."


@pytest.fixture
def chat(model, new_chat):
    """A chat whose second exchange has a secret, also in a tool's call and result."""
    chat = new_chat(tools=[tool("save")])
    model.answer("Hello!", Calls(("save", {"city": "4455"})), "Kept 4455.", "Sure.")
    chat.say("Hi")
    chat.say(PIN)
    chat.return_results("saved 4455")
    chat.say("Plan my week.")
    return chat


def rebuild(app):
    app.laptop.services.snapshots.delete(Memory("demo").key)
    app.restart()


@pytest.mark.parametrize("route", ["/hide", "/forget"])
@pytest.mark.parametrize("trimmed", [0, 2, 5])
def test_a_forgotten_exchange_is_left_out_and_the_rest_is_not(app, model, chat, route, trimmed):
    app.post(route, text="4455", confirm=True)
    del chat.messages[:trimmed]

    for start in (lambda _: None, type(app).restart, rebuild):
        start(app)
        chat.say("Go on.")
        assert "4455" not in str(model.asks[-1]) and "Plan my week." in talk(model)
    assert conversations(app) == [["Hi", "Plan my week.", *["Go on."] * 3]]


def test_an_erased_answer_is_left_out_when_it_is_all_that_the_app_has_kept(app, model, chat):
    app.post("/forget", text="4455", confirm=True)
    chat.messages = [assistant("Kept 4455.")]

    chat.say("Go on.")

    assert talk(model) == ["Go on."]


def test_while_the_index_is_rebuilt_only_turns_known_to_be_visible_are_passed_on(
    app, model, chat, monkeypatch
):
    app.post("/forget", text="4455", confirm=True)
    app.move_on()
    chat.say("Lately.")
    monkeypatch.setattr(sizes, "MOST_REPLAYED", 3000)
    monkeypatch.setattr(sizes, "REPLAYED_IF_PARTIAL", 3000)
    rebuild(app)

    chat.say("Go on.")
    assert talk(model) == ["Lately.", "Noted.", "Go on."]
    app.settle()
    app.restart()
    chat.say("And on.")
    assert "Plan my week." in talk(model) and "4455" not in str(model.asks[-1])


@pytest.mark.parametrize("everything", [False, True], ids=["conversation", "memory"])
def test_nothing_of_an_erased_conversation_comes_back(app, model, chat, everything):
    if everything:
        app.delete("/memory", confirm=True)
    else:
        app.post("/forget", conversation=app.history()[0]["conversation"], confirm=True)
    rebuild(app)

    chat.say("Still there?")
    chat.say("Good.")

    assert talk(model) == ["Still there?", "Noted.", "Good."]
    assert conversations(app) == [["Still there?", "Good."]] and b"PIN is" not in app.stored_bytes()


def test_forget_that_holds_when_it_is_regenerated_and_until_it_is_undone(app, model, new_chat):
    chat = new_chat()
    chat.say("I like tea.")
    chat.say(PIN)

    assert "4455" in chat.say("forget that").message.content
    chat.again()
    assert app.said() == ["I like tea."]
    chat.say("What is my PIN?")
    assert "4455" not in model.prompt
    chat.say("undo that")
    chat.say("And now?")
    assert PIN in talk(model) and "Hidden from memory" not in model.prompt


def test_the_same_words_elsewhere_are_not_left_out(app, model, new_chat):
    first, second = new_chat(), new_chat()
    for chat, topic in ((first, "Am I ill?"), (second, "Tea?")):
        chat.say(topic)
        chat.say("yes")
    app.post("/forget", conversation=app.history()[0]["conversation"], confirm=True)

    second.say("Go on.")
    assert "yes" in talk(model)
    first.say("Go on.")
    assert talk(model) == ["Go on."]


def test_an_answer_alone_can_be_left_out(app, model, chat):
    app.post("/hide", ids=[app.history()[-1]["id"]])

    chat.say("Go on.")

    assert talk(model)[-3:] == ["Plan my week.", "(no answer)", "Go on."]


@pytest.mark.parametrize("route", ["/hide", "/forget"])
def test_a_forgotten_part_is_left_out_and_the_rest_of_its_turn_is_not(app, model, chat, route):
    app.post(route, parts=[{"id": app.history()[2]["id"], "quote": "4455"}], confirm=True)

    chat.say("Go on.")

    assert "4455" not in str(model.asks[-1]) and "My PIN is […]." in talk(model)


def test_a_hidden_part_stays_hidden_through_a_regeneration_and_under_another_key(app, model, new_chat):
    chat = new_chat()
    chat.say("Hi")
    chat.say(PIN)
    app.post("/hide", parts=[{"id": app.history()[2]["id"], "quote": "4455"}])

    chat.again()
    with openai.OpenAI(base_url=app.url, api_key=app.key) as other:
        Chat(other, chat.messages).say("What is my PIN?")

    assert "4455" not in model.prompt + str(app.said())


def test_a_document_goes_with_the_question_about_it(app, model, new_chat):
    chat = new_chat(messages=[user("Diagnosis: gout.")])
    chat.say("Explain this letter.")
    chat.say("forget that")

    chat.say("Hello")

    assert "gout" not in model.prompt


@pytest.mark.parametrize("before", [[], ["Hi"]], ids=["first", "later"])
def test_regenerating_an_erased_exchange_does_not_store_it_again(app, new_chat, before):
    chat = new_chat()
    for said in [*before, PIN]:
        chat.say(said)
    app.post("/forget", text="4455", confirm=True)

    chat.again()
    assert b"PIN is" not in app.stored_bytes()
    app.wait(minutes=11)
    new_chat().say(PIN)
    assert PIN in app.said()


def test_hidden_turns_are_also_left_out_under_another_key(app, model, new_chat):
    chat = new_chat()
    chat.say(PIN)
    app.post("/hide", text="4455")

    with openai.OpenAI(base_url=app.url, api_key=app.key) as other:
        Chat(other, chat.messages).say("What is my PIN?")

    assert "4455" not in model.prompt


def test_a_question_that_the_provider_refused_does_not_spoil_the_next(model, new_chat):
    chat = new_chat()
    model.answer(Failure(400, "invalid_prompt"))
    with pytest.raises(openai.UnprocessableEntityError):
        chat.say("Something awful")

    chat.say("Something nice")

    assert "awful" not in model.prompt


def test_what_is_stored_cannot_confirm_a_guess_without_the_apps_key(app, client, new_chat):
    new_chat().say("4455")
    app.post("/forget", text="4455", confirm=True)
    stored = app.stored_bytes()
    account = app.laptop.services.records.get(client.api_key.split("_")[1], "account")
    key_hashes = [field.removeprefix("key:") for field in account if field.startswith("key:")]

    assert Hasher(client.api_key, Memory("demo")).text("4455").encode() in stored
    assert client.api_key.encode() not in stored
    for known in key_hashes:
        assert Hasher(known, Memory("demo")).text("4455").encode() not in stored
