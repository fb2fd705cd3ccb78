"""What the builds of one run share, so that work which several of them need is done once."""

import threading
from collections.abc import Callable

import cachetools

from kernelscope.records.listing import Listing

_MAX_INSTRUCTIONS = 20_000


class Memo:
    """The most recently used listings. Safe to use from several threads; in another process it starts empty."""

    def __init__(self) -> None:
        self._kept = cachetools.LRUCache[bytes, Listing](_MAX_INSTRUCTIONS, lambda listing: len(listing.code) + 1)
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Callable[[], "Memo"], tuple[()]]:
        return Memo, ()

    def get(self, key: bytes) -> Listing | None:
        with self._lock:
            return self._kept.get(key)

    def put(self, key: bytes, listing: Listing) -> None:
        if len(listing.code) < _MAX_INSTRUCTIONS:
            with self._lock:
                self._kept[key] = listing
