"""Keep child processes for more work, which saves their start-up."""

import atexit
import contextlib
import os
from collections.abc import Iterator

from kernelscope.toolchain.child import Child

_MAX_IDLE_BYTES = 256 << 20  # LLVM never frees some of what it allocates. A new worker takes a third of this

_idle: dict[tuple[object, ...], list[Child]] = {}  # by process too: a forked child must not share its parent's


@contextlib.contextmanager
def borrowed(name: str, module: str, *arguments: str) -> Iterator[Child]:
    """An idle child that ``module`` serves with these arguments, or a new one."""
    idle = _idle.setdefault((os.getpid(), module, *arguments), [])
    worker = _take(idle) or Child(name, module, *arguments)
    try:
        yield worker
    except BaseException:
        worker.close()
        raise
    if worker.resident_bytes() < _MAX_IDLE_BYTES:
        idle.append(worker)
    else:
        worker.close()


def _take(idle: list[Child]) -> Child | None:
    with contextlib.suppress(IndexError):
        while (worker := idle.pop()).process.poll() is not None:
            worker.close()
        return worker
    return None


@atexit.register
def _close_all() -> None:
    for (pid, *_), idle in _idle.items():
        while idle and pid == os.getpid():
            idle.pop().close()
