"""The terminal client, on a laptop and against a server."""

import argparse
import os
import pty
import re
import select
import shlex
import signal
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

from omoide_clients.cli import parser
from tests.harness import Client, notes
from tests.standins.github import TOKEN
from tests.standins.model import Failure, Stall

COMMAND = [sys.executable, "-m", "omoide_clients"]


@pytest.fixture(params=["laptop", "deployment"])
def anywhere(request, shell):
    if request.param == "deployment":
        app = request.getfixturevalue("app")
        shell.setenv("OMOIDE_URL", app.url.removesuffix("v1"))
        shell.setenv("OMOIDE_KEY", app.key)


def test_ask_prints_the_answer_alone_and_remembers(omoide, anywhere, model):
    model.answer("Hello,\x1b]0;title\x07 Aki.")

    assert omoide("ask", "My name", "is Aki.").out == "Hello,]0;title Aki.\n"
    omoide("ask", "--no-record", stdin="Who am I?\n")

    assert "My name is Aki." in model.prompt
    assert "Who am I?" not in omoide("history").out
    assert "Aki" in omoide("search", "name").out
    assert omoide("history", "--csv").out.startswith("\ufefftime,user,persona")
    assert re.search(r"default +ask +2 ", omoide("usage").out)


def test_memory_is_edited_hidden_and_erased(omoide, anywhere):
    id = omoide("facts", "add", "Locker is 42", "--standing").out.split()[0]
    omoide("facts", "correct", id, "Locker is 43")
    omoide("summary", "-", stdin="- user: swims\r\n")
    assert re.search(r"swims.*standing: Locker is 43", omoide("memory").out, re.DOTALL)

    omoide("hide", "is 43")
    assert (omoide("facts").out, "Locker is 43" in omoide("memory", "--hidden").out) == ("", True)
    omoide("restore", "is 43")
    preview = omoide("erase", "locker", status=1)
    assert ("Locker is 43" in preview.out, "--yes" in preview.err) == (True, True)
    assert "Locker" in omoide("facts").out

    assert "Erased." in omoide("erase", "locker", "--yes").out
    assert "Locker" not in omoide("export").out
    assert "one or the other" in omoide("erase", "--all", "swims", "--yes", status=1).err
    omoide("erase", "--all", "--yes")
    omoide("compact")
    assert omoide("summary").out == "\n"


def test_gist_trouble_shows_with_its_remedy(omoide, anywhere, github):
    assert "synced https://gist.github.com/" in omoide("gist", "link", stdin=f"{TOKEN}\n").out
    assert "FAIL" not in omoide("doctor").out
    github.tokens.clear()

    for command in ("sync", "gist"):
        assert "omoide gist link" in omoide(command, status=1).err
    assert "omoide gist link" in omoide("chat").err
    assert re.search("FAIL +gist", omoide("doctor", status=1).out)
    assert omoide("gist", "unlink").out == "Gist: unlinked\n"


def test_a_dash_between_words_is_not_standard_input(omoide, model):
    omoide("ask", "Paris", "-", "London", stdin="unread")

    assert model.asks[-1]["messages"][-1]["content"] == "Paris - London"


def test_on_a_laptop_the_doctor_first_does_the_work_that_waited(omoide):
    omoide("ask", "My locker is 42.")

    omoide("doctor")

    assert omoide("summary").out == "- user: had a chat\n"


def test_a_shortcut_is_not_written_for_a_bad_url_or_persona(omoide, app, shell, tmp_path):
    shell.setenv("OMOIDE_KEY", app.key)
    for url, cause in (("http://omoide.example", "https://"), (app.url, "Choose from")):
        shell.setenv("OMOIDE_URL", url)
        assert cause in omoide("shortcut", tmp_path / "a.shortcut", "-p", "nobody", status=1).err


def test_example_personas_and_ones_own(omoide, anywhere, model):
    for name in ("companion", "tutor", "mascot"):
        omoide("personas", "set", name)
    omoide("personas", "set", "mascot", "--max-tokens", 50)
    omoide("ask", "-p", "mascot", "Hello")

    assert ("Lord Mochi" in model.prompt, model.asks[-1]["max_completion_tokens"]) == (True, 50)
    assert "Choose from: default, companion, mascot, tutor" in omoide("ask", "-p", "mkia", "Hi", status=1).err
    omoide("personas", "erase", "tutor", "--yes")
    assert "tutor" not in omoide("personas").out


def test_keys_and_users(omoide, anywhere, shell):
    key = omoide("keys", "add", "aki", "--label", "phone").out
    assert re.fullmatch(r"\w+\n", key)
    id = omoide("keys", "list", "aki").out.splitlines()[1].split()[0]
    assert re.search(r"/v1/app#code_\w+\n", omoide("signin", "aki").out)
    with shell.context() as aki:
        aki.setenv("OMOIDE_KEY", key)
        omoide("ask", "Mine alone")
    assert omoide("history").out == ""

    omoide("keys", "revoke", id, "aki")

    with shell.context() as aki:
        aki.setenv("OMOIDE_KEY", key)
        assert "revoked" in omoide("history", status=1).err
    omoide("users", "erase", "aki", "--yes")
    assert "aki" not in omoide("users").out


def test_chat_in_a_pipe_is_plain_and_goes_on_after_an_error(shell, model):
    model.answer("One.", Failure(401), "Three.")

    done = subprocess.run([*COMMAND, "chat"], input="a\n\nb\nc", capture_output=True, text=True)

    assert (done.stdout, done.returncode, done.stderr.count("\n")) == ("One.\nThree.\n", 1, 1)


def test_an_exchange_cut_off_by_closing_the_terminal_is_folded_at_the_next_start(omoide, model):
    with subprocess.Popen(
        [*COMMAND, "chat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as chat:
        print("My locker is 42.", file=chat.stdin, flush=True)
        assert chat.stdout.readline() == "Noted.\n"
        chat.kill()
    model.default_fold = notes("- user: locker is 42")

    omoide("chat")

    assert omoide("summary").out == "- user: locker is 42\n"


def test_chat_on_a_terminal_edits_lines_and_takes_ctrl_c_and_ctrl_d(shell, model):
    model.answer(Stall(), "Typed out.")
    keyboard, terminal = pty.openpty()
    shell.setenv("TERM", "xterm")
    chat = subprocess.Popen([*COMMAND, "chat"], stdin=terminal, stdout=terminal, stderr=terminal)
    screen = b""

    def see(text):
        nonlocal screen
        start = len(screen)
        while not re.search(text, screen[start:], re.DOTALL):
            assert select.select([keyboard], [], [], 60)[0], screen
            screen += os.read(keyboard, 4096)

    see(b"> ")
    os.write(keyboard, b"Slow one\n")
    while not model.asks:
        see("⠋|⠙|⠹|⠸|⠼".encode())
    chat.send_signal(signal.SIGINT)
    see(b"Stopped.*> ")
    os.write(keyboard, b"oops")
    see(b"oops")
    for _ in range(12):  # Python misses a signal that comes between readline's echo and its next wait
        chat.send_signal(signal.SIGINT)
        if select.select([keyboard], [], [], 5)[0]:
            break
    see(b"> ")
    os.write(keyboard, b"ello\x01H\n")
    see(b"Typed out.*> ")
    os.write(keyboard, b"\x04")

    assert chat.wait(60) == 0
    assert model.asks[-1]["messages"][-1]["content"] == "Hello"
    assert b"Traceback" not in screen


def test_serve_and_the_terminal_share_one_memory(omoide, model):
    key = omoide("keys", "add", "me").out.strip()
    with subprocess.Popen([*COMMAND, "serve", "--port", "0"], stdout=subprocess.PIPE, text=True) as server:
        try:
            phone = Client(server.stdout.readline().split()[-1], key)
            phone.ask("From the phone.")
            omoide("ask", "From the terminal.")
            assert "From the phone." in model.prompt
            assert phone.said() == ["From the phone.", "From the terminal."]
            assert "--port" in omoide("serve", "--port", re.findall(r":(\d+)", phone.url)[0], status=1).err
        finally:
            server.send_signal(signal.SIGINT)
    assert server.returncode == 0


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"OMOIDE_DAILY_LIMIT": "lots"}, "OMOIDE_DAILY_LIMIT"),
        ({"OMOIDE_TIMEZONE": "Mars"}, "OMOIDE_TIMEZONE"),
        ({"OMOIDE_HOME": "/dev/null/omoide"}, "OMOIDE_HOME"),
        ({"OMOIDE_URL": "ftp://127.0.0.1:9", "OMOIDE_KEY": "key"}, "https://"),
        ({"OMOIDE_URL": "http://127.0.0.1:9"}, "OMOIDE_KEY"),
        ({"OMOIDE_URL": "http://127.0.0.1:9", "OMOIDE_KEY": "key"}, "Cannot reach"),
    ],
)
def test_a_bad_setting_is_named(omoide, shell, variables, cause):
    for name, value in variables.items():
        shell.setenv(name, value)

    failed = omoide("search", "secret", status=1)

    assert (cause in failed.err, "secret" in failed.err, failed.out) == (True, False, "")


def test_every_command_has_its_code():
    def commands(parent):
        for action in parent._actions:
            for command in action.choices.values() if isinstance(action, argparse._SubParsersAction) else []:
                yield from [command.get_default("run"), *commands(command)]

    for module, name in commands(parser()):
        assert callable(getattr(import_module(f"omoide_clients.commands.{module}"), name))


def test_commands_in_the_docs_exist():
    root = Path(__file__).parents[2]
    text = "\n".join(page.read_text("utf-8") for page in [*root.glob("*.md"), *root.glob("docs/*.md")])
    blocks = "\n".join(re.findall(r"^```sh\n(.*?)^```", text, re.MULTILINE | re.DOTALL))
    lines = re.findall(r"^(?:\S+=\S+ )*omoide ([^#>|<\n]+)", blocks, re.MULTILINE)

    assert lines
    for line in lines:
        assert parser().parse_args(shlex.split(line)).run, line
