"""An index that is sealed, saved and reopened at random answers as a plain replay of its journal does."""

import random
from datetime import UTC, datetime, timedelta

import pytest

from omoide.forgetting.erasing import scrub
from omoide.index import sizes, vectors
from omoide.index.store import Index
from omoide.journal import operations as op
from omoide.journal.entries import Memory
from omoide.journal.messages import Message
from omoide.journal.parts import Part
from omoide.language.terms import terms
from omoide.language.whole_words import comparable, match
from omoide.memory.commits import commit, current
from omoide.memory.opening import IndexCache
from omoide.ports import Deadline

MEMORY, START = Memory("demo"), datetime(2026, 1, 1, tzinfo=UTC)
WORDS = ["lamp", "piano", "garden", "the", "who", "**Var**nok", "猫", "東京都", "C++", "lamplight", "x" * 300]
SOUGHT = ["lamp", "the who", "Varnok", "猫", "京都", "++", "Aiko", "amp pia"]
CONVERSATIONS = ["", "a", "b", "c", "d"]
ALWAYS = (0, 2**40)


def own_word(id):
    """Return a word of one message alone. FTS5 stores its end whole, though not always its start."""
    return "".join(random.Random(id).choices("bcdfghjkmpqvwxz", k=16))


class History:
    """Makes random operations on the messages that it has made."""

    def __init__(self, seed):
        self.chance, self.ids, self.erased = random.Random(seed), [], []
        self.erased_parts = []

    def operation(self):
        chance = self.chance
        some = tuple(chance.sample(self.ids, min(len(self.ids), chance.randint(1, 4))))
        [kind] = chance.choices(
            ["say", "vectors", "stage", "queue", "hide", "restore", "replace", "erase", "wipe", "parts"],
            [50, 14, 8, 2, 6, 3, 2, 8, 0.5, 16],
        )
        own_words = tuple(Part(id, 0, len(own_word(id))).id for id in some)
        match kind:
            case "vectors":
                packed = {id: vectors.pack([chance.gauss() for _ in range(8)]) for id in some}
                return op.AddVectors("new" if len(self.ids) > 60 else "old", packed)
            case "stage":
                return op.SetStage(chance.choice(["done", "done", "backlog"]), some)
            case "queue":
                return op.QueueImports()
            case "hide":
                return op.Hide(f"h{chance.random()}", some)
            case "restore":
                return op.Restore("", some + own_words)
            case "parts" if chance.random() < 0.5:
                return op.Hide(f"h{chance.random()}", own_words)
            case "parts":
                self.erased_parts += some
                return op.Erase(own_words)
            case "replace":
                return op.Replace(some[:1])
            case "erase" | "wipe":
                going = some if kind == "erase" else self.ids
                self.erased += going
                self.ids = [id for id in self.ids if id not in going]
                return op.Erase(some) if kind == "erase" else op.Wipe()
        return op.AddMessages(tuple(self._message(some) for _ in range(chance.randint(1, 4))))

    def _message(self, shown):
        chance, number = self.chance, len(self.ids) + len(self.erased)
        self.ids.append(f"m{number}")
        role = chance.choice(["user", "assistant"])
        conversation = chance.choice(CONVERSATIONS)
        return Message(
            f"m{number}",
            role,
            " ".join([own_word(f"m{number}"), *chance.choices(WORDS, k=chance.randint(1, 12))]),
            START + timedelta(minutes=chance.randrange(5000)),
            origin=chance.choice(["chat", "import"]) if conversation else "note",
            name=chance.choice(["", "", "Aiko", "Ben"]),
            reply_to=(shown or ["gone"])[0] if role == "assistant" else "",
            conversation=conversation,
            key=chance.choice(["k1", "k2"]),
            import_id=chance.choice(["", "b1"]),
            shown=shown if role == "assistant" else (),
        )


def answers(index, ids):
    """Return what the index says to every kind of question, without the numbers that it gives out itself."""
    messages, passages = index.messages, index.passages

    def named(heads):
        return [head.id for head in heads]

    def at(numbers):
        return sorted((each.message_id, *each[2:]) for each in passages.traits(numbers))

    def holding(text):
        found = messages.that_may_hold(text, partial=True)
        return sorted(
            m.id for m in found if {match(comparable(text), t) for t in (m.content, m.name)} != {"none"}
        )

    morning = (START.timestamp() + 60_000, START.timestamp() + 150_000)
    pages = [messages.conversations(after, 2) for after in ("", "a", "b")]
    nearest = index.embeddings.nearest(vectors.Meaning("new", vectors.encode(range(8))))
    return {
        "messages": messages.many(ids),
        "count": (messages.count(), passages.count(by_person=True), passages.count(by_person=False)),
        "pages": [named(messages.page(after, 7, newest_first=True)) for after in ["", *ids[-3:]]],
        "turns": [
            named(messages.latest_turns(name, 5) + messages.latest_elsewhere(name, 3)) for name in "ab"
        ],
        "conversations": [[named(ends) for ends in page] for page in pages],
        "neighbours": [messages.neighbours(head) for head in messages.headers(ids[:9])],
        "question": named(filter(None, [messages.latest_question("k1")])),
        "replies": sorted(named(messages.replies_to(ids[:20]))),
        "batch": sorted(named(messages.of_import("b1", 1000))),
        "stages": messages.stages(ids),
        "waiting": [named(messages.waiting(stage, 6)) for stage in ("new", "backlog")],
        "count waiting": (messages.count_waiting(), messages.count_waiting("new", "user", most=3)),
        "shown": messages.answers_shown(ids[:15]),
        "terms": sorted(named(messages.holding(["lamp", "piano"]))),
        "own words": {id: named(messages.holding(terms(own_word(id)))) for id in ids},
        "texts": [holding(text) for text in SOUGHT],
        "newest": at(passages.holding(["garden"], by_person=True, limit=4)),
        "oldest": at(
            passages.holding([], any_of=["lamp", "猫"], by_person=False, limit=4, oldest_first=True)
        ),
        "period": at(passages.holding(["lamp"], by_person=True, limit=99, period=morning)),
        "said": at(passages.said_in(ALWAYS, 1000)),
        "speakers": passages.speakers(),
        "unembedded": index.embeddings.missing("new", "", 10),
        "found by meaning, but gone": index.erasures.erased(nearest.messages),
    }


@pytest.mark.parametrize("seed", range(6))
def test_two_processes_that_save_and_restart_at_random_agree_with_a_plain_replay(
    app, tiny, monkeypatch, seed
):
    if seed % 2:  # so that a segment is also added to
        monkeypatch.setattr(sizes, "FULL_SEGMENT", dict.fromkeys(sizes.FULL_SEGMENT, 49_152 + 4096 * seed))
    services, history, plain = app.laptop.services, History(seed), Index()
    processes, chance = [IndexCache(), IndexCache()], random.Random(seed)

    for step in range(1, 91):
        services.indexes = chance.choice(processes)
        operation = history.operation()
        commit(MEMORY, lambda _, operation=operation: [operation], services)
        plain.apply(list(services.journal.read(MEMORY, plain.number)))
        if chance.random() < 0.25:
            assert scrub(MEMORY, Deadline(60), services)
            stored = app.stored_bytes()
            assert not [
                id for id in history.erased + history.erased_parts if own_word(id)[-8:].encode() in stored
            ]
        if chance.random() < 0.15:
            processes[chance.randrange(2)] = IndexCache()
        if step % 15 == 0:
            services.indexes = chance.choice(processes)
            with current(MEMORY, services) as index:
                found = answers(index, history.ids)
            assert found == answers(plain, history.ids)
            for message in found["messages"]:
                is_shown = own_word(message.id) in message.content
                assert found["own words"][message.id] == [message.id] * is_shown

    assert len(list((app.home / "snapshots").iterdir())) > 2
