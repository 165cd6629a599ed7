"""chat, ask and serve."""

import sys
import threading
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from omoide.base.errors import OmoideError, SettingsError
from omoide_clients.connection import Connection
from omoide_clients.display import item_line, say, tell, type_out, waiting
from omoide_clients.embedded import NOTICE
from omoide_clients.server import Server
from omoide_clients.text_files import read_text


def _prepare_model(omoide: Connection) -> None:
    if omoide.embedded:
        omoide.embedded.prepare()
        tell(NOTICE)


def _answer(omoide: Connection, text: str, **fields: Any) -> Any:
    with waiting():
        reply = omoide.call("POST", "/ask", text=text, timezone=omoide.timezone, **fields)
    type_out(reply["answer"])
    if reply["more"]:
        tell("The answer was cut short. Ask for the rest.")
    return reply


def ask(omoide: Connection, options: Namespace) -> None:
    _prepare_model(omoide)
    words = options.text or ["-"]
    ends = (0, len(words) - 1)  # between words, it is only a dash
    text = " ".join(read_text("-") if word == "-" and n in ends else word for n, word in enumerate(words))
    reply = _answer(omoide, text.strip(), record=not options.no_record)
    for source in reply["sources"] if options.sources else []:
        tell(item_line(source))
    if not omoide.url:  # someone who only ever runs `omoide ask` has no other sweep
        omoide.laptop.catch_up(leave_recent=True)


def chat(omoide: Connection, options: Namespace) -> int:
    if problem := omoide.call("GET", "/memory")["gist"]["error"]:
        tell(f"Gist: {problem}")
    _prepare_model(omoide)
    if not omoide.url:
        omoide.laptop.start()
    failed = False
    for line in filter(str.strip, _typed() if sys.stdin.isatty() else sys.stdin):
        try:
            _answer(omoide, line.strip())
        except OmoideError as error:
            tell(f"omoide: {error}")
            failed = True
        except KeyboardInterrupt:
            if not sys.stdin.isatty():
                raise
            tell("\nStopped. Ctrl-D leaves.")
    return int(failed and not sys.stdin.isatty())


def _typed() -> Iterator[str]:
    """Ctrl-C drops a half-typed line. On an empty one it leaves, as Ctrl-D does."""
    line_so_far: Callable[[], str] = str
    with suppress(ImportError):  # Windows has its own line editing
        from readline import get_line_buffer as line_so_far
    with suppress(EOFError):
        while True:
            try:
                yield input("> " if sys.stdout.isatty() else "")
            except KeyboardInterrupt:
                if not line_so_far():
                    break
                tell("")
    tell("")


def serve(omoide: Connection, options: Namespace) -> None:
    if omoide.url:
        raise SettingsError("`omoide serve` serves this machine's data. Unset OMOIDE_URL first.")
    try:
        server = Server(omoide.laptop, options.port)
    except (OSError, OverflowError) as error:
        raise SettingsError(
            f"Cannot listen on port {options.port} ({error}). Choose another with --port."
        ) from None
    omoide.served_port = server.server_port
    with server, suppress(KeyboardInterrupt):
        serving = threading.Thread(target=server.serve_forever, daemon=True)
        serving.start()
        say(f"Serving {server.url}")
        if sys.stderr.isatty():  # a sign-in link does not belong in a log file
            tell(f"Sign a browser in: {server.url}/app#{omoide.call('POST', '/signin')['code']}")
        try:
            _prepare_model(omoide)
        except OmoideError as error:  # the memory can still be read and edited
            tell(f"omoide: {error}")
        omoide.laptop.start()
        serving.join()
