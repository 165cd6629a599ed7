"""The monthly bill, from the requests that a day of use makes of moto and the stand-ins. See docs/figures.md.

python -m benchmarks.cost
"""

import os
from collections import Counter
from itertools import islice
from math import ceil
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from benchmarks.talk import fill, sentences
from omoide.accounts.keys import add_key
from omoide.accounts.users import open_account
from omoide.adapters.aws import Aws
from omoide.memory.cache import IndexCache
from omoide.wiring import aws_services
from omoide_functions import memory_sync, summarize
from omoide_functions.function import Function
from scripts.sandbox import DUMMY_AWS, moto_server
from scripts.template import TEMPLATE
from tests.harness import App, fact, material, notes
from tests.standins.github import StandInGitHub
from tests.standins.model import StandInModel

PRICES = {  # dollars a unit, in us-east-1, before any free tier or volume discount
    "API requests": 3.5e-6,
    "Lambda requests": 0.2e-6,
    "Lambda GB-seconds": 0.0000133334,
    "Schedules and events": 1e-6,
    "DynamoDB write units": 0.625e-6,
    "DynamoDB read units": 0.125e-6,
    "S3 puts": 5e-6,
    "S3 gets": 0.4e-6,
    "KMS decrypts": 3e-6,
    "Log MB": 0.53e-3,
    "Table and backup MB, after a year": 0.45e-3,
    "Snapshot MB, after a year": 0.023e-3,
}
TOKEN_PRICES = {"input_tokens": 0.1e-6, "output_tokens": 0.5e-6}  # of gpt-6-luna
# Assumed, since nothing here takes the time that it would on AWS. In seconds.
TAKES = {"invocation": 0.02, "cold start": 1, "aws": 0.01, "github": 0.3, "answer": 2, "fold": 5}
GB = {
    name: (TEMPLATE["Globals"]["Function"] | TEMPLATE["Resources"][name]["Properties"])["MemorySize"] / 1024
    for name in ("Ask", "Summarize", "MemorySync")
}
LOG_MB = 0.0006  # an invocation
SITTINGS = dict(zip(range(96, 276, 12), [3, 4, 3] * 5, strict=True))  # exchanges, by five-minute step


def size(item):
    return sum(len(f"{name}{value}".encode()) for name, typed in item.items() for value in typed.values())


class Meter(Counter):
    running = "Ask"

    def wait(self, what, times=1, function=None):
        self["Lambda GB-seconds"] += GB[function or self.running] * TAKES[what] * times

    def invoked(self, invoke, function, event, context):
        kind = "API requests" if "httpMethod" in event else "Schedules and events"
        self.update({kind: 1, "Lambda requests": 1, "Log MB": LOG_MB})
        self.running = {summarize.handler: "Summarize", memory_sync.handler: "MemorySync"}.get(
            function, "Ask"
        )
        self.wait("invocation")
        return invoke(function, event, context)

    def called(self, call, aws, service, operation, **arguments):
        self.wait("aws")
        if operation in ("put_item", "update_item", "delete_item"):
            key = {name: (arguments.get("Key") or arguments["Item"])[name] for name in ("pk", "sk")}
            place = {"TableName": arguments["TableName"], "Key": key}
            before = call(aws, service, "get_item", **place).get("Item", {})
            try:
                return call(aws, service, operation, **arguments)
            finally:
                after = call(aws, service, "get_item", **place).get("Item", {})
                marks = ("due" in before) + ("due" in after) if before.get("due") != after.get("due") else 0
                self["DynamoDB write units"] += ceil(max(size(before), size(after), 1) / 1024) + marks
                self["Table and backup MB, after a year"] += 12 * (size(after) - size(before)) / 1e6
                self["Table and backup MB, after a year"] += 12 * 100 * (bool(after) - bool(before)) / 1e6
        counted = {"put_object": "S3 puts", "get_object": "S3 gets", "get_parameter": "KMS decrypts"}
        self.update([counted[operation]] if operation in counted else [])
        reply = call(aws, service, operation, **arguments)
        if service == "dynamodb":
            read = sum(map(size, reply.get("Items", [reply.get("Item", {})])))
            self["DynamoDB read units"] += ceil(max(read, 1) / 4096) / (
                1 if "ConsistentRead" in arguments else 2
            )
        return reply


def a_day(app, github, sittings):
    """Return a month of days like this one."""
    meter, call, invoke, model = Meter(), Aws.call, Function.__call__, app.model
    said = sentences(3, 8, 20)
    before = len(model.asks), len(model.note_requests), len(github.calls)
    with (
        patch.object(Aws, "call", lambda *given, **named: meter.called(call, *given, **named)),
        patch.object(Function, "__call__", lambda *given: meter.invoked(invoke, *given)),
    ):
        for step in range(288):
            if step in sittings:  # each function has gone cold, and reads the model key again
                app.laptop.services.indexes = IndexCache()
                for function in GB:
                    meter.wait("cold start", 1, function)
                meter["KMS decrypts"] += 2
            for _ in range(sittings.get(step, 0)):
                app.ask(next(said))
                app.settle()
            app.sweep()
        app.night()
    after = len(model.asks), len(model.note_requests), len(github.calls)
    for what, function, old, new in zip(("answer", "fold", "github"), GB, before, after, strict=True):
        meter.wait(what, new - old, function)
    return Counter({name: 30 * count for name, count in meter.items()})


def measure(app, github):
    services = aws_services()
    services.now, services.sleep, services.events = app.laptop.services.now, lambda _: None, app.laptop
    app.laptop.services = services
    at_rest = a_day(app, github, {})
    app.key = add_key(open_account("demo", services), "", services)["key"]
    replies, summary = sentences(4, 40, 100), "\n".join(islice(sentences(5, 10, 16), 20))
    app.model.default_answer = lambda _request: next(replies)
    app.model.default_notes = lambda request: notes(
        f"{summary}\n{next(replies)[:80]}",
        *(fact(m["text"]) for m in material(request).get("messages", [])[:1]),
    )
    fill(app, 36_500).link()  # a year's messages
    app.sweep()
    person = a_day(app, github, SITTINGS)
    [memory] = services.indexes._indexes.values()
    person["Snapshot MB, after a year"] = memory.size / 1e6
    # A day is too short to be sure of seeing the snapshot that each 200 entries and messages bring.
    person["S3 puts"] = max(person["S3 puts"], 30 * 2)
    usage = app.get("/usage")["usage"]
    return at_rest, person, {name: 30 * sum(row[name] for row in usage) for name in TOKEN_PRICES}


def main():
    with (
        moto_server() as cloud,
        StandInModel() as model,
        StandInGitHub() as github,
        TemporaryDirectory() as home,
    ):
        app = App(Path(home), model, github)
        os.environ.update(DUMMY_AWS | cloud | app.variables | {"OPENAI_API_KEY": "stand-in"})
        at_rest, person, tokens = measure(app, github)
    crowd = {name: at_rest[name] + 100_000 * (person[name] - at_rest[name]) for name in PRICES}
    print("| A month | One person's units | At rest | One person | 100,000 people |\n" + "|---" * 5 + "|")
    bills = {name: [each[name] * PRICES[name] for each in (at_rest, person, crowd)] for name in PRICES}
    for name, dollars in bills.items():
        row(name, f"{person[name]:,.0f}", *dollars)
    row("**AWS in all**", "", *map(sum, zip(*bills.values(), strict=True)))
    model_bill = sum(tokens[name] * price for name, price in TOKEN_PRICES.items())
    row("The model's tokens", f"{sum(tokens.values()):,}", 0, model_bill, 100_000 * model_bill)


def row(name, units, at_rest, person, crowd):
    print(f"| {name} | {units} | ${at_rest:.3f} | ${person:.3f} | ${crowd:,.0f} |")


if __name__ == "__main__":
    main()
