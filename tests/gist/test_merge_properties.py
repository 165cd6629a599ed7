"""Whatever the notes say and however a file is edited, a merge keeps both sides."""

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.gist.editing import assert_in_step, hidden
from tests.standins.github import FACTS

SHARING_THE_APP = settings(
    max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow]
)
_PIECES = [
    "<!-- omoide entry 1 a b",
    "<!-- f0123456789 -->",
    "-->",
    "\\",
    "- ",
    "[x] ",
    "# ",
    "1. ",
    "猫",
    "<b>",
    "<!— s0123456789 —>",
    "<!-- secret -->",
    "(secret)",
    ":",
]


def fresh_memory(app):
    app.delete("/memory", confirm=True)
    app.link()


@SHARING_THE_APP
@given(st.lists(st.lists(st.sampled_from(_PIECES), max_size=4).map("".join), min_size=1, max_size=4))
def test_what_omoide_writes_reads_back_as_no_edit(app, github, starts):
    fresh_memory(app)
    texts = [f"{start}word{n}{start}" for n, start in enumerate(starts)]
    for text in texts:
        app.post("/facts", text=text)
    app.put("/summary", summary="\n".join(texts))
    app.post("/summarize")
    before = app.facts(), app.summary(), app.said()

    assert app.sync()["state"] == "synced"
    github.save({name: text.replace("\n", "\r\n") for name, text in github.gist.files.items()})

    assert app.sync()["state"] == "synced"
    assert (app.facts(), app.summary(), app.said()) == before


@SHARING_THE_APP
@given(st.lists(st.sampled_from(["keep", "edit", "remove", "copy"]), max_size=5), st.booleans(), st.randoms())
def test_a_merge_keeps_both_sides_changes_however_often_it_is_saved(app, github, fates, stale, random):
    fresh_memory(app)
    for n in range(len(fates)):
        app.post("/facts", text=f"Thing old{n}", secret=False)
    app.sync()
    header, *lines = github.gist.files[FACTS].splitlines()
    theirs, wanted = ["* Thing typed"], {"Thing typed", "Thing newer"}
    for n, (line, fate) in enumerate(zip(lines, fates, strict=True)):
        kinds = {"keep": ["old"], "edit": ["new"], "remove": [], "copy": ["old", "new"]}[fate]
        theirs += [line.replace("old", kind) for kind in kinds]
        wanted |= {f"Thing {kind}{n}" for kind in kinds}
    random.shuffle(theirs)
    app.post("/facts", text="Thing newer")
    if stale:
        app.sync()

    for _ in range(2):
        github.save({FACTS: "\r\n".join([header, *theirs])})
        assert_in_step(app, github)
        assert sorted(app.facts()) == sorted(wanted)
        assert sorted(hidden(app)) == [f"Thing old{n}" for n, fate in enumerate(fates) if fate == "remove"]
