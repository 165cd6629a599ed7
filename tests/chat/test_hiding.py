"""Forgetting in a chat: the fixed commands, the `hide` tool, receipts, and undoing."""

import json

import pytest

from tests.chat.streams import streamed
from tests.harness import Client, fact, notes
from tests.standins.model import Calls, Failure, Stall

HIDE_LAST = Calls(("hide", {"last_exchanges": 1}))


def hide_what_was_found(body):
    found = json.loads(body["messages"][-1]["content"])
    return Calls(("hide", {"ids": [each["id"] for each in found["facts"] + found["messages"]]}))


@pytest.mark.parametrize(
    ("forget", "undo", "how"),
    [("Forget that!", " UNDO  that… ", "undo that"), ("今のは忘れて。", "元に戻して！", "元に戻して")],
)
def test_the_commands_act_on_this_conversation_with_no_model(start_app, model, forget, undo, how):
    app = start_app(OMOIDE_DAILY_LIMIT="2")
    app.ask("My PIN is 4455.")
    app.user("demo").ask("I like plums.")

    reply = app.ask(forget)

    [receipt] = reply["receipts"]
    assert "My PIN is 4455." in receipt["text"] and how in receipt["text"]
    assert reply["answer"].endswith(receipt["text"]) and how in reply["speech"]
    assert app.said() == ["I like plums."]
    assert [each["kind"] for each in app.ask(undo)["receipts"]] == ["undo"]
    assert (app.said(), len(model.requests)) == (["My PIN is 4455.", "I like plums.", undo], 2)
    app.ask(forget)
    assert app.said() == ["I like plums.", undo]


@pytest.mark.parametrize(
    "text", ["Forget Italian", "Oh well, forget it", "forget that plan", "仕事のことは忘れて", "undo that"]
)
def test_other_words_go_to_the_model_and_hide_nothing_by_themselves(app, model, text):
    app.ask("My wife is Italian, and 仕事 is a plan.")

    assert app.ask(text)["receipts"] == []
    assert (len(app.history()), len(model.asks)) == (4, 2)


def test_with_nothing_to_forget_the_command_says_so(app):
    app.ask("Said elsewhere.", conversation="other")
    private = {"record": False, "history": [{"role": "user", "content": "A secret."}]}

    for fields in ({"conversation": "new"}, private, private | {"conversation": "other"}):
        assert "nothing was hidden" in app.ask("forget that", **fields)["answer"]
    assert "Said elsewhere." in app.said()


def test_the_tool_hides_with_a_receipt_and_undoing_restores_all(app, model):
    app.learn("I earn 52k.", fact("Earns 52k", "I earn 52k"))
    before = app.history(), app.facts(), app.summary()
    model.answer(HIDE_LAST, "It is gone.")

    *pieces, (_, reply) = streamed(app, "Don't remember that")

    assert "".join(data["text"] for _, data in pieces) == reply["answer"]
    assert reply["answer"] == "It is gone.\n\n" + reply["receipts"][0]["text"]
    assert "52k" not in model.prompt
    assert (app.history(), app.facts(), app.summary()) == ([], [], "")
    model.answer(Calls(("undo", {})), "It is back.")
    app.ask("Actually, keep it")
    assert (app.history()[:2], app.facts(), app.summary()) == before
    assert app.history()[-1]["content"] == "It is back."
    assert "I earn 52k." in app.history()[-1]["receipts"][0]["text"]
    assert "in memory" not in app.prompt_for("Thanks")


def test_what_one_round_hid_is_in_no_later_round_and_no_stored_reply(app, model):
    app.learn("I take sertraline.", fact("Takes sertraline", "I take sertraline", standing=True))
    app.ask("I like plums.", conversation="now")
    look = Calls(("recall", {"query": "sertraline"}), text="Looking for sertraline.")
    model.answer(look, hide_what_was_found, Calls(("recall", {})), "I forgot the sertraline.")

    app.ask("Forget my medication", conversation="now")

    assert "sertraline" not in str(model.asks[-2:]) and "plums" in model.tool_results[-1]
    assert "sertraline" not in str(app.history()) + app.prompt_for("What do I take?")


def test_a_search_for_something_else_outlasts_a_hide_in_the_same_answer(app, model):
    app.ask("The shed's padlock is green.", conversation="earlier")
    app.ask("I earn 52k.", conversation="now")
    model.answer(Calls(("recall", {"query": "shed padlock"})), HIDE_LAST, "Green.")

    app.ask("Forget that, and what colour was it?", conversation="now")

    assert "shed padlock" in str(model.asks[-1]) and "green" in model.tool_results[0]


def test_a_message_can_ask_to_be_forgotten_itself(app, model):
    model.answer(Calls(("hide", {"this_message": True})), "Try a calm talk.")

    [receipt] = app.ask("Tom and I had a row. Any advice? Don't keep this.")["receipts"]

    assert app.history() == []
    app.post("/undo", receipt=receipt["id"])
    assert len(app.history()) == 2


def test_changes_are_made_with_the_answer_and_once_however_often_it_is_asked_for(app, model):
    app.ask("One.")
    app.ask("Two.")
    model.answer(HIDE_LAST, Failure(401), HIDE_LAST, "Done.")
    assert app.call("POST", "/ask", {"text": "Drop that", "request_id": "r"}).status_code == 502
    assert app.get("/hidden")["hides"] == []

    first = app.ask("Drop that", request_id="r")

    assert app.ask("Drop that", request_id="r") == first
    assert (app.said(), len(app.get("/hidden")["hides"])) == (["One."], 1)


def test_a_fact_learned_while_the_answer_is_written_goes_too(app, model):
    app.ask("I earn 52k.")

    def summarize_meanwhile(_body):
        model.note({"add_lines": [], "drop_lines": [], "facts": [fact("Has a good salary", "I earn 52k")]})
        app.post("/summarize")
        assert app.facts() == ["Has a good salary"]
        return "Done."

    model.answer(HIDE_LAST, summarize_meanwhile)
    app.ask("Drop that")

    assert app.facts() == []


def test_at_most_a_hundred_things_are_named_in_a_turn(app, model):
    app.post(
        "/import", messages=[{"role": "user", "content": f"Note {n}", "at": "2024-01-01"} for n in range(105)]
    )
    ids = [message["id"] for message in app.history()]
    model.answer(Calls(("hide", {"ids": ids[:95]})), Calls(("hide", {"ids": ids[95:]})), "All gone.")

    [receipt] = app.ask("Forget my notes")["receipts"]

    assert "At most 100" in model.tool_results[-1] and "92 more" in receipt["text"]
    assert len(app.said()) == 10


def test_a_receipt_is_undone_once_by_its_id(app):
    app.ask("猫の名前はもなか。")
    [receipt] = app.ask("今のは忘れて")["receipts"]

    undone = app.post("/undo", receipt=receipt["id"])["receipt"]

    assert (undone["text"], app.said()) == (
        "記憶に戻しました：「猫の名前はもなか。」。",
        ["猫の名前はもなか。"],
    )
    assert app.call("POST", "/undo", {"receipt": receipt["id"]}).status_code == 409
    kept = app.post("/facts", text="Owns a kayak")
    assert app.call("POST", "/undo", {"receipt": kept["id"]}).status_code == 404


def test_off_the_record_only_a_hide_is_stored_and_its_receipt_reaches_no_model(app, model):
    pin = app.ask("My PIN is 4455.")["question_id"]
    remember = ("remember", {"text": "Likes walruses", "quote": "walruses"})
    model.answer(Calls(remember, ("hide", {"ids": [pin]})), "Done.")

    reply = app.ask("I like walruses. Forget my PIN.", record=False, history=[])

    assert "failed" in model.tool_results[0] and (app.history(), app.facts()) == ([], [])
    assert b"walrus" not in app.stored_bytes() and "4455" in reply["answer"]
    history = [{"role": "user", "content": "Forget it."}, {"role": "assistant", "content": reply["answer"]}]
    assert "4455" not in app.prompt_for("Thanks", history=history)


def test_a_model_without_tools_is_told_that_it_cannot_forget(app, model):
    model.takes_tools = False

    prompt = app.prompt_for("Please forget my salary")

    assert "cannot forget" in prompt and "forget that" in prompt and model.tools == []


def test_by_voice_one_round_can_hide_an_earlier_turn_even_if_time_then_runs_out(start_app, model):
    app = start_app(OMOIDE_TIMEOUT="1")
    pills = app.ask("I take sertraline.")["question_id"]
    app.ask("I like plums.")
    model.answer(Calls(("hide", {"ids": [pills]})), Stall())

    reply = app.ask("Forget my medication", voice=True)

    assert pills[:8] in str(model.asks[-2]) and "Hidden from memory: 2 messages" in reply["speech"]
    assert (reply["more"], app.said()) == (True, ["I like plums."])


def test_a_line_drawn_from_the_request_while_it_was_answered_goes_too(app, model):
    app.learn("I see a therapist.", summary="- user: sees a therapist")

    def summarize_and_hide(_):
        model.note(notes("- user: wants the therapist forgotten"))
        app.post("/summarize")
        return HIDE_LAST

    model.answer(summarize_and_hide, "Done.")
    app.ask("Forget about my therapist.")

    assert app.summary() == ""


def test_a_question_that_is_erased_before_its_tool_runs_leaves_nothing(app, model):
    def erase_and_remember(_):
        app.post("/forget", text="Kinako", confirm=True)
        return Calls(("remember", {"text": "The cat is Kinako.", "quote": "My cat is Kinako."}))

    model.answer(erase_and_remember)
    reply = app.call("POST", "/ask", {"text": "My cat is Kinako."})

    assert (reply.status_code, reply.json()["error"]["reason"]) == (409, "exchange_forgotten")
    assert app.facts() == []


def test_forget_that_off_the_record_does_not_take_a_stored_exchange_for_the_last(app):
    app.ask("I like tea.")
    app.ask("I have a lump.", record=False)

    reply = app.ask("forget that", record=False)

    assert (reply["receipts"], app.said()) == ([], ["I like tea."])


MOVE = "We moved to Sendai. Mio is allergic to eggs. My PIN is 447158."


@pytest.mark.parametrize("by_id", [True, False])
def test_the_model_hides_just_some_words_and_is_shown_them_no_more(app, model, by_id):
    id = app.ask(MOVE)["question_id"]
    part = {"quote": "My PIN is 447158."} | ({"id": id[:8]} if by_id else {})
    model.answer(Calls(("hide", {"parts": [part]})), "Done.")

    [receipt] = app.ask("Forget just the PIN")["receipts"]

    assert "447158" not in str(model.asks[-1]) + receipt["text"] and "part of 1 message" in receipt["text"]
    assert app.said() == ["We moved to Sendai. Mio is allergic to eggs. […]"]
    app.ask("undo that")
    assert app.said() == [MOVE, "undo that"]


def test_the_model_and_the_receipt_are_told_what_may_remain_until_nothing_does(app, model):
    said = [{"role": "user", "content": f"Dinner {n} with Varnok.", "at": "2024-01-01"} for n in range(24)]
    app.post("/import", messages=said)
    ids = [message["id"] for message in app.history()]
    model.answer(Calls(("hide", {"ids": ids[:20]})), "All gone.")

    [receipt] = app.ask("Forget him")["receipts"]

    offered = json.loads(model.tool_results[-1])["maybe"]
    assert {each["id"] for each in offered} == set(ids[20:])
    assert "20 messages" in receipt["text"] and "More may remain" in receipt["text"]
    model.answer(Calls(("hide", {"ids": [each["id"] for each in offered]})), "Now it is.")
    assert "remain" not in app.ask("The rest too")["receipts"][0]["text"]
    assert app.history() == []


def test_no_receipt_shows_a_secret_and_nothing_hidden_is_spoken(app, model):
    code = {"text": "The shed code is 730264", "quote": "shed code is 730264", "secret": True}
    model.answer(Calls(("remember", code)), "Saved.")
    saved = app.ask("The shed code is 730264, remember it.")
    model.answer(Calls(("hide", {"ids": [app.get("/memory")["facts"][0]["id"]]})), "Done. It was 730264.")

    reply = app.ask("Forget the shed code", voice=True)

    assert reply["speech"].startswith("Done.") and "1 fact" in reply["speech"]
    shown = [saved["receipts"], reply["receipts"], reply["speech"], app.ask("undo that")["answer"]]
    assert "730264" not in str(shown) and "a secret" in shown[-1]


def test_a_receipt_reads_differently_once_it_is_undone(app, model):
    model.answer(Calls(("remember", {"text": "Owns a kayak", "quote": "my kayak"})), "Saved.")
    [receipt] = app.ask("Remember my kayak")["receipts"]

    app.post("/undo", receipt=receipt["id"])

    [now] = app.history()[1]["receipts"]
    assert (now["text"], now["undoable"]) == ("No longer saved: “Owns a kayak”.", False)


def test_a_forget_leaves_a_wordless_line_in_its_conversation_until_it_is_undone(app):
    app.ask("I see a therapist.", conversation="one")
    app.ask("forget that", conversation="one")
    app.restart()

    [notice] = app.get("/history", conversation="one")["notices"]

    [receipt] = notice["receipts"]
    assert (receipt["text"], receipt["undoable"]) == ("Hidden from memory: 2 messages.", True)
    app.post("/undo", receipt=receipt["id"])
    assert (app.said(), app.get("/history", conversation="one")["notices"]) == (["I see a therapist."], [])


def test_a_model_that_cannot_undo_a_hide_is_told_how_the_person_can(app, model):
    app.post("/hide", ids=[app.ask("I see a therapist.", conversation="one")["question_id"]])
    model.answer(Calls(("undo", {})), "I cannot.")

    app.ask("Bring back what I hid", conversation="two")

    assert "omoide restore" in model.tool_results[-1]


def test_a_model_cannot_tell_a_right_guess_at_a_hidden_part_from_a_wrong_one(app, model):
    id = app.ask(MOVE)["question_id"]
    app.post("/hide", parts=[{"id": id, "quote": "447158"}])
    model.answer(
        Calls(*(("hide", {"parts": [{"id": id, "quote": f"PIN is {n}"}]}) for n in (447158, 9))), "No."
    )

    app.ask("Guess")

    right, wrong = (json.loads(result)["error"] for result in model.tool_results[-2:])
    assert right == wrong


@pytest.mark.parametrize("also", ["nothing", "ids", "last_exchanges"])
def test_a_quote_takes_only_its_words_however_the_model_says_where_they_are(app, model, also):
    app.ask("My plumber is on 090-1234-9999.")
    id = app.ask("Mio is allergic to eggs. My PIN is 1234.")["question_id"]
    where = {"nothing": {}, "ids": {"ids": [id]}, "last_exchanges": {"last_exchanges": 1}}[also]
    model.answer(Calls(("hide", {"parts": [{"quote": "1234"}], **where})), "Done.")

    app.ask("Forget just the PIN")

    assert app.said() == ["My plumber is on 090-1234-9999.", "Mio is allergic to eggs. My PIN is […]."]
    assert "keeps all its other words" in model.tool_results[-1]


@pytest.mark.parametrize(
    ("secret", "question", "answer"),
    [
        ("7731", "Shed?", "It is 7731."),
        ("7731", "Is 7731 safe?", "Yes."),
        ("カワセミ", "何？", "カワセミです。"),
    ],
)
def test_no_receipt_quotes_a_message_that_repeats_a_secret(app, model, secret, question, answer):
    app.learn(f"Shed: {secret}", fact(f"Shed: {secret}", secret=True), conversation="shed")
    model.answer(answer)
    asked = app.ask(question, conversation="now")
    model.answer(Calls(("hide", {"ids": [asked["question_id"], asked["answer_id"]]})), "Done.")

    replies = [app.ask(text, conversation="now") for text in ("Forget this talk", "undo that")]

    assert [len(each["receipts"]) for each in replies] == [1, 1]
    assert secret not in str([(each["answer"], each["speech"]) for each in replies])


def test_a_receipt_does_not_tell_a_confined_key_that_it_has_guessed_a_secret(app):
    app.learn("Shed: 7731", fact("Shed: 7731", secret=True), conversation="shed")
    confined = Client(app.url, app.post("/keys", persona="default")["key"])
    confined.ask("Is it 7731?", conversation="guess")

    assert "Is it 7731?" in confined.ask("forget that", conversation="guess")["answer"]
