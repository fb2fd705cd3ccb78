"""Prepare one kernel's IR for LLVM's R600 back end. Runs in a worker."""

from pathlib import Path

from kernelscope.ir.kernels import isolate
from kernelscope.ir.module import Module


def lower(program: Path, cpu: str, name: str, output: Path) -> None:
    """Write a module with this kernel alone, in which all is rewritten that the back end cannot select."""
    with Module(program, cpu) as module:
        isolate(module, name)
        module.write(output)
