"""Run clang from a process that has it loaded already, where that is known to work."""

import os
import platform
import sys
from collections.abc import Sequence
from pathlib import Path

from kernelscope.errors import BuildError
from kernelscope.toolchain.locate import Llvm, managed_llvm
from kernelscope.toolchain.runner import Finished, Runner, is_crash, tool_environment
from kernelscope.toolchain.workers import borrowed

_unloadable: set[Path] = set()


def run_clang(llvm: Llvm, runner: Runner, arguments: Sequence[str | Path], folder: Path) -> Finished | None:
    """None if it must be run as a program instead. So it is after any crash, which is then clang's own."""
    if not _is_suitable(llvm):
        return None
    request = [*map(str, arguments)], str(folder), tool_environment(), runner.cpu_seconds
    with borrowed(llvm.clang.name, "kernelscope.toolchain.forking", llvm.clang) as child:
        try:
            finished = Finished(*child.ask(runner, request)[1])
        except BuildError as error:
            if not error.message.startswith(f"{child.name} crashed"):  # it passed a limit
                raise
            if child.jobs == 1:
                _unloadable.add(llvm.clang)
            return None
    return None if is_crash(finished) or finished.returncode > 1 else finished


def _is_suitable(llvm: Llvm) -> bool:
    """Other builds of clang are linked in ways that a library may not be."""
    is_tested = sys.platform == "linux" and platform.machine() == "x86_64" and llvm.prefix == managed_llvm(llvm.major)
    return is_tested and llvm.clang not in _unloadable and os.environ.get("KERNELSCOPE_PRELOAD") != "0"
