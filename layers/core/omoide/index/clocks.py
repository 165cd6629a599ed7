"""How far a memory has come, in entry numbers."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Clocks:
    """The number of the last entry that..."""

    entry: int = 0  # ...was applied
    notes: int = 0  # ...changed the summary or the current facts
    removal: int = 0  # ...hid, replaced or erased something
    forgetting: int = 0  # ...hid or erased something
    erase: int = 0  # ...erased something
    wipe: int = 0  # ...erased everything
    scrub: int = 0  # ...a finished scrub covered
    compaction: int = 0  # ...a compaction covered
