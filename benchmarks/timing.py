"""Timing one thing in turn with its baseline, and printing the ratio as a row of a table."""

import time
from statistics import median

import requests

MODEL_SECONDS, GITHUB_SECONDS = 0.5, 0.3


def report(measure, result, target, detail=""):
    print(f"| {measure} | {result} | {target} | {detail} |", flush=True)


def seconds(action):
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def compare(measure, ours, baseline, target, rounds=15, average=median):
    """Time the two in turn, so that the machine's moods fall on both. Each returns its own seconds."""
    ours(), baseline()
    pairs = [(ours(), baseline()) for _ in range(rounds)]
    mine, theirs = (average(times) for times in zip(*pairs, strict=True))
    report(measure, f"{mine / theirs:.3f}", target, f"{1000 * mine:.0f} ms / {1000 * theirs:.0f} ms")


def bare_call(model):
    """Send the model the last prompt again, with nothing in between."""
    url = f"{model.url}/chat/completions"
    return seconds(lambda: requests.post(url, json=model.asks[-1]).raise_for_status())


def first_piece(send, text):
    """Return the seconds until the streamed reply to `send` has shown the start of that text."""
    started = time.perf_counter()
    with send() as reply:
        chunks = reply.iter_content(None)
        assert any(text[:4].encode() in chunk for chunk in chunks)
        took = time.perf_counter() - started
        list(chunks)
    return took
