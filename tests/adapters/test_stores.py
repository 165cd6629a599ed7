"""One contract for the laptop's adapters and for AWS's, and a conversation over each."""

import json
import threading
from dataclasses import replace
from datetime import UTC, date, datetime

import botocore.session
import pytest

from omoide.accounts.keys import add_key
from omoide.accounts.users import open_account
from omoide.adapters.aws import Aws
from omoide.base.errors import NumberTakenError, SettingsError, StoreUnavailableError
from omoide.index import sizes
from omoide.journal import operations as op
from omoide.journal.entries import FORMAT, Entry, Memory
from omoide.journal.facts import Fact
from omoide.journal.messages import Message
from omoide.memory.opening import IndexCache
from tests.harness import Client
from tests.storage.files import LAMP, day

MEMORY, NOW = Memory("demo"), datetime(2026, 1, 1, tzinfo=UTC)


def said(number, text="Hello"):
    return Entry(number, f"w{number}", NOW, (op.AddMessages((Message(f"m{number}", "user", text, NOW),)),))


def test_entries_come_back_whole_and_in_order(services):
    fact = Fact("f1", "猫", NOW, ("m1",), ("cat",), True, date(2027, 1, 1), NOW, "f2")
    full = (
        op.PutFacts((fact,)),
        op.AddVectors("e5", {"m1": "AA"}),
        op.Hide("h1", ("m1",)),
        op.Erase(()),
        op.Wipe(),
    )
    entries = [*(said(n, "長" * 40_000) for n in range(1, 12)), Entry(12, "w", NOW, full)]
    for entry in entries:
        services.journal.append(MEMORY, entry)

    assert list(services.journal.read(MEMORY, 0)) == entries
    assert list(services.journal.read(MEMORY, 9)) == entries[9:]
    assert services.journal.get(MEMORY, 12) == entries[11]
    assert list(services.journal.read_backwards(MEMORY)) == entries[::-1]
    assert list(services.journal.read(Memory("demo", "other"), 0)) == []


def test_entries_and_messages_are_read_by_number_however_many(services):
    entries = [said(number) for number in range(1, 111)]
    for entry in entries:
        services.journal.append(MEMORY, entry)

    found = services.journal.get_all(MEMORY, range(2, 111))
    assert sorted(found, key=lambda entry: entry.number) == entries[1:]
    assert [each.id for each in services.journal.messages(MEMORY, [3, 4], {"m4", "m9"})] == ["m4"]
    assert list(services.journal.get_all(MEMORY, [])) == []


def test_keys_that_dynamodb_leaves_unprocessed_are_asked_for_again(aws, monkeypatch):
    for number in (1, 2, 3):
        aws.journal.append(MEMORY, said(number))

    def one_at_a_time(cloud, service, operation, RequestItems, call=Aws.call):  # noqa: N803
        [(table, wanted)] = RequestItems.items()
        first, *rest = wanted["Keys"]
        reply = call(cloud, service, operation, RequestItems={table: wanted | {"Keys": [first]}})
        return reply | {"UnprocessedKeys": {table: wanted | {"Keys": rest}} if rest else {}}

    monkeypatch.setattr(Aws, "call", one_at_a_time)

    assert list(aws.journal.get_all(MEMORY, [1, 2, 3])) == [said(1), said(2), said(3)]


def test_a_number_is_taken_once(services):
    services.journal.append(MEMORY, said(1, "first"))

    with pytest.raises(NumberTakenError):
        services.journal.append(MEMORY, said(1, "second"))

    assert services.journal.get(MEMORY, 1) == said(1, "first")


def test_marks_move_on_and_survive_blanking(services):
    journal, other = services.journal, Memory("demo1", "先生")
    for memory, entry in [(MEMORY, said(1)), (MEMORY, said(2)), (other, said(1))]:
        journal.append(memory, entry)
    assert set(journal.due("fold")) == {(MEMORY, 1), (MEMORY, 2), (other, 1)}

    journal.set_due(MEMORY, 1, None)
    journal.set_due(MEMORY, 2, "compact")
    journal.blank(MEMORY, [replace(said(2), operations=())])

    assert list(journal.due("fold")) == list(journal.due("fold", other)) == [(other, 1)]
    assert list(journal.due("compact", MEMORY)) == [(MEMORY, 2)]
    assert journal.get(MEMORY, 2).operations == ()


def test_a_message_too_new_for_a_replica_is_still_read(aws, monkeypatch):
    for number in (1, 2):
        aws.journal.append(MEMORY, said(number))
    call = Aws.call

    def lagging(self, service, operation, **arguments):
        reply = call(self, service, operation, **arguments)
        for table, wanted in arguments.get("RequestItems", {}).items():
            if not wanted["ConsistentRead"]:
                reply["Responses"][table].pop()
        return reply

    monkeypatch.setattr(Aws, "call", lagging)

    assert sorted(each.id for each in aws.journal.messages(MEMORY, [1, 2], {"m1", "m2"})) == ["m1", "m2"]


def test_records_change_by_field(services):
    records = services.records
    values = {"name": "猫", "pk": "", "flag": True, "none": None, "time": 1.5, "nested": {"a": [1]}}
    assert records.update("group", "a", add={"n": 1}, require="name") == records.get("group", "a") == {}

    records.update("group", "a", values | {"gone": 1})
    records.update("group", "a", add={"n": 3}, require="name")
    records.update("group", "b c", {"n": 0})
    records.update("group2", "a", {"n": 0})

    assert records.update("group", "a", add={"n": -1}, remove=["gone", "never"]) == values | {"n": 2}
    assert [name for name, _ in records.find("group")] == ["a", "b c"]
    assert list(records.find("group", "b ")) == [("b c", {"n": 0})]
    records.delete("group", "a")
    assert records.get("group", "a") == {}


def test_a_record_changes_only_if_it_is_as_expected(services):
    update, first = services.records.update, {"prompt": "猫", "temperature": 1.0}
    assert update("group", "a", {"x": first}, expect={"x": None}) == {"x": first}

    assert update("group", "a", {"x": 2}, expect={"x": None}) == {}
    assert update("group", "a", {"x": 2}, expect={"x": {"prompt": "犬"}}) == {}
    assert update("group", "a", {"x": 2}, expect={"x": first}, require="x") == {"x": 2}


def test_a_lease_has_one_holder_at_a_time(services):
    hold = services.leases.hold
    with hold("a", 60) as first:
        with hold("a", 60) as second, hold("b", 60) as other:
            assert (first, second, other) == (True, False, True)
        with hold("a", 60) as third:
            assert not third
    with hold("a", 60) as later:
        assert later


@pytest.mark.parametrize("kind", ["snapshots", "tokens"])
def test_blobs_are_replaced_and_deleted(services, kind):
    blobs = getattr(services, kind)
    blobs.put("name", b"one")
    blobs.put("name", b"two")
    assert blobs.get("name") == b"two"

    blobs.delete("name")
    blobs.delete("name")

    assert blobs.get("name") is None


def test_snapshots_are_listed_by_prefix_and_read_together(services):
    for name in ("a", "a.head", "b.head"):
        services.snapshots.put(name, name.encode())

    assert services.snapshots.names("a") == ["a", "a.head"]
    assert services.snapshots.names("c") == []
    assert list(services.snapshots.get_all(["b.head", "gone", "a"])) == [b"b.head", None, b"a"]


def test_a_dead_holders_lease_lapses(aws):
    with aws.leases.hold("a", -1), aws.leases.hold("a", 60) as taken_over:
        assert taken_over


def test_an_outage_is_our_error(aws):
    botocore.session.get_session().create_client("dynamodb").delete_table(TableName=aws.settings.table)

    with pytest.raises(StoreUnavailableError):
        list(aws.journal.read(MEMORY, 0))


def test_a_newer_format_is_refused_by_name():
    with pytest.raises(SettingsError, match="newer omoide"):
        Entry.loads(json.dumps({"format": FORMAT + 1}))


def test_a_warm_ask_makes_two_round_trips_before_the_model(app, aws, model, monkeypatch):
    client = Client(app.url, add_key(open_account("demo", aws), "", aws)["key"])
    client.ask("Warm up.", timezone="Asia/Tokyo")
    trips, call = [], Aws.call
    monkeypatch.setattr(Aws, "call", lambda *args, **given: trips.append(args[2]) or call(*args, **given))
    model.answer(lambda _: " ".join(trips))

    assert client.ask("Hello", timezone="Asia/Tokyo")["answer"] == "update_item put_item"


def test_a_cold_ask_reads_its_segments_together_and_its_quotes_in_one_batch(app, aws, model, monkeypatch):
    monkeypatch.setattr(sizes, "SEAL_AT", 2000)
    monkeypatch.setattr(sizes, "KEPT_IN_HEAD", 1000)
    monkeypatch.setattr(sizes, "LEAST_WORTH_SAVING", 1)
    monkeypatch.setattr(sizes, "FULL_SEGMENT", dict.fromkeys(sizes.FULL_SEGMENT, 0))
    client = Client(app.url, add_key(open_account("demo", aws), "", aws)["key"])
    for start in (0, 15):
        client.post("/import", messages=[day(number) for number in range(start, start + 15)])
        client.sync()
    aws.indexes = IndexCache()
    trips, call, both = [], Aws.call, threading.Barrier(2, timeout=10)

    def traced(*args, **given):
        trips.append(args[2])
        if "search" in given.get("Key", ""):
            both.wait()
        return call(*args, **given)

    monkeypatch.setattr(Aws, "call", traced)
    model.answer(lambda _: " ".join(trips))

    answer = client.ask("What was the Zorvathquik gift?")["answer"]

    assert (
        answer == "update_item get_object query get_object get_object put_item batch_get_item get_parameter"
    )
    assert LAMP in model.prompt


def test_a_write_whose_answer_was_lost_is_stored_once(app):
    journal = app.laptop.services.journal
    journal.append = lambda *args, append=journal.append: (append(*args), append(*args))

    app.ask("Hello")
    app.post("/facts", text="Likes tea")

    assert [m["content"] for m in app.history()] == ["Hello", "Noted.", "Likes tea"]


def test_snapshots_can_be_deleted_or_damaged_without_loss(app):
    app.post("/import", messages=[{"role": "user", "content": "Old", "at": "2024-01-01T00:00:00Z"}] * 300)
    app.learn("My locker is 42.")
    app.sync()
    before = app.history(), app.get("/memory")
    [snapshot] = (app.home / "snapshots").iterdir()

    for spoil in (lambda: None, lambda: snapshot.write_bytes(snapshot.read_bytes()[:9000]), snapshot.unlink):
        spoil()
        app.restart()
        assert (app.history(), app.get("/memory")) == before
