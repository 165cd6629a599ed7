"""The embedded model's wiring, on its smallest sibling. Most of it needs the "embedded" extra."""

import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec

import pytest

from omoide.base.errors import ContextTooLongError, SettingsError
from omoide.ports import Deadline
from omoide_clients.embedded import EmbeddedModel
from omoide_clients.embedded_network import Network
from omoide_clients.local import Laptop
from tests.adapters.models.calling import ask, next_text, stream

SMALLEST = "HuggingFaceTB/SmolLM2-135M-Instruct"
QUESTION = "What is the capital of France?"
needs_torch = pytest.mark.skipif(not find_spec("torch"), reason='needs the "embedded" extra')


class ScriptedNetwork:
    def encode(self, text):
        return text

    def continuation(self, prompt, *_):
        said = prompt.rpartition("Said: ")[2].partition("\n")[0]
        yield " none\n" if said == "Hi!" else f" {said.replace('I ', 'The user ')}\n\nSaid: More"


@pytest.fixture(scope="module")
def chat():
    model = EmbeddedModel(SMALLEST)
    model.prepare()
    return model


def test_missing_extra_says_what_to_do(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)

    with pytest.raises(SettingsError, match=r'OPENAI_API_KEY.*"embedded" extra'):
        EmbeddedModel().prepare()


@pytest.fixture
def embedded_notes(app):
    embedded = EmbeddedModel()
    embedded._network = ScriptedNetwork()
    app.laptop.services.note_taker = Laptop(
        app.laptop.services.settings, app.home, embedded
    ).services.note_taker


def test_notes_are_put_together_from_the_persons_statements(app, embedded_notes):
    app.post("/facts", text="The user lives in Osaka.", standing=True)
    app.ask("Hi! I moved to St. Ives from Osaka. Is it nice?\nwhere is it\nI use the PIN 4821.")

    app.post("/summarize")

    memory = app.get("/memory")
    assert memory["summary"] == "- user: I moved to St. Ives from Osaka.\n- user: I use the PIN 4821."
    assert {
        (fact["text"], fact["standing"], fact["secret"]) for fact in memory["facts"] if not fact.get("ended")
    } == {
        ("The user moved to St. Ives from Osaka.", True, False),
        ("The user use the PIN 4821.", False, True),
    }


def test_small_talk_is_summarized_as_nothing(app, model, embedded_notes):
    app.ask("Hi!")
    app.post("/facts", text="I ski.")

    assert (app.post("/summarize"), app.post("/compact")) == ({"summary": "", "pending": 0}, {"done": True})
    assert (app.facts(), model.note_requests) == (["I ski."], [])


@needs_torch
def test_it_answers(chat):
    reply = ask(chat, QUESTION, seconds=120)

    assert "Paris" in reply.text and not reply.cut


@needs_torch
def test_it_streams_and_is_free_again_once_the_stream_is_closed(chat):
    pieces = stream(chat, "Tell a long story.", seconds=120, max_tokens=5000)

    assert len(next_text(pieces).split()) == 1
    pieces.close()

    assert "Paris" in ask(chat, QUESTION, seconds=120, streamed=True).text


@needs_torch
def test_text_over_the_context_is_refused(chat):
    with pytest.raises(ContextTooLongError):
        ask(chat, "word " * 9000)


@needs_torch
def test_notes_give_way_to_a_question_and_are_written_after_it(chat, monkeypatch):
    writing, continuation = threading.Event(), Network.continuation
    monkeypatch.setattr(Network, "continuation", lambda *given: writing.set() or continuation(*given))

    with ThreadPoolExecutor() as pool:
        notes = pool.submit(chat.take_notes, {1: "I keep bees. I have two hives."}, {}, Deadline(600))
        assert writing.wait(120)
        assert "Paris" in ask(chat, QUESTION, seconds=120).text
        assert not notes.done()

    assert notes.result()["add_lines"][0]["text"].startswith("- user: I ")


@needs_torch
def test_process_exits_quietly_while_the_model_is_writing():
    code = f"""
import contextlib, threading, time
from omoide.base.model_calls import ModelRequest, Turn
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
