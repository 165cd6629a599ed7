"""A hide is one act, and only a filter."""

import json

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.harness import fact


def state(app):
    memory = app.get("/memory")
    return app.history(), memory["facts"], memory["ended"], memory["lines"]


def test_hidden_things_leave_every_prompt_and_the_gist_until_restored(app, model, github):
    app.link()
    model.answer("A lamp, got it.")
    app.learn("The surprise gift is a lamp.")
    app.learn("My cat is called Kinako.")
    before, calls = state(app), len(model.requests)

    app.post("/hide", ids=[before[1][0]["id"]])
    app.sweep()
    app.restart()

    shown = app.prompt_for("What is the surprise gift?"), app.get("/search", q="lamp"), state(app)
    assert "lamp" not in json.dumps([shown, model.requests[calls:], github.gist.files])
    assert "Kinako" in app.summary()

    app.post("/restore", ids=[before[1][0]["id"]])

    assert state(app) == before
    assert app.get("/hidden") == {"hides": [], "next": None, "messages": [], "facts": []}


def test_hiding_small_talk_changes_no_other_line(app):
    app.learn("I like jam.")
    app.put("/summary", summary="# Mine\nNever suggest alcohol\n" + app.summary())
    before = app.summary()
    app.learn("What is 2+2?", fact("Not said"))

    app.post("/hide", text="What is 2+2?")
    assert app.summary() == before

    app.post("/restore", text="2+2")
    assert app.summary() == before + "\n- user: What is 2+2?"


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow])
@given(
    words=st.lists(st.sampled_from(["Aya", "lamp", "4471", "Sendai", "tea"]), min_size=1, max_size=4),
    data=st.data(),
)
def test_hides_undone_in_any_order_change_nothing_and_each_holds_until_then(app, words, data):
    if not app.history():
        for said in (
            "Aya wants a lamp.",
            "Aya's door code is 4471.",
            "I drink tea in Sendai.",
            "Sendai, 4471.",
        ):
            app.learn(said)
    before = state(app)

    hides = {app.post("/hide", text=word)["hide"]: word for word in words}
    hides.pop(None, None)
    for id in data.draw(st.permutations(list(hides))):
        assert not any(word in str(state(app)) for word in hides.values() if not word.isdigit())
        app.post("/restore", hide=id)
        del hides[id]

    assert state(app) == before


def test_a_preview_hides_nothing(app):
    app.ask("My cat is ill.")

    preview = app.post("/hide", text="cat", confirm=False)

    assert (preview["count"]["messages"], preview["hide"], app.said()) == (2, None, ["My cat is ill."])


def test_every_hide_is_listed_as_one_act_newest_first_in_pages(app):
    ids = [app.post("/hide", ids=[app.post("/facts", text=f"Fact {n}")["id"]])["hide"] for n in range(25)]

    first = app.get("/hidden")
    second = app.get("/hidden", after=first["next"])

    assert [act["id"] for act in first["hides"] + second["hides"]] == ids[::-1]
    assert ([each["text"] for each in second["hides"][-1]["facts"]], second["next"]) == (["Fact 0"], None)


def test_all_of_a_large_hide_can_be_reached(app):
    for part in range(2):
        said = [{"role": "user", "content": f"Tea {part} {n}", "at": "2024-01-01T00:00Z"} for n in range(300)]
        app.post("/import", messages=said)
    id = app.post("/hide", text="tea")["hide"]

    first = app.get("/hidden", hide=id)
    second = app.get("/hidden", hide=id, after=first["next"])

    assert (len({m["id"] for m in first["messages"] + second["messages"]}), second["next"]) == (600, None)


def test_restoring_one_fact_does_not_give_away_another_from_the_same_message(app):
    app.learn("I smoke cigars and I collect stamps.", fact("I smoke cigars"), fact("I collect stamps"))
    ids = [each["id"] for each in app.get("/memory")["facts"]]
    app.post("/hide", ids=ids)

    app.post("/restore", ids=ids[1:])

    assert app.facts() == ["I collect stamps"]
    assert "cigars" not in str(state(app))


def test_one_of_two_hidden_copies_can_be_restored(app):
    for _ in range(2):
        app.ask("I smoke cigars.")
    first = app.history()[0]["id"]
    app.post("/hide", text="cigars")

    app.post("/restore", ids=[first])

    assert [m["content"] for m in app.history()] == ["I smoke cigars.", "Noted."]
