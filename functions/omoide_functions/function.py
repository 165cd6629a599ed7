"""What the functions share: finding the route or task for an event, signing in, errors and logs.

Powertools' resolver keeps the current event on its class, so the local server's threads cannot share it.
"""

import re
import threading
import time
import traceback
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import cache
from itertools import chain
from typing import Any, Literal, NamedTuple, TypeVar
from urllib.parse import unquote

from aws_lambda_powertools.utilities.data_classes.event_bridge_event import EventBridgeEvent

from omoide.accounts.keys import signed_in
from omoide.accounts.users import Scope, open_account
from omoide.base.errors import (
    IndexBuildingError,
    NotFoundError,
    OmoideError,
    WrongMethodError,
    WrongUserError,
)
from omoide.forgetting.screening import screened
from omoide.jobs.waking import wake
from omoide.journal.entries import Memory
from omoide.memory.services import Services
from omoide.ports import Deadline
from omoide_functions.telemetry import deployed_services, logger, observed
from omoide_functions.web import (
    Request,
    Response,
    is_request,
    preflight,
    readable_by_key_holder,
    server_sent_event,
)

# "prepaid" is a key and one model call (see `admitted`); "key or token" also lets an OAuth token in.
Access = Literal["key", "prepaid", "key or token", "open"]
STREAM_SECONDS = 300
_Action = TypeVar("_Action", bound=Callable[..., Any])
_INDEX_WAIT_SECONDS = 12
_TASK_SECONDS = 100  # background work stops in good time for a Lambda timeout of 120 s


class Route(NamedTuple):
    method: str
    path: str
    access: Access
    action: Callable[..., Any]
    scope: Scope  # the least that a key needs
    streams: bool

    @property
    def name(self) -> str:
        return f"{self.method} {self.path}"

    def match(self, path: str) -> list[str] | None:
        if "{" not in self.path:  # as most are, and a cold start would compile a pattern for each
            return [] if path in (self.path, f"/v1{self.path}") else None
        found = re.fullmatch("(?:/v1)?" + re.sub(r"\{\w+\}", "([^/]+)", self.path), path)
        return [unquote(part) for part in found.groups()] if found else None


def find_route(routes: Iterable[Route], method: str, path: str) -> tuple[Route, list[str]]:
    """Return the route, and what the path has in the place of each of its {names}."""
    found = {route.method: (route, parts) for route in routes if (parts := route.match(path)) is not None}
    if not found:
        raise NotFoundError("There is no such route.")
    if method not in found:
        raise WrongMethodError([*found])
    return found[method]


class LocalContext(NamedTuple):
    """Stands where Lambda's context would. No HTTP request can set `user`: it is the terminal's owner."""

    services: Services
    user: str = ""


class Task(NamedTuple):
    """An EventBridge event, a schedule's input, or a direct invocation."""

    detail: Mapping[str, Any]
    deadline: Deadline
    services: Services

    @property
    def memory(self) -> Memory:
        return Memory(self.detail["user"], self.detail["persona"])


class Function:
    """A Lambda function. Its `routes` are under /v1. The *door* is a second address, with no such prefix,
    as OAuth's discovery needs; it has only the `door_routes`.
    """

    def __init__(self) -> None:
        self.routes: list[Route] = []
        self.door_routes: list[Route] = []
        self.tasks: dict[str, Callable[[Task], Any]] = {}

    def route(
        self, method: str, path: str, access: Access = "key", *, scope: Scope = "full", streams: bool = False
    ) -> Callable[[_Action], _Action]:
        """Register a route. One that `streams` has five minutes, wherever its pieces can be sent."""

        def register(action: _Action) -> _Action:
            self.routes.append(Route(method, path, access, action, scope, streams))
            return action

        return register

    def door_route(self, method: str, path: str, access: Access = "open") -> Callable[[_Action], _Action]:
        def register(action: _Action) -> _Action:
            self.door_routes.append(Route(method, path, access, action, "chat", streams=False))
            return action

        return register

    def task(self, name: str) -> Callable[[_Action], _Action]:
        def register(action: _Action) -> _Action:
            self.tasks[name] = action
            return action

        return register

    def __call__(self, event: Mapping[str, Any], context: Any) -> Any:
        if isinstance(context, LocalContext):
            return self.handle(dict(event), context)
        return observed(lambda event, _: self.handle(event), event, context)

    def handle(self, event: dict[str, Any], local: LocalContext | None = None) -> Any:
        if is_request(event):
            with self.respond(Request(event), local) as response:
                return response.as_event()
        services = local.services if local else deployed_services()
        deadline = Deadline(max(_TASK_SECONDS, 2 * services.settings.timeout))
        name, detail = _name_and_detail(event)
        try:
            return self.tasks[name](Task(detail, deadline, services))
        except Exception as error:
            raise _safe(error, name) from None

    @contextmanager
    def respond(self, request: Request, local: LocalContext | None = None) -> Iterator[Response]:
        """Yield the response to send. Leaving the block ends a stream, and only then signs its caller out."""
        if request.event.http_method == "OPTIONS":
            yield preflight(request)
            return
        started, name = time.monotonic(), "unknown"
        with ExitStack() as until_sent:
            try:
                routes = self.door_routes if request.is_at_door else self.routes
                route, parts = find_route(routes, request.event.http_method, request.event.path)
                name = route.name
                with ExitStack() as session:
                    _admit(request, route, local, session)
                    response = _run(route, request, parts, session)
                    if isinstance(response.body, Generator):
                        until_sent.push(session.pop_all())
                if route.access == "prepaid":
                    request.services.observe("AskMilliseconds", _milliseconds_since(started))
            except Exception as error:
                response = request.failure(_safe(error, name))
            if not local:
                status = response.status
                until_sent.callback(lambda: logger.info(name, status=status, ms=_milliseconds_since(started)))
            yield readable_by_key_holder(response, request)


def _name_and_detail(event: dict[str, Any]) -> tuple[str, Mapping[str, Any]]:
    if "task" in event:
        return event["task"], event
    published = EventBridgeEvent(event)
    return published.detail_type, published.detail


def stay_awake(task: Task) -> None:
    """Get ready for a question. The model's key is fetched only the first time, as each fetch is billed."""
    _once(task.services.prepare)
    try:
        wake(task.memory, task.services)
    except OmoideError as error:  # no reason for Lambda to try again: another event comes in five minutes
        task.services.warn(error)


@cache
def _once(action: Callable[[], None]) -> None:
    action()


def _admit(request: Request, route: Route, local: LocalContext | None, session: ExitStack) -> None:
    """Give the request its services, its deadline and, unless the route is open, its account."""
    services = request.services = local.services if local else deployed_services()
    seconds = services.settings.timeout
    request.deadline = Deadline(
        max(seconds, STREAM_SECONDS) if route.streams and request.can_stream else seconds
    )
    if local and local.user:
        request.account = open_account(local.user, services, operator=True)
    elif route.access == "open":
        return
    elif route.access == "key or token" and not request.key.startswith("key_"):
        from omoide.oauth.grants import signed_in_by_token  # here, to keep it out of an ask's cold start

        request.account = session.enter_context(signed_in_by_token(request.key, services))
    else:
        request.account = session.enter_context(
            signed_in(request.key, services, prepay=route.access == "prepaid")
        )
    request.account.require_scope(route.scope)
    request.services = screened(services, request.account)
    if unquote(request.headers.get("x-omoide-user", "")) not in ("", request.account.user):
        raise WrongUserError("This browser has since been signed in as another user. Reload the page.")
    if route.access == "prepaid":  # so that the call is counted under the day that it is there
        request.account.zone = request.given.zone("timezone")
        if not local:  # the model's client and key load while the request waits for the stores
            threading.Thread(target=services.prepare, daemon=True).start()


def _run(route: Route, request: Request, parts: list[str], session: ExitStack) -> Response:
    """Call the route's action, and run a stream as far as its first piece."""
    result = _once_indexed(route, request, parts)
    if not isinstance(result, Response):
        return Response.json(result)
    if not isinstance(pieces := result.body, Generator):
        return result
    session.callback(_close, pieces, request, route)
    return replace(result, body=_with_error_event(next(pieces, ""), pieces, request, route))


def _once_indexed(route: Route, request: Request, parts: list[str]) -> Any:
    """Return what the action does, waiting a while for an index that is being built.

    A question never waits, and the terminal, which needs no key, does its own waiting.
    """
    for _ in range(_INDEX_WAIT_SECONDS if route.access.startswith("key") and request.key else 0):
        with suppress(IndexBuildingError):
            return route.action(request, *parts)
        if request.deadline.left < _INDEX_WAIT_SECONDS:
            break
        request.services.sleep(1)
    return route.action(request, *parts)


def _with_error_event(first: str, rest: Iterator[str], request: Request, route: Route) -> Generator[str]:
    try:
        yield from chain([first], rest)  # which leaves closing `rest` to the session
    except Exception as error:
        yield server_sent_event(request.error_json(_safe(error, route.name)), "error")


def _close(pieces: Generator[str], request: Request, route: Route) -> None:
    """End a stream. If that fails, its client has left, so only the log can be told."""
    try:
        pieces.close()
    except Exception as error:
        request.services.warn(_safe(error, route.name))


def _milliseconds_since(started: float) -> int:
    return round(1000 * (time.monotonic() - started))


def _safe(error: Exception, where: str) -> OmoideError:
    """Return the error as a caller may see it.

    Another library's message can quote what was said, so of a bug we keep only its type and place.
    """
    if isinstance(error, OmoideError):
        return error
    frames = [f"{frame.filename}:{frame.lineno}" for frame in traceback.extract_tb(error.__traceback__)]
    logger.error(where, error=type(error).__name__, frames=frames)
    return OmoideError(f"omoide met a bug ({type(error).__name__}). Its log says where.")
