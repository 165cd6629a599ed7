"""How search and the prompt slow down from 10,000 messages to 100,000. See docs/figures.md.

python -m benchmarks.search_scale [--vocabulary WORDS]
"""

import argparse
import json
import random
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from datetime import UTC, datetime, timedelta
from itertools import accumulate
from multiprocessing import get_context
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory

from omoide.base.settings import Settings
from omoide.journal.entries import Memory
from omoide.journal.messages import Message
from omoide.memory.commits import current
from omoide.recall.remembered import prompt_for
from omoide.recall.search import search
from omoide_clients.local import Laptop
from omoide_clients.server import gateway_event

MEMORY = Memory("demo")


def sentences(vocabulary, seed, shortest, longest):
    """Yield made-up words that are as unevenly common as real ones, less the stop words (Zipf's law)."""
    chance = random.Random(0)
    words = ["".join(chance.choices("bcdfghklmnprtaiou", k=chance.randint(4, 8))) for _ in range(vocabulary)]
    weights = list(accumulate(1 / (rank + 20) for rank in range(vocabulary)))
    chance.seed(seed)
    while True:
        yield " ".join(chance.choices(words, cum_weights=weights, k=chance.randint(shortest, longest)))


def fill(home, count, vocabulary):
    laptop, said = Laptop(Settings(), home), sentences(vocabulary, 1, 5, 25)
    first = datetime.now(UTC) - timedelta(minutes=15 * count)
    for start in range(0, count, 500):
        messages = [
            {"role": ("user", "assistant")[n % 2], "content": next(said), "at": at.isoformat()}
            for n in range(start, start + 500)
            for at in [first + timedelta(minutes=15 * n)]
        ]
        body = json.dumps({"messages": messages}).encode()
        assert laptop.request(gateway_event("POST", "/v1/import", {}, body), MEMORY.user)["statusCode"] == 200
    laptop.drain()


def milliseconds(action, texts):
    times = []
    for text in texts:
        started = time.process_time()
        assert action(text)
        times.append(1000 * (time.process_time() - started))
    return median(times), quantiles(times, n=20)[-1]


def measure(home, vocabulary):
    services, asked = Laptop(Settings(), home).services, sentences(vocabulary, 2, 3, 7)
    questions = [next(asked) for _ in range(300)]
    with current(MEMORY, services) as index:

        def prompt(text):
            question = Message("", "user", text, services.now())
            budget = services.settings.prompt_tokens
            return prompt_for(index, "", question, budget_tokens=budget, voice=False, meaning=None).sources

        times = milliseconds(lambda text: search(MEMORY, text, 20, services), questions)
        times += milliseconds(prompt, questions)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return *times, index.size / 1e6, peak / 1e6


def in_new_process(action, *arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(action, *arguments).result()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--vocabulary", type=int, default=20_000, help="few words are the hardest case")
    vocabulary = parser.parse_args().vocabulary
    print(
        "| Messages | Search, ms | 95th | Prompt, ms | 95th | Index, MB | Process, MB |\n" + "|---" * 7 + "|"
    )
    rows = []
    for count in (10_000, 100_000):
        with TemporaryDirectory() as home:
            in_new_process(fill, Path(home), count, vocabulary)
            rows.append(in_new_process(measure, Path(home), vocabulary))
        print(f"| {count:,} | {' | '.join(f'{value:.1f}' for value in rows[-1])} |")
    print(f"| Ratio | {' | '.join(f'{large / small:.1f}' for small, large in zip(*rows, strict=True))} |")


if __name__ == "__main__":
    main()
