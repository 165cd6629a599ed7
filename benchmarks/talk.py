"""Talk of real length: questions of about 200 bytes, and replies of about 1,500.

The words are made up, unless `--text` names files of the recall benchmark to cut them from.
"""

import json
import os
import random
from datetime import UTC, datetime, timedelta
from functools import cache
from itertools import accumulate, cycle, islice
from pathlib import Path
from uuid import uuid4

from omoide.base.text import clip

_TEXT = "BENCHMARK_TEXT"  # a variable, so that the processes of a benchmark inherit it
_VOCABULARY = 20_000
_MESSAGES_PER_IMPORT = 500
_MESSAGES_PER_CONVERSATION = 10


def add_text_options(parser):
    parser.add_argument("--text", type=Path, metavar="FOLDER", help="recall files to take the text from")
    parser.add_argument("--only", default="*", help="a pattern for the names of those files")


def use_text(parser, options):
    if options.text:
        os.environ[_TEXT] = str(options.text / f"{options.only}.json")
        if not _files():
            parser.error(f"{options.text} has no {options.only}.json")


def is_real():
    return _TEXT in os.environ


def _files():
    pattern = Path(os.environ[_TEXT])
    return sorted(pattern.parent.glob(pattern.name))


@cache
def _real():
    """Return the files' messages by role, and their questions under "asked"."""
    texts = {"user": [], "assistant": [], "asked": []}
    for path in _files():
        data = json.loads(path.read_bytes())
        texts["asked"] += [each["question"] for each in data["questions"]]
        for message in data["messages"]:
            texts[message["role"]].append(message["content"])
    return texts


def real_texts(role, seed, size):
    """Yield a part of each real message in turn, without end: half that size to one and a half times it."""
    chance = random.Random(seed)
    for text in cycle(_real()[role]):
        wanted = int(size * chance.uniform(0.5, 1.5))
        start = text.rfind(" ", 0, chance.randint(0, max(0, len(text) - wanted))) + 1
        yield clip(text[start:], wanted).strip() or "…"


def sentences(seed, shortest, longest):
    """Yield made-up words that are as unevenly common as real ones, less the stop words (Zipf's law)."""
    chance = random.Random(0)
    words = ["".join(chance.choices("bcdfghklmnprtaiou", k=chance.randint(4, 8))) for _ in range(_VOCABULARY)]
    weights = list(accumulate(1 / (rank + 20) for rank in range(_VOCABULARY)))
    chance.seed(seed)
    while True:
        yield " ".join(chance.choices(words, cum_weights=weights, k=chance.randint(shortest, longest))) + "."


def questions(seed):
    """Yield what is asked of the memory."""
    if is_real():
        asked = _real()["asked"]
        yield from cycle(random.Random(seed).sample(asked, len(asked)))
    yield from _persons_messages(seed)


def _persons_messages(seed):
    if is_real():
        yield from real_texts("user", seed, 200)
    said = sentences(seed, 7, 21)
    while True:
        yield " ".join(islice(said, 2))


def replies(seed):
    if is_real():
        yield from real_texts("assistant", seed, 1500)
    said = sentences(seed, 7, 21)
    while True:
        yield "\n\n".join(" ".join(islice(said, 3)) for _ in range(5))


def fill(person, count):
    """Import that many messages, a quarter of an hour apart and ending now, and return the person."""
    texts = {"user": _persons_messages(1), "assistant": replies(2)}
    first = datetime.now(UTC) - timedelta(minutes=15 * count)

    def message(n):
        role = "assistant" if n % 2 else "user"
        return {
            "role": role,
            "content": next(texts[role]),
            "at": (first + timedelta(minutes=15 * n)).isoformat(),
            "conversation": f"talk-{n // _MESSAGES_PER_CONVERSATION}",
        }

    for start in range(0, count, _MESSAGES_PER_IMPORT):
        person.post(
            "/import", messages=[*map(message, range(start, min(count, start + _MESSAGES_PER_IMPORT)))]
        )
    person.sync()
    return person


def asking(text):
    """Return the fields of a question as the terminal and the page send it."""
    return {"text": text, "request_id": uuid4().hex}
