"""What one build works with."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import ParamSpec, TypeVar

from kernelscope.toolchain.locate import Llvm
from kernelscope.toolchain.memo import Memo
from kernelscope.toolchain.preloaded import run_clang
from kernelscope.toolchain.runner import Finished, Runner
from kernelscope.toolchain.workers import in_worker

P = ParamSpec("P")
T = TypeVar("T")


@dataclass(frozen=True)
class Job:
    """The compilers, the limits, and a temporary folder in which tools run."""

    llvm: Llvm
    runner: Runner
    folder: Path
    memo: Memo = field(default_factory=Memo)

    def run(self, command: Sequence[str | Path], seconds: float | None = None) -> Finished:
        is_clang = command[0] == self.llvm.clang and seconds is None
        if is_clang and (finished := run_clang(self.llvm, self.runner, command[1:], self.folder)):
            return finished
        return self.runner.run(command, self.folder, seconds)

    def check(self, command: Sequence[str | Path], seconds: float | None = None) -> Finished:
        return self.run(command, seconds).checked(command[0])

    def within(self, seconds: float) -> "Job":
        """The same job, with no more time than this for each step."""
        return replace(self, runner=replace(self.runner, seconds=min(seconds, self.runner.seconds)))

    def in_worker(self, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        return in_worker(self.llvm, self.runner, function, *args, **kwargs)
