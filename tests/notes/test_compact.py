"""The nightly compaction."""

from tests.harness import Gate, fact, material


def same(*groups, summary=""):
    def reply(request):
        number = {known["text"]: known["number"] for known in material(request)["facts"]}
        listed = [{"keep": number[keep], "same": [number[text] for text in rest]} for keep, *rest in groups]
        return {"summary": summary, "duplicates": listed}

    return reply


def test_a_duplicate_ends_in_favour_of_its_twin_and_nothing_else_can_go(app, model):
    app.set_clock("2026-01-10T12:00:00+00:00")
    for text in (
        "Has a green bike",
        "Owns a green Brompton bike",
        "Drinks oolong tea",
        "Drinks oolong tea daily",
    ):
        app.learn(text)
        app.wait(days=1)
    app.sweep()
    model.fold(same(("Owns a green Brompton bike", "Has a green bike", "Drinks oolong tea")))

    app.night()

    memory = app.get("/memory")
    kept, [ended] = memory["facts"][0], memory["ended"]
    assert app.facts() == ["Owns a green Brompton bike", "Drinks oolong tea", "Drinks oolong tea daily"]
    assert (ended["text"], ended["replaced_by"]) == ("Has a green bike", kept["id"])
    assert (kept["at"][:10], len(kept["sources"])) == ("2026-01-10", 2)
    calls = len(model.requests)
    app.night()
    assert len(model.requests) == calls


def test_a_fact_ends_once_its_date_has_passed(app):
    app.set_clock("2026-01-10T12:00:00+00:00")
    app.learn("Away in Oslo until the 12th.", fact("Away in Oslo", until="2026-01-12"))
    app.wait(days=2)
    app.post("/compact")
    assert app.facts() == ["Away in Oslo"]

    app.wait(days=1)
    app.post("/compact")

    assert (app.facts(), app.get("/memory")["ended"][0]["text"]) == ([], "Away in Oslo")


def test_a_long_summary_is_brought_under_its_limit_but_not_over_a_later_edit(app, model, meanwhile):
    long = "\n".join(f"- user: visited temple number {n}" for n in range(200))
    app.put("/summary", summary=long)
    slow = Gate({"summary": "- user: stale", "duplicates": []})
    model.fold(slow, lambda request: {"summary": material(request)["summary"][-30:], "duplicates": []})
    compacting = meanwhile(app.post, "/compact")
    with slow:
        app.put("/summary", summary=long + "\n- user: typed while it ran")
        app.ask("Said while it ran.")

    assert compacting.result() == {"done": True}
    assert app.summary().endswith("typed while it ran")
    assert len(app.summary()) < 100
    assert "Said while it ran." in app.said()


def test_summaries_are_blanked_thirty_days_after_they_are_superseded(app):
    app.learn("One.", summary="- user: firstwording")
    app.wait(days=20)
    app.learn("Two.", summary="- user: secondwording")
    app.wait(days=20)
    app.sweep()
    app.night()
    assert b"firstwording" in app.stored_bytes()

    app.wait(days=11)
    app.learn("Three.", summary="- user: thirdwording")
    app.sweep()
    app.night()
    app.restart()

    assert b"firstwording" not in app.stored_bytes()
    assert b"secondwording" in app.stored_bytes()
    assert app.summary() == "- user: thirdwording"
