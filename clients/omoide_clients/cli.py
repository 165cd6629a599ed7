"""The `omoide` command line. A command's code is imported only when it runs, so that `--help` is quick."""

import argparse
import io
import os
import sys
from collections.abc import Callable, Sequence
from importlib import import_module

from omoide_clients import DEFAULT_PORT

_EPILOG = """With OMOIDE_URL and OMOIDE_KEY set, commands go to that deployment. Otherwise they use
the data in OMOIDE_HOME, and the model that OPENAI_API_KEY, OPENAI_BASE_URL and OMOIDE_MODEL name,
or else the one chosen with `omoide setup`."""
_CALL_THE_MODEL = ("chat", "ask", "serve", "summarize", "compact", "doctor")
_Add = Callable[..., argparse.ArgumentParser]


def _commands(parent: argparse.ArgumentParser, module: str, prefix: str = "") -> _Add:
    """Return a function that adds a command, to be run by the function of that name in `module`."""
    commands = parent.add_subparsers(metavar="COMMAND")

    def add(name: str, about: str, module: str = module, persona: bool = True) -> argparse.ArgumentParser:
        command = commands.add_parser(name, help=about, description=about)
        command.set_defaults(run=(module, f"{prefix}{name}"))
        if persona:
            command.add_argument("-p", "--persona", default=argparse.SUPPRESS, help="whose memory to use")
        return command

    return add


def _flag(command: argparse.ArgumentParser, name: str, about: str) -> None:
    command.add_argument(name, action="store_true", help=about)


def _confirmed(command: argparse.ArgumentParser) -> argparse.ArgumentParser:
    _flag(command, "--yes", "go ahead without asking")
    return command


def _targeted(command: argparse.ArgumentParser) -> argparse.ArgumentParser:
    command.add_argument("text", nargs="?", default="", help="all that contains this text")
    command.add_argument("--id", action="append", dest="ids", help="a message or a fact; repeatable")
    return command


def _add_talk(add: _Add) -> None:
    add("chat", "talk, until Ctrl-D", "talk")
    ask = add("ask", "ask one thing", "talk")
    ask.add_argument("text", nargs="*", help="the question; - or none reads standard input")
    _flag(ask, "--no-record", "store only the token count")
    _flag(ask, "--sources", "show what was recalled")
    serve = add("serve", "serve the API and the web page on this machine", "talk", persona=False)
    serve.add_argument("--port", type=int, default=DEFAULT_PORT, help="default: %(default)s")


def _add_memory(add: _Add) -> None:
    _flag(
        add("memory", "show the summary, the facts and the Gist's state"), "--hidden", "show what is hidden"
    )
    add("search", "search all that was said").add_argument("text", nargs="+")
    _flag(add("history", "print all that was said"), "--csv", "as CSV for Excel, with models and tokens")
    facts = _commands(add("facts", "list, add or correct facts"), "memory", "facts_")
    new, correct = facts("add", "add a fact"), facts("correct", "replace a fact")
    correct.add_argument("id")
    for command in (new, correct):
        command.add_argument("text")
        command.add_argument(
            "--standing", action=argparse.BooleanOptionalAction, help="keep it in every prompt"
        )
    add("summary", "print the summary, or replace it").add_argument(
        "file", nargs="?", help="a text file, or -"
    )
    _targeted(add("hide", "keep something out of every prompt, until it is restored"))
    _targeted(add("restore", "bring back something hidden"))
    _flag(_confirmed(_targeted(add("erase", "destroy something for good"))), "--all", "the whole memory")
    summarize = _confirmed(add("summarize", "fold new messages into the summary and the facts now"))
    _flag(summarize, "--imports", "fold imported history too, after showing the cost")
    add("compact", "tidy the facts and the summary now")
    add("sync", "bring the Gist into step now")
    gist = _commands(add("gist", "show, link or unlink the Gist"), "memory", "gist_")
    link = gist("link", "keep the notes in a secret Gist; reads a GitHub token from the keyboard or a pipe")
    link.add_argument("--from", dest="source", metavar="GIST", help="copy this gist in first")
    gist("unlink", "forget the token, and leave the gist as it is")


def _add_transfer(add: _Add) -> None:
    about = "bring in an export of ChatGPT, Claude, Gemini or omoide, a list of messages, or a summary"
    load = _confirmed(add("import", about, "transfer"))
    load.set_defaults(run=("transfer", "import_file"))
    load.add_argument("file", help="a zip, its unpacked folder, JSON, CSV or text; - reads standard input")
    _flag(load, "--dry-run", "only say what it holds, and what would be skipped")
    load.add_argument("--date", help="for messages that have no time, such as 2025-03-10")
    load.add_argument("--date-order", choices=("day-first", "month-first"), help="for dates like 02/04/2025")
    imports = _commands(add("imports", "list imports, or take one back", "transfer", False), "transfer", "imports_")
    _confirmed(imports("undo", "erase all that an import brought", persona=False)).add_argument("id")
    export = add("export", "write every persona and its memory", "transfer", persona=False)
    export.add_argument("file", nargs="?", help="default: standard output")


def _add_account(add: _Add) -> None:
    keys = _commands(add("keys", "list, add or revoke keys", "account", False), "account", "keys_")
    new, revoke = keys("add", "print a new key", persona=False), keys("revoke", "revoke a key", persona=False)
    new.add_argument("--label", help="such as the device's name")
    new.add_argument(
        "--scope",
        choices=("full", "chat"),
        help="chat, for Siri, apps and MCP, cannot erase, export or manage anything; default: full",
    )
    revoke.add_argument("id")
    signin = add("signin", "print a link and a QR code that sign a browser in", "account", False)
    signin.add_argument("--port", type=int, help="default: the one that `omoide serve` last used")
    for command in (new, revoke, keys("list", "list keys", persona=False), signin):
        command.add_argument("user", nargs="?", help="default: you")
    users = _commands(add("users", "list or erase users", "account", False), "account", "users_")
    _confirmed(users("erase", "erase a user's memories, gist and keys", persona=False)).add_argument("name")
    personas = _commands(
        add("personas", "list, set or erase personas", "account", False), "account", "personas_"
    )
    _confirmed(personas("erase", "erase a persona and its memory", persona=False)).add_argument("name")
    persona = personas("set", "create or change a persona", persona=False)
    persona.add_argument("name")
    persona.add_argument(
        "prompt", nargs="?", help="without it, the example of that name: companion, tutor, mascot"
    )
    for option in ("model", "temperature", "top-p", "max-tokens", "presence-penalty", "frequency-penalty"):
        persona.add_argument(f"--{option}")
    usage = add("usage", "show tokens by day, persona and purpose", "account", False)
    usage.add_argument("--days", type=int, default=30)
    _flag(usage, "--all", "of all users (for the operator)")
    shortcut = add("shortcut", "write a hands-free Siri shortcut for the deployment", "account")
    shortcut.add_argument("file", nargs="?", default="omoide.shortcut")
    shortcut.add_argument("--language", choices=("en", "ja"), default="en")
    add("setup", "choose the model that this machine uses", "setup", False)
    add("doctor", "check the model, the store, overdue work and the Gist", "account", False)


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        "omoide", description="A chat assistant that never forgets.", epilog=_EPILOG
    )
    top.set_defaults(run=None, persona="", user=None)
    add = _commands(top, "memory")
    for section in (_add_talk, _add_memory, _add_transfer, _add_account):
        section(add)
    return top


def main(argv: Sequence[str] | None = None) -> int:
    options = (top := parser()).parse_args(argv)
    if not options.run:
        top.print_help()
        return 2
    from omoide.base.errors import OmoideError
    from omoide_clients.connection import connect
    from omoide_clients.setup import offer_setup, setup

    for stream in (sys.stdin, sys.stdout):
        if isinstance(stream, io.TextIOWrapper):  # a pipe on Windows would not carry Japanese
            stream.reconfigure(encoding="utf-8", errors="surrogateescape")
    module, name = options.run
    try:
        if name == "setup":  # it needs no connection, and mends the settings that one would refuse
            setup()
            return 0
        if name in _CALL_THE_MODEL:
            offer_setup()
        with connect(options.persona) as omoide:
            status = getattr(import_module(f"omoide_clients.commands.{module}"), name)(omoide, options)
            sys.stdout.flush()
        return int(status or 0)
    except KeyboardInterrupt:
        print(file=sys.stderr)
        return 130
    except BrokenPipeError:  # as in `omoide history | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (OmoideError, OSError) as error:
        print(f"omoide: {error}", file=sys.stderr)
        return 1
