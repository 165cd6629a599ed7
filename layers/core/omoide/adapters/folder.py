"""Blobs as files that only their owner can read."""

import errno
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from omoide.base.errors import DiskFullError, StoreUnavailableError

_DRAFT = ".draft"
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class FolderBlobs:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        folder.mkdir(mode=0o700, exist_ok=True)

    def get(self, name: str) -> bytes | None:
        with self._translated(), suppress(FileNotFoundError):
            return (self._folder / name).read_bytes()
        return None

    def get_all(self, names: Sequence[str]) -> Iterator[bytes | None]:
        return map(self.get, names)

    def names(self, prefix: str) -> list[str]:
        with self._translated():
            found = {path.name.removesuffix(_DRAFT) for path in self._folder.glob("*")}
        return sorted(name for name in found if name.startswith(prefix))

    def put(self, name: str, value: bytes) -> None:
        # One name for the draft, so that the next write replaces what a crash left behind.
        draft = self._folder / (name + _DRAFT)
        with self._translated():
            self._folder.mkdir(mode=0o700, exist_ok=True)  # a person may have deleted it
            try:
                draft.touch(mode=0o600)
                with draft.open("wb") as file:
                    file.write(value)
                    file.flush()
                    os.fsync(file.fileno())
                draft.replace(self._folder / name)
            finally:
                draft.unlink(missing_ok=True)

    def delete(self, name: str) -> None:
        with self._translated():
            for each in (name, name + _DRAFT):
                (self._folder / each).unlink(missing_ok=True)

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            kind = DiskFullError if error.errno in _NO_ROOM else StoreUnavailableError
            raise kind(f"Cannot use {self._folder}: {error.strerror}.") from None
