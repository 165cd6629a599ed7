"""The files that the Gist should have now."""

import secrets
from dataclasses import dataclass, field

from omoide.gist.files import Kind, file_names, files_for, persona_of
from omoide.gist.parsing import File
from omoide.gist.remote import Files, Remote
from omoide.memory.commits import current
from omoide.notes.secrecy import withheld

_KINDS: tuple[Kind, Kind] = ("summary", "facts")


@dataclass(frozen=True)
class Rendering:
    write: str  # its id, which is in the header of each file
    files: dict[str, str] = field(default_factory=dict)  # those that are to be written
    notes: dict[str, int] = field(default_factory=dict)  # by persona, the last entry to change the notes
    entries: dict[str, int] = field(default_factory=dict)  # by persona, the last entry

    @property
    def personas(self) -> set[str]:
        """Those whose files are to be written."""
        return {persona for name in self.files if (persona := persona_of(name))}


def render(remote: Remote, existing: Files) -> Rendering:
    """Return every persona's files, but for those that say the same as the existing ones."""
    rendering = Rendering(secrets.token_hex(6))
    for memory in remote.account.memories:
        with current(memory, remote.services) as index:
            rendering.notes[memory.persona] = index.last.notes
            rendering.entries[memory.persona] = index.number
            summary, facts = index.lines.visible(), index.facts.current()
            lacked = remote.link.lacked.get(memory.persona, [])
            wanted = files_for(
                memory, index.last.notes, rendering.write, summary, facts, withheld(index), lacked
            )
        for name, kind in zip(file_names(memory.persona), _KINDS, strict=True):
            there = File.parse(existing.get(name, ""), kind, memory)
            if not there.says_the_same_as(File.parse(wanted[name], kind, memory)):
                rendering.files[name] = wanted[name]
    return rendering
