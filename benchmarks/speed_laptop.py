"""Warm asks through `omoide serve`, with a Gist linked, while summaries and syncs run behind them."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

import requests

from benchmarks.talk import asking, fill, questions, replies
from benchmarks.timing import MODEL_SECONDS, bare_call, compare, first_piece, seconds
from omoide.base.text import tokens
from omoide_clients.coding.hook import waiting_folder
from omoide_clients.coding.link import Link
from tests.harness import Client
from tests.stack.tools import environment
from tests.standins.github import TOKEN

OMOIDE = Path(sys.executable).with_name("omoide")
QUESTIONS = questions(4)
LONG_CONVERSATION_TOKENS = 30_000


def laptop(model, github):
    with served(model, github) as person:
        fill(person, 10_000).link()
        measure = "Warm `/ask` at 10,000 messages, over a bare model call"
        compare(measure, lambda: warm_ask(person), lambda: bare_call(model), "1.05")
        streamed(person, model)
        in_a_long_conversation(person, model)
        in_sequence(person, model, github)
    compare("`omoide --help`, over `python -c pass`", timed_run(OMOIDE, "--help"), BARE_PYTHON, "8")
    with TemporaryDirectory() as home:
        compare("A coding tool's hook at a prompt, over the same", prompt_hook(Path(home)), BARE_PYTHON, "10")
        assert len(list(waiting_folder("codex", Path(home)).iterdir())) > 1


def timed_run(*command, stdin=b""):
    return lambda: seconds(lambda: subprocess.run(command, input=stdin, check=True, capture_output=True))


BARE_PYTHON = timed_run(sys.executable, "-c", "pass")


def prompt_hook(home):
    Link("codex", home, url="", key="unused", key_id="").save()
    event = {
        "hook_event_name": "UserPromptSubmit",
        "session_id": "s",
        "turn_id": "t",
        "prompt": next(QUESTIONS),
    }
    command = [sys.executable, "-P", "-m", "omoide_clients", "hook", "codex", "--home", home]
    return timed_run(*command, stdin=json.dumps(event).encode())


@contextmanager
def served(model, github, home=None):
    with TemporaryDirectory() as empty:
        settings = {
            "OMOIDE_HOME": str(home or empty),
            "OPENAI_BASE_URL": model.url,
            "GITHUB_API_URL": github.url,
            "OMOIDE_EMBEDDING_MODEL": os.environ.get("OMOIDE_EMBEDDING_MODEL", ""),
        }
        options = {"env": environment() | settings, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        key = subprocess.run([OMOIDE, "keys", "add", "me"], check=True, text=True, **options).stdout.strip()
        with subprocess.Popen([OMOIDE, "serve", "--port", "0"], text=True, **options) as server:
            try:
                yield Client(server.stdout.readline().split()[-1], key)
            finally:
                server.kill()


def warm_ask(person, **fields):
    return seconds(lambda: person.post("/ask", **asking(next(QUESTIONS)), **fields))


def streamed(person, model):
    answers = replies(5)

    def timed(send):
        model.answer(answer := f"Well, {next(answers)}")  # a start that JSON leaves as it is
        return first_piece(send, answer)

    def ours():
        question = asking(next(QUESTIONS)) | {"conversation": "streamed"}
        return timed(lambda: person.call("POST", "/ask/stream", question, stream=True))

    def bare():
        return timed(lambda: requests.post(f"{model.url}/chat/completions", json=model.asks[-1], stream=True))

    compare("The first piece of `/ask/stream`, over the model's own", ours, bare, "1.06")


def in_a_long_conversation(person, model):
    model.delay, length = 0, 0
    while length < LONG_CONVERSATION_TOKENS:
        question = next(QUESTIONS)
        length += tokens(question + person.ask(question, conversation="long")["answer"])
    model.delay = MODEL_SECONDS
    person.post("/summarize")
    assert tokens(model.prompt) > 0.95 * LONG_CONVERSATION_TOKENS
    measure = "Warm `/ask` in a conversation of 30,000 tokens, over a bare model call"
    compare(measure, lambda: warm_ask(person, conversation="long"), lambda: bare_call(model), "1.05")


def in_sequence(person, model, github):
    url = f"{github.url}/gists/{github.add({'summary.txt': 'Start'}).id}"
    files, headers = {"summary.txt": {"content": "New"}}, {"Authorization": f"Bearer {TOKEN}"}

    def script():
        write = seconds(
            lambda: requests.patch(url, json={"files": files}, headers=headers).raise_for_status()
        )
        return bare_call(model) + bare_call(model) + write

    measure = "Time until the next question, over answer, summary and Gist in sequence"
    compare(measure, lambda: warm_ask(person, conversation="next"), script, "0.42", rounds=10, average=mean)
