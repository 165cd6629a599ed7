"""Time, chance and failure. Tasks are greenlets that switch at every call, in an order set by the seed."""

import heapq
import itertools
import random
from collections import Counter
from dataclasses import dataclass

from greenlet import GreenletExit, getcurrent, greenlet

START = 1_800_000_000.0
DAY = 24 * 3600
FAULTS = ("crash before", "crash after", "failure", "lost response")
_SECONDS = {"store": 0.02, "github": 0.4, "model": 2, "stream": 0.7}
_FRAILTY = {
    "store": 1,
    "github": 3,
    "model": 10,
    "stream": 3,
}  # so that the rarer calls get their share of faults


class Crash(BaseException):
    """The process is gone. Each call that its `finally` blocks try meets this again, and has no effect."""


class BrokenError(AssertionError):
    def __init__(self, invariant, detail):
        super().__init__(f"invariant {invariant}: {detail}")
        self.invariant = invariant


@dataclass
class Invocation:
    """One request or event in one process."""

    name: str
    began: float
    killed_at: float
    memory: object = None  # that it is about
    wish: object = None  # of the person who sent it
    model_replied_at: float = 0  # its next prompt must hold nothing that was forgotten before this
    dead: bool = False
    met_a_fault: bool = False
    listed: tuple = ()  # the gist and newest revision that its last call to GitHub listed, if it was that


class World:
    def __init__(self, seed, trace=None):
        self.random, self.now, self.trace = random.Random(seed), START, trace
        self.fault_rate = 0
        self.counts = Counter()
        self.on_call = lambda port: None
        self._waiting, self._order, self._loop, self._broken = [], itertools.count(), getcurrent(), None

    @property
    def invocation(self):
        return getcurrent().invocation

    def note(self, *what):
        if self.trace is not None:
            self.trace.append(f"{self.now - START:10.3f} " + " ".join(map(str, what)))

    def chance(self, probability):
        return self.random.random() < probability

    def pick(self, choices):
        """Return one of them, or None if there are none."""
        choices = list(choices)
        return self.random.choice(choices) if choices else None

    def pause(self, *longest):
        """Sleep for up to one of these times."""
        self.sleep(self.random.choice(longest) * self.random.random())

    def mishap(self, name, weight):
        """Say whether it happens now. None does while the fault rate is 0."""
        if happens := self.chance(self.fault_rate * weight):
            self.counts[f"fault: {name}"] += 1
            self.note("fault:", name)
        return happens

    def check(self, holds, invariant, detail):
        """The run ends at the next switch: a handler would swallow an exception."""
        if not holds:
            self._broken = self._broken or BrokenError(invariant, detail)

    def start(self, task, delay=0):
        self._wake(greenlet(task, self._loop), delay)

    def sleep(self, seconds):
        if self._broken:
            raise GreenletExit
        self._wake(getcurrent(), seconds)
        self._loop.switch()

    def _wake(self, task, delay):
        heapq.heappush(self._waiting, (self.now + delay, next(self._order), task))

    def run(self):
        while self._waiting and not self._broken:
            self.now, _, task = heapq.heappop(self._waiting)
            task.switch()
        if self._broken:
            for _, _, task in list(self._waiting):
                task.throw()
            raise self._broken

    def call(self, port, name, effect, error):
        """Let others run, then do one call to the outside: unless, or although, something goes wrong."""
        invocation = self.invocation
        if not invocation.dead:
            self.on_call(port)
            stall = 4 if self.chance(self.fault_rate) else _SECONDS[port]
            self.sleep(stall * self.random.random())
        invocation.dead |= self.now > invocation.killed_at
        if invocation.dead:
            raise Crash
        self.note(f"  [{invocation.name}]", port, name)
        fault = self.random.choice(FAULTS) if self.chance(self.fault_rate * _FRAILTY[port]) else ""
        if not fault:
            return effect()
        self.counts[f"fault: {port} {fault}"] += 1
        self.note("fault:", fault)
        invocation.dead, invocation.met_a_fault = fault.startswith("crash"), True
        try:
            if fault in ("crash after", "lost response"):
                effect()
        finally:
            raise Crash if invocation.dead else error
