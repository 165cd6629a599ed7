"""GitHub's gist API, with its quirks: no conditional write, blank content deletes, reads that lag."""

import hashlib
import itertools
import threading
from dataclasses import dataclass, field

from tests.standins.server import Response, StandIn

TOKEN = "ghp_standin"
SUMMARY, FACTS = "chatgpt-assistant.txt", "chatgpt-assistant.facts.md"


@dataclass
class StoredGist:
    id: str
    owner: str
    description: str = ""
    public: bool = False
    revisions: dict = field(default_factory=dict)  # files by version, oldest first

    @property
    def files(self):
        return [*self.revisions.values()][-1]


class StandInGitHub(StandIn):
    """`before(request)` runs first on each request, and may block, edit a gist or return a Response."""

    def __init__(self):
        super().__init__()
        self.gists = {}
        self.tokens = {TOKEN: "owner"}  # the account of each
        self.unscoped = set()  # tokens that may read but not write
        self.inline_bytes = 900_000
        self.lag = 0  # how many of the next reads miss the last write
        self.before = lambda request: None
        self._lock = threading.RLock()
        self._ids = itertools.count(1)

    @property
    def gist(self):
        [only] = self.gists.values()
        return only

    @property
    def patches(self):
        return [call for call in self.calls if call.method == "PATCH"]

    def add(self, files, owner="owner", **about):
        with self._lock:
            gist = StoredGist(f"{next(self._ids):032x}", owner, **about)
            self.gists[gist.id] = gist
            gist.revisions[self._version()] = dict(files)
        return gist

    def save(self, files, gist=None):
        """Save as the web editor or another script does: the last writer wins, and None removes a file."""
        with self._lock:
            gist = gist or self.gist
            merged = {name: text for name, text in (gist.files | files).items() if text is not None}
            gist.revisions[self._version()] = merged

    def skip_ids(self, count):
        self._ids = itertools.count(next(self._ids) + count)

    def _version(self):
        return hashlib.sha1(str(next(self._ids)).encode()).hexdigest()

    def handle(self, request):
        if response := self.before(request):
            return response
        with self._lock:
            return self._route(request)

    def _route(self, request):
        kind, id, *rest = [*request.path.strip("/").split("/"), ""]
        gist = self.gists.get(id)
        if kind == "raw" and gist:
            return Response(200, list(gist.revisions[rest[0]].values())[int(rest[1])])
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        if token not in self.tokens:
            return Response(401, {"message": "Bad credentials"})
        owner = self.tokens[token]
        if request.method != "GET" and (token in self.unscoped or (gist and gist.owner != owner)):
            return Response(404, {"message": "Not Found"})
        if not id:
            return self._create(request.json, owner) if request.method == "POST" else self._list(owner)
        if not gist or rest[:1] not in ([], [""], ["commits"], *([version] for version in gist.revisions)):
            return Response(404, {"message": "Not Found"})
        if request.method == "DELETE":
            del self.gists[id]
            return Response(204)
        return self._patch(request, gist) if request.method == "PATCH" else self._read(request, gist, rest[0])

    def _list(self, owner):
        mine = [gist for gist in reversed(self.gists.values()) if gist.owner == owner]
        return Response(200, [{"id": gist.id, "description": gist.description} for gist in mine])

    def _create(self, body, owner):
        files = {name: file["content"] for name, file in body["files"].items()}
        if not files or any("/" in name or not text.strip() for name, text in files.items()):
            return Response(422, {"message": "Validation Failed"})
        gist = self.add(
            files, owner, description=body.get("description", ""), public=body.get("public", False)
        )
        return Response(201, self._shown(gist, [*gist.revisions][-1]))

    def _patch(self, request, gist):
        if "If-Match" in request.headers:
            return Response(400, {"message": "Conditional requests are not supported"})
        files = {name: (file or {}).get("content", "") for name, file in request.json["files"].items()}
        if any(not text.strip() and name not in gist.files for name, text in files.items()):
            return Response(422, {"message": "Validation Failed"})
        self.save({name: text if text.strip() else None for name, text in files.items()}, gist)
        return Response(200, self._shown(gist, [*gist.revisions][-1]))

    def _read(self, request, gist, part):
        versions = [*gist.revisions]
        if part in versions:
            return Response(200, self._shown(gist, part))
        if self.lag:
            self.lag, versions = self.lag - 1, versions[:-1] or versions
        if part == "commits":
            count, page = int(request.query.get("per_page", 30)), int(request.query.get("page", 1))
            return Response(200, [{"version": v} for v in versions[::-1][(page - 1) * count : page * count]])
        etag = {"ETag": f'W/"{versions[-1]}{gist.public}"'}
        if request.headers.get("If-None-Match") == etag["ETag"]:
            return Response(304, headers=etag)
        return Response(200, self._shown(gist, versions[-1]), etag)

    def _shown(self, gist, version):
        files, room = {}, self.inline_bytes
        for n, (name, text) in enumerate(gist.revisions[version].items()):
            data = text.encode()
            files[name] = {
                "content": data[:room].decode(errors="ignore"),
                "truncated": len(data) > room,
                "size": len(data),
                "raw_url": f"{self.url}/raw/{gist.id}/{version}/{n}",
            }
            room = max(0, room - len(data))
        url = f"https://gist.github.com/{gist.owner}/{gist.id}"
        return {"id": gist.id, "html_url": url, "public": gist.public, "files": dict(sorted(files.items()))}
