"""The nightly compaction."""

from tests.harness import Gate, fact, material
from tests.notes.scripting import adding, line, number_of, summarize
from tests.standins.model import Failure


def same(keep, *rest):
    def reply(request):
        facts = material(request)["facts"]
        return {
            "duplicates": [
                {"keep": number_of(keep, facts), "same": [number_of(text, facts) for text in rest]}
            ]
        }

    return reply


def find_pins(request):
    shown = material(request)
    return {
        f"secret_{name}": [each["number"] for each in shown[part] if "PIN" in each["text"]]
        for name, part in (("facts", "facts"), ("lines", "summary"))
    }


def test_a_duplicate_ends_in_favour_of_its_twin_and_nothing_else_can_go(app, model):
    app.set_clock("2026-01-10T12:00:00+00:00")
    for text in (
        "Has a green bike",
        "Owns a green Brompton bike",
        "Drinks oolong tea",
        "Drinks oolong tea daily",
    ):
        app.learn(text, fact(text, secret=False))
        app.wait(days=1)
    app.sweep()
    model.note(same("Owns a green Brompton bike", "Has a green bike", "Drinks oolong tea"))

    app.night()

    memory = app.get("/memory")
    kept, [ended] = memory["facts"][0], memory["ended"]
    assert app.facts() == ["Owns a green Brompton bike", "Drinks oolong tea", "Drinks oolong tea daily"]
    assert (ended["text"], ended["replaced_by"]) == ("Has a green bike", kept["id"])
    assert (kept["at"][:10], len(kept["sources"])) == ("2026-01-10", 2)
    calls = len(model.requests)
    app.night()
    assert len(model.requests) == calls
    assert app.post("/forget", ids=[kept["id"]])["count"]["facts"] == 2


def test_a_fact_ends_on_its_last_day_however_late_the_compaction(app):
    app.set_clock("2026-01-10T12:00:00+00:00")
    app.learn("Away in Oslo until the 12th.", fact("Away in Oslo", until="2026-01-12"))
    app.wait(days=2)
    app.post("/compact")
    assert app.facts() == ["Away in Oslo"]

    app.wait(days=100)
    app.post("/compact")

    assert (app.facts(), app.get("/memory")["ended"][0]["ended"][:10]) == ([], "2026-01-12")


def test_notes_that_nobody_has_judged_are_judged_for_secrets_once(app, model):
    app.post("/facts", text="My PIN is 4821")
    app.post("/facts", text="I ski")
    app.post("/facts", text="My PIN badge is red", secret=False)
    app.put("/summary", summary="Door PIN 77\nLikes tea")
    model.default_notes = find_pins

    app.post("/compact")
    app.post("/compact")

    memory = app.get("/memory")
    assert [each["secret"] for each in memory["facts"] + memory["lines"]] == [True, False, False, True, False]
    assert len(model.note_requests) == 1


def test_notes_that_the_provider_refuses_wait_to_be_judged(app, model):
    app.post("/facts", text="My PIN is 4821")
    model.note(Failure(400, "invalid_prompt"))
    assert app.post("/compact") == {"done": True}
    model.default_notes = find_pins

    app.post("/compact")

    assert (app.get("/memory")["facts"][0]["secret"], len(model.note_requests)) == (True, 2)


def test_the_models_lines_are_shortened_but_not_over_a_later_edit(app, model, meanwhile):
    app.learn(
        "I toured temples.", summary="\n".join(f"- user: visited temple number {n}" for n in range(130))
    )
    slow = Gate(adding(line("- user: stale", replaces=list(range(1, 200)))))
    model.note(slow, adding(line("- user: a pilgrimage", replaces=list(range(1, 200)))))
    compacting = meanwhile(app.post, "/compact")
    with slow:
        app.put("/summary", summary=app.summary() + "\nTyped while it ran")

    assert compacting.result() == {"done": True}
    assert app.summary() == "Typed while it ran\n- user: a pilgrimage"
    app.post("/hide", ids=[app.history()[0]["id"]])
    assert app.summary() == "Typed while it ran"


def test_an_idle_memory_whose_lines_the_model_does_not_shorten_is_not_sent_again(app, model):
    app.learn("I toured temples.", summary="\n".join(f"- user: visited temple {n}" for n in range(170)))
    model.default_notes = {"add_lines": []}

    calls = []
    for _ in range(4):
        app.sweep()
        app.night()
        calls.append(len(model.note_requests))

    assert calls[1] == calls[-1] > 1


def test_dropped_lines_are_blanked_after_thirty_days(app):
    def reword(text):
        app.ask("More.")
        summarize(app, adding(line(text, 1), drop=[1]))
        app.sweep()
        app.night()

    for text in ("firstwording", "secondwording"):
        reword(text)
        app.wait(days=20)
    assert b"firstwording" in app.stored_bytes()
    app.wait(days=11)

    reword("thirdwording")
    app.restart()

    assert (b"firstwording" in app.stored_bytes(), b"secondwording" in app.stored_bytes()) == (False, True)
    assert app.summary() == "thirdwording"
