"""Reading from and writing to the terminal. Results go to standard output, and all else to standard error."""

import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from itertools import takewhile
from pathlib import Path
from typing import Any

import segno
from rich.cells import cell_len
from rich.console import Console

from omoide.base.errors import InvalidInputError

console = Console(stderr=True, markup=False, highlight=False)
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_FACT_MARKS = ("instruction", "standing", "secret", "review")
_BLOCK = '"""'


def inert(text: str) -> str:
    """Drop control codes, by which stored text or a model could drive the terminal."""
    return _CONTROL.sub("", text)


def say(text: str) -> None:
    print(inert(text), flush=True)


def tell(text: str) -> None:
    console.print(inert(text), style="dim", soft_wrap=True)


def at_terminal() -> bool:
    """Return whether there is a person to ask."""
    return sys.stdin.isatty() and sys.stderr.isatty()


def waiting(text: str = "") -> AbstractContextManager[object]:
    return console.status(text) if console.is_terminal else nullcontext()


def item_line(item: Mapping[str, Any]) -> str:
    """Return a message, a fact or a source on one line, with its id and date."""
    marks = ", ".join(mark for mark in _FACT_MARKS if item.get(mark))
    app = f"noted by {item['app']}" if item.get("app") else ""
    who = app or item.get("name") or item.get("role") or item.get("kind") or marks or "fact"
    text = " ".join((item.get("excerpt") or item.get("content") or item["text"]).split())
    files = "".join(f"  [{file['id']} {file['name']}]" for file in item.get("files", ()))
    near = " (near in meaning)" if item.get("near_in_meaning") else ""
    return f"{item['id']}  {item['at'][:10]}  {who}{near}: {text}{files}{dates_of(item)}"


def dates_of(fact: Mapping[str, Any]) -> str:
    words = [f"{name} {fact[name]}" for name in ("on", "until", "repeat") if fact.get(name)]
    if fact.get("on") and fact.get("notify"):
        words.append("notify")
    return f"  ({', '.join(words)})" if words else ""


def list_items(reply: Mapping[str, Any]) -> None:
    """Print a reply's facts, messages and summary lines."""
    for item in [*reply.get("facts", []), *reply.get("messages", [])]:
        say(item_line(item))
    for line in reply.get("lines", []):
        marks = f"by the {line['author']}, secret" if line["secret"] else f"by the {line['author']}"
        say(f"{line['id']}  summary, {marks}: {line['text']}")


def table(rows: Iterable[Mapping[str, Any]], columns: Sequence[str]) -> None:
    cells = [columns, *([inert(str(row.get(column, ""))) for column in columns] for row in rows)]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    for line in cells:
        say(
            "  ".join(
                cell + " " * (w - cell_len(cell)) for cell, w in zip(line, widths, strict=True)
            ).rstrip()
        )


def agreed(question: str, yes: bool) -> bool:
    if not yes and not sys.stdin.isatty():
        tell("Nothing was changed. To go ahead, add --yes.")
        return False
    if yes:
        return True
    tell(f"{question} [y/N]")
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def show_sign_in(url: str, code: str) -> None:
    """Print a sign-in link and its QR code.

    The code is in the fragment, which a browser sends to no server.
    """
    link = f"{url}/app#{code}"
    tell("Open this link, or scan it, to sign a browser in. It works once, for 15 minutes.")
    say(link)
    segno.make(link, error="L").terminal(out=sys.stderr, compact=True, border=2)


def typed_messages(prompt: Callable[[], str]) -> Iterator[str]:
    """Yield each message. Ctrl-C drops a half-typed one; on an empty line it leaves, as Ctrl-D does."""
    line_so_far: Callable[[], str] = str
    with suppress(ImportError):  # Windows has its own line editing
        import readline

        line_so_far = readline.get_line_buffer
        readline.parse_and_bind("set enable-bracketed-paste on")  # or each pasted line would be sent alone
    with suppress(EOFError):
        while True:
            line = ""
            try:
                line = _read(prompt())
                if line.strip() == _BLOCK:
                    line = "\n".join(
                        takewhile(lambda each: each.strip() != _BLOCK, iter(lambda: _read("… "), None))
                    )
            except KeyboardInterrupt:
                if not line and not line_so_far():
                    break
                tell("")
            else:
                yield line
    tell("")


def _read(prompt: str) -> str:
    return input(prompt if sys.stdout.isatty() else "")


def read_text(name: str) -> str:
    """Return the text of a file, or of standard input for "-"."""
    data = sys.stdin.buffer.read() if name == "-" else Path(name).read_bytes()
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        raise InvalidInputError(f"{name} is not UTF-8 (at byte {error.start:,}). Save it as UTF-8.") from None
