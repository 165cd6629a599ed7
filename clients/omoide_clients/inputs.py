"""Reading what a person gives: messages at the keyboard, and text from a file or a pipe."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from omoide.base.errors import InvalidInputError
from omoide_clients.display import tell

_BLOCK = '"""'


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
