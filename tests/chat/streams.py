"""Reading /ask/stream as a client does."""

import json
import time
from contextlib import contextmanager


@contextmanager
def streaming(client, text, **fields):
    """Yield the events, as (name, data), as they arrive. Leaving the block hangs up."""
    with client.call("POST", "/ask/stream", {"text": text, **fields}, stream=True) as reply:
        assert reply.ok, reply.text
        yield _events(reply)


def _events(reply):
    name = ""
    for line in reply.iter_lines(chunk_size=None, decode_unicode=True):
        if line.startswith("event: "):
            name = line.removeprefix("event: ")
        elif line.startswith("data: "):
            yield name, json.loads(line.removeprefix("data: "))


def streamed(client, text, **fields):
    with streaming(client, text, **fields) as events:
        return list(events)


def eventually(condition):
    deadline = time.monotonic() + 10
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
