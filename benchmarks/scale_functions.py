"""The work that the scale benchmark measures, each in a process that does nothing else.

It runs on a laptop's stores, with meters on them, in a process that has made the SDK's clients as a
Lambda function would.
"""

import json
import os
import pickle
import re
import sys
import time
from collections.abc import Iterator
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass, field
from datetime import UTC, datetime
from io import StringIO
from itertools import islice
from pathlib import Path

import apsw
import botocore.session

from benchmarks.talk import asking
from omoide.base.settings import Settings
from omoide.journal.entries import Entry, Memory, weight_of
from omoide.journal.operations import SetStage
from omoide.memory.commits import commit, current
from omoide.recall import embedding
from omoide_clients import cli
from omoide_clients.local import Laptop
from omoide_clients.server import gateway_event
from omoide_functions import memory_sync

USER = "me"
MEMORY = Memory(USER)
_QUERY_PAGE = 1_000_000  # DynamoDB's


@dataclass
class Measured:
    read: int = 0
    written: int = 0
    trips: list[str] = field(default_factory=list)
    result: object = None
    seconds: float = 0
    peak: int = 0


class Place:
    """A laptop's omoide, and what has been measured of it."""

    def __init__(self, home, model_url):
        self.home, self.measured = home, Measured()
        os.environ |= {"OMOIDE_HOME": str(home), "OPENAI_BASE_URL": model_url}
        self.laptop = Laptop(Settings.parse(os.environ), home)
        self.services = self.laptop.services

    def call(self, method, path, **body):
        reply = self.laptop.request(gateway_event(method, path, {}, json.dumps(body).encode()), USER)
        assert reply["statusCode"] == 200, reply["body"]
        return json.loads(reply["body"])

    def steps(self, *first):
        """Do these, then memory_sync's events until there are none, and return the seconds of each."""
        times, events = [], self.laptop._queues[memory_sync.handler]
        work = list(first)
        while work or not events.empty():
            started = time.perf_counter()
            work.pop(0)() if work else self.laptop._work(memory_sync.handler)
            times.append(time.perf_counter() - started)
        return times


def work():
    """Do the job that is on standard input, and write what was measured to standard output."""
    action, home, model_url, *arguments = pickle.load(sys.stdin.buffer)
    place = Place(home, model_url)
    if action is not command:
        _meter(place)
        session = botocore.session.get_session()
        keys = {"region_name": "us-east-1", "aws_access_key_id": "none", "aws_secret_access_key": "none"}
        place.clients = [session.create_client(name, **keys) for name in ("dynamodb", "s3", "events")]
    started = time.perf_counter()
    place.measured.result = action(place, *arguments)
    place.measured.seconds = time.perf_counter() - started
    place.measured.peak = 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])
    pickle.dump(place.measured, sys.stdout.buffer)


def _meter(place):
    """Count the bytes that the stores give and take, and each call that would be a round trip."""
    services, measured = place.services, place.measured
    journal, snapshots = services.journal, services.snapshots
    run, get, put = journal._db.run, snapshots.get, snapshots.put

    def counted_run(sql, *values):
        rows = run(sql, *values)
        if "body from entries" in sql:
            measured.read += sum(len(row[-1].encode()) for row in rows)
        elif sql.startswith("insert or ignore into entries"):
            measured.written += len(values[-1].encode())
        return rows

    def counted_get(name):
        value = get(name)
        measured.read += len(value or b"")
        return value

    def counted_put(name, value):
        measured.written += len(value)
        put(name, value)

    journal._db.run, snapshots.get, snapshots.put = counted_run, counted_get, counted_put
    for store in ("journal", "snapshots", "records", "leases", "events"):
        setattr(services, store, _Trips(getattr(services, store), store, measured))


class _Trips:
    def __init__(self, store, name, measured):
        self._store, self._name, self._measured = store, name, measured

    def __getattr__(self, method):
        def call(*arguments, **options):
            self._measured.trips.append(f"{self._name}.{method}")
            result = getattr(self._store, method)(*arguments, **options)
            return self._in_pages(result) if method.startswith("read") else result

        return call

    def _in_pages(self, entries) -> Iterator[Entry]:
        size = 0
        for entry in entries:
            if size > _QUERY_PAGE:
                self._measured.trips.append("journal.read")
                size = 0
            size += weight_of(entry)
            yield entry


def command(place, *words):
    with redirect_stdout(StringIO()), redirect_stderr(StringIO()) as problems:
        assert cli.main(words) == 0, problems.getvalue()


def write_journal(place, talk, messages, stored_as):
    """Write the journal directly: asking so many questions would take hours."""
    place.call("GET", "/personas")
    operations = talk.operations if stored_as == "exchanges" else talk.old_imports
    db, now = apsw.Connection(str(place.home / "omoide.db")), datetime.now(UTC)
    entries = (Entry(n, f"{n:016x}", now, tuple(each)) for n, each in enumerate(operations(messages // 2), 1))
    rows = ((MEMORY.key, entry.number, entry.dumps()) for entry in entries)
    while some := list(islice(rows, 500)):
        with db:
            db.executemany("insert into entries(memory, number, body) values (?, ?, ?)", some)


def ask(place, question):
    embedding.WAIT_SECONDS = embedding.MEANING_SECONDS = 60  # or a busy machine would skip the vectors
    stream, before = place.services.model.stream, []
    place.services.model.stream = lambda *given: before.extend(place.measured.trips) or stream(*given)
    return place.call("POST", "/ask", **asking(question)) | {"trips": before}


def rebuild(place):
    place.laptop.publish("MemoryChanged", MEMORY, 0)
    return place.steps()


def talk_and_save(place, talk, exchanges):
    for operations in talk.operations(exchanges, seed=6):
        commit(MEMORY, lambda _, operations=operations: operations, place.services)
        if isinstance(operations[0], SetStage):  # summarizing, which memory_sync is told of
            rebuild(place)


def preview_ids(place, count):
    with current(MEMORY, place.services) as index:
        ids = [header.id for header in index.messages.page("", count)]
    return place.call("POST", "/forget", ids=ids)["count"]["messages"]


def erase_text(place, text):
    times = place.steps(lambda: place.call("POST", "/forget", text=text, confirm=True))
    assert _is_scrubbed(place) and not place.call("POST", "/forget", text=text)["count"]["messages"]
    return times


def wipe(place):
    times = place.steps(lambda: place.call("DELETE", "/memory", confirm=True))
    assert _is_scrubbed(place)
    return times


def take_back(place):
    times = []
    while imports := place.call("GET", "/imports")["imports"]:
        times += place.steps(lambda: place.call("DELETE", f"/imports/{imports[0]['id']}", confirm=True))
    assert _is_scrubbed(place) and not place.call("GET", "/history")["messages"]
    return times


def _is_scrubbed(place):
    with current(MEMORY, place.services) as index:
        return index.is_scrubbed
