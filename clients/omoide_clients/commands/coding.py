"""Connecting a coding tool to a memory, and disconnecting it."""

from argparse import Namespace
from pathlib import Path

from omoide.base.errors import OmoideError
from omoide.journal.entries import DEFAULT_PERSONA
from omoide_clients import model_choice
from omoide_clients.coding import settings_files
from omoide_clients.coding.hook import link_file, waiting_folder
from omoide_clients.coding.link import Link
from omoide_clients.connection import Connection
from omoide_clients.terminal import agreed, say, tell

_NEXT = {
    "claude-code": "It applies from Claude Code's next start.",
    "codex": "Start Codex and approve the hooks in /hooks: until then, it skips them without a word.",
    "cursor": "It applies from Cursor's next start.",
}


def connect(omoide: Connection, options: Namespace) -> int:
    tool, home = options.tool, model_choice.home().resolve()
    earlier = Link.load(tool, home) if link_file(tool, home).exists() else None
    if options.undo:
        return _disconnect(omoide, options, home, earlier)
    persona = omoide.persona or DEFAULT_PERSONA
    secrets = "with its secret notes" if options.secrets else "without its secret notes"
    say(f'Make a key for the persona "{persona}" alone, {secrets}, and keep it in {link_file(tool, home)}')
    for edit in settings_files.edits(tool, home, connected=True):
        say(f"In {edit.path}, add {edit.about}")
    say("Your prompts and its final answers will then be stored in that memory, with credentials masked.")
    if not agreed("Go ahead?", options.yes):
        return 1
    if earlier:
        _deliver_all(earlier)  # so that nothing said to one memory reaches another
    made = omoide.call("POST", "/keys", label=tool, scope="chat", persona=persona, secrets=options.secrets)
    Link(tool, home, omoide.url, made["key"], made["id"]).save()
    for edit in settings_files.edits(tool, home, connected=True):  # afresh: the tool may have written since
        settings_files.write(edit)
    if earlier:
        _revoke(omoide, earlier)
    say(f"Connected. {_NEXT[tool]}")
    return 0


def _disconnect(omoide: Connection, options: Namespace, home: Path, link: Link | None) -> int:
    edits = settings_files.edits(options.tool, home, connected=False)
    if not edits and not link:
        say(f"{options.tool} is not connected.")
        return 0
    for edit in edits:
        say(f"In {edit.path}, remove {edit.about}")
    if link:
        say(f"Revoke the key {link.key_id}. What has been stored stays.")
    if not agreed("Go ahead?", options.yes):
        return 1
    for edit in settings_files.edits(options.tool, home, connected=False):
        settings_files.write(edit)
    if link:
        _deliver_all(link)
        _revoke(omoide, link)
        link_file(link.tool, home).unlink()
    say("Disconnected.")
    return 0


def _deliver_all(link: Link) -> None:
    link.deliver()
    if left := link.waiting():
        folder = waiting_folder(link.tool, link.home)
        raise OmoideError(
            f"{len(left)} prompts and answers could not be delivered. Run this again when omoide takes "
            f"them, or delete {folder} to give them up."
        )


def _revoke(omoide: Connection, link: Link) -> None:
    if link.url != omoide.url:
        tell(f"The key {link.key_id} of {link.url or 'this machine'} still works. Revoke it there.")
    elif any(key["id"] == link.key_id for key in omoide.call("GET", "/keys")["keys"]):
        omoide.call("DELETE", f"/keys/{link.key_id}")


def mcp(options: Namespace) -> None:
    Link.load(options.tool, Path(options.home)).serve_mcp()
