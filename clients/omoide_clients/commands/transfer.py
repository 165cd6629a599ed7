"""import, imports and export."""

import json
import os
import shutil
import sys
import tempfile
from argparse import Namespace
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from datetime import datetime
from pathlib import Path
from typing import IO, Any
from urllib.parse import quote
from zoneinfo import ZoneInfo

from rich.progress import track

from omoide.accounts.personas import Persona
from omoide.base.errors import InvalidInputError, OmoideError
from omoide.base.fields import Fields
from omoide.base.text import digest
from omoide.transfer.preview import Found, first_line_of, is_unset
from omoide.transfer.readers.archives import File, folder_files, opened_file
from omoide.transfer.readers.times import TimeOptions
from omoide.transfer.reading import Reading
from omoide_clients.commands.forget import counted
from omoide_clients.commands.memory import cost_in_words, work_through_backlog
from omoide_clients.connection import Connection
from omoide_clients.terminal import agreed, console, list_items, say, table, tell, waiting

_SOURCES = {
    "chatgpt": "ChatGPT's export",
    "claude": "Claude's export",
    "gemini": "Gemini's export",
    "list": "a list of messages",
    "csv": "a table of messages",
    "text": "a summary",
    "document": "a document",
    "omoide": "an omoide export",
}
_SKIPPED = {
    "do_not_remember": 'conversation(s) marked "do not remember"',
    "unreadable": "unreadable conversation(s)",
    "other_versions": "message(s) that were edited, regenerated or deleted",
    "outdated_memories": "saved memories or instructions that were later changed or deleted",
    "media": "picture(s), recording(s) or file(s)",
    "tools": "step(s) of reasoning or of tool use",
    "system": "system prompt(s)",
    "empty": "message(s) with no text",
    "other_activity": "record(s) of activity other than chat",
    "project_files": "file(s) of projects",
}


def import_file(omoide: Connection, options: Namespace) -> None:
    """Read the whole file first, so that a bad one changes nothing. Its pages wait on disk, not in memory."""
    with tempfile.TemporaryFile() as pages:
        with waiting("Reading"):
            found, count = _read(options, omoide.timezone, pages)
        if found.personas and options.persona:
            raise InvalidInputError("An omoide export names its own personas. Import it without --persona.")
        for line in _described(found.as_json()):
            (say if options.dry_run else tell)(line)
        asks = sys.stdin.isatty() and sys.stdout.isatty() and options.file != "-"
        if not options.dry_run and (not asks or agreed("Import it?", options.yes)):
            imported = _send(omoide, found, pages, count)
            if imported and found.messages and not found.personas:
                _offer_notes(omoide, asks=asks and not options.yes, wanted=options.notes)


def _offer_notes(omoide: Connection, *, asks: bool, wanted: bool) -> None:
    """Say what taking notes and embedding cost, and do both if the person agrees. `--yes` does not."""
    tell(f"They can be recalled now. {cost_in_words(omoide.call('POST', '/summarize/imports'))}")
    if not (wanted or (asks and agreed("Do that now?", yes=False))):
        tell("To do that later, run `omoide summarize --imports`.")
        return
    omoide.call("POST", "/summarize/imports", confirm=True)
    try:
        work_through_backlog(omoide)
    except OmoideError as error:  # the import itself has succeeded
        tell(f"{error} The rest goes on in the background, or with `omoide summarize`.")


def _read(options: Namespace, timezone: str, pages: IO[bytes]) -> tuple[Found, int]:
    """Write the file's pages, one on a line, and return what it holds and how many they are."""
    zone = Fields({"OMOIDE_TIMEZONE": timezone}).zone("OMOIDE_TIMEZONE") or ZoneInfo("UTC")
    times = TimeOptions(datetime.now(zone), options.date or "", options.date_order)
    name = "standard input" if options.file == "-" else options.file
    with _files_at(options.file, name) as files:
        reading, count = Reading(name, files, times, is_summary=options.summary), 0
        for page in reading.pages():
            pages.write(_as_line({"timezone": zone.key, **page}))
            count += 1
    return reading.found, count


@contextmanager
def _files_at(path: str, name: str) -> Iterator[Sequence[File]]:
    if Path(path).is_dir():
        yield folder_files(Path(path))
        return
    with ExitStack() as cleanup:
        stream: IO[bytes] = sys.stdin.buffer if path == "-" else cleanup.enter_context(Path(path).open("rb"))
        if path == "-" or not stream.seekable():
            piped, stream = stream, cleanup.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(piped, stream)
        yield [opened_file(name, stream)]


def _described(found: Mapping[str, Any]) -> Iterator[str]:
    yield f"Found in {_SOURCES[found['source']]}:"
    if found["personas"]:
        yield f"  the persona(s) {', '.join(found['personas'])}"
    if found["messages"]:
        conversations = f" in {found['conversations']:,} conversation(s)" if found["conversations"] else ""
        period = f"from {found['from'][:10]} to {found['to'][:10]}"
        yield f"  {found['messages']:,} message(s){conversations}, {period}"
    if found["facts"]:
        kind = (
            "fact(s)" if found["personas"] else "saved memories and custom instructions, as facts to review"
        )
        yield f"  {found['facts']:,} {kind}"
    if found["files"]:
        yield f"  {found['files']:,} picture(s) or document(s), to be recalled when they matter"
    if found["source"] == "document":
        yield "  If it is a summary of you, which belongs in every prompt, import it with --summary."
    if found["lines"]:
        yield f"  {found['lines']:,} line(s) of a summary"
    if found["source"] == "text" and found["lines"]:
        yield "  Those that the summary has no room for are kept, and can be recalled."
    if found["instructions"]:
        yield "The model will follow these instructions and prompts. Import them only if they are yours:"
        yield from (f"  {text}" for text in found["instructions"])
    if found["skipped"]:
        yield "Skipped:"
    for skipped in found["skipped"]:
        yield f"  {skipped['count']:,} {_SKIPPED[skipped['reason']]}"
        for each in found["unreadable"] if skipped["reason"] == "unreadable" else ():
            yield f"    {each['where']}" + (f': "{each["title"]}"' if each["title"] else "")


def _send(omoide: Connection, found: Found, pages: IO[bytes], count: int) -> int:
    here = {each["name"]: Persona.from_json(each) for each in omoide.call("GET", "/personas")["personas"]}
    for persona in found.personas:
        if is_unset(here.get(persona.name)):
            omoide.call("PUT", f"/personas/{quote(persona.name)}", **persona.as_json())
    pages.seek(0)
    lines = track(pages, "Importing", count, console=console, disable=not console.is_terminal)
    import_id = found.import_id(omoide.persona or "")
    bodies = (json.loads(line) | {"batch": import_id, "more": n < count} for n, line in enumerate(lines, 1))
    imported = sum(omoide.call("POST", "/import", **body)["imported"] for body in bodies)
    for name in [persona.name for persona in found.personas] or [omoide.persona]:
        omoide.call("POST", "/sync", persona=name)  # saves the index, so that the next start is quick
    say(f"Imported {imported:,} new record(s).")
    if imported and found.facts and not found.personas:
        tell("Review the saved memories with `omoide facts`. None is an instruction until you mark it.")
    if found.source == "document" and not omoide.url and not omoide.embedded:
        omoide.laptop.drain()  # a model reads a picture or a scan
    if imported:
        tell(f"To take it all back, run `omoide imports undo {import_id}`.")
    return int(imported)


def imports(omoide: Connection, options: Namespace) -> None:
    listed = omoide.call("GET", "/imports")["imports"]
    rows = ({"files": 0} | each | {"personas": ", ".join(each["personas"])} for each in listed)
    files = ["files"] if any("files" in each for each in listed) else []
    table(rows, ("id", "at", "personas", "messages", "facts", *files))
    for id in (each["id"] for each in listed if each["partial"]):
        tell(f"{id} was interrupted. Import the same file again to finish it.")


def imports_undo(omoide: Connection, options: Namespace) -> int:
    path = f"/imports/{quote(options.id, safe='')}"
    preview = omoide.call("DELETE", path)
    list_items({"facts": preview["facts"], "lines": preview["lines"]})
    tell(f"To erase: {counted(preview['count'])}.")
    if not agreed("Erase for good?", options.yes):
        return 1
    with waiting("Erasing"):
        outcome = omoide.call("DELETE", path, confirm=True, preview=preview["preview"])
        while not outcome["done"]:
            outcome = omoide.call("DELETE", path, confirm=True)
    say("Taken back." if outcome["destroyed"] else "Taken back. The last copies are being destroyed.")
    return 0


def export(omoide: Connection, options: Namespace) -> None:
    if options.all:
        _export_everyone(omoide, options.file)
    elif options.file:
        _write(Path(options.file), _records(omoide))
    else:
        sys.stdout.buffer.writelines(map(_as_line, _records(omoide)))


def _export_everyone(omoide: Connection, folder: str | None) -> None:
    if not folder:
        raise InvalidInputError("With --all, name a folder for the files.")
    users = omoide.call("GET", "/users")["users"]
    Path(folder).mkdir(mode=0o700, parents=True, exist_ok=True)
    for user in users:
        # Many disks take "Mika" and "mika" for one name.
        name = user if user == user.casefold() else f"{user}-{digest(user, length=6)}"
        _write(Path(folder, f"{name}.jsonl"), _records(omoide, user))


def _write(path: Path, records: Iterator[dict[str, Any]]) -> None:
    draft = Path(f"{path}.part")  # a failure must not cost the last good export
    try:
        with open(draft, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.writelines(map(_as_line, records))
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    tell(f"Wrote {path}. An erase cannot reach this copy.")


def _records(omoide: Connection, user: str | None = None) -> Iterator[dict[str, Any]]:
    personas = omoide.call("GET", "/personas", user=user)["personas"]
    yield first_line_of(personas)
    for persona in personas:
        page = {"next": ""}
        while page["next"] is not None:
            page = omoide.call("GET", "/export", user=user, persona=persona["name"], after=page["next"])
            yield page


def _as_line(record: Mapping[str, Any]) -> bytes:
    return json.dumps(record, ensure_ascii=False).encode() + b"\n"
