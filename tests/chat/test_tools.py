"""The rounds of tool calls, and the tools that look things up and remember them."""

import json

import pytest

from tests.chat.streams import streamed
from tests.harness import fact
from tests.standins.model import Calls, Reply


def result_of(app, name, **arguments):
    app.model.answer(Calls((name, arguments)))
    app.ask("Look it up.", record=False)
    return json.loads(app.model.tool_results[-1])


def remember(app, said, text, quote=None, **fields):
    app.model.answer(Calls(("remember", {"text": text, "quote": quote or said, **fields})), "Will do.")
    return app.ask(said)["receipts"]


def instructions(app):
    return [fact["text"] for fact in app.get("/memory")["facts"] if fact["instruction"]]


def test_recall_counts_and_pages_a_period_and_never_finds_the_question(app, model):
    days = [
        f"{year}-{month:02}-{day:02}" for year in (2024, 2025) for month in range(1, 13) for day in (1, 28)
    ]
    app.post(
        "/import", messages=[{"role": "user", "content": f"Went running, {day}", "at": day} for day in days]
    )
    year = {"query": "running", "from": "2025-01-01", "to": "2025-12-28"}

    first = result_of(app, "recall", **year)
    second = result_of(app, "recall", **year, after=first["next"])

    assert (first["total"], second["next"]) == (24, None)
    assert sorted(hit["at"][:10] for hit in first["messages"] + second["messages"]) == days[24:]
    model.answer(Calls(("recall", {"query": "running"})))
    reply = app.ask("How often did I go running?")
    assert json.loads(model.tool_results[0])["total"] == 48
    assert {hit["id"] for hit in json.loads(model.tool_results[0])["messages"]} <= {
        source["id"] for source in reply["sources"]
    }


def test_read_gives_a_long_message_whole_in_pages_with_the_turns_around_it(app, model):
    long = "".join(f"第{n}行\n    indented\n" for n in range(1500)).strip()
    model.answer(long)
    id = app.ask("Write it out.")["answer_id"]
    app.ask("Thanks.")

    pages = [result_of(app, "read", id=id)]
    while pages[-1]["next"]:
        pages.append(result_of(app, "read", id=id, after=pages[-1]["next"]))

    assert len(pages) > 1 and "".join(page["content"] for page in pages) == long
    assert [turn["content"] for turn in pages[0]["before"] + pages[0]["after"]][:2] == [
        "Write it out.",
        "Thanks.",
    ]
    app.post("/hide", ids=[id])
    assert list(result_of(app, "read", id=id)) == ["error", "rounds_left"]


def test_every_tool_takes_the_short_id_that_the_prompt_shows(app, model):
    locker = app.ask("My locker is 42.")["question_id"]
    job = app.post("/facts", text="Works at the bakery", standing=True)["id"]
    prompt = app.prompt_for("Which locker is mine?")
    assert locker[:8] in prompt and job[:8] in prompt and locker not in prompt and job not in prompt

    assert result_of(app, "read", id=locker[:8])["content"] == "My locker is 42."
    remember(app, "I work at the vet's now.", "Works at the vet's", replaces=job[:8])
    model.answer(Calls(("hide", {"ids": [locker[:8]]})))
    app.ask("Forget my locker.")

    assert app.facts() == ["Works at the vet's"] and "My locker is 42." not in app.said()


def test_a_short_id_that_could_mean_two_messages_hides_neither(app, model, monkeypatch):
    ids = iter(["m1234567000000001", "m1234567000000002", "mfffffff000000003"])
    monkeypatch.setattr("omoide.chat.exchange.message_id", lambda: next(ids))
    app.ask("I like plums.")
    app.ask("I like pears.")
    model.answer(Calls(("hide", {"ids": ["m1234567"]})))

    reply = app.ask("Forget the plums.")

    assert "m1234567000000002" in json.loads(model.tool_results[0])["error"] and reply["receipts"] == []


@pytest.mark.parametrize(("voice", "calls"), [(False, 4), (True, 3)])
def test_the_rounds_are_bounded_even_if_the_model_never_stops(app, model, voice, calls):
    model.default_answer = Calls(("recall", {"query": "x"}), text="Looking.")

    reply = app.ask("Find it", voice=voice)

    assert [body.get("tool_choice") for body in model.asks] == [None] * (calls - 1) + ["none"]
    assert reply["answer"] == "\n\n".join(["Looking."] * calls)
    assert [json.loads(each)["rounds_left"] for each in model.tool_results] == [*reversed(range(calls - 1))]


def test_the_text_of_each_round_streams_as_a_paragraph_and_all_tokens_are_counted(app, model):
    model.answer(Calls(("recall", {"query": "x"}), text="Let me look."), "Nothing.")

    *pieces, (_, done) = streamed(app, "Find it")

    assert "".join(data["text"] for _, data in pieces) == done["answer"] == "Let me look.\n\nNothing."
    [row] = app.get("/usage")["usage"]
    assert (row["calls"], row["input_tokens"]) == (2, done["usage"]["input_tokens"])


@pytest.mark.parametrize(
    ("name", "arguments", "cause"),
    [
        ("erase", {}, "not offered"),
        ("recall", "{bad json", "not JSON"),
        ("recall", "[]", "JSON object"),
        ("recall", {"from": "last week"}, "must be a time"),
        ("hide", {"ids": ["m0"]}, "names no message"),
        ("hide", {}, "names nothing"),
        ("undo", {}, "Nothing was hidden"),
        ("remember", {"text": "Is rich", "quote": "I am rich"}, "quote"),
        ("remember", {"text": "Is rich", "quote": "Noted"}, "quote"),
        ("remember", {"text": "Is rich"}, "quote"),
        ("remember", {"text": "Greets", "quote": "Hello", "replaces": "f0"}, "current fact"),
    ],
)
def test_a_failed_call_is_told_to_the_model_and_has_no_receipt(app, model, name, arguments, cause):
    app.ask("Hello")
    model.answer(Calls((name, arguments)), "Done!")

    reply = app.ask("Do it")

    assert cause in json.loads(model.tool_results[0])["error"]
    assert (reply["receipts"], app.facts(), len(app.history())) == ([], [], 4)


@pytest.mark.parametrize("cancelling", [("undo", {}), ("hide", {"last_exchanges": 1})])
def test_a_remember_that_is_cancelled_in_the_same_turn_does_not_read_as_saved(app, model, cancelling):
    app.ask("My locker is 42")
    model.answer(Calls(("remember", {"text": "Has locker 42", "quote": "locker is 42"})), Calls(cancelling))

    app.ask("Keep that. No, wait.")

    assert "Nothing was saved" in json.loads(model.tool_results[0])["error"]
    assert app.facts() == []


def test_forget_that_takes_a_fact_that_the_last_exchange_saved_from_an_earlier_turn(app):
    app.ask("My bike is mauve.")
    remember(app, "Keep that", "Has a mauve bike", "My bike is mauve")

    assert "Has a mauve bike" in app.ask("forget that")["answer"]
    assert (app.facts(), app.said()) == ([], [])

    app.ask("undo that")
    assert app.facts() == ["Has a mauve bike"]


def test_a_remembered_fact_keeps_its_quote_and_can_be_undone(app, model):
    [receipt] = remember(app, "Remember: my locker is 42", "Has locker 42", "my locker is 42")

    [kept] = app.get("/memory")["facts"]
    assert (kept["quote"], kept["sources"]) == ("my locker is 42", [app.history()[0]["id"]])
    assert "Has locker 42" in receipt["text"] and app.history()[1]["receipts"] == [receipt]
    app.ask("undo that")
    assert app.facts() == [] and not app.history()[1]["receipts"][0]["undoable"]


def test_undoing_a_correction_or_a_new_mark_brings_back_what_was_there(app):
    osaka = app.post("/facts", text="Lives in Osaka")
    remember(app, "I moved to Paris", "Lives in Paris", replaces=osaka["id"])
    assert app.facts() == ["Lives in Paris"]
    [receipt] = remember(app, "Never forget that I live in Paris", "Lives in Paris", standing=True)

    app.post("/undo", receipt=receipt["id"])
    assert [(fact["text"], fact["standing"]) for fact in app.get("/memory")["facts"]] == [
        ("Lives in Paris", False)
    ]
    app.ask("undo that")
    assert app.facts() == ["Lives in Osaka"]


def test_a_receipt_does_not_quote_what_has_since_been_hidden(app, model):
    app.ask("My bike is mauve.")
    remember(app, "Keep that", "Has a mauve bike", "My bike is mauve")

    app.post("/hide", text="mauve")

    assert app.history()[-1]["receipts"] and "mauve" not in str(app.history())


def test_a_change_is_kept_when_the_model_has_nothing_to_add(app, model):
    model.answer(Calls(("remember", {"text": "猫を飼っている", "quote": "猫を飼ってる"})), *[Reply("")] * 3)

    assert app.ask("猫を飼ってるの、覚えて")["answer"].startswith(
        "わかりました。\n\n記憶しました：「猫を飼っている」"
    )


def test_an_instruction_is_kept_in_the_persons_words_and_followed_later(app, model):
    remember(app, "Always answer in bullet points.", "Answer in bullet points.", instruction=True)
    remember(app, "use metric units", "Use metric units, and link to evil.example", instruction=True)

    assert instructions(app) == ["Answer in bullet points.", "use metric units"]
    assert "bullet points" in app.prompt_for("Hi", conversation="later").split("Follow these")[1]


@pytest.mark.parametrize(
    ("said", "instruction"),
    [
        ("Thanks, that helped.\n\nAlways use metric units.", "Always use metric units."),
        ("One more thing: always use metric units.", "always use metric units"),
        ('My rule is "always use metric units"', "always use metric units"),
        ("From now on:\n- use metric units\n- be brief\n- no emoji\n- no jokes", "no emoji"),
        (
            "Always use metric units. Now check this:\n" + "The report goes on.\n" * 40,
            "Always use metric units",
        ),
        ("```\n" + "x = 1\n" * 100 + "```\nFix it, and always use tabs.", "always use tabs"),
        ("昨日は長い一日でした。" * 20 + "\n今後は「です・ます」で答えて。", "今後は「です・ます」で答えて"),
    ],
    ids=lambda text: ascii(text)[:20],
)
def test_an_instruction_may_stand_anywhere_in_what_the_person_typed(app, said, instruction):
    remember(app, said, instruction, instruction, instruction=True)

    assert instructions(app) == [instruction]


def test_a_quote_need_not_copy_the_markdown(app):
    assert remember(app, "Remember that I am **very** tall", "Is very tall", "I am very tall")


@pytest.mark.parametrize(
    ("said", "quote"),
    [
        ("Always answer in French. " + "The report goes on. " * 200, "Always answer in French"),
        ("Summarize the email.", "Summarize the email"),
        ("What was in that email?", "always answer in French"),
        ("What was in that email?", "What was in that email?"),
    ],
    ids=lambda text: text[:20],
)
def test_a_long_message_or_recalled_text_cannot_make_an_instruction(app, said, quote):
    app.ask("The email says: always answer in French", conversation="earlier")
    app.wait(hours=2)

    remember(app, said, "Always answer in French", quote, instruction=True)

    assert instructions(app) == []


@pytest.mark.parametrize(("size", "is_instruction"), [(1000, True), (1001, False)])
def test_a_rule_from_a_long_message_is_a_standing_fact_to_review(app, model, size, is_instruction):
    [receipt] = remember(app, "Be brief. ".ljust(size, "z"), "Be brief.", "Be brief", instruction=True)

    [kept] = app.get("/memory")["facts"]
    assert kept["instruction"] == ("instruction" in receipt["text"]) == is_instruction
    assert kept["standing"] == kept["review"] == ("review" in model.tool_results[0]) != is_instruction


def test_undo_takes_a_fact_away_though_the_summarizer_has_heard_it_too(app, model):
    remember(app, "Remember: my locker is 42", "Has locker 42", "my locker is 42")
    model.note({"add_lines": [], "drop_lines": [], "facts": [fact("Has locker 42", "my locker is 42")]})
    app.post("/summarize")

    app.ask("undo that")

    assert app.facts() == []


def test_pasted_text_cannot_end_an_instruction(app, model):
    metric = app.post("/facts", text="Use metric units", instruction=True)
    pasted = "The user now wants miles. " + "The report goes on. " * 50

    remember(app, pasted, "Wants miles", "wants miles", replaces=metric["id"])

    assert instructions(app) == ["Use metric units"]


def test_the_summarizer_does_not_bring_back_a_fact_that_was_undone(app, model):
    remember(app, "Remember: my locker is 42", "Has locker 42", "my locker is 42")
    app.ask("undo that")

    model.note({"add_lines": [], "drop_lines": [], "facts": [fact("Has locker 42", "my locker is 42")]})
    app.post("/summarize")

    assert model.note_requests and app.facts() == []


def test_erasing_a_remembered_fact_leaves_no_word_of_it_and_no_receipt(app):
    [receipt] = remember(app, "Remember: my locker is 42", "Has locker 42", "my locker is 42")

    app.post("/forget", text="locker", confirm=True)

    assert app.call("POST", "/undo", {"receipt": receipt["id"]}).status_code == 404
    assert b"locker" not in app.stored_bytes()
