"""Reading a file of history into bodies for POST /import. All of it is checked before any is sent."""

import json
import re
import sys
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from pathlib import Path
from typing import Any

from omoide.accounts.personas import Persona
from omoide.base.errors import InvalidInputError, TooLargeError
from omoide.base.fields import MAX_TEXT_BYTES, Fields
from omoide.base.text import batches, size
from omoide.journal.entries import FORMAT
from omoide.journal.records import dumps
from omoide.journal.summary import lines_of
from omoide.transfer.records import MAX_RECORDS, distinct, parse_import
from omoide_clients.history_records import messages_of

EXPORT_MARK = "omoide_export"
MAX_FILE_BYTES = 2**30
_BODY_BYTES = 2**20
_CONVERSATIONS = re.compile(r"(?:^|[/\\])conversations(?:-\d+)?\.json$", re.IGNORECASE)
_JSON_START = re.compile(r"\s*(?:\{\s*\"|\[\s*[{\]])")
_SPACE = re.compile(r"\s*")


@dataclass(frozen=True)
class History:
    bodies: Sequence[dict[str, Any]]
    personas: Sequence[dict[str, Any]] = ()


def read_text(name: str) -> str:
    if name != "-":
        _check_size(Path(name).stat().st_size, name)
    return _decoded(sys.stdin.buffer.read() if name == "-" else Path(name).read_bytes(), name)


def read_history(name: str, zone: tzinfo, date: str | None) -> History:
    suffix = Path(name).suffix.lower()
    if suffix == ".zip" or (name != "-" and Path(name).is_file() and zipfile.is_zipfile(name)):
        records = list(_zipped_records(name))
    else:
        if suffix in (".csv", ".tsv", ".xlsx", ".htm", ".html", ".xml", ".pdf", ".rtf"):
            raise InvalidInputError(
                f"omoide cannot import {suffix}. Give a zip, JSON, JSON Lines or plain text."
            )
        text = read_text(name)
        if suffix not in (".json", ".jsonl", ".ndjson") and not _JSON_START.match(text):
            return _summary(text, name)
        records = list(_records(text, name))
    if records and isinstance(records[0][1], dict) and EXPORT_MARK in records[0][1]:
        return _export(records, name)
    messages = [{**vars(m), "at": m.at.isoformat()} for m in distinct(messages_of(records, zone, date))]
    if not messages:
        raise InvalidInputError(f"{name} holds no messages from a user or an assistant.")
    least = _BODY_BYTES // MAX_RECORDS
    parts = batches(messages, lambda message: max(least, size(dumps(message))), least * MAX_RECORDS)
    return History([{"messages": part} for part in parts])


def _check_size(count: int, name: str) -> None:
    if count > MAX_FILE_BYTES:
        raise TooLargeError(f"{name} holds over {MAX_FILE_BYTES // 2**30} GB of text. Split it.")


def _decoded(data: bytes, name: str) -> str:
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        raise InvalidInputError(f"{name} is not UTF-8 (at byte {error.start:,}). Save it as UTF-8.") from None


def _zipped_records(name: str) -> Iterator[tuple[str, Any]]:
    try:
        with zipfile.ZipFile(name) as archive:
            members = [member for member in archive.infolist() if _CONVERSATIONS.search(member.filename)]
            if not members:
                raise InvalidInputError(f"{name} has no conversations.json, so it is not a ChatGPT export.")
            _check_size(sum(member.file_size for member in members), name)
            for member in members:
                yield from _records(_decoded(archive.read(member), member.filename), member.filename)
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
        raise InvalidInputError(f"Cannot read the zip {name}: {error}. Download it again.") from None


def _records(text: str, name: str) -> Iterator[tuple[str, Any]]:
    """Yield each record of a JSON list or of JSON Lines, with its position."""
    decoder, end, line = json.JSONDecoder(), 0, 1
    start = 0
    while (space := _SPACE.match(text, end)) and space.end() < len(text):
        line, start = line + text.count("\n", start, space.end()), space.end()
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            where = f"line {error.lineno}, column {error.colno}"
            raise InvalidInputError(f"{name}, {where}: this is not JSON ({error.msg}).") from None
        except (RecursionError, ValueError):
            raise TooLargeError(
                f"{name}, line {line}: it nests too deeply, or a number is too long."
            ) from None
        if isinstance(value, dict) and "format" not in value:
            value = next((v for k, v in value.items() if k.lower() in ("messages", "conversations")), value)
        if isinstance(value, list):
            place = name if line == 1 else f"{name}, line {line}"
            yield from ((f"{place}, record {n}", record) for n, record in enumerate(value, 1))
        else:
            yield f"{name}, line {line}", value


def _summary(text: str, name: str) -> History:
    if not (lines := lines_of(text)):
        raise InvalidInputError(f"{name} is empty.")
    parts = batches(lines, lambda line: size(line) + 1, MAX_TEXT_BYTES)
    return History([{"summary": "\n".join(part)} for part in parts])


def _export(records: Sequence[tuple[str, Any]], name: str) -> History:
    head, *pages = [Fields(record, where) for where, record in records]
    if head.integer(EXPORT_MARK, 1, 10**6) > FORMAT:
        raise InvalidInputError(f"{name} was written by a newer omoide. Upgrade to import it.")
    personas = [Persona.parse(each.text("name"), each).as_json() for each in head.objects("personas", 100)]
    whole = {page.text("persona") for page in pages if not page.has("next")}
    if any(persona["name"] not in whole for persona in personas):
        raise InvalidInputError(f"{name} stops before the end of the export. Export again.")
    for page in pages:
        parse_import(page, datetime.now(UTC))
    return History([dict(page.values) for page in pages], personas)
