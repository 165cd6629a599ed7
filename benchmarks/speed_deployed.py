"""Cold starts of the built functions, with their stores on ministack."""

import json
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.speed_laptop import QUESTIONS, warm_ask
from benchmarks.talk import asking, fill
from benchmarks.timing import MODEL_SECONDS, bare_call, compare, report
from omoide_clients.server import gateway_event
from tests.stack.ministack import Stack, ministack
from tests.stack.runtime import Runtime, StreamingRuntime
from tests.stack.tools import build

BARE_FUNCTION = """import os, boto3
def handler(event, context):
    key = {"pk": {"S": "a"}, "sk": {"S": "b"}}
    boto3.client("dynamodb").get_item(TableName=os.environ["OMOIDE_TABLE"], Key=key)
"""


def deployed(model, github):
    layer = sum(path.stat().st_size for path in (build() / "CoreLayer").rglob("*") if path.is_file())
    report("The built layer, unzipped, with `.pyc`", f"{layer / 1e6:.0f} MB", "80 MB")
    with ministack() as cloud:
        stack = Stack(cloud, model, github)
        person = fill(stack.user("person"), 10_000)
        model.delay = 0
        cold_starts(stack, person)
        model.delay = MODEL_SECONDS
        woken_starts(stack, person)
        measure = "Warm `/ask` at 10,000 messages on ministack, over a bare model call"
        compare(measure, lambda: warm_ask(person), lambda: bare_call(model), "none", rounds=10)


def variables_of(stack):
    return {
        "AWS_ENDPOINT_URL": stack.cloud.url,
        "AWS_CA_BUNDLE": stack.cloud.certificate,
        "OPENAI_BASE_URL": stack.model.url,
        "OMOIDE_TABLE": stack.outputs["TableName"],
        "OMOIDE_BUCKET": stack.outputs["BucketName"],
        "OMOIDE_FILES_BUCKET": stack.outputs["FilesBucketName"],
        "OMOIDE_EVENT_BUS": stack.name,
        "OMOIDE_PARAMETERS": f"/omoide/{stack.name}",
    }


def question_from(person, path):
    body = json.dumps(asking(next(QUESTIONS))).encode()
    return gateway_event("POST", path, {"Authorization": f"Bearer {person.key}"}, body)


def woken_starts(stack, person):
    """Compare a new process that has only been woken with one that has been answering."""
    variables = variables_of(stack)
    wake = {"detail-type": "Wake", "detail": {"user": "person", "persona": "default"}}

    def ask(function):
        started = time.perf_counter()
        assert function.invoke(question_from(person, "/ask"))["statusCode"] == 200
        return settled(time.perf_counter() - started)

    def stream(function):
        started = time.perf_counter()
        with function.stream(question_from(person, "/ask/stream")) as (_, chunks):
            assert any(b"event: text" in chunk for chunk in chunks)
            took = time.perf_counter() - started
            list(chunks)
        return settled(took)

    def measure(name, start, answer):
        def woken():
            with start() as function:
                function.invoke(wake)
                return answer(function)

        with start() as warm:
            answer(warm)

            def caught_up():
                warm.invoke(wake)  # so that neither has the other's last exchange still to read
                return answer(warm)

            compare(f"First ask of a woken `{name}`, over a warm one", woken, caught_up, "1.1", rounds=7)

    measure("ask", lambda: Runtime("omoide_functions.ask.handler", variables), ask)
    measure("stream", lambda: StreamingRuntime(variables), stream)


def cold_starts(stack, person):
    variables, question = variables_of(stack), partial(question_from, person)

    def ask():
        runtime, started = Runtime("omoide_functions.ask.handler", variables), time.perf_counter()
        with runtime as function:
            assert function.invoke(question("/ask"))["statusCode"] == 200
            return settled(time.perf_counter() - started)

    def stream():
        runtime, started = StreamingRuntime(variables), time.perf_counter()
        with runtime as function, function.stream(question("/ask/stream")) as (_, chunks):
            assert any(b"event: text" in chunk for chunk in chunks)
            took = time.perf_counter() - started
            list(chunks)
        return settled(took)

    def bare():
        runtime, started = Runtime("bare.handler", variables, folder), time.perf_counter()
        with runtime as function:
            function.invoke({})
            return time.perf_counter() - started

    with TemporaryDirectory() as folder:
        Path(folder, "bare.py").write_text(BARE_FUNCTION)
        compare("Cold start of `ask` at 10,000 messages, over a bare boto3 function", ask, bare, "1.6")
        compare("Cold start of `stream` until its first piece, over the same", stream, bare, "none", rounds=7)


def settled(took):
    """Return the time, after waiting for the summary that an ask may have set off."""
    time.sleep(0.7)
    return took
