"""When messages are summarized, what the model is shown, and what follows when it fails."""

import json

import pytest

from tests.harness import Gate, fact, material, notes
from tests.notes.scripting import (
    import_said,
    replacing,
    summarize,
)
from tests.standins.model import Cut, Failure


def test_five_exchanges_are_summarized_by_event_and_fewer_by_the_sweep(app, model):
    for n in range(7):
        app.ask(f"Thing {n}")
        app.settle()
    assert (
        [len(material(call)["messages"]) for call in model.note_requests],
        app.get("/memory")["pending"],
    ) == (
        [10],
        4,
    )

    app.restart()
    app.sweep()
    app.sweep()

    assert (len(model.note_requests), app.get("/memory")["pending"]) == (2, 0)


def test_bad_replies_change_nothing_and_the_batch_is_tried_again(app, model):
    app.put("/summary", summary="- user: allergic to shrimp")
    app.ask("My locker is 42.")
    bad = ["", notes("- user: locker\n" * 200), '{"add_lines": [], "facts": [{"te']
    for reply in bad:
        model.note(reply)
        assert app.call("POST", "/summarize").json()["error"]["code"] == "bad_reply"
        assert (app.summary(), app.get("/memory")["pending"]) == ("- user: allergic to shrimp", 2)

    model.note(notes("- user: locker is 42"))

    assert app.post("/summarize") == {
        "summary": "- user: allergic to shrimp\n- user: locker is 42",
        "pending": 0,
    }
    assert all("My locker is 42." in str(call) for call in model.note_requests[:4])


@pytest.mark.parametrize(
    "reply",
    [
        notes("- user: " + "my locker " * 200),
        notes(
            "- user: "
            + "The locker by the third window on the second floor of the old gym is the one that they use. "
            * 200
        ),
        Cut(json.dumps(notes("- user: x"))),
        {"summary": 7},
        "[]",
    ],
)
def test_other_unsound_replies_change_nothing(app, model, reply):
    app.ask("My locker is 42.")
    model.note(reply)

    assert app.call("POST", "/summarize").status_code == 502
    assert app.summary() == ""


@pytest.mark.parametrize(
    "wrapping",
    [
        "```json\n%s\n```",
        "Sure {gladly}! Here it is:\n%s\nAnything else?",
        '<think>{"facts": []}</think>%s',
        'The form is {"add_lines": "a list", "facts": []}, so: %s',
    ],
)
def test_wrapped_json_is_used(app, model, wrapping):
    app.ask("My locker is 42.")
    model.note(
        wrapping % json.dumps(notes("- user: locker is 42", fact("My locker is 42."), "junk", {"text": 1}))
    )

    assert app.post("/summarize")["summary"] == "- user: locker is 42"
    assert app.facts() == ["My locker is 42."]


def test_a_batch_that_keeps_failing_loses_only_its_bad_message_which_stays_searchable(app, model):
    def choke(request):
        texts = [m["text"] for m in material(request)["messages"] if m["from"] == "user"]
        return "" if "Poison pill." in texts else notes("- user: things", *map(fact, texts))

    model.default_notes = choke
    for text in ("Apples grow.", "Poison pill.", "Cherries fall."):
        app.ask(text)
    app.sweep()
    app.sweep()
    app.sweep()
    app.sweep()
    assert len(model.note_requests) == 3  # it backs off

    for _ in range(30):
        app.wait(hours=2)
        app.sweep()

    assert (app.facts(), app.get("/memory")["pending"]) == (["Apples grow.", "Cherries fall."], 0)
    assert app.get("/search", q="poison")["results"][0]["content"] == "Poison pill."


def test_an_outage_never_skips_a_message(app, model):
    app.ask("My locker is 42.")
    model.default_notes = Failure(401)
    for _ in range(20):
        app.wait(hours=2)
        app.sweep()

    assert (len(model.note_requests), app.get("/memory")["pending"]) == (20, 2)


def test_the_summarizer_sees_an_imported_messages_own_date(app, model):
    import_said(app, "I repainted the fence yesterday.", "2025-03-10T09:00:00+00:00")
    model.note(notes("- user: fence", fact("Repainted the fence on 2025-03-09", "I repainted the fence")))

    app.post("/summarize")

    assert material(model.note_requests[0])["messages"][0]["date"] == "2025-03-10 Mon"
    assert app.get("/memory")["facts"][0]["at"].startswith("2025-03-10")


def test_thousands_of_facts_do_not_grow_the_request(app, model):
    for page in range(6):
        facts = [
            {
                "id": f"f{n:010x}",
                "text": f"Plant {n} needs water on day {n % 28}",
                "at": "2025-01-01T00:00:00Z",
            }
            for n in range(500 * page, 500 * page + 500)
        ]
        app.post("/import", facts=facts)
    app.ask("Plant 1234 has died.")

    app.post("/summarize")

    assert len(json.dumps(model.note_requests[0]["messages"])) < 7000
    assert "Plant 1234 needs" in str(material(model.note_requests[0])["facts"])


def test_summarizing_an_import_shows_its_cost_first_and_leaves_calls_for_talking(start_app, model):
    app = start_app(OMOIDE_DAILY_LIMIT="4")
    app.set_clock("2026-05-01T08:00:00+00:00")
    old = [{"role": "user", "content": f"Old {n}", "at": "2024-01-01T00:00:00Z"} for n in range(130)]
    app.post("/import", messages=old)
    cost = app.post("/summarize/imports")
    app.sweep()
    assert (cost["messages"], cost["calls"], cost["days"], model.requests) == (130, 4, 2, [])

    app.post("/summarize/imports", confirm=True)
    app.sweep()

    assert len(model.note_requests) == 2
    app.ask("Can I still talk?")
    app.sweep()
    assert "still talk" in str(model.note_requests[2])
    app.wait(days=1)
    app.sweep()
    assert (len(model.note_requests), app.get("/memory")["pending"]) == (5, 0)
    used = [row["input_tokens"] for row in app.get("/usage")["usage"] if row["purpose"] == "backlog"]
    assert 0 < sum(used) <= cost["input_tokens"]


def test_slow_summarizing_keeps_a_message_and_an_edit_that_came_meanwhile(app, model, meanwhile):
    app.ask("My locker is 42.")
    slow = Gate(notes("- user: stale"))
    model.note(slow, notes("- user: locker, cat"))
    running = meanwhile(app.post, "/summarize")
    with slow:
        app.ask("I have a cat.")
        app.put("/summary", summary="- user: typed by hand")

    assert running.result() == {"summary": "- user: typed by hand\n- user: locker, cat", "pending": 0}
    assert [m["text"] for m in material(model.note_requests[1])["messages"][::2]] == [
        "My locker is 42.",
        "I have a cat.",
    ]


def test_a_message_that_the_provider_refuses_holds_up_no_other(app, model):
    def refuse_poison(request):
        texts = [m["text"] for m in material(request)["messages"] if m["from"] == "user"]
        return Failure(400, "invalid_prompt") if "Poison" in str(request) else notes("", *map(fact, texts))

    model.default_notes = refuse_poison
    for texts in (["Apples grow.", "Poison pill."], ["Cherries fall.", "Dates dry."]):
        for text in texts:
            app.ask(text)
        assert app.post("/summarize")["pending"] == 0

    assert app.facts() == ["Apples grow.", "Cherries fall.", "Dates dry."]


def test_hidden_replaced_and_refused_messages_are_not_shown(app, model):
    model.answer(Failure(400, "invalid_prompt"))
    app.call("POST", "/ask", {"text": "Unwanted, refused."})
    app.post("/hide", ids=[app.ask("Unwanted, hidden.")["question_id"]])
    app.ask("Wanted.", replaces=app.ask("Unwanted, replaced.")["question_id"])

    app.post("/summarize")

    assert ("Wanted." in str(model.note_requests), "Unwanted" in str(model.note_requests)) == (True, False)


def test_it_sees_the_exchange_before_and_the_end_of_a_long_reply(app, model):
    model.answer("Some thoughts. " * 500 + "1. Mochi 2. Kinako")
    app.ask("Name my cat.", conversation="cat")
    app.post("/summarize")
    app.ask("Elsewhere.", conversation="other")
    app.post("/summarize")
    app.ask("The second one.", conversation="cat")

    app.post("/summarize")

    first, _, last = map(material, model.note_requests)
    assert first["messages"][1]["text"].endswith("2. Kinako") and len(first["messages"][1]["text"]) < 2000
    assert [each["text"][-9:] for each in last["before"]] == ["e my cat.", "2. Kinako"]


def test_it_sees_every_standing_fact_so_one_in_other_words_can_end(app, model):
    standing = ["Works at Acme", *(f"Standing fact {n}, {'told at length ' * 6}".strip() for n in range(30))]
    for text in standing:
        app.post("/facts", text=text, standing=True)
    app.ask("Just joined Globex!")

    summarize(app, replacing("Works at Acme", "Just joined Globex!"))

    assert [each["text"] for each in material(model.note_requests[0])["facts"]] == standing
    assert app.facts() == [*standing[1:], "Just joined Globex!"]


def test_a_request_fits_a_small_context_however_large_the_notes(start_app, model):
    app = start_app(OMOIDE_CONTEXT_TOKENS="4096")
    app.put("/summary", summary="\n".join(f"Typed line number {n}" for n in range(500)))
    for n in range(40):
        app.post("/facts", text=f"Standing fact {n} {'word ' * 40}", standing=True)
    import_said(app, "A long story. " * 2000, "2025-01-01T00:00:00Z")

    assert app.post("/summarize")["pending"] == 0

    assert len(model.note_requests) > 1  # the import, and judging the typed notes
    for request in model.note_requests:
        sent = len("".join(turn["content"] for turn in request["messages"])) / 4
        assert sent + request.get("max_tokens", request.get("max_completion_tokens")) < 4096


@pytest.mark.parametrize(
    "misfit",
    [
        {"add_lines": [{"line": "- user: moved"}], "drop_lines": [], "facts": []},
        {"add_lines": ["- user: moved"], "drop_lines": [], "facts": []},
        {"add_lines": "- user: moved", "drop_lines": [], "facts": []},
        {"lines": [{"text": "- user: moved"}], "facts": []},
        {"add_lines": [], "drop_lines": [], "facts": [{"text": "I moved to Sendai."}]},
    ],
)
def test_notes_under_other_names_are_a_failed_batch_and_not_an_empty_one(app, model, misfit):
    app.ask("I moved to Sendai.")
    model.note(misfit, notes("- user: moved", fact("I moved to Sendai.")))

    assert app.call("POST", "/summarize").json()["error"]["code"] == "bad_reply"
    app.post("/summarize")

    assert app.facts() == ["I moved to Sendai."]
