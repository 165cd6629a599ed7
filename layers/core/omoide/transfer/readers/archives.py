"""Finding the files that hold history, inside a zip, a zip in a zip, or an unpacked folder."""

import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import IO

from omoide.base.errors import TooLargeError
from omoide.transfer.readers.assistants import GEMINI
from omoide.transfer.readers.items import refusal

MAX_BYTES = 2 * 2**30  # of text in all, and again of zips inside a zip
_MAX_NESTING = 2
_MAX_INNER_ZIPS = 100
_HISTORY = re.compile(
    r"(?:^|/)(?:conversations(?:-\d+)?|memories|projects|(?:memories|projects)/[^/]+)\.json$"
    r"|Gemini[^/]*/[^/]+/conversation_\d+\.txt$",
    re.IGNORECASE,
)
_ACTIVITY = re.compile(rf'\W*header"\s*:\s*"[^"]*(?:{GEMINI.pattern})')
_CLUTTER = re.compile(r"(?:^|/)(?:__MACOSX/|\.[^/]*$)")
_UPLOADED_FILES = re.compile(r"(?:^|/)(?:Files|Ads)__[^/]*$")  # beside the chats, in OpenAI's privacy portal
_TAKEOUT_STEPS = 'At takeout.google.com choose "My Activity", only "Gemini Apps", and the format JSON.'


@dataclass(frozen=True)
class File:
    name: str
    size: int
    open: Callable[[], AbstractContextManager[IO[bytes]]]  # may be used again while it is open

    def start(self, count: int) -> bytes:
        with self.open() as stream:
            return stream.read(count)


class Progress:
    """How much of some files has been read."""

    def __init__(self) -> None:
        self._total = self._finished = 0
        self._stream: IO[bytes] | None = None

    @property
    def percent(self) -> int:
        position = self._stream.tell() if self._stream else 0
        return 100 * (self._finished + position) // max(self._total, 1)

    def through(self, files: Sequence[File]) -> Iterator[File]:
        self._total = sum(file.size for file in files)
        for file in files:
            yield replace(file, open=partial(self._watched, file))
            self._finished += file.size

    @contextmanager
    def _watched(self, file: File) -> Iterator[IO[bytes]]:
        before = self._stream
        with file.open() as self._stream:
            try:
                yield self._stream
            finally:
                self._stream = before


def opened_file(name: str, stream: IO[bytes]) -> File:
    """Return a file that is already open, and that can seek."""

    @contextmanager
    def from_the_start() -> Iterator[IO[bytes]]:
        position = stream.tell()
        stream.seek(0)
        try:
            yield stream
        finally:
            if not stream.closed:
                stream.seek(position)

    return File(name, stream.seek(0, 2), from_the_start)


def folder_files(folder: Path) -> list[File]:
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    return [_file_at(path) for path in paths]


def _file_at(path: Path) -> File:
    return File(path.as_posix(), path.stat().st_size, lambda: path.open("rb"))


@contextmanager
def history_files(name: str, given: Sequence[File]) -> Iterator[list[File]]:
    """Yield the files to read, out of one file or a folder's. Damage in a zip may show only as they are."""
    try:
        with ExitStack() as cleanup:
            files = _history_among(name, given, cleanup, _MAX_NESTING + 1)
            _check_size(name, files)
            yield files
    except (zipfile.BadZipFile, zlib.error, NotImplementedError, EOFError):
        raise refusal("damaged_zip", f"The zip {name} is damaged or cut short. Download it again.") from None


def _history_among(name: str, files: Sequence[File], cleanup: ExitStack, levels: int) -> list[File]:
    files = [file for file in files if not _CLUTTER.search(file.name) or len(files) == 1]
    if len(files) == 1 and not _is_zip(files[0]):
        return files
    if history := [file for file in files if _is_history(file)]:
        return history
    zips = files if len(files) == 1 else [file for file in files if _is_inner_zip(file)]
    if not zips or _is_takeout(files):
        raise _without_history(name, files)
    if not levels or len(zips) > _MAX_INNER_ZIPS:
        raise TooLargeError(f"{name} holds too many zips inside zips. Unpack it first.", reason="too_large")
    if levels <= _MAX_NESTING:
        _check_size(name, zips)
    members = [member for file in zips for member in _members(file, cleanup)]
    return _history_among(name, members, cleanup, levels - 1)


def _is_zip(file: File) -> bool:
    return file.name.lower().endswith(".zip") or file.start(4) == b"PK\x03\x04"


def _is_inner_zip(file: File) -> bool:
    return file.name.lower().endswith(".zip") and not _UPLOADED_FILES.search(file.name)


def _is_takeout(files: Sequence[File]) -> bool:
    return any("Takeout/" in file.name for file in files)


def _is_history(file: File) -> bool:
    """Return whether a file holds history.

    Takeout names its files in the account's language, so Gemini's log is known by how it starts.
    """
    if _HISTORY.search(file.name):
        return True
    return file.name.endswith(".json") and bool(_ACTIVITY.match(file.start(200).decode(errors="ignore")))


def _members(file: File, cleanup: ExitStack) -> list[File]:
    stream = cleanup.enter_context(file.open())
    if isinstance(stream, zipfile.ZipExtFile):  # each seek back in it would unpack it from the start
        packed, stream = stream, cleanup.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        shutil.copyfileobj(packed, stream)
    with _as_zip_damage():
        archive = cleanup.enter_context(zipfile.ZipFile(stream))
    members = [member for member in archive.infolist() if member.filename and not member.is_dir()]
    if any(member.flag_bits & 1 for member in members):
        raise refusal(
            "unknown_file", f"The zip {file.name} has a password. Unpack it, and import the folder."
        )
    # Python unpacks the other methods, such as bzip2, with no bound on the memory that it takes.
    if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members):
        raise refusal("unknown_file", f"{file.name} is an unusual zip. Unpack it, and import the folder.")
    return [File(m.filename.replace("\\", "/"), m.file_size, partial(_open, archive, m)) for m in members]


def _open(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    with _as_zip_damage():
        return archive.open(member)


@contextmanager
def _as_zip_damage() -> Iterator[None]:
    """A wrong offset fails as a seek does, and a wrong name as decoding does."""
    try:
        yield
    except (ValueError, OSError, OverflowError):
        raise zipfile.BadZipFile from None


def _check_size(name: str, files: Sequence[File]) -> None:
    if sum(file.size for file in files) > MAX_BYTES:
        message = f"{name} unpacks to over {MAX_BYTES // 2**30} GB. Import its parts one at a time."
        raise TooLargeError(message, limit=MAX_BYTES, reason="too_large")


def takeout_html(name: str) -> Exception:
    return refusal("takeout_html", f"{name} has Gemini's history as HTML. {_TAKEOUT_STEPS}")


def _without_history(name: str, files: Sequence[File]) -> Exception:
    names = [file.name for file in files]
    if any(each in ("[Content_Types].xml", "mimetype") or each.endswith(".iwa") for each in names):
        office_file = "an office file, such as .xlsx or .docx"
        return refusal("unknown_file", f"{name} is {office_file}. Save it as CSV UTF-8, or as plain text.")
    pages = (file for file in files if file.name.endswith(".html") and GEMINI.search(file.name))
    if any(not Path(page.name).name.startswith("gemini_") for page in pages):  # those only list Gems
        return takeout_html(name)
    if _is_takeout(files):
        return refusal("takeout_without_gemini", f"{name} has no Gemini history. {_TAKEOUT_STEPS}")
    return refusal(
        "unknown_file",
        f"{name} has no conversations.json, so it is not an export of ChatGPT, Claude or Gemini.",
    )
