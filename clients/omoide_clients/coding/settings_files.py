"""Adding omoide to a coding tool's settings, and taking it out, with the rest of each file left as it is."""

import json
import os
import re
import shlex
import sys
import tempfile
from collections.abc import Mapping, MutableMapping
from pathlib import Path
from typing import Any, NamedTuple

import tomlkit

from omoide.base.errors import SettingsError
from omoide_clients.coding.hook import CURSOR_EVENTS, EVENTS

_SERVER = "omoide"
_HOOK = "-m omoide_clients hook"  # in the command of each of our hooks
_HOOK_SECONDS = 10
_Settings = MutableMapping[str, Any]


class Edit(NamedTuple):
    path: Path
    text: str  # all of the file; blank if nothing is left in it
    about: str


def edits(tool: str, home: Path, *, connected: bool) -> list[Edit]:
    """Return the changes that put the tool's files into that state. Raise if one cannot be read."""
    servers_file, hooks_file = _files_of(tool)
    servers, hooks = _SettingsFile(servers_file), _SettingsFile(hooks_file)
    # -P keeps the project's folder, where the tool runs these, from lending them its own modules.
    python, where = [sys.executable, "-P", "-m", "omoide_clients"], [tool, "--home", str(home)]
    server, hook = [*python, "mcp", *where], shlex.join([*python, "hook", *where])
    _put_server(servers.values, tool, server if connected else [])
    _put_hooks(hooks.values, tool, hook if connected else "")
    events = ", ".join(CURSOR_EVENTS if tool == "cursor" else EVENTS)
    return [
        *servers.edit(f'the MCP server "{_SERVER}": {shlex.join(server)}'),
        *hooks.edit(f"hooks on {events}: {hook}"),
    ]


def write(edit: Edit) -> None:
    """Replace the file in one step. A link still points at it, and it keeps its permissions."""
    path = edit.path.resolve()
    if not edit.text and not edit.path.is_symlink():
        path.unlink()
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as new:
        text = edit.text or ("" if path.suffix == ".toml" else "{}\n")
        new.write(text.encode(errors="backslashreplace"))  # half an emoji, as JavaScript wrote it
    if path.exists():
        Path(new.name).chmod(path.stat().st_mode)
    Path(new.name).replace(path)


def _files_of(tool: str) -> tuple[Path, Path]:
    """Return where the tool lists its MCP servers, and its hooks."""
    if tool == "codex":
        folder = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")
        return folder / "config.toml", folder / "hooks.json"
    if tool == "cursor":
        return Path.home() / ".cursor/mcp.json", Path.home() / ".cursor/hooks.json"
    if moved := os.environ.get("CLAUDE_CONFIG_DIR"):
        return Path(moved, ".claude.json"), Path(moved, "settings.json")
    return Path.home() / ".claude.json", Path.home() / ".claude/settings.json"


def _put_server(settings: _Settings, tool: str, command: list[str]) -> None:
    name = "mcp_servers" if tool == "codex" else "mcpServers"
    servers = _section(settings, name)
    if _SERVER in servers and "omoide_clients" not in servers[_SERVER].get("args", ()):
        if command:
            raise SettingsError(
                f'{tool} has an MCP server "{_SERVER}" that was added by hand. Remove it first.'
            )
    elif command:
        settings.setdefault(name, {})[_SERVER] = {"command": command[0], "args": command[1:]}
    elif _SERVER in servers:
        del servers[_SERVER]
        if not servers:
            del settings[name]


def _put_hooks(settings: _Settings, tool: str, command: str) -> None:
    hooks = _section(settings, "hooks")
    had_ours = any(_HOOK in json.dumps(listed) for listed in hooks.values())
    for event in CURSOR_EVENTS if tool == "cursor" else EVENTS:
        listed = hooks.get(event, [])
        if not isinstance(listed, list):
            raise SettingsError(f'In the settings of {tool}, "{event}" must be a list. Nothing was changed.')
        kept = [others for each in listed if (others := _without_ours(each))]
        if command:
            kept.append(_hook_entry(tool, command))
        if kept:
            hooks[event] = kept
        elif listed:
            del hooks[event]
    if command and tool == "cursor":
        settings.setdefault("version", 1)
    if hooks:
        settings["hooks"] = hooks
    elif had_ours:
        del settings["hooks"]
        if settings.keys() == {"version"}:
            settings.clear()


def _hook_entry(tool: str, command: str) -> dict[str, Any]:
    if tool == "cursor":
        return {"command": command}
    return {"hooks": [{"type": "command", "command": command, "timeout": _HOOK_SECONDS}]}


def _without_ours(entry: Any) -> Any:
    """Return a hook, or a group of them, without omoide's; None if that leaves nothing."""
    match entry:
        case {"command": str(command)} if _HOOK in command:
            return None
        case {"hooks": [_, *_] as group}:
            others = list(filter(_without_ours, group))
            return {**entry, "hooks": others} if others else None
    return entry


def _section(settings: _Settings, name: str) -> _Settings:
    section = settings.get(name, {})
    if not isinstance(section, MutableMapping):
        raise SettingsError(f'In the tool\'s settings, "{name}" must be an object. Nothing was changed.')
    return section


class _SettingsFile:
    """A JSON or TOML file, which is written back with its own indent and line ends."""

    def __init__(self, path: Path) -> None:
        self._path, self._is_toml = path, path.suffix == ".toml"
        try:
            self._text = path.read_bytes().decode("utf-8-sig") if path.exists() else ""
            self.values, self._as_read = self._parsed(), self._parsed()
        except ValueError as error:
            raise SettingsError(f"{path} cannot be read ({error}). Nothing was changed.") from None

    def _parsed(self) -> _Settings:
        values = tomlkit.parse(self._text) if self._is_toml else json.loads(self._text.strip() or "{}")
        if not isinstance(values, MutableMapping):
            raise ValueError("it is not an object")
        return values

    def edit(self, about: str) -> list[Edit]:
        if self.values == self._as_read:
            return []
        text = tomlkit.dumps(self.values) if self._is_toml else self._json(self.values)
        if self._is_toml and tomlkit.parse(text) != self.values:  # as after a dotted key, `mcp_servers.x = `
            raise SettingsError(
                f"{self._path} cannot be edited without changing its other settings. "
                "Write each server there under its own [mcp_servers.NAME]. Nothing was changed."
            )
        ending = self._text[len(self._text.rstrip()) :] if self._text.strip() else "\n"
        return [Edit(self._path, text.strip() and text.rstrip() + ending, about)]

    def _json(self, values: Mapping[str, Any]) -> str:
        indent = re.search(r"\n([ \t]+)", self._text)
        text = json.dumps(values, indent=indent[1] if indent else 2, ensure_ascii=False) if values else ""
        return text.replace("\n", "\r\n") if "\r\n" in self._text else text
