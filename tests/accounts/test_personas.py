"""Personas' names as people type them, and changes to one persona from two devices."""

from urllib.parse import quote

import pytest


def save(app, name, **fields):
    return app.call("PUT", f"/personas/{quote(name, safe='')}", {"prompt": "You teach.", **fields})


@pytest.mark.parametrize(
    ("name", "typed_later"),
    [
        ("English Tutor", " english  TUTOR"),
        ("ミク・ちゃん", "ﾐｸ･ちゃん"),
        ("Dr. O'Neil (GP) & co", "dr. o’neil (gp) & co"),
        ("Zoé", "Zoe\u0301"),
        ("हिन्दी शिक्षक", "हिन्दी\u3000शिक्षक"),
    ],
)
def test_persona_has_the_name_that_was_typed_everywhere(app, name, typed_later):
    assert save(app, name).json()["title"] == name
    assert save(app, name.lower(), prompt="You coach.").json()["title"] == name

    app.ask("Hello", persona=typed_later)
    app.post("/chat/completions", model=name, messages=[{"role": "user", "content": "Again"}])

    assert app.said(persona=name) == ["Hello", "Again"]
    assert app.get(f"/models/{quote(name)}")["id"] == name.lower()
    assert [row["persona"] for row in app.get("/usage")["usage"]] == [name.lower()]
    assert save(app, typed_later, base="new").status_code == 409


def test_name_with_spaces_names_its_files_in_the_gist(app, github):
    save(app, "Dr. Tutor")
    app.post("/facts", text="Studies Welsh.", secret=False, persona="dr. tutor")

    app.link()

    [gist] = github.gists.values()
    assert "Studies Welsh." in gist.files["omoide.dr. tutor.facts.md"]


@pytest.mark.parametrize("name", ["a/b", "what?", "-x", "=1+1", "a\x00b", "a\u202eb", "x" * 33])
def test_name_that_cannot_be_a_file_or_an_address_is_refused(app, name):
    assert save(app, name).json()["error"]["reason"] == "bad_persona_name"


def test_decimal_comma_is_read_in_a_temperature_but_not_in_a_count(app):
    assert save(app, "tutor", temperature="0,7", top_p="０．９").json()["temperature"] == 0.7
    assert save(app, "tutor", max_tokens="1,000").json()["error"]["field"] == "max_tokens"


def test_save_from_a_stale_view_is_a_conflict(app):
    def conflict(base):
        reply = save(app, "tutor", prompt="Stale.", base=base)
        assert reply.status_code == 409
        return reply.json()["error"]["reason"]

    first = save(app, "tutor", base="new").json()
    second = save(app, "tutor", prompt="You coach.", base=first["version"]).json()
    assert second["id"] == first["id"]
    assert (conflict("new"), conflict(first["version"])) == ("persona_exists", "persona_changed")

    app.delete("/personas/tutor", confirm=True)
    assert conflict(second["version"]) == "persona_erased"

    assert save(app, "tutor", prompt="You coach.").json()["id"] != first["id"]
    assert conflict(second["version"]) == "persona_changed"


def test_of_saves_at_once_from_one_version_one_wins(app, meanwhile):
    base = save(app, "tutor").json()["version"]

    saves = [meanwhile(save, app, "tutor", prompt=f"Edit {n}.", base=base) for n in range(12)]

    assert sorted(each.result().status_code for each in saves) == [200] + [409] * 11


def test_a_new_persona_needs_no_prompt_and_can_start_with_who_the_person_is(app):
    app.post("/facts", text="Is called Mariko.", standing=True)
    app.post("/facts", text="Answer in short sentences.", instruction=True)
    app.post("/facts", text="The bank PIN is 482193.", standing=True, secret=True)
    app.post("/facts", text="Went to Kobe in May.")
    app.put("/personas/work")

    counts = [app.post("/personas/work/copy", **{"from": "default"})["copied"] for _ in range(2)]

    copies = {fact["text"]: fact["instruction"] for fact in app.get("/memory", persona="work")["facts"]}
    assert (counts, copies) == ([2, 0], {"Is called Mariko.": False, "Answer in short sentences.": True})
    assert "Is called Mariko." in app.prompt_for("Hello", persona="work")
