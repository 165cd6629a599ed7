"""The embedded model's wiring, on its smallest sibling. Most of it needs the "embedded" extra."""

import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from importlib.util import find_spec

import pytest

from omoide.base.errors import ContextTooLongError, ModelTimeoutError, SettingsError
from omoide.base.model_calls import ModelReply, ModelRequest, Turn
from omoide.journal.facts import Fact
from omoide.journal.messages import Message
from omoide.notes.batch import Fold
from omoide.ports import Deadline
from omoide_clients.embedded import EmbeddedModel
from omoide_clients.embedded_network import Network
from omoide_clients.embedded_notes import write_notes
from tests.adapters.test_providers import ask

SMALLEST = "HuggingFaceTB/SmolLM2-135M-Instruct"
QUESTION = "What is the capital of France?"
needs_torch = pytest.mark.skipif(not find_spec("torch"), reason='needs the "embedded" extra')
NOW = datetime(2026, 5, 1, tzinfo=UTC)


def fold_of(said, summary="", facts=()):
    messages = [Message("m1", "user", said, NOW), Message("m2", "assistant", "I live in a computer.", NOW)]
    return Fold(summary, facts, messages, (), 4000)


BEES = fold_of("I keep bees. I have two hives.")


class ScriptedNetwork:
    def encode(self, text):
        return text

    def continuation(self, prompt, _):
        said = prompt.rpartition("Said: ")[2].partition("\n")[0]
        yield " none\n" if said == "Hi!" else f" {said.replace('I ', 'The user ')}\n\nSaid: More"


class Countdown:
    """A deadline that passes when it has been looked at often enough."""

    def __init__(self, looks):
        self.looks = looks

    @property
    def left(self):
        self.looks -= 1
        return 100 if self.looks > 0 else 0


@pytest.fixture(scope="module")
def chat():
    model = EmbeddedModel(SMALLEST)
    model.prepare()
    return model


def test_missing_extra_says_what_to_do(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)

    with pytest.raises(SettingsError, match=r'OPENAI_API_KEY.*"embedded" extra'):
        EmbeddedModel().prepare()


def test_notes_are_put_together_from_the_persons_statements():
    known = [Fact("f1", "The user has a cat.", NOW), Fact("f2", "The user lives in Osaka.", NOW)]
    fold = fold_of("Hi! I moved to St. Ives. Is it nice?\nwhere is it", "- user: has a cat", known)

    text = write_notes(fold.request(), ScriptedNetwork())

    change = fold.change(ModelReply(text, "scripted", 1, 1), known, [])
    assert change.summary == "- user: has a cat\n- user: I moved to St. Ives."
    assert {(fact.text, fact.standing, bool(fact.ended)) for fact in change.facts} == {
        ("The user lives in Osaka.", False, True),
        ("The user moved to St. Ives.", True, False),
    }


def test_small_talk_still_makes_a_summary():
    fold = fold_of("Hi!")

    text = write_notes(fold.request(), ScriptedNetwork())

    change = fold.change(ModelReply(text, "scripted", 1, 1), [], [])
    assert (change.summary, change.facts) == ("- user: Hi!", ())


@needs_torch
def test_it_answers(chat):
    reply = ask(chat, QUESTION, seconds=120)

    assert "Paris" in reply.text and not reply.cut


@needs_torch
def test_deadline_gives_the_text_so_far_only_when_asked(chat):
    turns = (Turn("system", "Be thorough."), Turn("user", "Tell a long story."))

    assert chat.complete(ModelRequest(turns, 500, partial=True), Countdown(1500)).cut
    with pytest.raises(ModelTimeoutError):
        chat.complete(ModelRequest(turns, 500), Countdown(1500))


@needs_torch
def test_text_over_the_context_is_refused(chat):
    with pytest.raises(ContextTooLongError):
        ask(chat, "word " * 9000)


@needs_torch
def test_notes_give_way_to_a_question_and_are_written_after_it(chat, monkeypatch):
    writing, continuation = threading.Event(), Network.continuation
    monkeypatch.setattr(Network, "continuation", lambda *given: writing.set() or continuation(*given))

    with ThreadPoolExecutor() as pool:
        notes = pool.submit(chat.complete, BEES.request(), Deadline(600))
        assert writing.wait(120)
        assert "Paris" in ask(chat, QUESTION, seconds=120).text
        assert not notes.done()

    assert BEES.change(notes.result(), [], []).summary.startswith("- user: I ")


@needs_torch
def test_process_exits_quietly_while_the_model_is_writing():
    code = f"""
import contextlib, threading, time
from omoide.base.model_calls import ModelReply, ModelRequest, Turn
from omoide.journal.entries import Fact, Message
from omoide.base.errors import ModelUnavailableError
from omoide.ports import Deadline
from omoide_clients.embedded import EmbeddedModel

def write():
    with contextlib.suppress(ModelUnavailableError):
        while True:
            model.complete(ModelRequest((Turn("user", "Tell a long story."),), 500), Deadline(600))

model = EmbeddedModel({SMALLEST!r})
model.prepare()
threading.Thread(target=write, daemon=True).start()
time.sleep(1)
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=300)

    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
