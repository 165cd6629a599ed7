"""The routes and tasks for what is coming, and for the devices that take reminders."""

from typing import Any

from omoide.agenda import devices
from omoide.agenda.coming import show_agenda
from omoide.agenda.reminders import look_at_timers
from omoide.jobs.sweep import reminder_due
from omoide_functions.function import Function, Task
from omoide_functions.web import Request

handler = Function()


@handler.route("GET", "/agenda", scope="chat")
def get_agenda(request: Request) -> dict[str, Any]:
    return show_agenda(request.memory, request.given, request.now, request.services)


@handler.route("GET", "/push")
def get_push(request: Request) -> dict[str, Any]:
    return devices.show_devices(request.account, request.services)


@handler.route("PUT", "/push")
def put_push(request: Request) -> dict[str, Any]:
    devices.subscribe(request.account, request.given, request.services)
    return get_push(request)


@handler.route("DELETE", "/push")
def delete_push(request: Request) -> dict[str, Any]:
    devices.unsubscribe(request.account, request.services)
    return get_push(request)


@handler.task("TimerRang")
def on_timer_rang(task: Task) -> None:
    look_at_timers(task.services)


@handler.task("ReminderDue")
def on_reminder_due(task: Task) -> None:
    reminder_due(task.memory, task.deadline, task.services)
