"""What the builds of one run share, so that work which several of them need is done once."""

import threading
from collections import OrderedDict
from collections.abc import Callable

from kernelscope.records.listing import Listing

_MAX_INSTRUCTIONS = 20_000


class Memo:
    """The most recently used listings. Safe to use from several threads; in another process it starts empty."""

    def __init__(self) -> None:
        self._kept: OrderedDict[bytes, Listing] = OrderedDict()
        self._instructions = 0
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Callable[[], "Memo"], tuple[()]]:
        return Memo, ()

    def get(self, key: bytes) -> Listing | None:
        with self._lock:
            if key in self._kept:
                self._kept.move_to_end(key)
            return self._kept.get(key)

    def put(self, key: bytes, listing: Listing) -> None:
        with self._lock:
            if self._kept.setdefault(key, listing) is listing:
                self._instructions += len(listing.code)
            while self._instructions > _MAX_INSTRUCTIONS:
                self._instructions -= len(self._kept.popitem(last=False)[1].code)
