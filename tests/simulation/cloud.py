"""A deployment: the real handlers in several processes, on the simulated stores, model and GitHub."""

import json
import random
import re
import traceback
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from functools import cache, partial
from types import SimpleNamespace
from unittest.mock import patch
from urllib.parse import urlsplit

import requests
from greenlet import getcurrent

from omoide.adapters.github import GitHubGists
from omoide.base.errors import ModelUnavailableError, OmoideError
from omoide.base.model_calls import ModelReply
from omoide.base.settings import Settings
from omoide.memory.services import Services
from omoide_clients.local import FUNCTIONS
from omoide_functions.function import Function, LocalContext
from tests.simulation import stores
from tests.simulation.world import Crash, Invocation
from tests.standins.github import StandInGitHub
from tests.standins.server import Request, Response

STATEMENT = re.compile(r"Parrot \d+zq\d+x")
PADDING = "Ramble"  # starts a long line, which the model drops


@cache
def _gateway(path):
    function = Function()
    function.routes = [route for each in FUNCTIONS for route in each.routes if route.match(path) is not None]
    return function


class Cloud:
    def __init__(self, world, oracle):
        self.world, self.oracle, self.idle = world, oracle, []
        self.journal, self.records = stores.Journal(world, oracle.saw_entry), stores.Records(world)
        self.snapshots, self.tokens = stores.Blobs(world), stores.Blobs(world)
        self.github = StandInGitHub()
        self.github.url = "http://127.0.0.1"  # never dialled: `request` below is the transport
        self._start_process = partial(
            Services,
            *(Settings(), self.journal, self.records, stores.Leases(world), self.snapshots, self.tokens),
            *(stores.Events(world, self.send), self, None, partial(GitHubGists, self.github.url)),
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
            "omoide.adapters.github._session": lambda: self,
            "omoide.memory.commits._POLL_SECONDS": 2,
            "omoide.forgetting.scrub.SNAPSHOT_EVERY": 12,
            "omoide_functions.function.log": lambda *_, **__: world.check(False, 0, traceback.format_exc()),
            "secrets.token_hex": lambda size: world.random.randbytes(size).hex(),
        }
        with ExitStack() as stack:
            for name, value in replaced.items():
                stack.enter_context(patch(name, value))
            stack.callback(random.setstate, state)
            random.seed(world.random.random())
            yield

    def call(self, key, memory, method, path, body, on_entry):
        """Return the status and the JSON of the reply; status 0 if none came."""
        event = {"httpMethod": method, "path": path, "body": json.dumps({"persona": memory.persona} | body)}
        event["headers"] = {"Authorization": f"Bearer {key}"}
        reply = self.invoke(_gateway(path), event, f"{method} {path}", 45, memory, on_entry)
        if not reply or self.world.mishap("reply to a device lost", 4):
            return 0, {}
        self.world.note(method, path, body, "->", reply["statusCode"], reply["body"][:600])
        return reply["statusCode"], json.loads(reply["body"])

    def send(self, event):
        name = event.get("detail-type") or event["task"]
        for function in FUNCTIONS:
            if name in function.tasks:
                self.world.start(partial(self.invoke, function, event, name, 120))

    def invoke(self, function, event, name, timeout, *about):
        world = self.world
        warm = self.idle and not world.mishap("cold start", 4)
        process = (
            self.idle.pop(0 if world.mishap("a process long idle", 12) else -1)
            if warm
            else self._start_process()
        )
        name = f"{name} {world.now % 100:.2f}"
        invocation = getcurrent().invocation = Invocation(name, world.now, world.now + timeout, *about)
        reply = None
        with suppress(Crash, OmoideError):
            reply = function(event, LocalContext(process))
        if invocation.dead:
            return None
        self.idle.append(process)
        return reply

    def complete(self, request, deadline):
        """The model repeats what it is shown, so that a leak travels on."""
        world, prompt = self.world, "\n".join(turn.content for turn in request.turns)
        caller = world.invocation
        self.oracle.saw_text(prompt, caller.memory or caller.last_read, caller.fresh_since, "a prompt")
        last = request.turns[-1].content
        text = json.dumps(self._notes(json.loads(last))) if request.schema else self._answer(prompt, last)
        reply = ModelReply(text, "echo", 1, 1)
        try:
            return world.call("model", text, lambda: reply, ModelUnavailableError("The model is down."))
        finally:
            caller.fresh_since = world.now

    def _answer(self, prompt, question):
        shown = sorted(set(STATEMENT.findall(prompt)))
        recalled = self.world.random.sample(shown, min(2, len(shown)))
        return "; ".join(dict.fromkeys([*STATEMENT.findall(question), *recalled])) or "Nothing."

    def _notes(self, material):
        lines = [line for line in material["summary"].splitlines() if PADDING not in line]
        said, known = material.get("messages", []), material["facts"]
        new = [f"- user: {fact['text']}" for fact in known if not lines]
        new += [f"- {message['from']}: {message['text']}" for message in said]
        new = [line for line in dict.fromkeys(new) if line not in lines and PADDING not in line]
        self.oracle.summarized.update(new)
        while len("\n".join(lines + new)) > 2000:
            new.pop()
        facts = [{"text": m["text"], "quote": m["text"], "standing": self.world.chance(0.3)} for m in said]
        twins = [fact["number"] for fact in known if " tea" in fact["text"]]
        return {
            "summary": "\n".join(lines + new) or "- nothing",
            "facts": [fact for fact in facts if STATEMENT.fullmatch(fact["text"])],
            "duplicates": [{"keep": keep, "same": twins[1:]} for keep in twins[:1]],
        }

    def request(self, method, url, *, timeout, auth=None, headers=None, params=None, **options):
        """Stand where `requests` would, and hand the request to the stand-in."""
        body = json.dumps(options.get("json")).encode()
        sent = Request(method, urlsplit(url).path, params or {}, dict(headers or {}), body, None)
        effect = partial(self._github, auth(sent) if auth else sent)
        response = self.world.call("github", f"{method} {sent.path}", effect, requests.ConnectionError())
        reply, content = requests.Response(), response.body
        reply.status_code, reply.encoding = response.status, "utf-8"
        reply._content = (json.dumps(content) if isinstance(content, dict | list) else content or "").encode()
        reply.headers.update(response.headers)
        return reply

    def close(self):
        """There are no connections to close."""

    def _github(self, request):
        world = self.world
        if world.mishap("GitHub's rate limit", 1):
            return Response(403, {"message": "secondary rate limit"}, {"Retry-After": "90"})
        if request.method == "PATCH" and world.mishap("GitHub's 409", 8):
            return Response(409, {"message": "Conflict"})
        self.github.lag = int(request.method == "GET" and world.mishap("a GitHub read lags", 8))
        self.oracle.before_github(request)
        response = self.github.handle(request)
        self.oracle.after_github(request, response)
        return response
