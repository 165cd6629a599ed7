"""A file that a browser sends in pieces. A user has one at a time, and its bytes go as soon as they can.

Its record is written before its blobs and deleted after them, so that no blob is ever left unlisted.
"""

import base64
import json
import secrets
from dataclasses import asdict, dataclass, field, replace
from datetime import timedelta
from typing import Any, Literal, Self, get_args

from omoide.accounts.users import user_id
from omoide.base.errors import ConflictError, NotFoundError, OmoideError, TooLargeError
from omoide.base.fields import Fields
from omoide.journal.entries import Memory
from omoide.memory.commits import publish
from omoide.memory.services import Services
from omoide.transfer.readers.times import DateOrder

MAX_UPLOAD_BYTES = 2 * 2**30
PIECE_BYTES = 3 * 2**20  # in base64 it is 4 MB, of the 6 that Lambda takes
ABANDONED_AFTER = timedelta(hours=1)
State = Literal["uploading", "reading", "ready", "importing", "done", "failed"]
_GROUP = "uploads"
_ERASED = ConflictError("An erase stopped this import. Start it again.", reason="erased")


@dataclass(frozen=True)
class Upload:
    id: str
    user: str
    persona: str
    name: str
    size: int
    zone: str
    date: str = ""
    date_order: DateOrder | None = None
    is_summary: bool = False
    state: State = "uploading"
    touched: float = 0  # when it last changed
    attempts: int = 0  # at reading it
    percent_read: int = 0
    pages: int = 0  # the blobs that reading has made of it
    pages_imported: int = 0
    batch: str = ""  # its import's id, under the name that is stored
    records: int = 0  # the messages and facts that it holds
    imported: int = 0
    error: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def find(cls, user: str, services: Services) -> Self | None:
        record = services.records.get(_GROUP, user_id(user))
        return cls(**record) if record else None

    @classmethod
    def named(cls, user: str, id: str, services: Services) -> Self:
        if (upload := cls.find(user, services)) and upload.id == id:
            return upload
        raise NotFoundError("There is no such upload. It may have expired, or another has taken its place.")

    @property
    def pieces(self) -> int:
        return -(-self.size // PIECE_BYTES)

    def blob(self, kind: Literal["piece", "page", "found"], number: int = 0) -> str:
        return f"upload-{self.id}-{kind}-{number}"

    def changed(self, services: Services, **changes: Any) -> Self:
        """Store changes, unless the upload has ended or moved on since it was read."""
        put, expect = changes | {"touched": services.now().timestamp()}, {"id": self.id, "state": self.state}
        if record := services.records.update(_GROUP, user_id(self.user), put, expect=expect):
            return type(self)(**record)
        raise UploadEndedError

    def latest(self, services: Services) -> Self:
        """Return it as it is stored now, unless it has ended or moved on."""
        latest = self.find(self.user, services)
        if not latest or (latest.id, latest.state) != (self.id, self.state):
            raise UploadEndedError
        return latest

    def put_blob(self, name: str, data: bytes, services: Services) -> Self:
        """Store one of its blobs. If it ended meanwhile, whoever ended it may have missed this one."""
        services.snapshots.put(name, data)
        try:
            return self.changed(services)
        except UploadEndedError:
            latest = self.find(self.user, services)
            if not latest or (latest.id, latest.state) != (self.id, "reading"):  # a piece was only repeated
                services.snapshots.delete(name)
            raise

    def as_json(self, services: Services) -> dict[str, Any]:
        # What was found names conversations, so it is kept with the bytes, and goes with them.
        found = services.snapshots.get(self.blob("found")) if self.state == "ready" else None
        progress = {"reading": self.percent_read / 100, "importing": self.pages_imported / max(self.pages, 1)}
        return {
            "id": self.id,
            "persona": self.persona,
            "state": self.state,
            "piece_bytes": PIECE_BYTES,
            "pieces": self.pieces,
            "progress": progress.get(self.state, 1 if self.state in ("ready", "done") else 0),
            "found": json.loads(found) if found else None,
            "imported": self.imported,
            "known": self.records - self.imported if self.state == "done" else 0,
            "import": self.batch or None,
            "error": self.error or None,
        }


class UploadEndedError(ConflictError):
    def __init__(self) -> None:
        super().__init__("This upload has ended, or has moved on to its next step.")


def begin(memory: Memory, given: Fields, zone: str, services: Services) -> Upload:
    if not given.has("size"):
        raise given.error("size", "is missing", "missing")
    if (size := given.integer("size", 0, 2**53)) > MAX_UPLOAD_BYTES:
        message = f"The file is over {MAX_UPLOAD_BYTES // 2**30} GB. Import it with `omoide import`."
        raise TooLargeError(message, field="size", limit=MAX_UPLOAD_BYTES, reason="too_large")
    name, date = given.text("name", 1000, required=True), given.text("date", 100)
    order = given.choice("date_order", get_args(DateOrder)) if given.has("date_order") else None
    upload = Upload(secrets.token_hex(8), memory.user, memory.persona, name, size, zone, date, order)
    if former := Upload.find(memory.user, services):
        discard(former, services)
    upload = replace(upload, is_summary=given.flag("summary"), touched=services.now().timestamp())
    if not services.records.update(_GROUP, user_id(memory.user), asdict(upload), expect={"id": None}):
        raise ConflictError("Another upload has just begun.")
    return upload


def put_piece(upload: Upload, number: str, given: Fields, services: Services) -> Upload:
    _require(upload, "uploading")
    if number not in map(str, range(upload.pieces)):
        raise NotFoundError(f"This upload has {upload.pieces} piece(s), counted from 0.")
    try:
        data = base64.b64decode(given.text("data", PIECE_BYTES * 4 // 3, required=True), validate=True)
    except ValueError:
        raise given.error("data", "must be base64", "bad_format") from None
    if len(data) != (length := min(PIECE_BYTES, upload.size - int(number) * PIECE_BYTES)):
        raise given.error("data", f"must hold {length:,} bytes", "bad_format")
    return upload.put_blob(upload.blob("piece", int(number)), data, services)


def move_on(upload: Upload, to: Literal["reading", "importing"], services: Services) -> Upload:
    """Start the background work that comes next. Asking twice does no harm."""
    if upload.state != to:
        _require(upload, "uploading" if to == "reading" else "ready")
        upload = upload.changed(services, state=to)
    wake(upload, services)
    return upload


def wake(upload: Upload, services: Services) -> None:
    publish("UploadDue", Memory(upload.user, upload.persona), 0, services)


def _require(upload: Upload, state: State) -> None:
    if upload.state != state:
        raise ConflictError(f'This upload is "{upload.state}", and that needs it to be "{state}".')


def end(upload: Upload, services: Services, error: OmoideError | None = None) -> Upload:
    """Stop all work on an upload and delete its bytes. Only its outcome stays, for the page to show."""
    ending = {"state": "failed" if error else "done", "error": error.as_json() if error else {}}
    record = services.records.update(
        _GROUP, user_id(upload.user), ending | {"name": ""}, expect={"id": upload.id}
    )
    ended = Upload(**record) if record else upload
    delete_pieces(ended, services)
    services.snapshots.delete(ended.blob("found"))
    for number in range(ended.pages_imported, ended.pages):
        services.snapshots.delete(ended.blob("page", number))
    return ended


def delete_pieces(upload: Upload, services: Services) -> None:
    for number in range(upload.pieces):
        services.snapshots.delete(upload.blob("piece", number))


def discard(upload: Upload, services: Services) -> Upload:
    ended = end(upload, services, ConflictError("This upload was cancelled.", reason="cancelled"))
    if services.records.get(_GROUP, user_id(upload.user)).get("id") == upload.id:
        services.records.delete(_GROUP, user_id(upload.user))
    return ended


def stop_for_erase(user: str, services: Services) -> None:
    """End the user's upload, which may hold what is being erased. Call it before the erase is stored."""
    if (upload := Upload.find(user, services)) and upload.state != "done":
        end(upload, services, _ERASED)


def uploads_due(services: Services) -> list[Memory]:
    """Return a memory for each upload, whose work may have stalled, or which may have been abandoned."""
    return [Memory(record["user"], record["persona"]) for _, record in services.records.find(_GROUP)]
