"""A running omoide, as its users reach it: over HTTP, with a key."""

import json
import threading
from datetime import UTC, datetime, timedelta

import requests

from omoide.base.settings import Settings
from omoide.index.segments import uncompressed
from omoide_clients.local import Laptop
from omoide_clients.server import Server, gateway_event
from tests.standins.github import TOKEN


class Client:
    """One device of one user. `get`, `post`, `put` and `delete` insist on success, and return the JSON."""

    def __init__(self, url, key):
        self.url, self.key = url, key

    def call(self, method, path, body=None, **options):
        headers = {"Authorization": f"Bearer {self.key}"} | options.pop("headers", {})
        return requests.request(method, self.url + path, json=body, headers=headers, timeout=60, **options)

    def _json(self, method, path, body=None, **options):
        reply = self.call(method, path, body, **options)
        assert reply.ok, reply.text
        return reply.json()

    def get(self, path, **query):
        return self._json("GET", path, params=query)

    def post(self, path, **body):
        return self._json("POST", path, body)

    def put(self, path, **body):
        return self._json("PUT", path, body)

    def delete(self, path, **query):
        return self._json("DELETE", path, params=query)

    def ask(self, text, **fields):
        return self.post("/ask", text=text, **fields)

    def history(self, **query):
        messages, after = [], ""
        while after is not None:
            page = self.get("/history", after=after, **query)
            messages, after = messages + page["messages"], page["next"]
        return messages

    def said(self, **query):
        return [message["content"] for message in self.history(**query) if message["role"] == "user"]

    def facts(self, **query):
        return [fact["text"] for fact in self.get("/memory", **query)["facts"]]

    def summary(self, **query):
        return self.get("/memory", **query)["summary"]

    def link(self, token=TOKEN, **fields):
        return self.put("/gist", token=token, **fields)["gist"]

    def sync(self):
        return self.post("/sync")["gist"]


class App(Client):
    """A local server, and a client of it as the operator "demo". Background work waits for `settle`."""

    def __init__(self, home, model, github, **variables):
        self.home, self.model, self._ahead = home, model, timedelta()
        stand_ins = {"OPENAI_BASE_URL": model.url, "GITHUB_API_URL": github.url}
        self.variables = {**stand_ins, "OMOIDE_EMBEDDING_MODEL": "off", **variables}
        self.laptop = self._open()
        self._server = Server(self.laptop, 0)
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        made = self.laptop.request(gateway_event("POST", "/v1/keys", {}, b""), user="demo")
        super().__init__(self._server.url, json.loads(made["body"])["key"])

    def _open(self):
        laptop = Laptop(Settings.parse(self.variables), self.home)
        laptop.services.now = lambda: datetime.now(UTC) + self._ahead
        sleep = laptop.services.sleep
        laptop.services.sleep = lambda seconds: sleep(min(seconds, 0.02))
        return laptop

    def restart(self, **variables):
        """Start cold, losing the events that were waiting."""
        self.variables |= variables
        self.laptop = self._server.laptop = self._open()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def user(self, name):
        return Client(self.url, self.post("/keys", user=name)["key"])

    def wait(self, **duration):
        self._ahead += timedelta(**duration)

    def set_clock(self, time):
        self._ahead = datetime.fromisoformat(time) - datetime.now(UTC)

    def settle(self):
        """Deliver the events that are waiting."""
        self.laptop.drain()

    def sweep(self):
        """Let five minutes pass, and run what is scheduled then."""
        self.wait(minutes=5)
        self.laptop.send({"task": "sweep"})
        self.settle()

    def night(self):
        self.laptop.send({"task": "compact"})
        self.settle()

    def move_on(self, **fields):
        """Push all that was said out of the recent turns."""
        for n in range(10):
            self.ask(f"Filler number {n}.", **fields)

    def learn(self, said, *facts, summary=None, **fields):
        """Say something, and summarize it into these facts (by default, the very words)."""
        self.ask(said, **fields)
        self.model.note(notes(summary or f"- user: {said}", *(facts or [fact(said)])))
        self.post("/summarize", persona=fields.get("persona"))

    def prompt_for(self, text, **fields):
        """Return what the model is shown, besides the question itself."""
        self.ask(text, record=False, **fields)
        return self.model.prompt.removesuffix(text)

    def stored_bytes(self):
        return b"".join(readable(path.read_bytes()) for path in self.home.rglob("*") if path.is_file())


def readable(stored):
    """Return a file's bytes; of an index's, what they inflate to. Packed, they hold any letter by chance."""
    return uncompressed(stored) or stored


def fact(text, quote=None, **fields):
    offered = {"keywords": [], "standing": False, "until": None, "replaces": []}
    return {"text": text, "quote": quote or text, **offered, **fields}


def notes(summary, *facts):
    return {
        "add_lines": [{"text": line, "secret": False, "sources": []} for line in summary.splitlines()],
        "drop_lines": [],
        "facts": list(facts),
    }


def material(request):
    """Return what the summarizer or a compaction was given to work on."""
    return json.loads(request["messages"][-1]["content"])


class Gate:
    """Holds a stand-in's reply until the test lets it go."""

    def __init__(self, result=None):
        self.result, self.reached, self._open = result, threading.Event(), threading.Event()

    def __call__(self, _request):
        self.reached.set()
        assert self._open.wait(30)
        return self.result

    def __enter__(self):
        assert self.reached.wait(30)

    def __exit__(self, *_):
        self._open.set()
