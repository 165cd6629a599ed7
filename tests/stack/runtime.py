"""A built function under Lambda's own runtime client, in a venv that holds nothing else.

with moto_server() as variables, Runtime("omoide_functions.ask.handler", variables) as function:
    reply = function.invoke(event)
"""

import json
import queue
import subprocess
import tempfile
import time
import uuid
from contextlib import contextmanager
from inspect import GEN_CLOSED, getgeneratorstate

from scripts.sandbox import DUMMY_AWS
from scripts.template import TEMPLATE
from tests.stack.tools import LOOPBACK_ONLY, TOOLS, build
from tests.standins.server import Response, StandIn


class Runtime(StandIn):
    """Lambda's Runtime API, and one `process` that serves it. Entering it is a cold start."""

    def __init__(self, handler, variables, code=None):
        super().__init__()
        self._code = code or build() / "Ask"  # the functions all have the same code
        self._handler, self._variables = handler, variables
        self._layer = build() / "CoreLayer/python"
        self._events, self._results = queue.Queue(), queue.Queue()

    def __enter__(self):
        super().__enter__()
        self._log = tempfile.TemporaryFile("a+")
        lambda_sets = {
            "AWS_LAMBDA_RUNTIME_API": self.url.removeprefix("http://"),
            "PYTHONPATH": str(self._layer),
            "PYTHONDONTWRITEBYTECODE": "1",
            "LANG": "C.UTF-8",
        }
        self.process = subprocess.Popen(
            self._command(),
            cwd=self._code,
            env=DUMMY_AWS | lambda_sets | LOOPBACK_ONLY | self._variables,
            stdout=self._log,
            stderr=self._log,
        )
        return self

    def _command(self):
        return [TOOLS / "awslambdaric/bin/python", "-m", "awslambdaric", self._handler]

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        self._events.put(None)
        self._log.close()
        super().__exit__()

    @property
    def log(self):
        self._log.seek(0)
        return self._log.read()

    def invoke(self, event):
        self._events.put(event)
        result = self._results.get(timeout=120)
        assert result.path.endswith("/response"), (result.body, self.log)
        return result.json

    def handle(self, request):
        if not request.path.endswith("/next"):
            self._results.put(request)
            return Response(202)
        event = self._events.get()
        headers = {
            "Lambda-Runtime-Aws-Request-Id": str(uuid.uuid4()),
            "Lambda-Runtime-Deadline-Ms": str(int(1000 * (time.time() + 120))),
            "Content-Type": "application/json",
        }
        return Response(200, json.dumps(event), headers)


class StreamingRuntime(Runtime):
    """The function Stream, started as Lambda starts one that has a wrapper."""

    def __init__(self, variables):
        self._function = TEMPLATE["Resources"]["Stream"]["Properties"]
        super().__init__(self._function["Handler"], variables, build() / "Stream")

    def _command(self):
        wrapper = self._function["Environment"]["Variables"]["AWS_LAMBDA_EXEC_WRAPPER"]
        return [wrapper.replace("/var/task", str(self._code)), *super()._command()]

    @contextmanager
    def stream(self, event):
        """Yield the prelude, and the payload's chunks as they arrive. Leaving before their end hangs up."""
        self._events.put(event)
        request, left = self._results.get(timeout=120)
        try:
            assert request.path.endswith("/response"), self.log
            assert request.headers["Lambda-Runtime-Function-Response-Mode"] == "streaming"
            assert request.headers["Content-Type"] == "application/vnd.awslambda.http-integration-response"
            assert request.headers["Transfer-Encoding"] == "chunked"
            assert "Content-Length" not in request.headers
            chunks = _chunks(request.reader)
            prelude, delimiter, payload = next(chunks).partition(bytes(8))
            assert (delimiter, payload) == (bytes(8), b"")
            yield json.loads(prelude), chunks
            left.put(getgeneratorstate(chunks) == GEN_CLOSED)
        finally:
            left.put(False)

    def handle(self, request):
        if "Transfer-Encoding" not in request.headers:
            return super().handle(request)
        self._results.put((request, left := queue.Queue()))
        if not left.get():
            raise ConnectionAbortedError
        return Response(202)


def _chunks(reader):
    while True:
        data = reader.read(int(reader.readline(), 16))
        assert reader.read(2) == b"\r\n"
        if not data:
            return
        yield data
