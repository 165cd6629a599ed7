"""Telling what kind of file this is by its bytes, checking it against the limits, and getting its text."""

import base64
import io
import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from omoide.base.errors import InvalidInputError, SettingsError, TooLargeError
from omoide.base.text import chunks, size
from omoide.journal.messages import MAX_FILE_BYTES, MediaType

MAX_PAGES = 500
MAX_PIXELS = 110_000_000  # a phone's largest photos have 108 million
PART_BYTES = 12_000  # of text in one message
_PDF_SECONDS = 25  # on the clock, whatever processor time it is given
_MOST_JPEG_HEADERS = 500
_SIGNATURES: dict[MediaType, bytes] = {
    "image/jpeg": rb"\xff\xd8\xff",
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF....WEBP",
    "application/pdf": rb"(?:\xef\xbb\xbf)?\s*%PDF-",
}
# Among all that the library knows, short Japanese is taken for Korean, and German for Baltic.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp932", "euc_jp", "iso2022_jp", "cp1252"]
_CONTROLS = re.compile("[\0-\x06\x0e-\x19]")
_MOST_CONTROLS = 3  # a text may have a few; a binary file is full of them
_REFUSALS = {
    "empty": "is empty",
    "file_too_large": f"is over the limit of {MAX_FILE_BYTES // 2**20} MB",
    "too_many_pages": f"is over the limit of {MAX_PAGES} pages",
    "unpacks_hugely": "unpacks to more than omoide will read",
    "damaged": "is damaged, or was cut short",
    "locked": "is locked with a password. Save a copy without one",
    "other_kind": "is of a kind that omoide cannot read. It takes JPEG, PNG, WebP, GIF, PDF and text",
}
_LIMITS = {"file_too_large": MAX_FILE_BYTES, "too_many_pages": MAX_PAGES, "unpacks_hugely": None}


class Contents(NamedTuple):
    media_type: MediaType
    # Its text, in order. A number stands for a page that only a model can read; a picture is page 1.
    parts: Sequence[str | int]
    pages: int = 0  # of a PDF


def contents_of(name: str, data: bytes) -> Contents:
    """Return what a file holds, or refuse it by name."""
    check_size(name, len(data))
    match media_type_of(data):
        case "application/pdf":
            pages = _from_pdf(name, data)
            return Contents("application/pdf", list(_parts_of_pages(pages)), len(pages))
        case "text/plain":
            return Contents("text/plain", list(_parts_of(text_of(name, data))))
        case picture:
            _check_picture(name, data, picture)
            return Contents(picture, [1])


def media_type_of(start: bytes) -> MediaType:
    """Return the kind that a file which starts so would be."""
    found = (kind for kind, signature in _SIGNATURES.items() if re.match(signature, start, re.DOTALL))
    return next(found, "text/plain")


def check_size(name: str, length: int) -> None:
    if not 0 < length <= MAX_FILE_BYTES:
        raise _refusal(name, "file_too_large" if length else "empty")


def _refusal(name: str, reason: str) -> InvalidInputError:
    kind = TooLargeError if reason in _LIMITS else InvalidInputError
    return kind(f"{name} {_REFUSALS[reason]}.", field="files", limit=_LIMITS.get(reason), reason=reason)


def text_of(name: str, data: bytes) -> str:
    from charset_normalizer import from_bytes

    reading = from_bytes(data, cp_isolation=_ENCODINGS, threshold=1).best()  # a bank's CSV is no prose
    text, controls = _CONTROLS.subn("", str(reading), count=_MOST_CONTROLS + 1)
    if reading is None or controls > _MOST_CONTROLS:
        raise _refusal(name, "other_kind")
    if not text.strip():
        raise _refusal(name, "empty")
    return text


def _parts_of(text: str) -> Iterator[str]:
    """Yield the text in parts, each of whole lines where those are short enough."""
    encoded, start = text.encode(errors="replace").replace(b"\r\n", b"\n").replace(b"\r", b"\n"), 0
    while start < len(encoded):
        part = encoded[start : start + PART_BYTES].decode(errors="ignore")
        if start + PART_BYTES < len(encoded):
            half = len(part) // 2
            part = part[: part.rfind("\n", half) + 1 or part.rfind(" ", half) + 1 or None]
        start += size(part)
        if part.strip():
            yield part


def _parts_of_pages(pages: Sequence[str | None]) -> Iterator[str | int]:
    for is_scan, run in groupby(enumerate(pages, 1), lambda page: page[1] is None):
        if is_scan:
            yield from (number for number, _ in run)
            continue
        texts = (page_text(number, text) for number, text in run if text)
        for together in chunks(texts, size, PART_BYTES):
            yield from _parts_of("".join(together))


def page_text(number: int, text: str) -> str:
    return f"[Page {number}]\n{text}\n"


def pictures_of_pages(name: str, pdf: bytes, pages: Sequence[int]) -> list[bytes]:
    """Return these pages as PNGs."""
    return [base64.b64decode(picture or "") for picture in _from_pdf(name, pdf, pages)]


def _from_pdf(name: str, pdf: bytes, pages: Sequence[int] = ()) -> list[str | None]:
    command = [sys.executable, "-P", "-m", "omoide.files.pdf_process", *map(str, pages)]
    # It needs our libraries, and none of our credentials.
    paths = {"PYTHONPATH": os.pathsep.join(sys.path), "LD_LIBRARY_PATH": os.getenv("LD_LIBRARY_PATH", "")}
    variables = {name: path for name, path in paths.items() if path}
    try:
        done = subprocess.run(command, input=pdf, env=variables, capture_output=True, timeout=_PDF_SECONDS)
    except subprocess.TimeoutExpired:
        raise _refusal(name, "unpacks_hugely") from None
    if done.returncode == 1:
        raise SettingsError("The PDF reader failed to run. Check that pypdfium2 is installed.")
    outcome: str | list[str | None] = "unpacks_hugely" if done.returncode else json.loads(done.stdout)
    if isinstance(outcome, str):
        raise _refusal(name, outcome)
    return outcome


def _check_picture(name: str, data: bytes, media_type: MediaType) -> None:
    """Check its size and that it is all there. It is never unpacked here."""
    import imagesize

    if not _has_its_end(data, media_type):
        raise _refusal(name, "damaged")
    width, height = imagesize.get(io.BytesIO(data), exif_rotation=False)
    if width * height > MAX_PIXELS:
        raise _refusal(name, "unpacks_hugely")
    if min(width, height) < 1:
        raise _refusal(name, "damaged")


def _has_its_end(picture: bytes, media_type: MediaType) -> bool:
    match media_type:
        case "image/jpeg":  # past the headers, which may hold a thumbnail; a phone may append a video
            start = 2
            for _ in range(_MOST_JPEG_HEADERS):
                if b"\xff\xe0" <= picture[start : start + 2] <= b"\xff\xef":
                    start += 2 + int.from_bytes(picture[start + 2 : start + 4])
            return picture.find(b"\xff\xd9", start) > 0
        case "image/png":
            return b"IEND\xaeB`\x82" in picture
        case "image/gif":
            return picture.rstrip(b"\0\r\n").endswith(b"\0;")
        case _:
            return len(picture) >= 8 + int.from_bytes(picture[4:8], "little")
