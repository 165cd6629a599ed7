"""The index of one memory: its parts, and saving and restoring it."""

import json
import threading
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Self

import apsw

from omoide.index import embeddings, erasures, facts, hides, lines, listings, messages, passages, titles
from omoide.index.clocks import Clocks
from omoide.index.replay import Parts, Replay
from omoide.journal.entries import Entry

# A snapshot of another version is ignored. Raise it whenever the same journal would give other rows.
VERSION = 6
_SCHEMA = "create table clocks(record text); insert into clocks values ('{}');" + "".join(
    part.SCHEMA for part in (embeddings, erasures, facts, hides, lines, listings, messages, passages, titles)
)


class Index(Parts):
    """It lives in memory, so a process that has not yet heard of an erase holds no file with the text."""

    def __init__(self, snapshot: bytes | None = None) -> None:
        db = apsw.Connection(":memory:")
        if snapshot:
            db.deserialize("main", snapshot)
        else:
            db.execute(_SCHEMA + f"pragma user_version = {VERSION}")
        db.execute("pragma secure_delete = on; pragma temp_store = memory").fetchall()
        super().__init__(db)
        self.lock = threading.RLock()
        self.last = Clocks(**json.loads(db.execute("select record from clocks").get))
        self.is_whole = True
        self.size = len(snapshot or b"")
        self._saved = self._work()

    @classmethod
    def restore(cls, snapshot: bytes | None) -> Self:
        try:
            index = cls(snapshot)
            return index if index.db.pragma("user_version") == VERSION else cls()
        except apsw.Error:
            return cls()

    def snapshot(self) -> bytes:
        """Return the index with no remnant of deleted rows."""
        self.db.execute("update clocks set record = ?", (json.dumps(asdict(self.last)),))
        self.passages.optimize()
        self.facts.optimize()
        self.db.execute("vacuum")
        self._saved = self._work()
        return self.db.serialize("main")

    @property
    def unsaved(self) -> int:
        """The entries and messages that a cold start would replay on top of the snapshot."""
        return self._work() - self._saved

    def _work(self) -> int:
        return self.number + self.messages.count()

    @property
    def number(self) -> int:
        """The last entry applied."""
        return self.last.entry

    @property
    def is_scrubbed(self) -> bool:
        return self.last.scrub >= self.last.erase and not self.erasures.to_blank(1)

    def known(self, ids: Iterable[str]) -> set[str]:
        """Return those of the ids that have been stored, even if they are now hidden or erased."""
        wanted = list(ids)
        stored = (
            self.messages.heads(wanted),
            self.facts.as_stored(wanted),
            self.lines.many(wanted),
            self.titles.many(wanted),
        )
        return {item.id for items in stored for item in items} | self.erasures.erased(wanted)

    def knows(self, id: str) -> bool:
        return bool(self.known([id]))

    def forgotten(self, ids: Iterable[str]) -> set[str]:
        """Return those of the ids that are hidden or erased."""
        wanted = list(ids)
        return self.hides.hidden(wanted) | self.erasures.erased(wanted)

    def visible(self, ids: Iterable[str]) -> set[str]:
        """Return those of the ids that are stored, and not hidden, replaced or erased."""
        known = self.known(ids)
        return known - self.forgotten(known) - self.hides.replaced(known)

    def apply(self, entries: Sequence[Entry]) -> None:
        clocks = self.last
        with self.db:
            for entry in entries:
                clocks = Replay(self, entry, clocks).run()
        self.last = clocks
        self.size = self.db.pragma("page_count") * self.db.pragma("page_size")
