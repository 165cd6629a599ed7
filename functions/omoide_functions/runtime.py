"""A loop over Lambda's Runtime API that streams responses, which Python's own runtime client cannot.

`start-runtime` starts it. If it raises, Lambda fails that invocation and starts another process.
"""

import json
import os
from collections.abc import Generator
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPMessage
from typing import Any, NamedTuple

from omoide.base.errors import SettingsError
from omoide_functions.stream import handler
from omoide_functions.telemetry import deployed_services, observed
from omoide_functions.web import LAST_CHUNK, Request, Response, chunk, is_request, send_pieces

_INVOCATIONS = "/2018-06-01/runtime/invocation"
_STREAMING = {
    "Lambda-Runtime-Function-Response-Mode": "streaming",
    "Content-Type": "application/vnd.awslambda.http-integration-response",
    "Transfer-Encoding": "chunked",
}
_END_OF_PRELUDE = bytes(8)


class _Context(NamedTuple):
    """As much of Lambda's context as the log reads."""

    aws_request_id: str
    invoked_function_arn: str
    function_name: str
    memory_limit_in_mb: str


def serve(address: str) -> None:
    with suppress(SettingsError):  # which each request will report
        # Now, since Lambda gives a small function more CPU until it first asks for work.
        deployed_services().prepare()
    while True:
        # A connection for each invocation, since one that was left in mid-response cannot be used again.
        with closing(HTTPConnection(address)) as api:
            api.request("GET", f"{_INVOCATIONS}/next")
            invocation = api.getresponse()
            with suppress(ConnectionError):  # nobody is listening any more
                _answer(api, json.load(invocation), _context(invocation.headers))


def _answer(api: HTTPConnection, event: dict[str, Any], context: _Context) -> None:
    target = f"{_INVOCATIONS}/{context.aws_request_id}/response"
    if is_request(event):
        observed(lambda event, _: _stream(api, target, event), event, context)
        api.send(LAST_CHUNK)  # only once all is stored and logged, as Lambda may freeze the process after it
    else:
        api.request("POST", target, json.dumps(handler(event, context)))
    api.getresponse().read()


def _context(headers: HTTPMessage) -> _Context:
    return _Context(
        headers["Lambda-Runtime-Aws-Request-Id"],
        headers.get("Lambda-Runtime-Invoked-Function-Arn", ""),
        os.environ.get("AWS_LAMBDA_FUNCTION_NAME", ""),
        os.environ.get("AWS_LAMBDA_FUNCTION_MEMORY_SIZE", ""),
    )


def _stream(api: HTTPConnection, target: str, event: dict[str, Any]) -> None:
    with handler.respond(Request(event, can_stream=True)) as response:
        api.request("POST", target, headers=_STREAMING)
        api.send(chunk(_prelude(response)))
        if isinstance(response.body, Generator):
            send_pieces(response.body, api.sock)
        elif body := response.data():
            api.send(chunk(body))


def _prelude(response: Response) -> bytes:
    prelude = {"statusCode": response.status, "headers": response.all_headers, "cookies": []}
    return json.dumps(prelude).encode() + _END_OF_PRELUDE


if __name__ == "__main__":
    serve(os.environ["AWS_LAMBDA_RUNTIME_API"])
