"""Whether a deployment's answers stream. Only its client can tell, since a gateway buffers without a word."""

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
