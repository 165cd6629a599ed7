"""`omoide hook`: what a coding tool runs at a conversation's start, at each prompt, and at each answer.

A prompt only goes into a file, and loads little, so that it never waits. The other two deliver those files.
"""

import json
import os
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from omoide.base.text import clip, digest
from omoide.language.credentials import masked

EVENTS = {"SessionStart": "start", "UserPromptSubmit": "prompt", "Stop": "answer"}
CURSOR_EVENTS = {"sessionStart": "start", "beforeSubmitPrompt": "prompt", "afterAgentResponse": "answer"}
# Claude Code sends its own messages as prompts, and does not flag them.
_MACHINE_PROMPTS = ("<task-notification", "<cross-session-message")
_TEXT_BYTES = 100_000  # all that a message may hold
_PROJECT_BYTES = 100


def run(arguments: Sequence[str]) -> int:
    """Handle the event on standard input. The status is always 0, since a 2 would block the prompt."""
    reply: dict[str, Any] = {}
    try:
        tool, home = _parse(arguments)
        event = json.loads(sys.stdin.buffer.read())
        if tool == "cursor" and CURSOR_EVENTS.get(event["hook_event_name"]) == "prompt":
            reply["continue"] = True
        if tool == "cursor" or "cursor_version" not in event:  # Cursor runs Claude Code's hooks too
            reply |= _handle(tool, home, event)
    except Exception as error:  # its text could quote a prompt
        print(f"omoide hook: nothing was done ({type(error).__name__}).", file=sys.stderr)
    if reply:
        print(json.dumps(reply), flush=True)
    return 0


def link_file(tool: str, home: Path) -> Path:
    return home / "coding" / f"{tool}.json"


def waiting_folder(tool: str, home: Path) -> Path:
    return home / "coding" / f"{tool}-waiting"


def _parse(arguments: Sequence[str]) -> tuple[str, Path]:
    match arguments:
        case [tool, "--home", home]:
            return tool, Path(home)
    raise ValueError


def _handle(tool: str, home: Path, event: Mapping[str, Any]) -> dict[str, Any]:
    step = (EVENTS | CURSOR_EVENTS).get(event["hook_event_name"])
    if not step or not link_file(tool, home).exists():
        return {}
    if step == "prompt":
        if not event["prompt"].lstrip().startswith(_MACHINE_PROMPTS):
            _leave_waiting(tool, home, event, "question", event["prompt"])
        return {}
    if step == "answer":
        _leave_waiting(tool, home, event, "answer", event.get("last_assistant_message") or event.get("text"))

    from omoide_clients.coding.link import Link

    notes = Link.load(tool, home).catch_up(wants_notes=step == "start")
    if not notes:
        return {}
    if tool == "cursor":
        return {"additional_context": notes}
    return {"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": notes}}


def _leave_waiting(tool: str, home: Path, event: Mapping[str, Any], field: str, text: str | None) -> None:
    """Write one request for POST /exchanges. The files' names sort in the order that they were written."""
    if not (text and text.strip()):
        return
    session = event.get("conversation_id") or event["session_id"]
    turn = event.get("prompt_id") or event.get("turn_id") or event["generation_id"]
    project = _project(event)
    request = {
        field: clip(masked(text.encode(errors="replace").decode()), _TEXT_BYTES),
        "conversation": f"{project}-{digest(tool, session, length=8)}",
        "title": project,
        "request_id": digest(tool, session, turn, length=32),
        "at": time.strftime("%Y-%m-%dT%H:%M:%S%z"),
    }
    folder = waiting_folder(tool, home)
    folder.mkdir(mode=0o700, exist_ok=True)
    unfinished = folder / f"{time.time_ns()}-{os.getpid()}.part"
    unfinished.touch(0o600)
    unfinished.write_text(json.dumps(request))
    unfinished.replace(unfinished.with_suffix(".json"))


def _project(event: Mapping[str, Any]) -> str:
    """Return the name of the repository that the tool works in, or else of its folder."""
    folder = Path((event.get("workspace_roots") or [event.get("cwd") or Path.cwd()])[0])
    root = next((each for each in (folder, *folder.parents) if (each / ".git").exists()), folder)
    return clip(root.name or "coding", _PROJECT_BYTES)
