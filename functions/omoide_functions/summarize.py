"""The function that summarizes, embeds, reads pictures, compacts the notes, and finishes late answers."""

from typing import Any

from omoide.jobs import sweep
from omoide.jobs.doctor import checkup
from omoide.jobs.embed import embed, set_embedding_due
from omoide.notes.compact import compact
from omoide.notes.summarize import summarize, summarize_imports
from omoide_functions.function import Function, Task
from omoide_functions.web import Request

handler = Function()


@handler.route("POST", "/summarize")
def post_summarize(request: Request) -> dict[str, Any]:
    memory, deadline, services = request.memory, request.deadline, request.services
    has_embeddings = set_embedding_due(memory, services)
    try:
        return summarize(request.account, memory, deadline, services, asked=True)
    finally:  # embedding goes on even if the day's model calls are used up
        if has_embeddings:
            embed(memory, deadline, services, asked=True)


@handler.route("POST", "/summarize/imports")
def post_summarize_imports(request: Request) -> dict[str, Any]:
    return summarize_imports(request.memory, request.given.flag("confirm"), request.services)


@handler.route("POST", "/compact")
def post_compact(request: Request) -> dict[str, Any]:
    return {"done": compact(request.account, request.memory, request.deadline, request.services)}


@handler.route("POST", "/doctor")
def post_doctor(request: Request) -> dict[str, Any]:
    return {"checks": checkup(request.account, request.deadline, request.services)}


@handler.task("TurnsRecorded")
def on_turns_recorded(task: Task) -> None:
    sweep.summarize_due(task.memory, task.deadline, task.services, whole_batches=True)


@handler.task("AnswerDue")
def on_answer_due(task: Task) -> None:
    from omoide.chat.voice import finish_late_answers  # here, since nothing else in this function asks

    finish_late_answers(task.memory, task.deadline, task.services)


@handler.task("SummaryDue")
def on_summary_due(task: Task) -> None:
    sweep.summarize_due(task.memory, task.deadline, task.services, whole_batches=False)


@handler.task("EmbeddingDue")
def on_embedding_due(task: Task) -> None:
    sweep.embed_due(task.memory, task.deadline, task.services)


@handler.task("FilesDue")
def on_files_due(task: Task) -> None:
    sweep.files_due(task.memory, task.deadline, task.services)


@handler.task("CompactionDue")
def on_compaction_due(task: Task) -> None:
    sweep.compact_due(task.memory, task.deadline, task.services)


@handler.task("sweep")
def on_sweep(task: Task) -> None:
    sweep.sweep_summaries(task.services, leave_recent=bool(task.detail.get("leave_recent")))


@handler.task("compact")
def on_compact(task: Task) -> None:
    sweep.sweep_compactions(task.services)
