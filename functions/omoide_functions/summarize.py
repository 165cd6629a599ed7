"""The function that folds messages into notes, and tidies them."""

from typing import Any

from omoide.jobs import sweep
from omoide.jobs.doctor import checkup
from omoide.notes.compact import compact
from omoide.notes.summarize import fold_imports, summarize
from omoide_functions.function import Function, Task
from omoide_functions.web import Request

handler = Function()


@handler.route("POST", "/summarize")
def post_summarize(request: Request) -> dict[str, Any]:
    return summarize(request.account, request.memory, request.deadline, request.services, asked=True)


@handler.route("POST", "/summarize/imports")
def post_summarize_imports(request: Request) -> dict[str, Any]:
    return fold_imports(request.memory, request.given.flag("confirm"), request.services)


@handler.route("POST", "/compact")
def post_compact(request: Request) -> dict[str, Any]:
    return {"done": compact(request.account, request.memory, request.deadline, request.services)}


@handler.route("POST", "/doctor")
def post_doctor(request: Request) -> dict[str, Any]:
    return {"checks": checkup(request.account, request.deadline, request.services)}


@handler.task("TurnsRecorded")
def on_turns_recorded(task: Task) -> None:
    sweep.fold_memory(task.memory, task.deadline, task.services, eager=False)


@handler.task("sweep")
def on_sweep(task: Task) -> None:
    sweep.sweep_folds(task.deadline, task.services, patient=bool(task.detail.get("patient")))


@handler.task("compact")
def on_compact(task: Task) -> None:
    sweep.compact_all(task.deadline, task.services)
