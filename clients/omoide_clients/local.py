"""omoide on a laptop: the same handlers, with threads in place of EventBridge and its schedules."""

import queue
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from omoide.base.errors import OmoideError
from omoide.base.settings import Settings
from omoide.jobs.sweep import SWEEP_EVERY
from omoide.journal.entries import Memory
from omoide.ports import Deadline, EventName, Model
from omoide.wiring import local_services
from omoide_functions import account, ask, memory_sync, stream, summarize
from omoide_functions.function import Function, LocalContext
from omoide_functions.web import Request, Response

FUNCTIONS = (ask.handler, stream.handler, summarize.handler, memory_sync.handler, account.handler)
_PARTING_SECONDS = 5
_THREADS = 4  # for each function, so that a slow memory holds up no other
_DAY = 24 * 3600
_TIMER_SECONDS = 5  # it looks at the clock, since a sleep does not count while the lid is shut


class Laptop:
    """The functions in one process.

    Nothing runs in the background until `start`; until then, events wait for `drain`.
    """

    def __init__(self, settings: Settings, home: Path, model: Model | None = None) -> None:
        self.services = local_services(settings, home, self, model)
        self._started = False
        self._gateway = Function()
        self._gateway.routes = [route for function in FUNCTIONS for route in function.routes]
        self._gateway.door_routes = [route for function in FUNCTIONS for route in function.door_routes]
        self._queues: dict[Function, queue.Queue[Mapping[str, Any]]] = {
            function: queue.Queue() for function in (summarize.handler, memory_sync.handler)
        }

    def is_door(self, path: str) -> bool:
        """Say whether a path is the door's. Here it shares an origin with the API."""
        is_open = bool(self.services.settings.public_url)
        return is_open and any(route.path == path for route in self._gateway.door_routes)

    def request(self, event: Mapping[str, Any], user: str = "") -> dict[str, Any]:
        """Answer an API Gateway event. With `user`, it is trusted to be theirs, and needs no key."""
        return dict(self._gateway(event, LocalContext(self.services, user)))

    def respond(self, event: Mapping[str, Any], user: str = "") -> AbstractContextManager[Response]:
        """Answer as `request` does, but with a stream's pieces as they come. Leaving the block ends it."""
        return self._gateway.respond(Request(event, can_stream=True), LocalContext(self.services, user))

    def publish(self, name: EventName, memory: Memory, number: int) -> None:
        self.send({"detail-type": name, "detail": {**asdict(memory), "number": number}})

    def publish_all(self, name: EventName, memories: Sequence[Memory]) -> None:
        for memory in memories:
            self.send({"detail-type": name, "detail": asdict(memory)})

    def send(self, event: Mapping[str, Any]) -> None:
        """Queue an event or a task for each function that handles it."""
        for function, waiting in self._queues.items():
            if (event.get("detail-type") or event["task"]) in function.tasks:
                waiting.put(event)

    def drain(self, *only: Function) -> None:
        """Do the queued work in this thread."""
        while busy := [function for function in only or self._queues if not self._queues[function].empty()]:
            self._work(busy[0])

    def wait_for_indexes(self) -> None:
        """Return once memory_sync, which builds them, has nothing left to do."""
        if self._started:
            self._queues[memory_sync.handler].join()
        else:
            self.drain(memory_sync.handler)

    def catch_up(self, *, leave_recent: bool) -> None:
        """Do what the schedules would have done by now. See `sweep_summaries` for `leave_recent`."""
        self.send({"task": "sweep", "leave_recent": leave_recent})
        self.drain()
        self._send_nightly()
        self.drain()

    def start(self) -> None:
        """Work in the background until the process ends. What that cuts short is due at the next start."""
        self._started = True
        for function in self._queues:
            for _ in range(_THREADS):
                threading.Thread(target=self._work_forever, args=(function,), daemon=True).start()
        self.send({"task": "sweep"})
        threading.Thread(target=self._keep_schedule, daemon=True).start()
        threading.Thread(target=self._keep_timer, daemon=True).start()

    def finish(self) -> None:
        """Before the process ends, bring the Gist into step, or give the background work a moment."""
        if not self._started:
            return self.drain(memory_sync.handler)
        deadline = Deadline(_PARTING_SECONDS)
        while deadline.left and any(waiting.unfinished_tasks for waiting in self._queues.values()):
            time.sleep(0.02)
        return None

    def _work(self, function: Function) -> None:
        event = self._queues[function].get()
        with suppress(OmoideError):  # the work stays due, and `omoide doctor` says why
            function(event, LocalContext(self.services))
        self._queues[function].task_done()

    def _work_forever(self, function: Function) -> None:
        while True:
            self._work(function)

    def _keep_schedule(self) -> None:
        while True:
            self._send_nightly()
            time.sleep(SWEEP_EVERY.total_seconds())
            self.send({"task": "sweep"})

    def _keep_timer(self) -> None:
        while True:
            time.sleep(_TIMER_SECONDS)
            self.send({"detail-type": "TimerRang", "detail": {}})

    def _send_nightly(self) -> None:
        with suppress(OmoideError):  # a laptop is rarely on at night, so go by the last run
            now = self.services.now().timestamp()
            if now - self.services.records.get("jobs", "nightly").get("at", 0) > _DAY:
                self.services.records.update("jobs", "nightly", {"at": now})
                self.send({"task": "compact"})
