"""What the functions share: finding the route or task for an event, signing in, errors and logs.

Powertools' resolver keeps the current event on its class, so the local server's threads cannot share it.
"""

import re
import time
import traceback
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any, Literal, TypeVar
from urllib.parse import unquote

from omoide.accounts.users import open_account, signed_in
from omoide.base.errors import NotFoundError, OmoideError, WrongMethodError
from omoide.journal.entries import Memory
from omoide.memory.services import Services
from omoide.ports import Deadline
from omoide_functions.telemetry import deployed_services, log
from omoide_functions.web import Request, Response

Access = Literal["key", "prepaid", "open"]  # "prepaid" is a key and one model call; see `signed_in`
_Action = TypeVar("_Action", bound=Callable[..., Any])
_TASK_SECONDS = 100  # background work stops in good time for a Lambda timeout of 120 s


@dataclass(frozen=True)
class LocalContext:
    """Stands where Lambda's context would. No HTTP request can set `user`: it is the terminal's owner."""

    services: Services
    user: str = ""


@dataclass(frozen=True)
class Task:
    """An EventBridge event, a schedule's input, or a direct invocation."""

    detail: Mapping[str, Any]
    deadline: Deadline
    services: Services

    @property
    def memory(self) -> Memory:
        return Memory(self.detail["user"], self.detail["persona"])


@dataclass(frozen=True)
class Route:
    method: str
    path: str
    access: Access
    action: Callable[..., Any]

    def match(self, path: str) -> list[str] | None:
        found = re.fullmatch("(?:/v1)?" + re.sub(r"\{\w+\}", "([^/]+)", self.path), path)
        return [unquote(part) for part in found.groups()] if found else None


class Function:
    def __init__(self) -> None:
        self.routes: list[Route] = []
        self.tasks: dict[str, Callable[[Task], Any]] = {}

    def route(self, method: str, path: str, access: Access = "key") -> Callable[[_Action], _Action]:
        def register(action: _Action) -> _Action:
            self.routes.append(Route(method, path, access, action))
            return action

        return register

    def task(self, name: str) -> Callable[[_Action], _Action]:
        def register(action: _Action) -> _Action:
            self.tasks[name] = action
            return action

        return register

    def __call__(self, event: Mapping[str, Any], context: Any) -> Any:
        local = context if isinstance(context, LocalContext) else None
        if "httpMethod" in event:
            return self._serve(Request(event), local).as_event()
        services = local.services if local else deployed_services()
        deadline = Deadline(max(_TASK_SECONDS, 2 * services.settings.timeout))
        name = event.get("detail-type") or event["task"]
        try:
            return self.tasks[name](Task(event.get("detail", event), deadline, services))
        except Exception as error:
            raise _safe(error, name) from None

    def _serve(self, request: Request, local: LocalContext | None) -> Response:
        started, name = time.monotonic(), "unknown"
        try:
            route, parts = self._find(request.event["httpMethod"], request.event["path"])
            name = f"{route.method} {route.path}"
            services = request.services = local.services if local else deployed_services()
            request.deadline = Deadline(services.settings.timeout)
            with ExitStack() as session:
                if local and local.user:
                    request.account = open_account(local.user, services, operator=True)
                elif route.access != "open":
                    prepay = route.access == "prepaid"
                    request.account = session.enter_context(signed_in(request.key, services, prepay=prepay))
                result = route.action(request, *parts)
            response = result if isinstance(result, Response) else Response.json(result)
            if route.access == "prepaid":
                services.observe("AskMilliseconds", 1000 * (time.monotonic() - started))
        except Exception as error:
            response = request.failure(_safe(error, name))
        if not local:
            log("info", route=name, status=response.status, ms=round(1000 * (time.monotonic() - started)))
        return response

    def _find(self, method: str, path: str) -> tuple[Route, list[str]]:
        found = {
            route.method: (route, parts) for route in self.routes if (parts := route.match(path)) is not None
        }
        if not found:
            raise NotFoundError("There is no such route.")
        if method not in found:
            raise WrongMethodError([*found])
        return found[method]


def _safe(error: Exception, where: str) -> OmoideError:
    """Another library's message can quote what was said, so of a bug we keep only its type and place."""
    if isinstance(error, OmoideError):
        return error
    frames = [f"{frame.filename}:{frame.lineno}" for frame in traceback.extract_tb(error.__traceback__)]
    log("error", where=where, error=type(error).__name__, frames=frames)
    return OmoideError(f"omoide met a bug ({type(error).__name__}). Its log says where.")
