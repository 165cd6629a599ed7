"""Edits and regenerations make a conversation a tree. What was on screen is one path through it."""

from collections.abc import Mapping
from typing import Any


def path_to(last: Any, nodes: Mapping[str, Any], parent_field: str) -> list[Any]:
    """Return the nodes from the root down to `last`. A missing node or a loop raises."""
    path: dict[str, Any] = {}
    id = last
    while id is not None:
        if id in path:
            raise ValueError("a loop")
        path[id] = nodes[id]
        id = nodes[id].get(parent_field)
    return list(reversed(path.values()))
