"""chat, ask, conversations and serve."""

import sys
import threading
from argparse import Namespace
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from omoide.base.errors import OmoideError, SettingsError
from omoide_clients.chatting import Chat, new_name, send_file, show_answer
from omoide_clients.commands.gist import warn_about_gist
from omoide_clients.connection import Connection, Served, public_origin
from omoide_clients.embedded import NOTICE
from omoide_clients.server import Server
from omoide_clients.terminal import item_line, read_text, say, tell, typed_messages


def _prepare_model(omoide: Connection) -> None:
    if omoide.embedded:
        omoide.embedded.prepare()
        tell(NOTICE)


def _choice(options: Namespace) -> dict[str, str]:
    return {"model": options.model, "effort": options.effort}


def ask(omoide: Connection, options: Namespace) -> None:
    _prepare_model(omoide)
    files = [send_file(omoide, path) for path in options.file]
    words = options.text or ([] if files and sys.stdin.isatty() else ["-"])
    ends = (0, len(words) - 1)  # between words, it is only a dash
    text = " ".join(read_text("-") if word == "-" and n in ends else word for n, word in enumerate(words))
    conversation = new_name() if options.new else options.conversation
    question = {"text": text.strip(), "conversation": conversation, "record": not options.no_record}
    reply = show_answer(omoide, question | _choice(options) | {"request_id": new_name(), "files": files})
    if reply["stopped"]:
        raise KeyboardInterrupt
    for source in reply["sources"] if options.sources else []:
        tell(item_line(source))
    if not omoide.url:  # someone who only ever runs `omoide ask` has no other sweep
        omoide.laptop.catch_up(leave_recent=True)


def chat(omoide: Connection, options: Namespace) -> int:
    with suppress(OmoideError):  # a key for chat alone may not look; any other trouble shows when asking
        warn_about_gist(omoide.call("GET", "/memory")["gist"])
    _prepare_model(omoide)
    if not omoide.url:
        omoide.laptop.start()
    talk = Chat(omoide, new_name() if options.new else "", choice=_choice(options))
    if options.private:
        talk.start_private()
    if options.conversation:
        talk.resume(options.conversation)
    if sys.stdin.isatty():
        tell("/help lists the commands.")
        _take_all(talk, typed_messages(lambda: "> " if talk.private_turns is None else "private> "))
        return 0
    return 0 if _take_all(talk, sys.stdin) else 1


def _take_all(talk: Chat, lines: Iterable[str]) -> bool:
    """Return whether every line was answered."""
    succeeded = True
    for line in filter(str.strip, lines):
        if line.strip().lower() in ("/quit", "/exit"):
            break
        try:
            talk.take(line.strip("\r\n") if "\n" in line.strip() else line.strip())
        except OmoideError as error:
            tell(f"omoide: {error}")
            succeeded = False
        except KeyboardInterrupt:
            if not sys.stdin.isatty():
                raise
            tell("Stopped. Ctrl-D leaves.")
    return succeeded


def conversations(omoide: Connection, options: Namespace) -> None:
    for page in omoide.pages("/conversations"):
        for each in page["conversations"]:
            say(f"{each['id']}  {each['at'][:10]}  {each['title']}")


def conversations_rename(omoide: Connection, options: Namespace) -> None:
    omoide.call("PUT", "/conversations", conversation=options.id, title=options.title)


def serve(omoide: Connection, options: Namespace) -> None:
    if omoide.url:
        raise SettingsError("`omoide serve` serves this machine's data. Unset OMOIDE_URL first.")
    services = omoide.laptop.services
    if typed := options.public_url or services.settings.public_url:
        services.settings = replace(services.settings, public_url=public_origin(typed))
    try:
        server = Server(omoide.laptop, options.port)
    except (OSError, OverflowError) as error:
        raise SettingsError(
            f"Cannot listen on port {options.port} ({error}). Choose another with --port."
        ) from None
    omoide.served = served = Served(server.server_port, services.settings.public_url)
    with server, suppress(KeyboardInterrupt):
        serving = threading.Thread(target=server.serve_forever, daemon=True)
        serving.start()
        say(f"Serving {server.url}")
        if served.public_url:
            tell(f"Point the tunnel at port {served.port}. Connectors take {served.public_url}/mcp")
        if sys.stderr.isatty():  # a sign-in link does not belong in a log file
            tell(f"Sign a browser in: {served.url}/app#{omoide.call('POST', '/signin')['code']}")
        try:
            _prepare_model(omoide)
        except OmoideError as error:  # the memory can still be read and edited
            tell(f"omoide: {error}")
        omoide.laptop.start()
        serving.join()
