"""Background work for many people: each memory's is an event of its own, so none waits for another's."""

import json
import time
from collections import Counter

import pytest

from omoide.adapters.aws import BusEvents
from omoide.base.errors import StoreUnavailableError
from omoide.jobs.sweep import compact_due
from omoide.journal.entries import Memory, Step
from omoide.ports import Deadline
from tests.harness import Gate
from tests.standins.github import SUMMARY, TOKEN
from tests.standins.model import Failure, hashed_words


def due(app, step):
    return {memory.user for memory, _ in app.laptop.services.journal.due(step)}


def people_who_talked(app, *names):
    people = {name: app.user(name) for name in names}
    for name, person in people.items():
        person.ask(f"I am {name}.")
    app.settle()
    return people


def break_with_a_bug(app, user):
    """Make reading this user's journal raise what no job expects."""
    journal = app.laptop.services.journal
    read = journal.read
    journal.read = lambda memory, after: 1 / 0 if memory.user == user else read(memory, after)
    return lambda: setattr(journal, "read", read)


def test_one_slow_memory_and_one_that_fails_hold_up_no_other(app, model):
    people = people_who_talked(app, "a-slow", "b-broken", *(f"person{n}" for n in range(12)))
    slow, broken = people.pop("a-slow"), people.pop("b-broken")
    usual, gate = model.default_notes, Gate(model.default_notes)
    model.default_notes = lambda body: gate if "a-slow" in json.dumps(body) else usual
    mend = break_with_a_bug(app, "b-broken")

    app.laptop.start()

    with gate:
        ends = time.monotonic() + 20
        while any(person.get("/memory")["pending"] for person in people.values()):
            assert time.monotonic() < ends
            time.sleep(0.05)
        assert slow.get("/memory")["pending"] == 2
    app.laptop.finish()
    mend()
    assert (slow.get("/memory")["pending"], broken.get("/memory")["pending"]) == (0, 2)


def test_a_bug_in_one_memorys_compaction_leaves_only_that_one_due(app):
    people_who_talked(app, "ann", "bob", "cho")
    for _ in range(2):
        app.sweep()
    assert due(app, Step.COMPACT) == {"ann", "bob", "cho"}
    mend = break_with_a_bug(app, "bob")

    app.night()
    assert due(app, Step.COMPACT) == {"bob"}

    mend()
    app.night()
    assert due(app, Step.COMPACT) == set()


def test_compaction_that_runs_out_of_time_goes_on_without_waiting_for_the_next_night(app):
    app.ask("Hello")
    for _ in range(2):
        app.sweep()

    compact_due(Memory("demo"), Deadline(0), app.laptop.services)
    assert due(app, Step.COMPACT) == {"demo"}

    app.settle()
    assert due(app, Step.COMPACT) == set()


def test_at_rest_a_sweep_publishes_only_for_linked_gists(app):
    people_who_talked(app, "ann", "bob")["ann"].link()
    for _ in range(3):
        app.sweep()
    published, send = [], app.laptop.send
    app.laptop.send = lambda event: published.append(event) or send(event)

    app.sweep()

    assert [(event["detail-type"], event["detail"]["user"]) for event in published[1:]] == [
        ("SyncDue", "ann")
    ]


def test_polls_read_the_token_once_and_again_after_it_is_replaced(app, github):
    app.link()
    app.sweep()
    tokens, reads = app.laptop.services.tokens, []
    get = tokens.get
    tokens.get = lambda name: reads.append(name) or get(name)
    for _ in range(4):
        app.sweep()
    assert len(reads) <= 1

    github.tokens["ghp_new"] = github.tokens.pop(TOKEN)
    app.link("ghp_new")
    for _ in range(2):
        app.sweep()
    github.save({SUMMARY: github.gist.files[SUMMARY] + "Call me Hana\n"})
    app.sweep()

    assert (app.summary(), app.get("/memory")["gist"]["state"]) == ("Call me Hana", "synced")


def test_embedder_that_is_down_waits_longer_each_time_and_stops_nothing_else(start_app, model):
    app = start_app(OMOIDE_EMBEDDING_MODEL="text-embedding-3-small")
    app.ask("I keep bees.")
    model.embed = lambda _text: Failure(401, "invalid_api_key")
    model.embedded.clear()

    for _ in range(12):
        app.sweep()
    app.night()

    assert (app.get("/memory")["pending"], due(app, Step.SUMMARIZE), due(app, Step.COMPACT)) == (
        0,
        set(),
        set(),
    )
    assert 3 <= sum("bees" in text for text in model.embedded) <= 6

    model.embed = hashed_words
    model.embedded.clear()
    app.wait(hours=1)
    for _ in range(2):
        app.sweep()
    assert sum("bees" in text for text in model.embedded) == 1


def test_erased_user_leaves_no_name_in_the_marks_for_embedding(start_app, model):
    app = start_app(OMOIDE_EMBEDDING_MODEL="text-embedding-3-small")
    model.embed = lambda _text: Failure(401, "invalid_api_key")
    people_who_talked(app, "wilhelmina")
    app.sweep()

    app.delete("/users/wilhelmina", confirm=True)

    [mark] = app.laptop.services.records.find("embeddings due")
    assert "wilhelmina" not in str(mark)
    app.sweep()
    assert list(app.laptop.services.records.find("embeddings due")) == []


def test_events_go_ten_to_a_call_and_a_refused_call_stops_no_other():
    class Bus(Counter):
        def call(self, service, operation, **arguments):
            self.update(calls=1, events=len(arguments["Entries"]))
            assert len(arguments["Entries"]) <= 10
            return {"FailedEntryCount": 1 if self["calls"] == 2 else 0}

    with pytest.raises(StoreUnavailableError):
        BusEvents(bus := Bus(), "omoide").publish_all("SummaryDue", [Memory(f"user{n}") for n in range(2005)])

    assert bus == {"calls": 201, "events": 2005}
