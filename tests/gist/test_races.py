"""Syncing while GitHub lags, fails or is written to by someone else."""

import time

import pytest

from omoide.base.errors import StoreUnavailableError
from tests.gist.editing import CAT, LINES, TEA, TOWN, append, assert_in_step, failing
from tests.harness import Gate, fact, notes
from tests.standins.github import FACTS, SUMMARY
from tests.standins.server import Response


@pytest.mark.parametrize("raw", [Response(500), Response(200, "<!-- cut")])
def test_a_truncated_file_is_read_whole_or_not_at_all(app, github, linked, raw):
    append(github, FACTS, TEA)
    github.inline_bytes = len(github.gist.files[SUMMARY]) + 100
    github.before = lambda request: raw if request.path.startswith("/raw/") else None
    assert (app.sync()["state"], app.facts()) == ("pending", [CAT, TOWN])

    github.before = lambda request: None
    assert (app.sync()["state"], app.facts()) == ("synced", [CAT, TOWN, TEA])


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

    app.post("/facts", text=TEA, secret=False)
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


def test_a_message_and_a_typed_line_survive_slow_summarizing(app, model, github, linked, meanwhile):
    app.ask(TEA)
    model.default_notes = notes("- user: drinks tea", fact(TEA))
    slow = Gate(model.default_notes)
    model.note(slow)
    running = meanwhile(app.post, "/summarize")
    with slow:
        app.ask("My bike is green.")
        append(github, SUMMARY, "- climbs on Sundays")
        app.sync()
    running.result()

    assert app.summary().splitlines() == [*LINES, "- climbs on Sundays", "- user: drinks tea"]
    assert {TEA, "My bike is green."} < set(app.said())
    assert_in_step(app, github)


def test_a_write_whose_reply_is_lost_is_not_sent_again_over_a_save(app, github, linked):
    def save_and_lose_the_reply(request):
        if request.method == "PATCH":
            github.before = lambda request: None
            github.handle(request)
            append(github, FACTS, "I own a kayak.")
            raise ConnectionError

    app.post("/facts", text=TEA)
    github.before = save_and_lose_the_reply
    app.sync()

    assert_in_step(app, github)
    assert app.facts() == [CAT, TOWN, TEA, "I own a kayak."]
