"""The process that opens a PDF, from standard input. A PDF can unpack without end, so this one has limits.

With no arguments it prints the text of each page, as JSON. Given pages, it prints a picture of each.
"""

import base64
import io
import json
import resource
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress

import png
import pypdfium2 as pdfium

MAX_PAGES = 500
_MAX_TEXT_BYTES = 10 * 2**20
_MEMORY_BYTES = 120 * 2**20
_DRAWING_MEMORY_BYTES = 300 * 2**20  # a page scanned at 600 dpi unpacks to 100 MB
# Of processor time. Text adds to what is left, so a long document has time, and a slow one stops early.
_SECONDS, _SECONDS_A_PICTURE = 3, 3
_SECONDS_A_CHARACTER, _SECONDS_A_PAGE = 0.00001, 0.03
_SCAN_CHARACTERS = 50  # a scanner may stamp its name or a number on the page
_PICTURE_PIXELS = 1800  # of the longer side


def main(pages: Sequence[int]) -> str | list[str | None]:
    """Return what was asked for, or the reason for refusing."""
    _limit(_DRAWING_MEMORY_BYTES if pages else _MEMORY_BYTES)
    try:
        document = pdfium.PdfDocument(sys.stdin.buffer.read())
        if len(document) > MAX_PAGES:
            return "too_many_pages"
        return [_picture(document[page - 1]) for page in pages] or list(_texts(document))
    except pdfium.PdfiumError as error:
        is_locked = error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY)
        return "locked" if is_locked else "damaged"


def _limit(memory: int) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a dump would hold the document
    with suppress(ValueError):  # macOS refuses to limit memory
        resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
    _allow(_SECONDS)


def _allow(seconds: float) -> None:
    left, _ = signal.getitimer(signal.ITIMER_PROF)
    signal.setitimer(signal.ITIMER_PROF, left + seconds)  # whose signal ends the process


def _texts(document: pdfium.PdfDocument) -> Iterator[str | None]:
    """Yield each page's text, or None for a page that has to be looked at."""
    room = _MAX_TEXT_BYTES
    for page in document:
        # PDFium ends lines with CRLF, and puts a control character for a hyphen at a line's end.
        text = page.get_textpage().get_text_bounded().replace("\r\n", "\n").replace("\x02", "").strip()
        _allow(min(_SECONDS_A_PAGE, len(text) * _SECONDS_A_CHARACTER))
        room -= len(text.encode())
        if room < 0:
            raise MemoryError
        yield None if len(text) < _SCAN_CHARACTERS and _has_drawings(page) else text
        page.close()


def _has_drawings(page: pdfium.PdfPage) -> bool:
    return any(each.type != pdfium.raw.FPDF_PAGEOBJ_TEXT for each in page.get_objects())


def _picture(page: pdfium.PdfPage) -> str:
    """Return the page as a grey PNG, in base64."""
    _allow(_SECONDS_A_PICTURE)
    bitmap = page.render(_PICTURE_PIXELS / max(page.get_size()), grayscale=True)
    pixels, picture = bytes(bitmap.buffer), io.BytesIO()
    rows = (pixels[start : start + bitmap.width] for start in range(0, len(pixels), bitmap.stride))
    png.Writer(bitmap.width, bitmap.height, greyscale=True).write_packed(picture, rows)
    page.close()
    return base64.b64encode(picture.getvalue()).decode()


if __name__ == "__main__":
    try:
        outcome = main([int(page) for page in sys.argv[1:]])
    except MemoryError:
        outcome = "unpacks_hugely"
    sys.stdout.buffer.write(json.dumps(outcome, ensure_ascii=False).encode())
