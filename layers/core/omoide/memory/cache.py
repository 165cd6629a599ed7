"""The indexes that a warm process keeps."""

import threading
from collections import OrderedDict
from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # it needs the services, which hold this cache
    from omoide.memory.opening import StoredIndex

MAX_BYTES = 140_000_000  # so that a lifetime's index can stay while a small one is used
MAX_INDEXES = 64


class IndexCache:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._indexes: OrderedDict[str, StoredIndex] = OrderedDict()

    def get(self, key: str, make: Callable[[], "StoredIndex"]) -> "StoredIndex":
        """Return the index, or a new one that is not yet open. Others make room, longest unused first."""
        with self._lock:
            if key not in self._indexes:
                while len(self._indexes) >= MAX_INDEXES or self._bytes() > MAX_BYTES:
                    self._indexes.popitem(last=False)
                self._indexes[key] = make()
            self._indexes.move_to_end(key)
            return self._indexes[key]

    def put(self, key: str, index: "StoredIndex") -> None:
        with self._lock:
            self._indexes[key] = index

    def _bytes(self) -> int:
        return sum(index.size for index in self._indexes.values())
