"""Hiding, restoring and erasing."""

from argparse import Namespace
from collections.abc import Mapping
from typing import Any

from omoide.base.errors import InvalidInputError
from omoide_clients.commands.gist import show_gist
from omoide_clients.connection import Connection
from omoide_clients.display import agreed, list_items, say, tell, waiting


def hide(omoide: Connection, options: Namespace) -> None:
    reply = omoide.call("POST", "/hide", **_target(options))
    _report("Hidden", reply)
    if reply["hide"]:
        tell(f"To undo it: omoide restore --hide {reply['hide']}")


def restore(omoide: Connection, options: Namespace) -> None:
    _report("Restored", omoide.call("POST", "/restore", hide=options.hide, **_target(options)))


def erase(omoide: Connection, options: Namespace) -> int:
    if not options.all:
        return erase_after_preview(omoide, options, "POST", "/forget", **_target(options))
    if any(_target(options).values()):
        raise InvalidInputError(
            "--all erases the whole memory, so it takes no text or id. Give one or the other."
        )
    return erase_after_preview(omoide, options, "DELETE", "/memory")


def erase_after_preview(omoide: Connection, options: Namespace, method: str, path: str, **target: Any) -> int:
    preview = omoide.call(method, path, **target)
    _report("To erase", preview)
    if not agreed("Erase for good?", options.yes):
        return 1
    with waiting():
        gone = omoide.call(method, path, confirm=True, preview=preview.get("preview"), **target)
    later = "Erased from every prompt. The next sweep, or `omoide sync`, destroys the remaining copies."
    say("Erased." if gone["done"] else later)
    if gone["gist"]["state"] != "unlinked":
        show_gist(gone)
    say("\n  ".join(["Out of reach:", *gone["out_of_reach"]]))
    return 0


def list_hidden(omoide: Connection) -> None:
    for page in omoide.pages("/hidden"):
        for act in page["hides"]:
            say(f"Hide {act['id']}, on {act['at'][:10]}:")
            for part in omoide.pages("/hidden", hide=act["id"]) if act["next"] else [act]:
                list_items(part)


def _target(options: Namespace) -> dict[str, Any]:
    return {name: getattr(options, name) for name in ("text", "ids", "conversation", "partial")}


def _report(what: str, reply: Mapping[str, Any]) -> None:
    list_items(reply)
    for title in reply.get("titles", []):
        say(f"title: {title}")
    say("{what}: {messages:,} message(s) and {facts:,} fact(s).".format(what=what, **reply["count"]))
    if reply.get("partial"):
        tell(f"{reply['partial']:,} more hold it as part of a longer word. --partial takes those too.")
