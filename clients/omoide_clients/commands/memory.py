"""Reading and editing a memory."""

import sys
from argparse import Namespace
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any
from urllib.parse import quote

from omoide.adapters.folder import FolderBlobs
from omoide.base.errors import InvalidInputError, OmoideError, StoreUnavailableError
from omoide.base.text import digest
from omoide.journal.entries import DEFAULT_PERSONA
from omoide.journal.summary import lines_of
from omoide_clients import model_choice
from omoide_clients.commands.forget import list_hidden
from omoide_clients.commands.gist import show_gist
from omoide_clients.connection import Connection
from omoide_clients.terminal import (
    agreed,
    at_terminal,
    dates_of,
    item_line,
    list_items,
    read_text,
    say,
    tell,
    waiting,
)


def memory(omoide: Connection, options: Namespace) -> None:
    if options.hidden:
        return list_hidden(omoide)
    notes = _notes(omoide)
    say(f"Summary\n{notes['summary'] or '(none yet)'}")
    if instructions := [fact for fact in notes["facts"] if fact["instruction"]]:
        say("\n".join(["\nInstructions", *map(item_line, instructions)]))
    say("\nFacts")
    say("\n".join(item_line(fact) for fact in notes["facts"] if not fact["instruction"]) or "(none yet)")
    if notes["pending"]:
        say(
            f"\n{notes['pending']} messages are not in these notes yet. `omoide summarize` takes them in now."
        )
    say("")
    show_gist(notes)
    return None


def _notes(omoide: Connection) -> dict[str, Any]:
    pages = list(omoide.pages("/memory"))
    return dict(pages[0], facts=[fact for page in pages for fact in page["facts"]])


def search(omoide: Connection, options: Namespace) -> None:
    period = {"from": options.start, "to": options.end}
    for page in omoide.pages("/search", q=" ".join(options.text), **period):
        list_items({"facts": page["facts"], "messages": page["results"]})
        if page.get("more_facts"):
            tell("More facts match. `omoide facts` lists every one.")
        if page["next"] and not options.all:
            tell(f"These are the best of {page['total']:,} messages. --all lists every one.")
            break
        if not page["total"] and not page["facts"]:
            tell("Nothing found.")


def agenda(omoide: Connection, options: Namespace) -> None:
    period = {"from": options.start, "to": options.end}
    found = omoide.call("GET", "/agenda", timezone=omoide.timezone, **period)
    for item in found["items"]:
        at = datetime.fromisoformat(item["at"])
        kind = "reminder" if item["notify"] else "plan"
        time = "     " if item["all_day"] else f"{at:%H:%M}"
        say(f"{item['id']}  {at:%a %Y-%m-%d} {time}  {kind}: {item['text']}{dates_of(item | {'on': ''})}")
    if not found["items"]:
        tell("Nothing is planned.")
    if found["more"]:
        tell("There are more. --from reaches them.")


def history(omoide: Connection, options: Namespace) -> None:
    if not options.csv:
        for page in omoide.pages("/history", conversation=options.conversation):
            list_items(page)
        return
    after: str | None = ""
    while after is not None:
        reply = omoide.send("GET", "/history", after=after, conversation=options.conversation, format="csv")
        sys.stdout.buffer.write(reply.text.encode())
        after = reply.headers.get("X-Next")


def facts(omoide: Connection, options: Namespace) -> None:
    list_items({"facts": _notes(omoide)["facts"]})


def facts_add(omoide: Connection, options: Namespace) -> None:
    say(item_line(omoide.call("POST", "/facts", **_stated(omoide, options))))


def facts_correct(omoide: Connection, options: Namespace) -> None:
    path = f"/facts/{quote(options.id, safe='')}"
    say(
        item_line(
            omoide.call("PUT", path, base=options.base, snooze=options.snooze, **_stated(omoide, options))
        )
    )


def facts_show(omoide: Connection, options: Namespace) -> None:
    fact = omoide.call("GET", f"/facts/{quote(options.id, safe='')}")
    say(item_line(fact))
    if fact["quote"]:
        say(f"You said: {fact['quote']}")
    if fact["sources"]:
        say(f"From: {' '.join(fact['sources'])}")
    for version in fact["versions"]:
        if version["text"] != fact["text"]:
            say(f"Earlier: {version['text']}")
    say(f"Version: {fact['version']}")


def _stated(omoide: Connection, options: Namespace) -> dict[str, Any]:
    names = ("text", "standing", "instruction", "secret", "on", "until", "repeat", "notify")
    return {name: getattr(options, name) for name in names} | {"timezone": omoide.timezone}


def summary(omoide: Connection, options: Namespace) -> int:
    if options.file:
        return _save_summary(omoide, read_text(options.file), options.yes)
    notes = omoide.call("GET", "/memory")
    if not sys.stdout.isatty():  # a look at the screen says nothing of the file that is being edited
        PrintedVersion(omoide).save(notes["version"])
    say(notes["summary"])
    return 0


def _save_summary(omoide: Connection, text: str, yes: bool) -> int:
    """Make the changes between the printed summary and this text. With none printed, replace the summary."""
    if not (lines := lines_of(text)):  # more likely a command that failed than a wish
        raise InvalidInputError("The text is blank, so the summary was left as it is.")
    printed = PrintedVersion(omoide)
    base = printed.load()
    if not base and at_terminal():
        notes = omoide.call("GET", "/memory")
        base = notes["version"]
        if going := [line for line in lines_of(notes["summary"]) if line not in lines]:
            tell("\n".join(["The text lacks these lines of the summary:", *going]))
            if not agreed("Remove them?", yes):
                return 1
    saved = omoide.call("PUT", "/summary", summary=text, base=base)["summary"]
    printed.delete()
    say(saved)
    if lines_of(saved) != lines:
        tell("The summary now differs from your text. Print it again before the next edit.")
    return 0


def lines(omoide: Connection, options: Namespace) -> None:
    list_items({"lines": omoide.call("GET", "/memory")["lines"]})


def lines_mark(omoide: Connection, options: Namespace) -> None:
    omoide.call("PUT", f"/lines/{quote(options.id, safe='')}", secret=options.secret)


def summarize(omoide: Connection, options: Namespace) -> int:
    if options.imports:
        say(cost_in_words(omoide.call("POST", "/summarize/imports")))
        if not agreed("Summarize them?", options.yes):
            return 1
        omoide.call("POST", "/summarize/imports", confirm=True)
    say(work_through_backlog(omoide))
    return 0


def cost_in_words(cost: Mapping[str, Any]) -> str:
    embedding = " Search by meaning takes {embedding_tokens:,} tokens of the embedding model."
    return (
        "Summarizing {messages:,} imported messages takes about {calls:,} model calls, with up to "
        "{input_tokens:,} tokens in and {max_output_tokens:,} out, over {days} day(s) at the daily limit."
        + (embedding if cost.get("embedding_tokens") else "")
    ).format(**cost)


def work_through_backlog(omoide: Connection) -> str:
    """Summarize and embed for as long as that gets on, saying what is left. Return the summary."""
    last = None
    with waiting():
        while True:
            error = _summarize_some(omoide)
            notes = omoide.call("GET", "/memory")
            left = notes["pending"], notes.get("to_embed", 0)
            if left in ((0, 0), last) or (error and not left[1]):
                break
            last = left
            tell(f"{left[0]:,} messages to go" + (f", {left[1]:,} to embed" if left[1] else ""))
    if error:
        raise error
    return str(notes["summary"])


def _summarize_some(omoide: Connection) -> OmoideError | None:
    """Return any error, such as that the day's calls are used up: embedding needs none, and can go on."""
    try:
        omoide.call("POST", "/summarize")
    except OmoideError as error:
        return error
    return None


def compact(omoide: Connection, options: Namespace) -> None:
    with waiting():
        for persona in [omoide.persona] if omoide.persona else persona_names(omoide):
            while not omoide.call("POST", "/compact", persona=persona)["done"]:
                pass
    say("Compacted.")


def persona_names(omoide: Connection) -> list[str]:
    return [persona["name"] for persona in omoide.call("GET", "/personas")["personas"]]


class PrintedVersion:
    """The version of the summary that was last printed to a file or a pipe: the base of one edit."""

    def __init__(self, omoide: Connection) -> None:
        name = f"summary-{digest(omoide.url, omoide.key, omoide.persona or DEFAULT_PERSONA)}"
        self._path = model_choice.home() / name

    def save(self, version: str) -> None:
        with suppress(OSError, StoreUnavailableError):  # reading a deployment needs no folder here
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            FolderBlobs(self._path.parent).put(self._path.name, version.encode())

    def load(self) -> str | None:
        return self._path.read_text() if self._path.is_file() else None

    def delete(self) -> None:
        self._path.unlink(missing_ok=True)
