"""The background work on an upload: reading it into pages, then importing those a step at a time."""

import gzip
import json
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import IO, Any
from zoneinfo import ZoneInfo

from omoide.accounts.personas import Persona
from omoide.accounts.users import Account, account_of, save_persona, user_id
from omoide.base.errors import InvalidInputError, NotFoundError, TooLargeError
from omoide.base.fields import Fields
from omoide.memory.commits import lease
from omoide.memory.services import Services
from omoide.ports import Deadline
from omoide.transfer import uploads
from omoide.transfer.importing import import_records
from omoide.transfer.preview import is_unset
from omoide.transfer.readers.archives import opened_file
from omoide.transfer.readers.items import refusal
from omoide.transfer.readers.times import TimeOptions
from omoide.transfer.reading import Reading
from omoide.transfer.uploads import ABANDONED_AFTER, Upload, UploadEndedError

# A zip cannot be read from the middle, so reading is one step. The function may run for 900 s.
READING_SECONDS = 800
_READING_ATTEMPTS = 3
_WORKING = ("reading", "importing")
_TOO_LONG = "This file takes too long to read here. Import it with `omoide import`."


def work_on_upload(user: str, deadline: Deadline, services: Services) -> None:
    """Do the next step of the user's upload, or discard it if nothing has happened to it for an hour."""
    if not (upload := Upload.find(user, services)):
        return
    if services.now().timestamp() - upload.touched > ABANDONED_AFTER.total_seconds():
        uploads.discard(upload, services)
        return
    if upload.state not in _WORKING:
        return
    if upload.state == "reading":
        deadline = Deadline(READING_SECONDS)
    with lease(f"upload {user_id(user)}", deadline, services, wait=False) as is_ours:
        if not is_ours:
            return  # whoever holds it looks again afterwards
        _do_step(upload, deadline, services)
    if (upload := Upload.find(user, services)) and upload.state in _WORKING:
        uploads.wake(upload, services)


def _do_step(upload: Upload, deadline: Deadline, services: Services) -> None:
    """Read the upload, or import more of it.

    A fault of the file ends the upload. After an outage, the sweep has it tried again.
    """
    try:
        with suppress(UploadEndedError):
            upload = upload.latest(services)
            (_read if upload.state == "reading" else _import)(upload, deadline, services)
    except (InvalidInputError, NotFoundError) as error:
        uploads.end(upload, services, error)


def _read(upload: Upload, deadline: Deadline, services: Services) -> None:
    if upload.attempts >= _READING_ATTEMPTS:
        raise refusal(
            "interrupted", "Reading this file kept being interrupted. Import it with `omoide import`."
        )
    upload = upload.changed(services, attempts=upload.attempts + 1)
    options = TimeOptions(services.now().astimezone(ZoneInfo(upload.zone)), upload.date, upload.date_order)
    with tempfile.TemporaryFile() as file:
        _download(upload, file, services)
        reading = Reading(
            upload.name, [opened_file(upload.name, file)], options, is_summary=upload.is_summary
        )
        for count, page in enumerate(_with_personas(reading)):
            if not deadline.left:
                raise TooLargeError(_TOO_LONG, reason="too_large")
            upload = upload.changed(
                services, pages=max(upload.pages, count + 1), percent_read=reading.progress.percent
            )
            upload.put_blob(upload.blob("page", count), gzip.compress(json.dumps(page).encode(), 1), services)
    found = reading.found
    upload.put_blob(upload.blob("found"), json.dumps(found.as_json()).encode(), services)
    import_id, records = found.import_id(upload.persona), found.messages + found.facts
    upload = upload.changed(services, state="ready", batch=import_id, records=records)
    uploads.delete_pieces(upload, services)


def _download(upload: Upload, file: IO[bytes], services: Services) -> None:
    for number in range(upload.pieces):
        if (piece := services.snapshots.get(upload.blob("piece", number))) is None:
            raise refusal("missing_piece", f"Piece {number} of the file never arrived. Upload it again.")
        file.write(piece)


def _with_personas(reading: Reading) -> Iterator[dict[str, Any]]:
    """Yield the pages; those of an omoide export each with its persona's settings."""
    for page in reading.pages():
        personas = (persona for persona in reading.found.personas if persona.name == page["persona"])
        yield {"body": page, "persona": next((persona.as_json() for persona in personas), None)}


def _import(upload: Upload, deadline: Deadline, services: Services) -> None:
    account = account_of(upload.user, services)
    now = services.now().astimezone(ZoneInfo(upload.zone))
    while upload.pages_imported < upload.pages:
        name = upload.blob("page", upload.pages_imported)
        imported = 0
        if stored := services.snapshots.get(name):  # or an interrupted step had imported and deleted it
            page = json.loads(gzip.decompress(stored))
            memory = account.memory(_set_up(page["persona"], account, services) or upload.persona)
            has_more = upload.pages_imported + 1 < upload.pages
            given = Fields(page["body"] | {"batch": upload.batch, "more": has_more})
            imported = import_records(account, memory, given, now, services, partial(upload.latest, services))
        services.snapshots.delete(name)
        upload = upload.changed(
            services, pages_imported=upload.pages_imported + 1, imported=upload.imported + imported
        )
        if not deadline.left:
            return
    uploads.end(upload, services)


def _set_up(settings: dict[str, Any] | None, account: Account, services: Services) -> str:
    """Make an export's persona if need be, and return its name."""
    if not settings:
        return ""
    persona = Persona.parse(settings["name"], Fields(settings))
    if is_unset(account.personas.get(persona.name)):
        save_persona(account, persona, services)
    return persona.name
