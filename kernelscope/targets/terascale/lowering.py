"""Prepare one kernel's IR for LLVM's R600 back end. Runs in a worker."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

from kernelscope.ir.capi import Ref, llvm
from kernelscope.ir.kernels import isolate
from kernelscope.ir.module import Module, instructions
from kernelscope.targets.terascale.passes import (
    atomics,
    cayman_compare_exchange,
    constant_addresses,
    fences,
    images,
    inlining,
    misaligned_loads,
    printing,
    software_fma,
    struct_arguments,
    unresolved,
    vector_shapes,
)

# Support code and late inlining leave constants to fold, and values that need not be in memory or in a loop.
_TIDY = (
    "function(sroa,early-cse<memssa>,instcombine<no-verify-fixpoint>,jump-threading,simplifycfg,"
    "loop-mssa(licm),gvn,dse,instcombine<no-verify-fixpoint>,adce,simplifycfg),globaldce"
)
_TO_REGISTERS = "function(sroa,instsimplify)"


@dataclass(frozen=True)
class Lowering:
    """What to lower: a kernel of ``program``, with the support code in ``libraries``."""

    program: Path
    kernel: str
    cpu: str
    libraries: Sequence[Path] = ()
    optimises: bool = True
    has_failed: bool = False
    """Whether llc has already failed on the kernel, so that bare clang's figures need not be kept."""


def lower(task: Lowering, output: Path) -> None:
    """Write a module with this kernel alone, in which all is rewritten that the back end cannot select."""
    with Module(task.program, task.cpu) as module:
        kernel = isolate(module, task.kernel)
        for library in task.libraries:
            module.link(library.read_bytes())
        expanded = _run(module, kernel, printing, software_fma)
        if task.libraries:
            isolate(module, task.kernel)
        if inlining.run(module, kernel) and (task.libraries or _has_variables(kernel)):
            module.run_passes(_TO_REGISTERS)
            expanded = True
        expanded |= _run(module, kernel, images, fences)
        if expanded:
            module.run_passes(_TIDY if task.optimises else "function(dce)")
        if expanded or task.has_failed:
            vector_shapes.run(module, kernel)
        _run(module, kernel, unresolved, atomics, cayman_compare_exchange, constant_addresses)
        _run(module, kernel, misaligned_loads, struct_arguments)
        module.write(output)


def _run(module: Module, kernel: Ref, *passes: ModuleType) -> bool:
    return any([each.run(module, kernel) for each in passes])  # noqa: C419 (every pass must run)


def _has_variables(kernel: Ref) -> bool:
    return any(llvm.IsAAllocaInst(instruction) for instruction in instructions(kernel))
