"""Showing an answer as it is written, and stopping it at Ctrl-C."""

import queue
import sys
import threading
from collections.abc import Mapping
from contextlib import ExitStack
from typing import Any

from omoide.base.errors import OmoideError
from omoide_clients.connection import Connection
from omoide_clients.display import inert, tell, waiting


def show_answer(omoide: Connection, question: Mapping[str, Any]) -> dict[str, Any]:
    """Ask, print each piece as it comes, and return the whole reply, with `stopped` if Ctrl-C ended it.

    The stream is read in another thread, so that Ctrl-C cannot land in the middle of storing the answer.
    """
    events: queue.SimpleQueue[tuple[str, Any]] = queue.SimpleQueue()
    threading.Thread(target=_read, args=(omoide, question, events), daemon=True).start()
    printed = stopped = False
    with ExitStack() as spinner:
        spinner.enter_context(waiting())
        while True:
            try:
                name, data = events.get()
                spinner.close()
                if name != "text":
                    break
                print(inert(data["text"]), end="", flush=True)
                printed = True
            except KeyboardInterrupt:
                if stopped:  # a second one does not wait
                    raise
                stopped = True
                omoide.call("POST", "/ask/stop", request_id=question["request_id"])
    if printed:
        print("\n" if sys.stdout.isatty() else "", flush=True)
    if name == "failed":
        raise data
    if data["more"] and not stopped:
        tell("The answer was cut short. Ask for the rest.")
    return dict(data, stopped=stopped)


def _read(
    omoide: Connection, question: Mapping[str, Any], events: queue.SimpleQueue[tuple[str, Any]]
) -> None:
    last: tuple[str, Any] = ("failed", OmoideError("The answer broke off. Ask again."))
    try:
        for name, data in omoide.events("/ask/stream", timezone=omoide.timezone, **question):
            if name == "text":
                events.put((name, data))
            elif name == "done":
                last = (name, data)
    except Exception as error:
        last = ("failed", error)
    events.put(last)
