"""Prepare one kernel's IR for LLVM's R600 back end. Runs in a worker."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

from kernelscope.ir.capi import Ref, llvm
from kernelscope.ir.kernels import isolate
from kernelscope.ir.module import Module, instructions, name_of
from kernelscope.targets.terascale.passes import (
    atomics,
    cayman_compare_exchange,
    constant_addresses,
    fences,
    images,
    inlining,
    irreducible_flow,
    misaligned_loads,
    printing,
    program_end,
    software_fma,
    struct_arguments,
    unaligned_vectors,
    unresolved,
    unused_local_reads,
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
        is_supported = bool(task.libraries) and any(map(_may_need_support, module.functions()))
        for library in task.libraries if is_supported else ():
            module.link(library.read_bytes())
        expanded = _run(module, kernel, printing, software_fma)
        if is_supported:
            isolate(module, task.kernel)
        if inlining.run(module, kernel) and (is_supported or _has_variables(kernel)):
            module.run_passes(_TO_REGISTERS)
            expanded = True
        expanded |= _run(module, kernel, images, fences)
        if expanded:
            module.run_passes(_TIDY if task.optimises else "function(dce)")
            vector_shapes.run(module, kernel)
        _run(module, kernel, unresolved, atomics, cayman_compare_exchange, irreducible_flow)
        _run(module, kernel, misaligned_loads, struct_arguments)
        if task.has_failed:
            _run(module, kernel, unused_local_reads, unaligned_vectors, program_end)
        if constant_addresses.run(module, kernel, everywhere=task.has_failed):
            module.run_passes("function(instsimplify)")
        module.write(output)


def _run(module: Module, kernel: Ref, *passes: ModuleType) -> bool:
    return any([each.run(module, kernel) for each in passes])  # noqa: C419 (every pass must run)


def _may_need_support(function: Ref) -> bool:
    """The libraries are chosen for the whole program, and must not change a kernel that does not use them."""
    name = name_of(function)
    return bool(llvm.IsDeclaration(function)) and (name.startswith("llvm.fma.") or not name.startswith("llvm."))


def _has_variables(kernel: Ref) -> bool:
    return any(llvm.IsAAllocaInst(instruction) for instruction in instructions(kernel))
