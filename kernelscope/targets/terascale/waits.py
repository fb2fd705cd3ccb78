"""``WAIT_ACK`` and the atomics that return a value, which the hardware has and LLVM cannot emit.

Passes leave a typed store to a RAT that does not exist. It has no operands to compute, keeps its place among
memory accesses, and takes one control-flow slot, so the real instruction can be written over it in the assembly.
"""

import re

from kernelscope.ir.capi import Ref, llvm
from kernelscope.ir.module import Module

FENCE, AFTER_ATOMIC, PROGRAM_END = 15, 14, 13
"""The RATs that mark a plain wait, a wait for the result of the atomic before it, and the kernel's end."""

_PLACEHOLDER = re.compile(rf"MEM_RAT STORE_TYPED RAT\(({FENCE}|{AFTER_ATOMIC}|{PROGRAM_END})\).*")
_END = re.compile(rf"MEM_RAT STORE_TYPED RAT\({PROGRAM_END}\).*((?:\n\s*[.;].*)*\n\s*)CF_END")
_ATOMIC = re.compile(r"MEM_RAT ATOMIC_\w+")


def build_wait(module: Module, kind: int) -> Ref:
    """Build a placeholder where the module's builder is."""
    nothing = llvm.GetUndef(llvm.VectorType(module.integer(), 4))
    return module.call(module.intrinsic("llvm.r600.rat.store.typed"), [nothing, nothing, module.constant(kind)])


def has_end(assembly: str) -> bool:
    return "\tCF_END" in assembly


def write_waits(assembly: str) -> str:
    """The assembly with the real instructions in place of the placeholders."""
    if not _PLACEHOLDER.search(assembly):
        return assembly
    lines, last_atomic = _END.sub(r"CF_END\1PAD", assembly).split("\n"), None
    for index, line in enumerate(lines):
        if _ATOMIC.search(line):
            last_atomic = index
        elif placeholder := _PLACEHOLDER.search(line):
            lines[index] = _PLACEHOLDER.sub("WAIT_ACK", line)
            if int(placeholder[1]) == AFTER_ATOMIC and last_atomic is not None:
                lines[last_atomic], last_atomic = _ATOMIC.sub(r"\g<0>_RTN", lines[last_atomic]), None
    return "\n".join(lines)
