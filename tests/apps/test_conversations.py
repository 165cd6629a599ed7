"""Which conversation an app's exchange is stored in, and what it replaces."""

import openai
import pytest

from tests.apps.chats import Chat, assistant, conversations, talk, user, with_retrieved
from tests.harness import Gate, material
from tests.standins.model import Failure


def test_each_chat_is_one_conversation_even_after_a_pause_or_a_trim(app, model, new_chat):
    work, home = new_chat(), new_chat()
    work.say("Draft an email.")
    home.say("A soup recipe?")
    work.say("Shorter.")
    app.wait(days=2)
    app.restart()
    del work.messages[:2]
    work.say("Shorter.")
    work.say("Shorter.")

    assert conversations(app) == [["Draft an email.", *["Shorter."] * 3], ["A soup recipe?"]]
    assert talk(model) == ["Shorter.", "Noted.", "Shorter.", "Noted.", "Shorter."]


@pytest.mark.parametrize("answers", [("Hello!", "Hey!"), ("Hello!", "Hello!")], ids=["other", "same"])
@pytest.mark.parametrize("order", ["a b A B", "a A b B", "a b B A"])
def test_two_chats_that_start_alike_stay_apart(app, model, new_chat, answers, order):
    chats = {"a": new_chat(), "b": new_chat()}
    for step in order.split():
        model.answer(answers["ab".index(step)] if step.islower() else "Noted.")
        chats[step.lower()].say("Hi" if step.islower() else f"About {step}")
    for name, chat in chats.items():
        chat.say(f"More on {name.upper()}")

    found = sorted([said for said in each if said != "Hi"] for each in conversations(app))
    assert found == [["About A", "More on A"], ["About B", "More on B"]]


def test_a_regeneration_replaces_and_the_model_does_not_see_the_rejected_answers(
    app, model, new_chat, stream
):
    chat = new_chat(stream=stream)
    chat.say("Hi")
    model.answer("Tiddles.", "Mittens.", "Mochi.")

    chat.say("Name my cat.")
    chat.again()
    chat.again()
    chat.say("Why that name for my cat?")

    assert conversations(app) == [["Hi", "Name my cat.", "Why that name for my cat?"]]
    assert not any(name in str(model.asks[-2:]) + str(app.history()) for name in ("Tiddles", "Mittens"))


def test_an_edit_replaces_its_exchange_and_what_followed(app, model, new_chat):
    chat = new_chat()
    for said in ("Hi", "I live in Osaka.", "Any parks?"):
        chat.say(said)

    chat.edit(1, "Any museums?")
    assert conversations(app) == [["Hi", "I live in Osaka.", "Any museums?"]]
    chat.edit(2, "I live in Paris.")
    assert conversations(app) == [["Hi", "I live in Paris."]] and "Osaka" not in model.prompt


@pytest.mark.parametrize("opening", [[], [assistant("How can I help?")]], ids=["bare", "greeted"])
def test_a_first_message_never_replaces_another(app, new_chat, stream, opening):
    new_chat(messages=opening, stream=stream).say("I just took one tablet")
    app.wait(minutes=5)
    new_chat(messages=opening, stream=stream).say("I just took one tablet")

    assert conversations(app) == [["I just took one tablet"]] * 2


def test_two_chats_that_open_alike_while_they_stream_both_stay(app, model, new_chat, meanwhile):
    model.answer(gate := Gate("Herons at dusk."), "Snow on pines.")
    first = meanwhile(new_chat(stream=True).say, "Write a poem.")
    with gate:
        new_chat(stream=True).say("Write a poem.")
    first.result()

    assert all(app.get("/search", q=word)["total"] == 1 for word in ("herons", "pines"))


def test_two_chats_that_go_on_alike_both_stay(app, new_chat):
    chats = [new_chat(), new_chat()]
    for said in ("Hi", "I just took one tablet"):
        for chat in chats:
            chat.say(said)

    assert conversations(app) == [["Hi", "I just took one tablet"]] * 2


def test_both_sides_of_a_forked_chat_stay_and_are_summarized(app, model, new_chat):
    chat = new_chat()
    chat.say("Hi")
    chat.say("I keep bees.")
    app.post("/summarize")
    fork = new_chat(messages=chat.messages[:2])
    fork.say("I play go.")
    assert "I keep bees." not in app.said()

    for each, said in ((chat, "Two hives."), (fork, "Badly."), (chat, "On the roof.")):
        each.say(said)

    assert app.said() == ["Hi", "I keep bees.", "I play go.", "Two hives.", "Badly.", "On the roof."]
    app.post("/summarize")
    assert "I keep bees." in [each["text"] for each in material(model.note_requests[-1])["messages"]]


def test_going_on_from_an_earlier_answer_or_an_undo_stores_nothing_twice(app, model, new_chat):
    chat = new_chat()
    model.answer("Hello!", "Tiddles.", "Mochi.")
    chat.say("Hi")
    chat.say("Name my cat.")
    earlier = new_chat(messages=chat.messages)
    chat.again()

    for said in ("Why?", "forget that", "undo that", "Thanks."):
        earlier.say(said)

    assert app.said() == ["Hi", "Name my cat.", "Why?", "undo that", "Thanks."]


@pytest.mark.parametrize("before", [[], ["Hi"]], ids=["first", "later"])
def test_an_answer_regenerated_with_a_hint_stays_and_can_be_erased(app, model, new_chat, before):
    chat = new_chat()
    for said in [*before, "Name my cat."]:
        chat.say(said)
    model.answer("Mochi.")
    chat.messages.pop()
    chat.say("Add details")
    del chat.messages[-2]

    chat.say("Why?")
    assert conversations(app) == [[*before, "Name my cat.", "Add details", "Why?"]]
    app.post("/forget", text="Mochi", confirm=True)
    chat.say("Go on.")

    assert "Mochi" not in model.prompt


def test_the_same_words_on_another_occasion_are_a_new_exchange(app, new_chat):
    new_chat().say("I took my tablet.")
    app.wait(minutes=11)
    new_chat().say("I took my tablet.")
    new_chat().say("Something else.")
    new_chat().say("I took my tablet.")
    app.post("/chat/completions", model="default", messages=[user("I took my tablet.")])  # another key
    for key in "ab":
        new_chat(extra_headers={"Idempotency-Key": key}).say("I took my tablet.")

    assert app.said().count("I took my tablet.") == 6


def test_fixed_examples_before_each_question_do_not_make_it_an_edit(app, new_chat):
    for word in ("cat", "dog", "eel"):
        new_chat(messages=[user("fox"), assistant("renard")]).say(word)

    assert app.said() == ["cat", "dog", "eel"]


def test_a_failed_question_that_is_sent_again_is_stored_once(app, model, new_chat, stream):
    chat = new_chat(stream=stream)
    model.answer(Failure(401, "invalid_api_key"))
    with pytest.raises(openai.InternalServerError):
        chat.say("Hello")

    chat.send()

    assert [each["content"] for each in app.history()] == ["Hello", "Noted."]


def test_the_same_request_twice_at_once_is_answered_twice_and_stored_once(app, model, new_chat, meanwhile):
    model.answer(gate := Gate("Slow."), "Quick.")
    first = meanwhile(new_chat().say, "Hello")
    with gate:
        second = new_chat().say("Hello")

    assert (first.result().message.content, second.message.content) == ("Quick.", "Quick.")
    assert app.said() == ["Hello"]


def test_a_script_that_sends_only_its_newest_message_has_its_last_exchanges_remembered(app, model, new_chat):
    email = "Dear Kim, " + "we regret the delay. " * 20 + "The new date is 4 May. " + "Thank you. " * 20
    model.answer(email)
    new_chat().say("Draft an email.")
    app.move_on()

    new_chat().say("Make it shorter.")

    assert email.strip() in model.prompt and talk(model) == ["Make it shorter."]
    assert "Hidden" in new_chat().say("forget that").message.content
    assert "Make it shorter." not in app.said() and "Draft an email." in app.said()


def test_a_named_conversation_gives_a_script_its_turns_whole(app, model, new_chat):
    for said in ("One", "Two"):
        new_chat(extra_body={"conversation": "log"}).say(said)

    assert talk(model) == ["One", "Noted.", "Two"]
    assert app.said(conversation="log") == ["One", "Two"]


def test_retrieved_context_reaches_the_model_and_only_the_question_is_stored(app, model, new_chat):
    chat = new_chat(stream=True)
    chat.say(with_retrieved("The rent is 900." * 10_000, "What is the rent?"))
    assert "The rent is 900." in model.prompt

    chat.messages[0] = user("What is the rent?")
    chat.say('<attached_files>\n<file name="a.txt"/>\n</attached_files>\n\nAnd the deposit?')

    assert conversations(app) == [["What is the rent?", "And the deposit?"]]


def test_the_model_that_never_records_has_the_memory_and_stores_nothing(app, model, client, new_chat):
    app.post("/facts", text="Is allergic to shrimp.", standing=True)
    chat = new_chat(model=client.models.retrieve("default:off-the-record").id)

    chat.say("I have a lump on my neck.")
    chat.say("Is that serious?")

    assert "lump" in model.prompt and "shrimp" in model.prompt
    assert chat.reply.model == "default:off-the-record" and b"lump" not in app.stored_bytes()


def test_where_a_record_is_required_no_model_is_off_it(app, client, new_chat):
    app.restart(OMOIDE_REQUIRE_RECORD="true")

    assert [each.id for each in client.models.list()] == ["default"]
    with pytest.raises(openai.PermissionDeniedError):
        new_chat(model="default:off-the-record").say("Hi")
    with pytest.raises(openai.NotFoundError):
        client.models.retrieve("default:off-the-record")


@pytest.mark.parametrize("scope", ["chat", "full"])
def test_an_edit_leaves_the_turns_that_the_owner_has_added(app, scope):
    with openai.OpenAI(base_url=app.url, api_key=app.post("/keys", scope=scope)["key"]) as client:
        chat = Chat(client)
        chat.say("Hi")
        chat.say("I live in Osaka.")
        app.ask("I am allergic to shrimp.", conversation=app.history()[0]["conversation"])

        chat.edit(1, "I live in Paris.")

    assert app.said() == ["Hi", "I live in Osaka.", "I am allergic to shrimp.", "I live in Paris."]


def test_a_regeneration_that_fails_leaves_the_old_answer(app, model, new_chat, stream):
    chat = new_chat(stream=stream)
    model.answer("Hello!", "Tiddles.", Failure(401, "invalid_api_key"), "Mochi.")
    chat.say("Hi")
    chat.say("Name my cat.")
    with pytest.raises(openai.InternalServerError):
        chat.again()
    assert [each["content"] for each in app.history()][2:] == ["Name my cat.", "Tiddles."]

    chat.send()

    assert [each["content"] for each in app.history()][2:] == ["Name my cat.", "Mochi."]
