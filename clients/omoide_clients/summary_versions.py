"""Which version of a summary was last printed to a file or a pipe, so that an edit of it can be merged."""

from contextlib import suppress

from omoide.adapters.folder import FolderBlobs
from omoide.base.errors import StoreUnavailableError
from omoide.base.text import digest
from omoide.journal.entries import DEFAULT_PERSONA
from omoide_clients import model_choice
from omoide_clients.connection import Connection


class PrintedVersion:
    """It serves one edit: merged a second time, a file's new lines would be added again."""

    def __init__(self, omoide: Connection) -> None:
        name = f"summary-{digest(omoide.url, omoide.key, omoide.persona or DEFAULT_PERSONA)}"
        self._path = model_choice.home() / name

    def save(self, version: str) -> None:
        with suppress(OSError, StoreUnavailableError):  # reading a deployment needs no folder here
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            FolderBlobs(self._path.parent).put(self._path.name, version.encode())

    def load(self) -> str | None:
        return self._path.read_text() if self._path.is_file() else None

    def delete(self) -> None:
        self._path.unlink(missing_ok=True)
