"""What a route is, and finding the one that a request is for."""

import re
from collections.abc import Callable, Iterable
from typing import Any, Literal, NamedTuple
from urllib.parse import unquote

from omoide.accounts.users import Scope
from omoide.base.errors import NotFoundError, WrongMethodError

Access = Literal["key", "prepaid", "open"]  # "prepaid" is a key and one model call; see `signed_in`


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
