"""Ten years of talk, as a list to import or as the entries that asking and summarizing write."""

import base64
import json
import random
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from itertools import count, islice
from statistics import NormalDist

from benchmarks.talk import is_real, questions, real_texts, sentences
from omoide.base.text import chunks
from omoide.index.vectors import DIMENSIONS
from omoide.journal import operations as op
from omoide.journal.facts import Fact
from omoide.journal.messages import Message, message_id
from omoide.journal.records import dumps

_STOP_WORDS = "the and to of a in you your for is that it with this can on be as or are my have"
# With these, a message has about 75 terms to index. One of that size from BEAM's chats has 73.
_STOP_WORDS_PER_WORD = 1.35
_SUBJECT_WORDS, _ON_THE_SUBJECT = 80, 0.45
_BETWEEN_EXCHANGES = timedelta(minutes=26)
_PER_CONVERSATION, _PER_SUMMARY, _PER_FACT, _PER_SECRET = 6, 10, 20, 5000  # in exchanges
_SHOWN = 20  # earlier messages, to each answer
_NORMAL = bytes(round(NormalDist(0, 24).inv_cdf((n + 0.5) / 256)) % 256 for n in range(256))


@dataclass(frozen=True)
class Talk:
    dense: bool
    embedding_model: str  # or "" for none
    secret = "Jose Varnok"  # it is mentioned now and then, from first to last

    def question(self, seed):
        return next(questions(seed) if is_real() else self._texts(1000 + seed, 200))

    def replies(self, seed):
        return real_texts("assistant", seed, 1500) if is_real() else self._texts(seed, 1500)

    def _persons_messages(self, seed):
        return real_texts("user", seed, 200) if is_real() else self._texts(seed, 200)

    def _texts(self, seed, size):
        """Yield texts of half that size to one and a half times it, in paragraphs."""
        chance, said = random.Random(seed), map(str.split, sentences(seed, 4, 10))
        subjects = sentences(seed // 2, _SUBJECT_WORDS, _SUBJECT_WORDS)  # questions and replies share them
        for subject in subjects:
            for _ in range(_PER_CONVERSATION):
                text, wanted = "", size * chance.uniform(0.5, 1.5)
                while len(text) < wanted - 35:
                    words = [word.rstrip(".") for word in next(said)]
                    words = words if self.dense else _as_in_talk(words, subject[:-1].split(), chance)
                    text += " ".join(words).capitalize() + chance.choice([". ", ". ", ". ", ".\n\n"])
                yield text.strip()

    def exchanges(self, total, seed=2):
        """Yield questions and their answers, which end about now."""
        chance, start = random.Random(seed), datetime.now(UTC) - total * _BETWEEN_EXCHANGES
        texts = zip(count(), self._persons_messages(seed), self.replies(seed + 1))
        for n, question, answer in islice(texts, total):
            at = start + n * _BETWEEN_EXCHANGES + timedelta(seconds=chance.uniform(0, 600))
            first = n - n % _PER_CONVERSATION
            both = {"conversation": "c" + _id(seed, first, "user")[1:]}
            if n % _PER_SECRET == 0:
                question += f" Ask {self.secret}."
            earlier = (
                _id(seed, chance.randint(0, n), chance.choice(["user", "assistant"])) for _ in range(_SHOWN)
            )
            asked = Message(_id(seed, n, "user"), "user", question, at, key="k1a2b3c4d", **both)
            yield (
                asked,
                Message(
                    *(
                        _id(seed, n, "assistant"),
                        "assistant",
                        answer,
                        at + timedelta(seconds=chance.uniform(2, 9)),
                    ),
                    **{"reply_to": asked.id, "model": "gpt-6-luna", "shown": tuple(earlier), **both},
                    **{"input_tokens": 4000 + n % 999, "output_tokens": len(answer) // 4, "latency_ms": 2000},
                ),
            )

    def operations(self, total, seed=2):
        """Yield the operations of each entry that so many exchanges lead to."""
        waiting = []
        for n, (asked, answer) in enumerate(self.exchanges(total, seed), 1):
            yield [op.AddMessages((asked,))]
            yield [op.AddMessages((answer,))]
            waiting += [asked.id, answer.id]
            if n % _PER_SUMMARY == 0:
                text = asked.content[:70]
                quote = {
                    "quote": text,
                    "quoted": asked.id,
                    "keywords": tuple(text.split()[:3]),
                    "secret": False,
                }
                fact = Fact("f" + asked.id[1:11], text, asked.at, (asked.id,), **quote)
                yield [
                    op.SetStage("done", tuple(waiting)),
                    *([] if n % _PER_FACT else [op.PutFacts((fact,))]),
                ]
                if self.embedding_model:
                    embedded = waiting if n % _PER_FACT else [*waiting, fact.version_id]
                    yield [op.AddVectors(self.embedding_model, {id: _vector(id) for id in embedded})]
                waiting = []

    def old_imports(self, total):
        """Yield entries of 200 KB, as the imports of format 1 were."""
        said = (replace(each, origin="import", shown=()) for both in self.exchanges(total) for each in both)
        for some in chunks(said, lambda message: len(dumps(message)), 200_000):
            yield [op.AddMessages(tuple(some))]

    def write_list(self, file, messages):
        said = (message for exchange in self.exchanges(messages // 2) for message in exchange)
        with file.open("w") as out:
            for n, each in enumerate(said):
                fields = {"role": each.role, "content": each.content, "conversation": each.conversation}
                out.write(("," if n else "[") + json.dumps(fields | {"at": each.at.isoformat()}))
            out.write("]")


def _vector(id):
    """Return a packed vector at random, which compresses no better than a real one."""
    return base64.b64encode(random.Random(id).randbytes(DIMENSIONS).translate(_NORMAL)).decode()


def _as_in_talk(words, subject, chance):
    """Return a sentence that keeps to the conversation's subject, and has stop words."""
    words = [chance.choice(subject) if chance.random() < _ON_THE_SUBJECT else word for word in words]
    words += chance.choices(_STOP_WORDS.split(), k=round(_STOP_WORDS_PER_WORD * len(words)))
    chance.shuffle(words)
    return words


def _id(seed, exchange, role):
    return message_id(str(seed), str(exchange), role)
