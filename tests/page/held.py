"""Forcing the order in which the server sees the page's requests, or the page its replies."""

import base64
import json
import threading
from contextlib import contextmanager, nullcontext
from dataclasses import replace

from playwright.sync_api import Route

from omoide.base.errors import StoreUnavailableError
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


class BrokenOff:
    """Breaks the next answer's connection after its first words. As a crash would, it may store nothing."""

    def __init__(self, app, *, crashes=False):
        self.goes, self.has_gone = threading.Event(), threading.Event()
        self._app, self._respond, self._crashes = app, app.laptop.respond, crashes
        app.laptop.respond = self._respond_to

    def _respond_to(self, event):
        if event["path"] != "/v1/ask/stream":
            return self._respond(event)
        self._app.laptop.respond = self._respond
        return self._respond_in_part(event)

    @contextmanager
    def _respond_in_part(self, event):
        try:
            with self._respond(event) as response:
                yield replace(response, body=self._first_words(response.body))
        finally:
            vars(self._app.laptop.services.journal).pop("append", None)
            self.has_gone.set()

    def _first_words(self, pieces):
        for piece in pieces:
            yield piece
            if self.goes.is_set():
                break
        if self._crashes:
            self._app.laptop.services.journal.append = _refuse
        raise ConnectionAbortedError


def _refuse(*_):
    raise StoreUnavailableError("The server is going down.")


def intercept_once(page, pattern, handle):
    """Handle the next such request. Playwright's `times` would stop intercepting amid other requests."""
    handlers = iter([handle])
    quiet(page).route(pattern, lambda route: next(handlers, Route.continue_)(route))
