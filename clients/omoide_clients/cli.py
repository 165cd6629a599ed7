"""The `omoide` command line. A command's code is imported only when it runs, so that `--help` is quick."""

import argparse
import io
import os
import sys
import textwrap
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any

from omoide_clients import DEFAULT_PORT
from omoide_clients.coding import TOOL_NAMES

_EPILOG = """With OMOIDE_URL and OMOIDE_KEY set, commands go to that deployment. Otherwise
they use the data in OMOIDE_HOME, and the model that OPENAI_API_KEY,
OPENAI_BASE_URL and OMOIDE_MODEL name, or else the one chosen in `omoide setup`."""
_CALL_THE_MODEL = ("chat", "ask", "serve", "summarize", "compact", "doctor")
_MARKS = {
    "--standing": "keep it in every prompt",
    "--instruction": "have the assistant follow it",
    "--secret": "keep it out of the Gist",
    "--notify": "remind me at that time",
}
_Add = Callable[..., argparse.ArgumentParser]


def _commands(
    parent: argparse.ArgumentParser, module: str, prefix: str = "", *, is_listed: bool = True
) -> _Add:
    """Return a function that adds a command, to be run by the function of that name in `module`."""
    commands = parent.add_subparsers(
        metavar="COMMAND", prog=parent.prog, help=None if is_listed else argparse.SUPPRESS
    )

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
    command.add_argument("text", nargs="?", default="", help="all that holds this text as whole words")
    _flag(command, "--partial", "also where the text is part of a longer word")
    command.add_argument("--id", action="append", dest="ids", help="a message, a fact or a line; repeatable")
    command.add_argument("-c", "--conversation", metavar="ID", help="a whole conversation")
    command.add_argument("--words", metavar="QUOTE", help="just these words of the message with that --id")
    return command


def _selecting(command: argparse.ArgumentParser) -> argparse.ArgumentParser:
    _targeted(command)
    command.add_argument("--also", action="append", metavar="ID", help="add this too; repeatable")
    command.add_argument("--except", action="append", metavar="ID", help="spare this; repeatable")
    return command


def _add_talk(add: _Add) -> None:
    chat, ask = add("chat", "talk, until Ctrl-D", "talk"), add("ask", "ask one thing", "talk")
    in_chat, in_ask = chat.add_mutually_exclusive_group(), ask.add_mutually_exclusive_group()
    for which in (in_chat, in_ask):
        which.add_argument("--new", action="store_true", help="start a new conversation")
        which.add_argument("-c", "--conversation", metavar="ID", help="default: the latest, for an hour")
    for command in (chat, ask):
        command.add_argument(
            "-m", "--model", default="", help="the provider's strong one, or one in OMOIDE_MODELS"
        )
        command.add_argument("--effort", default="", help="how hard it thinks: low, medium, high and so on")
    in_chat.add_argument("--private", action="store_true", help="store nothing of it")
    ask.add_argument("text", nargs="*", help="the question; - or none reads standard input")
    ask.add_argument("-f", "--file", action="append", default=[], help="a picture, a PDF or text; repeatable")
    _flag(ask, "--no-record", "store only the token count")
    _flag(ask, "--sources", "show what was recalled")
    conversations = _commands(
        add("conversations", "list or rename conversations", "talk"), "talk", "conversations_"
    )
    rename = conversations("rename", "give a conversation a title")
    rename.add_argument("id")
    rename.add_argument("title")
    serve = add("serve", "serve the API and the web page on this machine", "talk", persona=False)
    serve.add_argument("--port", type=int, default=DEFAULT_PORT, help="default: %(default)s")
    serve.add_argument(
        "--public-url", metavar="URL", help="the address of a tunnel to that port; turns OAuth on"
    )


def _add_reading(add: _Add) -> None:
    _flag(add("memory", "show the summary, the facts and the Gist's state"), "--hidden", "list the hides")
    search = add("search", "search all that was said")
    search.add_argument("text", nargs="+")
    search.add_argument("--from", dest="start", metavar="DAY", help="such as 2025-03-10")
    search.add_argument("--to", dest="end", metavar="DAY")
    _flag(search, "--all", "list every match, not only the best")
    agenda = add("agenda", "show the plans and reminders of the next seven days")
    agenda.add_argument("--from", dest="start", metavar="DAY", help="default: today")
    agenda.add_argument("--to", dest="end", metavar="DAY")
    history = add("history", "print all that was said")
    _flag(history, "--csv", "as CSV for Excel, with models and tokens")
    history.add_argument("-c", "--conversation", metavar="ID", help="only this conversation")


def _add_notes(add: _Add) -> None:
    facts = _commands(add("facts", "list, add or correct facts and instructions"), "memory", "facts_")
    facts("show", "show a fact's quote, sources and versions").add_argument("id")
    new, correct = facts("add", "add a fact"), facts("correct", "reword or mark a fact")
    new.add_argument("text")
    correct.add_argument("id")
    correct.add_argument("text", nargs="?")
    correct.add_argument("--base", metavar="VERSION", help="refuse if it has changed since `facts show`")
    for command in (new, correct):
        for mark, about in _MARKS.items():
            command.add_argument(mark, action=argparse.BooleanOptionalAction, help=about)
        command.add_argument("--on", metavar="WHEN", help="such as 2027-03-10 or 2027-03-10T08:00, or none")
        command.add_argument("--until", metavar="DAY", help="its last day")
        command.add_argument("--repeat", metavar="RRULE", help="such as FREQ=WEEKLY")
    correct.add_argument("--snooze", metavar="MINUTES", help="have a reminder come once more")
    summary = _confirmed(add("summary", "print the summary, or save an edit of what was printed"))
    summary.add_argument("file", nargs="?", help="a text file, or -")
    mark_line = _commands(add("lines", "list the summary's lines, or mark one"), "memory", "lines_")(
        "mark", "mark a line as secret or not"
    )
    mark_line.add_argument("id")
    mark_line.add_argument(
        "--secret", action=argparse.BooleanOptionalAction, required=True, help=_MARKS["--secret"]
    )
    summarize = _confirmed(add("summarize", "take new messages into the summary and the facts now"))
    _flag(summarize, "--imports", "imported history too, after showing the cost")
    add("compact", "tidy the facts and the summary now")


def _add_forgetting(add: _Add) -> None:
    hide = _selecting(add("hide", "keep something out of every prompt, until it is restored", "forget"))
    _flag(hide, "--preview", "only show what would go, and why")
    restore = _targeted(add("restore", "bring back something hidden", "forget"))
    restore.add_argument("--hide", metavar="ID", help="undo one hide; `omoide memory --hidden` lists them")
    erase = _confirmed(_selecting(add("erase", "destroy something for good", "forget")))
    _flag(erase, "--all", "the whole memory")


def _add_gist(add: _Add) -> None:
    add("sync", "bring the Gist into step now", "gist")
    gist = _commands(add("gist", "show, link or unlink the Gist", "gist"), "gist", "gist_")
    link = gist("link", "keep the notes in a secret Gist; reads a GitHub token from the keyboard or a pipe")
    link.add_argument("--from", dest="source", metavar="GIST", help="copy this gist in first")
    gist("replace", "move to a new gist with no history, and delete the old one")
    gist("unlink", "forget the token, and leave the gist as it is")


def _add_transfer(add: _Add) -> None:
    about = "bring in an export of ChatGPT, Claude, Gemini or omoide, a list of messages, or a document"
    load = _confirmed(add("import", about, "transfer"))
    load.set_defaults(run=("transfer", "import_file"))
    load.add_argument(
        "file", help="a zip, its unpacked folder, JSON, CSV, text, a PDF or a picture; - reads standard input"
    )
    _flag(load, "--summary", "it is a summary in plain text, to be in every prompt")
    _flag(load, "--dry-run", "only say what it holds, and what would be skipped")
    _flag(load, "--notes", "then take notes from it and embed it, at the cost shown, without asking")
    load.add_argument("--date", help="for messages that have no time, such as 2025-03-10")
    load.add_argument("--date-order", choices=("day-first", "month-first"), help="for dates like 02/04/2025")
    imports = _commands(
        add("imports", "list imports, or take one back", "transfer", False), "transfer", "imports_"
    )
    _confirmed(imports("undo", "erase all that an import brought", persona=False)).add_argument("id")
    export = add("export", "write every persona and its memory", "transfer", persona=False)
    export.add_argument("file", nargs="?", help="default: standard output")
    _flag(export, "--all", "every user, each to a file in this folder (for the operator)")


def _add_account(add: _Add) -> None:
    users = _commands(add("users", "list or erase users", "account", False), "account", "users_")
    _confirmed(users("erase", "erase a user's memories, gist and keys", persona=False)).add_argument("name")
    personas = _commands(
        add("personas", "list, set, rename or erase personas", "account", False), "account", "personas_"
    )
    _confirmed(personas("erase", "erase a persona and its memory", persona=False)).add_argument("name")
    rename = personas("rename", "give a persona another name", persona=False)
    rename.add_argument("name")
    rename.add_argument("new_name")
    persona = personas("set", "create or change a persona", persona=False)
    persona.add_argument("name")
    persona.add_argument(
        "prompt", nargs="?", help="default: omoide's own, or that of companion, tutor or mascot"
    )
    persona.add_argument("--copy-from", metavar="PERSONA", help="copy its standing facts and instructions")
    for option in ("model", "temperature", "top-p", "max-tokens", "presence-penalty", "frequency-penalty"):
        persona.add_argument(f"--{option}")
    persona.add_argument(
        "--look-up", action=argparse.BooleanOptionalAction, help="whether it may search the web"
    )
    usage = add("usage", "show tokens by day, persona and purpose", "account", False)
    usage.add_argument("--days", type=int, default=30)
    _flag(usage, "--all", "of all users (for the operator)")
    add("setup", "choose the model that this machine uses", "setup", False)
    add("doctor", "try the provider, and check the store, overdue work and the Gist", "account", False)


def _add_connecting(add: _Add) -> None:
    keys = _commands(add("keys", "list, add or revoke keys", "account", False), "account", "keys_")
    new, revoke = keys("add", "print a new key", persona=False), keys("revoke", "revoke a key", persona=False)
    new.add_argument("-p", "--persona", default=argparse.SUPPRESS, help="confine it to this one, for chat")
    new.add_argument(
        "--secrets",
        action=argparse.BooleanOptionalAction,
        help="whether it sees secret notes; default: unless confined",
    )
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
    shortcut = add("shortcut", "write shortcuts for Siri and for the share sheet", "account")
    shortcut.add_argument("file", nargs="?", default="omoide.shortcut")
    shortcut.add_argument("--language", choices=("en", "ja"), default="en")
    connect = _confirmed(add("connect", "make omoide the memory of a coding tool", "coding"))
    _flag(connect, "--secrets", "let it read the persona's secret notes too")
    _flag(connect, "--undo", "take it out of the tool's settings, and revoke its key")
    hook = add("hook", "what a connected tool runs at each prompt and answer", "coding", False)
    mcp = add("mcp", "what a connected tool runs as its MCP server", "coding", False)
    for command in (connect, hook, mcp):
        command.add_argument("tool", choices=TOOL_NAMES)
    for command in (hook, mcp):
        command.add_argument("--home", required=True, help="the OMOIDE_HOME that it was connected with")


_GROUPS = {
    "Talk": _add_talk,
    "Read": _add_reading,
    "Edit the notes": _add_notes,
    "Forget": _add_forgetting,
    "Keep the notes in a Gist": _add_gist,
    "Move in and out": _add_transfer,
    "Connect devices and apps": _add_connecting,
    "Manage": _add_account,
}


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        "omoide",
        usage="omoide COMMAND [--help] ...",
        epilog=_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    top.set_defaults(run=None, persona="", user=None)
    add = _commands(top, "memory", is_listed=False)
    listing = ["A chat assistant that never forgets."]

    def add_and_list(name: str, about: str, *more: Any, **options: Any) -> argparse.ArgumentParser:
        listing.append(textwrap.fill(about, 79, initial_indent=f"  {name:15}", subsequent_indent=" " * 17))
        return add(name, about, *more, **options)

    for title, add_group in _GROUPS.items():  # argparse has no groups of commands
        listing.append(f"\n{title}:")
        add_group(add_and_list)
    top.description = "\n".join(listing)
    return top


def main(argv: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if argv is None else argv
    if arguments and arguments[0] == "hook" and {"-h", "--help"}.isdisjoint(arguments):
        from omoide_clients.coding import (
            hook,
        )  # at once: it must be quick, and argparse's errors block a prompt

        return hook.run(arguments[1:])
    options = (top := parser()).parse_args(arguments)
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
        if name == "mcp":  # it has a key of its own
            import_module("omoide_clients.commands.coding").mcp(options)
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
