"""Counting what AWS and the model's provider would bill, from the calls that omoide makes."""

from collections import Counter
from contextlib import contextmanager
from math import ceil
from unittest.mock import patch

from omoide.adapters.aws import Aws
from omoide.base.text import tokens
from omoide_functions import ask, memory_sync, stream, summarize
from omoide_functions.function import Function
from scripts.template import TEMPLATE
from tests.standins.model import text_of

# Assumed, since nothing here takes the time that it would on AWS. In seconds.
TAKES = {
    "invocation": 0.02,
    "cold start": 1,
    "aws": 0.01,
    "github": 0.3,
    "answer": 4,
    "notes": 5,
    "wake": 0.03,
}
GB = {
    name: (TEMPLATE["Globals"]["Function"] | TEMPLATE["Resources"][name]["Properties"])["MemorySize"] / 1024
    for name in ("Ask", "Stream", "Summarize", "MemorySync")
}
_NAMES = {
    ask.handler: "Ask",
    stream.handler: "Stream",
    summarize.handler: "Summarize",
    memory_sync.handler: "MemorySync",
}
_LOG_MB = 0.0006  # an invocation
_REQUEST_LOG_MB = 0.0005  # more, for our own line
_ITEM_OVERHEAD_BYTES = 100
_LEAST_CACHED_TOKENS = 1024
_COUNTED = {
    "put_object": "S3 puts and lists",
    "list_objects_v2": "S3 puts and lists",
    "get_object": "S3 gets",
    "get_parameter": "KMS decrypts",
}


class Meter(Counter):
    """Units, by the names in cost.PRICES."""

    running = "Stream"

    @contextmanager
    def counting(self):
        call, invoke, respond = Aws.call, Function.__call__, Function.respond

        def invoked(function, event, context):
            self._start(_NAMES[function], "Schedules and events")
            if function is ask.handler:  # it shares its one event, Wake, with Stream
                self["Schedules and events"] -= 1
            if event.get("detail-type") == "Wake":
                self.wait("wake")
            return invoke(function, event, context)

        def requested(*given):
            self._start("Stream", "API requests")
            self["Log MB"] += _REQUEST_LOG_MB
            return respond(*given)

        with (
            patch.object(Aws, "call", lambda *given, **named: self._called(call, *given, **named)),
            patch.object(Function, "__call__", invoked),
            patch.object(Function, "respond", requested),
        ):
            yield

    def wait(self, what, times=1, function=None):
        self["Lambda GB-seconds"] += GB[function or self.running] * TAKES[what] * times

    def _start(self, function, cause):
        self.running = function
        self.update({cause: 1, "Lambda requests": 1, "Log MB": _LOG_MB})
        self.wait("invocation")

    def _called(self, call, aws, service, operation, **arguments):
        self.wait("aws")
        if operation in ("put_item", "update_item", "delete_item"):
            key = {name: (arguments.get("Key") or arguments["Item"])[name] for name in ("pk", "sk")}
            place = {"TableName": arguments["TableName"], "Key": key}
            before = call(aws, service, "get_item", **place).get("Item", {})
            try:
                return call(aws, service, operation, **arguments)
            finally:
                self._written(before, call(aws, service, "get_item", **place).get("Item", {}))
        if operation in _COUNTED:
            self[_COUNTED[operation]] += 1
        reply = call(aws, service, operation, **arguments)
        if operation == "batch_get_item":  # each item is rounded up by itself
            [items], [wanted] = reply["Responses"].values(), arguments["RequestItems"].values()
            self._read([size(item) for item in items], wanted)
        elif service == "dynamodb":
            self._read([sum(map(size, reply.get("Items", [reply.get("Item", {})])))], arguments)
        return reply

    def _written(self, before, after):
        is_remarked = before.get("due") != after.get("due")
        index_writes = [item for item in (before, after) if "due" in item and is_remarked]
        self["DynamoDB write units"] += ceil(max(size(before), size(after), 1) / 1024) + len(index_writes)
        self["Table and backup MB, after a year"] += 12 * (stored_size(after) - stored_size(before)) / 1e6

    def _read(self, sizes, arguments):
        units = sum(ceil(max(each, 1) / 4096) for each in sizes)
        self["DynamoDB read units"] += units if arguments.get("ConsistentRead") else units / 2


def size(item):
    return sum(len(f"{name}{value}".encode()) for name, typed in item.items() for value in typed.values())


def stored_size(item):
    return size(item) + _ITEM_OVERHEAD_BYTES if item else 0


def prompt_tokens(requests):
    """Return the input tokens of requests made within a cache's lifetime, by how OpenAI prices them.

    The longest start that an earlier request marked is read back. The rest, up to the last mark, is written.
    """
    counts, cached = Counter(), set()
    for request in requests:
        texts = [str(request.get("tools", "")), *map(text_of, request["messages"])]
        starts = ["\n".join(texts[: n + 1]) for n in range(len(texts))]
        marked = [
            start
            for start, message in zip(starts[1:], request["messages"], strict=True)
            if "prompt_cache_breakpoint" in str(message) and tokens(start) >= _LEAST_CACHED_TOKENS
        ]
        read = max((tokens(start) for start in starts if start in cached and marked), default=0)
        written = max(map(tokens, marked), default=0) - read
        cached.update(marked)
        counts["Input tokens"] += tokens(starts[-1]) - read - written
        counts.update({"Tokens read from the cache": read, "Tokens written to the cache": written})
    return counts
