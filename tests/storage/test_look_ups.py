"""What look-ups in sealed segments find, and how much work they do."""

from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from omoide.index import sizes
from omoide.index.layout import Sources
from omoide.index.store import Index
from omoide.journal import operations as op
from omoide.journal.entries import Entry
from omoide.journal.messages import Message
from omoide.language.whole_words import comparable, match

START = datetime(2020, 1, 1, tzinfo=UTC)
PIECES = [
    *"abc 12*_`\\'\"-.[]()\n\0",
    "](x)",
    "é",
    "Ａ",
    "猫",
    "田",
    "カ",
    "ガ",
    "か",
    "ж",
    "한",
    "\u200b",
    "🙂",
]
TEXTS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=12).map("".join)


def sealed(batches):
    """Return an index that was sealed after each batch of messages."""
    by_id = {message.id: message for batch in batches for message in batch}
    index = Index(Sources(read_messages=lambda _entries, ids: (by_id[id] for id in ids)))
    for number, batch in enumerate(batches, 1):
        index.apply([Entry(number, "w", START, (op.AddMessages(tuple(batch)),))])
        index.sealing.seal()
    return index


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow])
@given(TEXTS, TEXTS, TEXTS)
def test_a_sealed_message_that_holds_a_text_is_always_a_candidate(monkeypatch, before, sought, after):
    monkeypatch.setattr(sizes, "SEAL_AT", 1)
    monkeypatch.setattr(sizes, "KEPT_IN_HEAD", 0)
    monkeypatch.setattr("omoide.index.transcript.MOST_READ_TO_COUNT", 0)
    message = Message("m1", "user", before + sought + after, START)
    index = sealed([[message]])

    found = match(comparable(sought), message.content) if comparable(sought) else "none"

    if found != "none":
        assert [each.id for each in index.messages.that_may_hold(sought, partial=found == "partial")] == [
            "m1"
        ]


def talk(first, count, conversation):
    return [
        Message(
            *(f"m{n}", "assistant" if n % 2 else "user", f"garden word{n}", START + timedelta(minutes=n)),
            **{"conversation": conversation, "key": "k1", "reply_to": f"m{n - 1}" if n % 2 else ""},
        )
        for n in range(first, first + count)
    ]


ON_THE_ASK_PATH = {
    "known": lambda index: index.known(["m5", "new"]),
    "latest turns": lambda index: index.messages.latest_turns("early", 10),
    "latest elsewhere": lambda index: index.messages.latest_elsewhere("long", 6),
    "latest question": lambda index: [index.messages.latest_question(key) for key in ("k1", "unused")],
    "recent replies": lambda index: index.messages.replies_to(
        ["m4"], index.messages.page("", 9, newest_first=True)[-1].time
    ),
    "neighbours": lambda index: index.messages.neighbours(*index.messages.headers(["m1500"])),
    "page": lambda index: index.messages.page("m1500", 10),
    "conversations": lambda index: index.messages.conversations("", 1),
    "count waiting": lambda index: index.messages.count_waiting("new", "user", most=10),
    "traits": lambda index: index.passages.traits(range(1, 30)),
    "holding": lambda index: index.passages.holding(["garden"], by_person=True, limit=20),
    "holding in a period": lambda index: index.passages.holding(
        ["garden"], by_person=True, limit=20, period=(START.timestamp(), START.timestamp() + 600)
    ),
}


@pytest.fixture(scope="module")
def small_and_large():
    """Two indexes of three segments, most of each one conversation, and a tenth of it hidden."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sizes, "SEAL_AT", 1)
        patch.setattr(sizes, "KEPT_IN_HEAD", 1000)
        patch.setattr(sizes, "FULL_SEGMENT", dict.fromkeys(sizes.FULL_SEGMENT, 0))
        indexes = [
            sealed([talk(0, 20, "early"), talk(20, n, "long"), talk(20 + n, n, "long")]) for n in (1500, 4500)
        ]
    for index in indexes:
        hidden = tuple(f"m{n}" for n in range(21, index.messages.count(), 10))
        index.apply([Entry(4, "w", START, (op.Hide("h1", hidden),))])
    return indexes


@pytest.mark.parametrize("look_up", ON_THE_ASK_PATH)
def test_a_look_up_does_no_more_work_in_a_memory_three_times_as_large(small_and_large, look_up):
    def instructions(index):
        counted = []
        index._db.set_progress_handler(lambda: bool(counted.append(1)), 10)
        ON_THE_ASK_PATH[look_up](index)
        index._db.set_progress_handler(None)
        return len(counted)

    for index in small_and_large:
        instructions(index)  # the first also prepares its statements
    small, large = map(instructions, small_and_large)

    assert large <= 1.3 * small + 5
