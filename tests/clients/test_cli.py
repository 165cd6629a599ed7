"""The terminal client, on a laptop and against a server."""

import argparse
import io
import re
import shlex
import signal
import subprocess
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import pytest

from omoide_clients.cli import parser
from omoide_clients.commands import memory
from tests.harness import Client, notes
from tests.standins.github import TOKEN
from tests.terminal import COMMAND


def test_ask_prints_the_answer_alone_and_remembers(omoide, anywhere, model):
    model.answer("Hello,\x1b]0;title\x07 Aki.")

    assert omoide("ask", "My name", "is Aki.").out == "Hello,]0;title Aki.\n"
    omoide("ask", "--no-record", stdin="Who am I?\n")

    assert "My name is Aki." in model.prompt
    assert "Who am I?" not in omoide("history").out
    assert "Aki" in omoide("search", "name").out
    assert omoide("history", "--csv").out.startswith("\ufefftime,user,persona")
    assert re.search(r"default +ask +2 ", omoide("usage").out)


def test_a_correction_changes_only_what_is_given_and_can_name_its_base(omoide, anywhere):
    id = omoide("facts", "add", "Locker is 42", "--standing", "--secret").out.split()[0]
    base = omoide("facts", "show", id).out.split()[-1]
    omoide("facts", "correct", id, "Locker is 43", "--base", base)

    assert "has changed" in omoide("facts", "correct", id, "Locker is 44", "--base", base, status=1).err
    assert re.search("standing.*secret.*Locker is 43", omoide("facts").out)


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


def test_an_edit_of_the_printed_summary_keeps_what_has_changed_since(omoide, anywhere):
    omoide("summary", "-", stdin="Swims\nPIN is 4455\nHas a dog")
    printed = omoide("summary").out
    omoide("personas", "set", "tutor")
    omoide("summary", "-p", "tutor")
    omoide("import", "-", "--summary", stdin="Lives in Sendai")
    omoide("erase", "4455", "--yes")

    assert "blank" in omoide("summary", "-", stdin="\n", status=1).err
    saved = omoide("summary", "-", stdin=printed.replace("Has a dog", "Plays go"))

    assert (saved.out, "Print it again" in saved.err) == ("Swims\nPlays go\nLives in Sendai\n", True)
    assert omoide("summary", "-", stdin="Runs").out == "Runs\n"


def test_at_a_terminal_replacing_the_whole_summary_asks_first(omoide, shell):
    omoide("summary", "-", stdin="Swims\nRuns")
    shell.setattr(memory, "at_terminal", lambda: True)

    assert "summary:\nRuns\n" in omoide("summary", "-", stdin="Swims", status=1).err
    assert "Runs" in omoide("lines").out
    assert omoide("summary", "-", "--yes", stdin="Swims").out == "Swims\n"


def test_a_hide_is_listed_and_undone_as_one_and_partial_matches_are_offered(omoide, anywhere):
    omoide("ask", "--new", "My cat is ill.")
    omoide("ask", "--new", "My medication is here.")

    hidden = omoide("hide", "cat")

    assert "1 more" in hidden.err and "medication" not in hidden.out
    [id] = re.findall(r"Hide (\w+)", omoide("memory", "--hidden").out)
    assert "My cat is ill." in omoide("restore", "--hide", id).out
    assert "4 message(s)" in omoide("erase", "cat", "--partial", "--yes").out


def test_instructions_and_secrets_are_marked_and_kept_out_of_the_gist(omoide, anywhere, github):
    omoide("facts", "add", "Use metric units", "--instruction")
    id = omoide("facts", "add", "My PIN is 4812").out.split()[0]
    omoide("facts", "correct", id, "My PIN is 4821")
    omoide("summary", "-", stdin="Door code 9917")
    omoide("summarize")  # whose model takes neither for a secret
    omoide("gist", "link", stdin=f"{TOKEN}\n")

    omoide("facts", "correct", id, "--secret")
    omoide("lines", "mark", omoide("lines").out.split()[0], "--secret")

    assert re.search(r"Instructions\n.*metric.*Facts\n.*secret: My PIN", omoide("memory").out, re.DOTALL)
    assert "Earlier: My PIN is 4812" in omoide("facts", "show", id).out
    assert "omoide gist replace" in omoide("sync").err
    assert omoide("gist", "replace").err == ""
    assert not re.search("PIN is|Door code", str(github.gist.revisions))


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


def test_on_a_laptop_the_doctor_first_does_the_work_that_waited(omoide, model):
    model.default_notes = notes("- user: had a chat")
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

    before_any_connection = {("setup", "setup"), ("coding", "hook")}
    for module, name in set(commands(parser())) - before_any_connection:
        assert callable(getattr(import_module(f"omoide_clients.commands.{module}"), name))


def test_the_help_lists_each_command_once_under_a_heading():
    groups = dict(re.findall(r"^([A-Z][^:\n]+):\n((?:  .*\n)+)", parser().format_help(), re.MULTILINE))
    [commands] = [action.choices for action in parser()._actions if isinstance(action.choices, dict)]

    assert sorted(re.findall(r"^  (\w+)", "".join(groups.values()), re.MULTILINE)) == sorted(commands)
    assert re.findall(r"^  (\w+)", groups["Forget"], re.MULTILINE) == ["hide", "restore", "erase"]


def test_commands_in_the_docs_exist():
    root = Path(__file__).parents[2]
    text = "\n".join(page.read_text("utf-8") for page in [*root.glob("*.md"), *root.glob("docs/*.md")])
    blocks = "\n".join(re.findall(r"^```sh\n(.*?)^```", text, re.MULTILINE | re.DOTALL))
    lines = re.findall(r"^(?:\S+=\S+ )*omoide ([^#>|<\n]+)", blocks, re.MULTILINE)

    assert lines
    for line in lines:
        assert parser().parse_args(shlex.split(line)).run, line


def test_an_erase_says_why_and_lets_the_person_spare_and_add_by_number(omoide, shell):
    for said in ("The lamp is for Aya.", "Sell the old lamp.", "A lampshade, too."):
        omoide("ask", "--new", said)
    shell.setattr("omoide_clients.commands.forget.sys", SimpleNamespace(stdin=Typing("-3 +5\ny\n")))

    shown = omoide("erase", "lamp")

    assert "[holds the text]" in shown.out and "[its reply]" in shown.out and "a longer word" in shown.err
    left = omoide("history").out
    assert ("Aya" in left, "Sell the old lamp." in left, "lampshade" in left) == (False, True, False)
    assert "nothing was erased" in omoide("erase", "walrus", "--yes").out


def test_some_words_of_a_message_are_hidden_listed_and_restored(omoide):
    omoide("ask", "We moved to Sendai. My PIN is 4471.")
    id = omoide("search", "Sendai").out.split()[0]

    assert "1 part(s)" in omoide("hide", "--id", id, "--words", "my pin is 4471").out

    assert "We moved to Sendai. […]" in omoide("history").out
    assert "My PIN is 4471" in omoide("memory", "--hidden").out
    omoide("restore", "--id", id)
    assert "Sendai. My PIN is 4471." in omoide("history").out


class Typing(io.StringIO):
    def isatty(self):
        return True
