"""A loop over Lambda's Runtime API that streams responses, which Python's own runtime client cannot.

`start-runtime` starts it. If it raises, Lambda fails that invocation and starts another process.
"""

import json
import os
from collections.abc import Generator
from contextlib import closing, suppress
from http.client import HTTPConnection
from typing import Any

from omoide.base.errors import SettingsError
from omoide_functions.stream import handler
from omoide_functions.telemetry import deployed_services
from omoide_functions.web import LAST_CHUNK, Request, Response, chunk, send_pieces

_INVOCATIONS = "/2018-06-01/runtime/invocation"
_STREAMING = {
    "Lambda-Runtime-Function-Response-Mode": "streaming",
    "Content-Type": "application/vnd.awslambda.http-integration-response",
    "Transfer-Encoding": "chunked",
}
_END_OF_PRELUDE = bytes(8)


def serve(address: str) -> None:
    with suppress(SettingsError):  # which each request will report
        # Now, since Lambda gives a small function more CPU until it first asks for work.
        deployed_services().prepare()
    while True:
        # A connection for each invocation, since one that was left in mid-response cannot be used again.
        with closing(HTTPConnection(address)) as api:
            api.request("GET", f"{_INVOCATIONS}/next")
            invocation = api.getresponse()
            id, event = invocation.headers["Lambda-Runtime-Aws-Request-Id"], json.load(invocation)
            with suppress(ConnectionError):  # nobody is listening any more
                _answer(api, id, event)


def _answer(api: HTTPConnection, id: str, event: dict[str, Any]) -> None:
    with handler.respond(Request(event, can_stream=True)) as response:
        api.request("POST", f"{_INVOCATIONS}/{id}/response", headers=_STREAMING)
        api.send(chunk(_prelude(response)))
        if isinstance(response.body, Generator):
            send_pieces(response.body, api.sock)
        elif body := response.text().encode():
            api.send(chunk(body))
    api.send(LAST_CHUNK)  # only once all is stored and counted, as Lambda may freeze the process after it
    api.getresponse().read()


def _prelude(response: Response) -> bytes:
    head = {"statusCode": response.status, "headers": response.all_headers, "cookies": []}
    return json.dumps(head).encode() + _END_OF_PRELUDE


if __name__ == "__main__":
    serve(os.environ["AWS_LAMBDA_RUNTIME_API"])
