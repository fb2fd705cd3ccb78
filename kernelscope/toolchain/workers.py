"""Long-lived child processes with libLLVM loaded, in which passes over IR run."""

import atexit
import contextlib
import os
import pickle
import queue
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, ParamSpec, TypeVar, cast

from kernelscope.errors import BuildError
from kernelscope.toolchain.locate import Llvm
from kernelscope.toolchain.runner import Runner, describe_crash

P = ParamSpec("P")
T = TypeVar("T")

_NAME = "The LLVM worker"
_JOBS_PER_WORKER = 500  # LLVM never frees some of what it allocates
_BOOT = "import sys; sys.path.insert(0, sys.argv[1]); from kernelscope.ir.worker import serve; serve(sys.argv[2])"


class _Worker:
    def __init__(self, library: Path) -> None:
        self.jobs = 0
        self._stderr = tempfile.TemporaryFile()  # noqa: SIM115 (lives as long as the process)
        command = [sys.executable, "-P", "-c", _BOOT, str(Path(__file__).parents[2]), str(library)]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._stderr)
        self._replies: queue.SimpleQueue[tuple[bool, Any] | None] = queue.SimpleQueue()
        threading.Thread(target=self._read, daemon=True).start()

    def ask(self, runner: Runner, job: object) -> tuple[bool, Any]:
        assert self.process.stdin
        self.jobs += 1
        with contextlib.suppress(OSError):  # a dead worker shows up as a missing reply
            pickle.dump(job, self.process.stdin)
            self.process.stdin.flush()
        reply = runner.watch(self.process, _NAME, self._wait)
        if reply is None:
            returncode = self.process.wait()
            self._stderr.seek(0)
            raise BuildError("crashed", describe_crash(_NAME, returncode, self._stderr.read().decode(errors="replace")))
        return reply

    def close(self) -> None:
        assert self.process.stdin
        self.process.kill()
        self.process.wait()
        with contextlib.suppress(OSError):
            self.process.stdin.close()
        self._stderr.close()

    def _wait(self, seconds: float) -> tuple[bool, Any] | None:
        try:
            return self._replies.get(timeout=seconds)
        except queue.Empty:
            raise subprocess.TimeoutExpired(_NAME, seconds) from None

    def _read(self) -> None:
        assert self.process.stdout
        with self.process.stdout as replies, contextlib.suppress(EOFError, OSError, pickle.PickleError):
            while True:
                self._replies.put(pickle.load(replies))
        self._replies.put(None)


_idle: dict[tuple[int, Path], list[_Worker]] = {}  # by process too: a forked child must not share its parent's


def in_worker(llvm: Llvm, runner: Runner, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Call a module-level function in a worker, under the runner's limits. A crash is a BuildError."""
    idle = _idle.setdefault((os.getpid(), llvm.library), [])
    worker = _take(idle) or _Worker(llvm.library)
    try:
        succeeded, value = worker.ask(runner, (function, args, kwargs))
    except BaseException:
        worker.close()
        raise
    if worker.jobs < _JOBS_PER_WORKER:
        idle.append(worker)
    else:
        worker.close()
    if not succeeded:
        raise value
    return cast(T, value)


def _take(idle: list[_Worker]) -> _Worker | None:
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
