"""A deployment: the real handlers in several processes, on the simulated stores, model and GitHub."""

import json
import random
import traceback
from collections.abc import Generator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache, partial
from types import SimpleNamespace
from unittest.mock import patch

from greenlet import getcurrent

from omoide.adapters.github import GitHubGists
from omoide.base.errors import OmoideError
from omoide.base.settings import Settings
from omoide.journal.entries import Memory
from omoide.memory.services import Services
from omoide_clients.local import FUNCTIONS
from omoide_functions.function import Function, LocalContext
from omoide_functions.web import Request
from tests.simulation import stores
from tests.simulation.github import GitHub
from tests.simulation.model import Model
from tests.simulation.world import Crash, Invocation

# With these, a few exchanges fill a segment, and a memory that has lost its head must be built again.
TINY_INDEX = {
    "SEAL_AT": 900,
    "KEPT_IN_HEAD": 300,
    "FULL_SEGMENT": {"search": 0, "wording": 10**6, "vectors": 0},
    "TEXTS_CACHED": 1200,
    "LEAST_WORTH_SAVING": 1500,
    "MOST_UNSAVED": 2500,
    "MOST_REPLAYED": 6000,
    "REPLAYED_IF_PARTIAL": 2500,
    "SAVED_PER_STEP": 6000,
}


@dataclass
class Reply:
    status: int = 0  # 0 if no whole reply came
    body: dict = field(default_factory=dict)
    pieces: list = field(default_factory=list)  # of a stream
    met_a_fault: bool = False


@cache
def _gateway(path):
    function = Function()
    function.routes = [route for each in FUNCTIONS for route in each.routes if route.match(path) is not None]
    return function


class Cloud:
    def __init__(self, world, oracle):
        self.world, self.idle = world, []
        self.journal, self.records = stores.Journal(world, oracle.saw_entry), stores.Records(world)
        self.snapshots, self.files, self.tokens = (stores.Blobs(world) for _ in range(3))
        self.github = GitHub(world, oracle)
        self.has_tiny_index = world.chance(0.25)
        self._start_process = partial(
            Services,
            *(Settings(), self.journal, self.records, stores.Leases(world), self.snapshots, self.files),
            *(self.tokens, stores.Events(world, self.send), Model(world, oracle), None),
            partial(GitHubGists, self.github.url),
            push=None,  # nobody here sets a reminder
            now=lambda: datetime.fromtimestamp(world.now, UTC),
            sleep=world.sleep,
        )

    @contextmanager
    def running(self):
        """Put the clock, the dice and the network of the product under the seed."""
        world, state = self.world, random.getstate()
        clock = SimpleNamespace(monotonic=lambda: world.now, time=lambda: world.now, sleep=world.sleep)
        replaced = {
            "omoide.ports.time": clock,
            "omoide.adapters.github.time": clock,
            "omoide.adapters.github._session": lambda: self.github,
            "omoide.memory.commits._POLL_SECONDS": 4,
            "omoide.chat.ask._WAIT_SECONDS": 2,
            "omoide.notes.model_lines.TIDY_BYTES": 250,
            "omoide_functions.function.logger.error": lambda *_, **__: world.check(
                False, 0, traceback.format_exc(-4)
            ),
            "secrets.token_hex": lambda size: world.random.randbytes(size).hex(),
        }
        if self.has_tiny_index:
            replaced |= {f"omoide.index.sizes.{name}": size for name, size in TINY_INDEX.items()}
        with ExitStack() as stack:
            for name, value in replaced.items():
                stack.enter_context(patch(name, value))
            stack.callback(random.setstate, state)
            random.seed(world.random.random())
            yield

    def call(self, key, memory, method, path, body, wish, leaves_after=None):
        """Send a request. The client of a stream leaves after so many pieces."""
        event = {"httpMethod": method, "path": path, "body": json.dumps({"persona": memory.persona} | body)}
        request = Request(event | {"headers": {"Authorization": f"Bearer {key}"}}, can_stream=True)
        reply = Reply()
        timeout = 330 if path == "/ask/stream" else 45
        with (
            self._process(f"{method} {path}", timeout, memory, wish) as context,
            _gateway(path).respond(request, context) as response,
        ):
            if isinstance(response.body, Generator):
                _read_stream(response.body, reply, leaves_after)
            else:
                reply.status, reply.body = response.status, json.loads(response.body)
        reply.met_a_fault = self.world.invocation.met_a_fault or self.world.invocation.dead
        if self.world.invocation.dead or self.world.mishap("reply to a device lost", 4):
            reply.status, reply.body = 0, {}
        self.world.note(method, path, body, "->", reply)
        return reply

    def send(self, event):
        for function in FUNCTIONS:
            if (event.get("detail-type") or event["task"]) in function.tasks:
                self.world.start(partial(self.invoke, function, event))

    def invoke(self, function, event):
        detail = event.get("detail")
        memory = detail and Memory(detail["user"], detail["persona"])
        with self._process(event.get("detail-type") or event["task"], 120, memory, None) as context:
            return function(event, context)
        return None

    @contextmanager
    def _process(self, name, timeout, memory, wish):
        """Yield the context of a process that nothing else is using. One that crashes is not used again."""
        world = self.world
        if self.idle and not world.mishap("cold start", 4):
            process = self.idle.pop(0 if world.mishap("a process long idle", 12) else -1)
        else:
            process = self._start_process()
        invocation = Invocation(f"{name} {world.now % 100:.2f}", world.now, world.now + timeout, memory, wish)
        getcurrent().invocation = invocation
        with suppress(Crash, OmoideError):
            yield LocalContext(process)
        if not invocation.dead:
            self.idle.append(process)


def _read_stream(events, reply, leaves_after):
    for event in filter(None, events):
        name, data = (line.partition(": ")[2] for line in event.splitlines()[:2])
        if name == "text":
            reply.pieces.append(json.loads(data)["text"])
        else:
            reply.status, reply.body = 200 if name == "done" else 500, json.loads(data)
        if len(reply.pieces) == leaves_after:
            return
