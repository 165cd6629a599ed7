"""import and export."""

import json
import os
import sys
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from rich.progress import track

from omoide.accounts.personas import Persona
from omoide.base.errors import InvalidInputError
from omoide.base.fields import Fields
from omoide.journal.entries import FORMAT
from omoide_clients.connection import Connection
from omoide_clients.display import console, say, tell
from omoide_clients.history_files import EXPORT_MARK, read_history


def import_file(omoide: Connection, options: Namespace) -> None:
    zone = Fields({"OMOIDE_TIMEZONE": omoide.timezone}).zone("OMOIDE_TIMEZONE") or ZoneInfo("UTC")
    history = read_history(options.file, zone, options.date)
    if history.personas and options.persona:
        raise InvalidInputError("An omoide export names its own personas. Import it without --persona.")
    here = {persona["name"]: persona for persona in omoide.call("GET", "/personas")["personas"]}
    for persona in history.personas:
        if here.get(persona["name"]) in (None, Persona().as_json()):  # one that was set here stays
            omoide.call("PUT", f"/personas/{persona['name']}", **persona)
    bodies = track(history.bodies, "Importing", console=console, disable=not console.is_terminal)
    imported = sum(
        omoide.call("POST", "/import", **{"timezone": zone.key, **body})["imported"] for body in bodies
    )
    for name in [persona["name"] for persona in history.personas] or [omoide.persona]:
        omoide.call("POST", "/sync", persona=name)  # saves the snapshot, so that the next start is quick
    say(f"Imported {imported:,} new record(s).")
    if imported and any("messages" in body and "format" not in body for body in history.bodies):
        tell("They can be recalled now. To draw facts from them too, run `omoide summarize --imports`.")


def export(omoide: Connection, options: Namespace) -> None:
    lines = (json.dumps(record, ensure_ascii=False).encode() + b"\n" for record in _records(omoide))
    if not options.file:
        sys.stdout.buffer.writelines(lines)
        return
    draft = Path(f"{options.file}.part")  # a failure must not cost the last good export
    try:
        with open(draft, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            file.writelines(lines)
        draft.replace(options.file)
    finally:
        draft.unlink(missing_ok=True)
    tell(f"Wrote {options.file}. An erase cannot reach this copy.")


def _records(omoide: Connection) -> Iterator[dict[str, Any]]:
    personas = omoide.call("GET", "/personas")["personas"]
    yield {EXPORT_MARK: FORMAT, "personas": personas}
    for persona in personas:
        page = {"next": ""}
        while page["next"] is not None:
            page = omoide.call("GET", "/export", persona=persona["name"], after=page["next"])
            yield page
