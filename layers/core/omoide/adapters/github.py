"""GitHub's gist API."""

import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from itertools import count
from typing import Any

import requests

from omoide.adapters.bearer import Bearer
from omoide.base.errors import GistError, GistMissingError, GistTokenError
from omoide.ports import Deadline, Gist

_PER_PAGE = 100
_TIMEOUT = 10


@cache
def _session() -> requests.Session:
    return requests.Session()


class GitHubGists:
    def __init__(self, api_url: str, token: str, deadline: Deadline) -> None:
        self._root, self._auth, self._deadline = f"{api_url.rstrip('/')}/gists", Bearer(token), deadline

    def get(self, gist: str, revision: str = "") -> Gist:
        try:
            reply = self._send("GET", f"/{gist}/{revision}".rstrip("/"))
        except GistMissingError:
            if revision:  # it was listed a moment ago, so this is no proof that the gist is gone
                raise GistError(
                    "GitHub did not give a revision of the gist. omoide will try again."
                ) from None
            raise
        found = self._json(reply)
        if found.get("truncated"):
            raise GistError("The gist has over 300 files, so GitHub does not list them all. Remove some.")
        files = {name: self._whole(file) for name, file in found["files"].items()}
        return Gist(found["id"], found["html_url"], found["public"], files, reply.headers.get("ETag", ""))

    def changed(self, gist: str, etag: str) -> bool:
        return self._send("GET", f"/{gist}", headers={"If-None-Match": etag}).status_code != 304

    def revisions(self, gist: str) -> Iterator[str]:
        for page in count(1):
            commits = self._json(
                self._send("GET", f"/{gist}/commits", params={"per_page": _PER_PAGE, "page": page})
            )
            yield from (commit["version"] for commit in commits)
            if len(commits) != _PER_PAGE:
                return

    def create(self, description: str, files: Mapping[str, str]) -> Gist:
        body = {"description": description, "public": False, "files": _contents(files)}
        try:
            made = self._json(self._send("POST", "", json=body))
        except GistMissingError:  # how GitHub says that a token lacks the scope
            raise _token_error() from None
        return Gist(made["id"], made["html_url"], made["public"], files)

    def find(self, description: str) -> list[str]:
        with suppress(GistMissingError):
            recent = self._json(self._send("GET", "", params={"per_page": _PER_PAGE}))
            return [gist["id"] for gist in recent if gist["description"] == description]
        return []

    def write(self, gist: str, files: Mapping[str, str]) -> None:
        self._send("PATCH", f"/{gist}", json={"files": _contents(files)})

    def delete(self, gist: str) -> None:
        self._send("DELETE", f"/{gist}")

    def _whole(self, file: Mapping[str, Any]) -> str:
        if not file.get("truncated"):
            return str(file["content"])
        reply = self._request("GET", file["raw_url"])  # another host, which must not get the token
        if not reply.ok or len(reply.content) < file.get("size", 0):
            raise GistError(
                "GitHub did not give the whole of a large file in the gist. omoide will try again."
            )
        return reply.content.decode(errors="replace")

    def _send(
        self, method: str, path: str, headers: Mapping[str, str] | None = None, **options: Any
    ) -> requests.Response:
        headers = {
            "Accept": "application/vnd.github+json",
            "X-GitHub-Api-Version": "2022-11-28",
            **(headers or {}),
        }
        reply = self._request(method, self._root + path, headers=headers, auth=self._auth, **options)
        if reply.status_code == 409 and self._deadline.left > 2:  # a write too soon after another
            time.sleep(1)
            reply = self._request(method, self._root + path, headers=headers, auth=self._auth, **options)
        if not reply.ok:
            raise _failure(reply)
        return reply

    def _request(self, method: str, url: str, **options: Any) -> requests.Response:
        """Send it again if the connection was dropped, as Lambda drops idle ones.

        A write gets a new connection instead. Sent twice, it might make a second gist, or undo a save.
        """
        try:
            if method in ("POST", "PATCH"):
                _session().close()
            else:
                with suppress(requests.ConnectionError, requests.exceptions.ChunkedEncodingError):
                    return self._request_once(method, url, **options)
            return self._request_once(method, url, **options)
        except requests.RequestException as error:
            raise GistError(f"Cannot reach GitHub ({type(error).__name__}). omoide will try again.") from None

    def _request_once(self, method: str, url: str, **options: Any) -> requests.Response:
        if not (timeout := min(_TIMEOUT, self._deadline.left)):
            raise GistError("Time ran out before GitHub was done. omoide will go on later.")
        return _session().request(method, url, timeout=timeout, **options)

    def _json(self, reply: requests.Response) -> Any:
        try:
            return reply.json()
        except ValueError:
            raise GistError("GitHub's reply was not JSON. Check GITHUB_API_URL.") from None


def _contents(files: Mapping[str, str]) -> dict[str, dict[str, str]]:
    return {name: {"content": text} for name, text in files.items()}


def _token_error() -> GistTokenError:
    return GistTokenError(
        "GitHub refused the token: it is revoked, expired or may not write gists. Make one with the "
        '"gist" scope at github.com/settings/tokens, and run `omoide gist link`.'
    )


def _failure(reply: requests.Response) -> GistError:
    status, headers = reply.status_code, reply.headers
    exhausted = headers.get("x-ratelimit-remaining") == "0"
    if status == 429 or (
        status == 403 and (exhausted or "retry-after" in headers or "rate limit" in reply.text)
    ):
        wait = 60.0
        with suppress(KeyError, ValueError):
            if "retry-after" in headers:
                wait = float(headers["retry-after"])
            elif exhausted:
                wait = float(headers["x-ratelimit-reset"]) - time.time()
        return GistError("GitHub's rate limit is reached. The gist will catch up by itself.", wait)
    if status in (401, 403):
        return _token_error()
    if status == 404:
        return GistMissingError(
            "The gist has been deleted, or this token cannot write to it. Nothing is lost: "
            "run `omoide gist link` to make a new one."
        )
    return GistError(f"GitHub answered {status}. The gist will catch up by itself.")
