"""Telling what kind of file this is, by what it holds, and reading it with that kind's reader."""

import io
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any, TextIO

from omoide.base.errors import InvalidInputError, TooLargeError
from omoide.files.contents import check_size, media_type_of, text_of
from omoide.journal.messages import MAX_FILE_BYTES
from omoide.transfer.readers.archives import File, takeout_html
from omoide.transfer.readers.assistants import GEMINI
from omoide.transfer.readers.items import Document, Items, Said, WrittenBy, refusal
from omoide.transfer.readers.json_files import JsonFile, JsonRecords, stated_times
from omoide.transfer.readers.lists import Heading, MessageList, find_heading, rows_of, stated_time
from omoide.transfer.readers.plain_text import read_summary
from omoide.transfer.readers.times import TimeOptions, Times

MAX_SUMMARY_BYTES = 10 * 2**20
_START_CHARACTERS = 2**18  # Takeout's page starts with a long style sheet
_SIGNATURE_BYTES = 1024
_GIST_SUMMARY = re.compile(r"(?:chatgpt-assistant|omoide\..+)\.txt")
_MOST_NULS = 3  # a text may have a few; a binary file is full of them
_JSON_START = re.compile(r'\s*(?:```\w*\s+)?(?:\{\s*"|\[\s*(?:\{\s*["}]|\[\s*\{|null|"[^"]*"\s*,|\]\s*$))')
_MARKUP_START = re.compile(
    r"\s*(?:<(?:!doctype|html|\?xml|meta|head|body|div|table)\b|\{\\rtf)", re.IGNORECASE
)
_BINARY_START = (b"%PDF", b"\x1f\x8b", b"\xd0\xcf\x11\xe0", b"\x89PNG", b"\xff\xd8\xff", b"7z\xbc", b"Rar!")
_UNREAD_SUFFIXES = (".xlsx", ".xls", ".docx", ".htm", ".html", ".xml", ".pdf", ".rtf")


def read_file(given: File, options: TimeOptions, *, is_summary: bool) -> Items:
    """Read the history that a file holds. Any other text is a document, unless it `is_summary`."""
    suffix = PurePosixPath(given.name).suffix.lower()
    if media_type_of(given.start(_SIGNATURE_BYTES)) != "text/plain" and not is_summary:
        return _read_document(given)
    if given.start(8).startswith(_BINARY_START):
        raise _unknown(given)
    file = _in_unicode(given)
    with _as_text(file) as text:
        start = text.read(_START_CHARACTERS)
    if _MARKUP_START.match(start) and "outer-cell" in start and GEMINI.search(start):
        raise takeout_html(file.name)
    if _MARKUP_START.match(start) or start.count("\0") > _MOST_NULS or suffix in _UNREAD_SUFFIXES:
        raise _unknown(file)
    if not start.strip() and len(start) < _START_CHARACTERS:
        raise refusal("empty", f"{file.name} is empty.")
    if _JSON_START.match(start):
        return _read_json(file, options)
    if heading := find_heading(start):
        return _read_table(file, heading, options)
    if suffix in (".json", ".jsonl", ".ndjson"):
        return _read_json(file, options)
    if is_summary or _GIST_SUMMARY.fullmatch(PurePosixPath(file.name).name):
        return _read_text(file, is_table=suffix in (".csv", ".tsv"))
    return _read_document(given)


def _read_document(file: File) -> Items:
    check_size(file.name, file.size)
    yield WrittenBy("document")
    yield Document(file.name, file.start(file.size))


def _in_unicode(file: File) -> File:
    """Return the file in UTF-8, as it may be in a spreadsheet's encoding. JSON and long files are not."""
    start = file.start(_SIGNATURE_BYTES)
    if not 0 < file.size <= MAX_FILE_BYTES or start.lstrip(b"\xef\xbb\xbf \r\n").startswith((b"{", b"[")):
        return file
    try:
        data = text_of(file.name, file.start(file.size)).encode()
    except InvalidInputError:
        return file  # which is refused for what it is, further on
    return File(file.name, len(data), lambda: io.BytesIO(data))


def _unknown(file: File) -> Exception:
    kinds = "a zip or its unpacked folder, JSON, JSON Lines, CSV, text, a PDF or a picture"
    return refusal("unknown_file", f"omoide cannot import a file like {file.name}. Give {kinds}.")


@contextmanager
def _as_text(file: File) -> Iterator[TextIO]:
    encoding = json.detect_encoding(file.start(4))
    with file.open() as stream:
        text = io.TextIOWrapper(stream, encoding, newline="")
        try:
            yield text
        except UnicodeError:
            raise refusal("not_utf8", f"{file.name} is not UTF-8. Save it as UTF-8.") from None
        finally:
            if not stream.closed:
                text.detach()  # or it would close the stream


def _read_json(file: File, options: TimeOptions) -> Items:
    def all_times() -> Iterator[Any]:
        with _as_text(file) as text:
            yield from stated_times(JsonRecords(text, file.name))

    with _as_text(file) as text:
        yield from JsonFile(file.name, Times(options, all_times)).read(JsonRecords(text, file.name))


def _read_table(file: File, heading: Heading, options: TimeOptions) -> Items:
    def rows() -> Iterator[tuple[str, dict[str, str]]]:
        with _as_text(file) as text:
            yield from rows_of(text, file.name, heading)

    yield WrittenBy("csv")
    messages = MessageList(Times(options, lambda: (stated_time(row) for _, row in rows())))
    for where, row in rows():
        item = messages.read(row, where, {})
        yield replace(item, id=row.get("id", "")) if heading.is_ours and isinstance(item, Said) else item


def _read_text(file: File, *, is_table: bool) -> Items:
    if file.size > MAX_SUMMARY_BYTES:
        message = (
            f"{file.name} is plain text of over {MAX_SUMMARY_BYTES // 2**20} MB, too long for a summary."
        )
        raise TooLargeError(message, limit=MAX_SUMMARY_BYTES, reason="too_large")
    yield WrittenBy("text")
    with _as_text(file) as text:
        yield from read_summary(text.read().replace("\0", ""), file.name, is_table=is_table)
