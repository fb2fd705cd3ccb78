"""Long-lived child processes, such as those with libLLVM loaded, in which passes over IR run."""

import atexit
import contextlib
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import ParamSpec, TypeVar, cast

from kernelscope.toolchain.child import Child
from kernelscope.toolchain.locate import Llvm
from kernelscope.toolchain.runner import Runner

P = ParamSpec("P")
T = TypeVar("T")

_NAME = "The LLVM worker"
_JOBS_PER_WORKER = 500  # LLVM never frees some of what it allocates

_idle: dict[tuple[int, Path], list[Child]] = {}  # by process too: a forked child must not share its parent's


def in_worker(llvm: Llvm, runner: Runner, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Call a module-level function in a worker, under the runner's limits. A crash is a BuildError."""
    with borrowed(_NAME, "kernelscope.ir.worker", llvm.library) as worker:
        succeeded, value = worker.ask(runner, (function, args, kwargs))
    if not succeeded:
        raise value
    return cast(T, value)


@contextlib.contextmanager
def borrowed(name: str, module: str, loaded: Path) -> Iterator[Child]:
    """An idle child that has ``loaded`` in memory, or a new one that ``module`` serves."""
    idle = _idle.setdefault((os.getpid(), loaded), [])
    worker = _take(idle) or Child(name, module, str(loaded))
    try:
        yield worker
    except BaseException:
        worker.close()
        raise
    if worker.jobs < _JOBS_PER_WORKER:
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
    for (pid, _), idle in _idle.items():
        while idle and pid == os.getpid():
            idle.pop().close()
