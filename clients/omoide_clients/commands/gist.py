"""Showing, linking and syncing the Gist."""

import sys
from argparse import Namespace
from collections.abc import Mapping
from getpass import getpass
from typing import Any

from omoide_clients.connection import Connection
from omoide_clients.terminal import say, tell, waiting


def sync(omoide: Connection, options: Namespace) -> int:
    with waiting():
        reply = omoide.call("POST", "/sync")
    return show_gist(reply)


def gist(omoide: Connection, options: Namespace) -> int:
    return show_gist(omoide.call("GET", "/memory"))


def gist_link(omoide: Connection, options: Namespace) -> int:
    tell(
        "Anyone who has a secret gist's URL can read it. It will hold summaries and facts, never transcripts."
    )
    token = getpass('GitHub token with the "gist" scope: ') if sys.stdin.isatty() else sys.stdin.readline()
    return show_gist(omoide.call("PUT", "/gist", token=token, **{"from": options.source}))


def gist_unlink(omoide: Connection, options: Namespace) -> int:
    return show_gist(omoide.call("DELETE", "/gist"))


def gist_replace(omoide: Connection, options: Namespace) -> int:
    with waiting():
        reply = omoide.call("POST", "/gist/replace")
    return show_gist(reply)


def show_gist(reply: Mapping[str, Any]) -> int:
    """Print the Gist's state, and return the command's exit status."""
    state = reply["gist"]
    say(" ".join(filter(None, ["Gist:", state["state"], state["url"]])))
    warn_about_gist(state)
    return 1 if state["error"] else 0


def warn_about_gist(state: Mapping[str, Any]) -> None:
    if state["error"]:
        tell(f"Gist: {state['error']}")
    if state.get("exposed"):
        tell("A secret or a hidden thing is in the gist's history. `omoide gist replace` starts a new gist.")
    if state.get("lacked"):
        tell(
            "A line that a save lacked was kept, and is marked in the gist. Delete it again if you meant to."
        )
