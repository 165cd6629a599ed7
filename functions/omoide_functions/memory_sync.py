"""The function that shows and edits a memory, erases from it, and keeps its Gist in step."""

from typing import Any

from omoide.accounts.keys import list_keys
from omoide.accounts.users import account_of
from omoide.base.text import digest
from omoide.chat.history import Page, history
from omoide.forgetting import hiding
from omoide.forgetting.erasing import MAX_PREVIEW_BYTES
from omoide.forgetting.naming import Target
from omoide.forgetting.previews import list_hides, show_hide
from omoide.gist.state import gist_json
from omoide.jobs import erase
from omoide.jobs.linking import link_gist, replace_gist, unlink_gist
from omoide.jobs.overview import show_memory
from omoide.jobs.sweep import reminder_due, sweep_syncs, sync_due
from omoide.jobs.sync import sync
from omoide.memory import views
from omoide.notes import edit_facts
from omoide.notes.edit_summary import edit_summary, mark_line
from omoide.ports import Deadline
from omoide.transfer.spreadsheet import history_csv
from omoide_functions import agenda_routes, transfer_routes
from omoide_functions.function import Function, Task
from omoide_functions.rendering import with_rendering
from omoide_functions.web import Request, Response

handler = Function()
_REMINDING_SECONDS = 20
handler.routes += transfer_routes.handler.routes + agenda_routes.handler.routes
handler.tasks |= transfer_routes.handler.tasks | agenda_routes.handler.tasks


@handler.route("GET", "/memory")
def get_memory(request: Request) -> dict[str, Any]:
    return show_memory(request.memory, request.given.text("q"), request.given.text("after"), request.services)


@handler.route("GET", "/changes")
def get_changes(request: Request) -> dict[str, Any]:
    personas = [persona.version for persona in request.account.personas.values()]
    keys = digest(*(f"{key['id']} {key['label']}" for key in list_keys(request.account)))
    return views.last_changes(request.memory, request.services) | {"personas": personas, "keys": keys}


@handler.route("GET", "/hidden")
def get_hidden(request: Request) -> dict[str, Any]:
    given = request.given
    if given.has("hide"):
        return show_hide(
            request.memory, given.text("hide"), given.integer("after", 0, 10**6), request.services
        )
    return list_hides(request.memory, given.text("after"), request.services)


@handler.route("GET", "/history", scope="chat")
def get_history(request: Request) -> dict[str, Any] | Response:
    given = request.given
    as_csv = given.choice("format", ("json", "csv"), "json") == "csv"
    page = Page.parse(given, request.now.tzinfo, 10_000 if as_csv else 500)
    if as_csv:
        return _history_as_csv(request, page)
    reply = history(request.memory, page, request.services)
    return reply | {"messages": with_rendering(reply["messages"])} if given.flag("rendered") else reply


def _history_as_csv(request: Request, page: Page) -> Response:
    request.account.require_scope("full")  # it is an export
    memory = request.memory
    messages, following = views.page_of_history(
        memory,
        page.after,
        page.limit,
        request.services,
        newest_first=page.newest_first,
        conversation=page.conversation,
        start=page.start,
    )
    headers = {"Content-Disposition": 'attachment; filename="omoide.csv"'} | (
        {"X-Next": following} if following else {}
    )
    return Response(
        history_csv(memory, messages, request.services, heading=not page.after), 200, "text/csv", headers
    )


@handler.route("POST", "/facts")
@handler.route("PUT", "/facts/{id}")
def put_fact(request: Request, id: str = "") -> dict[str, Any]:
    fact = edit_facts.state_fact(request.memory, request.given, id, request.now, request.services)
    return views.fact_json(fact)


@handler.route("POST", "/personas/{name}/copy")
def post_persona_copy(request: Request, name: str) -> dict[str, int]:
    source, memory = map(request.account.memory, (request.given.text("from", required=True), name))
    return {"copied": edit_facts.copy_lasting_facts(source, memory, request.now, request.services)}


@handler.route("GET", "/facts/{id}")
def get_fact(request: Request, id: str) -> dict[str, Any]:
    return edit_facts.show_fact(request.memory, id, request.services)


@handler.route("PUT", "/summary")
def put_summary(request: Request) -> dict[str, Any]:
    return edit_summary(request.memory, request.given, request.now, request.services)


@handler.route("PUT", "/lines/{id}")
def put_line(request: Request, id: str) -> dict[str, Any]:
    return views.line_json(mark_line(request.memory, id, request.given, request.services))


@handler.route("POST", "/hide")
def post_hide(request: Request) -> dict[str, Any]:
    target, confirm = Target.parse(request.given), request.given.flag("confirm", default=True)
    return hiding.hide(request.memory, target, request.services, confirm=confirm)


@handler.route("POST", "/restore")
def post_restore(request: Request) -> dict[str, Any]:
    target = request.given.text("hide") or Target.parse(request.given)
    return hiding.restore(request.memory, target, request.services)


@handler.route("POST", "/forget")
def post_forget(request: Request) -> dict[str, Any]:
    target, preview = Target.parse(request.given), request.given.text("preview", MAX_PREVIEW_BYTES)
    memory, services = request.memory, request.services
    elsewhere = {"also_in": erase.other_personas_holding(request.account, memory, target, services)}
    if not request.given.flag("confirm"):
        return erase.preview_erase(memory, target, services) | elsewhere
    return erase.erase(memory, target, preview, request.deadline, services) | elsewhere


@handler.route("DELETE", "/memory")
@handler.route("DELETE", "/personas/{name}")
def delete_memory(request: Request, name: str = "") -> dict[str, Any]:
    memory, confirm = request.account.memory(name) if name else request.memory, request.given.flag("confirm")
    return erase.erase_memory(
        request.account, memory, confirm, request.deadline, request.services, persona=bool(name)
    )


@handler.route("DELETE", "/users/{name}")
def delete_user(request: Request, name: str) -> dict[str, Any]:
    account = account_of(request.account.may_act_for(name), request.services)
    return erase.erase_user(account, request.given.flag("confirm"), request.deadline, request.services)


@handler.route("PUT", "/gist")
def put_gist(request: Request) -> dict[str, Any]:
    return {"gist": gist_json(link_gist(request.account, request.given, request.deadline, request.services))}


@handler.route("POST", "/gist/replace")
def post_gist_replace(request: Request) -> dict[str, Any]:
    return {"gist": gist_json(replace_gist(request.account, request.deadline, request.services))}


@handler.route("DELETE", "/gist")
def delete_gist(request: Request) -> dict[str, Any]:
    return {"gist": gist_json(unlink_gist(request.account, request.deadline, request.services))}


@handler.route("POST", "/sync")
def post_sync(request: Request) -> dict[str, Any]:
    link = sync(request.account.user, [request.memory], request.deadline, request.services, asked=True)
    return {"gist": gist_json(link)}


@handler.task("MemoryChanged")
def on_memory_changed(task: Task) -> None:
    try:
        sync(task.memory.user, [task.memory], task.deadline, task.services, asked=False)
    finally:
        reminder_due(task.memory, Deadline(_REMINDING_SECONDS), task.services)


@handler.task("SyncDue")
def on_sync_due(task: Task) -> None:
    sync_due(task.memory.user, task.deadline, task.services)


@handler.task("sweep")
def on_sweep(task: Task) -> None:
    sweep_syncs(task.services)
