"""What only a client can tell of a deployment, since a gateway buffers and renames without a word."""

import json
import time
from typing import Any

import requests

from omoide.adapters.bearer import Bearer

_SECONDS = 30
_REMEDY = "Run `make deploy` again, and check that no proxy in between buffers responses."


def check_streaming(url: str, key: str) -> dict[str, Any]:
    """Return a check like those of POST /doctor."""
    try:
        problem = "" if _pieces_arrive_apart(url, key) else "Answers arrive only once they are whole."
    except (requests.RequestException, ValueError) as error:
        problem = f"The function that streams does not answer as it should ({type(error).__name__})."
    message = f"{problem} {_REMEDY}" if problem else "Answers arrive piece by piece."
    return {"name": "streaming", "ok": not problem, "message": message}


def _pieces_arrive_apart(url: str, key: str) -> bool:
    with requests.post(f"{url}/doctor/stream", auth=Bearer(key), stream=True, timeout=_SECONDS) as reply:
        reply.raise_for_status()
        (started, start), (ended, _) = [
            (time.monotonic(), json.loads(line.removeprefix(b"data:")))
            for line in reply.iter_lines(chunk_size=1)
            if line.startswith(b"data:")
        ]
    return bool(ended - started > start["pause"] / 2)


def check_discovery(connector_url: str) -> dict[str, Any]:
    """Return a check of whether an app that is given only this address can find where to ask for access."""
    try:
        is_named = _discover(connector_url)
    except (requests.RequestException, ValueError, LookupError, TypeError) as error:
        cause = str(error) if type(error) is ValueError else type(error).__name__
        message = f"An app cannot find OAuth from {connector_url} ({cause}). "
        message += "Check that all of that origin reaches omoide."
        return {"name": "connectors", "ok": False, "message": message}
    renamed = " The gateway drops or renames WWW-Authenticate, so apps must try the usual paths, as most do."
    message = f"Paste {connector_url} into ChatGPT or Claude.{'' if is_named else renamed}"
    return {"name": "connectors", "ok": True, "message": message}


def _discover(connector_url: str) -> bool:
    """Take an app's steps, and return whether the first reply named the second."""
    origin = connector_url.removesuffix("/mcp")

    def described(what: str) -> Any:
        reply = requests.get(f"{origin}/.well-known/{what}", timeout=_SECONDS)
        reply.raise_for_status()
        return reply.json()

    refused = requests.post(connector_url, json={}, timeout=_SECONDS)
    if refused.status_code != 401:
        raise ValueError(f"without a token it answers {refused.status_code}, not 401")
    resource, server = described("oauth-protected-resource/mcp"), described("oauth-authorization-server")
    issuers = [*resource["authorization_servers"], server["issuer"]]
    if resource["resource"] != connector_url or issuers != [origin, origin]:
        raise ValueError("it describes another address")
    return "resource_metadata=" in refused.headers.get("WWW-Authenticate", "")
