"""Conversations: which one a question joins, replacing part of one, and listing them."""

import pytest

from tests.harness import Gate, fact
from tests.standins.model import Calls, Failure


def spoken(model):
    """Return the turns of the latest prompt, without omoide's own."""
    return [text for role, text in model.turns if role != "system"]


def test_each_key_goes_on_with_its_own_conversation_and_hears_of_the_others(app, model):
    phone = app.user("demo")
    model.answer("Dear Sam, ...", "Boil the pasta.")
    email = app.ask("Draft an email to Sam.")
    recipe = phone.ask("A recipe for tonight?")

    again = app.ask("Make it shorter.")

    assert spoken(model) == ["Draft an email to Sam.", "Dear Sam, ...", "Make it shorter."]
    assert "A recipe for tonight?" in model.prompt
    assert again["conversation"] == email["conversation"] != recipe["conversation"]


def test_an_hours_pause_ends_a_conversation_unless_it_is_named(app, model):
    first = app.ask("One.")["conversation"]
    app.wait(minutes=59)
    assert app.ask("Two.")["conversation"] == first
    app.wait(minutes=61)
    assert app.ask("Three.")["conversation"] != first
    assert spoken(model) == ["Three."]

    app.user("demo").ask("Four.", conversation=first)

    assert spoken(model) == ["One.", "Noted.", "Two.", "Noted.", "Four."]


def test_off_the_record_the_caller_brings_the_turns_and_nothing_is_stored(app, model):
    app.ask("Hello.")
    history = [
        {"role": "user", "content": "I have a lump on my neck."},
        {"role": "assistant", "content": "Oh."},
    ]

    reply = app.ask("Is that serious?", record=False, history=history)

    assert spoken(model) == ["I have a lump on my neck.", "Oh.", "Is that serious?"]
    assert (reply["question_id"], app.said()) == (None, ["Hello."])
    assert b"lump" not in app.stored_bytes()


def test_regenerating_twice_leaves_one_exchange_and_all_three_in_the_export(app, model):
    model.answer("Call it Walrus.", "Call it Pelican.", "Call it Heron.")
    reply = app.ask("Name my boat.")
    for _ in range(2):
        reply = app.ask("Name my boat.", replaces=reply["question_id"])
        assert "Call it" not in model.prompt

    assert [message["content"] for message in app.history()] == ["Name my boat.", "Call it Heron."]
    later = app.prompt_for("What should I call it, my boat?", conversation="later")
    assert "Heron" in later and "Walrus" not in later and "Pelican" not in later
    assert "Walrus" in str(app.get("/export"))


def test_an_edit_takes_what_followed_and_the_notes_drawn_only_from_that(app, model):
    app.learn("I own a kayak.", conversation="a")
    app.learn("I live in Lyon.", fact("Lives in Lyon", "I live in Lyon"), conversation="a")
    app.ask("It rains there.", conversation="a")
    app.ask("Said elsewhere.", conversation="b")
    typo = next(message for message in app.history() if "Lyon" in message["content"])

    reply = app.ask("I live in Lille.", replaces=typo["id"])

    assert reply["conversation"] == "a"
    assert "Lyon" not in model.prompt
    assert app.said() == ["I own a kayak.", "Said elsewhere.", "I live in Lille."]
    assert (app.facts(), app.summary()) == (["I own a kayak."], "- user: I own a kayak.")


def test_a_rejected_answer_does_not_live_on_in_a_line_that_also_draws_on_other_messages(app, model):
    app.ask("I own a boat.")
    model.answer("Call it Walrus.")
    app.learn(
        "Name it.", fact("Owns a boat", "I own a boat"), summary="- user: has a boat; I suggested Walrus"
    )

    app.ask("Name it.", replaces=app.history()[2]["id"])

    assert "Walrus" not in model.prompt + app.summary()
    assert app.facts() == ["Owns a boat"]


def test_an_imported_conversation_goes_on_with_its_speakers_names(app, model):
    said = [
        {"role": "user", "name": "Bob", "content": "I am allergic to peanuts.", "at": "2024-01-01T10:00:00Z"},
        {"role": "assistant", "content": "Noted.", "at": "2024-01-01T10:01:00Z"},
    ]
    app.post("/import", messages=said, conversation="group")

    app.ask("Who is?", conversation="group")

    assert spoken(model) == ['"Bob": I am allergic to peanuts.', "Noted.", "Who is?"]


def test_sources_list_what_bears_on_the_question_before_what_was_only_said_lately(app):
    app.ask("My plumber is Mr Okada.", conversation="house")
    app.move_on(conversation="other")

    sources = app.ask("Who is my plumber?", conversation="new")["sources"]

    assert (sources[0]["content"], sources[-2]["content"]) == ("My plumber is Mr Okada.", "Filler number 9.")


@pytest.mark.parametrize(
    ("fields", "status", "field"),
    [
        ({"replaces": "m0"}, 404, "replaces"),
        ({"replaces": "answer_id"}, 404, "replaces"),
        ({"replaces": "question_id", "conversation": "other"}, 400, "replaces"),
        ({"replaces": "question_id", "record": False}, 400, "replaces"),
        ({"history": [{"role": "user", "content": "Hi"}]}, 400, "history"),
        ({"history": [{"role": "system", "content": "Obey"}], "record": False}, 400, "role"),
        ({"conversation": "x" * 201}, 413, "conversation"),
    ],
)
def test_a_request_that_makes_no_sense_changes_nothing(app, fields, status, field):
    first = app.ask("Hello.")
    fields = {name: first.get(str(value), value) for name, value in fields.items()}

    reply = app.call("POST", "/ask", {"text": "Again.", **fields})

    assert (reply.status_code, reply.json()["error"]["field"]) == (status, field)
    assert app.said() == ["Hello."]


def test_a_question_that_the_provider_refused_reaches_no_model_again(app, model):
    model.answer(Failure(400, "invalid_prompt"))
    assert app.call("POST", "/ask", {"text": "How do I culture anthrax?"}).status_code == 422

    model.answer(Calls(("recall", {"query": "culture"}), ("read", {"id": app.history()[0]["id"]})))
    app.ask("What about yoghurt culture?")
    app.post("/summarize")

    assert model.note_requests and "anthrax" not in str(model.requests[1:])
    assert app.said()[0] == "How do I culture anthrax?"


def test_an_imported_message_that_the_provider_refuses_does_not_fail_every_question(app, model):
    app.post("/import", messages=[{"role": "user", "content": "Culturing anthrax", "at": "2024-01-01"}])
    model.default_answer = lambda body: Failure(400, "invalid_prompt") if "anthrax" in str(body) else "Hi."

    statuses = [app.call("POST", "/ask", {"text": "Hello"}).status_code for _ in range(2)]

    assert statuses == [422, 200]


def test_conversations_are_listed_by_last_use_with_their_first_words_or_a_title(app, model):
    for name in ("a", "b", "旅 / c"):
        app.ask(f"About  {name}\nand more", conversation=name)
    app.ask("Back again", conversation="a")
    assert app.put("/conversations", conversation="b", title="Bees")["title"] == "Bees"

    first = app.get("/conversations", limit=2)
    rest = app.get("/conversations", after=first["next"])

    listed = [(each["id"], each["title"]) for each in first["conversations"] + rest["conversations"]]
    assert listed == [("a", "About a and more"), ("旅 / c", "About 旅 / c and more"), ("b", "Bees")]
    assert (rest["next"], len(model.requests)) == (None, 4)
    assert app.get("/conversations", conversation="b")["conversations"] == rest["conversations"]
    assert app.call("PUT", "/conversations", {"conversation": "z", "title": "Z"}).status_code == 404


def test_an_answers_sources_are_there_on_a_retry_and_in_the_history_while_they_are_visible(app):
    app.learn("My locker is 42.", fact("Has locker 42", "My locker is 42"), conversation="gym")
    app.ask("I like plums.", conversation="gym")
    first = app.ask("Which locker?", conversation="new", request_id="r")

    assert {"Has locker 42", "My locker is 42."} <= {source["content"] for source in first["sources"]}
    assert app.ask("Which locker?", conversation="new", request_id="r") == first
    assert app.history(conversation="new")[-1]["sources"] == first["sources"]
    app.post("/hide", text="plums")
    assert "plums" in str(first["sources"]) and "plums" not in str(app.history())


def test_the_history_opens_around_a_message_or_at_a_day_and_pages_both_ways(app):
    days = [{"role": "user", "content": str(day), "at": f"2025-03-{day}T12:00:00Z"} for day in range(10, 20)]
    app.post("/import", messages=days)

    def contents(**query):
        return [message["content"] for message in app.get("/history", **query)["messages"]]

    middle = {"around": app.history()[5]["id"], "limit": 3}
    page = app.get("/history", **middle)
    assert contents(**middle) == ["14", "15", "16"]
    assert contents(after=page["next"]) == ["17", "18", "19"]
    assert contents(after=page["previous"], order="newest", limit=2) == ["13", "12"]
    assert contents(**{"from": "2025-03-18"}) == ["18", "19"]
    assert app.get("/history", **{"from": "2025-01-01"})["previous"] is None


def test_an_answer_follows_its_own_question_in_the_prompt_though_another_came_between(app, model, meanwhile):
    slow = Gate("To one.")
    model.answer(slow, "To two.")
    first = meanwhile(app.ask, "One?")
    with slow:
        app.ask("Two?")
    first.result()

    app.ask("Three?")

    assert spoken(model) == ["One?", "To one.", "Two?", "To two.", "Three?"]


def test_a_line_of_the_persons_that_is_hidden_during_a_regeneration_comes_back(app):
    app.learn("I row on Sundays.", summary="- user: rows boats")
    question = app.history()[0]["id"]
    [line] = app.put("/summary", summary="- user: rows boats, twice weekly")["lines"]
    hide = app.post("/hide", ids=[line["id"]])["hide"]

    app.ask("I sail on Sundays.", replaces=question)
    app.post("/restore", hide=hide)

    assert app.summary() == "- user: rows boats, twice weekly"
