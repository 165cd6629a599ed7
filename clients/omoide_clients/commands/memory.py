"""Reading, editing and erasing a memory, and its Gist."""

import sys
from argparse import Namespace
from collections.abc import Mapping
from getpass import getpass
from typing import Any
from urllib.parse import quote

from omoide.base.errors import InvalidInputError
from omoide_clients.connection import Connection
from omoide_clients.display import agreed, item_line, say, tell, waiting
from omoide_clients.text_files import read_text


def memory(omoide: Connection, options: Namespace) -> None:
    if options.hidden:
        _list(omoide.call("GET", "/hidden"))
        return
    notes = _notes(omoide)
    say(f"Summary\n{notes['summary'] or '(none yet)'}\n\nFacts")
    say("\n".join(map(item_line, notes["facts"])) or "(none yet)")
    if notes["pending"]:
        say(f"\n{notes['pending']} messages are not in these notes yet. `omoide summarize` folds them now.")
    say("")
    _gist(notes)


def _notes(omoide: Connection) -> dict[str, Any]:
    page = notes = dict(omoide.call("GET", "/memory"))
    while page["next"]:
        page = omoide.call("GET", "/memory", after=page["next"])
        notes["facts"] += page["facts"]
    return notes


def search(omoide: Connection, options: Namespace) -> None:
    found = omoide.call("GET", "/search", q=" ".join(options.text))["results"]
    _list({"messages": found})
    if not found:
        tell("Nothing found.")


def history(omoide: Connection, options: Namespace) -> None:
    after: str | None = ""
    while after is not None:
        if options.csv:
            reply = omoide.send("GET", "/history", after=after, format="csv")
            sys.stdout.buffer.write(reply.text.encode())
            after = reply.headers.get("X-Next")
        else:
            page = omoide.call("GET", "/history", after=after)
            _list(page)
            after = page["next"]


def facts(omoide: Connection, options: Namespace) -> None:
    _list(_notes(omoide))


def facts_add(omoide: Connection, options: Namespace) -> None:
    say(item_line(omoide.call("POST", "/facts", text=options.text, standing=options.standing)))


def facts_correct(omoide: Connection, options: Namespace) -> None:
    path = f"/facts/{quote(options.id, safe='')}"
    say(item_line(omoide.call("PUT", path, text=options.text, standing=options.standing)))


def summary(omoide: Connection, options: Namespace) -> None:
    if options.file:
        say(omoide.call("PUT", "/summary", summary=read_text(options.file))["summary"])
    else:
        say(omoide.call("GET", "/memory")["summary"])


def hide(omoide: Connection, options: Namespace) -> None:
    _report("Hidden", omoide.call("POST", "/hide", text=options.text, ids=options.ids))


def restore(omoide: Connection, options: Namespace) -> None:
    _report("Restored", omoide.call("POST", "/restore", text=options.text, ids=options.ids))


def erase(omoide: Connection, options: Namespace) -> int:
    if not options.all:
        return erase_after_preview(omoide, options, "POST", "/forget", text=options.text, ids=options.ids)
    if options.text or options.ids:
        raise InvalidInputError(
            "--all erases the whole memory, so it takes no text or id. Give one or the other."
        )
    return erase_after_preview(omoide, options, "DELETE", "/memory")


def erase_after_preview(omoide: Connection, options: Namespace, method: str, path: str, **target: Any) -> int:
    _report("To erase", omoide.call(method, path, **target))
    if not agreed("Erase for good?", options.yes):
        return 1
    with waiting():
        gone = omoide.call(method, path, confirm=True, **target)
    later = "Erased from every prompt. The next sweep, or `omoide sync`, destroys the remaining copies."
    say("Erased." if gone["done"] else later)
    if gone["gist"]["state"] != "unlinked":
        _gist(gone)
    say("\n  ".join(["Out of reach:", *gone["out_of_reach"]]))
    return 0


def summarize(omoide: Connection, options: Namespace) -> int:
    if options.imports:
        cost = omoide.call("POST", "/summarize/imports")
        say(
            "Folding {messages:,} imported messages takes about {calls:,} model calls, with up to "
            "{input_tokens:,} tokens in and {max_output_tokens:,} out, "
            "over {days} day(s) at the daily limit.".format(**cost)
        )
        if not agreed("Fold them?", options.yes):
            return 1
        omoide.call("POST", "/summarize/imports", confirm=True)
    last = None
    with waiting():
        while (folded := omoide.call("POST", "/summarize"))["pending"] not in (0, last):
            last = folded["pending"]
            tell(f"{last:,} messages to go")
    say(folded["summary"])
    return 0


def compact(omoide: Connection, options: Namespace) -> None:
    with waiting():
        for persona in [omoide.persona] if omoide.persona else persona_names(omoide):
            while not omoide.call("POST", "/compact", persona=persona)["done"]:
                pass
    say("Compacted.")


def persona_names(omoide: Connection) -> list[str]:
    return [persona["name"] for persona in omoide.call("GET", "/personas")["personas"]]


def sync(omoide: Connection, options: Namespace) -> int:
    with waiting():
        reply = omoide.call("POST", "/sync")
    return _gist(reply)


def gist(omoide: Connection, options: Namespace) -> int:
    return _gist(omoide.call("GET", "/memory"))


def gist_link(omoide: Connection, options: Namespace) -> int:
    tell(
        "Anyone who has a secret gist's URL can read it. It will hold summaries and facts, never transcripts."
    )
    token = getpass('GitHub token with the "gist" scope: ') if sys.stdin.isatty() else sys.stdin.readline()
    return _gist(omoide.call("PUT", "/gist", token=token, **{"from": options.source}))


def gist_unlink(omoide: Connection, options: Namespace) -> int:
    return _gist(omoide.call("DELETE", "/gist"))


def _gist(reply: Mapping[str, Any]) -> int:
    state = reply["gist"]
    say(" ".join(filter(None, ["Gist:", state["state"], state["url"]])))
    if state["error"]:
        tell(state["error"])
    return int(bool(state["error"]))


def _list(reply: Mapping[str, Any]) -> None:
    for item in [*reply.get("facts", []), *reply.get("messages", [])]:
        say(item_line(item))


def _report(what: str, reply: Mapping[str, Any]) -> None:
    _list(reply)
    voided = " The summary goes too, and is rebuilt from what is left." * reply["summary"]
    say("{what}: {messages:,} message(s) and {facts:,} fact(s).".format(what=what, **reply["count"]) + voided)
