"""Remember what was drawn for recent listings, so that running a cell again is quick."""

import threading
from collections.abc import Callable, Hashable

import cachetools

from kernelscope.compiling.cache import key_of
from kernelscope.results.kernel import KernelResult

_MAX_CHARACTERS = 8 << 20


def remembered(result: KernelResult, view: Hashable, draw: Callable[[], str]) -> str:
    """What ``draw`` gives, which must depend on ``result`` and ``view`` alone."""
    launch = result.launch and result.launch.plain()
    key = key_of(result.title, result.variant, result.build, result.outcome, launch)
    return remembered_text((key, view), draw)


@cachetools.cached(cachetools.LRUCache(_MAX_CHARACTERS, len), key=lambda key, _: key, lock=threading.Lock())
def remembered_text(key: Hashable, draw: Callable[[], str]) -> str:
    """What ``draw`` gives, which must depend on ``key`` alone."""
    return draw()
