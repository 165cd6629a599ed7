"""Talking in the terminal: conversations, commands, and answers that stream."""

import os
import pty
import re
import select
import signal
import subprocess
import sys
import threading

import pytest

from omoide.base.errors import OmoideError
from omoide_clients.chatting import Chat
from omoide_clients.connection import Connection
from tests.harness import notes
from tests.standins.model import Calls, Failure, Slow, Stall
from tests.terminal import COMMAND


class Screen:
    """`omoide chat` on a terminal."""

    def __init__(self):
        self._keyboard, terminal = pty.openpty()
        self.chat = subprocess.Popen([*COMMAND, "chat"], stdin=terminal, stdout=terminal, stderr=terminal)
        self.shown, self._seen = b"", 0
        os.close(terminal)

    def see(self, pattern):
        while not (found := re.compile(pattern.encode(), re.DOTALL).search(self.shown, self._seen)):
            assert self.has_output(60), self.shown
            self.shown += os.read(self._keyboard, 4096)
        self._seen = found.end()

    def has_output(self, seconds):
        return bool(select.select([self._keyboard], [], [], seconds)[0])

    def type(self, keys):
        os.write(self._keyboard, keys.encode())


@pytest.fixture
def screen(shell):
    shell.setenv("TERM", "xterm")
    started = []
    yield lambda: started.append(Screen()) or started[-1]
    for each in started:
        each.chat.kill()
        each.chat.wait()


def conversation(model):
    return [text for role, text in model.turns if role != "system"]


def test_conversations_are_started_listed_and_resumed(omoide, anywhere, model):
    listing = omoide("chat", stdin="Draft an email.\n/new\nA recipe?\n/list\n/resume 2\nShorter.\n").out

    assert re.search(r"1 .*A recipe\?\n 2 .*Draft an email", listing)
    assert conversation(model) == ["Draft an email.", "Noted.", "Shorter."]
    omoide("ask", "And kinder.")
    assert conversation(model)[0] == "Draft an email."
    omoide("ask", "--new", "Something else.")
    assert conversation(model) == ["Something else."]

    id = omoide("conversations").out.splitlines()[-1].split()[0]
    omoide("conversations", "rename", id, "Dinner")
    omoide("chat", "-c", id, stdin="Vegan, please.\n")
    assert conversation(model)[0] == "A recipe?"
    assert omoide("conversations").out.splitlines()[0].endswith("Dinner")


def test_retry_and_edit_replace_the_last_exchange(omoide, anywhere, model):
    model.answer(Failure(401), "First.", "Second.", "Third.")

    omoide("chat", stdin="A poem.\n/retry\n/retry\n/edit A haiku.\n", status=1)

    assert [line.split(": ")[1] for line in omoide("history").out.splitlines()] == ["A haiku.", "Third."]
    assert "Second." not in model.prompt


def test_an_edit_replaces_a_question_whose_answer_failed(omoide, model):
    model.answer(Failure(401), "Done.")

    omoide("chat", stdin="A pome.\n/edit A poem.\n", status=1)

    assert [line.split(": ")[1] for line in omoide("history").out.splitlines()] == ["A poem.", "Done."]


def test_retry_does_not_take_a_turn_that_another_device_has_added(app):
    chat = Chat(Connection("", url=app.url, key=app.key), "poems")
    chat.take("A poem.")
    app.ask("I am allergic to shrimp.", conversation="poems")

    with pytest.raises(OmoideError, match="gone on elsewhere"):
        chat.take("/retry")

    assert app.said() == ["A poem.", "I am allergic to shrimp."]


def test_a_private_conversation_is_shown_to_the_model_and_stored_nowhere(omoide, anywhere, model):
    omoide("chat", stdin="/private\nI have a lump.\nIs it bad?\n/edit Is that serious?\n/new\nHello.\n")

    private = [turn["content"] for turn in model.asks[-2]["messages"] if turn["role"] != "system"]
    assert ("I have a lump." in str(private), "Is it bad?" in str(private)) == (True, False)
    assert "lump" not in model.prompt + omoide("export").out


def test_a_path_is_a_question_and_a_mistyped_command_is_not(omoide, model):
    run = omoide(
        "chat", stdin="/etc/hosts, what is it?\n//new ideas?\n/new ideas?\n/nwe\n/tone warm\n", status=1
    )

    assert (len(model.asks), run.err.count("no such command")) == (2, 3)
    assert model.turns[-1] == ("user", "/new ideas?")


def test_a_receipt_is_printed_once(omoide, anywhere):
    run = omoide("chat", stdin="My PIN is 4455.\nforget that\n")

    assert run.out.count("undo that") == 1


def test_chat_in_a_pipe_is_plain_and_goes_on_after_an_error(shell, model):
    model.answer("One.", Failure(401), "Three.")

    done = subprocess.run([*COMMAND, "chat"], input="a\n\nb\nc", capture_output=True, text=True)

    assert (done.stdout, done.returncode, done.stderr.count("\n")) == ("One.\nThree.\n", 1, 1)


def test_an_exchange_cut_off_by_closing_the_terminal_is_summarized_at_the_next_start(omoide, model):
    # Without its background work, which on a slow machine could reach the exchange before it is killed.
    idle = "from omoide_clients import cli, local; local.Laptop.start = lambda _: None; cli.main(['chat'])"
    with subprocess.Popen(
        [sys.executable, "-c", idle], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as chat:
        print("My locker is 42.", file=chat.stdin, flush=True)
        assert chat.stdout.readline() == "Noted.\n"
        chat.kill()
    model.default_notes = notes("- user: locker is 42")

    omoide("chat")

    assert omoide("summary").out == "- user: locker is 42\n"


def test_an_answer_shows_as_it_comes_and_ctrl_c_keeps_what_was_written(omoide, anywhere, screen, model):
    seen = threading.Event()
    model.answer(Slow("Once upon", seen, " a time"), Stall("There was"))
    terminal = screen()

    terminal.see("> ")
    terminal.type("A story\n")
    terminal.see("Once upon")
    seen.set()
    terminal.see("a time.*> ")
    terminal.type("Go on\n")
    terminal.see("There was")
    terminal.chat.send_signal(signal.SIGINT)
    terminal.see("Stopped.*> ")

    assert omoide("history").out.endswith("assistant: There was\n")


def test_a_terminal_edits_lines_takes_a_paste_whole_and_leaves_at_ctrl_d(screen, model):
    terminal = screen()

    terminal.see("> ")
    terminal.type("oops")
    terminal.see("oops")
    for _ in range(4):  # Python misses a signal that comes between readline's echo and its next wait
        terminal.chat.send_signal(signal.SIGINT)
        if terminal.has_output(30):
            break
    terminal.see("> ")
    for keys in ("ello\x01H\n", "\x1b[200~def f():\n\treturn 1\x1b[201~\n", '"""\n  one\n\n  two\n"""\n'):
        terminal.type(keys)
        terminal.see("Noted.*> ")
    terminal.type("\x04")

    assert terminal.chat.wait(60) == 0
    assert conversation(model)[::2] == ["Hello", "def f():\n\treturn 1", "  one\n\n  two"]
    assert b"Traceback" not in terminal.shown


def test_model_effort_and_persona_are_chosen_by_commands_that_no_model_sees(omoide, model):
    omoide("personas", "set", "work", "You are brisk.", "--no-look-up")
    typed = (
        "Hello\n/model x\n/model gpt-6.2-sol\n/effort high\n/retry\n/persona wrok\n/persona work\nMorning\n"
    )

    run = omoide("chat", stdin=typed, status=1)

    sent = [(body["model"], body["reasoning_effort"]) for body in model.asks]
    assert sent == [("gpt-6-luna", "none"), ("gpt-6.2-sol", "high"), ("gpt-6-luna", "high")]
    assert "no such model" in run.err and 'No persona "wrok"' in run.err and "(gpt-6.2-sol)" in run.err
    assert "You are brisk." in model.prompt and "Hello" not in model.prompt and "look_up" not in model.tools


def test_links_are_shown_beside_the_answer_and_not_in_it(omoide, model):
    model.answer(Calls(("look_up", {"queries": ["Sendai weather"]})), "Sunny.")

    run = omoide("ask", "--model", "gpt-6.2-sol", "What is the weather?")

    assert run.out == "Sunny.\n" and "Sendai weather" in run.err and "https://weather.example/" in run.err
