"""Forcing the order in which the server sees the page's requests, or the page its replies."""

import base64
import json
import threading
from contextlib import contextmanager, nullcontext

from playwright.sync_api import Route

from omoide_functions.web import Response
from tests.browser import quiet
from tests.harness import Gate


class Held(Gate):
    """Holds the next request to a path. Its `with` block starts once that arrives, and lets it go on."""

    def __init__(self, app, path, method=None):
        super().__init__()
        self._respond, first = app.laptop.respond, threading.Lock()

        def respond(event):
            is_meant = event["path"] == f"/v1{path}" and method in (None, event["httpMethod"])
            is_held = is_meant and first.acquire(blocking=False)
            return self._respond_late(event) if is_held else self._respond(event)

        app.laptop.respond = respond

    def _respond_late(self, event):
        self(event)
        return self._respond(event)


class HeldReply(Held):
    """Has the request answered at once, and holds the reply."""

    @contextmanager
    def _respond_late(self, event):
        with self._respond(event) as response:
            self(event)
            yield response


class TimedOut(Held):
    """Ends as a gateway does that has given up. Whether the server gets the `fields` is up to the test."""

    def _respond_late(self, event):
        self.fields = json.loads(base64.b64decode(event["body"]) or "{}")
        self(event)
        return nullcontext(Response("", 504, "text/html"))


def intercept_once(page, pattern, handle):
    """Handle the next such request. Playwright's `times` would stop intercepting amid other requests."""
    handlers = iter([handle])
    quiet(page).route(pattern, lambda route: next(handlers, Route.continue_)(route))
