"""The Gist: linking it, editing it by hand, and what happens when GitHub lets us down."""

import json
import time

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from omoide.base.errors import StoreUnavailableError
from tests.harness import Gate, fact, notes
from tests.standins.github import FACTS, SUMMARY, TOKEN
from tests.standins.server import Response

CAT, TOWN, TEA = "My cat is Kinako.", "I live in Sendai.", "I drink barley tea."
LINES = ["- user: has a cat", "- user: lives up north"]


@pytest.fixture
def linked(app):
    app.learn(CAT)
    app.learn(TOWN, summary="\n".join(LINES))
    assert app.link()["state"] == "synced"
    app.settle()


def without(text, word):
    return "".join(line for line in text.splitlines(keepends=True) if word not in line)


def append(github, name, text):
    github.save({name: github.gist.files[name] + text})


def hidden(app):
    return [each["text"] for each in app.get("/hidden")["facts"]]


def assert_in_step(app, github):
    assert app.sync()["state"] == "synced"
    summary, facts = (github.gist.files[name].split("-->", 1)[1].strip() for name in (SUMMARY, FACTS))
    assert [line for line in summary.splitlines() if line] == app.summary().splitlines()
    assert [line[2:].split(" <!--")[0] for line in facts.splitlines() if line] == app.facts()


def failing(response, *methods):
    return lambda request: response if request.method in methods else None


def test_linking_makes_a_secret_gist_of_the_notes_without_the_transcript(app, github):
    app.model.answer("What a sweet name!")
    app.learn(f"Guess what. {CAT}", fact(CAT), summary="- user: has a cat")
    assert (app.sync(), github.calls) == ({"state": "unlinked", "url": None, "error": None}, [])

    gist = app.link()

    assert (gist["state"], gist["url"].endswith(github.gist.id), github.gist.public) == (
        "synced",
        True,
        False,
    )
    assert_in_step(app, github)
    assert not any(words in str(github.gist.revisions) for words in ("Guess what", "sweet name"))
    assert app.link()["url"] == gist["url"]


@pytest.mark.parametrize("name", [SUMMARY, "memo.txt"])
def test_from_copies_a_scripts_gist_in_once_and_leaves_it_alone(app, github, name):
    original = github.add({name: "User likes trains.\r\nUser plays the oboe."}, owner="someone")

    for source in (f"https://gist.github.com/someone/{original.id}#file-memo-txt", original.id):
        assert app.link(**{"from": source})["state"] == "synced"

    assert app.summary().splitlines() == app.said() == ["User likes trains.", "User plays the oboe."]
    assert (len(original.revisions), len(github.gists)) == (1, 2)
    assert original.id in app.post("/forget", text="oboe", confirm=True)["out_of_reach"][0]


def test_from_an_omoide_gist_brings_back_every_persona(app, start_app, github):
    app.put("/personas/tutor", prompt="A tutor.")
    app.learn("I study Greek.", persona="tutor")
    app.learn(CAT, fact(CAT, standing=True, until="2099-01-01"))
    new = start_app()
    new.wait(days=3)

    new.link(**{"from": app.link()["url"]})

    def kept(installation, persona):
        memory = installation.get("/memory", persona=persona)
        return memory["summary"], [
            (f["text"], f["at"][:10], f["standing"], f["until"]) for f in memory["facts"]
        ]

    assert [kept(new, name) for name in ("default", "tutor")] == [kept(app, n) for n in ("default", "tutor")]
    assert (new.facts(), new.facts(persona="tutor")) == ([CAT], ["I study Greek."])


def test_a_bad_link_is_refused_and_keeps_nothing(app, github):
    github.tokens["ghp_readonly"] = "owner"
    github.unscoped.add("ghp_readonly")
    several = github.add({"a.txt": "a", "b.txt": "b"})
    for body, cause in [
        ({"token": " "}, "token"),
        ({"token": "two words"}, "token"),
        ({"token": "ghp_unknown"}, '"gist" scope'),
        ({"token": "ghp_readonly"}, '"gist" scope'),
        ({"token": TOKEN, "from": "not an id"}, "from"),
        ({"token": TOKEN, "from": "abc123"}, "no gist"),
        ({"token": TOKEN, "from": several.id}, SUMMARY),
    ]:
        reply = app.call("PUT", "/gist", body)
        assert (reply.status_code, cause in reply.json()["error"]["message"]) == (400, True), body
        assert (app.sync()["state"], b"ghp_" in app.stored_bytes()) == ("unlinked", False)


@pytest.mark.parametrize("token", ["ghp_unknown", "ghp_readonly"])
def test_a_bad_token_does_not_replace_a_good_one(app, github, linked, token):
    github.tokens["ghp_readonly"] = "owner"
    github.unscoped.add("ghp_readonly")
    app.post("/facts", text=TEA)
    gist = github.gist

    assert app.call("PUT", "/gist", {"token": token}).status_code == 400

    assert_in_step(app, github)
    assert github.gist is gist


def test_the_token_goes_only_to_the_api_and_the_token_store(app, github, linked):
    github.inline_bytes = 50
    append(github, FACTS, TEA)
    app.sync()

    raw = [call for call in github.calls if call.path.startswith("/raw/")]
    assert raw and not any(TOKEN in str(call.headers) for call in raw)
    holders = [path for path in app.home.rglob("*") if path.is_file() and TOKEN.encode() in path.read_bytes()]
    assert [path.parent.name for path in holders] == ["tokens"]
    assert TOKEN not in json.dumps([app.get("/memory"), app.get("/export"), github.gist.revisions])


def test_unlinking_takes_the_last_edit_and_forgets_the_token(app, github, linked):
    append(github, FACTS, TEA)
    assert app.delete("/gist")["gist"]["state"] == "unlinked"
    calls = len(github.calls)

    gone = app.post("/forget", text="Kinako", confirm=True)
    app.sweep()

    assert (app.facts(), len(github.calls)) == ([TOWN, TEA], calls)
    assert github.gist.id in gone["out_of_reach"][0]
    assert TOKEN.encode() not in app.stored_bytes()


@pytest.mark.parametrize("bullet", ["", "- ", "* ", "+ ", "・", "• ", "1. ", "- [ ] ", "    -\t"])
def test_typed_lines_are_known_at_the_next_sweep(app, github, linked, bullet):
    append(github, FACTS, f"{bullet}{TEA}")
    append(github, SUMMARY, f"{bullet}週末は山に登る")

    app.sweep()

    assert app.facts() == [CAT, TOWN, TEA]
    assert app.said()[2:] == [TEA, "週末は山に登る"]
    assert "週末は山に登る" in app.summary()
    assert_in_step(app, github)


@pytest.mark.parametrize(
    "reformat",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text.strip(),
        lambda text: "\n" + text.replace("\n", "  \n\n\n"),
        lambda text: text.replace("\n- ", "\n* "),
        lambda text: text.replace("\n- ", "\n"),
        lambda text: text.replace("\n", "\n## Home\n", 1),
        lambda text: "\n".join(reversed(text.splitlines())),
    ],
    ids=["CRLF", "BOM", "blank lines", "other bullets", "no bullets", "heading", "reordered"],
)
def test_layout_changes_nothing_and_a_removal_under_it_still_counts(app, github, linked, reformat):
    github.save({name: reformat(text) for name, text in github.gist.files.items()})
    app.sync()
    assert (app.facts(), app.said(), hidden(app)) == ([CAT, TOWN], [CAT, TOWN], [])
    assert all(line[2:] in app.summary() for line in LINES)

    github.save({FACTS: reformat(without(github.gist.files[FACTS], "Kinako"))})
    app.sync()
    assert (app.facts(), hidden(app)) == ([TOWN], [CAT])


def test_an_edited_line_corrects_its_fact_and_a_copied_one_adds_a_fact(app, github, linked):
    header, cat, town = github.gist.files[FACTS].splitlines()
    copy, edited = cat.replace("cat is Kinako", "dog is Pochi"), town.replace("Sendai", "Kobe")
    github.save({FACTS: "\n".join([header, copy, cat, edited])})

    assert_in_step(app, github)

    memory = app.get("/memory")
    assert app.facts() == [CAT, "My dog is Pochi.", "I live in Kobe."]
    assert [(f["text"], f["replaced_by"]) for f in memory["ended"]] == [(TOWN, memory["facts"][2]["id"])]


def test_a_removed_fact_is_hidden_until_restored_even_if_that_tab_is_saved_again(app, github, linked):
    tab = without(github.gist.files[FACTS], "Kinako")
    github.save({FACTS: tab})
    app.sync()
    assert "Kinako" not in app.prompt_for("What is my cat called?") + str(github.gist.files)

    app.post("/restore", text="Kinako")
    app.sync()
    github.save({FACTS: tab})

    assert_in_step(app, github)
    assert app.facts() == [CAT, TOWN]


def test_an_old_tab_without_its_first_line_does_not_bring_back_a_corrected_fact(app, github, linked):
    tab = github.gist.files[FACTS].replace("Sendai", "Nara")
    github.save({FACTS: tab})
    app.sync()
    github.save({FACTS: github.gist.files[FACTS].replace("Nara", "Kobe")})
    app.sync()

    github.save({FACTS: without(tab, "keep this line")})

    assert_in_step(app, github)
    assert app.facts() == [CAT, "I live in Kobe."]


def test_a_removed_fact_that_is_pasted_back_is_known_again(app, github, linked):
    [line] = [line for line in github.gist.files[FACTS].splitlines() if "Sendai" in line]
    github.save({FACTS: without(github.gist.files[FACTS], "Sendai")})
    app.sync()

    append(github, FACTS, line)

    assert_in_step(app, github)
    assert (sorted(app.facts()), hidden(app)) == ([TOWN, CAT], [TOWN])


def test_what_only_lays_the_facts_out_is_no_fact(app, github, linked):
    append(
        github, FACTS, "<!-- to do -->\n```text\n**Health**\n1.Runs\n２．泳ぐ\n3.5 km a day\n```\n**No nuts**"
    )

    app.sync()

    assert app.facts() == [CAT, TOWN, "Runs", "泳ぐ", "3.5 km a day", "**No nuts**"]


def test_removing_summary_lines_hides_nothing(app, github, linked):
    for word, left in [("has a cat", LINES[1]), ("up north", "")]:
        github.save({SUMMARY: without(github.gist.files[SUMMARY], word)})
        app.sync()
        assert (app.summary(), app.facts(), app.said()) == (left, [CAT, TOWN], [CAT, TOWN])


def test_a_second_save_fixes_a_typo_or_undoes_a_correction(app, github, linked):
    files = github.gist.files
    github.save(
        {FACTS: files[FACTS].replace("Sendai", "Kobe") + "I drnk tea.", SUMMARY: files[SUMMARY] + "hkies"}
    )
    github.save({FACTS: files[FACTS] + TEA, SUMMARY: files[SUMMARY] + "hikes"})

    assert_in_step(app, github)

    assert (app.facts(), app.summary().splitlines()) == ([CAT, TOWN, TEA], [*LINES, "hikes"])


@pytest.mark.parametrize(
    "damage",
    [
        lambda files: dict.fromkeys(files) | {"other.txt": "x"},
        lambda files: dict.fromkeys(files, " \n"),
        lambda files: {name: text.splitlines()[1] for name, text in files.items()},
        lambda files: {name: text[:20] for name, text in files.items()},
        lambda files: {n: without(t, "Sendai").replace("entry ", "entry 1") for n, t in files.items()},
        lambda files: {FACTS: files[SUMMARY].splitlines()[0], SUMMARY: files[FACTS].splitlines()[0]},
    ],
    ids=["missing", "blank", "headerless", "cut in the header", "damaged header", "swapped headers"],
)
def test_a_damaged_file_hides_nothing_and_is_written_again(app, github, linked, damage):
    github.save(damage(github.gist.files))

    app.sweep()

    assert (app.facts(), app.summary().splitlines(), hidden(app)) == ([CAT, TOWN], LINES, [])
    assert "Sendai" in github.gist.files[FACTS]
    assert_in_step(app, github)


@pytest.mark.parametrize("raw", [Response(500), Response(200, "<!-- cut")])
def test_a_truncated_file_is_read_whole_or_not_at_all(app, github, linked, raw):
    append(github, FACTS, TEA)
    github.inline_bytes = len(github.gist.files[SUMMARY]) + 100
    github.before = lambda request: raw if request.path.startswith("/raw/") else None
    assert (app.sync()["state"], app.facts()) == ("pending", [CAT, TOWN])

    github.before = lambda request: None
    assert (app.sync()["state"], app.facts()) == ("synced", [CAT, TOWN, TEA])


@pytest.mark.parametrize("work", ["/summarize", "/compact"])
def test_a_message_and_a_typed_line_survive_slow_work_on_the_notes(
    app, model, github, linked, meanwhile, work
):
    def keeping(request):
        summary = json.loads(request["messages"][-1]["content"])["summary"]
        return notes(without(summary, "Ramble") + "\n- user: has worked", fact(TEA)) | {"duplicates": []}

    app.put("/summary", summary="\n".join(["Ramble " + "".join(map(str, range(900))), *LINES]))
    app.sync()
    app.ask(TEA)
    slow, model.default_fold = Gate(keeping), keeping
    model.fold(slow)
    running = meanwhile(app.post, work)
    with slow:
        app.ask("My bike is green.")
        append(github, SUMMARY, "- climbs on Sundays")
        app.sync()
    running.result()

    assert {*LINES, "- climbs on Sundays", "- user: has worked"} == set(app.summary().splitlines())
    assert {TEA, "My bike is green."} < set(app.said())
    assert_in_step(app, github)


def test_a_save_from_a_stale_tab_applies_and_newer_things_stay(app, github, linked):
    tab = github.gist.files
    app.learn(TEA, summary="\n".join([*LINES, "- user: drinks tea"]))
    app.sync()

    github.save({FACTS: tab[FACTS].replace("Sendai", "Kobe"), SUMMARY: tab[SUMMARY].replace("north", "west")})

    assert_in_step(app, github)
    assert app.facts() == [CAT, TEA, "I live in Kobe."]
    assert app.summary().splitlines() == [LINES[0], "- user: lives up west", "- user: drinks tea"]


def test_an_old_scripts_summary_is_taken_in_and_loses_nothing(app, github, linked):
    github.save({SUMMARY: "The user is planning a trip to Okinawa."})

    assert_in_step(app, github)

    assert app.summary().splitlines() == [*LINES, "The user is planning a trip to Okinawa."]
    assert (app.facts(), hidden(app)) == ([CAT, TOWN], [])


def test_neither_a_stale_tab_nor_a_script_brings_back_what_is_hidden(app, github, linked):
    tab = github.gist.files
    app.post("/hide", text="Kinako")
    app.sync()

    github.save(tab)
    github.save({SUMMARY: "The user's cat is called Kinako.\nThe user skis.", FACTS: f"- {CAT}"})

    assert_in_step(app, github)
    assert (app.facts(), app.summary()) == ([TOWN], "The user skis.")


def test_an_edit_that_could_not_be_read_during_an_erase_does_not_undo_it(app, github, linked):
    append(github, FACTS, f"KINAKO is three.\n{TEA}")
    github.before = lambda request: Response(500)
    assert not app.post("/forget", text="Kinako", confirm=True)["done"]
    github.before = lambda request: None

    app.restart()
    app.sweep()

    assert app.facts() == [TOWN, TEA]
    assert b"kinako" not in (app.stored_bytes() + str(github.gist.revisions).encode()).lower()
    assert not list(app.laptop.services.records.find(app.key.split("_")[1], "barrier"))


def test_an_edit_that_slips_in_before_our_write_is_merged(app, github, linked):
    def slip_in(request):
        if request.method == "PATCH" and len(github.patches) == 1:
            append(github, FACTS, "I own a kayak.")

    app.post("/facts", text=TEA)
    github.before = slip_in

    assert app.sync()["state"] == "synced"
    assert app.facts() == [CAT, TOWN, TEA, "I own a kayak."]
    assert "kayak" in github.gist.files[FACTS]


@pytest.mark.parametrize("lagging", [1, 2, 3, 50])
def test_reads_that_lag_behind_our_write_lose_nothing_and_cause_no_second_write(app, github, linked, lagging):
    def lag(request):
        github.lag += lagging * (request.method == "PATCH")

    app.post("/facts", text=TEA)
    github.before = lag
    app.sync()
    github.lag = 0
    app.sweep()

    assert (app.facts(), len(github.patches)) == ([CAT, TOWN, TEA], 1)
    assert app.get("/memory")["gist"]["state"] == "synced"


def test_a_history_rewritten_over_git_is_merged(app, github, linked):
    append(github, FACTS, TEA)
    github.gist.revisions = dict([github.gist.revisions.popitem()])

    assert_in_step(app, github)
    assert app.facts() == [CAT, TOWN, TEA]


def test_unasked_writes_come_at_most_once_a_minute_with_all_files(app, github, linked):
    app.put("/personas/tutor", prompt="A tutor.")
    app.post("/facts", text=TEA)
    app.settle()
    for persona in ("default", "tutor"):
        app.wait(seconds=20)
        app.learn("I study Greek.", persona=persona)
        app.settle()
    assert (len(github.patches), app.get("/memory")["gist"]["state"]) == (1, "pending")

    app.sweep()

    [_, second] = github.patches
    assert ["Greek" in file["content"] for file in second.json["files"].values()] == [True] * 4


def test_an_unchanged_gist_costs_one_conditional_request_a_sweep(app, github, linked):
    app.sweep()
    github.calls.clear()

    app.restart()
    app.sweep()
    app.ask("Hello")

    assert [(call.method, "If-None-Match" in call.headers) for call in github.calls] == [("GET", True)]


@pytest.mark.parametrize("method", ["GET", "PATCH"])
def test_when_github_fails_the_talk_goes_on_and_the_gist_catches_up(app, github, linked, method):
    files = github.gist.files
    for n, failure in enumerate([Response(500), Response(403, {"message": "API rate limit exceeded"})]):
        github.before = failing(failure, method)
        app.post("/facts", text=f"Locker {n} is mine.")
        gist = app.sync()
        assert (gist["state"], "catch up" in gist["error"]) == ("pending", True)
        assert "Sendai" in app.prompt_for("Where do I live?")
        assert (github.gist.files, app.summary().splitlines()) == (files, LINES)

    github.before = lambda request: None
    app.sweep()

    assert "Locker 1" in github.gist.files[FACTS]
    assert app.get("/memory")["gist"]["error"] is None


@pytest.mark.parametrize("kind", ["retry-after", "reset"])
@pytest.mark.parametrize("met_by", ["sync", "sweep"])
def test_a_rate_limit_is_waited_out(app, github, linked, kind, met_by):
    reset = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": f"{time.time() + 1000:.0f}"}
    limited = (
        Response(429, {}, {"retry-after": "1000"}) if kind == "retry-after" else Response(403, {}, reset)
    )
    app.sweep()
    github.calls.clear()
    github.before = lambda request: limited

    getattr(app, met_by)()
    github.before = lambda request: None
    app.post("/facts", text=TEA)
    for _ in range(3):
        app.sweep()
        assert (app.sync()["state"], len(github.calls)) == ("pending", 1)

    app.sweep()
    assert "barley" in github.gist.files[FACTS]


def test_a_sync_that_dies_after_clearing_its_marks_is_finished_by_the_sweep(app, github, linked):
    def fail(_name):
        raise StoreUnavailableError("The store did not answer.")

    app.sweep()
    app.post("/facts", text=TEA)
    app.laptop.services.tokens.get = fail
    assert app.call("POST", "/sync").status_code == 503

    app.restart()
    app.sweep()

    assert "barley" in github.gist.files[FACTS]


def test_a_write_that_meets_a_conflict_is_tried_again(app, github, linked):
    github.before = lambda request: Response(409) if request in github.patches[:1] else None
    app.post("/facts", text=TEA)
    assert (app.sync()["state"], len(github.patches)) == ("synced", 2)


@pytest.mark.parametrize(
    ("mishap", "cause"),
    [
        (lambda github: github.tokens.clear(), "revoked"),
        (lambda github: github.gists.clear(), "deleted"),
        (lambda github: setattr(github.gist, "public", True), "public"),
    ],
)
def test_a_broken_link_names_its_remedy_and_the_remedy_works(app, github, linked, mishap, cause):
    mishap(github)
    app.sweep()
    error = app.get("/memory")["gist"]["error"]
    assert cause in error and "omoide gist link" in error
    app.post("/facts", text=TEA)
    assert (app.sync()["state"], github.patches) == ("pending", [])

    github.tokens["ghp_new"] = "owner"
    assert app.link("ghp_new")["state"] == "synced"

    assert_in_step(app, github)
    assert (app.facts(), github.gist.public) == ([CAT, TOWN, TEA], False)


def test_another_accounts_token_gets_a_new_gist_and_the_old_one_is_named(app, github, linked):
    old, github.tokens["ghp_other"] = github.gist, "other"
    app.post("/facts", text=TEA)

    assert "/other/" in app.link("ghp_other")["url"]
    assert old.id in app.post("/forget", text="Kinako")["out_of_reach"][0]


def test_other_files_and_late_edits_move_to_the_new_gist_whole(app, github, linked):
    old, github.inline_bytes = github.gist, 2000
    others = {"日記.md": "長い日記\r\n" * 1000, "omoide.nobody.txt": "Not a persona."}
    github.save(others)

    def edit_late(request):
        if request.method == "POST":
            github.save({"late.txt": "Late.", FACTS: old.files[FACTS] + TEA}, old)

    github.before = edit_late
    assert app.post("/forget", text="Kinako", confirm=True)["done"]

    assert github.gist is not old
    assert (others | {"late.txt": "Late."}).items() < github.gist.files.items()
    assert app.facts() == [TOWN, TEA]


def test_files_that_were_there_before_their_persona_are_not_overwritten_unread(app, github, linked):
    github.save({"omoide.tutor.txt": "Studies Greek."})
    app.sync()
    app.put("/personas/tutor", prompt="A tutor.")
    app.sync()
    assert app.summary(persona="tutor") == "Studies Greek."


def test_a_gist_whose_creation_was_never_confirmed_is_not_left_behind(app, github):
    def lose_the_reply(request):
        if request.method == "POST":
            github.before = lambda request: None
            github.handle(request)
            raise ConnectionError

    github.before = lose_the_reply
    assert app.link()["state"] == "pending"
    app.sweep()
    assert app.get("/memory")["gist"]["url"].endswith(github.gist.id)


SHARING_THE_APP = settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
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
        app.post("/facts", text=f"Thing old{n}")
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
