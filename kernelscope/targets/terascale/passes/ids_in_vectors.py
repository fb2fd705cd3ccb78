"""Copy the local and group ids out of the registers that they arrive in.

The back end cannot select a vector that has one of those registers as an element. It also makes such vectors
itself, from neighbouring stores, so this pass runs on kernels that have failed.
"""

from kernelscope.ir.capi import Ref, llvm
from kernelscope.ir.module import Module, callee_name, instructions
from kernelscope.targets.terascale.passes.opaque import unknown_zero

_IDS = ("llvm.r600.read.tidig.", "llvm.r600.read.tgid.")


def run(module: Module, kernel: Ref) -> bool:
    calls = [each for each in instructions(kernel) if callee_name(each).startswith(_IDS)]
    for call in calls:
        builder = module.before(llvm.GetNextInstruction(call))
        copy = llvm.BuildAdd(builder, call, unknown_zero(module, builder), b"")
        llvm.ReplaceAllUsesWith(call, copy)
        llvm.SetOperand(copy, 0, call)
    return bool(calls)
