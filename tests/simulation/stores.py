"""The stores in memory, as unreliable as the real ones are allowed to be."""

import json
from collections import defaultdict
from contextlib import contextmanager, suppress
from functools import wraps

from omoide.base.errors import NumberTakenError, StoreUnavailableError
from omoide.journal.entries import Entry, messages_among


def remote(method):
    @wraps(method)
    def call(self, *args, **options):
        error = StoreUnavailableError("The store did not answer.")
        return self.world.call("store", method.__qualname__, lambda: method(self, *args, **options), error)

    return call


class Journal:
    def __init__(self, world, on_entry):
        self.world, self._on_entry = world, on_entry
        self.entries, self.texts, self.due_for = defaultdict(list), defaultdict(dict), {}

    def _store(self, memory, entry):
        text = self.texts[memory][entry.number] = entry.dumps()
        self.entries[memory][entry.number - 1 : entry.number] = [Entry.loads(text)]
        self.world.note("    stored", memory, text)

    @remote
    def read(self, memory, after):
        return iter(self.entries[memory][after:])

    @remote
    def get(self, memory, number):
        return self.entries[memory][number - 1]

    @remote
    def read_backwards(self, memory):
        self.world.counts["seen: a partial index was read"] += 1
        return iter(self.entries[memory][::-1])

    @remote
    def get_all(self, memory, numbers):
        return iter([self.entries[memory][number - 1] for number in numbers])

    @remote
    def messages(self, memory, numbers, ids):
        return iter([each for n in numbers for each in messages_among(self.texts[memory][n], ids)])

    @remote
    def append(self, memory, entry):
        if entry.number <= len(self.entries[memory]):
            self.world.counts["seen: a write lost a race"] += 1
            raise NumberTakenError
        self._store(memory, entry)
        self.due_for[memory, entry.number] = entry.first_step
        self._on_entry(memory, entry)
        if self.world.mishap("a put that succeeded is retried", 2):
            raise NumberTakenError

    def blank(self, memory, entries):
        for entry in entries:
            self._overwrite(memory, entry)

    @remote
    def _overwrite(self, memory, entry):
        self._store(memory, entry)

    @remote
    def due(self, step, memory=None):
        found = [place for place, due in self.due_for.items() if due == step and memory in (None, place[0])]
        if found and self.world.mishap("a mark is not listed yet", 5):
            found.pop()
        return iter(sorted(found, key=lambda place: (place[0].key, place[1])))

    @remote
    def set_due(self, memory, number, step):
        self.due_for[memory, number] = step


class Records:
    def __init__(self, world):
        self.world, self.texts = world, {}

    def peek(self, group, name):
        return json.loads(self.texts.get((group, name), "{}"))

    @remote
    def get(self, group, name):
        return self.peek(group, name)

    @remote
    def find(self, group, prefix=""):
        names = sorted(name for each, name in self.texts if each == group and name.startswith(prefix))
        return iter([(name, self.peek(group, name)) for name in names])

    @remote
    def update(self, group, name, put=None, *, add=None, remove=(), require="", expect=None):
        record = self.peek(group, name)
        as_expected = all(record.get(field) == value for field, value in (expect or {}).items())
        if not as_expected or (require and require not in record):
            return {}
        record |= {field: record.get(field, 0) + more for field, more in (add or {}).items()} | dict(
            put or {}
        )
        self.texts[group, name] = json.dumps({k: v for k, v in record.items() if k not in remove})
        return self.peek(group, name)

    @remote
    def delete(self, group, name):
        self.texts.pop((group, name), None)


class Leases:
    def __init__(self, world):
        self.world, self._ends = world, {}

    @contextmanager
    def hold(self, name, seconds):
        ends = self.world.now + seconds
        if self._ends.get(name, 0) > self.world.now:  # so that waiting is not where most faults land
            self.world.counts["seen: a lease was taken"] += 1
            yield False
            return
        held = self._take(name, ends)
        try:
            yield held
        finally:
            with suppress(StoreUnavailableError):
                self._release(name, ends)

    @remote
    def _take(self, name, ends):
        if self._ends.get(name, 0) > self.world.now:
            return False
        self.world.counts["seen: a lease lapsed"] += name in self._ends
        self._ends[name] = ends
        return True

    @remote
    def _release(self, name, ends):
        if self._ends.get(name) == ends:
            del self._ends[name]


class Blobs:
    def __init__(self, world):
        self.world, self.values = world, {}

    @remote
    def get(self, name):
        return self.values.get(name)

    def get_all(self, names):
        return map(self.get, names)

    @remote
    def names(self, prefix):
        return sorted(name for name in self.values if name.startswith(prefix))

    @remote
    def put(self, name, value):
        if ".search_" in name:
            self.world.counts["seen: a segment was stored"] += 1
        self.values[name] = value

    @remote
    def delete(self, name):
        self.values.pop(name, None)


class Events:
    def __init__(self, world, deliver):
        self.world, self._deliver = world, deliver
        self._is_spotty = world.chance(0.6)  # then most changes wait for a sweep, and more edits pile up

    def publish_all(self, name, memories):
        for memory in memories:
            self._send(name, memory, 0)

    def publish(self, name, memory, number):
        if not (self._is_spotty and self.world.fault_rate and self.world.chance(0.8)):
            self._send(name, memory, number)

    @remote
    def _send(self, name, memory, number):
        world = self.world
        event = {"detail-type": name, "detail": {**vars(memory), "number": number}}
        for _ in range(0 if world.mishap("event lost", 20) else 1 + world.mishap("event doubled", 10)):
            delay = 200 if world.mishap("event late", 15) else 1
            world.start(lambda: self._deliver(event), delay * world.random.random())
