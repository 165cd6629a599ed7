"""The monthly bill, from the requests that a day of use makes of moto and the stand-ins. See docs/figures.md.

python -m benchmarks.cost
"""

import os
from collections import Counter
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch
from uuid import uuid4

import boto3

from benchmarks.cost_meter import TAKES, Meter, prompt_tokens
from benchmarks.talk import asking, fill, questions, replies, sentences
from omoide.accounts.keys import add_key
from omoide.accounts.users import open_account
from omoide.memory.opening import IndexCache
from omoide.wiring import aws_services
from omoide_functions import ask, stream
from omoide_functions.function import LocalContext
from scripts.sandbox import DUMMY_AWS, moto_server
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
    "S3 puts and lists": 5e-6,
    "S3 gets": 0.4e-6,
    "KMS decrypts": 3e-6,
    "Log MB": 0.53e-3,
    "Table and backup MB, after a year": 0.45e-3,
    "Index MB, after a year": 0.023e-3,
}
TOKEN_PRICES = {  # of gpt-6-luna
    "Input tokens": 0.1e-6,
    "Tokens written to the cache": 0.125e-6,
    "Tokens read from the cache": 0.01e-6,
    "Output tokens": 0.5e-6,
}
SITTINGS = dict(zip(range(96, 276, 12), [3, 4, 3] * 5, strict=True))  # exchanges, by five-minute step
A_YEARS_MESSAGES = 36_500
STEPS_PER_PROCESS = 24  # Lambda replaces even a busy process; every two hours, we assume
SUMMARY_LINES = 20
QUESTIONS = questions(4)


def a_month(app, github, sittings):
    """Return the units of thirty days like one with these sittings."""
    meter, model = Meter(), app.model
    before = len(model.asks), len(model.note_requests), len(github.calls)
    awake, send = {}, app.laptop.send

    def deliver(event):
        """Send an event as the bus would. The laptop itself has nothing to wake."""
        if event.get("detail-type") != "Wake":
            return send(event)
        for name, function in (("Ask", ask.handler), ("Stream", stream.handler)):
            if name not in awake:
                awake[name] = LocalContext(replace(app.laptop.services, indexes=IndexCache()))
                meter.wait("cold start", 1, name)
                meter["KMS decrypts"] += 1
            function(event, awake[name])
        return None

    with meter.counting(), patch.object(app.laptop, "send", deliver):
        for step in range(288):
            if step % STEPS_PER_PROCESS == 0:
                awake.clear()
            if step in sittings:
                sit_down(app, meter, sittings[step])
            app.sweep()
        app.night()
    meter.wait("answer", len(model.asks) - before[0], "Stream")
    meter.wait("notes", len(model.note_requests) - before[1], "Summarize")
    meter.wait("github", len(github.calls) - before[2], "MemorySync")
    for request in model.note_requests[before[1] :]:
        meter.update(prompt_tokens([request]))
    return Counter({name: 30 * count for name, count in meter.items()})


def sit_down(app, meter, exchanges):
    """Hold a new conversation as the page does, with the background and the provider's cache gone cold.

    It reads the index afresh too, which overstates what a woken function reads.
    """
    services, conversation = app.laptop.services, uuid4().hex
    services.indexes, services.polling_tokens = IndexCache(), {}
    for function in ("Summarize", "MemorySync"):
        meter.wait("cold start", 1, function)
    meter["KMS decrypts"] += 2  # the model's key, for answering and for summarizing
    app.post("/wake")
    for _ in range(exchanges):
        question = asking(next(QUESTIONS)) | {"conversation": conversation}
        assert "event: done" in app.call("POST", "/ask/stream", question).text
        # The stand-in answers at once. A real answer shows each second that it goes on, and then clears that.
        meter["DynamoDB write units"] += TAKES["answer"] + 1
        app.settle()
    meter.update(prompt_tokens(app.model.asks[-exchanges:]))


def script(model):
    """Give long replies, and from each batch one summary line and one fact."""
    answers, lines = replies(3), sentences(5, 10, 16)

    def note(request):
        said = material(request).get("messages", [])[:1]
        return notes(next(lines), *(fact(message["text"][:100]) for message in said))

    model.default_answer, model.default_notes = lambda _request: next(answers), note
    model.note(notes("\n".join(next(lines) for _ in range(SUMMARY_LINES))))


def measure(app, github):
    """Return a month's units at rest, and for one person."""
    services = aws_services()
    services.now, services.sleep, services.events = app.laptop.services.now, lambda _: None, app.laptop
    app.laptop.services = services
    at_rest = a_month(app, github, {})
    app.key = add_key(open_account("demo", services), "", services)["key"]
    script(app.model)
    fill(app, A_YEARS_MESSAGES).link()
    app.sweep()
    person = a_month(app, github, SITTINGS)
    files = boto3.client("s3").list_objects_v2(Bucket=services.settings.bucket)["Contents"]
    person["Index MB, after a year"] = sum(file["Size"] for file in files) / 1e6
    person["Output tokens"] = 30 * sum(row["output_tokens"] for row in app.get("/usage")["usage"])
    return at_rest, person


def print_bill(total, prices, at_rest, person):
    def row(name, units, idle, used):
        print(f"| {name} | {units} | ${idle:.3f} | ${used:.3f} | ${idle + 10_000 * (used - idle):,.0f} |")

    bills = {name: (at_rest[name] * price, person[name] * price) for name, price in prices.items()}
    for name, dollars in bills.items():
        row(name, f"{person[name]:,.0f}", *dollars)
    row(f"**{total}**", "", *map(sum, zip(*bills.values(), strict=True)))


def main():
    with (
        moto_server() as cloud,
        StandInModel() as model,
        StandInGitHub() as github,
        TemporaryDirectory() as home,
    ):
        app = App(Path(home), model, github)
        os.environ.update(DUMMY_AWS | cloud | app.variables | {"OPENAI_API_KEY": "stand-in"})
        months = measure(app, github)
    print("| A month | One person's units | At rest | One person | 10,000 people |\n" + "|---" * 5 + "|")
    print_bill("AWS in all", PRICES, *months)
    print_bill("The model in all", TOKEN_PRICES, *months)


if __name__ == "__main__":
    main()
