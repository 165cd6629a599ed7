"""The GitHub stand-in, reached where `requests` would be, and as unreliable as GitHub is known to be."""

import json
import math
from collections import defaultdict
from functools import partial
from urllib.parse import urlsplit

import requests

from tests.standins.github import StandInGitHub
from tests.standins.server import Request, Response

LAG_SECONDS = 3  # for which a read may miss a write


class GitHub(StandInGitHub):
    def __init__(self, world, oracle):
        super().__init__()
        self.url = "http://127.0.0.1"  # never dialled: `request` is the transport
        self._world, self._oracle = world, oracle
        self._saved_at = defaultdict(lambda: -math.inf)

    def save(self, files, gist=None):
        super().save(files, gist)
        self._saved_at[gist.id] = self._world.now

    def request(self, method, url, *, timeout, auth=None, headers=None, params=None, **options):
        body = json.dumps(options.get("json")).encode()
        sent = Request(method, urlsplit(url).path, params or {}, dict(headers or {}), body, None, None)
        effect = partial(self._answer, auth(sent) if auth else sent)
        return _Reply(self._world.call("github", f"{method} {sent.path}", effect, requests.ConnectionError()))

    def close(self):
        """There are no connections to close."""

    def _answer(self, request):
        world, id = self._world, [*request.path.split("/"), ""][2]
        if world.mishap("GitHub's rate limit", 1):
            return Response(403, {"message": "secondary rate limit"}, {"Retry-After": "90"})
        if request.method == "PATCH" and world.mishap("GitHub's 409", 8):
            return Response(409, {"message": "Conflict"})
        may_lag = request.method == "GET" and world.now - self._saved_at[id] < LAG_SECONDS
        self.lag = 1 if may_lag and world.mishap("a GitHub read lags", 20) else 0
        if request.method in ("POST", "PATCH"):
            self._oracle.saw_gist_write(request.json)
        gist = self.gists.get(id)
        response = self.handle(request)
        if response.status < 300:
            self._oracle.edits.saw_call(request, response, gist)
        return response


class _Reply:
    """What the adapter reads of a `requests.Response`, which is slow to make."""

    def __init__(self, response):
        self.status_code, self.ok, self._body = response.status, response.status < 400, response.body
        self.headers = requests.structures.CaseInsensitiveDict(response.headers)

    @property
    def text(self):
        return self._body if isinstance(self._body, str) else json.dumps(self._body)

    @property
    def content(self):
        return self.text.encode()

    def json(self):
        return self._body
