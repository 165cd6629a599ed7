"""Made-up talk of real length: questions of about 200 bytes, and replies of about 1,500."""

import random
from datetime import UTC, datetime, timedelta
from itertools import accumulate, islice
from uuid import uuid4

_VOCABULARY = 20_000
_MESSAGES_PER_IMPORT = 500
_MESSAGES_PER_CONVERSATION = 10


def sentences(seed, shortest, longest):
    """Yield made-up words that are as unevenly common as real ones, less the stop words (Zipf's law)."""
    chance = random.Random(0)
    words = ["".join(chance.choices("bcdfghklmnprtaiou", k=chance.randint(4, 8))) for _ in range(_VOCABULARY)]
    weights = list(accumulate(1 / (rank + 20) for rank in range(_VOCABULARY)))
    chance.seed(seed)
    while True:
        yield " ".join(chance.choices(words, cum_weights=weights, k=chance.randint(shortest, longest))) + "."


def questions(seed):
    said = sentences(seed, 7, 21)
    while True:
        yield " ".join(islice(said, 2))


def replies(seed):
    said = sentences(seed, 7, 21)
    while True:
        yield "\n\n".join(" ".join(islice(said, 3)) for _ in range(5))


def fill(person, count):
    """Import that many messages, a quarter of an hour apart and ending now, and return the person."""
    texts = {"user": questions(1), "assistant": replies(2)}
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
