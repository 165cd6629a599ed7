"""The routes and the background work of import and export. The file readers load only for an upload."""

from typing import Any

from omoide.forgetting.erasing import MAX_PREVIEW_BYTES
from omoide.jobs.take_back import preview_take_back, take_back
from omoide.transfer import uploads
from omoide.transfer.exporting import export_page
from omoide.transfer.import_list import list_imports
from omoide.transfer.importing import import_records
from omoide.transfer.uploads import Upload
from omoide_functions.function import Function, Task
from omoide_functions.web import Request

handler = Function()


@handler.route("GET", "/export")
def get_export(request: Request) -> dict[str, Any]:
    account, given = request.subject(), request.given
    return export_page(account, account.memory(given.text("persona")), given.text("after"), request.services)


@handler.route("POST", "/import")
def post_import(request: Request) -> dict[str, int]:
    imported = import_records(request.account, request.memory, request.given, request.now, request.services)
    return {"imported": imported}


@handler.route("GET", "/imports")
def get_imports(request: Request) -> dict[str, Any]:
    return {"imports": list_imports(request.account, request.services)}


@handler.route("DELETE", "/imports/{id}")
def delete_import(request: Request, id: str) -> dict[str, Any]:
    if not request.given.flag("confirm"):
        return preview_take_back(request.account, id, request.services)
    preview = request.given.text("preview", MAX_PREVIEW_BYTES)
    return take_back(request.account, id, preview, request.deadline, request.services)


@handler.route("GET", "/uploads")
def get_uploads(request: Request) -> dict[str, Any]:
    upload = Upload.find(request.account.user, request.services)
    return {"uploads": [upload.as_json(request.services)] if upload else []}


@handler.route("POST", "/uploads")
def post_upload(request: Request) -> dict[str, Any]:
    return uploads.begin(request.memory, request.given, str(request.now.tzinfo), request.services).as_json(
        request.services
    )


@handler.route("GET", "/uploads/{id}")
def get_upload(request: Request, id: str) -> dict[str, Any]:
    return _upload(request, id).as_json(request.services)


@handler.route("PUT", "/uploads/{id}/pieces/{number}")
def put_piece(request: Request, id: str, number: str) -> dict[str, Any]:
    return uploads.put_piece(_upload(request, id), number, request.given, request.services).as_json(
        request.services
    )


@handler.route("POST", "/uploads/{id}/read")
def post_read(request: Request, id: str) -> dict[str, Any]:
    return uploads.move_on(_upload(request, id), "reading", request.services).as_json(request.services)


@handler.route("POST", "/uploads/{id}/import")
def post_upload_import(request: Request, id: str) -> dict[str, Any]:
    return uploads.move_on(_upload(request, id), "importing", request.services).as_json(request.services)


@handler.route("DELETE", "/uploads/{id}")
def delete_upload(request: Request, id: str) -> dict[str, Any]:
    return uploads.discard(_upload(request, id), request.services).as_json(request.services)


@handler.task("UploadDue")
def on_upload_due(task: Task) -> None:
    from omoide.transfer.upload_work import work_on_upload

    work_on_upload(task.memory.user, task.deadline, task.services)


def _upload(request: Request, id: str) -> Upload:
    return Upload.named(request.account.user, id, request.services)
