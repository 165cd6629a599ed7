"""Blobs as files that only their owner can read."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from omoide.base.errors import StoreUnavailableError


class FolderBlobs:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        folder.mkdir(mode=0o700, exist_ok=True)

    def get(self, name: str) -> bytes | None:
        with self._translated():
            path = self._folder / name
            return path.read_bytes() if path.exists() else None

    def put(self, name: str, value: bytes) -> None:
        # One name for the draft, so that the next write replaces what a crash left behind.
        draft = self._folder / f"{name}.draft"
        with self._translated():
            draft.touch(mode=0o600)
            with draft.open("wb") as file:
                file.write(value)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(self._folder / name)

    def delete(self, name: str) -> None:
        with self._translated():
            for each in (name, f"{name}.draft"):
                (self._folder / each).unlink(missing_ok=True)

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise StoreUnavailableError(f"Cannot use {self._folder}: {error.strerror}.") from None
